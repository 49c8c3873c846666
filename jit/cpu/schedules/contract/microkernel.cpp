#include "jit/cpu/schedules/contract/microkernel.hpp"

#include <cstdlib>
#include <cstring>

#include "jit/ir/arithmetic.hpp"

namespace ingot::cpu::contract {
namespace {

using ir::Value;
using ir::Values;
using jit::chain_length;

// Two ports that each take four cycles need this many sums to be kept busy.
constexpr dim_t enough_sums = 8;
constexpr dim_t most_chains = 4;
// Transposed loads follow one place in memory for each lane and chain. More would lose the
// prefetcher, and may all share a set of the cache.
constexpr dim_t most_streams = 8;

constexpr dim_t line_bytes = 64;
constexpr dim_t bytes_ahead = 4096;

// All that the routine depends on besides the kernel.
struct Design {
  std::size_t right_feed = 0;
  std::array<bool, 2> packs{};
  std::array<Ports, 2> ports;
  dim_t rows = 1;
  // How many it adds up side by side, since the steps of one wait for each other.
  dim_t chains = 1;
  int lanes = 0;
  // Whether it only takes a few more steps of chains that are in memory.
  bool streams = false;

  bool operator==(const Design&) const = default;
};

// Ports: the left factor's inputs, each with an index that is its stride between the tile's rows;
// the right factor's inputs; the number of terms; and the sums, whose steps are the tile's rows.
class Writer {
 public:
  Writer(const jit::Kernel& kernel, const Design& design)
      : b_(kernel.scalars, kernel.tables),
        factors_(memoised(kernel, jit::factors_of)),
        pass_(kernel.reducer.passes[0]),
        design_(design) {
    for (const Side side : {left, right}) {
      for (const Port& port : design.ports[side]) {
        inputs_[side].push_back(b_.add(port));
        if (side == left) b_.add(Port{});
      }
    }
  }

  Sweep build() {
    const Value depth = b_.origin(b_.add(Port{}));
    const int out = b_.add(pass_.start.result_types(), 1);
    Values sums;
    for (dim_t row = 0; row < design_.rows; ++row)
      sums.push_back(design_.streams ? b_.read(out, b_.index(row)) : start());
    sums = design_.streams ? take_steps({b_.index(0)}, depth, sums) : add_block(depth, sums);
    for (dim_t row = 0; row < design_.rows; ++row) b_.write(out, sums[as_size(row)], b_.index(row));
    return b_.build("product", {.lanes = design_.lanes, .register_tile = true});
  }

 private:
  Value start() { return b_.call(pass_.start, {})[0]; }

  Value factor(Side side, Value term, dim_t row) {
    Values inputs;
    for (const int port : inputs_[side])
      inputs.push_back(b_.read(port, term, side == left ? b_.origin(port + 1) * row : Value{}));
    if (design_.packs[side]) return inputs[0];
    return b_.call(factors_[side == right ? design_.right_feed : 1 - design_.right_feed].map.body,
                   inputs)[0];
  }

  // `sums` has the rows of each chain in turn, and `firsts` the first term of each.
  Values take_steps(const Values& firsts, Value count, const Values& sums) {
    return b_.repeat(count, sums, [&](Value step, const Values& before) {
      Values after;
      for (const Value first : firsts) {
        const Value term = first + step;
        const Value shared = factor(right, term, 0);
        for (dim_t row = 0; row < design_.rows; ++row) {
          const Values in{before[after.size()], factor(left, term, row), shared,
                          b_.integer(ir::Type::i32, 0)};
          after.push_back(b_.call(pass_.update, in)[0]);
        }
      }
      return after;
    });
  }

  Values add_chains(Value first, dim_t chains, Value count, Values totals) {
    Values firsts;
    for (dim_t chain = 0; chain < chains; ++chain) firsts.push_back(first + chain * chain_length);
    const Values sums = take_steps(firsts, count, Values(as_size(chains * design_.rows), start()));
    for (std::size_t i = 0; i < sums.size(); ++i) {
      Value& total = totals[i % totals.size()];
      total = b_.call(pass_.merge, {total, sums[i]})[0];
    }
    return totals;
  }

  // A prefetcher cannot follow several chains through one line of a matrix.
  void read_ahead(Value first, dim_t terms) {
    for (const Side side : {left, right}) {
      for (std::size_t i = 0; i < inputs_[side].size(); ++i) {
        const Port& port = design_.ports[side][i];
        if (!port.storage || port.step_stride != 1 || design_.packs[side]) continue;
        const dim_t unit = size_of(*port.storage);
        for (dim_t term = 0; term < terms; term += line_bytes / unit)
          b_.read_ahead(inputs_[side][i], b_.index(term + bytes_ahead / unit), first);
      }
    }
  }

  Values add_block(Value depth, Values totals) {
    const auto chains_in = [](Value terms) {
      return terms >> std::countr_zero(as_size(chain_length));
    };
    Value done = b_.index(0);
    if (design_.chains > 1) {
      const Value rounds = chains_in(depth) >> std::countr_zero(as_size(design_.chains));
      const dim_t round_length = design_.chains * chain_length;
      totals = b_.repeat(rounds, totals, [&](Value round, const Values& before) {
        if (design_.lanes == 1) read_ahead(round * round_length, round_length);
        return add_chains(round * round_length, design_.chains, b_.index(chain_length), before);
      });
      done = rounds * round_length;
    }
    return b_.repeat(chains_in(depth - done + (chain_length - 1)), totals,
                     [&](Value chain, const Values& before) {
                       const Value first = done + chain * chain_length;
                       return add_chains(first, 1, min(depth - first, chain_length), before);
                     });
  }

