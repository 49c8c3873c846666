// The public face of the expansions in jit/math: one operation each.
#include "ingot/math.hpp"

#include "jit/math/error_function.hpp"
#include "jit/math/exponential.hpp"
#include "jit/math/gamma.hpp"
#include "jit/math/hyperbolic.hpp"
#include "jit/math/logarithm.hpp"
#include "jit/math/power.hpp"
#include "jit/math/trigonometric.hpp"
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

INGOT_MATH(exp, 15)
INGOT_MATH(exp2, 13)
INGOT_MATH(expm1, 40)
INGOT_MATH(log, 24)
INGOT_MATH(log2, 35)
INGOT_MATH(log10, 35)
INGOT_MATH(log1p, 40)
INGOT_MATH(cbrt, 40)
INGOT_MATH(rsqrt, 8)
INGOT_MATH(sin, 38)
INGOT_MATH(cos, 38)
INGOT_MATH(tan, 52)
INGOT_MATH(asin, 32)
INGOT_MATH(acos, 36)
INGOT_MATH(atan, 35)
INGOT_MATH(sinh, 48)
INGOT_MATH(cosh, 44)
INGOT_MATH(tanh, 30)
INGOT_MATH(asinh, 70)
INGOT_MATH(acosh, 70)
INGOT_MATH(atanh, 50)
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
  static constexpr Operation operation{"pow", emit_pow, 80};
  if (!is_floating(ops::promote("pow", Domain::counting, {a, b}))) refuse_negative_exponent(b);
  return ops::apply(operation, Domain::counting, {a, b});
}

}  // namespace ingot
