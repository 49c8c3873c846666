// Long loops with no eval(): bounded stack, memory and compilation.
#include <functional>
#include <numeric>

#include "test/support/files.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(laziness)

namespace {

constexpr dim_t small_stack = 256 << 10;

dim_t compilations_of(const std::function<void()>& body) {
  const dim_t before = stats().compilations;
  body();
  return stats().compilations - before;
}

void relax(Array& u, int steps) {
  const Index mid{1, -1};
  const Index lo{0, -2};
  const Index hi{2, end};
  for (int step = 0; step < steps; ++step) {
    u(mid, mid) = 0.25 * (u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
  }
}

std::vector<double> relaxed_by_hand(std::vector<double> u, std::size_t side, int steps) {
  for (std::vector<double> next = u; steps > 0; --steps, u.swap(next)) {
    const double* old = u.data();
    double* out = next.data();
    for (std::size_t row = side; row + side < u.size(); row += side) {
      for (std::size_t i = row + 1; i + 1 < row + side; ++i) {
        out[i] = 0.25 * (old[i - side] + old[i + side] + old[i - 1] + old[i + 1]);
      }
    }
  }
  return u;
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_million_additions_on_a_small_stack) {
  for (const bool read : {true, false}) {
    BOOST_TEST(true_on_stack_of(small_stack, [&] {
      Array x = zeros({3}, i64);
      for (int i = 0; i < 1'000'000; ++i) x = x + 1;
      return read ? x(2).item<dim_t>() == 1'000'000 : x.size() == 3;
    }));
  }
}

BOOST_AUTO_TEST_CASE(long_chains_of_views_writes_and_reductions_on_a_small_stack) {
  BOOST_TEST(true_on_stack_of(small_stack, [] {
    Array turned = reshape(arange(6), {2, 3});
    Array written = zeros({5}, i64);
    Array reduced = zeros({2}, i64);
    for (int i = 0; i < 4000; ++i) {
      turned = reshape(transpose(turned), {2, 3});  // A permutation of order 4.
      written(i % 5) += 1;
      reduced = max(reduced) + arange(2);
    }
    return holds(turned, i64, {0, 1, 2, 3, 4, 5}) &&
           holds(written, i64, {800, 800, 800, 800, 800}) && holds(reduced, i64, {3999, 4000});
  }));
}

BOOST_AUTO_TEST_CASE(shared_operands_are_computed_once) {
  Array x = ones({});
  for (int i = 0; i < 64; ++i) x = x + x;
  BOOST_TEST(holds(x, f32, {0x1p64}));
  // Fused naively, 60 rounds of two views each would read 2^60 elements.
  Array y = ones({61}, i64);
  for (int i = 0; i < 60; ++i) y = y({1, end}) + y({0, -1});
  BOOST_TEST(holds(y, i64, {0x1p60}));
}

BOOST_AUTO_TEST_CASE(a_thousand_stored_operands) {
  Array total = zeros({3}, i32);
  for (int i = 0; i < 1000; ++i) total = total + array({i, i, i});
  BOOST_TEST(holds(total, i32, {499'500, 499'500, 499'500}));
}

BOOST_AUTO_TEST_CASE(a_thousand_results_at_once) {
  const Array x = array({1, 2});
  Batch batch;
  for (int i = 0; i < 1000; ++i) batch.expect("product", x * i, host_of(i32, {1.0L * i, 2.0L * i}));
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(new_numbers_and_lengths_compile_nothing) {
  const Array x = eval(arange(3000, f32));
  const auto run = [&](int first, int last) {
    for (int s = first; s < last; ++s) {
      const dim_t length = 2 + s * 37 % 2998;
      BOOST_TEST((x({0, length}) * s + 1).to_vector<dim_t>().back() == (length - 1) * s + 1);
      BOOST_TEST(max(x({0, length}) * s + 1).item<dim_t>() == (length - 1) * s + 1);
    }
  };
  BOOST_TEST(compilations_of([&] { run(0, 1000); }) <= 20);
}

BOOST_AUTO_TEST_CASE(ten_thousand_stencil_steps) {
  constexpr dim_t side = 40;
  Array u = to_array(uniform_data(f64, {side, side}, 1));
  const std::vector<double> expected = relaxed_by_hand(u.to_vector<double>(), side, 10'000);
  dim_t bytes = 0;
  BOOST_TEST(compilations_of([&] {
               bytes = peak_bytes_of([&] {
                 relax(u, 10'000);
                 eval(u);
               });
             }) <= 20);
  BOOST_TEST(bytes <= 4 * side * side * 8);
  BOOST_TEST(same_bits(u, array(expected, {side, side})));
}

BOOST_AUTO_TEST_CASE(ten_thousand_fresh_arrays) {
  // 2.6 GB pass through.
  std::vector<int> values(1 << 16);
  Array total = zeros({1 << 16}, i32);
  dim_t bytes = 0;
  BOOST_TEST(compilations_of([&] {
               bytes = peak_bytes_of([&] {
                 for (int step = 0; step < 10'000; ++step) {
                   values.back() = step;
                   total = total + array(values);
                 }
                 eval(total);
               });
             }) <= 20);
  BOOST_TEST(bytes <= 100 << 20);
  BOOST_TEST(total(-1).item<int>() == 49'995'000);
}

BOOST_AUTO_TEST_CASE(a_loop_that_never_assigns_is_cut_all_the_same) {
  // As a binding for another language would: each result is a new handle, and the old one goes.
  const auto loop = [](int steps, const std::function<Array(const Array&, int)>& step) {
    auto state = std::make_unique<Array>(zeros({1 << 16}, i32));
    for (int i = 0; i < steps; ++i) state = std::make_unique<Array>(step(*state, i));
    return (*state)(-1).item<int>();
  };
  const auto add_fresh = [](const Array& total, int i) {
    return total + array(std::vector<int>(1 << 16, i));
  };
  BOOST_TEST(peak_bytes_of([&] { BOOST_TEST(loop(500, add_fresh) == 124'750); }) <= 4 << 20);
  const auto shift = [](const Array& x, int) { return (x * 3 + 2 - x - x) ^ 0; };
  BOOST_TEST(compilations_of([&] { BOOST_TEST(loop(3000, shift) == 6000); }) <= 20);
}

BOOST_AUTO_TEST_CASE(two_running_totals_each_free_their_batches) {
  const auto batch = [](int value) { return array(std::vector<int>(1 << 19, value)); };
  Array first = zeros({}, i64);
  Array second = zeros({}, i64);
  BOOST_TEST(peak_bytes_of([&] {
               for (int round = 0; round < 30; ++round) {
                 const Array x = batch(1), y = batch(2);
                 first += sum(x);
                 second += sum(y);
               }
             }) <= 9 << 20);
  BOOST_TEST(holds(stack({first, second}), i64, {30 << 19, 60 << 19}));
}

BOOST_AUTO_TEST_CASE(two_running_totals_of_the_same_batches_free_them) {
  Array total = zeros({}, i64);
  Array peak = zeros({}, i32);
  BOOST_TEST(peak_bytes_of([&] {
               for (int round = 0; round < 30; ++round) {
                 const Array batch = array(std::vector<int>(1 << 19, round));
                 total += sum(batch);
                 peak = maximum(peak, max(batch));
               }
             }) <= 7 << 20);
  BOOST_TEST(total.item<dim_t>() == 435 << 19);
  BOOST_TEST(peak.item<int>() == 29);
}

BOOST_AUTO_TEST_CASE(a_long_expression_is_no_loop) {
  const auto twenty_deep = [](const Array& start) {
    Array x = start;
    for (int i = 0; i < 10; ++i) x = x * 1 + 1;
    return x;
  };
  const Array x = eval(zeros({100}, i32));
  const dim_t launches = stats().launches;
  const Array result = twenty_deep(twenty_deep(twenty_deep(x)));
  BOOST_TEST(stats().launches == launches);
  BOOST_TEST(result(0).item<int>() == 30);
}

BOOST_AUTO_TEST_CASE(a_loop_that_keeps_every_state_is_cut_too) {
  std::vector<Array> states{zeros({3}, i64)};
  const dim_t launches = stats().launches;
  for (int round = 0; round < 2000; ++round) states.push_back(states.back() + 1);
  BOOST_TEST(stats().launches > launches);
  BOOST_TEST(explain(states.back()).kernels.size() == 1U);
  for (const std::size_t round : {2000U, 1U, 777U})
    BOOST_TEST(states[round](0).item<std::size_t>() == round);
}

BOOST_AUTO_TEST_CASE(newer_data_does_not_have_borrowed_memory_read_early) {
  const DeviceScope on_cpu(Device::cpu());
  std::vector<float> numbers(1 << 20);
  const Array total = sum(square(borrow(std::span<const float>(numbers))));
  const Array scaled = total * array({2.0F});
  numbers[7] = 3;
  BOOST_TEST(holds(scaled, f32, {18}));
}

BOOST_AUTO_TEST_CASE(slices_that_move_grow_and_overlap_give_what_a_plain_loop_does) {
  // One structure, whose offsets and extents decide what merges and what is written in place.
  constexpr dim_t length = 12;
  std::vector<dim_t> expected(length);
  std::iota(expected.begin(), expected.end(), 1);
  Array x = array(expected);
  const auto at = [](dim_t i) { return static_cast<std::size_t>(i); };
  for (const dim_t count : {3, 1, 7, 2}) {
    const dim_t places = length - count + 1;
    for (dim_t trial = 0; trial < places * places; ++trial) {
      const dim_t to = trial / places, a = trial % places, b = trial * 7 / 3 % places;
      x({to, to + count}) = (x({a, a + count}) + 3 * x({b, b + count})) & 0xffff;
      const std::vector<dim_t> old = expected;
      for (dim_t i = 0; i < count; ++i)
        expected[at(to + i)] = (old[at(a + i)] + 3 * old[at(b + i)]) & 0xffff;
      BOOST_TEST_REQUIRE(x.to_vector<dim_t>() == expected);
    }
  }
}

BOOST_AUTO_TEST_CASE(totals_that_are_put_aside_keep_no_old_states) {
  constexpr dim_t length = 1 << 18;
  constexpr int rounds = 40;
  for (const bool evaluated : {false, true}) {
    Array u = eval(zeros({length}, f64));
    std::vector<Array> sums;
    std::vector<Array> peaks;
    BOOST_TEST(peak_bytes_of([&] {
                 for (int round = 1; round <= rounds; ++round) {
                   u({1, end}) = u({0, -1}) + 1;
                   if (evaluated) eval(u);
                   sums.push_back(sum(u));
                   peaks.push_back(max(u) * 2);
                 }
                 eval(u);
               }) <= 4 * length * 8);
    for (const int round : {1, 2, 17, rounds}) {
      const auto at = static_cast<std::size_t>(round - 1);
      BOOST_TEST(sums[at].item<dim_t>() == round * length - round * (round + 1) / 2);
      BOOST_TEST(peaks[at].item<int>() == 2 * round);
    }
  }
}

BOOST_AUTO_TEST_CASE(totals_of_borrowed_memory_and_of_files_wait_to_be_asked_for) {
  const DeviceScope on_cpu(Device::cpu());
  constexpr dim_t length = 1 << 19;
  const Array of_file = sum(in_file(host_of(f32, {1, 2})));
  std::vector<float> numbers(length);
  std::vector<Array> totals;
  const dim_t launches = stats().launches;
  for (int round = 0; round < 4; ++round) {
    Array borrowed;
    borrowed = borrow(std::span<const float>(numbers));
    totals.push_back(sum(borrowed));
    totals.push_back(sum(borrowed) + of_file);
  }
  BOOST_TEST(stats().launches == launches);
  numbers[7] = 1;
  BOOST_TEST(holds(stack(totals), f32, {1, 4, 1, 4, 1, 4, 1, 4}));
}

BOOST_AUTO_TEST_CASE(memory_returns_when_arrays_go) {
  const dim_t before = stats().live_bytes;
  {
    Array a = eval(arange(1 << 20) + 1);
    a({1, end}) = a({0, -1});
    const Array b = eval(cumsum(a) - sum(a));
    BOOST_TEST(stats().live_bytes >= before + (8 << 20));
  }
  BOOST_TEST(stats().live_bytes == before);
}

BOOST_AUTO_TEST_CASE(a_cut_that_has_no_room_is_left_out) {
  const DeviceScope scope(Device::cpu());
  constexpr dim_t n = 1 << 19;
  const Array large = eval(ones({n}));
  Array deep = large({0, 1000});
  Array pinning;
  // It keeps alive a larger buffer that nothing else holds.
  pinning = (eval(large + 1) + 1)({0, n / 8});
  {
    const ScopedMemoryLimit no_room(stats().live_bytes);
    pinning = pinning + 1;
    for (int step = 0; step < 200; ++step) deep = deep + 1;
    CHECK_THROWS(ResourceError, eval(deep), "INGOT_MEMORY_LIMIT");
  }
  BOOST_TEST(same_bits(pinning, full({n / 8}, 4)));
  BOOST_TEST(same_bits(deep, full({1000}, 201)));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
