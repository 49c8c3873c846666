// Reading and writing by index, and choosing by mask.
#include "ingot/select.hpp"

#include <algorithm>

#include "ingot/assemble.hpp"
#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "ingot/views.hpp"
#include "jit/support/integers.hpp"
#include "runtime/evaluator/storing.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/gather.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/extremes.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/provenance.hpp"

namespace ingot {
namespace {

using graph::Strided;
using ops::checked_indices;

// The checked indices along an axis of `a`, broadcast with its other axes.
Array indices_along(std::string_view operation, const Array& a, const Array& indices, dim_t axis) {
  const auto mismatch = [&] {
    reject(operation, "expected indices whose axes other than {} broadcast with shape {}, got {}",
           axis, a.shape(), indices.shape());
  };
  if (indices.ndim() != a.ndim()) mismatch();
  Shape shape = a.shape();
  for (dim_t i = 0; i < a.ndim(); ++i) {
    if (i == axis || a.dim(i) == 1) {
      shape[i] = indices.dim(i);
    } else if (indices.dim(i) != 1 && indices.dim(i) != a.dim(i)) {
      mismatch();
    }
  }
  graph::checked_volume(operation, shape);
  return broadcast_to(checked_indices(operation, indices, a.dim(axis)), shape);
}

// `values` in row-major order, cut short or repeated to fill `shape`.
Array cycled(const Array& values, const Shape& shape) {
  const dim_t count = graph::volume(shape);
  if (values.size() == 0) reject("put", "expected values for {} indices, got none", count);
  const Array enough = tile(flatten(values), ceil_div(count, values.size()));
  return nodes::view(enough, Strided::whole(shape));
}

constexpr std::string_view shape_depends =
    "the result's shape depends on them; keep all the elements, and choose with where";

Array compact(std::string_view operation, const Array& mask, const Array& values) {
  const graph::OwnReads reads(operation, shape_depends);
  graph::require_readable(operation, graph::node_of(mask));
  const Array keep = mask.astype(boolean);
  const Array count = count_nonzero(keep);
  evaluator::eval_summaries(keep, {count});
  const auto length = count.item<dim_t>();
  if (length == 0) return graph::constant(0, {0}, values.dtype(), values.device());
  return ops::selected(nodes::compact(keep, values, length), keep.shape(), keep.size());
}

Array positions_chosen(std::string_view operation, const Array& mask) {
  return compact(operation, mask, graph::positions(mask.shape(), mask.device()));
}

}  // namespace

Array take(const Array& a, const Integers& indices, std::optional<dim_t> axis) {
  if (!axis) return take(flatten(a), indices, 0);
  const dim_t along = ops::checked_axis("take", *axis, a.ndim());
  const Array checked = checked_indices("take", indices.beside(a), a.dim(along));
  return ops::take_unchecked("take", a, checked, along);
}

Array take_along_axis(const Array& a, const Integers& indices, dim_t axis) {
  axis = ops::checked_axis("take_along_axis", axis, a.ndim());
  const Array at = indices_along("take_along_axis", a, indices.beside(a), axis);
  return at.size() == 0 ? at.astype(a.dtype()) : nodes::added(graph::gather_along(a, at, axis));
}

void put(Array& a, const Integers& indices, const Operand& values) {
  const Array at = checked_indices("put", indices.beside(a), a.size());
  if (at.size() == 0) return;
  const Array written = ops::scalar_of(values)
                            ? ops::conform("put", values, a.dtype(), at.shape(), a.device())
                            : cycled(ops::array_of(values).astype(a.dtype()), at.shape());
  a = ops::written_back(nodes::scatter(a, at, written));
}

void put_along_axis(Array& a, const Integers& indices, const Operand& values, dim_t axis) {
  axis = ops::checked_axis("put_along_axis", axis, a.ndim());
  const Array along = indices_along("put_along_axis", a, indices.beside(a), axis);
  const Array at =
      along * Strided::whole(a.shape()).strides[axis] +
      ops::mapped_positions(graph::line_starts(a.shape(), along.shape(), axis), a.device());
  const Array written = ops::conform("put_along_axis", values, a.dtype(), at.shape(), a.device());
  if (at.size() != 0) a = ops::written_back(nodes::scatter(a, at, written));
}

Array flatnonzero(const Array& a) { return positions_chosen("flatnonzero", a); }

std::vector<Array> nonzero(const Array& a) {
  if (a.ndim() == 0) reject("nonzero", "expected at least one axis, got shape {}", a.shape());
  std::vector<Array> coordinates(as_size(a.ndim()));
  Array rest = positions_chosen("nonzero", a);
  for (dim_t axis = a.ndim() - 1; axis > 0; --axis) {
    const Array outer = floor_divide(rest, a.dim(axis));
    coordinates[as_size(axis)] = rest - outer * a.dim(axis);
    rest = outer;
  }
  coordinates[0] = rest;
  return coordinates;
}

Array compress(const Integers& mask, const Array& a, std::optional<dim_t> axis) {
  const Array keep = mask.beside(a);
  if (!axis && keep.shape() == a.shape()) return compact("compress", keep, a);
  if (keep.ndim() != 1) {
    reject("compress", "expected a mask with one axis for shape {}, got shape {}", a.shape(),
           keep.shape());
  }
  if (!axis) return compress(keep, flatten(a), 0);
  const dim_t along = ops::checked_axis("compress", *axis, a.ndim());
  const dim_t extent = a.dim(along);
  const graph::OwnReads reads("compress", shape_depends);
  if (keep.size() > extent && any(keep({extent, end})).item<bool>()) {
    reject("compress", "expected a mask that chooses among {} elements, got one of length {}",
           extent, keep.size());
  }
  const Index shared{0, std::min(extent, keep.size())};
  if (a.ndim() == 1) return compact("compress", keep(shared), a(shared));
  return ops::take_unchecked("compress", a, positions_chosen("compress", keep), along);
}

}  // namespace ingot