  SweepBuilder b_;
  const jit::Factors& factors_;
  const jit::Pass& pass_;
  const Design& design_;
  std::array<std::vector<int>, 2> inputs_;
};

Sweep build_product(const jit::Kernel& kernel, const Design& design) {
  return Writer(kernel, design).build();
}

// Ports: the totals, and the chains, which start again.
Sweep build_add_chain(const jit::Kernel& kernel) {
  const jit::Pass& pass = kernel.reducer.passes[0];
  SweepBuilder b;
  const int totals = b.add(pass.start.result_types(), 1);
  const int chains = b.add(pass.start.result_types(), 1);
  b.write(totals, b.call(pass.merge, {b.read(totals), b.read(chains)})[0]);
  b.write(chains, b.call(pass.start, {})[0]);
  return b.build("add_chain");
}

Design design_for(const jit::Kernel& kernel, const Blocking& b,
                  const std::array<Source, 2>& sources) {
  Design design{.right_feed = as_size(b.factors[right] - memoised(kernel, jit::factors_of).data()),
                .packs = b.packs,
                .rows = b.register_rows,
                .streams = b.streams};
  bool transposes = false;
  for (const Side side : {left, right}) {
    const jit::Kernel& map = b.factor(side).map;
    for (const Walk& walk : sources[side].walks()) {
      const auto storage = b.packs[side] ? map.stores[0] : map.inputs[design.ports[side].size()];
      const auto along_lanes = if_common(b.lane.extent == 1 ? 0 : walk.kept.lanes);
      design.ports[side].push_back(
          {storage, along_lanes, walk.step == 1 ? std::optional(walk.step) : std::nullopt});
      transposes |= storage && !along_lanes && walk.step == 1;
    }
  }
  const dim_t vector = line_bytes / b.unit;
  // A partial vector is not transposed.
  const dim_t lanes = transposes ? std::min(floor_power_of_two(b.lane.extent), most_streams)
                                 : std::min(ceil_power_of_two(b.lane.extent), 4 * vector);
  design.lanes = static_cast<int>(lanes);
  const dim_t sums = design.rows * ceil_div(lanes, vector);
  const dim_t chains = std::min({enough_sums / sums, b.depth / chain_length,
                                 transposes ? most_streams / lanes : most_chains, most_chains});
  if (!b.streams && chains > 1) design.chains = floor_power_of_two(chains);
  return design;
}

}  // namespace

struct Microkernel::Call {
  const RunArguments& run;
  const std::array<Places, 2>& inputs;
  const Box& strip;
  Terms terms;
  std::byte* sums;
};

Microkernel::Microkernel(const jit::Kernel& kernel, const Blocking& blocking,
                         const std::array<Source, 2>& sources)
    : blocking_(blocking),
      sources_(sources),
      sweep_(&memoised(kernel, build_product, design_for(kernel, blocking, sources))) {
  if (blocking.streams) add_chain_ = &memoised(kernel, build_add_chain);
}

void Microkernel::prepare(Executor executor, double terms) const {
  const auto steps = static_cast<dim_t>(terms / static_cast<double>(4 * blocking_.register_rows));
  sweep_->routine->prepare(executor, steps);
  if (add_chain_ != nullptr) add_chain_->routine->prepare(executor, steps / 4);
}

// So many register tiles, from `first` of the strip on.
void Microkernel::sweep(const Call& call, Triple first, dim_t Triple::* along, dim_t times) const {
  const dim_t leap = along == &Triple::rows ? blocking_.register_rows : 1;
  Invocation invocation(*sweep_, call.run);
  for (const Side side : {left, right}) {
    const Place* place = call.inputs[side].data();
    for (const auto& [kept, step, unit] : sources_[side].walks()) {
      const dim_t offset = (call.strip.first + first).dot(kept) + call.terms.first * step;
      invocation.bind(*place++ + offset * unit, {kept.*along * leap, kept.lanes, step});
      if (side == left) invocation.bind(kept.rows);
    }
  }
  const Triple strides = dense_strides(call.strip.count);
  invocation.bind(call.terms.count)
      .bind(place_of(call.sums + first.dot(strides) * blocking_.unit),
            {strides.*along * leap, 1, strides.rows})
      .run(times, call.strip.count.lanes);
}

void Microkernel::stream(Call call, std::byte* totals) const {
  const dim_t depth = call.terms.count, results = call.strip.count.volume();
  for (std::byte* sums : {call.sums, totals})
    std::memset(sums, 0, as_size(results * blocking_.unit));
  for (dim_t first = 0; first < depth; first += streamed_steps) {
    call.terms = {first, std::min(streamed_steps, depth - first)};
    sweep(call, {}, &Triple::sheets, 1);
    const dim_t done = first + call.terms.count;
    if (done % chain_length != 0 && done != depth) continue;
    Invocation(*add_chain_, call.run)
        .bind(place_of(totals))
        .bind(place_of(call.sums))
        .run(1, results);
  }
}

void Microkernel::run(const RunArguments& run, const std::array<Places, 2>& inputs,
                      const Box& strip, dim_t depth, std::byte* totals, std::byte* chains) const {
  if (blocking_.streams) return stream({run, inputs, strip, {0, depth}, chains}, totals);
  const Call call{run, inputs, strip, {0, depth}, totals};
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
