// Views for random programs.
#include <algorithm>

#include "test/support/naive/select.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

/// An expression that has `shape` once its axes are permuted.
Term before_permuting(Generator& g, const Shape& shape, const Shape& axes) {
  Shape source = shape;
  for (dim_t axis = 0; axis < shape.size(); ++axis) source[axes[axis]] = shape[axis];
  return g.expression(source);
}

Term draw_permute_dims(Generator& g, const Shape& shape) {
  const Shape axes = g.shuffled_axes(shape.size());
  return permuted(before_permuting(g, shape, axes), axes);
}

Term draw_transpose(Generator& g, const Shape& shape) {
  Shape axes;
  for (dim_t axis = shape.size(); axis-- > 0;) axes.push_back(axis);
  const Term a = before_permuting(g, shape, axes);
  return CALL(transpose, naive::permute_dims(a->host, axes), a);
}

Term draw_moveaxis(Generator& g, const Shape& shape) {
  if (shape.empty()) return g.expression(shape);
  const dim_t from = g.below(shape.size());
  const dim_t to = g.below(shape.size());
  Shape axes;
  for (dim_t axis = 0; axis < shape.size(); ++axis) axes.push_back(axis);
  axes = inserted(without(axes, from), to, from);
  const Term a = before_permuting(g, shape, axes);
  return CALL(moveaxis, naive::permute_dims(a->host, axes), a, from, g.spelled(to, shape.size()));
}

/// An expression with as many elements as `shape`.
Term refactored(Generator& g, const Shape& shape) {
  Shape source;
  dim_t rest = count_of(shape);
  for (dim_t more = g.below(3); more > 0; --more) {
    dim_t factor = g.between(1, 40);
    while (rest % factor != 0) --factor;
    source.push_back(factor);
    rest /= factor;
  }
  return g.expression(inserted(source, g.below(source.size() + 1), rest));
}

Term draw_reshape(Generator& g, const Shape& shape) {
  const Term a = refactored(g, shape);
  Shape given = shape;
  if (count_of(shape) > 0 && !shape.empty() && g.one_in(4)) given[g.below(shape.size())] = -1;
  return CALL(reshape, naive::reshape(a->host, shape), a, given);
}

Term draw_flatten(Generator& g, const Shape& shape) {
  const Term a = refactored(g, shape);
  return CALL(flatten, naive::reshape(a->host, {a->host.size()}), a);
}

/// One window of a larger expression, or two of them combined as in a stencil.
Term draw_slice(Generator& g, const Shape& shape) {
  const bool twice = g.one_in(2);
  Shape source = shape;
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    if (bulk_of(source) <= g.style.size) source[axis] += g.one_in(3) ? shape[axis] : g.below(3);
  }
  if (!twice) return g.fit(g.expression(source), shape);
  const Term a = g.shared(g.expression(source));
  const Term first = g.fit(a, shape);
  return combined("add", first, g.fit(a, shape));
}

Term draw_broadcast_to(Generator& g, const Shape& shape) {
  const Term a = g.expression(g.broadcastable(shape));
  return CALL(broadcast_to, naive::broadcast_to(a->host, shape), a, shape);
}

Term draw_expand_dims(Generator& g, const Shape& shape) {
  const dim_t axis = g.below(shape.size() + 1);
  const Term a = g.expression(shape);
  return CALL(expand_dims, naive::reshape(a->host, inserted(shape, axis, 1)), a,
              g.spelled(axis, shape.size() + 1));
}

Term draw_squeeze(Generator& g, const Shape& shape) {
  const dim_t axis = g.below(shape.size() + 1);
  const Term a = g.expression(inserted(shape, axis, 1));
  return CALL(squeeze, naive::reshape(a->host, shape), a, g.spelled(axis, shape.size() + 1));
}

