// Checking and normalising what users pass to the public functions.
#pragma once

#include <optional>
#include <string_view>

#include "ingot/array.hpp"
#include "runtime/graph/reject.hpp"

namespace ingot::ops {

/// `axis` in [0, rank), counting a negative one from the end.
dim_t checked_axis(std::string_view operation, dim_t axis, dim_t rank);

/// One bit per named axis. Throws if an axis is out of range or named twice.
std::uint32_t checked_axes(std::string_view operation, const Axes& axes, dim_t rank);

/// The shape that both broadcast to, if there is one.
std::optional<Shape> common_shape(const Shape& a, const Shape& b);
/// Whether each axis of `shape` has extent 1, or that of `whole`.
bool broadcasts_to(const Shape& shape, const Shape& whole);

/// `common_shape`, or throws.
Shape broadcast_shapes(std::string_view operation, const Shape& a, const Shape& b);

/// `broadcast_to` under another operation's name.
Array broadcast(std::string_view operation, const Array& a, const Shape& shape);

/// Holds every value of both i64 and u64.
__extension__ using WideInteger = __int128;

/// The value of an integer or boolean scalar.
inline WideInteger wide(Scalar value) {
  return value.dtype() == u64 ? WideInteger{value.bits()} : static_cast<dim_t>(value.bits());
}

/// The least and greatest value of an integer type.
struct IntegerLimits {
  WideInteger least;
  WideInteger greatest;

  bool operator==(const IntegerLimits&) const = default;
};

constexpr IntegerLimits limits_of(DType dtype) {
  const WideInteger values = WideInteger{1} << (8 * size_of(dtype));
  const WideInteger least = is_signed_integer(dtype) ? -values / 2 : 0;
  return {least, least + values - 1};
}

/// Whether an integer or boolean scalar is a value of the integer type `dtype`. A trace that
/// asks this serves every number with the same answer. An Operand's value must decide nothing else.
bool fits(Scalar value, DType dtype);
inline bool is_negative(Scalar integer) { return !fits(integer, u64); }

}  // namespace ingot::ops
