// `compile`: the function's own results, from one trace for each signature.
#include <cmath>
#include <future>
#include <thread>

#include "test/support/counted.hpp"
#include "test/support/files.hpp"
#include "test/support/loops.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(compiled)

namespace {

// Compiles the function, and counts its traces.
template <class F>
auto counting(std::atomic<int>& traces, F function) {
  return compile([&traces, function](auto&&... arguments) {
    ++traces;
    return function(arguments...);
  });
}

Array scaled(const Array& a, const Operand& k) { return a * k; }

Array stepped(Array u) {
  u({1, -1}) = (u({0, -2}) + u({2, end})) * 0.5;
  u(0) = u(1);
  u(-1) = 1;
  return u;
}

bool compiles_slowly() { return on_opencl() || on_llvm(); }

}  // namespace

BOOST_AUTO_TEST_CASE(each_signature_is_traced_once, *skip_if(on_opencl, "each is a new kernel")) {
  std::atomic<int> traces = 0;
  const auto average = counting(traces, [](const Array& x) { return sum(x) / x.size(); });
  BOOST_TEST(traces == 0);
  for (int round = 0; round < 2; ++round) {
    BOOST_TEST(holds(average(array({2.F, 4.F})), f32, {}, {3}));
    BOOST_TEST(holds(average(array({3.F, 6.F, 9.F})), f32, {}, {6}));
    BOOST_TEST(holds(average(array({{1.F, 2.F}})), f32, {}, {1.5}));
    BOOST_TEST(holds(average(array({5, 6})), f64, {}, {5.5}));
    BOOST_TEST(traces == 4);
  }
  const auto same = average;  // NOLINT(performance-unnecessary-copy-initialization)
  const Array four = array({1.F, 2.F, 3.F, 8.F});
  BOOST_TEST(holds(same(four({3, 0, -2})), f32, {}, {5}));
  BOOST_TEST(holds(same(arange(2, f32)), f32, {}, {0.5}));
  BOOST_TEST(traces == 4);
}

BOOST_AUTO_TEST_CASE(each_device_has_its_own_trace,
                     *skip_unless(on_opencl, "it takes two devices")) {
  std::atomic<int> traces = 0;
  const auto g = counting(traces, scaled);
  const Array a = array({1.F, 2.F});
  for (const Device device : {a.device(), Device::cpu(), a.device()}) {
    const Array result = g(a.to(device), 3);
    BOOST_TEST((result.device() == device));
    BOOST_TEST(holds(result, f32, {3, 6}));
  }
  BOOST_TEST(traces == 2);
}

BOOST_AUTO_TEST_CASE(states_keep_their_structure, *skip_if(on_opencl, "each is a new kernel")) {
  const auto g =
      compile([](const std::vector<Arrays>& groups, const std::pair<Array, Array>& ends) {
        Arrays counts;
        for (const Arrays& group : groups) counts.push_back(ends.first * std::ssize(group));
        return std::tuple{counts, ends.second};
      });
  const Array a = array({1.F, 2.F}), b = array({7});
  // The same arrays, grouped in two ways.
  const auto [even, first] = g(std::vector<Arrays>{{a}, {a}}, std::pair{a, b});
  const auto [uneven, second] = g(std::vector<Arrays>{{}, {a, a}}, std::pair{a, b});
  BOOST_TEST(holds(even.at(1), f32, {1, 2}));
  BOOST_TEST(holds(uneven.at(0), f32, {0, 0}));
  BOOST_TEST(holds(uneven.at(1), f32, {2, 4}));
  BOOST_TEST(holds(second, i32, {7}));
  BOOST_TEST(holds(compile([] { return arange(3); })(), i64, {0, 1, 2}));
}

