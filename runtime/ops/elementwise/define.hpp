// Defines a public element-wise function in one statement: its name, the types it accepts, the
// result's type (`{}` for the operands'), its IR as an expression of the Emission `x`, and any
// further fields of its Operation.
#pragma once

#include "ingot/elementwise.hpp"
#include "jit/math/complex/number.hpp"
#include "jit/math/formats.hpp"
#include "runtime/ops/apply.hpp"

#define INGOT_OPERATION(function, expression, ...)                                              \
  static constexpr graph::Operation operation {                                                 \
    .name = #function, .emit = [](const graph::Emission& x) { return expression; }, __VA_ARGS__ \
  }

/// Defines `complex_<function>`, for that function's `.complex`. Its expression may use the parts
/// of the first operand as `z`.
#define INGOT_COMPLEX(function, expression, ...)                                                 \
  constexpr graph::Operation complex_##function{.name = #function,                               \
                                                .emit =                                          \
                                                    [](const graph::Emission& x) {               \
                                                      const math::Complex z = math::parts(x[0]); \
                                                      return expression;                         \
                                                    },                                           \
                                                __VA_ARGS__};

#define INGOT_UNARY(function, domain, result, ...)                  \
  Array function(const Array& a) {                                  \
    INGOT_OPERATION(function, __VA_ARGS__);                         \
    return ops::apply(operation, ops::Domain::domain, {a}, result); \
  }

#define INGOT_BINARY(function, domain, result, ...)                    \
  Array function(const Operand& a, const Operand& b) {                 \
    INGOT_OPERATION(function, __VA_ARGS__);                            \
    return ops::apply(operation, ops::Domain::domain, {a, b}, result); \
  }
