#include "runtime/ranks/stages.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/exec/transfer.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/plan/on_demand.hpp"
#include "runtime/primitives/sort.hpp"
#include "runtime/primitives/tree.hpp"
#include "runtime/ranks/shard.hpp"

namespace ingot::ranks {
namespace {

using exec::BufferView;
using exec::BufferViews;
using exec::TiledDispatch;
using primitives::Merge;
using regions::Box;
using regions::Partition;
using regions::Range;
using storage::MemoryPtr;

Box kept_of(const TiledDispatch& tiled) { return whole_box(tiled.dispatch).leading(tiled.kept); }

// The box, cut at the edges of what the step's own kernel writes. Inside, an assignment then needs
// no copy of its base.
std::vector<Box> cut_at_region(const plan::Step& step, const Box& box) {
  const plan::Dispatch& dispatch = step.dispatches.back();
  const std::vector<regions::Affine> along =
      *written_coordinates(dispatch, step.on_demand->extents);
  Box inside;
  for (std::size_t axis = 0; axis < box.rank(); ++axis) {
    const Range all = box.along(axis),
                region =
                    range_of(along[axis], extents_of(dispatch, dispatch.kernel->first_store()));
    if (!region.meets(all)) return {box};
    inside = inside.with({std::max(all.low, region.low), std::min(all.high, region.high)});
  }
  std::vector<Box> pieces = around(inside, box);
  pieces.push_back(inside);
  return pieces;
}

// The largest subtrees of a reduction that no two ranks have a part of, in order.
struct Subtrees {
  std::vector<Range> ranges;
  Partition partition;

  Subtrees(const Partition& blocks, dim_t length) {
    add(Box{}.with({0, length - 1}), blocks);
    for (const dim_t block : blocks.bounds) {
      partition.bounds.push_back(
          std::ranges::lower_bound(ranges, block * jit::block_length, {}, &Range::low) -
          ranges.begin());
    }
  }

