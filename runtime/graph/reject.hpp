// Refusing what a user asked for, with a message that shows shapes, types and numbers.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "ingot/device.hpp"
#include "ingot/error.hpp"
#include "ingot/scalar.hpp"
#include "ingot/shape.hpp"
#include "runtime/device/backends.hpp"

namespace ingot {

/// Throws UsageError as "operation: message". Shapes, types, scalars and devices can be formatted.
template <class... Args>
[[noreturn]] void reject(std::string_view operation, fmt::format_string<Args...> message,
                         Args&&... args) {
  throw UsageError(
      fmt::format("{}: {}", operation, fmt::format(message, std::forward<Args>(args)...)));
}

std::string to_text(const Shape& shape);
std::string to_text(Scalar value);

/// Runs `body`, and has a ResourceError from it name the operation and the array.
template <class Body>
auto naming_array(std::string_view operation, const Shape& shape, DType dtype, Body body) {
  try {
    return body();
  } catch (const ResourceError& error) {
    throw ResourceError(fmt::format("{}: for an array of type {} and shape {}: {}", operation,
                                    name_of(dtype), to_text(shape), error.what()));
  }
}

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

}  // namespace ingot

template <>
struct fmt::formatter<ingot::Shape> : ingot::TextFormatter<ingot::Shape> {};
template <>
struct fmt::formatter<ingot::DType> : ingot::TextFormatter<ingot::DType> {};
template <>
struct fmt::formatter<ingot::Scalar> : ingot::TextFormatter<ingot::Scalar> {};
template <>
struct fmt::formatter<ingot::Device> : ingot::TextFormatter<ingot::Device> {};
