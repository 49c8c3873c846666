// Distinct values and membership. Elements are compared as by `==`: the two zeros are one value,
// and each NaN is a value of its own.
#pragma once

#include <initializer_list>
#include <vector>

#include "ingot/data.hpp"

namespace ingot {
// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// The distinct elements as a vector, in the order of `sort`, each with the bits of its first
/// occurrence. This evaluates `a`, piece by piece: only the result must fit in memory.
[[nodiscard]] INGOT_API Array unique_values(const Array& a);

/// Those values, and how often each occurs, as i64.
struct UniqueCounts {
  Array values;
  Array counts;
};
[[nodiscard]] INGOT_API UniqueCounts unique_counts(const Array& a);

/// Those values, and in the shape of `a`, each element's i64 place among them.
struct UniqueInverse {
  Array values;
  Array inverse_indices;
};
[[nodiscard]] INGOT_API UniqueInverse unique_inverse(const Array& a);

/// All of these, and in `indices`, the row-major position at which each value first occurs.
struct UniqueAll {
  Array values;
  Array indices;
  Array inverse_indices;
  Array counts;
};
[[nodiscard]] INGOT_API UniqueAll unique_all(const Array& a);

/// The options of `isin`.
struct IsinOptions {
  /// Whether to give the opposite answer.
  bool invert = false;
};

/// Whether each of `elements` equals one of `set`, which must fit in memory. The result is lazy.
[[nodiscard]] INGOT_API Array isin(const Operand& elements, const Operand& set,
                                   const IsinOptions& options = {});
/// The same with the set in braces, or in a vector.
template <Element T>
[[nodiscard]] Array isin(const Array& elements, std::initializer_list<T> set,
                         const IsinOptions& options = {}) {
  return isin(elements, array(set).to(elements.device()), options);
}
template <Element T>
[[nodiscard]] Array isin(const Array& elements, const std::vector<T>& set,
                         const IsinOptions& options = {}) {
  return isin(elements, array(set).to(elements.device()), options);
}

}  // namespace functions

using namespace functions;

}  // namespace ingot
