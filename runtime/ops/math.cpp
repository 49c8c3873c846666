// The public face of the expansions in jit/math: one operation each.
#include "ingot/math.hpp"

#include <fmt/format.h>

#include "ingot/error.hpp"
#include "jit/math/error_function.hpp"
#include "jit/math/exponential.hpp"
#include "jit/math/gamma.hpp"
#include "jit/math/hyperbolic.hpp"
#include "jit/math/logarithm.hpp"
#include "jit/math/power.hpp"
#include "jit/math/trigonometric.hpp"
#include "runtime/ops/apply.hpp"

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
  if (!number || number->dtype() != i64) return;
  if (const auto value = static_cast<std::int64_t>(number->bits()); value < 0) {
    throw UsageError(
        fmt::format("pow: expected an exponent of at least 0 for integers, got {}; convert the "
                    "base with astype",
                    value));
  }
}

}  // namespace

#define INGOT_UNARY(name, cost)                                             \
  Array name(const Array& a) {                                              \
    static constexpr Operation operation{                                   \
        #name, [](const Emission& in) { return math::name(in[0]); }, cost}; \
    return ops::apply(operation, Domain::floating, {a});                    \
  }

#define INGOT_BINARY(name, first, second, cost)                                    \
  Array name(const Operand&(first), const Operand&(second)) {                      \
    static constexpr Operation operation{                                          \
        #name, [](const Emission& in) { return math::name(in[0], in[1]); }, cost}; \
    return ops::apply(operation, Domain::floating, {first, second});               \
  }

INGOT_UNARY(exp, 15)
INGOT_UNARY(exp2, 13)
INGOT_UNARY(expm1, 40)
INGOT_UNARY(log, 24)
INGOT_UNARY(log2, 35)
INGOT_UNARY(log10, 35)
INGOT_UNARY(log1p, 40)
INGOT_UNARY(cbrt, 40)
INGOT_UNARY(rsqrt, 8)
INGOT_UNARY(sin, 38)
INGOT_UNARY(cos, 38)
INGOT_UNARY(tan, 52)
INGOT_UNARY(asin, 32)
INGOT_UNARY(acos, 36)
INGOT_UNARY(atan, 35)
INGOT_UNARY(sinh, 48)
INGOT_UNARY(cosh, 44)
INGOT_UNARY(tanh, 30)
INGOT_UNARY(asinh, 70)
INGOT_UNARY(acosh, 70)
INGOT_UNARY(atanh, 50)
INGOT_UNARY(erf, 34)
INGOT_UNARY(erfc, 85)
INGOT_UNARY(erfinv, 40)
INGOT_UNARY(lgamma, 45)
INGOT_UNARY(tgamma, 120)
INGOT_UNARY(sigmoid, 21)
INGOT_BINARY(atan2, y, x, 48)
INGOT_BINARY(hypot, a, b, 36)
INGOT_BINARY(logaddexp, a, b, 60)

#undef INGOT_UNARY
#undef INGOT_BINARY

Array pow(const Operand& a, const Operand& b) {
  static constexpr Operation operation{"pow", emit_pow, 80};
  if (!is_floating(ops::promote("pow", Domain::counting, {a, b}))) refuse_negative_exponent(b);
  return ops::apply(operation, Domain::counting, {a, b});
}

}  // namespace ingot
