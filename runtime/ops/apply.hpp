// Promotion and broadcasting: from a user's operands to an element-wise node.
#pragma once

#include <initializer_list>
#include <optional>

#include "ingot/array.hpp"
#include "runtime/graph/operation.hpp"

namespace ingot::ops {

/// Which promoted types an operation accepts, and what it makes of the others.
enum class Domain : std::uint8_t {
  any,
  numeric,   // booleans are refused
  counting,  // booleans become i8
  floating,  // integers and booleans become f64
  bitwise,   // floating types are refused
  integer,   // floating types are refused, and booleans become i8
};

/// The type that the operands promote to within `domain`, C++ numbers being weak.
DType promote(std::string_view operation, Domain domain, std::initializer_list<Operand> operands);

/// An operand and the type that it is to be converted to.
struct Typed {
  Operand operand;
  DType dtype;
};

/// Converts each operand as stated, broadcasts them together and applies `operation`, or its
/// complex form if one of those types is complex.
Array apply_typed(const graph::Operation& operation, DType result,
                  std::initializer_list<Typed> operands);

/// The same with every operand promoted to one type, which is by default also the result's.
Array apply(const graph::Operation& operation, Domain domain,
            std::initializer_list<Operand> operands, std::optional<DType> result = {});

/// `x` converted to `dtype` and broadcast to `shape`. A number is made on `device`, and throws if
/// it is an integer that an integer `dtype` cannot hold.
Array conform(std::string_view operation, const Operand& x, DType dtype, const Shape& shape,
              Device device);

/// The operand's value if it is a C++ number.
std::optional<Scalar> scalar_of(const Operand& x);

/// The array of an operand that is not a number.
Array array_of(const Operand& x);

/// The type of an array, or that in which a `Scalar` holds its number.
DType dtype_of_operand(const Operand& x);

}  // namespace ingot::ops
