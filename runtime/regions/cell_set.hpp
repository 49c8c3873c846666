// The cells of a grid that some footprints touch. A cell is a box of an array, as a chunk is.
#pragma once

#include "runtime/regions/loads.hpp"

namespace ingot::regions {

/// It stays a few boxes, and takes in other cells where that is necessary.
class CellSet {
 public:
  void add(const Footprint& footprint, const Extents& extents, const Extents& cell);
  void add_all(const Extents& extents, const Extents& cell);

  /// No two share a cell.
  const std::vector<Box>& boxes() const { return boxes_; }
  /// Whether it has no cell that was not touched.
  bool is_exact() const { return is_exact_; }
  bool contains(const Extents& index) const;
  dim_t count_shared(const CellSet& other) const;

 private:
  void add(const Box& box);

  std::vector<Box> boxes_;
  bool is_exact_ = true;
};

}  // namespace ingot::regions
