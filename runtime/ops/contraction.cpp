#include "runtime/ops/contraction.hpp"

#include <algorithm>
#include <array>

#include "ingot/operators.hpp"
#include "ingot/views.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/promotion.hpp"

namespace ingot::ops {
namespace {

using graph::Strided;
using AxisList = std::vector<ProductAxis>;
using Side = dim_t ProductAxis::*;

bool is_summed_in_f32(DType dtype) { return dtype == f32 || math::is_half(dtype); }

Shape extents_of(const AxisList& axes) {
  Shape shape;
  for (const ProductAxis& axis : axes) shape.push_back(axis.extent);
  return shape;
}

Array view_along(const Array& a, const ProductAxes& axes, Side side) {
  Strided view;
  for (const AxisList* list : {&axes.kept, &axes.summed}) {
    for (const ProductAxis& axis : *list) view.add_axis(axis.extent, axis.*side);
  }
  return nodes::view(a, view);
}

Array contract_views(std::string_view operation, const Array& left, const Array& right,
                     const ProductAxes& axes, DType result) {
  const std::uint32_t summed = ((1U << axes.summed.size()) - 1) << axes.kept.size();
  return nodes::contract(operation, result, extents_of(axes.kept), summed,
                         view_along(left, axes, &ProductAxis::left),
                         view_along(right, axes, &ProductAxis::right));
}

// The elements along these axes in row-major order, with as few axes as strides allow.
Array in_order(const Array& a, std::initializer_list<const AxisList*> lists, Side side) {
  Strided view;
  for (const AxisList* list : lists) {
    for (const ProductAxis& axis : *list) {
      if (axis.extent == 1) continue;
      if (!view.shape.empty() && view.strides[-1] == axis.extent * axis.*side) {
        view.shape[-1] *= axis.extent;
        view.strides[-1] = axis.*side;
      } else {
        view.add_axis(axis.extent, axis.*side);
      }
    }
  }
  return nodes::view(a, view);
}

// Terms with more axes than an array can have. The operands are reshaped to batches of matrices.
Array contract_as_matrices(std::string_view operation, const Array& left, const Array& right,
                           const ProductAxes& axes, DType result) {
  enum Role : std::uint8_t { batch, row, column };
  const auto role_of = [](const ProductAxis& axis) {
    if (axis.right == 0) return row;
    return axis.left == 0 ? column : batch;
  };
  std::array<AxisList, 3> lists;
  for (const ProductAxis& axis : axes.kept) lists[role_of(axis)].push_back(axis);
  const auto count = [&](Role role) { return graph::volume(extents_of(lists[role])); };
  const Array a = in_order(left, {&lists[batch], &lists[row], &axes.summed}, &ProductAxis::left);
  const Array b =
      in_order(right, {&lists[batch], &lists[column], &axes.summed}, &ProductAxis::right);
  const dim_t rows = count(row), columns = count(column), k = a.size() / count(batch) / rows;
  const ProductAxes few{{{count(batch), rows * k, columns * k}, {rows, k, 0}, {columns, 0, k}},
                        {{k, 1, 1}}};

  Strided back = Strided::whole(extents_of(axes.kept));
  std::array<dim_t, 3> steps{rows * columns, columns, 1};
  for (dim_t place = back.shape.size(); place-- > 0;) {
    dim_t& step = steps[role_of(axes.kept[as_size(place)])];
    back.strides[place] = step;
    step *= back.shape[place];
  }
  return nodes::view(contract_views(operation, a, b, few, result), back);
}

}  // namespace

DType ProductTypes::unrounded() const { return math::is_half(input) ? f32 : input; }

ProductTypes product_types(std::string_view operation, DType promoted, std::optional<DType> asked) {
  const DType result = asked.value_or(promoted);
  require_convertible(operation, promoted, result);
  if (kind_rank(result) < kind_rank(promoted)) {
    reject(operation, "cannot give {} from operands of type {}; convert them with astype", result,
           promoted);
  }
  return {is_summed_in_f32(promoted) && is_summed_in_f32(result) ? promoted : result, result};
}

Shape steps_of(const Array& a) {
  Strided whole = Strided::whole(a.shape());
  for (dim_t axis = 0; axis < whole.shape.size(); ++axis) {
    if (whole.shape[axis] == 1) whole.strides[axis] = 0;
  }
  return whole.strides;
}

Array contract(std::string_view operation, const Array& left, const Array& right,
               const ProductAxes& axes, ProductTypes types) {
  if (left.device() != right.device())
    graph::reject_devices(operation, left.device(), right.device());
  if (std::ssize(axes.kept) > max_rank) {
    reject(operation, "expected a product of at most {} axes, got {} from shapes {} and {}",
           max_rank, axes.kept.size(), left.shape(), right.shape());
  }
  const Shape shape = extents_of(axes.kept);
  dim_t terms = graph::checked_volume(operation, shape);
  if (terms == 0 || std::ranges::count(axes.summed, 0, &ProductAxis::extent) > 0)
    return graph::constant(0, shape, types.result, left.device());
  for (const ProductAxis& axis : axes.summed) {
    if (__builtin_mul_overflow(terms, axis.extent, &terms) || terms > graph::max_elements) {
      reject(operation, "the product of shapes {} and {} overflows the limit of 2^59 terms",
             left.shape(), right.shape());
    }
  }

  const Array a = left.astype(types.input), b = right.astype(types.input);
  if (axes.summed.empty()) {
    const DType dtype = types.input == types.result ? types.input : types.unrounded();
    return (view_along(a.astype(dtype), axes, &ProductAxis::left) *
            view_along(b.astype(dtype), axes, &ProductAxis::right))
        .astype(types.result);
  }
  const bool fits = std::ssize(axes.kept) + std::ssize(axes.summed) <= max_rank;
  return (fits ? contract_views : contract_as_matrices)(operation, a, b, axes, types.result);
}

Array contract(std::string_view operation, const Array& left, const Array& right,
               const ProductAxes& axes, std::optional<DType> asked) {
  return contract(operation, left, right, axes,
                  product_types(operation, result_type(left.dtype(), right.dtype()), asked));
}

}  // namespace ingot::ops
