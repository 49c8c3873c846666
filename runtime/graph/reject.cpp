#include "runtime/graph/reject.hpp"

#include "runtime/memory/convert.hpp"

namespace ingot {

std::string to_text(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

std::string to_text(Scalar value) {
  if (is_floating(value.dtype())) return fmt::to_string(as_double(value));
  return value.dtype() == u64 ? fmt::to_string(value.bits())
                              : fmt::to_string(static_cast<dim_t>(value.bits()));
}

}  // namespace ingot
