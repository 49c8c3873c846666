// What the planner fuses and what it stores, as explain() and stats() show it.
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(plans)

namespace {

constexpr dim_t side = 1024;
constexpr dim_t grid_bytes = side * side * 8;

Array stored_grid() { return eval(reshape(arange(side * side, f64), {side, side})); }

// A line on which a step of smoothing adds 1 to each inner element: i * i + step.
constexpr dim_t line_length = dim_t{1} << 17;
constexpr dim_t line_bytes = line_length * 8;

Array stored_parabola() { return eval(square(arange(line_length, f64))); }

// Of a matrix with 2 MiB, which only `body` holds: what evaluating it and the other results moves.
dim_t bytes_moved_by(const std::function<std::vector<Array>(Array&)>& body, double total) {
  Array a = eval(ones({512, 512}, f64));
  std::vector<Array> results = body(a);
  results.push_back(a);
  const dim_t moved = explain(results).bytes_moved;
  BOOST_TEST(peak_bytes_of([&] { eval(results); }) < 512 * 512);
  BOOST_TEST(holds(sum(a), f64, {total}));
  return moved;
}

}  // namespace

BOOST_AUTO_TEST_CASE(explain_runs_nothing_and_foretells_the_run) {
  const Array a = stored_grid();
  const Array result = cumsum(a - mean(a), {.axis = 0}) * 2;
  const Stats before = stats();
  const Plan plan = explain(result);
  BOOST_TEST(stats().launches == before.launches);
  BOOST_TEST(stats().compilations == before.compilations);
  const dim_t bytes = peak_bytes_of([&] { eval(result); });
  BOOST_TEST(stats().launches - before.launches == std::ssize(plan.kernels));
  BOOST_TEST(std::abs(bytes - plan.peak_bytes) <= grid_bytes / 8);
  BOOST_TEST(explain(result).kernels.empty());
}

