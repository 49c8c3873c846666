// `scan` and `while_loop` with steps that are not element-wise, which are planned once and
// replayed.
#include <thread>

#include "test/support/counted.hpp"
#include "test/support/files.hpp"
#include "test/support/loops.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(replayed_loops)

namespace {

const Loops real(false);
constexpr dim_t forever = std::numeric_limits<dim_t>::max();

Scanned diffuse(const Arrays& c, const Arrays& x) {
  Array u = c[0];
  u({1, -1}) = (u({0, -2}) + u({2, end})) * 0.5 + x[0]({1, -1});
  return {{u}, {u}};
}

// Smooths until no element changes by more than the tolerance. Gives the line, its change and a
// count.
Arrays relaxed(const Loops& loops, const Array& start, double tolerance, dim_t max_steps) {
  const auto step = [](const Arrays& s) {
    Array u = s[0];
    u({1, -1}) = (u({0, -2}) + u({2, end})) * 0.5;
    return Arrays{u, max(abs(u - s[0])), s[2] + 1};
  };
  return loops.while_loop([&](const Arrays& s) { return s[1] > tolerance; }, step,
                          {start, full({}, infinity, f32), zeros({}, i64)}, max_steps);
}

}  // namespace

BOOST_AUTO_TEST_CASE(along_every_axis_in_both_directions) {
  for (const dim_t axis : {0, 1, 2, -2}) {
    for (const bool reverse : {false, true}) {
      if (on_opencl() && !(axis == 1 && reverse)) continue;
      BOOST_TEST_INFO("axis " << axis << (reverse ? ", reversed" : ""));
      BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
        return loops.scan(diffuse, {noise({7, 7}, 1)}, {noise({7, 7, 7}, 2)}, {axis, reverse})
            .all();
      }));
    }
  }
}

BOOST_AUTO_TEST_CASE(each_kind_of_step, *skip_if(on_opencl, "each is several new kernels")) {
  using A = const Arrays&;
  const std::vector<ScanStep> steps{
      [](A c, A x) { return Scanned{{c[0] / sum(abs(c[0])) + x[0], c[1]}, {argmax(c[0])}}; },
      [](A c, A x) { return Scanned{{tanh(matmul(c[0], c[1]) + x[0]), c[1]}, {c[0](0)}}; },
      [](A c, A x) { return Scanned{{c[1], transpose(c[0]) + x[0]}, {c[0], c[1], c[0]}}; },
      [](A c, A x) { return Scanned{{transpose(c[1]), flip(c[0])}, {x[0], x[0](2)}}; },
      [](A c, A x) { return Scanned{{roll(c[0], 1) + x[0], cumsum(x[0], 1)}, {c[1]}}; },
      [](A c, A x) { return Scanned{{x[0], x[0]}, {concat({c[0], c[1](0, newaxis)})}}; },
      [](A c, A x) {
        const Array both = softmax(c[0] + x[0]);
        return Scanned{{both, both}, {both, c[1], ones({2}, u8)}};
      },
      [](A c, A x) {
        Array marked = c[0];
        marked(0) = c[1](-1);
        marked(marked > 0.5) = x[0];
        put(marked, argmin(x[0]), 3);
        return Scanned{{marked, c[0]}, {take(c[1], argmax(x[0], 0), 0)}};
      },
      [](A c, A x) { return Scanned{{c[0] + sum(x[0]), c[1]}, {}}; }};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const dim_t length : {1, 2, 5}) {
      BOOST_TEST_INFO("step " << i << ", length " << length);
      BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
        const Arrays init{noise({9, 9}, 1), noise({9, 9}, 2)};
        const Arrays results =
            loops.scan(steps[i], init, {noise({length, 9, 9}, 3)}, {.reverse = i % 2 == 1}).all();
        // The loop must not have written over its start.
        return Scanned{results, init}.all();
      }));
    }
  }
}

BOOST_AUTO_TEST_CASE(every_type_keeps_its_bits, *skip_if(on_opencl, "each is a new kernel")) {
  BOOST_TEST(matches_plain_loops([](const Loops& loops) {
    Arrays init;
    Arrays xs;
    for (const DType type : {boolean, i8, u16, f16, bf16, f32, f64}) {
      init.push_back(to_array(special_data(type, {13}, 1)));
      xs.push_back(to_array(special_data(type, {13, 5}, 2)));
    }
    const auto step = [](const Arrays& c, const Arrays& x) {
      Scanned next{{}, c};
      for (std::size_t i = 0; i < c.size(); ++i)
        next.carry.push_back(concat({c[i]({3, end}), x[i]({0, 3})}));
      return next;
    };
    return loops.scan(step, init, xs, {.axis = 1}).all();
  }));
}

