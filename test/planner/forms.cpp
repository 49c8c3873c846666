// Offsets and extents as arguments of a plan.
#include <random>

#include "test/planner/planned.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(forms)

namespace {

// All that a plan does, but for which reads are merged into one input.
std::vector<dim_t> decisions_of(const plan::Executable& executable) {
  std::vector<dim_t> words;
  const auto add = [&](auto... each) { (words.push_back(static_cast<dim_t>(each)), ...); };
  for (const plan::Stage& stage : executable.stages) {
    add(-1, stage.rows, stage.tile_rows, stage.live_bytes);
    for (const plan::Step& step : stage.steps) {
      add(step.elements, step.dispatches.size());
      for (const plan::Output& output : step.outputs)
        add(output.buffer, output.bytes, output.residence, output.allocation,
            output.reuses.value_or(0));
      for (const plan::Dispatch& dispatch : step.dispatches) {
        std::vector<std::pair<std::size_t, dim_t>> places;
        places.reserve(dispatch.operands.size());
        for (const auto& [buffer, offset] : dispatch.operands)
          places.emplace_back(buffer.value_or(0), offset);
        std::ranges::sort(places);
        places.erase(std::ranges::unique(places).begin(), places.end());
        for (const auto& [buffer, offset] : places) add(buffer, offset);
        for (const plan::ScalarRef& scalar : dispatch.scalars) add(scalar.literal);
        add(elements_of(dispatch), dispatch.geometry.output_begin, dispatch.geometry.output_end);
      }
    }
  }
  return words;
}

// Binds the form of `make(first)` to each later function, and compares with planning that afresh.
// Gives the number that it served.
int bound_like_fresh_plans(int first, int last, const std::function<graph::Function(int)>& make) {
  const graph::Function model = make(first);
  const plan::Form form = plan::make_plan(model, roomy).first;
  int served = 0;
  for (int i = first + 1; i <= last; ++i) {
    const graph::Function function = make(i);
    if (plan::structure_of(function) != plan::structure_of(model)) continue;
    const auto bound = plan::bind(form, function, roomy);
    if (!bound) continue;
    ++served;
    BOOST_TEST(decisions_of(*bound) == decisions_of(plan::make_plan(function, roomy).second),
               "function " << i);
  }
  return served;
}

}  // namespace

BOOST_AUTO_TEST_CASE(one_form_serves_every_row_of_a_sweep) {
  // But for the first, whose walk happens to be the kernel's own.
  BOOST_TEST(bound_like_fresh_plans(2, 49, [](int i) {
               Array x = stored({50, 20});
               x(i) += 0.5 * x(i - 1);
               return function_of({x});
             }) == 47);
}

BOOST_AUTO_TEST_CASE(one_form_serves_every_length_of_a_slice) {
  const Array x = stored({400});
  BOOST_TEST(bound_like_fresh_plans(
                 2, 399, [&](int k) { return function_of({dot(x({0, k}), x({0, k}))}); }) == 397);
}

BOOST_AUTO_TEST_CASE(one_trace_serves_every_extent_where_a_kernel_gathers_or_divides) {
  const Array at = copy(arange(3));
  const auto serves_all = [](const std::function<Array(int)>& make) {
    const auto function = [&](int k) { return function_of({make(k)}); };
    const plan::Form form = plan::make_plan(function(5), roomy).first;
    BOOST_TEST(readdress(form.traces.at(0), function(9), form.fusion.groups[0]).has_value());
    return bound_like_fresh_plans(5, 25, function) == 20;
  };
  BOOST_TEST(serves_all([&](int k) { return take(stored({40})({1, k}), at) + 1; }));
  BOOST_TEST(serves_all([&](int k) { return take(stored({k, k + 1}), at, 0) + 1; }));
  BOOST_TEST(serves_all([&](int k) { return take(transpose(stored({k, k + 1})), at) + 1; }));
  BOOST_TEST(serves_all([&](int k) { return flatten(transpose(stored({k, 3}))) + 1; }));
  BOOST_TEST(serves_all([&](int k) {
    Array a = stored({k});
    put(a, at, 1);
    return a;
  }));
}

BOOST_AUTO_TEST_CASE(a_form_that_clamped_two_gathers_alike_is_refused_once_they_differ) {
  const Array at = copy(arange(3));
  BOOST_TEST(bound_like_fresh_plans(5, 9, [&](int k) {
               return function_of({take(stored({5}), at) + take(stored({k}), at)});
             }) == 0);
}

BOOST_AUTO_TEST_CASE(a_form_that_merged_two_reads_is_refused_once_they_differ) {
  const Array x = stored({400});
  BOOST_TEST(bound_like_fresh_plans(
                 5, 9, [&](int k) { return function_of({x({5, 15}) * x({k, k + 10})}); }) == 0);
}

BOOST_AUTO_TEST_CASE(a_form_is_refused_where_sizes_change_what_is_stored) {
  const Array row = stored({30});
  const auto times = [&](int rows) { return function_of({stored({rows, 30}) + exp(row)}); };
  BOOST_TEST(bound_like_fresh_plans(2, 5, times) == 3);
  BOOST_TEST(bound_like_fresh_plans(1, 5, times) == 0);
}

BOOST_AUTO_TEST_CASE(a_bound_form_decides_as_a_fresh_plan_would_for_random_slices) {
  const auto program = [](int seed) {
    std::mt19937 random(static_cast<unsigned>(seed));
    const auto below = [&](dim_t bound) {
      return static_cast<dim_t>(random() % static_cast<unsigned>(bound));
    };
    const dim_t rows = 1 + below(4), columns = 1 + below(6);
    Array a = stored({6, 8});
    const auto block = [&] {
      const dim_t top = below(7 - rows), left = below(9 - columns);
      return a({top, top + rows}, {left, left + columns});
    };
    const Array costly = exp(block());
    const Array running = cumsum(block(), 1);
    block() = costly - max(costly + block(), {.axis = 1, .keepdims = true});
    return function_of({a, sum(flatten(block()) * flatten(running))});
  };
  int served = 0;
  for (int first = 0; first < 1200; first += 60)
    served += bound_like_fresh_plans(first, first + 59, program);
  BOOST_TEST(served > 100);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
