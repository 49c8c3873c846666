// `while_loop` with an element-wise condition and step, which is one kernel.
#include <thread>

#include "test/support/counted.hpp"
#include "test/support/files.hpp"
#include "test/support/loops.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(while_kernels)

namespace {

const Loops real(false);
constexpr dim_t forever = std::numeric_limits<dim_t>::max();

// What is left of each element, and the halvings that it took.
Arrays halved(const Loops& loops, const Array& a, dim_t max_steps) {
  return loops.while_loop([](const Arrays& s) { return s[0] != 0; },
                          [](const Arrays& s) { return Arrays{s[0] >> 1, s[1] + 1}; },
                          {a, zeros({}, i32)}, max_steps);
}

Arrays escape_times(const Loops& loops, dim_t rows, dim_t columns) {
  const Array re = eval(linspace(-2, 0.6, columns));
  const Array im = eval(linspace(-1.2, 1.2, rows))({}, newaxis);
  return loops.while_loop([](const Arrays& z) { return square(z[0]) + square(z[1]) <= 4; },
                          [&](const Arrays& z) {
                            return Arrays{square(z[0]) - square(z[1]) + re, 2 * z[0] * z[1] + im,
                                          z[2] + 1};
                          },
                          {zeros({}), zeros({}), zeros({}, u8)}, 40);
}

}  // namespace

BOOST_AUTO_TEST_CASE(each_element_stops_by_itself) {
  const auto [rest, count] =
      while_loop([](const auto& s) { return std::get<0>(s) != 0; },
                 [](const auto& s) { return std::tuple{std::get<0>(s) >> 1, std::get<1>(s) + 1}; },
                 std::tuple{array({0, 1, 5, 1000}), zeros({}, i32)}, forever);
  BOOST_TEST(holds(count, i32, {4}, {0, 1, 3, 10}));
  BOOST_TEST(holds(rest, i32, {4}, {0, 0, 0, 0}));
}

BOOST_AUTO_TEST_CASE(the_limit_is_exact) {
  const Array a = array({0, 1, 5, -1});
  for (const dim_t limit : {0, 1, 2, 3, 4, 63, 64, 65, 1023, 1025, 70'001}) {
    const auto most = static_cast<long double>(limit);
    BOOST_TEST(holds(halved(real, a, limit)[1], i32, {4},
                     {0, std::min(most, 1.L), std::min(most, 3.L), most}));
  }
}

BOOST_AUTO_TEST_CASE(a_condition_that_starts_false_gives_the_initial_state,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const Array init = to_array(special_values(f32));
  const auto never = [](const Array& s) { return s < s; };
  BOOST_TEST(same_bits(while_loop(never, [](const Array& s) { return s + 1; }, init, 9), init));
  BOOST_TEST(holds(halved(real, zeros({0, 3}, i32), forever)[1], i32, {0, 3}, {}));
}

BOOST_AUTO_TEST_CASE(uneven_work_on_any_threads) {
  const auto program = [](const Loops& loops) { return escape_times(loops, 203, 301); };
  const std::vector<Host> expected = plain_results(program);
  for (const int count : {1, 3}) {
    const ScopedThreads team(count);
    BOOST_TEST(same_bits(program(real), expected));
  }
}

BOOST_AUTO_TEST_CASE(lengths_around_the_vector_widths) {
  for (const dim_t length : {1, 2, 7, 8, 9, 31, 33, 65, 1025}) {
    BOOST_TEST_INFO(length);
    BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
      return halved(loops, to_array(uniform_data(i32, {length}, 1, 1, 5000)), forever);
    }));
  }
}

// A lane past the end that held 0 would never stop.
BOOST_AUTO_TEST_CASE(only_real_elements_keep_the_loop_going,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const Array grown = while_loop([](const Array& s) { return s < 100; },
                                 [](const Array& s) { return s * 2; }, array({1, 3, 200}), forever);
  BOOST_TEST(holds(grown, i32, {128, 192, 200}));
}

BOOST_AUTO_TEST_CASE(every_type_keeps_its_bits_and_rounds_at_each_step) {
  BOOST_TEST(matches_plain_loops([](const Loops& loops) {
    Arrays init{to_array(uniform_data(i8, {70}, 1, 0, 9))};
    for (const DType type : real_types) {
      init.push_back(to_array(special_data(type, {70}, 2)));
      init.push_back(is_floating(type) ? noise({70}, 3, type)
                                       : to_array(random_bits(type, {70}, 3)));
    }
    const auto step = [](const Arrays& s) {
      Arrays next{s[0] - 1};
      for (std::size_t i = 1; i < s.size(); i += 2) {
        const Array &a = s[i], &b = s[i + 1];
        next.push_back(where(s[0] == 5, b, a));
        next.push_back(b.dtype() == boolean ? !b : b * b - b);
      }
      return next;
    };
    return loops.while_loop([](const Arrays& s) { return s[0] > 0; }, step, init, 7);
  }));
}

