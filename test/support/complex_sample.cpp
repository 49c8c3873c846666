// Drawing arguments for a function of complex_functions.hpp, and judging its results.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ingot/data.hpp"
#include "test/support/complex_functions.hpp"

namespace ingot::test {
namespace {

constexpr mpfr_prec_t oracle_precision = 80;

bool is_finite(std::complex<double> z) {
  return std::isfinite(z.real()) && std::isfinite(z.imag());
}

std::complex<double> rounded(std::complex<double> z, DType part) {
  const auto to_part = [&](double x) { return static_cast<double>(decode(part, encode(part, x))); };
  return {to_part(z.real()), to_part(z.imag())};
}

Array stored(const ComplexSample& sample, std::complex<double> ComplexArguments::* which) {
  std::vector<std::complex<double>> values;
  values.reserve(sample.arguments.size());
  for (const ComplexArguments& at : sample.arguments) values.push_back(at.*which);
  if (sample.dtype == c128) return array(values);
  return array(std::vector<std::complex<float>>(values.begin(), values.end()));
}

/// Measures in one real type, where all that overflows stands for the first number past the range.
class Ruler {
 public:
  explicit Ruler(DType part) : format_(format_of(part)) {}

  long double distance(long double got, long double exact) const {
    if (std::isnan(got) || std::isnan(exact))
      return std::isnan(got) == std::isnan(exact) ? 0 : infinity;
    return std::abs(bounded(got) - bounded(exact));
  }

  double in_ulps(long double error, long double size) const {
    if (error == 0 || std::isinf(error)) return static_cast<double>(error);
    const int exponent = std::max(std::ilogb(size), format_.min_exponent());
    return static_cast<double>(std::ldexp(error, format_.precision - 1 - exponent));
  }

  bool overflows(long double x) const { return bounded(x) != x; }

  double part_error(long double got, long double exact) const {
    if (!std::isnan(exact) && std::signbit(got) != std::signbit(exact)) return infinity;
    return in_ulps(distance(got, exact), bounded(exact));
  }

 private:
  long double bounded(long double x) const {
    const long double overflow = std::ldexp(2.0L, format_.max_exponent);
    return std::clamp(x, -overflow, overflow);
  }

  Format format_;
};

}  // namespace

Array ComplexSample::z() const { return stored(*this, &ComplexArguments::z); }
Array ComplexSample::w() const { return stored(*this, &ComplexArguments::w); }

ComplexSample complex_sample(const ComplexFunction& function, DType dtype, dim_t count,
                             std::uint64_t seed) {
  const DType part = real_type(dtype);
  const auto least = static_cast<double>(decode(part, 1));
  const auto most = static_cast<double>(decode(part, encode(part, infinity) - 1));
  std::vector<double> parts{not_a_number};
  for (const double x : {0.0, least, 0.5, 1.0, 2.0, most, infinity})
    parts.insert(parts.end(), {x, -x});

  ComplexSample sample{dtype, {}};
  Dice dice(seed);
  for (const double re : parts) {
    for (const double im : parts)
      sample.arguments.push_back({{re, im}, {dice.pick(parts), dice.pick(parts)}});
  }
  while (std::ssize(sample.arguments) < count) {
    const ComplexArguments at =
        dice.one_in(function.arity == 2 ? 2 : 3)
            ? function.hard(dice, part)
            : ComplexArguments{draw_complex(dice, part), draw_complex(dice, part)};
    sample.arguments.push_back({rounded(at.z, part), rounded(at.w, part)});
  }
  sample.arguments.resize(static_cast<std::size_t>(count));
  return sample;
}

ComplexErrors errors_of(const ComplexFunction& function, const ComplexSample& sample,
                        const Array& results) {
  const Ruler ruler(real_type(sample.dtype));
  const auto values = results.to_vector<std::complex<double>>();
  ComplexErrors errors;
  ExactComplex exact(0, oracle_precision);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const ComplexArguments& at = sample.arguments[i];
    if (!is_finite(at.z) || (function.arity == 2 && !is_finite(at.w))) continue;
    const double allowance = function.allowance != nullptr ? function.allowance(at) : 1;
    // Such a bound says nothing.
    if (std::ldexp(allowance, 8 - format_of(real_type(sample.dtype)).precision) > 1) continue;
    function.oracle(exact.get(), ExactComplex(at.z).get(), ExactComplex(at.w).get());
    // These keep 11 bits more than a double, and a far wider range.
    const long double re = mpfr_get_ld(mpc_realref(exact.get()), MPFR_RNDN);
    const long double im = mpfr_get_ld(mpc_imagref(exact.get()), MPFR_RNDN);
    const std::complex<double> got = values[i];
    // In a product that overflows, infinities may cancel.
    if (function.name == "pow" && std::isinf(std::abs(got)) && ruler.overflows(std::hypot(re, im)))
      continue;
    const long double error =
        std::hypot(ruler.distance(got.real(), re), ruler.distance(got.imag(), im));
    errors.of_modulus.note({ruler.in_ulps(error, std::hypot(re, im)) / allowance, at});
    if (function.accurate == AccurateParts::both)
      errors.of_part.note({ruler.part_error(got.real(), re), at});
    if (function.accurate != AccurateParts::neither)
      errors.of_part.note({ruler.part_error(got.imag(), im), at});
  }
  return errors;
}

std::string describe(const ComplexFunction& function, const WorstComplexError& worst) {
  const auto text = [](std::complex<double> z) {
    return fmt::format("{:a}{:+a}i", z.real(), z.imag());
  };
  return fmt::format("{:.4f} ulp at {}({}{})", worst.ulps, function.name, text(worst.at.z),
                     function.arity == 2 ? ", " + text(worst.at.w) : "");
}

}  // namespace ingot::test
