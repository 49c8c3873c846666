#include "runtime/ranks/steps.hpp"

#include <algorithm>
#include <cstdlib>

#include "jit/kernel/derived.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/plan/windows.hpp"
#include "runtime/ranks/part.hpp"
#include "runtime/stream/patterns.hpp"
#include "runtime/stream/transfer.hpp"

namespace ingot::ranks {
namespace {

using plan::Range;
using stream::Box;
using stream::MemoryPtr;
using stream::Place;
using stream::Places;

std::vector<Box> boxes_within(Range positions, const plan::Extents& extents) {
  return positions.count() > 0 ? stream::boxes_of(positions, extents) : std::vector<Box>{};
}

Box kept_of(const stream::Job& job) { return job.whole().leading(job.kept); }

// The box, cut at the edges of what the step's own kernel writes. Inside, an assignment then needs
// no copy of its base.
std::vector<Box> cut_at_region(const plan::Step& step, Box box) {
  const plan::Pass& pass = step.passes.back();
  const std::vector<plan::Affine> along = *written_coordinates(pass, step.demand->extents);
  std::vector<Box> pieces;
  for (std::size_t axis = 0; axis < box.rank(); ++axis) {
    const Range all = box.along(axis);
    const Range region = range_of(along[axis], extents_of(pass));
    if (!region.meets(all)) break;
    const Range inside{std::max(all.low, region.low), std::min(all.high, region.high)};
    const auto narrow = [&](Range range) {
      box.first[axis] = range.low;
      box.count[axis] = range.count();
      return box;
    };
    for (const Range outside : {Range{all.low, inside.low - 1}, Range{inside.high + 1, all.high}}) {
      if (outside.count() > 0) pieces.push_back(narrow(outside));
    }
    narrow(inside);
  }
  pieces.push_back(box);
  return pieces;
}

// The largest subtrees of a reduction that no two ranks have a part of, in order.
struct Subtrees {
  std::vector<Range> ranges;
  Division division;

  Subtrees(const Division& blocks, dim_t length) {
    add(Box{}.with({0, length - 1}), blocks);
    for (const dim_t block : blocks.bounds) {
      division.bounds.push_back(
          std::ranges::lower_bound(ranges, block * jit::block_length, {}, &Range::low) -
          ranges.begin());
    }
  }

  void add(const Box& node, const Division& blocks) {
    const Range range = node.along(0);
    if (blocks.owner(range.low / jit::block_length) ==
        blocks.owner(range.high / jit::block_length)) {
      ranges.push_back(range);
      return;
    }
    const auto [first, second] = node.halves(0);
    add(first, blocks);
    add(second, blocks);
  }
};

// The summaries of every subtree for a box of results, one subtree after another.
class Summaries {
 public:
  Summaries(stream::Streamer& streamer, const stream::Job& job, const Subtrees& subtrees, Box kept)
      : streamer_(streamer), job_(job), ranges_(subtrees.ranges), kept_(std::move(kept)) {
    for (const ir::Storage field : job.summary) {
      const dim_t bytes = std::ssize(ranges_) * kept_.volume() * size_of(field);
      all.push_back({streamer.backend().allocate(bytes), packed(kept_)});
    }
  }

  Places of(dim_t subtree) const {
    Places places = all;
    for (Place& place : places) place.walk.offset += subtree * kept_.volume();
    return places;
  }

  /// Merges those within a node of the fixed tree, into the first of them.
  Places merged(const Box& node) {
    const Range range = node.along(job_.kept);
    const auto first = std::ranges::lower_bound(ranges_, range.low, {}, &Range::low);
    if (first->high == range.high) return of(first - ranges_.begin());
    const auto [left, right] = node.halves(job_.kept);
    Places total = merged(left);
    streamer_.launch(
        job_, {stream::derived(job_.kernel, jit::merging), kept_, total + merged(right) + total});
    return total;
  }

  Places all;

