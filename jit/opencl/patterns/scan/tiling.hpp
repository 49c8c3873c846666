// The *tile* that a work-group scans in local memory: some positions of a band of adjacent rows.
#pragma once

#include <optional>

#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl::scan {

/// The entries of a work-group's stack of earlier tiles, for each slot.
inline constexpr dim_t stack_per_slot = 4;

/// Its sides are powers of two, so that an element's place in it takes no division. Its *cells* are
/// in row-major order, and each `segment_length` of them are a *slot*, which one work-item folds.
struct Tiling {
  /// The bits of an element's feeds, and later of its results.
  Types cells;
  /// The idle cells after each slot, so that slots start in different memory banks.
  dim_t padding;
  dim_t slots;
  dim_t group_size;
  /// Whether work-items take a position of all its rows and then the next, as memory holds them.
  bool reads_across;
  bool writes_across;
  dim_t along;
  /// Up to `across()`, where that would straddle rows that are far apart.
  dim_t rows_per_band;
  /// A power of two of tiles make a leaf, which one work-group takes in order.
  dim_t tiles_per_leaf;

  bool is_column_like() const { return reads_across || writes_across; }
  dim_t size() const { return slots * jit::segment_length; }
  dim_t across() const { return size() / along; }
};

/// None if tiles are no use, or local memory is too small.
std::optional<Tiling> tiling_for(const Problem& problem);

}  // namespace ingot::opencl::scan
