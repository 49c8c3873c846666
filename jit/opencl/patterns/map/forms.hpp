// The forms of an element-wise kernel, and what they need to know of its axes.
#pragma once

#include "jit/opencl/patterns/occupancy.hpp"

namespace ingot::opencl::maps {

/// A map's positions may run in any order.
struct Walk {
  /// The kept axes, by falling stride of the first store. Neighbouring work-items are neighbours
  /// along the last.
  AxisSet axes;
  /// If some input's elements lie closer along another axis: that one.
  std::optional<std::size_t> crossing;

  std::size_t last() const { return axes.numbers.back(); }
};

/// Whether an input lies closer along the walk's `crossing` than along its last axis.
bool is_crossed(const Problem& problem, const Walk& walk, std::size_t input);

/// A work-item takes a strip of positions along one axis.
std::unique_ptr<Schedule> strip_map(const Problem& problem, const Walk& walk);
/// Crossed inputs pass through a tile in local memory. Null if that does not fit or pay.
std::unique_ptr<Schedule> tiled_map(const Problem& problem, const Walk& walk);
/// For a CPU driver: a work-group is one work-item, with a loop over part of a row.
std::unique_ptr<Schedule> looped_map(const Problem& problem);

}  // namespace ingot::opencl::maps