BOOST_AUTO_TEST_CASE(operands_may_be_views_pending_borrowed_or_in_files,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const Host data = uniform_data(f32, {12, 12}, 1);
  const std::vector<std::function<Array()>> operands{
      [&] { return transpose(to_array(data)); },
      [&] { return to_array(data)({{}, {}, -2}); },
      [&] { return broadcast_to(to_array(data)(3), {4, 12}); },
      [&] { return exp(to_array(data)); },
      [&] { return borrowed(data, -1); },
      [&] { return in_file(data); }};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    BOOST_TEST_INFO("operand " << i);
    BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
      const Array a = operands[i]();
      const auto step = [&](const Arrays& c, const Arrays& x) { return diffuse({c[0] * a(1)}, x); };
      return Scanned{loops.scan(step, {a(0)}, {a}).all(), {a}}.all();
    }));
  }
}

BOOST_AUTO_TEST_CASE(empty_axes_and_a_start_that_broadcasts,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const Array init = noise({7}, 1);
  const Scanned none = real.scan(diffuse, {init}, {zeros({0, 7})});
  BOOST_TEST(same_bits(none.carry[0], init));
  BOOST_TEST(holds(none.ys[0], f32, {0, 7}, {}));
  BOOST_TEST(same_bits(relaxed(real, init, infinity, forever)[0], init));
  BOOST_TEST(same_bits(relaxed(real, init, 0, 0)[0], init));

  // The sum sees the start as it is once broadcast.
  const auto step = [](const Array& c, const Array& x) { return std::pair{c + x, sum(c)}; };
  BOOST_TEST(holds(scan(step, ones({}), ones({3, 4})).second, f32, {4, 8, 12}));
  BOOST_TEST(holds(scan(step, ones({}), ones({3, 0})).second, f32, {0, 0, 0}));
}

BOOST_AUTO_TEST_CASE(a_condition_without_axes_stops_all) {
  for (const dim_t limit : {dim_t{1}, dim_t{4}, forever}) {
    BOOST_TEST(matches_plain_loops(
        [&](const Loops& loops) { return relaxed(loops, noise({7}, 1), 1e-3, limit); }));
  }
}

BOOST_AUTO_TEST_CASE(rows_stop_by_themselves_and_may_start_again,
                     *skip_if(on_opencl, "each is several new kernels")) {
  BOOST_TEST(matches_plain_loops([](const Loops& loops) {
    return loops.while_loop(
        [](const Arrays& s) { return sum(abs(s[0]), {.axis = 1, .keepdims = true}) > 0.1; },
        [](const Arrays& s) { return Arrays{square(roll(s[0], 1, 1)), s[1] + 1}; },
        {noise({6, 5}, 1), zeros({}, i32)}, 50);
  }));
  // An element that has stopped goes on when its neighbour changes.
  BOOST_TEST(matches_plain_loops([](const Loops& loops) {
    return loops.while_loop([](const Arrays& s) { return s[0] < roll(s[0], 1); },
                            [](const Arrays& s) { return Arrays{s[0] + 1}; },
                            {array({4, 0, 0, 0, 0, 0})}, forever);
  }));
}

BOOST_AUTO_TEST_CASE(loops_nest, *skip_if(on_opencl, "each is several new kernels")) {
  // A Gauss-Seidel sweep: a scan over rows whose step scans along the row.
  const auto sweep = [](const Loops& loops, const Array& grid) {
    const auto along = [](const Arrays& left, const Arrays& x) {
      const Array next = (left[0] + x[0] + x[1]) * 0.25;
      return Scanned{{next}, {next}};
    };
    const auto down = [&](const Arrays& above, const Arrays& row) {
      const Arrays next = loops.scan(along, {row[0](0)}, {above[0], row[0]}).ys;
      return Scanned{next, next};
    };
    return loops.scan(down, {grid(0)}, {grid}).ys[0];
  };
  BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
    return loops.while_loop([](const Arrays& s) { return max(abs(s[0])) > 0.05; },
                            [&](const Arrays& s) { return Arrays{sweep(loops, s[0])}; },
                            {noise({5, 6}, 1)}, 9);
  }));
  // The inner loops capture what the outer one traces.
  BOOST_TEST(matches_plain_loops([](const Loops& loops) {
    const auto step = [&](const Arrays& c, const Arrays& x) {
      const Arrays grown =
          loops.while_loop([&](const Arrays& s) { return s[0] < x[0] + 3; },
                           [&](const Arrays& s) { return Arrays{s[0] + c[0]}; }, {abs(x[0])}, 20);
      return Scanned{{grown[0] / 8}, relaxed(loops, grown[0], 0.05, 10)};
    };
    return loops.scan(step, {ones({7})}, {noise({4, 7}, 1)}).all();
  }));
}

