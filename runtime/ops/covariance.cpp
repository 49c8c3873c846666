// `cov` and `corrcoef`, in two passes: one finds each variable's centre and scale, and one
// multiplies the deviations.
#include <algorithm>
#include <cmath>

#include "ingot/elementwise.hpp"
#include "ingot/math.hpp"
#include "ingot/operators.hpp"
#include "ingot/products.hpp"
#include "ingot/reduce.hpp"
#include "ingot/views.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/float_mode.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/ops/contraction.hpp"
#include "runtime/ops/parts.hpp"

namespace ingot::functions {
namespace {

// The sums of the products of deviations, each in its variable's unit.
struct Scatter {
  Array sums;
  // Of the units, which are powers of two near the variables' ranges.
  Array exponents;
  dim_t observations;
};

DType floating_type_of(const Array& a) {
  return is_floating(real_type(a.dtype())) ? a.dtype() : f64;
}

// The two fused steps of a term round differently for a pair of variables and for its mirror image.
Array hermitian(const Array& sums) {
  if (!is_complex(sums.dtype())) return sums;
  return complex(real(sums), (imag(sums) - transpose(imag(sums))) * 0.5);
}

Scatter scatter_of(std::string_view operation, const Array& a, const CovOptions& options) {
  if (a.ndim() > 2) reject(operation, "expected at most two axes, got shape {}", a.shape());
  if (!std::isfinite(options.correction))
    reject(operation, "expected a finite correction, got {}", options.correction);
  const DType dtype = math::is_half(a.dtype()) ? f32 : floating_type_of(a);
  const Array x = (a.ndim() == 2 ? a : reshape(a, {1, a.size()})).astype(dtype);
  const dim_t along = options.rowvar || a.ndim() < 2 ? 1 : 0, across = 1 - along;
  const dim_t observations = x.dim(along), variables = x.dim(across);
  if (x.size() == 0) {
    const Shape shape{variables, variables};
    graph::checked_volume(operation, shape);
    return {graph::constant(is_complex(dtype) ? Scalar(std::complex(NAN, NAN)) : NAN, shape, dtype,
                            a.device()),
            graph::constant(0, {variables}, i32, a.device()), observations};
  }

  const ReduceOptions each{.axis = along, .keepdims = true};
  const auto first_of = [&](const Array& y) -> Array {
    return along == 0 ? y({0, 1}) : y({}, {0, 1});
  };
  const Array differences = x - first_of(x);
  Array sizes = abs(real(differences));
  if (is_complex(dtype)) sizes = maximum(sizes, abs(imag(differences)));
  // Where differences overflow, the offset is small and the unit is the largest.
  const Array range = max(sizes, each), overflows = isinf(range);
  const int widest = math::format_of(dtype).max_exponent - 1;
  const Array exponents = where(overflows, widest, clip(frexp(range).exponent, -widest, widest));
  const Array scale = ldexp(graph::constant(1, {}, real_type(dtype), a.device()), -exponents);
  const Array deviations = ops::part_by_part(x, [&](const Array& y) {
    const Array first = first_of(y), from_first = y - first, centre = mean(y, each);
    // Under a large offset the centre's rounding error is not small beside the spread. Differences
    // are exact there, so they give that error in the same pass. Their sum can overflow, and their
    // mean underflow.
    const Array total = sum(from_first, each);
    const Array shift =
        where(isfinite(total), total * scale / observations, mean(from_first, each) * scale);
    const Array rest = where(overflows, 0, fma(first - centre, scale, shift));
    return fma(y, scale, -centre * scale) - rest;
  });

  const Shape steps = ops::steps_of(x);
  const ops::ProductAxes axes{{{variables, steps[across], 0}, {variables, 0, steps[across]}},
                              {{observations, steps[along], steps[along]}}};
  return {hermitian(ops::contract(operation, deviations, conj(deviations), axes)),
          flatten(exponents), observations};
}

}  // namespace

Array cov(const Array& a, const CovOptions& options) {
  const DefaultFloatMode mode;
  const Scatter scatter = scatter_of("cov", a, options);
  const double freedom =
      std::max(static_cast<double>(scatter.observations) - options.correction, 0.0);
  const Array exponents = expand_dims(scatter.exponents, 1) + scatter.exponents;
  const Array result = ops::part_by_part(
      scatter.sums, [&](const Array& sums) { return ldexp(sums / freedom, exponents); });
  return squeeze(result.astype(floating_type_of(a)));
}

Array corrcoef(const Array& a, const CovOptions& options) {
  const Array sums = scatter_of("corrcoef", a, options).sums;
  // One root of the product keeps the result symmetric, and its diagonal exactly 1.
  const Array squares = real(diagonal(sums));
  const Array roots = sqrt(outer(squares, squares));
  const Array result =
      ops::part_by_part(sums, [&](const Array& x) { return clip(x / roots, -1, 1); });
  return squeeze(result.astype(floating_type_of(a)));
}

}  // namespace ingot::functions
