// Cuts a box of positions into tiles, numbered in row-major order.
#pragma once

#include "jit/cpu/cursor.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {

/// A number for each axis.
using Extents = SmallVector<dim_t, 4>;

struct Tiling {
  /// A tile's size along each axis.
  Extents tile;

  dim_t count(std::span<const dim_t> extents) const {
    dim_t tiles = 1;
    for (std::size_t i = 0; i < tile.size(); ++i) tiles *= ceil_div(extents[i], tile[i]);
    return tiles;
  }

  /// Moves `cursor` from the box's origin to that of tile `number`, and tells `note` the tile's
  /// extent along each axis.
  template <class Note>
  void seek(const jit::Axes& axes, std::span<const dim_t> extents, dim_t number, Cursor& cursor,
            Note note) const {
    for (std::size_t i = tile.size(); i-- > 0;) {
      dim_t first = 0;
      if (number != 0) {
        const dim_t tiles = ceil_div(extents[i], tile[i]);
        first = number % tiles * tile[i];
        number /= tiles;
        cursor.advance(axes[i], first);
      }
      note(i, std::min(tile[i], extents[i] - first));
    }
  }
};

inline Extents extents_of(const jit::Axes& axes) {
  Extents extents;
  for (const jit::Axis& axis : axes) extents.push_back(axis.extent);
  return extents;
}

/// The kept axes of a reduction or scan, as tiles of up to `width` items along one of them. An
/// *item* is one kept position: a result of a reduction, or a line of a scan.
class Items {
 public:
  Items(const jit::Axes& axes, std::size_t axis, dim_t width)
      : axes_(axes), extents_(extents_of(axes_)), axis_(axis) {
    tiling_.tile.assign(axes_.size(), 1);
    // Equal tiles of whole vectors.
    const dim_t extent = extents_[axis];
    const dim_t equal = round_up(ceil_div(extent, ceil_div(extent, width)), narrow_extent);
    tiling_.tile[axis] = std::min({extent, width, equal});
  }

  const jit::Axis& axis() const { return axes_[axis_]; }
  dim_t width() const { return tiling_.tile[axis_]; }
  dim_t tiles() const { return tiling_.count(extents_); }
  dim_t total() const { return volume(axes_); }

  /// Moves `cursor` to a tile's first item, and returns how many it has.
  dim_t seek(dim_t tile, Cursor& cursor) const {
    dim_t count = 0;
    tiling_.seek(axes_, extents_, tile, cursor, [&](std::size_t i, dim_t extent) {
      if (i == axis_) count = extent;
    });
    return count;
  }

 private:
  jit::Axes axes_;
  Extents extents_;
  std::size_t axis_;
  Tiling tiling_;
};

}  // namespace ingot::cpu
