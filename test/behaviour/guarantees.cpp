// Loops that keep small results, or ask for them, cost about what computing each statement would.
#include <sys/resource.h>

#include <numeric>

#include "test/support/files.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(guarantees)

namespace {

double work_of(const std::function<void()>& body) {
  const double before = stats().work;
  body();
  return stats().work - before;
}

// Each step adds 1 to all but the first row, which it copies from the row above.
void descend(Array& u) { u({1, end}) = u({0, -1}) + 1; }

class ScopedDescriptorLimit {
 public:
  explicit ScopedDescriptorLimit(rlim_t count) {
    getrlimit(RLIMIT_NOFILE, &previous_);
    const rlimit lower{count, previous_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &lower);
  }
  ScopedDescriptorLimit(const ScopedDescriptorLimit&) = delete;
  ScopedDescriptorLimit& operator=(const ScopedDescriptorLimit&) = delete;
  ~ScopedDescriptorLimit() { setrlimit(RLIMIT_NOFILE, &previous_); }

 private:
  rlimit previous_{};
};

}  // namespace

BOOST_AUTO_TEST_CASE(a_record_of_each_state_keeps_two_grids) {
  constexpr dim_t side = 256, grid_bytes = side * side * 8, steps = 60;
  const std::vector<std::function<Array(const Array&)>> probes{
      [](const Array& u) { return u(-1, 5); }, [](const Array& u) { return max(u); },
      [](const Array& u) { return mean(u({-8, end}), {.axis = 0}); },
      [](const Array& u) { return take(u, {side - 1, side - 2}, 0) * 1; }};
  for (const auto& probe : std::span(probes).first(on_opencl() ? 1 : probes.size())) {
    for (const bool evaluated : {false, true}) {
      std::vector<Array> records;
      const dim_t bytes = peak_bytes_of([&] {
        Array u = eval(zeros({side, side}, f64));
        for (dim_t step = 0; step < steps; ++step) {
          descend(u);
          if (evaluated) eval(u);
          records.push_back(probe(u));
        }
        eval(u);
      });
      BOOST_TEST(bytes <= 2 * grid_bytes + steps * records[0].size() * 8 + grid_bytes / 4);
      for (const std::size_t step : {0U, 17U, 59U})
        BOOST_TEST(flatten(records[step])(0).item<std::size_t>() == step + 1);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_recorded_row_does_not_make_the_next_write_copy) {
  constexpr dim_t rows = 200, columns = 500;
  for (const bool evaluated : {false, true}) {
    Array a = eval(ones({rows, columns}, f64));
    std::vector<Array> kept;
    double work = 0;
    const dim_t bytes = peak_bytes_of([&] {
      work = work_of([&] {
        for (dim_t i = 0; i < rows; ++i) {
          a(i) *= i;
          kept.push_back(a(i));
          if (evaluated) eval(a);
        }
        eval(a);
      });
    });
    BOOST_TEST(bytes <= rows * columns * 8);
    BOOST_TEST(work <= 20 * rows * columns);
    BOOST_TEST(holds(stack({kept[0](7), kept[101](7), kept[199](7)}), f64, {0, 101, 199}));
  }
}

BOOST_AUTO_TEST_CASE(rows_that_are_swapped_through_take_cost_two_rows) {
  constexpr dim_t side = 400;
  Array a = eval(reshape(arange(side * side, f64), {side, side}));
  BOOST_TEST(peak_bytes_of([&] {
               for (dim_t i = 0; i < 50; ++i) {
                 const Array both = take(a, {i + 50, i}, 0);
                 a(i) = both(0);
                 a(i + 50) = both(1);
               }
               eval(a);
             }) < side * side * 8 / 4);
  BOOST_TEST(holds(a({3, 104, 50}, 0), f64, {53 * side, 3 * side, 103 * side}));
}

BOOST_AUTO_TEST_CASE(results_of_arrays_that_are_gone_let_go_of_them) {
  constexpr dim_t length = 1 << 18;
  std::vector<Array> results;
  BOOST_TEST(peak_bytes_of([&] {
               for (int round = 0; round < 20; ++round) {
                 const Array batch = array(std::vector<double>(length, round));
                 results.push_back(round % 2 == 0 ? batch({0, 1}) : sum(batch, {.keepdims = true}));
               }
             }) < 3 * length * 8);
  BOOST_TEST(holds(concat({results[4], results[7]}), f64, {4, 7 * length}));
}

BOOST_AUTO_TEST_CASE(a_generated_state_that_is_tested_at_each_step_is_not_replayed) {
  const dim_t length = on_opencl() || executor_under_test() == "interpreter" ? 1 << 12 : 9 << 20;
  const auto loop = [&](bool evaluated) {
    return work_of([&] {
      Array x = arange(length, f64);
      for (int step = 1; step <= 12; ++step) {
        x = sqrt(x * x) + 1;
        if (evaluated) eval(x);
        BOOST_TEST(max(x).item<dim_t>() == length - 1 + step);
      }
    });
  };
  BOOST_TEST(loop(false) <= 3 * loop(true));
}

BOOST_AUTO_TEST_CASE(a_cheap_value_that_is_read_often_is_stored_in_the_end) {
  const Array a = eval(ones({5000}, i32));
  const Array b = a + a;
  BOOST_TEST(sum(b).item<int>() == 10'000);
  BOOST_TEST(explain(b).kernels.size() == 1U);
  for (int round = 0; round < 10; ++round) BOOST_TEST(sum(b).item<int>() == 10'000);
  BOOST_TEST(explain(b).kernels.empty());
}

BOOST_AUTO_TEST_CASE(reading_a_stored_element_launches_nothing) {
  const DeviceScope on_cpu(Device::cpu());
  const Array a = eval(reshape(arange(24, i16), {2, 3, 4}));
  std::vector<float> numbers{1, 2, 3};
  const Array lent = borrow(std::span<const float>(numbers))(1);
  const dim_t launches = stats().launches;
  BOOST_TEST(a(1, 2, 3).item<std::int16_t>() == 23);
  BOOST_TEST(flip(transpose(a), 0)(1)(2, 1).item<double>() == 22);
  BOOST_TEST(flatten(transpose(a))(3).item<dim_t>() == 16);
  BOOST_TEST(lent.item<float>() == 2);
  numbers[1] = 7;
  BOOST_TEST(lent.item<float>() == 7);
  BOOST_TEST(stats().launches == launches);
}

BOOST_AUTO_TEST_CASE(slices_that_move_or_grow_are_planned_once) {
  constexpr dim_t side = 600;
  Array x = eval(ones({side, 20}, i64));
  const Array line = eval(arange(side));
  const auto loop = [&](dim_t first, dim_t last) {
    const dim_t before = stats().plans;
    for (dim_t i = first; i < last; ++i) {
      x(i) += x(i - 1);
      BOOST_TEST(dot(line({0, i}), line({1, i + 1})).item<dim_t>() == (i - 1) * i * (i + 1) / 3);
    }
    return stats().plans - before;
  };
  BOOST_TEST(loop(1, 100) > 0);
  BOOST_TEST(loop(100, side) == 0);
  BOOST_TEST(same_bits(x({}, 3), line + 1));
}

BOOST_AUTO_TEST_CASE(siblings_that_are_read_in_turn_keep_all_their_inputs) {
  constexpr dim_t side = 2048;
  const TempFolder folder;
  save_npy(folder.file("ones"), ones({side, side}, i32));
  const Array table = open_npy(folder.file("ones"));
  std::vector<Array> parts;
  for (int k = 1; k <= 3; ++k)
    parts.push_back(sum(table * eval(full({side}, k, i32)), {.axis = 1})({k, 2 * k}));
  eval(parts);
  BOOST_TEST(holds(concat(parts) / side, f64, {1, 2, 2, 3, 3, 3}));
}

BOOST_AUTO_TEST_CASE(small_views_of_borrowed_memory_go_on_showing_changes) {
  const DeviceScope on_cpu(Device::cpu());
  std::vector<float> numbers(100'000, 1);
  const auto table = [&] { return borrow(std::span<const float>(numbers), {100, 1000}); };
  Array a = table(), b = table(), c = table();
  const std::array<Array, 4> rows{a(0), a(1), b(0), c(0)};
  a = {};
  eval({rows[0], rows[1]});
  b = b + rows[2];
  c(1) = rows[3];
  eval({b, c});
  numbers[0] = numbers[1000] = 7;
  for (const Array& row : rows) BOOST_TEST(row(0).item<float>() == 7);
}

BOOST_AUTO_TEST_CASE(a_very_long_job_is_not_started_to_free_a_little) {
  const DeviceScope on_cpu(Device::cpu());
  const Array unasked = sum(arange(dim_t{1} << 32, f32) * eval(ones({10 << 20}))(0));
  BOOST_TEST(work_of([] { eval(eval(ones({1 << 20})) + 1); }) < 1e8);
  BOOST_TEST(!explain(unasked).kernels.empty());
}

BOOST_AUTO_TEST_CASE(idle_blocks_do_not_count_against_a_lower_limit) {
  const DeviceScope on_cpu(Device::cpu());
  const dim_t live = stats().live_bytes;
  for (dim_t length = 8000; length < 8016; ++length) eval(ones({length}));
  const ScopedMemoryLimit limit(live + (256 << 10));
  BOOST_TEST(eval(arange(1000) * 2)(-1).item<int>() == 1998);
}

BOOST_AUTO_TEST_CASE(a_long_list_of_small_parts_is_not_planned_as_a_whole) {
  std::vector<Array> parts;
  parts.reserve(2000);
  for (int i = 0; i < 2000; ++i) parts.push_back(full({4}, i, i32));
  const Array stacked = stack(parts);
  BOOST_TEST(explain(stacked).kernels.size() < 100U);
  BOOST_TEST(same_bits(stacked({}, 3), arange(2000, i32)));
}

BOOST_AUTO_TEST_CASE(the_means_of_more_files_than_can_be_open) {
  const TempFolder folder;
  for (int value = 0; value < 3; ++value)
    save_npy(folder.file(std::to_string(value)), full({100}, value, f64));
  std::vector<Array> means;
  const ScopedDescriptorLimit limit(96);
  means.reserve(400);
  for (int i = 0; i < 400; ++i) means.push_back(mean(open_npy(folder.file(std::to_string(i % 3)))));
  BOOST_TEST(sum(stack(means)).item<int>() == 399);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
