#include "jit/cpu/schedules/contract/source.hpp"

#include <cstdlib>

#include "jit/cpu/transpose.hpp"

namespace ingot::cpu::contract {
namespace {

constexpr std::size_t roles = 3;
// So few rows lie side by side in a cache line or two, and need no transposing.
constexpr dim_t most_interleaved_bytes = 256;

// The same map with a store for each part of a complex result.
jit::Kernel storing_parts(const jit::Kernel& map) {
  ir::Builder b;
  const ir::Value z = b.call(map.body, b.params(map.body.params))[0];
  const ir::Storage storage = natural_storage(part_type(z.type()));
  return {.body = b.finish({b.part(z, 0), b.part(z, 1)}),
          .inputs = map.inputs,
          .stores = {storage, storage},
          .scalars = map.scalars,
          .tables = map.tables};
}

}  // namespace

Source::Source(const Blocking& blocking, Side side)
    : blocking_(blocking), factor_(blocking.factor(side)) {
  for (std::size_t i = 0; i < factor_.inputs.size(); ++i) {
    const std::size_t input = factor_.inputs[i];
    const auto storage = factor_.map.inputs[i];
    inputs_.push_back({blocking.strides(input), blocking.inner.back().strides[input],
                       storage ? size_of(*storage) : 1});
  }
  if (!blocking.packs[side]) {
    walks_ = inputs_;
    return;
  }
  const Triple& tile = blocking.tile;
  const dim_t rows = std::min(tile.rows + blocking.register_rows, blocking.row.extent);
  const dim_t lanes = side == right ? blocking.group_lanes : tile.lanes;
  lay_out({factor_.varies_along(blocking.sheet) ? tile.sheets : 1,
           factor_.varies_along(blocking.row) ? rows : 1,
           factor_.varies_along(blocking.lane) ? lanes : 1});
}

void Source::lay_out(const Triple& most) {
  const Blocking& b = blocking_;
  const dim_t unit = b.part_unit;
  const auto pitch_of = [&](dim_t count) {
    return count * unit <= most_interleaved_bytes ? count : padded_pitch(count * unit) / unit;
  };
  const bool interleaves =
      most.lanes == 1 && most.rows * b.unit <= most_interleaved_bytes &&
      std::ranges::any_of(inputs_, [](const Walk& walk) { return std::abs(walk.kept.rows) == 1; });
  Walk packed{.step = interleaves ? most.rows : pitch_of(most.lanes), .unit = unit};
  const dim_t line = pitch_of(b.depth * packed.step);
  const dim_t sheet = interleaves ? line : line * most.rows;
  packed.kept = {most.sheets > 1 ? sheet : 0, most.rows > 1 ? (interleaves ? 1 : line) : 0,
                 most.lanes > 1 ? 1 : 0};
  const jit::Kernel& map = unit == b.unit ? factor_.map : memoised(factor_.map, storing_parts);
  for (std::size_t i = 0; i < map.stores.size(); ++i) walks_.push_back(packed);
  plane_bytes_ = most.sheets * sheet * unit;

  jit::Axes all;
  const auto add = [&](const jit::Axis& axis, dim_t extent, dim_t stride) {
    jit::Axis own{extent};
    for (const std::size_t input : factor_.inputs) own.strides.push_back(axis.strides[input]);
    for (std::size_t i = 0; i < map.stores.size(); ++i) own.strides.push_back(stride);
    if (extent > 1 || all.size() >= roles) order_.push_back(all.size());
    all.push_back(own);
  };
  add(b.sheet, most.sheets, packed.kept.sheets);
  add(b.row, most.rows, packed.kept.rows);
  add(b.lane, most.lanes, packed.kept.lanes);
  dim_t after = b.length;
  for (const jit::Axis& axis : b.inner) {
    after /= axis.extent;
    add(axis, std::min(axis.extent, ceil_div(b.depth, after)), after * packed.step);
  }
  // One call of the packer's routine covers its last two axes.
  std::ranges::sort(order_, {}, [&](std::size_t i) {
    return std::pair(all[i].strides.back() == 1 && all[i].extent > 1, all[i].extent);
  });
  jit::Axes axes;
  for (const std::size_t i : order_) axes.push_back(all[i]);
  packer_.emplace(map, axes, false);
}

void Source::prepare(Executor executor, dim_t elements) const {
  if (packer_) packer_->routine().prepare(executor, elements);
}

Places Source::load(const RunArguments& run, const Cursor& origin, const Box& box, Terms terms,
                    std::byte* scratch) const {
  Places places;
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    places.push_back(place(i, origin, box.first, packer_ ? 0 : terms.first));
  if (!packer_) return places;
  Cursor cursor(origin, 0, places.size() + walks_.size());
  for (std::size_t i = 0; i < places.size(); ++i) cursor.set(i, places[i], inputs_[i].unit);
  Places planes;
  for (const Walk& walk : walks_) {
    const Place plane = place_of(scratch + std::ssize(planes) * plane_bytes_);
    cursor.set(places.size() + planes.size(), plane - terms.first * walk.step * walk.unit,
               walk.unit);
    planes.push_back(plane);
  }
  pack(run, cursor, box.count, terms);
  return planes;
}

// A run of terms is a few boxes of the inner axes: each time, the largest that starts it.
void Source::pack(const RunArguments& run, const Cursor& cursor, const Triple& count,
                  Terms terms) const {
  const jit::Axes& inner = blocking_.inner;
  while (terms.count > 0) {
    Extents first(roles), extents{count.sheets, count.rows, count.lanes};
    dim_t after = blocking_.length, taken = 0;
    for (const jit::Axis& axis : inner) {
      after /= axis.extent;
      first.push_back(terms.first / after % axis.extent);
      const bool starts_here = taken == 0 && terms.first % after == 0 && after <= terms.count;
      if (starts_here) taken = after * std::min(terms.count / after, axis.extent - first.back());
      extents.push_back(std::clamp(taken / after, dim_t{1}, axis.extent));
    }
    Cursor start = cursor;
    Extents ordered;
    for (const std::size_t i : order_) {
      start.advance(packer_->axes()[ordered.size()], first[i]);
      ordered.push_back(extents[i]);
    }
    for (dim_t tile = 0, tiles = packer_->tiles(ordered); tile < tiles; ++tile)
      packer_->run_tile(run, start, ordered, tile);
    terms = {terms.first + taken, terms.count - taken};
  }
}

}  // namespace ingot::cpu::contract
