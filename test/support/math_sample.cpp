// Drawing arguments for a function of math_functions.hpp, and judging its results.
#include <fmt/core.h>

#include <cmath>

#include "test/support/math_functions.hpp"

namespace ingot::test {
namespace {

constexpr mpfr_prec_t oracle_precision = 96;

double draw(const MathFunction& function, DType dtype, Dice& dice) {
  const double sign = dice.one_in(2) ? 1 : -1;
  const double fraction = 2 * dice.fraction() - 1;
  const double landmark = dice.pick(function.landmarks);
  const int precision = format_of(dtype).precision;
  switch (dice.below(5)) {
    case 0: return static_cast<double>(decode(dtype, dice.next() & all_bits(dtype)));
    case 1: return std::ldexp(fraction, static_cast<int>(dice.between(-precision, precision)));
    case 2: return landmark * fraction;
    case 3: return sign * landmark * (1 + fraction / 4);
    default:
      return sign * landmark * (1 + std::ldexp(fraction, -static_cast<int>(dice.below(precision))));
  }
}

bool is_special(long double x) { return x == 0 || !std::isfinite(x); }

double error_of(const MathFunction& function, DType dtype, MathArguments at, Bits got) {
  Exact exact(0, oracle_precision);
  function.oracle(exact.get(), Exact(at.x, 64).get(), Exact(at.y, 64).get());
  const Bits expected = exact.rounded(dtype);
  const bool absolute = function.is_absolute_at(at.x);
  if (absolute && std::abs(decode(dtype, expected)) < 1) {
    const Exact distance = exact - Exact(decode(dtype, got), 64);
    const double error = std::abs(mpfr_get_d(distance.get(), MPFR_RNDN));
    return std::isnan(error) ? infinity : std::ldexp(error, format_of(dtype).precision - 1);
  }
  // Annex F leaves no room at zeros and infinities, nor in a sign.
  const bool fixed = mpfr_zero_p(exact.get()) != 0 ||
                     (!absolute && (is_special(at.x) || (function.arity == 2 && is_special(at.y))));
  if (((got ^ expected) & (fixed ? all_bits(dtype) : sign_bit(dtype))) != 0) return infinity;
  return ulp_error(dtype, got, exact);
}

}  // namespace

std::string describe(const MathFunction& function, const WorstError& worst) {
  const std::string second =
      function.arity == 2 ? fmt::format(", {:a}", static_cast<double>(worst.at.y)) : "";
  return fmt::format("{:.4f} ulp at {}({:a}{})", worst.ulps, function.name,
                     static_cast<double>(worst.at.x), second);
}

MathSample math_sample(const MathFunction& function, DType dtype, dim_t count, std::uint64_t seed) {
  MathSample sample{{dtype, {count}, {}}, {dtype, {count}, {}}};
  const auto add = [&](Bits x, Bits y) {
    if (sample.x.size() == count) return;
    sample.x.bits.push_back(x);
    sample.y.bits.push_back(y);
  };
  const std::vector<Bits> specials = special_values(dtype).bits;
  for (const Bits x : specials) {
    for (const Bits y : function.arity == 2 ? specials : std::vector<Bits>{0}) add(x, y);
  }
  Dice dice(seed);
  while (sample.x.size() < count) {
    const MathArguments at =
        function.hard != nullptr && dice.one_in(2)
            ? function.hard(dice, dtype)
            : MathArguments{draw(function, dtype, dice), draw(function, dtype, dice)};
    add(encode(dtype, at.x), encode(dtype, at.y));
  }
  return sample;
}

MathErrors errors_of(const MathFunction& function, const MathSample& sample, const Host& results) {
  MathErrors errors;
  for (dim_t i = 0; i < sample.x.size(); ++i) {
    const MathArguments at{sample.x.value(i), sample.y.value(i)};
    errors.of_kind(function.is_absolute_at(at.x))
        .note({error_of(function, sample.x.dtype, at, results[i]), at});
  }
  return errors;
}

}  // namespace ingot::test
