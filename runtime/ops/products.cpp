// Matrix products.
#include "ingot/products.hpp"

#include "ingot/views.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot::functions {

Array matmul(const Array& a, const Array& b, const MatmulOptions& options) {
  const Array left = expand_dims(a.ndim() == 1 ? expand_dims(a, 0) : a, -2);
  const Array right = expand_dims(b.ndim() == 1 ? expand_dims(b, 0) : moveaxis(b, -1, -2), -3);
  const Shape domain = ops::broadcast_shapes("matmul", left.shape(), right.shape());
  const dim_t rank = domain.size();
  Shape shape;
  for (dim_t axis = 0; axis + 1 < rank; ++axis) {
    if ((axis != rank - 3 || a.ndim() > 1) && (axis != rank - 2 || b.ndim() > 1))
      shape.push_back(domain[axis]);
  }
  const DType dtype = result_type(a.dtype(), b.dtype());
  return nodes::contract("matmul", options.dtype.value_or(dtype), shape, 1U << (rank - 1),
                         broadcast_to(left.astype(dtype), domain),
                         broadcast_to(right.astype(dtype), domain));
}

}  // namespace ingot::functions