  void add(const Box& node, const Partition& blocks) {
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
  Summaries(TiledDispatch& tiled, const Subtrees& subtrees, Box kept)
      : tiled_(tiled), ranges_(subtrees.ranges), kept_(std::move(kept)) {
    for (const ir::Storage field : tiled.splitting.summary) {
      const dim_t bytes = std::ssize(ranges_) * kept_.volume() * size_of(field);
      all.push_back({tiled.backend().allocate(bytes), packed(kept_)});
    }
  }

  BufferViews of(dim_t subtree) const {
    BufferViews views = all;
    for (BufferView& view : views) view.walk.offset += subtree * kept_.volume();
    return views;
  }

  /// Merges those within a node of the fixed tree, into the first of them.
  BufferViews merged(const Box& node) {
    const Range range = node.along(tiled_.kept);
    const auto first = std::ranges::lower_bound(ranges_, range.low, {}, &Range::low);
    if (first->high == range.high) return of(first - ranges_.begin());
    const auto [left, right] = node.halves(tiled_.kept);
    BufferViews total = merged(left);
    merge_summaries(tiled_, kept_, total, merged(right));
    return total;
  }

  BufferViews all;

 private:
  TiledDispatch& tiled_;
  const std::vector<Range>& ranges_;
  Box kept_;
};

}  // namespace

dim_t Stages::operator()(exec::TiledStage& stage) {
  const plan::Step& step = stage.step();
  proportions_ = proportions(stage);
  done_before_ = stage.invocation().monitor.done();
  dispatched_elements_ = 0;
  for (const plan::Dispatch& dispatch : step.dispatches)
    dispatched_elements_ += elements_of(dispatch);
  own_elements_ = elements_ = step.elements;

  if (step.chain) {
    share_chain(stage);
  } else {
    TiledDispatch& tiled = stage.tiled(step.dispatches.back());
    // A rank's boxes of a scan each start from the beginning of the axis.
    tiled.runs_once = step.primitive->dependence != plan::Dependence::prefix;
    step.is_distributed() ? distribute(stage) : share(stage, tiled);
    tiled.backend().wait();
  }
  team_.meet(Topic::step, {}, stop_);
  return own_elements_;
}

void Stages::share(exec::TiledStage& stage, TiledDispatch& tiled) {
  switch (stage.step().primitive->merge) {
    case Merge::none: return stage.run();
    case Merge::best: return prefers_blocks(tiled) ? by_records(tiled) : by_positions(tiled);
    case Merge::concatenate: return by_positions(tiled);
    case Merge::tree: return prefers_blocks(tiled) ? by_blocks(tiled) : by_positions(tiled);
    case Merge::add:
    case Merge::greatest: return by_slots(tiled);
  }
}

dim_t Stages::done(dim_t own) const {
  const dim_t expected = std::max<dim_t>(own_elements_, 1);
  return done_before_ +
         Partition::scaled(std::min(own - done_before_, expected), dispatched_elements_, expected);
}

// Those of the largest distributed array that it reads, so that few elements travel, unless that is
// only a small part of the work.
regions::Partition Stages::proportions(const exec::TiledStage& stage) const {
  const auto& chain = stage.step().chain;
  const dim_t elements = chain ? Box::whole(chain->tiles.period).volume() : stage.step().elements;
  const Partition* best = nullptr;
  for (const std::size_t buffer : needs_of(stage.step(), stage.invocation().executable).buffers) {
    const Shard* const shard = Shard::in(stage.invocation().buffer(buffer));
    if (shard != nullptr && shard->elements().total() > (best ? best->total() : elements / 2))
      best = &shard->elements();
  }
  return best != nullptr ? *best : Partition::even(team_.size());
}

Range Stages::take(const Partition& partition) {
  const Range own = partition.of(team_.rank());
  if (own.count() == 0) {
    own_elements_ = 0;
  } else {
    own_elements_ =
        std::max<dim_t>(Partition::scaled(own.count(), elements_, partition.total()), 1);
  }
  return own;
}

// Data is best divided along its outermost axis, if that has something for every rank.
bool Stages::prefers_blocks(const TiledDispatch& tiled) const {
  const dim_t results = kept_of(tiled).volume();
  const dim_t blocks = ceil_div(volume(tiled.geometry.inner), jit::block_length);
  if (std::min(results, blocks) < team_.size()) return blocks > results;
  dim_t longest_kept = 0;
  dim_t longest_inner = 0;
  for (const exec::Access& access : tiled.reads) {
    if (!access.streamed) continue;
    const auto& strides = tiled.walks[access.operands[0]].strides;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      dim_t& longest = axis < tiled.kept ? longest_kept : longest_inner;
      longest = std::max(longest, std::abs(strides[axis]));
    }
  }
  return longest_inner == longest_kept ? blocks > results : longest_inner > longest_kept;
}

void Stages::distribute(exec::TiledStage& stage) {
  const plan::Step& step = stage.step();
  exec::Invocation& invocation = stage.invocation();
  const regions::Extents& extents = step.on_demand->extents;
  const Box whole = Box::whole(extents);
  const std::size_t buffer = step.outputs[0].buffer;
  const bool is_result = buffer + 1 == invocation.arguments.buffers.size();
  const dim_t unit = is_result ? whole.volume() / extents[0] : 1;
  Partition elements = proportions_.resized(whole.volume() / unit).times(unit);
  const Range own = take(elements);

  const jit::Kernel& kernel = *step.dispatches.back().kernel;
  const dim_t element_bytes =
      size_of(kernel.outputs.empty() ? kernel.stores[0] : kernel.outputs[0]);
  MemoryPtr memory;
  if (own.count() > 0) {
    memory = invocation.backend.allocate(own.count() * element_bytes);
    regions::Affine layout = packed(whole);
    layout.offset = -own.low;
    for (const Box& box : regions::boxes_of(own, extents)) {
      for (const Box& piece : cut_at_region(step, box))
        stage.compute(step, piece, layout, {memory});
    }
    memory = exec::to_host(invocation.backend, memory);
  }
  invocation.buffer(buffer) = Shard::make(team_, std::move(elements), element_bytes, memory);
}

void Stages::share_chain(exec::TiledStage& stage) {
  const plan::Step& step = stage.step();
  exec::Invocation& invocation = stage.invocation();
  const Partition rows = proportions_.resized(step.chain->tiles.period[0]);
  for (const std::size_t input : buffers_read(step)) {
    const Shard* const shard = Shard::in(invocation.buffer(input));
    if (shard != nullptr && shard->own() != nullptr)
      stage.chain().hold(input, {shard->elements().of(team_.rank()), shard->own()});
  }
  for (bool has_made_shard = false; const plan::Output& output : step.outputs) {
    if (output.residence != plan::Residence::distributed) continue;
    if (std::exchange(has_made_shard, true)) team_.meet(Topic::exchange, {}, stop_);
    const auto& [extents, element_bytes] = step.chain->grids.at(output.buffer);
    Partition elements = rows;
    for (dim_t& bound : elements.bounds) bound = std::min(bound, extents[0]);
    elements = elements.times(Box::whole(extents).volume() / extents[0]);
    const Range own = elements.of(team_.rank());
    const MemoryPtr memory =
        own.count() > 0 ? memory::allocate(own.count() * element_bytes) : nullptr;
    stage.chain().hold(output.buffer, {own, memory});
    invocation.buffer(output.buffer) =
        Shard::make(team_, std::move(elements), element_bytes, memory);
  }
  // A rank that computes answers slowly, so all fetch their halos first.
  stage.chain().run(take(rows), [&] { team_.meet(Topic::exchange, {}, stop_); });
}

void Stages::by_positions(TiledDispatch& tiled) {
  const Box kept = kept_of(tiled);
  const Partition positions = proportions_.resized(kept.volume());
  const BufferViews results = tiled.results();
  for (const Box& box : regions::boxes_of(take(positions), kept.count))
    tiled.run(tiled.has_inner() ? box.with(written_box(tiled.dispatch).along(tiled.kept)) : box,
              results);
  if (tiled.writes[0].streamed) return;
  const dim_t each =
      std::max<dim_t>(tiled.geometry.output_end, 1) *
      (tiled.dispatch.primitive->merge == Merge::best ? primitives::record_words : 1);
  gather(tiled.backend(), results, tiled.has_inner() ? tiled.whole->outputs : tiled.whole->stores,
         positions.times(each));
}

void Stages::by_blocks(TiledDispatch& tiled) {
  const Box all = kept_of(tiled);
  const dim_t length = volume(tiled.geometry.inner);
  const Partition blocks = proportions_.resized(ceil_div(length, jit::block_length));
  Partition reduced = blocks.times(jit::block_length);
  for (dim_t& bound : reduced.bounds) bound = std::min(bound, length);
  take(reduced);
  const Subtrees subtrees(blocks, length);
  const Range own = subtrees.partition.of(team_.rank());

  const dim_t each = std::ssize(subtrees.ranges) * primitives::bytes_of(tiled.splitting.summary);
  const dim_t at_once = std::max<dim_t>(budget_ / each, 1);
  for (dim_t first = 0; first < all.volume(); first += at_once) {
    const Range some{first, std::min(first + at_once, all.volume()) - 1};
    for (const Box& kept : regions::boxes_of(some, all.count)) {
      Summaries summaries(tiled, subtrees, kept);
      for (dim_t i = own.low; i <= own.high; ++i)
        summarise(tiled, kept.with(subtrees.ranges[as_size(i)]), {}, summaries.of(i));
      gather(tiled.backend(), summaries.all, tiled.splitting.summary,
             subtrees.partition.times(kept.volume()));
      finish(tiled, kept, summaries.merged(kept.with({0, length - 1})), tiled.results());
    }
  }
}

void Stages::by_records(TiledDispatch& tiled) {
  using primitives::record_words;
  const Box all = kept_of(tiled);
  const Partition positions = proportions_.resized(volume(tiled.geometry.inner));
  const Range own = take(positions);
  Partition records{{0}};
  for (int rank = 0; rank < team_.size(); ++rank)
    records.bounds.push_back(records.total() +
                             std::min(positions.of(rank).count(), tiled.geometry.output_end));

  const dim_t at_once =
      std::max<dim_t>(budget_ / (records.total() * record_words * size_of(i64)), 1);
  for (dim_t first = 0; first < all.volume(); first += at_once) {
    const Range some{first, std::min(first + at_once, all.volume()) - 1};
    for (const Box& lines : regions::boxes_of(some, all.count)) {
      const BufferView found = primitives::allocate_records(tiled, lines, records.total());
      if (own.count() > 0)
        find_best(tiled, lines.with(own), records_after(found, records.of(team_.rank()).low));
      gather(tiled.backend(), {found}, tiled.whole->outputs,
             records.times(lines.volume() * record_words));
      merge_best(tiled, lines, found, records.total(), tiled.results()[0]);
    }
  }
}

void Stages::by_slots(TiledDispatch& tiled) {
  jit::Backend& backend = tiled.backend();
  const Box all = whole_box(tiled.dispatch);
  const BufferViews results = tiled.results();
  const std::vector<dim_t> per_slot = words_per_slot(*tiled.whole);
  const auto words_of = [&](const MemoryPtr& host, std::size_t output) {
    return std::span(reinterpret_cast<std::uint64_t*>(host->host()),
                     as_size(tiled.geometry.output_end * per_slot[output]));
  };
  const bool keeps_greatest = tiled.whole->keeps_greatest;
  const auto merged = [=](std::uint64_t a, std::uint64_t b) {
    return keeps_greatest ? std::max(a, b) : a + b;
  };
  std::vector<MemoryPtr> sums;
  for (std::size_t i = 0; i < results.size(); ++i) {
    sums.push_back(memory::allocate(tiled.geometry.output_end * per_slot[i] * size_of(i64)));
    std::ranges::fill(words_of(sums[i], i), 0);
  }
  for (const Box& box : regions::boxes_of(take(proportions_.resized(all.volume())), all.count)) {
    tiled.run(box, results);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const MemoryPtr more = exec::to_host(backend, results[i].memory);
      const std::span totals = words_of(sums[i], i);
      std::ranges::transform(totals, words_of(more, i), totals.begin(), merged);
    }
  }
  // Nothing may fail between the meeting and the last exchange.
  team_.meet(Topic::exchange, {}, stop_);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::span words = words_of(sums[i], i);
    keeps_greatest ? team_.transport().keep_greatest(words) : team_.transport().add(words);
  }
  for (std::size_t i = 0; i < results.size(); ++i)
    backend.upload(std::as_bytes(words_of(sums[i], i)), *results[i].memory);
}

void Stages::gather(jit::Backend& backend, const BufferViews& views,
                    std::span<const ir::Storage> fields, const Partition& elements) {
  // Nothing may fail between the meeting and the last exchange.
  std::vector<MemoryPtr> hosts;
  std::vector<Partition> bytes;
  for (std::size_t i = 0; i < views.size(); ++i) {
    hosts.push_back(exec::to_host(backend, views[i].memory));
    bytes.push_back(elements.times(size_of(fields[i])));
  }
  team_.meet(Topic::exchange, {}, stop_);
  for (std::size_t i = 0; i < views.size(); ++i)
    team_.transport().gather(hosts[i]->host(), bytes[i].bounds);
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (hosts[i] != views[i].memory)
      backend.upload({hosts[i]->host(), as_size(bytes[i].total())}, *views[i].memory);
  }
}

}  // namespace ingot::ranks