 private:
  stream::Streamer& streamer_;
  const stream::Job& job_;
  const std::vector<Range>& ranges_;
  Box kept_;
};

}  // namespace

Steps::Steps(Team& team, const plan::Schedule& schedule, graph::Snapshot& snapshot, dim_t budget,
             std::stop_token stop)
    : team_(team),
      schedule_(schedule),
      snapshot_(snapshot),
      budget_(budget),
      stop_(std::move(stop)) {}

dim_t Steps::operator()(Streamer& streamer, const plan::Step& step) {
  proportions_ = proportions(step);
  done_before_ = streamer.watch().done();
  all_passes_ = 0;
  for (const plan::Pass& pass : step.passes) all_passes_ += elements_of(pass);
  own_elements_ = elements_ = step.elements;

  Job& job = streamer.job_for(step.passes.back());
  job.reports = step.kind != plan::Kind::scan;
  if (step.demand) {
    spread(streamer, step);
  } else if (step.kind == plan::Kind::reduce && prefers_blocks(job)) {
    by_blocks(streamer, job);
  } else if (step.kind == plan::Kind::reduce || step.kind == plan::Kind::elementwise) {
    by_positions(streamer, job);
  } else if (step.kind == plan::Kind::bins) {
    add_bins(streamer, job);
  } else {
    streamer.run(step);
  }
  streamer.backend().wait();
  team_.meet(Occasion::step, {}, stop_);
  return own_elements_;
}

dim_t Steps::done(dim_t own) const {
  const dim_t expected = std::max<dim_t>(own_elements_, 1);
  return done_before_ +
         Division::scaled(std::min(own - done_before_, expected), all_passes_, expected);
}

// Those of the largest part that it reads, so that few elements travel, unless that is only a small
// part of the work.
Division Steps::proportions(const plan::Step& step) const {
  const Division* best = nullptr;
  for (const std::size_t buffer : needs_of(step, schedule_).buffers) {
    const auto* const part = dynamic_cast<const Part*>(snapshot_.memory(buffer).get());
    if (part != nullptr && part->elements().total() > (best ? best->total() : step.elements / 2))
      best = &part->elements();
  }
  return best != nullptr ? *best : Division::even(team_.size());
}

Range Steps::take(const Division& division) {
  const Range own = division.of(team_.rank());
  if (own.count() == 0) {
    own_elements_ = 0;
  } else {
    own_elements_ = std::max<dim_t>(Division::scaled(own.count(), elements_, division.total()), 1);
  }
  return own;
}

// Data is best divided along its outermost axis, if that has something for every rank.
bool Steps::prefers_blocks(const Job& job) const {
  const dim_t results = kept_of(job).volume();
  const dim_t blocks = ceil_div(volume(job.pass.geometry.inner), jit::block_length);
  if (std::min(results, blocks) < team_.size()) return blocks > results;
  dim_t longest_kept = 0;
  dim_t longest_inner = 0;
  for (const stream::Access& access : job.reads) {
    if (!access.buffer.streamed) continue;
    const auto& strides = job.walks[access.operands[0]].strides;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      dim_t& longest = axis < job.kept ? longest_kept : longest_inner;
      longest = std::max(longest, std::abs(strides[axis]));
    }
  }
  return longest_inner == longest_kept ? blocks > results : longest_inner > longest_kept;
}

void Steps::spread(Streamer& streamer, const plan::Step& step) {
  const plan::Extents& extents = step.demand->extents;
  const Box whole = Box::whole(extents);
  const std::size_t buffer = step.outputs[0].buffer;
  const bool is_result = buffer + 1 == snapshot_.size();
  const dim_t unit = is_result ? whole.volume() / extents[0] : 1;
  Division elements = proportions_.resized(whole.volume() / unit).times(unit);
  const Range own = take(elements);

  const jit::Kernel& kernel = *step.passes.back().kernel;
  const dim_t element_bytes =
      size_of(kernel.outputs.empty() ? kernel.stores[0] : kernel.outputs[0]);
  MemoryPtr memory;
  if (own.count() > 0) {
    memory = streamer.backend().allocate(own.count() * element_bytes);
    plan::Affine layout = packed(whole);
    layout.offset = -own.low;
    for (const Box& box : stream::boxes_of(own, extents)) {
      for (const Box& piece : cut_at_region(step, box))
        streamer.compute(step, piece, layout, {memory});
    }
    memory = stream::to_host(streamer.backend(), memory);
  }
  snapshot_.memory(buffer) = Part::make(team_, std::move(elements), element_bytes, memory);
}

