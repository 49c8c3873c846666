// How a work-group holds its rows: their elements in its work-items' registers, and what they
// exchange in memory that they share.
#pragma once

#include <map>

#include "jit/kernel/row_steps.hpp"
#include "jit/opencl/patterns/occupancy.hpp"

namespace ingot::opencl::rows {

/// The `items` work-items of a row take its vectors in turn, so each has the same elements in every
/// step. It has `parts` strips of them, which is one unless work-groups are unusually small.
struct Layout {
  explicit Layout(const Problem& problem);

  dim_t rows() const { return group_size / items; }
  /// The elements of one work-item.
  dim_t share() const { return parts * strip.size(); }
  /// The shared elements from one row's feeds to the next row's, and from one block's to the
  /// next's.
  dim_t row_pitch() const;
  static constexpr dim_t block_pitch = jit::block_length + jit::block_lanes;

  /// Whether a work-item has a whole short row, whose length is then part of the source.
  bool is_lone;
  dim_t group_size;
  dim_t items;
  dim_t parts;
  Strip strip;
  dim_t blocks;  // of a row
  dim_t lanes;   // of a block, that can have elements
};

/// Hands out parts of one shared array for each type. They are in local memory, or else in scratch.
class Arena {
 public:
  Names take(const Types& types, dim_t length);
  /// What is taken during `use` is free again afterwards.
  void borrow(const Writer& use);

  /// The most that was taken at once.
  dim_t words() const;
  /// Declares the arrays of an arena that went through the same calls before.
  void declare(SourceWriter& source, bool is_local) const;

 private:
  std::map<ir::Type, dim_t> used_;
  std::map<ir::Type, dim_t> most_;
};

}  // namespace ingot::opencl::rows