BOOST_AUTO_TEST_CASE(each_kind_of_function_gives_its_own_bits,
                     *skip_if(compiles_slowly, "each is several new kernels")) {
  using A = const Arrays&;
  const std::vector<Transform> functions{
      [](A s) { return Arrays{s[0] * s[1] + s[0], s[1]}; },
      [](A s) { return Arrays{s[1], s[0]}; },
      [](A s) { return Arrays{transpose(s[1]), flip(s[0]), s[0](2), ones({2}), zeros({0})}; },
      [](A s) {
        const Array both = s[0] - transpose(s[0]);
        return Arrays{both, both, s[1], both(1)};
      },
      [](A s) { return Arrays{stepped(s[0]), s[0] + stepped(stepped(s[1]))}; },
      [](A s) { return Arrays{softmax(matmul(s[0], s[1])), cumsum(s[1], 0) / max(s[0])}; },
      [](A s) { return Arrays{roll(s[0], 1, 0) + pad(s[1]({1, -1}, {1, -1}), 1), s[0]}; },
      [](A s) {
        Array marked = s[0];
        put(marked, argmax(s[1], 1), s[1](0));
        return Arrays{take(s[1], argmin(s[0], 0), 0), marked};
      }};
  for (std::size_t i = 0; i < functions.size(); ++i) {
    BOOST_TEST_INFO("function " << i);
    BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
      const Transform g = loops.compile(functions[i]);
      // Every round's results are kept, so none may share a temporary with a later one.
      Arrays all{to_array(special_data(f32, {9, 9}, 1)), noise({9, 9}, 2)};
      Arrays state = all;
      for (int round = 0; round < 3; ++round) {
        state = g({state[0], state[1]});
        all.insert(all.end(), state.begin(), state.end());
      }
      return Scanned{all, g({all[1], all[1]})}.all();
    }));
    // The same with arguments that are moved in.
    const auto g = compile(functions[i]);
    Arrays moved{noise({9, 9}, 1), noise({9, 9}, 2)};
    Arrays plain{noise({9, 9}, 1), noise({9, 9}, 2)};
    for (int round = 0; round < 4; ++round) {
      moved = g(std::move(moved));
      plain = functions[i](plain);
      moved.resize(2);
    }
    BOOST_TEST_INFO("function " << i);
    BOOST_TEST(same_bits(moved, {to_host(plain[0]), to_host(plain[1])}));
  }
}

BOOST_AUTO_TEST_CASE(a_new_number_traces_nothing) {
  std::atomic<int> traces = 0;
  const auto g = counting(traces, scaled);
  const Array a = to_array(special_values(f32));
  for (const double k : {2.0, 0.1, 1.0, 0.0, -0.0, 1e-50, infinity, not_a_number})
    BOOST_TEST(same_bits(g(a, k), a * k));
  BOOST_TEST(traces == 1);
}

BOOST_AUTO_TEST_CASE(numbers_that_start_equal_stay_apart,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const auto g = compile([](const Array& a, Operand j, Operand k) { return (a * j + k) * 2; });
  const Array a = array({1.F, 2.F});
  BOOST_TEST(holds(g(a, 2, 2), f32, {8, 12}));
  BOOST_TEST(holds(g(a, 3, 5), f32, {16, 22}));
  BOOST_TEST(holds(g(a, a, 5), f32, {12, 18}));
}

BOOST_AUTO_TEST_CASE(numbers_are_weak, *skip_if(on_opencl, "each is a new kernel")) {
  const auto g = compile(scaled);
  for (const DType type : {boolean, i8, u64, f16, f64}) {
    const Array a = to_array(special_values(type));
    BOOST_TEST_INFO_SCOPE(type);
    BOOST_TEST(same_bits(g(a, 3), a * 3));
    BOOST_TEST(same_bits(g(a, 0.1), a * 0.1));
    BOOST_TEST(same_bits(g(a, 0.1F), a * 0.1F));
    BOOST_TEST(same_bits(g(a, true), a * true));
  }
}

BOOST_AUTO_TEST_CASE(an_integer_out_of_range_is_treated_as_it_is_untraced,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const Array a = array_of(i8, {-128, 1, 127});
  const auto g = compile(scaled);
  BOOST_TEST(holds(g(a, 1), i8, {-128, 1, 127}));
  CHECK_REJECTS(g(a, 128), "128", "i8");
  BOOST_TEST(holds(g(a, -1), i8, {-128, -1, -127}));

  const auto below = compile([](const Array& x, Operand k) { return x < k; });
  for (const int k : {1, 300, -300, 127, 257}) BOOST_TEST(same_bits(below(a, k), a < k));
  const auto power = compile([](const Array& x, Operand k) { return pow(x, k); });
  const Array reals = to_array(special_values(f32));
  for (const double k : {2.0, 0.5, 3.0, -1.0, 2.0})
    BOOST_TEST(same_bits(power(reals, k), pow(reals, k)));
}

