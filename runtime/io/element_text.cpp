#include "runtime/io/element_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "jit/support/float_mode.hpp"
#include "jit/support/integers.hpp"
#include "runtime/io/decimal.hpp"

namespace ingot::io {
namespace {

using Texts = std::vector<std::string>;

// Where NumPy changes to scientific notation.
constexpr double smallest_positional = 1e-4;
constexpr double largest_positional = 1e8;
constexpr double largest_lone_positional = 1e16;
constexpr double widest_positional_ratio = 1e3;

template <class Read, class Held = Read>
std::vector<Held> values_of(std::span<const Array> parts) {
  std::vector<Held> values;
  for (const Array& part : parts) {
    const std::vector<Read> more = part.to_vector<Read>();
    values.insert(values.end(), more.begin(), more.end());
  }
  return values;
}

// Narrow types are widened here, since their device may have no f64.
std::vector<double> floating_values(std::span<const Array> parts) {
  return parts.front().dtype() == f64 ? values_of<double>(parts) : values_of<float, double>(parts);
}

template <class T>
Texts integer_texts(std::span<const Array> parts) {
  Texts texts;
  for (const T value : values_of<T>(parts)) texts.push_back(std::to_string(value));
  return texts;
}

Texts boolean_texts(std::span<const Array> parts) {
  Texts texts;
  for (const bool value : values_of<bool>(parts)) texts.emplace_back(value ? " True" : "False");
  return texts;
}

// A finite number, split at its decimal point.
struct Number {
  std::string whole;
  std::string fraction;
  int exponent = 0;
};

Number split(double value, DType dtype, bool scientific) {
  const std::string sign = std::signbit(value) ? "-" : "";
  const auto [digits, exponent] = shortest_decimal(std::abs(value), dtype);
  if (scientific) return {sign + digits.front(), digits.substr(1), exponent};
  if (exponent < 0) return {sign + '0', std::string(as_size(-exponent - 1), '0') + digits};
  const std::size_t point = as_size(exponent) + 1;
  // The true digits of a whole number take no more room than zeros would.
  if (digits.size() <= point) return {fmt::format("{:.0f}", value)};
  return {sign + digits.substr(0, point), digits.substr(point)};
}

std::string non_finite_text(double value) {
  if (std::isnan(value)) return "nan";
  return value < 0 ? "-inf" : "inf";
}

bool needs_scientific(const std::vector<double>& values) {
  double smallest = std::numeric_limits<double>::infinity();
  double largest = 0;
  for (const double value : values) {
    if (value == 0 || !std::isfinite(value)) continue;
    smallest = std::min(smallest, std::abs(value));
    largest = std::max(largest, std::abs(value));
  }
  return largest >= largest_positional || smallest < smallest_positional ||
         largest / smallest > widest_positional_ratio;
}

Texts floating_texts(std::span<const Array> parts) {
  const std::vector<double> values = floating_values(parts);
  const bool scientific = needs_scientific(values);
  std::vector<Number> numbers(values.size());
  std::size_t fraction_width = 0;
  int exponent_width = 3;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    numbers[i] = split(values[i], parts.front().dtype(), scientific);
    fraction_width = std::max(fraction_width, numbers[i].fraction.size());
    if (std::abs(numbers[i].exponent) >= 100) exponent_width = 4;
  }
  Texts texts;
  for (std::size_t i = 0; i < values.size(); ++i) {
    auto& [whole, fraction, exponent] = numbers[i];
    fraction.resize(fraction_width, scientific ? '0' : ' ');
    if (scientific) fraction += fmt::format("e{:+0{}}", exponent, exponent_width);
    texts.push_back(std::isfinite(values[i]) ? fmt::format("{}.{}", whole, fraction)
                                             : non_finite_text(values[i]));
  }
  return texts;
}

Texts ragged_texts(std::span<const Array> parts) {
  const DType dtype = parts.front().dtype();
  switch (detail::kind_of(dtype)) {
    case detail::TypeKind::boolean: return boolean_texts(parts);
    case detail::TypeKind::floating: return floating_texts(parts);
    case detail::TypeKind::unsigned_integer:
    case detail::TypeKind::signed_integer: break;
  }
  return dtype == u64 ? integer_texts<std::uint64_t>(parts) : integer_texts<std::int64_t>(parts);
}

}  // namespace

Texts aligned_texts(std::span<const Array> parts) {
  const DefaultFloatMode mode;
  Texts texts = ragged_texts(parts);
  std::size_t width = 0;
  for (const std::string& text : texts) width = std::max(width, text.size());
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

std::string lone_text(const Array& a) {
  if (a.dtype() == boolean) return a.item<bool>() ? "True" : "False";
  if (!is_floating(a.dtype())) return ragged_texts({&a, 1}).front();
  const DefaultFloatMode mode;
  const double value = floating_values({&a, 1}).front();
  if (!std::isfinite(value)) return non_finite_text(value);
  const bool scientific = value != 0 && (std::abs(value) < smallest_positional ||
                                         std::abs(value) >= largest_lone_positional);
  const auto [whole, fraction, exponent] = split(value, a.dtype(), scientific);
  if (!scientific) return fmt::format("{}.{}", whole, fraction.empty() ? "0" : fraction);
  return fmt::format("{}{}{}e{:+03}", whole, fraction.empty() ? "" : ".", fraction, exponent);
}

}  // namespace ingot::io