BOOST_AUTO_TEST_CASE(conditions_of_every_shape, *skip_if(on_opencl, "each is a new kernel")) {
  for (const Shape& shape : {Shape{}, Shape{6, 1}, Shape{11}, Shape{2, 6, 11}}) {
    BOOST_TEST_INFO(shape);
    BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
      const Array ends = to_array(uniform_data(i32, shape, 1, 2, 9));
      return loops.while_loop([&](const Arrays& s) { return s[0] < ends; },
                              [](const Arrays& s) { return Arrays{s[0] + 1, s[1] * s[1] - 1}; },
                              {zeros({}, i32), noise({6, 11}, 2)}, 100);
    }));
  }
}

BOOST_AUTO_TEST_CASE(conditions_and_steps_that_ignore_the_state,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const std::vector<Condition> conditions{[](const Arrays&) { return ones({}, boolean); },
                                          [](const Arrays&) { return arange(9) % 2 == 0; },
                                          [](const Arrays& s) { return s[2]; }};
  for (const Condition& condition : conditions) {
    BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
      return loops.while_loop(
          condition, [](const Arrays& s) { return Arrays{s[1], s[0], s[2], ones({9})}; },
          {noise({9}, 1), noise({9}, 2), noise({9}, 3) > 0, noise({9}, 4)}, 3);
    }));
  }
}

BOOST_AUTO_TEST_CASE(a_table_is_followed_inside_the_kernel) {
  const auto program = [](const Loops& loops) {
    const Array parents = eval(floor_divide(arange(200) * 2, 3));
    const auto step = [&](const Arrays& s) {
      return Arrays{take(parents, clip(s[0], 0, 199)), s[1] + s[0]};
    };
    return loops.while_loop([](const Arrays& s) { return s[0] > 0; }, step,
                            {arange(200), zeros({}, i64)}, forever);
  };
  BOOST_TEST(!is_replayed(program(real)));
  BOOST_TEST(matches_plain_loops(program));
}

BOOST_AUTO_TEST_CASE(it_is_one_kernel_that_runs_once) {
  const Arrays state = escape_times(real, 203, 301);
  BOOST_TEST(explain(state).kernels.size() == 1U);
  BOOST_TEST(!is_replayed(state));
  eval(state[2]);
  BOOST_TEST(elements_run_by([&] { eval(state); }) == 0);
}

BOOST_AUTO_TEST_CASE(state_that_is_let_go_takes_no_memory) {
  const Array counts = escape_times(real, 203, 301)[2];
  BOOST_TEST(explain(counts).peak_bytes < 2 * counts.size());
}

BOOST_AUTO_TEST_CASE(a_result_may_be_reduced_sliced_and_streamed,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const Host data = uniform_data(i32, {100'000}, 1, 0, 1e6);
  const Host expected =
      plain_results([&](const Loops& loops) { return halved(loops, to_array(data), forever); })[1];
  const auto counts = [&] { return halved(real, in_file(data), forever)[1]; };
  BOOST_TEST(same_bits(saved_within(counts(), 128 << 10), expected));
  BOOST_TEST(same_bits(saved_within(sum(counts()), 128 << 10), to_host(sum(to_array(expected)))));
  BOOST_TEST(counts()(77'777).item<double>() == expected.value(77'777));
}

BOOST_AUTO_TEST_CASE(one_element_of_a_huge_loop_costs_one_element,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const Array counts = halved(real, arange(dim_t{1} << 40), forever)[1];
  BOOST_TEST(counts(dim_t{1} << 35).item<int>() == 36);
}

BOOST_AUTO_TEST_CASE(a_loop_that_never_ends_reports_progress_and_is_stopped) {
  // With one element, with one endless lane among many, and with all of them endless.
  for (const auto& [size, endless] : {std::pair{1, 1}, {100'000, 1}, {100'000, 100'000}}) {
    const ScopedThreads team(3);
    const Array start = eval(where(arange(size) < size - endless, 5, -1).astype(i32));
    const Arrays state = halved(real, start, forever);
    std::stop_source source;
    int reports = 0;
    const auto count = [&](Progress progress) {
      BOOST_TEST(progress.done <= progress.total);
      if (++reports == 4) source.request_stop();
    };
    CHECK_THROWS(Cancelled, (eval(state, {source.get_token(), count})), "stopped");
    BOOST_TEST(start(-1).item<int>() == -1);
    BOOST_TEST(halved(real, start, 9)[1](-1).item<int>() == 9);
  }
}

BOOST_AUTO_TEST_CASE(another_thread_or_an_exception_stops_it) {
  const Arrays state = halved(real, array({0, 1, 5, -1}), forever);
  std::stop_source source;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    source.request_stop();
  });
  CHECK_THROWS(Cancelled, (eval(state, {.stop = source.get_token()})), "stopped");
  const auto give_up = [reports = 0](Progress) mutable {
    if (++reports == 3) throw std::range_error("enough");
  };
  CHECK_THROWS(std::range_error, (eval(state, {.progress = give_up})), "enough");
}

BOOST_AUTO_TEST_CASE(a_stopped_loop_starts_again_from_its_initial_state) {
  constexpr dim_t size = 20'000, steps = 2000;
  // Nothing else holds the start, so the result may take its place.
  const Array counted =
      while_loop([](const Array& s) { return s >= 0; }, [](const Array& s) { return s + 1; },
                 eval(arange(size, i32)), steps);
  eval_hindered({counted}, 0, 2);
  BOOST_TEST(all(counted == arange(size, i32) + steps).item<bool>());
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
