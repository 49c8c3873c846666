// Estimates the time of a pass of reductions, to tell whether siblings should share one.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "runtime/plan/outline.hpp"

namespace ingot::plan {

/// What one pass does at each position.
class Pass {
 public:
  /// That of one reduction, down to the values that have a buffer.
  Pass(const graph::Function& function, std::size_t reduction, const std::vector<Outline>& outlines,
       const std::function<bool(std::size_t)>& has_buffer);

  /// Takes on another's work, but for what both do.
  void add(const Pass& other);
  std::size_t results() const { return results_.size(); }

  /// All that its time depends on, besides extents.
  struct Load {
    std::size_t reduction;
    dim_t results = 0;
    /// All of them, and those of the element-wise operations.
    dim_t instructions = 0;
    dim_t operations = 0;
    /// Each is a buffer, or a view of one.
    std::vector<std::size_t> inputs;

    /// In instructions for each position.
    double time(const graph::Function& function, bool on_host) const;
    /// Whether the CPU reduces its lines in registers, unless the pass stores something too.
    bool runs_in_registers(const graph::Function& function) const;
  };

  Load load() const;

 private:
  std::set<std::size_t> results_;
  // With the instructions of each.
  std::map<std::size_t, dim_t> operations_;
  // By their buffer and their outline's view.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> inputs_;
};

}  // namespace ingot::plan