BOOST_AUTO_TEST_CASE(a_plan_gives_a_reason_for_all_that_it_stores) {
  const Array a = stored_grid();
  const Plan plan = explain(a / sum(a));
  BOOST_TEST_REQUIRE(plan.kernels.size() == 2U);
  BOOST_TEST(plan.kernels[1].after == std::vector<dim_t>{0});
  std::ostringstream text;
  text << plan;
  for (const Plan::Kernel& kernel : plan.kernels) {
    BOOST_TEST_REQUIRE(kernel.outputs.size() == 1U);
    BOOST_TEST(!kernel.outputs[0].reason.empty());
    BOOST_TEST(text.str().find(kernel.outputs[0].reason) != std::string::npos);
  }
  BOOST_TEST(plan.graphviz().starts_with("digraph"));
  BOOST_TEST(plan.graphviz().find("->") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(an_expression_is_one_kernel_named_parts_and_all) {
  const Array a = stored_grid();
  const Array part = a * a + 1;
  const Plan plan = explain({where(part > 2, sqrt(part), -part), part * 3});
  BOOST_TEST(plan.kernels.size() == 1U);
  BOOST_TEST(plan.bytes_moved == 3 * grid_bytes);
}

BOOST_AUTO_TEST_CASE(an_expression_of_very_many_arrays_is_split_into_small_kernels) {
  std::vector<Array> terms(256);
  for (Array& term : terms) term = eval(ones({8}));
  for (std::size_t half = terms.size() / 2; half > 0; half /= 2) {
    std::vector<Array> sums(half);
    for (std::size_t i = 0; i < half; ++i) sums[i] = terms[i] + terms[half + i];
    terms = std::move(sums);
  }
  const Plan plan = explain(terms[0]);
  for (const Plan::Kernel& kernel : plan.kernels) BOOST_TEST(kernel.bytes_read <= 64 * 8 * 4);
  BOOST_TEST(holds(terms[0](3), f32, {256}));
}

BOOST_AUTO_TEST_CASE(sibling_reductions_are_one_pass_over_their_producer) {
  const Array a = stored_grid();
  for (const Axes& axes : {Axes(), Axes(0), Axes(1)}) {
    const Plan plan = explain(
        {mean(a, {.axis = axes}), stddev(a, {.axis = axes}), argmax(abs(a - 1), {.axis = axes})});
    BOOST_TEST(plan.kernels.size() == 1U);
    BOOST_TEST(plan.bytes_moved < grid_bytes + grid_bytes / 8);
    BOOST_TEST(plan.peak_bytes < grid_bytes / 8);
  }
}

BOOST_AUTO_TEST_CASE(reduce_then_broadcast_reads_each_row_from_memory_once,
                     *skip_if(on_opencl, "rows are shared for the sake of the CPU's cache")) {
  const Array a = stored_grid();
  const Array shifted = a - max(a, {.axis = 1, .keepdims = true});
  const Plan plan = explain(shifted / sum(shifted, {.axis = 1, .keepdims = true}));
  BOOST_TEST(plan.bytes_moved < 2 * grid_bytes + grid_bytes / 8);
  BOOST_TEST(plan.peak_bytes < grid_bytes + grid_bytes / 8);
  BOOST_TEST((!plan.kernels.front().shares_rows && plan.kernels.back().shares_rows));
}

BOOST_AUTO_TEST_CASE(a_result_made_row_by_row_is_stored_whole_if_it_is_assigned_to) {
  const Array a = stored_grid();
  Array shifted = a - min(a, {.axis = 1, .keepdims = true});
  shifted(3) = 0;
  BOOST_TEST(holds(sum(shifted), f64, {0.5 * side * (side - 1) * (side - 1)}));
}

BOOST_AUTO_TEST_CASE(a_stencil_step_is_one_kernel) {
  Array u = stored_grid();
  const Index mid{1, -1};
  const Index lo{0, -2};
  const Index hi{2, end};
  u(mid, mid) = 0.25 * (u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
  const Plan plan = explain(u);
  BOOST_TEST(plan.kernels.size() == 1U);
  BOOST_TEST(plan.bytes_moved < 2 * grid_bytes + grid_bytes / 8);
  BOOST_TEST(peak_bytes_of([&] { eval(u); }) <= grid_bytes + grid_bytes / 8);
}

BOOST_AUTO_TEST_CASE(steps_over_one_region_alternate_between_two_buffers) {
  const auto alternations = [](const Array& a) {
    std::ostringstream text;
    text << explain(a);
    const std::string words = text.str();
    int count = 0;
    for (auto at = words.find("alternates"); at != std::string::npos; ++count)
      at = words.find("alternates", at + 1);
    return count;
  };
  const Index mid{1, -1};
  Array u = eval(arange(8));
  for (int step = 0; step < 4; ++step) u(mid) = u({0, -2}) + u({2, end});
  BOOST_TEST(alternations(u) == 3);
  BOOST_TEST(holds(u, i64, {0, 16, 32, 48, 57, 59, 40, 7}));

  // Neither a state that is still wanted nor one with another border may be written over.
  Array v = eval(arange(8));
  v(mid) = v({0, -2}) + v({2, end});
  const Array kept = v;
  v(mid) = v({0, -2}) + v({2, end});
  v(mid) = v({0, -2}) + v({2, end});
  v({1, end}) = v({0, -1});
  BOOST_TEST(alternations(v) == 1);
  BOOST_TEST(holds(v, i64, {0, 0, 8, 16, 24, 32, 33, 27}));
  BOOST_TEST(holds(kept, i64, {0, 2, 4, 6, 8, 10, 12, 7}));
}

BOOST_AUTO_TEST_CASE(k_means_never_stores_points_by_centres_by_dimensions) {
  constexpr dim_t count = 100'000;
  constexpr dim_t clusters = 16;
  const Array centres = to_array(uniform_data(f32, {clusters, 8}, 1));
  const Array points =
      eval(reshape(broadcast_to(centres, {count / clusters, clusters, 8}), {count, 8}) + 0.01);
  const Array labels = argmin(sum(square(points({}, newaxis) - centres), {.axis = 2}), {.axis = 1});
  // On the CPU, not even the distances are stored.
  const dim_t allowed = count * 8 + count * clusters * (on_opencl() ? 5 : 1);
  BOOST_TEST(explain(labels).peak_bytes < allowed);
  BOOST_TEST(peak_bytes_of([&] { eval(labels); }) < allowed);
  BOOST_TEST(all(labels == arange(count) % clusters).item<bool>());
}

BOOST_AUTO_TEST_CASE(an_array_with_one_owner_is_written_in_place) {
  Array a = stored_grid();
  BOOST_TEST(peak_bytes_of([&] {
               a += 1;
               eval(a);
               a({0, end, 2}) *= 2;
               eval(a);
               a(a > 100) = 7;
               eval(a);
               a({0, 10}) = a({10, 20});
               eval(a);
             }) < grid_bytes / 8);
  BOOST_TEST(holds(min(a), f64, {7}));
  const Array snapshot = a;
  a += 1;
  BOOST_TEST(explain(a).peak_bytes >= grid_bytes);
}

BOOST_AUTO_TEST_CASE(an_edge_costs_the_edge) {
  Array u = stored_grid();
  u(0) = 100;
  u({}, -1) = u({}, -2);
  u(-1) += 1;
  const Plan plan = explain(u);
  dim_t elements = 0;
  for (const Plan::Kernel& kernel : plan.kernels) elements += kernel.elements;
  BOOST_TEST(elements <= 4 * side);
  BOOST_TEST(plan.bytes_moved <= 8 * side * 8);
  BOOST_TEST(peak_bytes_of([&] { eval(u); }) < grid_bytes / 8);
  BOOST_TEST(holds(u({0, end, side - 1}, -1), f64, {100, side * side - 1}));
}

BOOST_AUTO_TEST_CASE(a_named_result_is_not_computed_again_and_again) {
  const Array a = stored_grid();
  const Array total = sum(a);
  BOOST_TEST(holds(total / total, f64, {1}));
  BOOST_TEST(holds(total - total, f64, {0}));
  BOOST_TEST(explain(total * 2).bytes_moved < 100);
}

BOOST_AUTO_TEST_CASE(swapping_rows_costs_the_rows) {
  Array a = stored_grid();
  const Array saved = a(0);
  a(0) = a(1);
  a(1) = saved;
  BOOST_TEST(explain(a).bytes_moved <= 8 * side * 8);
  BOOST_TEST(peak_bytes_of([&] { eval(a); }) < grid_bytes / 8);
  BOOST_TEST(holds(a({0, 3}, 1), f64, {side + 1, 1, 2 * side + 1}));
  BOOST_TEST(holds(saved(1), f64, {1}));
}

BOOST_AUTO_TEST_CASE(a_loop_that_tests_its_state_does_not_replay_its_history) {
  Array x = eval(zeros({side}, f64));
  for (int step = 1; step <= 20; ++step) {
    x = fmod(x + 1, 100);
    BOOST_TEST(max(x).item<int>() == step);
    // What is left to compute reads a state at most one step old.
    BOOST_TEST(explain(x).kernels.size() == static_cast<std::size_t>(step % 2));
  }
}

BOOST_AUTO_TEST_CASE(a_second_array_that_follows_the_first_keeps_no_old_copies) {
  constexpr dim_t steps = 100;
  Array c = eval(ones({side * side}, f64));
  Array d = eval(zeros({steps}, f64));
  BOOST_TEST(peak_bytes_of([&] {
               for (dim_t i = 1; i < steps; ++i) {
                 const Array next = c(i - 1) + 1;
                 c(i) = c(i) * next;
                 d(i) = d(i - 1) + next;
               }
               eval({c, d});
             }) < grid_bytes + grid_bytes / 8);
  BOOST_TEST(holds(d(-1), f64, {5049}));
}

BOOST_AUTO_TEST_CASE(a_running_total_of_states_does_not_hold_them_all) {
  constexpr int steps = 12;
  Array u = stored_parabola();
  Array total = eval(zeros({line_length}, f64));
  for (int step = 0; step < steps; ++step) {
    u({1, -1}) = 0.5 * (u({0, -2}) + u({2, end}));
    total = total + u;
  }
  BOOST_TEST(peak_bytes_of([&] { eval({u, total}); }) <= 8 * line_bytes);
  BOOST_TEST(holds(total(100), f64, {steps * 100 * 100 + steps * (steps + 1) / 2.0}));
}

BOOST_AUTO_TEST_CASE(reductions_of_many_states_do_not_hold_them_all) {
  constexpr int steps = 14;
  Array u = stored_parabola();
  std::vector<Array> results;
  for (int step = 0; step < steps; ++step) {
    u = 0.5 * (u({0, -2}) + u({2, end}));
    results.push_back(min(u({0, line_length - 2 * steps})));
  }
  BOOST_TEST(peak_bytes_of([&] { eval(results); }) <= 6 * line_bytes);
  for (int step = 1; step <= steps; ++step)
    BOOST_TEST(holds(results[static_cast<std::size_t>(step - 1)], f64, {1.0 * step * (step + 1)}));
}

BOOST_AUTO_TEST_CASE(small_reads_run_before_the_array_is_written) {
  constexpr dim_t rounds = 6, row_bytes = 512 * 8, all = 512 * 512;
  const auto swaps = [](Array& a) {
    for (dim_t i = 0; i < rounds; ++i) {
      const Array t = take(a, array_of(i64, {i + 50.0L, i + 0.0L}), 0);
      a(i) = t(0) * 2;
      a(i + 50) = t(1);
    }
    return std::vector<Array>();
  };
  BOOST_TEST(bytes_moved_by(swaps, all + rounds * 512) <= 10 * rounds * row_bytes);
  const auto records = [](Array& a) {
    std::vector<Array> kept;
    for (dim_t i = 0; i < rounds; ++i) {
      a(i) *= 2;
      kept.insert(kept.end(), {a(i), sum(transpose(a)(i)), (a * 3)(i) + 1});
    }
    return kept;
  };
  BOOST_TEST(bytes_moved_by(records, all + rounds * 512) <= 10 * rounds * row_bytes);
  const auto scatters = [](Array& a) {
    const Array at = eval(arange(512) * 7);
    for (dim_t i = 0; i < rounds; ++i) put(a, at, take(a, at) + 1);
    return std::vector<Array>();
  };
  BOOST_TEST(bytes_moved_by(scatters, all + rounds * 512) <= 10 * rounds * row_bytes);
  const auto rewrites = [](Array& a) {
    std::vector<Array> kept;
    for (dim_t i = 0; i < rounds; ++i) {
      kept.emplace_back(a(i));
      a += 1;
      kept.emplace_back(a({}, i));
      a(a > 4) = 0;
    }
    return kept;
  };
  BOOST_TEST(bytes_moved_by(rewrites, 2 * all) <= 2 * rounds * 512 * row_bytes);
}

BOOST_AUTO_TEST_CASE(a_generated_value_is_stored_once_drawing_it_again_triples_the_work) {
  const auto is_stored = [](dim_t times) {
    const Array costly = exp(sin(log(arange(1, line_length * 2, f64))));
    return explain(costly * reshape(arange(times, f64), {times, 1})).kernels.size() == 2;
  };
  BOOST_TEST(!is_stored(2));
  BOOST_TEST(is_stored(6));
}

BOOST_AUTO_TEST_CASE(views_and_cheap_uses_of_a_stored_temporary_are_not_stored_again) {
  const Array a = stored_grid();
  const auto differences = [](const Array& x) { return x({1, end}) - x({0, -1}); };
  const auto stores_in = [](const Array& result) {
    std::size_t count = 0;
    for (const Plan::Kernel& kernel : explain(result).kernels) count += kernel.outputs.size();
    return count;
  };
  const Array costly = sqrt(exp(a * 0) + 3);
  const Array of_row = differences(costly) * costly(0);
  BOOST_TEST(stores_in(of_row) == 2U);
  BOOST_TEST(stores_in(differences(costly) + differences(transpose(costly))) == 2U);
  BOOST_TEST(stores_in(differences(costly) + differences(costly * a)) == 2U);
  BOOST_TEST(holds(max(differences(costly * a) + of_row), f64, {2 * side}));
}

BOOST_AUTO_TEST_CASE(explain_shows_the_work_that_is_repeated) {
  const Array a = stored_grid();
  BOOST_TEST(explain(exp(a) + 1).kernels.at(0).repeats.empty());
  const Plan broadcast = explain(a * (a(0) + 1));
  BOOST_TEST_REQUIRE(broadcast.kernels.at(0).repeats.size() == 1U);
  BOOST_TEST(broadcast.kernels[0].repeats[0].times == side);

  const Array shifted = a - 1;
  const Plan shared = explain(shifted / sum(shifted));
  BOOST_TEST_REQUIRE(shared.kernels.at(1).repeats.size() == 1U);
  const Plan::Repeat& repeat = shared.kernels[1].repeats[0];
  BOOST_TEST((repeat.shape == a.shape() && repeat.times == 1 && repeat.total_times == 2));
  BOOST_TEST(repeat.also_in == std::vector<dim_t>{0});
  std::ostringstream text;
  text << shared;
  BOOST_TEST(text.str().find("repeats subtract f64 (1024, 1024): 1 times, and 2 with kernel 0") !=
             std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
