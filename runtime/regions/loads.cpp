#include "runtime/regions/loads.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <tuple>

namespace ingot::regions {
namespace {

// How a walk's axes divide into those within a run and the outer ones, shortest stride first.
struct RunAxes {
  dim_t run = 1;
  std::vector<std::size_t> outer;
};

RunAxes runs_of(const Affine& walk, const Box& box, dim_t gap) {
  std::vector<std::size_t> axes(box.rank());
  std::iota(axes.begin(), axes.end(), 0);
  const auto step = [&](std::size_t axis) { return std::abs(walk.strides[axis]); };
  std::ranges::sort(axes, {}, [&](std::size_t axis) { return std::pair(step(axis), axis); });
  RunAxes runs;
  for (const std::size_t axis : axes) {
    if (step(axis) <= runs.run + gap) {
      runs.run += step(axis) * (box.count[axis] - 1);
    } else if (box.count[axis] > 1) {
      runs.outer.push_back(axis);
    }
  }
  return runs;
}

dim_t lowest(const Affine& walk, const Box& box) {
  return range_of({offset_at(walk, box), walk.strides}, box.count).low;
}

// The readers all have the same strides, and the lowest comes first.
Load packed_load(std::vector<Load::Reader> readers, const RunAxes& runs, const Box& box,
                 dim_t run) {
  Affine inside = readers[0].walk;
  Footprint footprint{lowest(inside, box), run};
  dim_t pitch = run;
  for (const std::size_t axis : runs.outer) {
    const Footprint::Outer outer{box.count[axis], std::abs(inside.strides[axis])};
    inside.strides[axis] = inside.strides[axis] < 0 ? -pitch : pitch;
    pitch *= outer.count;
    auto& axes = footprint.outer;
    if (axes.empty() && outer.stride == footprint.run) {
      footprint.run *= outer.count;
    } else if (!axes.empty() && outer.stride == axes[0].stride * axes[0].count) {
      axes[0].count *= outer.count;
    } else {
      axes.insert(axes.begin(), outer);
    }
  }
  inside.offset -= lowest(inside, box);
  const dim_t origin = readers[0].walk.offset;
  for (Load::Reader& reader : readers)
    reader.walk = {inside.offset + reader.walk.offset - origin, inside.strides};
  return {std::move(footprint), std::move(readers)};
}

}  // namespace

std::vector<Load> loads_for(std::span<const std::size_t> operands, std::span<const Affine> walks,
                            const Box& box, dim_t gap) {
  std::vector<Load::Reader> all;
  all.reserve(operands.size());
  for (const std::size_t operand : operands) all.push_back({operand, walks[operand]});
  std::ranges::sort(all, {}, [](const Load::Reader& reader) {
    return std::tie(reader.walk.strides, reader.walk.offset);
  });
  std::vector<Load> loads;
  for (auto first = all.begin(); first != all.end();) {
    const RunAxes runs = runs_of(first->walk, box, gap);
    dim_t run = runs.run;
    auto next = first + 1;
    for (; next != all.end() && next->walk.strides == first->walk.strides &&
           next->walk.offset - first->walk.offset <= run + gap;
         ++next) {
      run = next->walk.offset - first->walk.offset + runs.run;
    }
    Load load = packed_load({first, next}, runs, box, run);
    // The factors of XᵀX walk the same elements in different ways.
    const auto same = std::ranges::find(loads, load.footprint, &Load::footprint);
    if (same == loads.end()) {
      loads.push_back(std::move(load));
    } else {
      same->readers.insert(same->readers.end(), load.readers.begin(), load.readers.end());
    }
    first = next;
  }
  return loads;
}

Load load_for(const Affine& walk, const Box& box) {
  return loads_for(std::array<std::size_t, 1>{}, std::span(&walk, 1), box, 0)[0];
}

}  // namespace ingot::regions
