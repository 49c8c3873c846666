// What a traced function may not do, and that a trace which fails leaves nothing behind.
#include <thread>

#include "test/support/loops.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_FIXTURE_TEST_SUITE(trace_errors, TempFolder)

namespace {

using Function = std::function<Array(const Array&)>;
using Tracer = std::function<Array(const Function&)>;

constexpr const char* traced = "inside a function given to";

Array start() { return array({1.F, 2.F}); }
Array always(const Array& s) { return s == s; }

Array scan_of(const Function& f, const Array& init = start()) {
  return scan([&](const Array& c, const Array&) { return std::pair{f(c), c}; }, init, ones({1}))
      .first;
}

// Each applies a function once to `start()`.
const std::vector<Tracer> tracers{
    [](const Function& f) { return scan_of(f); },
    [](const Function& f) { return while_loop(always, f, start(), 1); },
    [](const Function& f) { return compile(f)(start()); },
    [](const Function& f) {
      return compile([&](const Array& a) { return scan_of(f, a); })(start());
    }};

Array twice(const Array& a) { return a * 2; }

}  // namespace

BOOST_AUTO_TEST_CASE(a_step_must_keep_its_state_as_it_is) {
  const dim_t launches = stats().launches;
  for (const Tracer& loop : std::span(tracers).first(2)) {
    CHECK_REJECTS(loop([](const Array& s) { return s.astype(f64); }), "f32", "f64", "astype");
    CHECK_REJECTS(loop([](const Array& s) { return concat({s, s}); }), "(2)", "(4)");
    // It would grow for ever.
    CHECK_REJECTS(loop([](const Array& s) { return s(newaxis); }), "shape");
  }
  CHECK_REJECTS(scan_of([](const Array& s) { return sum(s); }), "(2)", "()");
  const Loops real(false);
  const auto longer = [](const Arrays& s) { return Arrays{s[0], s[0]}; };
  CHECK_REJECTS(real.while_loop([](const Arrays& s) { return s[0] > 0; }, longer, {start()}, 1),
                "while_loop");
  CHECK_REJECTS(real.scan([&](const Arrays& c, const Arrays&) { return Scanned{longer(c), {}}; },
                          {start()}, {start()}),
                "scan");
  const auto regroup = [](const std::vector<Arrays>& s) { return std::vector{s[1], s[0]}; };
  CHECK_REJECTS((while_loop([](const auto&) { return ones({}, boolean); }, regroup,
                            std::vector<Arrays>{{start()}, {}}, 1)),
                "while_loop");
  BOOST_TEST(stats().launches == launches);
}

BOOST_AUTO_TEST_CASE(xs_must_have_the_axis_and_one_length) {
  const auto over = [](const Arrays& xs, dim_t axis) {
    const auto step = [](const Arrays& c, const Arrays&) { return Scanned{c, c}; };
    return Loops(false).scan(step, {ones({})}, xs, {axis});
  };
  CHECK_REJECTS((over({ones({3}), ones({4})}, 0)), "scan", "3", "4");
  CHECK_REJECTS((over({ones({1}), ones({4})}, 0)), "scan", "1", "4");
  CHECK_REJECTS(over({ones({3})}, 1), "scan", "axis");
  CHECK_REJECTS(over({ones({3})}, -2), "scan", "axis");
  CHECK_REJECTS(over({ones({})}, 0), "scan", "axis");
  CHECK_REJECTS(over({}, 0), "scan", "arange");
  // An output without axes cannot be stacked on the second.
  CHECK_REJECTS((over({ones({3, 4})}, 1)), "scan", "axis");
}

BOOST_AUTO_TEST_CASE(a_while_loop_needs_a_fitting_condition_and_limit) {
  CHECK_REJECTS(while_loop(always, twice, start(), -1), "while_loop", "max_steps", "-1");
  CHECK_REJECTS(while_loop([](const Array&) { return ones({3}, boolean); }, twice, start(), 1),
                "while_loop", "(2)", "(3)");
}

BOOST_AUTO_TEST_CASE(too_many_results_are_refused) {
  const auto step = [](const Arrays& c, const Arrays&) { return Scanned{c, c}; };
  CHECK_REJECTS(Loops(false).scan(step, Arrays(129, start()), {start()}), "scan", "253");
}

BOOST_AUTO_TEST_CASE(no_element_can_be_read_while_tracing) {
  const Array captured = start();
  const std::vector<std::function<void(const Array&)>> reads{
      [](const Array& a) { (void)a(0).item<float>(); },
      [](const Array& a) { (void)a.to_vector<float>(); },
      [](const Array& a) {
        std::array<float, 2> out{};
        a.copy_to<float>(out);
      },
      [](const Array& a) { std::ostringstream() << a; },
      [&](const Array& a) { save_npy(file("a.npy"), a); },
      [&](const Array&) { (void)captured(0).item<float>(); }};
  for (std::size_t i = 0; i < reads.size(); ++i) {
    for (const Tracer& tracer : tracers) {
      BOOST_TEST_INFO("read " << i);
      CHECK_REJECTS(tracer([&](const Array& a) { return reads[i](a + 1), a; }), traced);
    }
  }
  BOOST_TEST(std::filesystem::is_empty(path()));
  CHECK_REJECTS(while_loop([](const Array& s) { return full({}, s(0).item<bool>(), boolean); },
                           twice, start(), 1),
                "item", traced, "where");
  CHECK_REJECTS(scan_of([](const Array& a) { return a + sum(a(a > 0)); }), traced, "where");
}

