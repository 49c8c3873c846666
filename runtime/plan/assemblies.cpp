#include "runtime/plan/assemblies.hpp"

#include <algorithm>
#include <cstdlib>

#include "jit/support/integers.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::plan {
namespace {

using graph::Function;
using graph::Kind;
using graph::Value;
using regions::Affine;
using regions::Extents;
using regions::Range;

bool starts_in(const std::vector<Affine>& coordinates, const std::vector<Range>& region) {
  return std::ranges::equal(coordinates, region, [](const Affine& coordinate, Range range) {
    return range.meets({coordinate.offset, coordinate.offset});
  });
}

// For a coordinate that starts in `range` and leaves it: the slices of the axis with its longest
// steps that stay within, or else the first, which has then to be cut along another axis.
Cut cut_of(const Affine& coordinate, Extents extents, Range range) {
  const auto longest = std::ranges::max_element(coordinate.strides, {},
                                                [](dim_t stride) { return std::abs(stride); });
  const auto axis = as_size(longest - coordinate.strides.begin());
  extents[axis] = 1;
  const Range slice = range_of(coordinate, extents);
  if (slice.low < range.low || slice.high > range.high) return {axis, 1};
  const dim_t room = *longest > 0 ? range.high - slice.high : slice.low - range.low;
  return {axis, room / std::abs(*longest) + 1};
}

}  // namespace

std::vector<std::vector<std::size_t>> fusable_assemblies(const Function& function) {
  if (std::ranges::none_of(function, [](const Value& value) { return value.recipe.assembles; }))
    return {};
  std::vector<std::size_t> readers(function.size());
  std::vector<bool> is_needed_whole(function.size());
  for (const Value& value : function) {
    for (const std::size_t operand : value.operands) ++readers[operand];
    if (value.kind() == Kind::primitive && value.recipe.primitive->has_base())
      is_needed_whole[value.operands[0]] = true;
    for (std::size_t i = 0; i < value.operands.size(); ++i) {
      if (is_table(value, i)) is_needed_whole[value.operands[i]] = true;
    }
  }
  std::vector<std::vector<std::size_t>> assemblies;
  for (std::size_t id = 0; id < function.size(); ++id) {
    const graph::Usage usage = function[id].usage;
    if (!function[id].recipe.assembles || is_needed_whole[id] || usage.is_result ||
        usage.keep_if_whole)
      continue;
    std::vector<std::size_t> links{id};
    std::size_t base = function[id].operands[0];
    for (; function[base].recipe.assembles && readers[base] == 1 && !function[base].usage.escapes;
         base = function[base].operands[0])
      links.push_back(base);
    if (function[base].kind() == Kind::undefined && links.size() <= most_boxes)
      assemblies.push_back(std::move(links));
  }
  return assemblies;
}

std::vector<bool> only_gathered(const Function& function) {
  std::vector<bool> found(function.size(), true);
  for (std::size_t id = function.size(); id-- > 0;) {
    const Value& value = function[id];
    if (value.usage.is_result) found[id] = false;
    const bool fuses = value.kind() != Kind::primitive || value.recipe.assembles;
    if (found[id] && fuses) continue;
    const std::size_t first = value.kind() == Kind::gather ? 1 : 0;
    for (std::size_t i = first; i < value.operands.size(); ++i) found[value.operands[i]] = false;
  }
  return found;
}

std::vector<Range> region_of(const Value& link) {
  const graph::Strides strides = graph::row_major_strides(link.shape);
  std::vector<Range> region;
  for (dim_t axis = 0; axis < link.shape.size(); ++axis) {
    const dim_t first = link.view.offset / strides[as_size(axis)] % link.shape[axis];
    region.push_back({first, first + link.view.shape[axis] - 1});
  }
  return region;
}

std::variant<std::monostate, InPart, Cut> locate(const Function& function, std::size_t assembly,
                                                 const Affine& walk, const Extents& extents) {
  const auto along = coordinates(walk, extents, function[assembly].shape);
  for (std::size_t link = assembly; along && function[link].recipe.assembles;
       link = function[link].operands[0]) {
    const std::vector<Range> region = region_of(function[link]);
    if (!starts_in(*along, region)) continue;
    const graph::Strides strides = graph::row_major_strides(function[link].view.shape);
    Affine within{0, Extents(extents.size())};
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      const Affine& coordinate = (*along)[axis];
      const Range read = range_of(coordinate, extents);
      if (read.low < region[axis].low || read.high > region[axis].high)
        return cut_of(coordinate, extents, region[axis]);
      within.offset += (coordinate.offset - region[axis].low) * strides[axis];
      for (std::size_t i = 0; i < extents.size(); ++i)
        within.strides[i] += coordinate.strides[i] * strides[axis];
    }
    return InPart{link, std::move(within)};
  }
  return {};
}

}  // namespace ingot::plan
