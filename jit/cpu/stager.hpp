// Evaluates a kernel's feeds, and its stores, for a range of positions into contiguous scratch.
// This is how patterns that need a linear order meet index spaces with several axes.
#pragma once

#include "jit/cpu/mapper.hpp"

namespace ingot::cpu {

class Stager {
 public:
  /// Up to `items.extent` lines are staged at once. In scratch, neighbouring lines lie
  /// `item_stride` apart, and neighbouring positions of `axes` lie `position_stride` apart.
  /// `kernel` must outlive it.
  Stager(const jit::Kernel& kernel, const jit::Axis& items, const jit::Axes& axes,
         dim_t item_stride, dim_t position_stride, dim_t capacity);
  Stager(jit::Kernel&&, const jit::Axis&, const jit::Axes&, dim_t, dim_t, dim_t) = delete;

  const Routine& routine() const { return mapper_.routine(); }
  const std::vector<ir::Type>& feeds() const { return feeds_; }
  dim_t scratch_bytes() const { return std::ssize(feeds_) * feed_bytes_; }
  std::byte* feed(std::byte* scratch, std::size_t i) const {
    return scratch + static_cast<dim_t>(i) * feed_bytes_;
  }

  /// Stages row-major positions [first, first + count) of `items` lines, the first at `origin`.
  void stage(const RunArguments& run, const Cursor& origin, dim_t items, dim_t first, dim_t count,
             std::byte* scratch) const;

 private:
  std::size_t first_feed_;
  const std::vector<ir::Type>& feeds_;
  dim_t position_stride_;
  dim_t feed_bytes_;
  Mapper mapper_;
  dim_t transposed_unit_;  // 0 unless the one feed is a transposed input as it is
};

}  // namespace ingot::cpu
