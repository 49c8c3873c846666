#include "runtime/graph/reject.hpp"

#include "ingot/traced_number.hpp"
#include "runtime/memory/convert.hpp"

namespace ingot {

std::string to_text(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

std::string to_text(Scalar value) {
  const auto complex_text = [](auto z) { return fmt::format("({}{:+}j)", z.real(), z.imag()); };
  if (value.dtype() == c64) return complex_text(detail::value_of<std::complex<float>>(value));
  if (value.dtype() == c128) return complex_text(detail::value_of<std::complex<double>>(value));
  if (is_floating(value.dtype())) return fmt::to_string(as_double(value));
  return value.dtype() == u64 ? fmt::to_string(value.bits())
                              : fmt::to_string(static_cast<dim_t>(value.bits()));
}

}  // namespace ingot
