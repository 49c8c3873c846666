// Checking and normalising what users pass to the public functions.
#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>

#include "ingot/array.hpp"
#include "ingot/error.hpp"

namespace ingot::ops {

/// Throws UsageError as "operation: message". Shapes, types and scalars can be formatted.
template <class... Args>
[[noreturn]] void reject(std::string_view operation, fmt::format_string<Args...> message,
                         Args&&... args) {
  throw UsageError(
      fmt::format("{}: {}", operation, fmt::format(message, std::forward<Args>(args)...)));
}

/// `axis` in [0, rank), counting a negative one from the end.
dim_t checked_axis(std::string_view operation, dim_t axis, dim_t rank);

/// One bit per named axis. Throws if an axis is out of range or named twice.
std::uint32_t checked_axes(std::string_view operation, const Axes& axes, dim_t rank);

constexpr bool has_axis(std::uint32_t axes, dim_t axis) { return ((axes >> axis) & 1U) != 0; }

/// The shape that both broadcast to.
Shape broadcast_shapes(std::string_view operation, const Shape& a, const Shape& b);

/// `broadcast_to` under another operation's name.
Array broadcast(std::string_view operation, const Array& a, const Shape& shape);

/// Whether an integer or boolean scalar is a value of the integer type `dtype`.
bool fits(Scalar value, DType dtype);

/// The value rounded to the nearest double, whatever the caller's rounding mode.
double as_double(Scalar value);

std::string to_text(const Shape& shape);
std::string to_text(Scalar value);

template <class T>
struct TextFormatter : fmt::formatter<std::string_view> {
  auto format(const T& value, fmt::format_context& context) const {
    if constexpr (std::is_same_v<T, DType>) {
      return fmt::formatter<std::string_view>::format(name_of(value), context);
    } else {
      return fmt::formatter<std::string_view>::format(to_text(value), context);
    }
  }
};

}  // namespace ingot::ops

template <>
struct fmt::formatter<ingot::Shape> : ingot::ops::TextFormatter<ingot::Shape> {};
template <>
struct fmt::formatter<ingot::DType> : ingot::ops::TextFormatter<ingot::DType> {};
template <>
struct fmt::formatter<ingot::Scalar> : ingot::ops::TextFormatter<ingot::Scalar> {};
