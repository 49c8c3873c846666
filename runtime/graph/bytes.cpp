#include "runtime/graph/bytes.hpp"

#include "runtime/graph/reject.hpp"
#include "runtime/graph/strided.hpp"

namespace ingot::graph {

dim_t checked_bytes(std::string_view operation, const Shape& shape, DType dtype) {
  constexpr dim_t max_bytes = dim_t{1} << 62;
  const dim_t elements = checked_volume(operation, shape);
  if (elements > max_bytes / size_of(dtype))
    reject(operation, "{} of shape {} overflows the limit of 2^62 bytes", dtype, shape);
  return elements * size_of(dtype);
}

}  // namespace ingot::graph
