#include "runtime/io/decimal.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "jit/math/formats.hpp"

namespace ingot::io {
namespace {

// The shortest digits of a float or double, or with a precision, that many after the first.
template <class T, class... Precision>
Decimal digits_of(T value, Precision... precision) {
  std::array<char, 32> text{};
  char* const stop =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, precision...)
          .ptr;
  char* const e = std::find(text.begin(), stop, 'e');
  Decimal decimal{{text.begin(), e}, std::stoi(std::string(e + 1, stop))};
  std::erase(decimal.digits, '.');
  return decimal;
}

double value_of(int significand, int exponent) {
  const std::string text = std::to_string(significand) + 'e' + std::to_string(exponent);
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

double rounded_to(math::Format format, double value) {
  const int last_place = std::max(std::ilogb(value), format.min_exponent()) - format.fraction_bits;
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
}

// The standard library has no 16-bit types, but these need at most five digits: try each length.
Decimal shortest_of_half(double magnitude, math::Format format) {
  for (int precision = 0;; ++precision) {
    const Decimal nearest = digits_of(magnitude, precision);
    const int significand = std::stoi(nearest.digits);
    // Above a power of two the gap is twice as wide, so the next decimal up may fit instead.
    for (const int candidate : {significand, significand + 1}) {
      const double value = value_of(candidate, nearest.exponent - precision);
      if (rounded_to(format, value) == magnitude) return digits_of(value);
    }
  }
}

}  // namespace

Decimal shortest_decimal(double magnitude, DType dtype) {
  if (dtype == f64 || magnitude == 0) return digits_of(magnitude);
  if (dtype == f32) return digits_of(static_cast<float>(magnitude));
  return shortest_of_half(magnitude, math::format_of(dtype));
}

}  // namespace ingot::io
