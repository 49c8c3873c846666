#include "runtime/ops/masks.hpp"

#include "ingot/elementwise.hpp"
#include "jit/math/float_bits.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/arguments.hpp"

namespace ingot::ops {

Array chosen(std::string_view operation, const Array& a, const std::optional<Array>& mask) {
  if (!mask) return graph::constant(true, a.shape(), boolean, a.device());
  if (mask->device() != a.device()) graph::reject_devices(operation, a.device(), mask->device());
  return broadcast(operation, mask->astype(boolean), a.shape());
}

Array filled(std::string_view operation, const Array& a, const std::optional<Array>& mask,
             Scalar filler) {
  if (!mask) return a;
  return where(chosen(operation, a, mask), a,
               graph::constant(filler, a.shape(), a.dtype(), a.device()));
}

Scalar least_of(DType dtype) {
  if (is_floating(dtype)) return -math::infinity;
  return static_cast<dim_t>(limits_of(dtype).least);
}

Scalar greatest_of(DType dtype) {
  if (is_floating(dtype)) return math::infinity;
  return dtype == boolean ? 1 : static_cast<std::uint64_t>(limits_of(dtype).greatest);
}

}  // namespace ingot::ops