// The kept positions of a map or a reduction are its results', in row-major order.
void Steps::by_positions(Streamer& streamer, Job& job) {
  const Box kept = kept_of(job);
  const Division positions = proportions_.resized(kept.volume());
  const Places results = job.results();
  for (const Box& box : boxes_within(take(positions), kept.count))
    run_box(streamer, job, job.has_inner() ? box.with(job.whole().along(job.kept)) : box, results);
  if (job.writes[0].buffer.streamed) return;
  gather(streamer, results, job.has_inner() ? job.kernel->outputs : job.kernel->stores, positions);
}

void Steps::by_blocks(Streamer& streamer, Job& job) {
  const Box all = kept_of(job);
  const dim_t length = volume(job.pass.geometry.inner);
  const Division blocks = proportions_.resized(ceil_div(length, jit::block_length));
  Division reduced = blocks.times(jit::block_length);
  for (dim_t& bound : reduced.bounds) bound = std::min(bound, length);
  take(reduced);
  const Subtrees subtrees(blocks, length);
  const Range own = subtrees.division.of(team_.rank());

  const dim_t each = std::ssize(subtrees.ranges) * stream::bytes_of(job.summary);
  const dim_t at_once = std::max<dim_t>(budget_ / each, 1);
  for (dim_t first = 0; first < all.volume(); first += at_once) {
    const Range some{first, std::min(first + at_once, all.volume()) - 1};
    for (const Box& kept : stream::boxes_of(some, all.count)) {
      Summaries summaries(streamer, job, subtrees, kept);
      for (dim_t i = own.low; i <= own.high; ++i)
        summarise(streamer, job, kept.with(subtrees.ranges[as_size(i)]), {}, summaries.of(i));
      gather(streamer, summaries.all, job.summary, subtrees.division.times(kept.volume()));
      streamer.launch(job,
                      {.kernel = stream::derived(job.kernel, jit::finishing),
                       .box = kept,
                       .operands = summaries.merged(kept.with({0, length - 1})) + job.results(),
                       .word = length});
    }
  }
}

void Steps::add_bins(Streamer& streamer, Job& job) {
  jit::Backend& backend = streamer.backend();
  const Box all = job.whole();
  const Places results = job.results();
  const auto words_of = [&](const MemoryPtr& host) {
    return std::span(reinterpret_cast<std::uint64_t*>(host->host()),
                     as_size(job.pass.geometry.window_end));
  };
  const MemoryPtr sums = memory::allocate(job.pass.geometry.window_end * size_of(i64));
  const std::span totals = words_of(sums);
  std::ranges::fill(totals, 0);
  for (const Box& box : boxes_within(take(proportions_.resized(all.volume())), all.count)) {
    run_box(streamer, job, box, results);
    const MemoryPtr more = stream::to_host(backend, results[0].memory);
    std::ranges::transform(totals, words_of(more), totals.begin(), std::plus{});
  }
  team_.meet(Occasion::exchange, {}, stop_);
  team_.transport().add(totals);
  backend.upload(std::as_bytes(totals), *results[0].memory);
}

void Steps::gather(Streamer& streamer, const Places& places, std::span<const ir::Storage> fields,
                   const Division& elements) {
  // Nothing may fail between the meeting and the last exchange.
  std::vector<MemoryPtr> hosts;
  std::vector<Division> bytes;
  for (std::size_t i = 0; i < places.size(); ++i) {
    hosts.push_back(stream::to_host(streamer.backend(), places[i].memory));
    bytes.push_back(elements.times(size_of(fields[i])));
  }
  team_.meet(Occasion::exchange, {}, stop_);
  for (std::size_t i = 0; i < places.size(); ++i)
    team_.transport().gather(hosts[i]->host(), bytes[i].bounds);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (hosts[i] != places[i].memory)
      streamer.backend().upload({hosts[i]->host(), as_size(bytes[i].total())}, *places[i].memory);
  }
}

}  // namespace ingot::ranks
