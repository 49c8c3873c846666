#include "jit/cpu/schedules/contract/microkernel.hpp"

#include <complex>
#include <cstring>

#include "jit/cpu/caches.hpp"
#include "jit/cpu/schedules/contract/register_tile.hpp"
#include "jit/cpu/scratch.hpp"
#include "jit/cpu/threads.hpp"
#include "jit/cpu/transpose.hpp"

namespace ingot::cpu::contract {
namespace {

using jit::chain_length;

// Two ports that each take four cycles need this many sums to be kept busy.
constexpr dim_t enough_sums = 8;
constexpr dim_t most_chains = 4;
// Transposed loads follow one place in memory for each lane and chain. The lanes' places may all
// share a set of the cache.
constexpr dim_t most_transposed_lanes = 8;
constexpr dim_t most_transposed_chains = 2;

// A lone sum has no other results to fill a vector with.
bool lanes_are_chains(const Blocking& b) {
  return b.extents().volume() == 1 && b.depth == jit::block_length;
}

dim_t lane_stride(const Blocking& b, const Walk& walk) {
  if (lanes_are_chains(b)) return chain_length * walk.step;
  return b.lane.extent == 1 ? 0 : walk.kept.lanes;
}

// Whether the right factor is packed from rows of one array that the cache does not hold.
bool packs_from_memory(const Blocking& b, const Source& source) {
  if (!b.packs[right] || b.inner.size() > 1 || source.inputs().size() != 1 ||
      !b.factor(right).map.inputs[0])
    return false;
  const Walk& walk = source.inputs()[0];
  return walk.kept.lanes == 1 && b.lane.extent > b.group_lanes &&
         b.lane.extent * b.length > caches().second / walk.unit;
}

Design design_for(const jit::Kernel& kernel, const Blocking& b,
                  const std::array<Source, 2>& sources) {
  Design design{.right_feed = as_size(b.factors[right] - memoised(kernel, jit::factors_of).data()),
                .packs = b.packs,
                .rows = b.register_rows,
                .streams = b.streams,
                .is_sequential = b.is_sequential};
  if (packs_from_memory(b, sources[right])) design.upcoming = b.factor(right).map.inputs[0];
  bool transposes = false;
  for (const Side side : {left, right}) {
    const jit::Kernel& map = b.factor(side).map;
    Ports& ports = design.ports[side];
    for (const Walk& walk : sources[side].walks()) {
      const dim_t stride = lane_stride(b, walk);
      ports.push_back({b.packs[side] ? natural_storage(part_type(loaded_type(map.stores[0])))
                                     : map.inputs[ports.size()],
                       lanes_are_chains(b) && walk.step == 1 ? stride : if_common(stride),
                       walk.step == 1 ? std::optional(walk.step) : std::nullopt});
      transposes |= is_transposed(ports.back());
    }
  }
  const dim_t vector = vector_bytes / b.part_unit, parts = b.unit / b.part_unit;
  if (lanes_are_chains(b)) {
    design.lanes = static_cast<int>(vector);
    return design;
  }
  // Lanes past the last whole trip are masked, a vector at a time, and are not transposed.
  const dim_t whole = floor_power_of_two(b.lane.extent);
  const dim_t lanes = transposes
                          ? std::min(whole, most_transposed_lanes)
                          : std::clamp(whole, std::min(ceil_power_of_two(b.lane.extent), vector),
                                       4 / parts * vector);
  design.lanes = static_cast<int>(lanes);
  const dim_t chains =
      std::min({enough_sums / (design.rows * parts * ceil_div(lanes, vector)),
                b.depth / chain_length, transposes ? most_transposed_chains : most_chains});
  if (!b.streams && chains > 1) design.chains = floor_power_of_two(chains);
  return design;
}

}  // namespace

struct Microkernel::Call {
  const RunArguments& run;
  const Group& group;
  Box strip;
  Terms terms;
  std::byte* sums;
};

Microkernel::Microkernel(const jit::Kernel& kernel, const Blocking& blocking,
                         const std::array<Source, 2>& sources)
    : blocking_(blocking),
      sources_(sources),
      asks_for_upcoming_(packs_from_memory(blocking, sources[right])),
      sweep_(&memoised(kernel, build_register_tile, design_for(kernel, blocking, sources))) {
  if (blocking.streams) add_chains_ = &memoised(kernel, build_add_chain);
  if (lanes_are_chains(blocking)) add_chains_ = &memoised(kernel, build_add_in_order);
}

void Microkernel::prepare(Executor executor, double terms) const {
  const auto steps = static_cast<dim_t>(terms / static_cast<double>(4 * blocking_.register_rows));
  sweep_->routine->prepare(executor, steps);
  if (add_chains_ != nullptr) add_chains_->routine->prepare(executor, steps / 4);
}

// The register tiles of a group each ask for their own steps of every chain.
void Microkernel::bind_upcoming(Invocation& invocation, const Call& call, Triple first) const {
  const Walk& walk = sources_[right].inputs()[0];
  const dim_t height = blocking_.register_rows;
  const dim_t steps = ceil_div(chain_length, call.group.rows / height);
  const dim_t before = first.rows / height * steps;
  invocation
      .bind(call.group.upcoming + before * walk.step * walk.unit, {steps * walk.step, 1, walk.step})
      .bind(first.sheets == 0 && before < chain_length ? steps : 0);
}

// For register tiles from `first` of the strip on.
void Microkernel::bind(Invocation& invocation, const Call& call, Triple first,
                       dim_t Triple::* along) const {
  const dim_t leap = along == &Triple::rows ? blocking_.register_rows : 1;
  for (const Side side : {left, right}) {
    const Place* place = call.group.places[side].data();
    for (const Walk& walk : sources_[side].walks()) {
      const dim_t offset = (call.strip.first + first).dot(walk.kept) + call.terms.first * walk.step;
      invocation.bind(*place++ + offset * walk.unit,
                      {walk.kept.*along * leap, lane_stride(blocking_, walk), walk.step});
      if (side == left) invocation.bind(walk.kept.rows);
    }
  }
  if (asks_for_upcoming_) bind_upcoming(invocation, call, call.strip.first + first);
  const Triple strides = dense_strides(call.strip.count);
  invocation.bind(call.terms.count)
      .bind(place_of(call.sums + first.dot(strides) * blocking_.unit),
            {strides.*along * leap, 1, strides.rows});
}

void Microkernel::sweep(const Call& call, Triple first, dim_t Triple::* along, dim_t times) const {
  Invocation invocation(*sweep_, call.run);
  bind(invocation, call, first, along);
  invocation.run(times, call.strip.count.lanes);
}

// Takes a chain's steps, a few at a time, from sums that hold the start.
void Microkernel::stream_chain(Call call, dim_t chain) const {
  const dim_t first = chain * chain_length,
              count = std::min(chain_length, call.terms.count - first);
  const dim_t steps = blocking_.is_sequential ? 1 : streamed_steps, rest = count % steps;
  call.terms = {first, steps};
  Invocation invocation(*sweep_, call.run);
  bind(invocation, call, {}, &Triple::sheets);
  for (dim_t done = steps; done <= count; done += steps) {
    invocation.run(1, call.strip.count.lanes);
    std::size_t port = 0;
    for (const Side side : {left, right}) {
      for (const Walk& walk : sources_[side].walks()) {
        invocation.advance(port, steps * walk.step * walk.unit);
        port += side == left ? 2 : 1;
      }
    }
  }
  call.terms = {first + count - rest, rest};
  if (rest != 0) sweep(call, {}, &Triple::sheets, 1);
}

void Microkernel::stream(const Call& call, std::byte* totals) const {
  const dim_t chains = ceil_div(call.terms.count, chain_length);
  const dim_t results = call.strip.count.volume(), bytes = results * blocking_.unit;
  const auto add = [&](const std::byte* sums) {
    Invocation(*add_chains_, call.run).bind(place_of(totals)).bind(place_of(sums)).run(1, results);
  };
  std::memset(totals, 0, as_size(bytes));
  if (call.group.workers == 1) {
    std::memset(call.sums, 0, as_size(bytes));
    for (dim_t chain = 0; chain < chains; ++chain) {
      stream_chain(call, chain);
      add(call.sums);
    }
    return;
  }
  const dim_t pitch = padded_pitch(bytes);
  const Scratch sums(chains * pitch);
  const auto work = [&](Tasks& tasks) {
    Call own = call;
    while (const auto chain = tasks.next()) {
      own.sums = sums.data() + *chain * pitch;
      std::memset(own.sums, 0, as_size(bytes));
      stream_chain(own, *chain);
    }
  };
  share(chains, call.group.workers, std::cref(work));
  for (dim_t chain = 0; chain < chains; ++chain) add(sums.data() + chain * pitch);
}

// Each chain is first added to a start of its own, which changes no total.
void Microkernel::take_chains_as_lanes(Call call) const {
  std::array<std::complex<double>, jit::block_length / chain_length> chains;
  std::byte* const total = call.sums;
  const dim_t depth = call.terms.count, whole = depth / chain_length;
  const auto take = [&](dim_t first, dim_t count, dim_t length) {
    call.strip.count.lanes = count;
    call.terms = {first * chain_length, length};
    call.sums = std::as_writable_bytes(std::span(chains)).data() + first * blocking_.unit;
    sweep(call, {}, &Triple::sheets, 1);
  };
  take(0, whole, chain_length);
  if (depth % chain_length != 0) take(whole, 1, depth % chain_length);
  Invocation(*add_chains_, call.run)
      .bind(place_of(chains.data()))
      .bind(ceil_div(depth, chain_length))
      .bind(place_of(total))
      .run(1, 1);
}

void Microkernel::run(const RunArguments& run, const Group& group, const Box& strip, dim_t depth,
                      std::byte* totals, std::byte* chains) const {
  if (blocking_.streams) return stream({run, group, strip, {0, depth}, chains}, totals);
  const Call call{run, group, strip, {0, depth}, totals};
  if (lanes_are_chains(blocking_)) return take_chains_as_lanes(call);
  const auto [sheets, rows, lanes] = strip.count;
  const dim_t height = blocking_.register_rows, whole = rows / height;
  if (sheets > whole) {
    for (dim_t i = 0; i < whole; ++i) sweep(call, {.rows = i * height}, &Triple::sheets, sheets);
  } else {
    for (dim_t sheet = 0; sheet < sheets; ++sheet) sweep(call, {sheet}, &Triple::rows, whole);
  }
  // The last tile steps back, and gives some totals again.
  if (rows % height != 0) sweep(call, {.rows = rows - height}, &Triple::sheets, sheets);
}

}  // namespace ingot::cpu::contract
