// The public face of the expansions in jit/math: one operation each.
#include "ingot/math.hpp"

#include "jit/math/complex/exponential.hpp"
#include "jit/math/complex/inverse.hpp"
#include "jit/math/complex/logarithm.hpp"
#include "jit/math/complex/power.hpp"
#include "jit/math/error_function.hpp"
#include "jit/math/exponential.hpp"
#include "jit/math/gamma.hpp"
#include "jit/math/hyperbolic.hpp"
#include "jit/math/logarithm.hpp"
#include "jit/math/power.hpp"
#include "jit/math/trigonometric.hpp"
#include "runtime/graph/node.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/elementwise/define.hpp"

namespace ingot {
namespace {

using graph::Emission;
using graph::Operation;
using ops::Domain;

ir::Value emit_pow(const Emission& in) {
  if (is_floating(in.dtype)) return math::pow(in[0], in[1]);
  return math::integer_pow(in[0], in[1], is_signed_integer(in.dtype));
}

INGOT_COMPLEX(pow, pair(pow(z, math::parts(x[1]))), .cost = 340)

/// Whether `x` is this real number, and no later call of a traced function can make it another.
bool is_always(const Operand& x, float value) {
  const std::optional<Scalar> number = ops::scalar_of(x);
  if (!number || detail::Internals::symbol(*number) != 0) return false;
  const auto is = [&](Scalar other) {
    return number->dtype() == other.dtype() && number->bits() == other.bits();
  };
  const int whole = static_cast<int>(value);
  return is(value) || is(double{value}) || (static_cast<float>(whole) == value && is(whole));
}

void refuse_negative_exponent(const Operand& exponent) {
  const std::optional<Scalar> number = ops::scalar_of(exponent);
  if (number && ops::is_negative(*number)) {
    reject("pow",
           "expected an exponent of at least 0 for integers, got {}; convert the base with astype",
           *number);
  }
}

}  // namespace

#define INGOT_MATH(name, instructions) \
  INGOT_UNARY(name, floating, {}, math::name(x[0]), .cost = (instructions))

#define INGOT_ANALYTIC(name, instructions, for_complex)                     \
  INGOT_COMPLEX(name, pair(math::name(z)), .cost = (for_complex))           \
  INGOT_UNARY(name, floating, {}, math::name(x[0]), .cost = (instructions), \
              .complex = &complex_##name)

INGOT_ANALYTIC(exp, 15, 75)
INGOT_ANALYTIC(exp2, 13, 90)
INGOT_ANALYTIC(expm1, 40, 105)
INGOT_ANALYTIC(log, 24, 145)
INGOT_ANALYTIC(log2, 35, 155)
INGOT_ANALYTIC(log10, 35, 155)
INGOT_ANALYTIC(log1p, 40, 155)
INGOT_MATH(cbrt, 40)
INGOT_MATH(rsqrt, 8)
INGOT_ANALYTIC(sin, 38, 130)
INGOT_ANALYTIC(cos, 38, 130)
INGOT_ANALYTIC(tan, 52, 180)
INGOT_ANALYTIC(asin, 32, 290)
INGOT_ANALYTIC(acos, 36, 290)
INGOT_ANALYTIC(atan, 35, 180)
INGOT_ANALYTIC(sinh, 48, 130)
INGOT_ANALYTIC(cosh, 44, 130)
INGOT_ANALYTIC(tanh, 30, 180)
INGOT_ANALYTIC(asinh, 70, 290)
INGOT_ANALYTIC(acosh, 70, 290)
INGOT_ANALYTIC(atanh, 50, 180)
INGOT_MATH(erf, 34)
INGOT_MATH(erfc, 85)
INGOT_MATH(erfinv, 40)
INGOT_MATH(lgamma, 45)
INGOT_MATH(tgamma, 120)
INGOT_MATH(sigmoid, 21)
INGOT_BINARY(hypot, floating, {}, math::hypot(x[0], x[1]), .cost = 36)
INGOT_BINARY(logaddexp, floating, {}, math::logaddexp(x[0], x[1]), .cost = 60)

Array atan2(const Operand& y, const Operand& x) {
  static constexpr Operation operation{
      "atan2", [](const Emission& in) { return math::atan2(in[0], in[1]); }, 48};
  return ops::apply(operation, Domain::floating, {y, x});
}

Array pow(const Operand& a, const Operand& b) {
  static constexpr Operation operation{
      .name = "pow", .emit = emit_pow, .cost = 80, .complex = &complex_pow};
  if (is_complex(ops::dtype_of_operand(a)) && !ops::scalar_of(a)) {
    // The same bits, from far shorter kernels.
    if (is_always(b, 2)) return square(ops::array_of(a));
    if (is_always(b, -1)) return reciprocal(ops::array_of(a));
    if (is_always(b, 0.5)) return sqrt(ops::array_of(a));
  }
  if (is_integer(ops::promote("pow", Domain::counting, {a, b}))) refuse_negative_exponent(b);
  return ops::apply(operation, Domain::counting, {a, b});
}

}  // namespace ingot
