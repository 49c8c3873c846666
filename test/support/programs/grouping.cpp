// Statistics of groups, and sets, for random programs.
#include <algorithm>

#include "test/support/naive/group.hpp"
#include "test/support/naive/sets.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

Term draw_segments(Generator& g, std::string_view name, const Shape& shape) {
  if (shape.empty()) return g.expression(shape);
  const Shape row = without(shape, 0);
  const dim_t segments = std::max<dim_t>(g.extent_beside(row), 1);
  const bool compares = name == "segment_min" || name == "segment_max";
  const Term a = compares ? g.real_expression(shape) : g.expression(shape);
  const Term ids = g.indices({shape[0]}, 0, segments);
  if (name == "segment_mean") return CALL(segment_mean, inexact, a, ids, segments);
  if (name == "segment_var")
    return CALL(segment_var, inexact, a, ids, segments, g.pick(std::array{0.0, 1.0}));
  const Host slots = naive::segment_slots(ids->host, shape);
  const dim_t count = segments * count_of(row);
  const Host host = naive::reshape(
      name == "segment_sum" ? naive::totals(a->host, slots, count)
                            : naive::extremes(name.substr(name.size() - 3), a->host, slots, count),
      inserted(row, 0, segments));
  if (name == "segment_sum") return CALL(segment_sum, host, a, ids, segments);
  return name == "segment_min" ? CALL(segment_min, host, a, ids, segments)
                               : CALL(segment_max, host, a, ids, segments);
}

Term draw_histogram2d(Generator& g, const Shape& shape) {
  const Term x = g.real_expression(shape);
  const Term y = g.real_expression(g.broadcastable(shape));
  const dim_t rows = 1 + g.below(9);
  const dim_t columns = 1 + g.below(9);
  const double lo = g.pick(std::array{0.0, -1.0, -9.5});
  const double hi = g.pick(std::array{1.0, 30.0, 7.3});
  const Term weights = g.one_in(3) ? g.expression(g.broadcastable(shape)) : nullptr;
  const auto bins_of = [&](const Term& a, dim_t bins) {
    const Host edges = to_host(histogram_bin_edges(to_array(a->host), {bins, lo, hi}));
    return naive::broadcast_to(naive::bins_of(a->host, edges), shape);
  };
  Host slots = bins_of(x, rows);
  const Host across = bins_of(y, columns);
  for (dim_t i = 0; i < slots.size(); ++i) {
    const bool is_outside = slots.value(i) < 0 || across.value(i) < 0;
    slots[i] = is_outside ? all_bits(i64) : slots[i] * static_cast<Bits>(columns) + across[i];
  }
  const Host totals = naive::totals((weights ? weights : integer(1))->host, slots, rows * columns);
  return make_term("histogram2d",
                   fmt::format("histogram2d({}, {}, {{.bins = {{{}, {}}}, .lo = {}, .hi = {}{}}})",
                               x->code, y->code, rows, columns, lo, hi, field("weights", weights)),
                   naive::reshape(totals, {rows, columns}), [=](Machine& machine) {
                     return histogram2d(machine(x), machine(y),
                                        {{rows, columns}, lo, hi, machine.if_any(weights)});
                   });
}

// One array that a function of the family gives.
struct UniqueField {
  std::string_view function;
  std::string_view field;
  Host naive::Distinct::* expected;
  Array (*get)(const Array&);
};

#define FIELD(function, field)                           \
  UniqueField {                                          \
    #function, "." #field, &naive::Distinct::field,      \
        [](const Array& a) { return function(a).field; } \
  }

constexpr std::array unique_fields{
    UniqueField{"unique_values", "", &naive::Distinct::values, unique_values},
    FIELD(unique_counts, counts), FIELD(unique_inverse, inverse_indices), FIELD(unique_all, values),
    FIELD(unique_all, indices)};

Term draw_unique(Generator& g, const UniqueField& row, const Shape& shape) {
  const Term a = g.expression(shape);
  return make_term(row.function, fmt::format("{}({}){}", row.function, a->code, row.field),
                   naive::unique_all(a->host).*row.expected,
                   [=](Machine& machine) { return row.get(machine(a)); });
}

Term draw_isin(Generator& g, const Shape& shape) {
  const Term elements = g.shared(g.expression(shape));
  const Shape length{g.any_extent(g.style.size)};
  const Term set = g.one_in(2) ? g.fit(elements, length) : g.expression(length);
  return CALL(isin, naive::isin(elements->host, set->host), elements, set);
}

}  // namespace

Operations grouping_operations() {
  Operations list{{"histogram2d", 2, draw_histogram2d, false}, {"isin", 3, draw_isin}};
  for (const std::string_view name :
       {"segment_sum", "segment_mean", "segment_var", "segment_min", "segment_max"}) {
    list.push_back({name, name == "segment_sum" ? 4 : 2, [name](Generator& g, const Shape& shape) {
                      return draw_segments(g, name, shape);
                    }});
  }
  for (const UniqueField& row : unique_fields) {
    list.push_back({row.function, 1,
                    [&row](Generator& g, const Shape& shape) { return draw_unique(g, row, shape); },
                    false});
  }
  return list;
}

}  // namespace ingot::test::programs