BOOST_AUTO_TEST_CASE(a_parameter_of_a_number_type_is_part_of_the_signature,
                     *skip_if(on_opencl, "each is a new kernel")) {
  int traces = 0;
  const auto g = compile([&](Operand offset, int count, const Array& a, double gain) {
    ++traces;
    return a({0, count}) * gain + offset;
  });
  const Array a = array({1.F, 2.F, 3.F});
  BOOST_TEST(holds(g(1, 2, a, 2.0), f32, {3, 5}));
  BOOST_TEST(holds(g(2, 2, a, 2.0), f32, {4, 6}));
  BOOST_TEST(traces == 1);
  BOOST_TEST(holds(g(2, 3, a, 2.0), f32, {4, 6, 8}));
  BOOST_TEST(holds(g(2, 3, a, 0.5), f32, {2.5, 3, 3.5}));
  BOOST_TEST(traces == 3);
}

BOOST_AUTO_TEST_CASE(an_auto_parameter_computes_with_its_number_as_cpp_does,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const auto f = [](const Array& x, auto dt, auto n) {
    dt *= 3;
    const Array y = x + dt / 2 * x - (1 - dt) * -dt;
    return n > 0 && n != 1 ? y * (7 / (n - 1)) : y;
  };
  std::atomic<int> traces = 0;
  const auto g = counting(traces, f);
  const auto outer = compile([&](const Array& x, auto dt, auto n) { return g(x, dt * 2, n + 1); });
  const Array x = noise({5}, 1);
  for (const int n : {3, 5, 1, 4, -2, 0}) {
    const double dt = 0.1 * (n + 7);
    BOOST_TEST(same_bits(g(x, dt, n), f(x, dt, n)));
    BOOST_TEST(same_bits(outer(x, dt, n), f(x, dt * 2, n + 1)));
  }
  BOOST_TEST(traces == 3);

  const auto root = counting(traces, [](const Array& a, auto k) { return a * std::sqrt(k); });
  for (const double k : {2.0, 3.0, 2.0}) BOOST_TEST(same_bits(root(x, k), x * std::sqrt(k)));
  BOOST_TEST(traces == 5);
}

BOOST_AUTO_TEST_CASE(a_number_cannot_be_used_on_another_thread) {
  const auto g = compile([](const Array& a, const Operand& n) {
    return std::async(std::launch::async, [&] { return a + n; }).get();
  });
  CHECK_REJECTS(g(array({1.F}), 2), "compile", "thread");
}

BOOST_AUTO_TEST_CASE(captured_borrowed_memory_is_as_it_was_at_the_trace) {
  std::vector<float> memory{1, 2};
  const Array lent = borrow(std::span<const float>(memory), {2});
  const auto g = compile([&](const Array& x) { return x * lent + x * (lent * 2); });
  const Array x = array({1.F, 1.F});
  BOOST_TEST(holds(g(x), f32, {3, 6}));
  memory[0] = 100;
  BOOST_TEST(holds(g(x), f32, {3, 6}));
}

BOOST_AUTO_TEST_CASE(a_generator_advances_as_it_would_untraced) {
  const auto draw = [](const Array& a, random::Generator& rng) {
    const Array first = a + rng.uniform(a.shape());
    rng.skip(5);
    return dropout(first, 0.25, rng);
  };
  std::atomic<int> traces = 0;
  const auto g = counting(traces, draw);
  const Array a = noise({33}, 1);
  // The later streams cross 2^32 and 2^64.
  for (const std::uint64_t offset :
       {std::uint64_t{0}, std::uint64_t{0xFFFFFFF0}, ~std::uint64_t{80}}) {
    random::Generator traced(offset + 1, offset);
    random::Generator plain = traced;
    for (int round = 0; round < 2; ++round) {
      BOOST_TEST(same_bits(round == 0 ? g(a, traced) : g.lazy(a, traced), draw(a, plain)));
      BOOST_TEST(traced.offset() == plain.offset());
    }
  }
  BOOST_TEST(traces == 1);
}