BOOST_AUTO_TEST_CASE(eval_does_nothing_to_a_traced_array) {
  for (const Tracer& tracer : tracers)
    BOOST_TEST(holds(tracer([](const Array& a) { return eval(twice(a)); }), f32, {2, 4}));
}

BOOST_AUTO_TEST_CASE(a_captured_generator_cannot_be_drawn_from) {
  random::Generator rng(1);
  for (const Tracer& tracer : tracers)
    CHECK_REJECTS(tracer([&](const Array& a) { return a + rng.uniform({2}); }), "generator");
  // Each step would get the same draw.
  const auto g = compile([](random::Generator& passed) {
    return scan_of([&](const Array& a) { return a + passed.uniform({2}); });
  });
  CHECK_REJECTS(g(rng), "generator");
  const auto replaces = compile([](random::Generator& passed) {
    passed = random::Generator(9);
    return passed.uniform({2});
  });
  CHECK_REJECTS(replaces(rng), "replaced a generator");
  BOOST_TEST(rng.offset() == 0U);
}

BOOST_AUTO_TEST_CASE(an_exception_leaves_no_trace_behind) {
  const auto fails = [](const Array& a) -> Array {
    const Array captured = eval(arange(1 << 16, f32));
    const Array unused = a(0) * captured;
    throw std::range_error("enough");
  };
  const dim_t bytes = stats().live_bytes;
  for (const Tracer& tracer : tracers) {
    CHECK_THROWS(std::range_error, tracer(fails), "enough");
    BOOST_TEST(stats().live_bytes == bytes);
    BOOST_TEST(start()(1).item<int>() == 2);
    // An outer trace goes on after it has caught the failure of an inner one.
    const auto recovers = [&](const Array& a) {
      CHECK_THROWS(std::range_error, scan_of(fails, a), "enough");
      return twice(a);
    };
    BOOST_TEST(holds(tracer(recovers), f32, {2, 4}));
  }
}

BOOST_AUTO_TEST_CASE(a_failed_call_changes_no_argument_and_is_traced_again) {
  bool fails = true;
  const auto g = compile([&](const Array& a, random::Generator& rng) {
    rng.skip(3);
    if (fails) throw std::range_error("enough");
    return twice(a);
  });
  Array a = start();
  random::Generator rng(1);
  CHECK_THROWS(std::range_error, g(std::move(a), rng), "enough");
  BOOST_TEST(rng.offset() == 0U);
  fails = false;
  BOOST_TEST(holds(g(a, rng), f32, {2, 4}));
  BOOST_TEST(rng.offset() == 3U);
}

BOOST_AUTO_TEST_CASE(a_traced_array_that_escapes_has_no_elements) {
  for (const Tracer& tracer : tracers) {
    Array escaped;
    BOOST_TEST(holds(tracer([&](const Array& a) { return escaped = twice(a); }), f32, {2, 4}));
    CHECK_REJECTS(escaped.to_vector<float>(), traced);
    CHECK_REJECTS(eval(escaped + 1), traced);
    CHECK_REJECTS(explain(escaped), traced);
    CHECK_REJECTS(eval(compile(twice)(escaped)), traced);
    CHECK_REJECTS(eval(scan_of(twice, escaped)), traced);
    for (const Tracer& later : tracers)
      CHECK_REJECTS(eval(later([&](const Array& a) { return a + escaped; })), traced);
  }
  // From an inner trace into the one around it.
  const auto leaks = [](const Array& a) {
    Array inner;
    (void)scan_of([&](const Array& c) { return inner = twice(c); }, a);
    return inner;
  };
  for (const Tracer& tracer : tracers) CHECK_REJECTS(eval(tracer(leaks)), traced);
}

BOOST_AUTO_TEST_CASE(a_trace_concerns_only_its_own_thread) {
  const Array shared = start();
  float seen = 0;
  Verdict refused = false;
  const auto g = compile([&](const Array& a) {
    std::jthread([&] {
      seen = shared(1).item<float>();
      refused = throws(typeid(UsageError), [&] { (void)a.to_vector<float>(); }, {traced});
    }).join();
    return twice(a);
  });
  BOOST_TEST(holds(g(shared), f32, {2, 4}));
  BOOST_TEST(seen == 2);
  BOOST_TEST(refused);
}

BOOST_AUTO_TEST_CASE(a_compiled_function_may_call_itself_with_other_shapes) {
  Function halves;
  const auto g = compile(
      [&](const Array& a) { return a.size() == 1 ? a : halves(a({0, end, 2}) + a({1, end, 2})); });
  halves = [&](const Array& a) { return g(a); };
  BOOST_TEST(holds(g(arange(8)), i64, {28}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