Term draw_flip(Generator& g, const Shape& shape) {
  const dim_t chosen = g.below(shape.size() + 1) - 1;
  std::vector<Index> indices;
  indices.reserve(static_cast<std::size_t>(shape.size()));
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    indices.push_back(chosen < 0 || chosen == axis ? Index{{}, {}, -1} : Index{});
  }
  const Term a = g.expression(shape);
  return CALL(flip, naive::slice(a->host, indices), a, chosen < 0 ? Axes() : Axes(chosen));
}

Term draw_diagonal(Generator& g, const Shape& shape) {
  if (shape.empty()) return g.expression(shape);
  const dim_t last = shape.size() - 1;
  const dim_t offset = g.pick(std::array{0, 1, -1, 2, -2});
  const dim_t axis = g.below(shape.size());
  Shape source = inserted(shape, axis, shape[last] + std::max<dim_t>(-offset, 0));
  source[last + 1] += std::max<dim_t>(offset, 0);
  while (bulk_of(source) > 4 * g.style.size && source[axis] > 1) source[axis] /= 2;
  const Term a = g.expression(source);
  return CALL(diagonal, naive::diagonal(a->host, offset, axis, last + 1), a, offset, axis,
              last + 1);
}

Term draw_unstack(Generator& g, const Shape& shape) {
  const dim_t axis = g.below(shape.size() + 1);
  const dim_t count = bulk_of(shape) > g.style.size ? 1 : g.between(1, 3);
  const auto chosen = static_cast<std::size_t>(g.below(count));
  const Term a = g.expression(inserted(shape, axis, count));
  return make_term("unstack", fmt::format("unstack({}, {})[{}]", a->code, axis, chosen),
                   naive::take(a->host, Host{i64, {}, {chosen}}, axis),
                   [=](Machine& machine) { return unstack(machine(a), axis)[chosen]; });
}

Term draw_meshgrid(Generator& g, const Shape& shape) {
  if (shape.empty()) return g.expression(shape);
  const bool swaps = shape.size() > 1 && g.one_in(2);
  const dim_t axis = g.below(shape.size());
  const auto swapped = [&](dim_t i) { return swaps && i < 2 ? 1 - i : i; };
  Terms vectors;
  for (dim_t i = 0; i < shape.size(); ++i) vectors.push_back(g.expression({shape[swapped(i)]}));
  const auto chosen = static_cast<std::size_t>(swapped(axis));
  const char* const indexing = swaps ? "xy" : "ij";
  return make_term(
      "meshgrid", fmt::format("meshgrid({}, \"{}\")[{}]", code_of(vectors), indexing, chosen),
      naive::gather(vectors[chosen]->host, shape, [&](const Shape& at) { return Shape{at[axis]}; }),
      [=](Machine& machine) { return meshgrid(machine(vectors), indexing)[chosen]; });
}

}  // namespace

Term reshaped(const Term& a, const Shape& shape) {
  return a->host.shape == shape ? a : CALL(reshape, naive::reshape(a->host, shape), a, shape);
}

Term permuted(const Term& a, const Shape& axes) {
  if (std::ranges::is_sorted(axes)) return a;
  return CALL(permute_dims, naive::permute_dims(a->host, axes), a, axes);
}

Term sliced(const Term& a, const std::vector<Index>& indices) {
  if (indices.empty()) return a;
  return make_term("a(...)", fmt::format("{}({})", a->code, code_of(indices)),
                   naive::slice(a->host, indices),
                   [=](Machine& machine) { return machine(a).slice(indices); });
}

Operations view_operations() {
  return {{"a(...)", 60, draw_slice},
          {"reshape", 40, draw_reshape},
          {"flatten", 5, draw_flatten},
          {"transpose", 15, draw_transpose},
          {"permute_dims", 15, draw_permute_dims},
          {"moveaxis", 6, draw_moveaxis},
          {"broadcast_to", 15, draw_broadcast_to},
          {"expand_dims", 4, draw_expand_dims},
          {"squeeze", 4, draw_squeeze},
          {"flip", 10, draw_flip},
          {"diagonal", 8, draw_diagonal},
          {"unstack", 3, draw_unstack},
          {"meshgrid", 3, draw_meshgrid}};
}

}  // namespace ingot::test::programs
