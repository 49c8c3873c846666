// Sorting along an axis. Every sort is stable: equal elements keep their order and their bits. The
// two zeros are equal, and NaNs come last in both directions. Complex numbers go by their real
// parts, and then by their imaginary ones.
#pragma once

#include "ingot/bare_axis.hpp"

namespace ingot {
// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// The options of `sort` and `argsort`.
struct SortOptions {
  dim_t axis = -1;
  bool descending = false;
};

/// Each line along the axis in order. One line, with its scratch, must fit in memory.
[[nodiscard]] INGOT_API Array sort(const Array& a, const SortOptions& options = {});
/// The i64 positions along the axis from which `sort` takes its elements.
[[nodiscard]] INGOT_API Array argsort(const Array& a, const SortOptions& options = {});

/// The options of `top_k`.
struct TopKOptions {
  dim_t axis = -1;
  bool smallest = false;
};

/// What `top_k` gives. Both have `k` elements along the axis.
struct TopK {
  Array values;
  /// Their i64 positions along the axis.
  Array indices;
};

/// The first `k` of a descending sort, or with `smallest` of an ascending one. It reads `a` once,
/// or twice if that is c128, in memory that does not grow with the axis.
[[nodiscard]] INGOT_API TopK top_k(const Array& a, dim_t k, const TopKOptions& options = {});

/// `sort(a, 0)` is `sort(a, {.axis = 0})`, and so for the other two.
template <class = void>
[[nodiscard]] Array sort(const detail::AnyArray& a, detail::BareAxis axis) {
  return sort(a.value, SortOptions{.axis = axis.value});
}
template <class = void>
[[nodiscard]] Array argsort(const detail::AnyArray& a, detail::BareAxis axis) {
  return argsort(a.value, SortOptions{.axis = axis.value});
}
template <class = void>
[[nodiscard]] TopK top_k(const detail::AnyArray& a, dim_t k, detail::BareAxis axis) {
  return top_k(a.value, k, TopKOptions{.axis = axis.value});
}

}  // namespace functions

using namespace functions;

}  // namespace ingot
