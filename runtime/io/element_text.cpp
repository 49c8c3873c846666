#include "runtime/io/element_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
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

Texts floating_texts(const std::vector<double>& values, DType dtype) {
  const bool scientific = needs_scientific(values);
  std::vector<Number> numbers(values.size());
  std::size_t fraction_width = 0;
  int exponent_width = 3;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    numbers[i] = split(values[i], dtype, scientific);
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

Texts aligned(Texts texts) {
  std::size_t width = 0;
  for (const std::string& text : texts) width = std::max(width, text.size());
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

std::vector<std::complex<double>> complex_values(std::span<const Array> parts) {
  using Wide = std::complex<double>;
  return parts.front().dtype() == c128 ? values_of<Wide>(parts)
                                       : values_of<std::complex<float>, Wide>(parts);
}

std::string as_imaginary(std::string text) {
  text.insert(text.find_last_not_of(' ') + 1, "j");
  return text;
}

std::string with_sign(const std::string& text) { return text.starts_with('-') ? text : '+' + text; }

// The real parts have one notation and width, and the imaginary ones another.
Texts complex_texts(std::span<const Array> parts) {
  const DType dtype = real_type(parts.front().dtype());
  std::vector<double> re, im;
  for (const std::complex<double> z : complex_values(parts)) {
    re.push_back(z.real());
    im.push_back(z.imag());
  }
  Texts texts = floating_texts(re, dtype), tails = floating_texts(im, dtype);
  for (std::string& tail : tails) tail = as_imaginary(with_sign(tail));
  tails = aligned(std::move(tails));
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] += tails[i];
  return texts;
}

Texts ragged_texts(std::span<const Array> parts) {
  const DType dtype = parts.front().dtype();
  switch (detail::kind_of(dtype)) {
    case detail::TypeKind::boolean: return boolean_texts(parts);
    case detail::TypeKind::floating: return floating_texts(floating_values(parts), dtype);
    case detail::TypeKind::complex: return complex_texts(parts);
    case detail::TypeKind::unsigned_integer:
    case detail::TypeKind::signed_integer: break;
  }
  return dtype == u64 ? integer_texts<std::uint64_t>(parts) : integer_texts<std::int64_t>(parts);
}

// `ending` follows a whole number.
std::string lone_number(double value, DType dtype, std::string_view ending) {
  if (!std::isfinite(value)) return non_finite_text(value);
  const bool scientific = value != 0 && (std::abs(value) < smallest_positional ||
                                         std::abs(value) >= largest_lone_positional);
  const auto [whole, fraction, exponent] = split(value, dtype, scientific);
  const std::string digits = fraction.empty() ? whole : whole + '.' + fraction;
  if (scientific) return fmt::format("{}e{:+03}", digits, exponent);
  return fmt::format("{}{}", digits, fraction.empty() ? ending : "");
}

}  // namespace

Texts aligned_texts(std::span<const Array> parts) {
  const DefaultFloatMode mode;
  return aligned(ragged_texts(parts));
}

std::string lone_text(const Array& a) {
  if (a.dtype() == boolean) return a.item<bool>() ? "True" : "False";
  if (is_integer(a.dtype())) return ragged_texts({&a, 1}).front();
  const DefaultFloatMode mode;
  const DType dtype = real_type(a.dtype());
  if (!is_complex(a.dtype())) return lone_number(floating_values({&a, 1}).front(), dtype, ".0");
  const std::complex<double> z = complex_values({&a, 1}).front();
  std::string tail = as_imaginary(lone_number(z.imag(), dtype, ""));
  if (z.real() == 0 && !std::signbit(z.real())) return tail;
  return fmt::format("({}{})", lone_number(z.real(), dtype, ""), with_sign(tail));
}

}  // namespace ingot::io
