// Products and windows for random programs.
#include "test/support/naive/products.hpp"

#include <algorithm>

#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

constexpr std::array modes{"full", "same", "valid"};

Shape appended(const Shape& shape, dim_t extent) { return inserted(shape, shape.size(), extent); }

std::optional<DType> any_result_type(Generator& g, const Term& a, const Term& b) {
  if (!g.one_in(6)) return {};
  const DType promoted = naive::result_type(a->host.dtype, b->host.dtype);
  if (is_complex(promoted) || g.one_in(10)) return g.pick(complex_types);
  return is_floating(promoted) || g.one_in(2) ? g.pick(floating_types)
                                              : g.pick(std::array{i8, i32, i64});
}

std::string options_code(std::optional<DType> dtype) {
  return dtype ? fmt::format(", {{.dtype = {}}}", code_of(*dtype)) : "";
}

Term draw_matmul(Generator& g, const Shape& shape) {
  const bool has_both = shape.size() > 1 && !g.one_in(4);
  const bool has_rows = has_both || (!shape.empty() && g.one_in(2));
  const bool has_columns = has_both || (!shape.empty() && !has_rows);
  Shape batch = shape;
  if (has_rows) batch = without(batch, batch.size() - 1);
  if (has_columns) batch = without(batch, batch.size() - 1);
  const dim_t m = has_rows ? shape[batch.size()] : 1, n = has_columns ? shape[-1] : 1;
  // The terms may be many more than the elements of any array.
  const dim_t k = g.extent_beside(appended(batch, std::max({m, n, m * n / 32})));
  const Term a =
      g.expression(has_rows ? appended(appended(g.broadcastable(batch), m), k) : Shape{k});
  const Term b =
      g.expression(has_columns ? appended(appended(g.broadcastable(batch), k), n) : Shape{k});
  const std::optional<DType> dtype = any_result_type(g, a, b);
  return make_term("matmul", fmt::format("matmul({}, {}{})", a->code, b->code, options_code(dtype)),
                   naive::matmul(a->host, b->host, dtype),
                   [=](Machine& machine) { return matmul(machine(a), machine(b), {dtype}); });
}

Term draw_einsum(Generator& g, const Shape& shape) {
  Shape terms = shape;
  for (dim_t more = g.pick(std::array{1, 1, 1, 2, 2, 0}); more > 0; --more) {
    const dim_t least = g.between(0, 3);
    terms.push_back(std::max(g.extent_beside(terms), least));
  }
  std::array<std::string, 2> labels;
  std::array<Shape, 2> shapes;
  const auto add = [&](std::size_t side, dim_t axis) {
    const dim_t place = g.below(shapes[side].size() + 1);
    labels[side].insert(labels[side].begin() + place, static_cast<char>('a' + axis));
    shapes[side] = inserted(shapes[side], place, terms[axis]);
  };
  for (dim_t axis = 0; axis < terms.size(); ++axis) {
    const auto side = static_cast<std::size_t>(g.below(2));
    add(side, axis);
    if (g.one_in(4) == (axis < shape.size())) {
      add(1 - side, axis);
    } else if (bulk_of(shapes[side]) * terms[axis] <= g.style.size && g.one_in(6)) {
      add(side, axis);
    }
  }
  const std::string subscripts =
      fmt::format("{},{}->{:.{}}", labels[0], labels[1], "abcdefgh", shape.size());
  const Term a = g.expression(shapes[0]);
  const Term b = g.expression(shapes[1]);
  const std::optional<DType> dtype = any_result_type(g, a, b);
  return make_term(
      "einsum",
      fmt::format("einsum(\"{}\", {}{})", subscripts, code_of(Terms{a, b}), options_code(dtype)),
      naive::einsum(subscripts, a->host, b->host, dtype),
      [=](Machine& machine) { return einsum(subscripts, machine(Terms{a, b}), {dtype}); });
}

Term draw_sliding_window(Generator& g, const Shape& shape) {
  if (shape.size() < 2 || count_of(shape) == 0) return g.expression(shape);
  Shape source = without(shape, shape.size() - 1);
  const dim_t axis = g.below(source.size()), size = shape[-1];
  source[axis] += size - 1;
  const Term a = g.expression(source);
  return CALL(sliding_window, naive::sliding_window(a->host, size, axis), a, size,
              g.spelled(axis, source.size()));
}

Term draw_taps(Generator& g, std::string_view name, const Shape& shape) {
  Term a = g.expression(shape);
  if (shape.empty() || count_of(shape) == 0) return a;
  const dim_t axis = g.below(shape.size());
  // Some taps are longer than the lines.
  const dim_t most = std::min<dim_t>(4 * g.style.size / bulk_of(shape), shape[axis] + 9);
  const Term taps = g.expression({std::max<dim_t>(g.any_extent(most), 1)});
  const ConvolveOptions options{g.pick(modes), g.spelled(axis, shape.size())};
  const bool reverses = name == "convolve";
  return make_term(
      name,
      fmt::format("{}({}, {}, {{\"{}\", {}}})", name, a->code, taps->code, options.mode,
                  options.axis),
      (reverses ? naive::convolve : naive::correlate)(a->host, taps->host, options.mode, axis),
      [=](Machine& machine) {
        return (reverses ? convolve : correlate)(machine(a), machine(taps), options);
      });
}

Term draw_conv2d(Generator& g, const Shape& shape) {
  if (shape.size() > 4 || count_of(shape) == 0) return g.expression(shape);
  Shape results = shape;
  while (results.size() < 4) results = inserted(results, g.below(results.size() + 1), 1);
  Shape images = results, weights;
  Conv2dOptions options;
  for (const auto& [axis, side] : {std::pair{1, &PerImageAxis::y}, {2, &PerImageAxis::x}}) {
    weights.push_back(g.between(1, 3));
    options.stride.*side = g.between(1, 2);
    options.dilation.*side = g.between(1, 2);
    images[axis] =
        (results[axis] - 1) * options.stride.*side + (weights[-1] - 1) * options.dilation.*side + 1;
    options.padding.*side = g.below(std::min<dim_t>(3, (images[axis] + 1) / 2));
    images[axis] -= 2 * options.padding.*side;
  }
  images[3] = g.any_extent(g.style.size / bulk_of(results) / count_of(weights) + 2);
  const Term a = g.expression(images);
  const Term b = g.expression(appended(appended(weights, images[3]), results[3]));
  const auto both = [](PerImageAxis x) { return code_of(Shape{x.y, x.x}); };
  return make_term("conv2d",
                   fmt::format("conv2d({}, {}, {{{}, {}, {}}})", a->code, b->code,
                               both(options.stride), both(options.padding), both(options.dilation)),
                   naive::conv2d(a->host, b->host, options),
                   [=](Machine& machine) { return conv2d(machine(a), machine(b), options); });
}

}  // namespace

Operations product_operations() {
  Operations list{{"matmul", 20, draw_matmul},
                  {"einsum", 10, draw_einsum},
                  {"sliding_window", 6, draw_sliding_window},
                  {"conv2d", 3, draw_conv2d}};
  for (const std::string_view name : {"convolve", "correlate"}) {
    list.push_back(
        {name, 3, [name](Generator& g, const Shape& shape) { return draw_taps(g, name, shape); }});
  }
  return list;
}

}  // namespace ingot::test::programs
