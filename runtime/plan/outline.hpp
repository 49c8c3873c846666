// What fusion needs to know of each value's extents and offset, without the numbers themselves.
#pragma once

#include "runtime/graph/function.hpp"
#include "runtime/plan/options.hpp"

namespace ingot::plan {

/// Which thresholds a number of elements passes.
struct SizeClass {
  /// Memory is short, and it is large even for that.
  bool strains_memory;
  /// If it comes from a file or goes to one, it should not take memory just because there is some.
  bool is_long;

  bool operator==(const SizeClass&) const = default;
};

SizeClass size_class(dim_t elements, const Options& options);

/// Costs are in instructions per element. Up to this, computing again beats a trip through memory.
inline constexpr dim_t cheap_to_repeat = 3;

/// That of a fusable value, without its operands.
dim_t own_cost_of(const graph::Value& value);

struct Outline {
  SizeClass size;
  /// Whether it may be stored unasked.
  bool fits;
  /// Equal for equal shapes.
  std::size_t shape;
  /// Equal for views that map positions alike, and 0 for one that only reshapes.
  std::size_t view;

  bool operator==(const Outline&) const = default;
};

std::vector<Outline> outlines_of(const graph::Function& function, const Options& options);

}  // namespace ingot::plan
