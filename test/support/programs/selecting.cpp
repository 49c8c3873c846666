// Selecting and grouping for random programs.
#include <algorithm>
#include <cmath>

#include "test/support/naive/group.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/naive/sort.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

dim_t positive(dim_t extent) { return std::max<dim_t>(extent, 1); }

Term draw_take(Generator& g, const Shape& shape) {
  // The indices stand for the axes from `axis` to before `past`.
  const dim_t axis = g.below(shape.size() + 1);
  const dim_t past = shape.size() - g.below(shape.size() - axis + 1);
  Shape others = shape;
  for (dim_t i = axis; i < past; ++i) others = without(others, axis);
  const dim_t extent = positive(g.extent_beside(others));
  const Term a = g.expression(inserted(others, axis, extent));
  const Shape chosen(std::span(shape.begin() + axis, shape.begin() + past));
  if (const dim_t size = a->host.size(); size > 0 && g.one_in(4)) {
    const Term at = g.indices(shape, -size, size);
    return CALL(take, naive::take(naive::reshape(a->host, {size}), at->host, 0), a, at);
  }
  const Term at = g.indices(chosen, -extent, extent);
  return CALL(take, naive::take(a->host, at->host, axis), a, at, axis);
}

Term draw_take_along_axis(Generator& g, const Shape& shape) {
  if (shape.empty()) return g.expression(shape);
  const dim_t axis = g.below(shape.size());
  Shape source = shape;
  source[axis] = positive(g.extent_beside(without(shape, axis)));
  Shape lines = shape;
  if (const dim_t other = g.below(shape.size()); other != axis && g.one_in(2)) {
    (g.one_in(2) ? source : lines)[other] = 1;
  }
  const Term a = g.expression(source);
  const Term at = g.indices(lines, -source[axis], source[axis]);
  return CALL(take_along_axis, naive::take_along_axis(a->host, at->host, axis), a, at, axis);
}

Term condition(Generator& g, const Shape& shape) {
  return g.one_in(4) ? g.expression(shape) : g.mask(shape);
}

Term draw_flatnonzero(Generator& g, const Shape& shape) {
  const Term a = condition(g, shape);
  return CALL(flatnonzero, naive::flatnonzero(a->host), a);
}

Term draw_nonzero(Generator& g, const Shape& shape) {
  Term a = condition(g, shape);
  if (shape.empty()) return a;
  const dim_t axis = g.below(shape.size());
  Host host = naive::flatnonzero(a->host);
  for (Bits& position : host.bits) {
    for (dim_t later = shape.size() - 1; later > axis; --later)
      position /= static_cast<Bits>(shape[later]);
    position %= static_cast<Bits>(shape[axis]);
  }
  return make_term(
      "nonzero", fmt::format("nonzero({})[{}]", a->code, axis), host,
      [=](Machine& machine) { return nonzero(machine(a))[static_cast<std::size_t>(axis)]; });
}

Term draw_compress(Generator& g, const Shape& shape) {
  const Term a = g.expression(shape);
  if (shape.empty() || !g.one_in(2)) {
    const Term mask = condition(g, shape);
    const Host flat = naive::reshape(a->host, {a->host.size()});
    return CALL(compress, naive::take(flat, naive::flatnonzero(mask->host), 0), mask, a);
  }
  const dim_t axis = g.below(shape.size());
  const Term mask = condition(g, {shape[axis] - (shape[axis] > 0 && g.one_in(4) ? 1 : 0)});
  return CALL(compress, naive::take(a->host, naive::flatnonzero(mask->host), axis), mask, a, axis);
}

Term draw_masked(Generator& g, const Shape& shape) {
  const Term a = g.expression(shape);
  const dim_t spanned = shape.size() - g.below(positive(shape.size()));
  const Term mask = g.mask(Shape(std::span(shape.begin(), shape.begin() + spanned)));
  const Shape rows =
      inserted(Shape(std::span(shape.begin() + spanned, shape.end())), 0, mask->host.size());
  return make_term("a(mask)", fmt::format("Array({}({}))", a->code, mask->code),
                   naive::take(naive::reshape(a->host, rows), naive::flatnonzero(mask->host), 0),
                   [=](Machine& machine) { return machine(a)(machine(mask)); });
}