BOOST_AUTO_TEST_CASE(the_step_is_planned_once_and_takes_no_memory_for_each_round) {
  const auto cost_of = [](dim_t steps) {
    const Array start = noise({7}, 1), xs = noise({steps, 7}, 2);
    const dim_t plans = stats().plans;
    const dim_t bytes = peak_bytes_of([&] {
      eval(relaxed(real, start, -1, steps));
      const Array last = real.scan(diffuse, {start}, {xs}).carry[0];
      eval(last);
    });
    return std::pair{stats().plans - plans, bytes};
  };
  const auto [few_plans, few_bytes] = cost_of(10);
  const auto [many_plans, many_bytes] = cost_of(1000);
  BOOST_TEST(many_plans <= few_plans);
  BOOST_TEST(many_bytes <= few_bytes + 4096);
}

BOOST_AUTO_TEST_CASE(it_is_lazy_shown_by_explain_and_run_once) {
  const Array start = noise({7}, 1), xs = noise({5, 7}, 2);
  const dim_t launches = stats().launches;
  const Arrays state = relaxed(real, start, 1e-3, 100);
  const Scanned scanned = real.scan(diffuse, {start}, {xs});
  std::ostringstream text;
  text << explain({state[0], scanned.ys[0]});
  BOOST_TEST(stats().launches == launches);
  BOOST_TEST((is_replayed(state) && is_replayed(scanned.ys)));
  BOOST_TEST(text.str().find("while_loop") != std::string::npos, text.str());
  BOOST_TEST(text.str().find("scan") != std::string::npos, text.str());
  eval({state[2], scanned.ys[0]});
  BOOST_TEST(elements_run_by([&] { eval({state[0], state[1], scanned.carry[0]}); }) == 0);
}

BOOST_AUTO_TEST_CASE(a_loop_that_never_ends_reports_progress_and_is_stopped) {
  const Array start = noise({7}, 1);
  const Host before = to_host(start);
  const auto once = [&](const Transform& step) {
    return real.while_loop([](const Arrays& s) { return sum(s[0]) < 99; }, step, {start}, 1);
  };
  // Endless itself, around an endless replay, and around an endless kernel.
  const std::vector<Arrays> states{
      relaxed(real, start, -1, forever),
      once([](const Arrays& s) { return Arrays{relaxed(real, s[0], -1, forever)[0]}; }),
      once([](const Arrays& s) {
        return Arrays{while_loop([](const Array& a) { return a < 9; },
                                 [](const Array& a) { return -a; }, s[0], forever)};
      })};
  for (const Arrays& state : std::span(states).first(on_opencl() ? 1 : 3)) {
    std::stop_source source;
    int reports = 0;
    const auto count = [&, id = std::this_thread::get_id()](Progress progress) {
      BOOST_TEST((progress.done <= progress.total && std::this_thread::get_id() == id));
      if (++reports == 4) source.request_stop();
    };
    CHECK_THROWS(Cancelled, (eval(state, {source.get_token(), count})), "stopped");
    std::stop_source other;
    const std::jthread stopper([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      other.request_stop();
    });
    CHECK_THROWS(Cancelled, (eval(state, {.stop = other.get_token()})), "stopped");
  }
  BOOST_TEST(same_bits(start, before));
}

BOOST_AUTO_TEST_CASE(a_stopped_loop_starts_again_from_its_initial_state,
                     *skip_if(on_opencl, "its steps are slow there")) {
  constexpr dim_t size = 20'000, steps = 2000;
  const auto step = [](Array s) {
    s({1, end}) += 1;
    return s;
  };
  const Array counted =
      while_loop([](const Array& s) { return s(0) == 0; }, step, eval(arange(size, i32)), steps);
  eval_hindered({counted}, 0, 2);
  BOOST_TEST(holds(counted({0, 3}), i32, {0, steps + 1, steps + 2}));
}

BOOST_AUTO_TEST_CASE(operands_and_temporaries_must_fit_in_memory,
                     *skip_if(on_opencl, "the limit is on the CPU's memory")) {
  constexpr dim_t size = 1 << 18;
  const Array total = relaxed(real, arange(size, f32), -1, 3)[2];
  CHECK_THROWS(ResourceError, (eval(total, {.memory_limit = size})), "loop", "memory_limit");
  BOOST_TEST(total.item<dim_t>() == 3);

  // Only the step has a large array.
  const auto step = [](const Array& c, const Array& x) {
    const Array wide = cumsum(arange(size) + c);
    return std::pair{max(wide - flip(wide)) % 7 + x, c};
  };
  const Array last = scan(step, zeros({}, i64), arange(3)).first;
  BOOST_TEST(peak_bytes_of([&] { eval_hindered({last}, size, 1000); }) <= size);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
