// Runs a kernel's body over a box of positions and stores every result.
#pragma once

#include "jit/cpu/tiling.hpp"

namespace ingot::cpu {

/// In elements.
inline constexpr dim_t largest_tile = 32768;

class Mapper {
 public:
  /// All of `kernel`'s results are stores. `axes` has at least one axis; their extents are the most
  /// that a box will have, and decide how it is walked.
  Mapper(const jit::Kernel& kernel, std::vector<jit::Axis> axes, bool streaming,
         dim_t tile_elements = largest_tile);

  const Routine& routine() const { return *sweep_.routine; }
  const std::vector<jit::Axis>& axes() const { return axes_; }

  dim_t tiles(std::span<const dim_t> extents) const { return tiling_.count(extents); }
  /// The most that a tile needs for its transposed inputs.
  dim_t scratch_bytes() const;
  /// A tile that needs scratch and is given none allocates it.
  void run_tile(const Run& run, Cursor origin, std::span<const dim_t> extents, dim_t tile,
                std::byte* scratch = nullptr) const;

 private:
  /// An input that is contiguous along the rows, so each tile of it is first copied across.
  struct Transposed {
    std::size_t input;
    dim_t unit;
  };

  void choose_tiles(const jit::Kernel& kernel, dim_t tile_elements);

  std::vector<jit::Axis> axes_;
  std::size_t lane_axis_ = 0;
  std::optional<std::size_t> row_axis_;
  Tiling tiling_;
  std::vector<Transposed> transposed_;
  std::vector<Strides> strides_;  // of what the routine is given
  Sweep sweep_;
};

/// Evaluates a kernel's feeds, and its stores, for a range of positions into contiguous scratch.
/// This is how patterns that need a linear order meet index spaces with several axes.
class Stager {
 public:
  /// Up to `items.extent` lines are staged at once. In scratch, neighbouring lines lie
  /// `item_stride` apart, and neighbouring positions of `axes` lie `position_stride` apart.
  Stager(const jit::Kernel& kernel, const jit::Axis& items, const std::vector<jit::Axis>& axes,
         dim_t item_stride, dim_t position_stride, dim_t capacity);

  const Routine& routine() const { return mapper_.routine(); }
  const std::vector<ir::Type>& feeds() const { return feeds_; }
  dim_t scratch_bytes() const { return std::ssize(feeds_) * feed_bytes_; }
  std::byte* feed(std::byte* scratch, std::size_t i) const {
    return scratch + static_cast<dim_t>(i) * feed_bytes_;
  }

  /// Stages row-major positions [first, first + count) of `items` lines, the first at `origin`.
  void stage(const Run& run, const Cursor& origin, dim_t items, dim_t first, dim_t count,
             std::byte* scratch) const;

 private:
  std::size_t first_feed_;
  std::vector<ir::Type> feeds_;
  dim_t position_stride_;
  dim_t feed_bytes_;
  Mapper mapper_;
};

}  // namespace ingot::cpu
