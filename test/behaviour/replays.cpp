// What a replay does differently from an evaluation: shared slots, padded rows, tiny kernels as one
// call, and threads that stay at hand. None may change a bit.
#include <future>

#include "test/support/loops.hpp"
#include "test/support/process.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(replays)

namespace {

bool compiles_slowly() { return on_opencl() || on_llvm(); }

Verdict compiles_alike(const Transform& function, const Arrays& arguments) {
  return matches_plain_loops(
      [&](const Loops& loops) { return loops.compile(function)(arguments); });
}

Array relaxed(Array p, const Array& source) {
  constexpr Index mid{1, -1}, low{0, -2}, high{2, end};
  const Array b = source(mid, mid) * source(low, high);
  for (int sweep = 0; sweep < 24; ++sweep) {
    p(mid, mid) = 0.25 * (p(mid, high) + p(mid, low) + p(high, mid) + p(low, mid) - b);
    p({}, 0) = p({}, 1);
    // Only some sweeps overwrite all that was copied, and one reads it first.
    if (sweep % 3 == 0) p({}, -1) = p({}, -2);
    if (sweep % 3 == 1) p({}, -1) += 1;
    p(0) = p(1);
  }
  return p;
}

// It stays where it is for as long as it may.
Array endless(const Array& start) {
  return while_loop([](const Array& s) { return s > 0; }, [](const Array& s) { return s * 1; },
                    start, dim_t{1} << 60);
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_long_run_of_stencils_is_the_same_on_any_threads,
                     *skip_if(on_opencl, "only the CPU shares calls")) {
  const Array p = noise({103, 101}, 1, f64), source = noise({103, 101}, 2, f64);
  const Array expected = eval(relaxed(p, source));
  const int before = threads();
  for (const int count : {1, 2, 3}) {
    set_threads(count);
    const auto g = compile(relaxed);
    // The first runs alone, and the second with threads.
    for (int call = 0; call < 3; ++call) BOOST_TEST(same_bits(g(p, source), expected));
  }
  set_threads(before);
}

BOOST_AUTO_TEST_CASE(one_long_row_is_shared_too, *skip_if(on_opencl, "only the CPU shares calls")) {
  const auto f = [](Array u) {
    for (int step = 0; step < 40; ++step)
      u({1, -1}) = (u({0, -2}) + u({2, end})) * 0.5 + arange(u.size() - 2, f32);
    return u;
  };
  const auto g = compile(f);
  const Array u = noise({20'011}, 3);
  for (int call = 0; call < 3; ++call) BOOST_TEST(same_bits(g(u), f(u)));
}

BOOST_AUTO_TEST_CASE(tiny_reductions_keep_their_order,
                     *skip_if(compiles_slowly, "each length is a new kernel")) {
  for (const dim_t length : {1, 3, 16, 17, 32, 45}) {
    for (const Shape& shape : {Shape{length}, Shape{length, 9}, Shape{length, 3, 2}}) {
      Array a = noise(shape, 4);
      const auto along = [](const Arrays& in) -> Arrays {
        return {sum(in[0], 0),
                mean(in[1], 0),
                var(in[2], 0),
                max(in[3], 0),
                prod(in[4], 0),
                argmin(in[5], 0),
                sum(transpose(in[6]), -1)};
      };
      // Overflow takes the sums through their second pass.
      for (const Array& data : {a, eval(round(a * 2) * 1.5e38F)})
        BOOST_TEST(compiles_alike(along, Arrays(7, data)), length << " in " << shape);
      const auto stores_too = [](const Arrays& in) -> Arrays {
        const Array next = in[0] * 3 + 1;
        return {next, sum(next * next)};
      };
      BOOST_TEST(compiles_alike(stores_too, {a}));
    }
  }
}

BOOST_AUTO_TEST_CASE(tiny_products_keep_their_order,
                     *skip_if(compiles_slowly, "each layout is a new kernel")) {
  for (const DType dtype : {f32, f64, bf16, i32, boolean}) {
    for (const dim_t length : {2, 9, 64, 65}) {
      const Array a = eval((noise({5, length}, 5) * 9).astype(dtype));
      const Array b = eval((noise({length, 11}, 6) * 9).astype(dtype));
      const auto products = [](const Arrays& in) -> Arrays {
        return {matmul(in[0], in[1]), matmul(in[0], in[1]({}, 0)), matmul(in[0](1), in[1]),
                matmul(in[0](2), in[0](3)), matmul(in[0], transpose(in[0]))};
      };
      BOOST_TEST(compiles_alike(products, {a, b}), dtype << " of length " << length);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_wider_temporary_does_not_spill_into_the_previous_output) {
  BOOST_TEST(matches_plain_loops([](const Loops& loops) {
    const auto step = [](const Arrays& carry, const Arrays& x) -> Scanned {
      const Array wide = sum((x[0] * sum(cumsum(x[0]))).astype(f64));
      return {carry, {cumsum(cumsum(x[0] * wide.astype(f32)))}};
    };
    return loops.scan(step, {zeros({})}, {eval(reshape(arange(12, f32), {4, 3}) + 1)}).ys;
  }));
}

BOOST_AUTO_TEST_CASE(the_state_after_the_last_step_is_not_tested) {
  const Array a = array({1, 2, 3, 4});
  const auto search = [&](dim_t most) {
    return while_loop([&](const Array& i) { return take(a, i) != 0; },
                      [](const Array& i) { return i + 1; }, zeros({}, i64), most);
  };
  BOOST_TEST(search(4).item<dim_t>() == 4);
  CHECK_REJECTS(eval(search(5)), "take", "4");
}

BOOST_AUTO_TEST_CASE(a_pending_check_fails_only_its_own_readers) {
  const Array table = array({1.F, 2.F});
  const auto g = compile([&](const Array& i) { return sum(take(table, i)); });
  Array u = eval(full({1 << 16}, 7, i32));
  const Array bad = g.lazy(u);
  u = u + 1;
  BOOST_TEST(eval(u)(0).item<int>() == 8);
  CHECK_REJECTS(eval(bad), "take", "7");
}

BOOST_AUTO_TEST_CASE(a_loop_that_may_never_end_runs_only_when_asked) {
  Array u = eval(ones({1 << 20}));
  const Array largest = max(endless(u));
  u = zeros({});
  const Array later = eval(ones({1 << 20}) + 0) + 1;
  const Array passed = compile([](const Array& a) { return a + 1; })(endless(ones({4})));
  BOOST_TEST(later(0).item<float>() == 2);
  BOOST_TEST(!explain({largest, passed}).kernels.empty());
}

BOOST_AUTO_TEST_CASE(a_captured_part_does_not_store_its_whole) {
  const Array row = cumsum(ones({1 << 22}))({0, 256});
  const auto step = [&](const Array& total, const Array& x) {
    return std::pair{total + sum(x * row), std::tuple{}};
  };
  const Array total = scan(step, zeros({}), ones({2, 256})).first;
  BOOST_TEST(eval(total, {.memory_limit = 4 << 20}).item<float>() == 256 * 257);
}

BOOST_AUTO_TEST_CASE(large_generated_slices_are_never_stored) {
  const auto program = [](const Loops& loops) {
    const Array scale = noise({1 << 15}, 7);
    const Array draws = random::Generator(8).uniform({130, 1 << 15}) * scale;
    const auto step = [](const Arrays& carry, const Arrays& x) -> Scanned {
      return {{carry[0] * 0.5 + x[0] - max(x[0])}, {x[0](3)}};
    };
    return loops.scan(step, {zeros({1 << 15})}, {draws}, {.reverse = true}).all();
  };
  const Arrays results = program(Loops(false));
  eval(results, {.memory_limit = 2 << 20});
  BOOST_TEST(same_bits(results, plain_results(program)));
}

// Threads number their nodes in blocks of 4,096, so a carry can be newer than what is saved.
BOOST_AUTO_TEST_CASE(outputs_can_be_saved_by_a_thread_with_older_numbers,
                     *skip_if(on_opencl, "other threads default to the CPU")) {
  const TempFolder folder;
  const Array xs = eval(arange(8, f32));
  const auto step = [](const Array& c, const Array& x) { return std::pair{c + x, c + x}; };
  for (int skipped = 4070; skipped < 4096; ++skipped) {
    std::promise<void> begun, numbered;
    auto made = std::async(std::launch::async, [&] {
      for (int i = 0; i < skipped; ++i) static_cast<void>(zeros({}));
      begun.set_value();
      numbered.get_future().wait();
      return scan(step, zeros({}), xs);
    });
    begun.get_future().wait();
    std::async(std::launch::async, [&] {
      static_cast<void>(zeros({}));
      numbered.set_value();
      const auto [last, sums] = made.get();
      save_npy(folder.file("sums.npy"), sums);
    }).get();
    BOOST_TEST(holds(load_npy(folder.file("sums.npy")), f32, {0, 1, 3, 6, 10, 15, 21, 28}));
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
