// Sorts for random programs.
#include "test/support/naive/sort.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

Term draw_sort(Generator& g, const Shape& shape, bool gives_positions) {
  Term a = g.expression(shape);
  if (shape.empty()) return a;
  const dim_t axis = g.below(shape.size());
  const bool descending = g.one_in(2);
  const SortOptions options{g.spelled(axis, shape.size()), descending};
  const std::string_view name = gives_positions ? "argsort" : "sort";
  return make_term(name, fmt::format("{}({}, {{{}, {}}})", name, a->code, options.axis, descending),
                   (gives_positions ? naive::argsort : naive::sort)(a->host, axis, descending, {}),
                   [=](Machine& machine) {
                     return gives_positions ? ingot::argsort(machine(a), options)
                                            : ingot::sort(machine(a), options);
                   });
}

Term draw_top_k(Generator& g, const Shape& shape) {
  if (shape.empty()) return g.expression(shape);
  const dim_t axis = g.below(shape.size()), k = shape[axis];
  Shape source = shape;
  source[axis] += g.extent_beside(without(shape, axis));
  const Term a = g.expression(source);
  const bool smallest = g.one_in(2);
  const bool gives_positions = g.one_in(2);
  const TopKOptions options{g.spelled(axis, shape.size()), smallest};
  return make_term("top_k",
                   fmt::format("top_k({}, {}, {{{}, {}}}).{}", a->code, k, options.axis, smallest,
                               gives_positions ? "indices" : "values"),
                   (gives_positions ? naive::argsort : naive::sort)(a->host, axis, !smallest, k),
                   [=](Machine& machine) {
                     const TopK best = ingot::top_k(machine(a), k, options);
                     return gives_positions ? best.indices : best.values;
                   });
}

}  // namespace

Operations sorting_operations() {
  return {
      {"sort", 6, [](Generator& g, const Shape& shape) { return draw_sort(g, shape, false); }},
      {"argsort", 5, [](Generator& g, const Shape& shape) { return draw_sort(g, shape, true); }},
      {"top_k", 6, draw_top_k}};
}

}  // namespace ingot::test::programs
