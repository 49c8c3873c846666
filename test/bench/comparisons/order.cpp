// Sorting and selecting. order.py has the same lines.
#include "ingot/ingot.hpp"
#include "test/bench/comparisons/comparison.hpp"

namespace ingot::bench {
namespace {

constexpr dim_t elements = dim_t{1} << 25;

template <dim_t length>
Arrays rows_of() {
  return {squeeze(random::Generator(1).normal({elements / length, length}, f32))};
}

Arrays sorted(const Arrays& in) { return {sort(in[0])}; }
Arrays sorted_positions(const Arrays& in) { return {argsort(in[0])}; }
Arrays middle(const Arrays& in) { return {median(in[0])}; }
Arrays greatest(const Arrays& in) { return {max(in[0])}; }

Arrays top_ten(const Arrays& in) {
  const auto [values, indices] = top_k(in[0], 10);
  return {values, indices};
}

}  // namespace

const std::vector<Comparison>& order_programs() {
  static const std::vector<Comparison> all{
      {"order/sort", rows_of<elements>, sorted},
      {"order/argsort", rows_of<elements>, sorted_positions},
      {"order/sort_rows_of_9", rows_of<9>, sorted},
      {"order/sort_rows_of_1000", rows_of<1000>, sorted},
      {"order/argsort_rows_of_9", rows_of<9>, sorted_positions},
      {"order/argsort_rows_of_1000", rows_of<1000>, sorted_positions},
      {"order/top_k", rows_of<elements>, top_ten, {"`max`", greatest, false}},
      {.name = "order/median", .inputs = rows_of<elements>, .program = middle, .tolerance = 1e-6},
  };
  return all;
}

}  // namespace ingot::bench
