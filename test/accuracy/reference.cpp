#include "test/accuracy/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <string>

// glibc declares its vector functions only under -ffast-math, which would also discard NaNs.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTORISED(name) extern "C" [[gnu::simd("notinbranch")]] double name(double) noexcept;
// clang-format off
VECTORISED(exp) VECTORISED(exp2) VECTORISED(expm1) VECTORISED(cbrt)
VECTORISED(log) VECTORISED(log2) VECTORISED(log10) VECTORISED(log1p)
VECTORISED(sin) VECTORISED(cos) VECTORISED(tan) VECTORISED(asin) VECTORISED(acos) VECTORISED(atan)
VECTORISED(sinh) VECTORISED(cosh) VECTORISED(tanh)
VECTORISED(asinh) VECTORISED(acosh) VECTORISED(atanh) VECTORISED(erf) VECTORISED(erfc)
// clang-format on
#endif

                namespace ingot::test {
  namespace {

  template <double (*function)(double)>
  void each(const float* x, const float* /*guess*/, double* out, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) out[i] = function(double{x[i]});
  }

  double rsqrt(double x) { return 1 / std::sqrt(x); }
  double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

  double log_abs_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
  }

  /// For x that is not negative.
  void inverse_erf(const float* x, const float* guess, double* out, std::size_t count) {
    using Limits = std::numeric_limits<double>;
    for (std::size_t i = 0; i < count; ++i) {
      const double y = guess[i];
      out[i] = y - (std::erf(y) - x[i]) * std::exp(y * y) / (2 * std::numbers::inv_sqrtpi);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const double outside = x[i] == 1 ? Limits::infinity() : Limits::quiet_NaN();
      // A guess that gives no step is wrong, and so must not agree with the reference.
      const double inside = std::isfinite(out[i]) ? out[i] : 0;
      out[i] = x[i] < 1 ? inside : outside;
    }
  }

  using enum Symmetry;

  constexpr Reference references[]{
      {"exp", each<::exp>},
      {"exp2", each<::exp2>},
      {"expm1", each<::expm1>},
      {"log", each<::log>},
      {"log2", each<::log2>},
      {"log10", each<::log10>},
      {"log1p", each<::log1p>},
      {"cbrt", each<::cbrt>, odd},
      {"rsqrt", each<rsqrt>},
      {"sin", each<::sin>, odd},
      {"cos", each<::cos>, even},
      {"tan", each<::tan>, odd},
      {"asin", each<::asin>, odd},
      {"acos", each<::acos>},
      {"atan", each<::atan>, odd},
      {"sinh", each<::sinh>, odd},
      {"cosh", each<::cosh>, even},
      {"tanh", each<::tanh>, odd},
      {"asinh", each<::asinh>, odd},
      {"acosh", each<::acosh>},
      {"atanh", each<::atanh>, odd},
      {"erf", each<::erf>, odd},
      {"erfc", each<::erfc>},
      {"erfinv", inverse_erf, odd},
      {"lgamma", each<log_abs_gamma>, none, true},
      {"tgamma", each<::tgamma>, none, true},
      {"sigmoid", each<sigmoid>},
  };

  }  // namespace

  const Reference& reference_for(std::string_view name) {
    const auto* found = std::ranges::find(references, name, &Reference::name);
    if (found == std::end(references))
      throw std::logic_error("no reference for " + std::string(name));
    return *found;
  }

}  // namespace ingot::test