BOOST_AUTO_TEST_CASE(generators_may_be_passed_twice_copied_or_read,
                     *skip_if(compiles_slowly, "each is a new kernel")) {
  using Stream = random::Generator;
  const std::vector<std::function<Array(Stream&, Stream&)>> draws{
      [](Stream& a, Stream& b) {
        const Array first = a.uniform({5});
        return first - b.normal({5});
      },
      [](Stream& a, Stream&) { return Stream(a).integers(0, 1000, {5}); },
      [](Stream& a, Stream&) { return Stream(a.seed() + 1, a.offset()).uniform({5}); },
      [](Stream& a, Stream& b) {
        b.skip(a.offset() % 3);
        return b.bernoulli(0.5, {40});
      }};
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const auto g = compile(draws[i]);
    std::array traced{Stream(1), Stream(2, 7)};
    std::array plain = traced;
    for (const std::size_t second : {1U, 1U, 0U, 0U, 1U}) {
      BOOST_TEST_INFO_SCOPE("draw " << i << " from 0 and " << second);
      BOOST_TEST(same_bits(g(traced[0], traced[second]), draws[i](plain[0], plain[second])));
      for (const std::size_t k : {0U, 1U}) {
        BOOST_TEST(traced[k].seed() == plain[k].seed());
        BOOST_TEST(traced[k].offset() == plain[k].offset());
        traced[k].skip(1);
        plain[k].skip(1);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(captured_arrays_are_as_they_were_at_the_trace,
                     *skip_if(on_opencl, "each is a new kernel")) {
  Array stored = array({1.F, 2.F});
  Array pending = stored * 10;
  const auto g = compile([&](const Array& a) { return a * stored + pending; });
  const Array a = array({1.F, 1.F});
  BOOST_TEST(holds(g(a), f32, {11, 22}));
  stored(0) = 5;
  eval(stored);
  pending = Array();
  BOOST_TEST(holds(g(a), f32, {11, 22}));
  BOOST_TEST(holds(stored, f32, {5, 2}));

  // A function that writes to its copy of a captured array, which only the trace still holds.
  const auto bumped = compile([&](const Array& x) {
    Array own = stored;
    own(1) += x(0);
    return own;
  });
  BOOST_TEST(holds(bumped(a), f32, {5, 3}));
  stored = Array();
  for (int round = 0; round < 2; ++round) BOOST_TEST(holds(bumped(a), f32, {5, 3}));
}

BOOST_AUTO_TEST_CASE(an_array_that_it_generates_is_not_kept,
                     *skip_if(on_opencl, "it counts the CPU's memory")) {
  constexpr dim_t size = 1 << 21;
  const auto g = compile([](const Array& a) { return sum(a * arange(size)); });
  const Array two = eval(full({}, 2, i64));
  BOOST_TEST(peak_bytes_of([&] { BOOST_TEST(g(two).item<dim_t>() == size * (size - 1)); }) < size);
}

BOOST_AUTO_TEST_CASE(traces_are_bounded_and_go_with_the_function,
                     *skip_if(on_opencl, "it counts the CPU's memory")) {
  constexpr dim_t size = 256, signatures = 2500;
  const dim_t before = stats().live_bytes;
  {
    int traces = 0;
    const Array a = array({1.F});
    const auto g = compile([&](const Array& x, dim_t k) {
      ++traces;
      return x * eval(full({size}, k, f32));
    });
    for (dim_t k = 0; k < signatures; ++k) eval(g(a, k));
    BOOST_TEST(stats().live_bytes - before < signatures / 2 * size * 4);
    BOOST_TEST(g(a, signatures - 1)(0).item<dim_t>() == signatures - 1);
    BOOST_TEST(traces == signatures);
    BOOST_TEST(g(a, dim_t{3})(0).item<int>() == 3);
  }
  BOOST_TEST(stats().live_bytes == before);
}

BOOST_AUTO_TEST_CASE(a_replay_plans_and_compiles_nothing_and_runs_at_once) {
  const auto g = compile(stepped);
  Array u = noise({100}, 1);
  Array plain = noise({100}, 1);
  for (int round = 0; round < 3; ++round) u = g(u);
  const Stats before = stats();
  for (int round = 3; round < 20; ++round) u = g(u);
  BOOST_TEST(stats().plans == before.plans);
  BOOST_TEST(stats().compilations == before.compilations);
  BOOST_TEST(stats().live_bytes == before.live_bytes);
  BOOST_TEST(explain(u).kernels.empty());
  for (int round = 0; round < 20; ++round) plain = eval(stepped(plain));
  BOOST_TEST(same_bits(u, plain));
}

BOOST_AUTO_TEST_CASE(only_an_argument_that_nothing_else_holds_is_written_in_place) {
  constexpr dim_t size = 1 << 18;
  const auto g = compile([](Array a) {
    a({1, end}) += 1;
    return a;
  });
  Array a = eval(zeros({size}, i32));
  a = g(std::move(a));
  BOOST_TEST(peak_bytes_of([&] { a = eval(g(std::move(a))); }) < size);
  BOOST_TEST(holds(g(a)({0, 2}), i32, {0, 3}));
  BOOST_TEST(holds(a({0, 2}), i32, {0, 2}));

  // A copy, a view and a pending result each still need the old elements.
  const std::vector<std::function<Array(const Array&)>> holders{
      [](const Array& x) { return x; }, [](const Array& x) { return eval(x({0, -1})); },
      [](const Array& x) { return x + 0; }};
  for (const auto& hold : holders) {
    const int old = a(1).item<int>();
    const Array held = hold(a);
    a = g(std::move(a));
    BOOST_TEST(held(1).item<int>() == old);
    BOOST_TEST(a(1).item<int>() == old + 1);
  }

  const std::vector<int> values(size);
  BOOST_TEST(g(borrow<int>(values, {size}))(1).item<int>() == 1);
  BOOST_TEST(values[1] == 0);
}

BOOST_AUTO_TEST_CASE(one_array_may_be_moved_in_and_also_passed,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const auto g = compile([](const Array& a, const Array& b) { return a + flip(b); });
  for (int round = 0; round < 2; ++round) {
    Array a = eval(arange(1000, i32));
    // NOLINTNEXTLINE(bugprone-use-after-move): the call sees both before it moves either.
    const Array total = g(std::move(a), a);
    BOOST_TEST(same_bits(total, Host{i32, {1000}, std::vector<Bits>(1000, 999)}));
  }
}

BOOST_AUTO_TEST_CASE(a_hundred_arrays_may_be_moved_in,
                     *skip_if(compiles_slowly, "its kernels are large")) {
  const auto g = compile([](Arrays all) {
    for (Array& a : all) a += 1;
    std::ranges::rotate(all, all.begin() + 1);
    return all;
  });
  Arrays all;
  for (int i = 0; i < 100; ++i) all.push_back(eval(full({2}, i, i32)));
  for (int round = 0; round < 3; ++round) all = g(std::move(all));
  for (int i = 0; const Array& a : all) BOOST_TEST(a(1).item<int>() == (i++ + 3) % 100 + 3);
}

BOOST_AUTO_TEST_CASE(a_bad_index_leaves_a_moved_argument_as_it_was,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const auto g = compile([](const Array& a, const Array& at) { return take(a + 1, at); });
  Array a = eval(arange(3));
  a = g(std::move(a), array({2, 1, 0}));
  CHECK_REJECTS(g(std::move(a), array({0, 1, 7})), "take", "7");
  BOOST_TEST(holds(a, i64, {3, 2, 1}));
}

BOOST_AUTO_TEST_CASE(arguments_may_be_views_pending_borrowed_or_in_files,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const Host data = uniform_data(f32, {12, 12}, 1);
  const Array a = to_array(data), wide = noise({30, 30}, 2);
  std::atomic<int> traces = 0;
  const auto g = counting(traces, stepped);
  for (const Array& argument :
       {a, transpose(a), flip(a), wide({0, 12}, {3, 15}), wide({5, 17}, {0, 24, 2}),
        reshape(flatten(wide)({7, 151}), {12, 12}), broadcast_to(a(1), {12, 12}), exp(a),
        ones({12, 12}), borrowed(data, 1), borrowed(data, -1), in_file(data), a})
    BOOST_TEST(same_bits(g(argument), stepped(argument)));
  BOOST_TEST(traces == 1);
}

BOOST_AUTO_TEST_CASE(lazy_results_wait_and_fuse, *skip_if(on_opencl, "each is a new kernel")) {
  const auto g = compile(scaled);
  const Array a = array({1.F, 2.F});
  const dim_t launches = stats().launches;
  const Array result = g.lazy(g.lazy(a, 2), 3) + 1;
  BOOST_TEST(explain(result).kernels.size() == 1U);
  BOOST_TEST(stats().launches == launches);
  BOOST_TEST(holds(result, f32, {7, 13}));
}

BOOST_AUTO_TEST_CASE(huge_arguments_and_files_stay_lazy,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const auto g = compile(scaled);
  BOOST_TEST(g(arange(dim_t{1} << 50), 2)(-1).item<dim_t>() == (dim_t{1} << 51) - 2);
  const Host data = uniform_data(f32, {200'000}, 1);
  const Array source = in_file(data);
  Array doubled;
  BOOST_TEST(peak_bytes_of([&] { doubled = g(source, 2); }) < 4096);
  BOOST_TEST(same_bits(saved_within(doubled, 128 << 10), to_host(to_array(data) * 2)));
}

BOOST_AUTO_TEST_CASE(a_call_that_may_never_end_can_be_stopped) {
  const auto g = compile([](const Array& a, Operand bound) {
    return while_loop([&](const Array& s) { return s < bound; },
                      [](const Array& s) { return s * 2; }, a, std::numeric_limits<dim_t>::max());
  });
  const Array endless = g(array({0, 1}), 5);
  std::stop_source source;
  const auto count = [&, reports = 0](Progress) mutable {
    if (++reports == 3) source.request_stop();
  };
  CHECK_THROWS(Cancelled, (eval(endless, {source.get_token(), count})), "stopped");
  BOOST_TEST(holds(g(array({3, 1}), 20), i32, {24, 32}));
}

BOOST_AUTO_TEST_CASE(the_memory_limit_holds,
                     *skip_if(on_opencl, "the limit is on the CPU's memory")) {
  constexpr dim_t size = 1 << 20;
  const auto g = compile(scaled);
  const Array a = eval(arange(size, i32));
  eval(g(a, 2));
  Array result;
  {
    const ScopedMemoryLimit limit(stats().live_bytes + size);
    result = g(a, 3);
    BOOST_TEST(result(-1).item<dim_t>() == 3 * (size - 1));
    CHECK_THROWS(ResourceError, eval(result), "INGOT_MEMORY_LIMIT");
  }
  BOOST_TEST(eval(result)(-1).item<dim_t>() == 3 * (size - 1));
}

BOOST_AUTO_TEST_CASE(it_is_called_from_other_traced_code,
                     *skip_if(on_opencl, "each is a new kernel")) {
  std::atomic<int> traces = 0;
  const auto inner = counting(traces, scaled);
  const auto outer = compile([&](const Array& a, auto k) { return inner(inner(a, k), 10); });
  const Array a = array({1.F, 2.F});
  BOOST_TEST(holds(outer(a, 2), f32, {20, 40}));
  BOOST_TEST(holds(outer(a, 3), f32, {30, 60}));
  BOOST_TEST(holds(inner(a, 4), f32, {4, 8}));

  const auto step = [&](const Array& c, const Array& x) { return std::pair{inner(c, 2) + x, c}; };
  const Array last = scan(step, a, ones({3, 2})).first;
  BOOST_TEST(explain(last).kernels.size() == 1U);
  BOOST_TEST(holds(last, f32, {15, 23}));
  BOOST_TEST(holds(while_loop([](const Array& s) { return sum(s) < 20; },
                              [&](const Array& s) { return inner(s, 3); }, a, 9),
                   f32, {9, 18}));
  BOOST_TEST(traces == 1);

  // An inner call that only the outer one's number or generator makes traced.
  const auto draw = compile([](random::Generator& rng) { return rng.uniform({2}); });
  const auto mixed =
      compile([&](Operand k, random::Generator& rng) { return inner(a, k) + draw(rng); });
  random::Generator traced(1), plain(1);
  for (const int k : {2, 3}) BOOST_TEST(same_bits(mixed(k, traced), a * k + plain.uniform({2})));
}

BOOST_AUTO_TEST_CASE(loops_inside_it_see_each_new_number,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const auto function = [](const Array& xs, Operand k) {
    const auto kernel = [&](const Array& c, const Array& x) { return std::pair{c * k + x, c}; };
    const auto replayed = [&](const Array& c, const Array& x) {
      return std::pair{flip(c) * k + x, c};
    };
    return scan(replayed, xs(0), scan(kernel, zeros({}), xs).second).second;
  };
  std::atomic<int> traces = 0;
  const auto g = counting(traces, function);
  for (const double k : {0.5, 0.25, -1.0}) {
    const Array xs = noise({5, 6}, 1) + k;
    BOOST_TEST(same_bits(g(xs, k), function(xs, k)));
  }
  BOOST_TEST(traces == 1);
}

BOOST_AUTO_TEST_CASE(many_threads_call_one_function) {
  const auto g = compile([](Array a, Operand k) {
    a({1, end}) = a({0, -1}) + k;
    return a;
  });
  const Device device = default_device();
  const int rounds = on_opencl() ? 20 : 300;
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> callers;
    for (int k = 1; k <= 6; ++k) {
      callers.emplace_back([&, k] {
        const DeviceScope scope(device);
        Array a = eval(zeros({400 + k % 2}, i32));
        for (int round = 1; round <= rounds; ++round) {
          a = round % 3 == 0 ? g(a, k) : g(std::move(a), k);
          if (a(-1).item<int>() != round * k) ++wrong;
        }
      });
    }
  }
  BOOST_TEST(wrong == 0);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
