// `matmul` and its kin, whose axes are paired by position.
#include "ingot/products.hpp"

#include <algorithm>

#include "ingot/complex.hpp"
#include "ingot/reduce.hpp"
#include "ingot/views.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/contraction.hpp"

namespace ingot::functions {
namespace {

void require_matrices(std::string_view operation, const Array& a) {
  if (a.ndim() < 2) reject(operation, "expected at least two axes, got shape {}", a.shape());
}

// The axes before the last two of each operand, broadcast together.
std::vector<ops::ProductAxis> batch_axes(const Array& a, const Array& b) {
  const Shape left = ops::steps_of(a), right = ops::steps_of(b);
  std::vector<ops::ProductAxis> axes;
  for (dim_t back = std::max(a.ndim(), b.ndim()); back > 2; --back) {
    const dim_t m = back <= a.ndim() ? a.dim(-back) : 1, n = back <= b.ndim() ? b.dim(-back) : 1;
    if (m != n && m != 1 && n != 1) {
      reject("matmul", "expected batch axes that broadcast together, got shapes {} and {}",
             a.shape(), b.shape());
    }
    axes.push_back({m == 1 ? n : m, m == 1 ? 0 : left[-back], n == 1 ? 0 : right[-back]});
  }
  return axes;
}

}  // namespace

Array matmul(const Array& a, const Array& b, const MatmulOptions& options) {
  if (a.ndim() == 0 || b.ndim() == 0) {
    reject("matmul", "expected at least one axis in each operand, got shapes {} and {}", a.shape(),
           b.shape());
  }
  const dim_t down = b.ndim() == 1 ? -1 : -2;
  if (a.dim(-1) != b.dim(down)) {
    reject("matmul", "expected as many columns as rows, got {} and {} in shapes {} and {}",
           a.dim(-1), b.dim(down), a.shape(), b.shape());
  }
  const Shape left = ops::steps_of(a), right = ops::steps_of(b);
  ops::ProductAxes axes{batch_axes(a, b), {{a.dim(-1), left[-1], right[down]}}};
  if (a.ndim() > 1) axes.kept.push_back({a.dim(-2), left[-2], 0});
  if (b.ndim() > 1) axes.kept.push_back({b.dim(-1), 0, right[-1]});
  return ops::contract("matmul", a, b, axes, options.dtype);
}

Array tensordot(const Array& a, const Array& b, dim_t axes, const MatmulOptions& options) {
  if (axes < 0 || axes > std::min(a.ndim(), b.ndim())) {
    reject("tensordot", "cannot contract {} axes of shapes {} and {}", axes, a.shape(), b.shape());
  }
  ContractedAxes pairs;
  for (dim_t axis = 0; axis < axes; ++axis) {
    pairs.a.push_back(axis - axes);
    pairs.b.push_back(axis);
  }
  return tensordot(a, b, pairs, options);
}

Array tensordot(const Array& a, const Array& b, const ContractedAxes& axes,
                const MatmulOptions& options) {
  if (axes.a.size() != axes.b.size() || std::ssize(axes.a) > std::min(a.ndim(), b.ndim())) {
    reject("tensordot", "cannot pair {} axes of shape {} with {} of shape {}", axes.a.size(),
           a.shape(), axes.b.size(), b.shape());
  }
  const std::uint32_t of_a = ops::checked_axes("tensordot", axes.a, a.ndim());
  const std::uint32_t of_b = ops::checked_axes("tensordot", axes.b, b.ndim());
  Shape partners = a.shape();
  for (std::size_t i = 0; i < axes.a.size(); ++i) {
    if (a.dim(axes.a[i]) != b.dim(axes.b[i])) {
      reject("tensordot", "expected equal extents on axis {} of shape {} and axis {} of shape {}",
             axes.a[i], a.shape(), axes.b[i], b.shape());
    }
    partners[axes.a[i]] = axes.b[i];
  }
  const Shape left = ops::steps_of(a), right = ops::steps_of(b);
  ops::ProductAxes terms;
  for (dim_t axis = 0; axis < a.ndim(); ++axis) {
    if (graph::has_axis(of_a, axis)) {
      terms.summed.push_back({a.dim(axis), left[axis], right[partners[axis]]});
    } else {
      terms.kept.push_back({a.dim(axis), left[axis], 0});
    }
  }
  for (dim_t axis = 0; axis < b.ndim(); ++axis) {
    if (!graph::has_axis(of_b, axis)) terms.kept.push_back({b.dim(axis), 0, right[axis]});
  }
  return ops::contract("tensordot", a, b, terms, options.dtype);
}

Array outer(const Array& a, const Array& b) {
  return ops::contract("outer", a, b, {{{a.size(), 1, 0}, {b.size(), 0, 1}}, {}});
}

Array vecdot(const Array& a, const Array& b, dim_t axis) {
  const Array left = moveaxis(a, ops::checked_axis("vecdot", axis, a.ndim()), -1);
  const Array right = moveaxis(b, ops::checked_axis("vecdot", axis, b.ndim()), -1);
  if (left.dim(-1) != right.dim(-1)) {
    reject("vecdot", "expected equal extents on axis {}, got shapes {} and {}", axis, a.shape(),
           b.shape());
  }
  if (a.device() != b.device()) graph::reject_devices("vecdot", a.device(), b.device());
  ops::broadcast_shapes("vecdot", left.shape(), right.shape());
  return dot(conj(left), right);
}

Array matrix_transpose(const Array& a) {
  require_matrices("matrix_transpose", a);
  return moveaxis(a, -1, -2);
}

Array trace(const Array& a, const TraceOptions& options) {
  require_matrices("trace", a);
  return sum(diagonal(a, options.offset, -2, -1), {.axis = -1, .dtype = options.dtype});
}

}  // namespace ingot::functions
