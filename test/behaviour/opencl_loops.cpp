// Each form of loop on an OpenCL device against the CPU, bit for bit.
#include <thread>

#include "test/support/files.hpp"
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

using Arrays = std::vector<Array>;

constexpr dim_t no_limit = std::numeric_limits<dim_t>::max();

Array stored(DType dtype, const Shape& shape, std::uint64_t seed, double low = -1,
             double high = 1) {
  return eval(to_array(uniform_data(dtype, shape, seed, low, high)));
}

// The hash forgets no step, so that one lost, repeated or misplaced shows. The step takes a mask, a
// table and a value that is the same along each line, and stores two widths.
Arrays recurrence(const Array& x, const LoopOptions& options) {
  const Array table = stored(i16, {8}, 1, -30'000, 30'000);
  const Array gain = sqrt(abs(take(x, array({0}), options.axis)));
  const Array line_gain = eval(squeeze(gain, options.axis));
  const auto [carry, ys] = scan(
      [&](const auto& state, const auto& slice) {
        const auto& [level, hash] = state;
        const auto& [value, is_high] = slice;
        const Array next = where(is_high, level * line_gain, level) + value;
        const Array mixed = hash * 31 + take(table, hash & 7) + (next * 1000).astype(i64);
        return std::pair{std::pair{next, mixed}, std::pair{next * 2, mixed.astype(u8)}};
      },
      std::pair{line_gain + 1, zeros({}, i64)}, std::pair{x, x > 0.25F}, options);
  return {carry.first, carry.second, ys.first, ys.second};
}

// A loop that was replayed would agree too, so the last launch must be the kernel.
Verdict kernel_agrees(std::string_view name, const Program& program) {
  Verdict verdict = same_as_on_cpu(program);
  const std::string last = history().back().name;
  if (!verdict || last.starts_with(fmt::format("{} of ", name))) return verdict;
  verdict = false;
  verdict.message() << "the last launch was " << last;
  return verdict;
}

Verdict recurrence_agrees(const Shape& shape, const LoopOptions& options) {
  Verdict verdict =
      kernel_agrees("scan", [&] { return recurrence(stored(f32, shape, 2), options); });
  verdict.message() << " for " << shape << " along " << options.axis;
  return verdict;
}

// A step this short reads several slices ahead.
Verdict filter_agrees(const Shape& shape, const LoopOptions& options) {
  return kernel_agrees("scan", [&] {
    const auto step = [](const Array& level, const Array& x) {
      return std::pair{x - level, level};
    };
    return Arrays{scan(step, zeros({}, f32), stored(f32, shape, 9), options).second};
  });
}

// Its kept axes cannot be joined.
Verdict middle_axis_agrees(dim_t steps) {
  return kernel_agrees("scan", [=] {
    return recurrence(permute_dims(stored(f32, {5, 7, steps}, 3), {1, 2, 0}), {.axis = 1});
  });
}

// Each element counts down its own number of steps, of up to `longest`, and hashes them.
Arrays countdown(const Array& counts, dim_t limit) {
  const Array table = stored(i16, {8}, 4, -30'000, 30'000);
  const Array rates = stored(f32, {counts.dim(-1)}, 5, 0.5, 1);
  const auto [left, level, hash] =
      while_loop([&](const auto& state) { return std::get<0>(state) > 0; },
                 [&](const auto& state) {
                   const auto& [n, x, h] = state;
                   return std::tuple{n - 1, where(rates > 0.75F, x * rates, x) + 1,
                                     h * 31 + take(table, h & 7) + n};
                 },
                 std::tuple{counts, zeros({}, f32), ones({}, i64)}, limit);
  return {left, level, hash};
}

Verdict countdown_agrees(const Shape& shape, dim_t longest, dim_t limit) {
  Verdict verdict = kernel_agrees("while_loop", [&] {
    return countdown(stored(i32, shape, 6, -3, static_cast<double>(longest)), limit);
  });
  verdict.message() << " for " << shape << " with a limit of " << limit;
  return verdict;
}

