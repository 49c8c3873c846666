// Runs a kernel's body over a box of positions and stores every result.
#pragma once

#include "jit/cpu/single_call.hpp"
#include "jit/cpu/tiling.hpp"

namespace ingot::cpu {

/// In elements.
inline constexpr dim_t largest_tile = 32768;

class Mapper {
 public:
  /// All of `kernel`'s results are stores. `axes` has at least one axis; their extents are the most
  /// that a box will have, and decide how it is walked. `kernel` must outlive it.
  Mapper(const jit::Kernel& kernel, const jit::Axes& axes, bool streaming,
         dim_t tile_elements = largest_tile);

  const Routine& routine() const { return *sweep_->routine; }
  const jit::Axes& axes() const { return axes_; }

  dim_t tiles(std::span<const dim_t> extents) const { return tiling_.count(extents); }
  /// Unless it takes several tiles, or scratch.
  std::optional<SingleCall> single_call(std::span<const dim_t> extents) const;
  /// The most that a tile needs for its transposed inputs.
  dim_t scratch_bytes() const;
  /// A tile that needs scratch and is given none allocates it.
  void run_tile(const RunArguments& run, Cursor origin, std::span<const dim_t> extents, dim_t tile,
                std::byte* scratch = nullptr) const;

 private:
  /// An input that is contiguous along the rows, so each tile of it is first copied across.
  struct Transposed {
    std::size_t input;
    dim_t unit;
  };

  void choose_tiles(const jit::Kernel& kernel, dim_t tile_elements);

  jit::Axes axes_;
  std::size_t lane_axis_ = 0;
  std::optional<std::size_t> row_axis_;
  Tiling tiling_;
  SmallVector<Transposed, 2> transposed_;
  SmallVector<Strides, 6> strides_;  // of what the routine is given
  const Sweep* sweep_;
};

}  // namespace ingot::cpu
