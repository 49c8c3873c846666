// What fusion asks about extents and offsets. Its guards ask again, of other functions.
#pragma once

#include <optional>
#include <span>

#include "runtime/graph/function.hpp"
#include "runtime/regions/affine.hpp"

namespace ingot::plan {

using graph::Function;
using graph::Value;
using regions::Range;

/// The positions along a prefix result's axis that its views read, if that is at most half of them.
/// Where they also read few of its lines, it is better computed on demand.
std::optional<Range> part_read(const Function& function, std::size_t id,
                               std::span<const std::size_t> views);

/// Whether a part of an array is so small that a copy of it is better than one of the array.
bool is_small_part(const Value& part, const Value& array);

/// What comes of computing a value in each kernel that reads it.
struct Repetition {
  bool is_read_whole;
  bool costs_more_than_storing;

  bool operator==(const Repetition&) const = default;
};

/// The kernels run over shares of `domains`, and take `work` instructions for each element.
Repetition repetition_of(const Function& function, std::size_t id,
                         std::span<const std::pair<std::size_t, double>> domains, double work,
                         std::optional<std::size_t> largest_input);

/// Whether views that are all that reads a long reduction take only a few of its results.
bool reads_few_results(const Function& function, std::size_t id,
                       std::span<const std::size_t> views);

}  // namespace ingot::plan