/// A running maximum ascends, and has any NaNs last.
Term ascending(Generator& g, dim_t length) {
  const Term steps = g.real_expression({length});
  const Term a = g.one_in(2) ? steps : CALL(cumsum, naive::scan("cumsum")(steps->host, 0), steps);
  return CALL(cummax, naive::scan("cummax")(a->host, 0), a);
}

Term draw_searchsorted(Generator& g, const Shape& shape) {
  const Term values = g.expression(shape);
  const dim_t length = g.any_extent(g.style.size);
  const Term some =
      is_complex(values->host.dtype) && g.one_in(2) ? g.expression({length}) : nullptr;
  const Term sorted = some ? CALL(sort, naive::sort(some->host, 0), some) : ascending(g, length);
  const std::string_view side = g.one_in(2) ? "right" : "left";
  return CALL(searchsorted, naive::searchsorted(sorted->host, values->host, side == "right"),
              sorted, values, side);
}

bool all_finite(const Host& a) {
  return std::ranges::all_of(a.bits, [&](Bits x) { return std::isfinite(decode(a.dtype, x)); });
}

Term draw_histogram(Generator& g, const Shape& shape) {
  const Term a = g.real_expression(shape);
  const dim_t count = positive(g.any_extent(g.style.size));
  const Term weights = g.one_in(3) ? g.expression(g.broadcastable(shape)) : nullptr;
  const Term keep = g.one_in(4) ? g.mask(g.broadcastable(shape)) : nullptr;
  Term edges = g.one_in(5) ? cast(ascending(g, count + 1), f64) : nullptr;
  if (edges && !all_finite(edges->host)) edges = nullptr;
  HistogramOptions fixed{.bins = count};
  std::string fields = ".bins = " + (edges ? edges->code : code_of(count));
  if (!edges && (!g.one_in(4) || !all_finite(a->host))) {
    fixed.lo = g.pick(std::array{0.0, -1.0, -9.5, 0.1});
    fixed.hi = g.pick(std::array{1.0, 30.0, 7.3, 1e30});
    fields += fmt::format(", .lo = {}, .hi = {}", *fixed.lo, *fixed.hi);
  }
  const auto options = [=](Machine& machine) {
    return HistogramOptions{edges ? Bins(machine(edges)) : fixed.bins, fixed.lo, fixed.hi,
                            machine.if_any(weights), machine.if_any(keep)};
  };
  const std::string arguments = fmt::format("({}, {{{}{}{}}})", a->code, fields,
                                            field("weights", weights), field("where", keep));
  const Term used = make_term("histogram_bin_edges", "histogram_bin_edges" + arguments, inexact,
                              [=](Machine& m) { return histogram_bin_edges(m(a), options(m)); });
  Host bins = naive::bins_of(a->host, used->host);
  if (keep) bins = naive::where(keep->host, bins, integer(-1)->host);
  return make_term("histogram", "histogram" + arguments,
                   naive::totals((weights ? weights : integer(1))->host, bins, count),
                   [=](Machine& machine) { return histogram(machine(a), options(machine)); });
}

Term draw_bincount(Generator& g, const Shape& shape) {
  const dim_t length = positive(g.any_extent(g.style.size));
  const Term ids = g.indices(shape, 0, length);
  if (!g.one_in(2)) {
    return CALL(bincount, naive::totals(integer(1)->host, ids->host, length), ids, length);
  }
  const Term weights = g.expression(g.broadcastable(shape));
  return CALL(bincount, naive::totals(weights->host, ids->host, length), ids, length, weights);
}

}  // namespace

Operations selecting_operations() {
  return {{"take", 14, draw_take},
          {"take_along_axis", 6, draw_take_along_axis},
          {"flatnonzero", 3, draw_flatnonzero, false},
          {"nonzero", 3, draw_nonzero, false},
          {"compress", 5, draw_compress, false},
          {"a(mask)", 3, draw_masked, false},
          {"searchsorted", 3, draw_searchsorted},
          {"histogram", 5, draw_histogram, false},
          {"bincount", 4, draw_bincount}};
}

}  // namespace ingot::test::programs