// More arrays than 256 bytes of arguments can point to. The tables are the smallest, so they move.
Arrays crowded_loops(dim_t steps, dim_t lines) {
  const Array table = stored(i16, {8}, 7, -30'000, 30'000);
  const Array second_table = stored(i16, {8}, 8, -30'000, 30'000);
  Arrays xs;
  for (std::uint64_t i = 0; i < 22; ++i) xs.push_back(stored(i32, {steps, lines}, i, 0, 1000));
  const auto mix = [&](Array hash, const Arrays& terms) {
    for (const Array& term : terms) hash = hash * 31 + term;
    return hash + take(table, hash & 7) - take(second_table, hash & 7);
  };
  const auto [last, all] = scan(
      [&](const Array& hash, const Arrays& slices) { return std::pair{mix(hash, slices), hash}; },
      zeros({}, i32), xs);
  return {last, all,
          while_loop([](const Array& hash) { return (hash & 63) != 0; },
                     [&](const Array& hash) { return mix(hash, xs); }, xs[0], 150)};
}

// With the least cap, a launch takes 64 steps of a few lines.
void check_every_form(dim_t lines, dim_t steps) {
  BOOST_TEST(recurrence_agrees({steps, lines}, {.axis = 0}));
  BOOST_TEST(recurrence_agrees({steps, 3}, {.axis = 0}));
  BOOST_TEST(recurrence_agrees({lines, steps}, {.axis = 1, .reverse = true}));
  BOOST_TEST(filter_agrees({steps, lines}, {.axis = 0, .reverse = true}));
  BOOST_TEST(filter_agrees({lines, steps}, {.axis = 1}));
  BOOST_TEST(middle_axis_agrees(steps));
  for (const dim_t limit : {steps / 2, no_limit}) {
    BOOST_TEST(countdown_agrees({3, lines}, steps, limit));
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(opencl_loops)

BOOST_AUTO_TEST_CASE(forms_for_a_gpu) {
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  check_every_form(20'001, 70);
}

BOOST_AUTO_TEST_CASE(forms_for_a_cpu) {
  for (const dim_t cap : {0, 70'000}) {
    const ScopedDeviceLimits limits({.launch_elements = cap});
    BOOST_TEST(recurrence_agrees({1100, 1001}, {.axis = 0}));
    BOOST_TEST(recurrence_agrees({1100, 1001}, {.axis = 1, .reverse = true}));
  }
  BOOST_TEST(countdown_agrees({3, 400'001}, 100, no_limit));
}

BOOST_AUTO_TEST_CASE(capped_launches) {
  for (const dim_t cap : {1024, 5000, 1 << 20}) {
    const ScopedDeviceLimits limits({.launch_elements = cap, .cpu_tuning = false});
    BOOST_TEST_CONTEXT("cap " << cap) { check_every_form(1001, 300); }
  }
}

// Tiles are 16 to 1,024 steps long, as the lines get fewer.
BOOST_AUTO_TEST_CASE(lengths_around_every_edge) {
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  for (const dim_t edge : {16, 64, 1024}) {
    for (const dim_t steps : {edge - 1, edge, edge + 1}) {
      for (const dim_t lines : {2, 63, 64, 65, 1025}) {
        BOOST_TEST(recurrence_agrees({lines, steps}, {.axis = 1, .reverse = true}));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(limits_around_the_end_of_a_launch) {
  const ScopedDeviceLimits limits({.launch_elements = 1024, .cpu_tuning = false});
  for (const dim_t limit : {1, 63, 64, 65, 127, 128, 129}) {
    BOOST_TEST(countdown_agrees({3, 300}, 135, limit));
  }
}

// No work-item takes this many steps in one launch, whatever the cap.
BOOST_AUTO_TEST_CASE(one_long_line) {
  BOOST_TEST(recurrence_agrees({300'000}, {}));
  BOOST_TEST(same_as_on_cpu([] { return countdown(array({3, 1'000'000, 0}), no_limit); }));
}

BOOST_AUTO_TEST_CASE(only_the_carry_or_only_the_outputs) {
  const ScopedDeviceLimits limits({.launch_elements = 1024, .cpu_tuning = false});
  BOOST_TEST(same_as_on_cpu([] { return Arrays{recurrence(stored(f32, {200, 30}, 1), {})[1]}; }));
  BOOST_TEST(same_as_on_cpu([] { return Arrays{recurrence(stored(f32, {200, 30}, 1), {})[3]}; }));
}

// A power starts from a constant, and only its own loop makes it depend on the slice.
BOOST_AUTO_TEST_CASE(loops_before_and_within_the_step) {
  BOOST_TEST(kernel_agrees("scan", [] {
    const Array edges = eval(linspace(-1, 1, 21, f32));
    const auto step = [&](const Array& hash, const Array& power) {
      const Array next = hash * 31 + power;
      return std::pair{next, searchsorted(edges, (next & 63).astype(f32) / 64)};
    };
    const Array powers = pow(stored(u32, {40, 5}, 1, 0, 100), stored(u32, {5}, 2, 1, 9));
    return Arrays{scan(step, zeros({}, i64), powers).second};
  }));
}

// The states of all the lines would not fit beside the arrays.
BOOST_AUTO_TEST_CASE(scratch_fits_a_small_device) {
  const ScopedDeviceLimits limits({.memory_bytes = 4 << 20, .cpu_tuning = false});
  BOOST_TEST(countdown_agrees({3, 50'000}, 100, no_limit));
}

BOOST_AUTO_TEST_CASE(a_file_larger_than_the_device) {
  const Host samples = uniform_data(f32, {400'000, 3}, 1);
  const ScopedDeviceLimits limits({.memory_bytes = 2 << 20, .cpu_tuning = false});
  BOOST_TEST(same_as_on_cpu([&] { return Arrays{recurrence(in_file(samples), {})[1]}; }));
}

BOOST_AUTO_TEST_CASE(split_arrays_and_few_arguments) {
  const ScopedDeviceLimits limits(
      {.buffer_bytes = 16'384, .argument_bytes = 256, .launch_elements = 1024});
  BOOST_TEST(recurrence_agrees({70, 150}, {.axis = 1, .reverse = true}));
  BOOST_TEST(countdown_agrees({3, 2000}, 150, no_limit));
  BOOST_TEST(same_as_on_cpu([] { return crowded_loops(70, 5); }));
}

BOOST_AUTO_TEST_CASE(f64_is_refused_even_if_only_the_step_has_it) {
  const ScopedDeviceLimits limits({.f64 = false, .cpu_tuning = false});
  BOOST_TEST(countdown_agrees({3, 100}, 70, no_limit));
  const auto third = [](const Array& x) { return (x.astype(f64) / 3).astype(f32); };
  const Array x = stored(f32, {5}, 1);
  const auto step = [&](const Array& sum, const Array& term) {
    return std::pair{third(sum) + term, sum};
  };
  CHECK_REJECTS(eval(scan(step, zeros({}, f32), x).second), "opencl:", "f64");
  CHECK_REJECTS(eval(while_loop([](const Array& s) { return s > 0; }, third, x, 9)), "f64");
}

BOOST_AUTO_TEST_CASE(an_endless_loop_stops_and_the_device_goes_on) {
  const Array start = stored(i32, {1000}, 1, 0, 1000);
  const auto stirred = [&](dim_t limit) {
    return while_loop([](const Array& x) { return x >= 0; },
                      [](const Array& x) { return (x * 5 + 1) & 1023; }, start, limit);
  };
  // The step has a period of 1,024. This also builds the kernel, so that the stop finds it running.
  BOOST_TEST(same_bits(stirred(1 << 16), start));
  std::stop_source stop;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    stop.request_stop();
  });
  CHECK_THROWS(Cancelled, (eval(stirred(no_limit), {.stop = stop.get_token()})), "");
  BOOST_TEST(same_bits(stirred(1 << 16), start));
}

BOOST_AUTO_TEST_SUITE_END()

// CTest runs this under Oclgrind, whose one compute unit is busy with 256 lines.
BOOST_AUTO_TEST_CASE(oclgrind_loops, *boost::unit_test::disabled()) {
  BOOST_TEST(device_under_test().name.starts_with("Oclgrind"));
  check_every_form(257, 18);
  const ScopedDeviceLimits limits(
      {.buffer_bytes = 4096, .argument_bytes = 256, .launch_elements = 1024});
  check_every_form(17, 70);
  BOOST_TEST(same_as_on_cpu([] { return crowded_loops(17, 3); }));
}

}  // namespace ingot::test
