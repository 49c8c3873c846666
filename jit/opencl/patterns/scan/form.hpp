// The ways in which a device folds the leaves of a scan's tree.
#pragma once

#include "jit/opencl/patterns/tree.hpp"

namespace ingot::opencl::scan {

/// Writes the insides of a scan's two entry points. Both have `totals`, and the words `first_row`,
/// `rows`, `first_leaf`, `leaves`, `end`, `leaf_length` and `shape`.
class Form {
 public:
  virtual ~Form() = default;

  virtual Tasks tasks() const = 0;
  /// An aligned power of two of segments, or else all of a row.
  virtual dim_t leaf_length() const = 0;
  /// Whatever else its source needs to know of the sizes.
  virtual dim_t shape() const { return 0; }
  virtual dim_t group_size() const = 0;
  virtual dim_t items_per_task() const = 0;

  /// Stores each leaf's total.
  virtual void write_totals(SourceWriter& source, const Tree& tree) const = 0;
  /// Writes the results from the word `begin` on. `carry` gives the state before `leaf` of `row`.
  virtual void write_results(SourceWriter& source, const Tree& tree,
                             const std::function<Names()>& carry) const = 0;
};

/// A work-item takes one segment, and reads and writes it in place.
std::unique_ptr<Form> segments_form(const Problem& problem);
/// A work-group takes its segments through local memory. Null if that is no use, or has no room.
std::unique_ptr<Form> tiles_form(const Problem& problem);

}  // namespace ingot::opencl::scan
