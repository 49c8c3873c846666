// How a work-group moves a scan's tile between memory and its cells.
#pragma once

#include "jit/opencl/patterns/batch.hpp"
#include "jit/opencl/patterns/scan/tiling.hpp"

namespace ingot::opencl::scan {

/// The source around it defines the tile: its sides `across` and `along`, and `across_bits` and
/// `along_bits`; that `present` rows from `band_row` on exist, and `length` positions from `first`.
class Mover {
 public:
  Mover(SourceWriter& source, const Problem& problem, const Tiling& tiling);

  /// Fills the cells with feeds. Those outside the array take a neighbour's, or stay as they are.
  void write_loads() const;
  /// Writes the results from `begin` on. The next loads may follow at once.
  void write_stores() const;

  Names values_in(const Types& types, std::string_view cell) const;
  void put_in(const Types& types, std::string_view cell, const Names& values) const;

 private:
  void locate(bool goes_across, bool is_whole) const;
  void each_batch(bool goes_across, std::string_view more,
                  const std::function<void(bool)>& inside) const;

  SourceWriter& source_;
  const Problem& problem_;
  const Tiling& tiling_;
  // Whether the array fills a tile's side anywhere.
  bool fills_across_;
  bool fills_along_;
  Batch batch_;
  Names cells_;
};

}  // namespace ingot::opencl::scan
