// Matrix products. Each element follows one fixed order that depends on the contracted length
// alone, so a row has the same bits alone and in any batch.
#pragma once

#include <concepts>
#include <optional>
#include <string_view>
#include <vector>

#include "ingot/array.hpp"

namespace ingot {
// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// The options of `matmul`, `einsum` and `tensordot`.
struct MatmulOptions {
  /// The result's type. With f32, operands of f16 or bf16 give their sums unrounded.
  std::optional<DType> dtype{};
};

/// The product of the matrices in the last two axes; the other axes broadcast. A vector is a row on
/// the left and a column on the right, and that axis is left out of the result.
[[nodiscard]] INGOT_API Array matmul(const Array& a, const Array& b,
                                     const MatmulOptions& options = {});

/// A sum of products in Einstein's notation, as in `einsum("ij,jk->ik", {a, b})`. Three or more
/// operands are contracted from left to right.
[[nodiscard]] INGOT_API Array einsum(std::string_view subscripts,
                                     const std::vector<Array>& operands,
                                     const MatmulOptions& options = {});

/// The axes that `tensordot` contracts, as in `{{1, 0}, {0, 1}}`: `a[i]` is paired with `b[i]`.
struct ContractedAxes {
  std::vector<dim_t> a;
  std::vector<dim_t> b;
};

/// Contracts the last `axes` axes of `a` with the first `axes` of `b`.
[[nodiscard]] INGOT_API Array tensordot(const Array& a, const Array& b, dim_t axes = 2,
                                        const MatmulOptions& options = {});
/// Contracts the given pairs of axes. The result has the others of `a`, then those of `b`.
[[nodiscard]] INGOT_API Array tensordot(const Array& a, const Array& b, const ContractedAxes& axes,
                                        const MatmulOptions& options = {});

/// The table of `a[i] * b[j]`. Both are flattened first.
[[nodiscard]] INGOT_API Array outer(const Array& a, const Array& b);
/// `dot` of the conjugate of `a` with `b`, along an axis of both; the other axes broadcast.
[[nodiscard]] INGOT_API Array vecdot(const Array& a, const Array& b, dim_t axis = -1);
/// A view with the last two axes swapped.
[[nodiscard]] INGOT_API Array matrix_transpose(const Array& a);

/// The options of `trace`.
struct TraceOptions {
  /// Which diagonal: positive ones lie above the main one.
  dim_t offset = 0;
  /// As for `sum`.
  std::optional<DType> dtype{};
};

/// The sum along a diagonal of each matrix in the last two axes.
[[nodiscard]] INGOT_API Array trace(const Array& a, const TraceOptions& options = {});

/// The options of `cov` and `corrcoef`.
struct CovOptions {
  /// Whether each row is a variable. Otherwise each column is.
  bool rowvar = true;
  /// What is subtracted from the number of observations.
  double correction = 1;
};

/// The covariances of the variables. Integers and booleans give f64.
[[nodiscard]] INGOT_API Array cov(const Array& a, const CovOptions& options = {});
/// Their correlation coefficients, in [-1, 1].
[[nodiscard]] INGOT_API Array corrcoef(const Array& a, const CovOptions& options = {});

}  // namespace functions

using namespace functions;

}  // namespace ingot
