// Means, variances and extremes by group, and histograms of two coordinates.
#include "test/support/exact.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/group.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

Host ids_of(const Shape& shape, dim_t count) {
  return uniform_data(i32, shape, 9, 0, static_cast<double>(count));
}

void check_moments(const Host& data, dim_t count) {
  const Host ids = ids_of(data.shape, count);
  const Array a = to_array(data), groups = to_array(ids);
  const Host means = to_host(segment_mean(a, groups, count));
  const Host variances = to_host(segment_var(a, groups, count, 1));
  const bool is_wide = means.dtype == f64;
  for (dim_t group = 0; group < count; ++group) {
    Exact n, total, squares;
    for (dim_t i = 0; i < data.size(); ++i) {
      if (ids.value(i) != group) continue;
      const Exact x(data.value(i));
      n += Exact(1);
      total += x;
      squares += x * x;
    }
    BOOST_TEST(ulp_error(means.dtype, means[group], total / n) <= (is_wide ? 1.5 : 0.501));
    BOOST_TEST(ulp_error(means.dtype, variances[group],
                         (squares - total * total / n) / (n - Exact(1))) <= (is_wide ? 4 : 0.501));
  }
  BOOST_TEST(same_bits(segment_var(flip(a), flip(groups), count, 1), variances));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(segments)

BOOST_AUTO_TEST_CASE(examples) {
  const Array a = array_of(f32, {1, 0, 4, not_a_number, -0.0, 2});
  const std::vector<int> ids{0, 1, 0, 3, 1, 3};
  BOOST_TEST(holds(segment_mean(a, ids), f32, {2.5, 0, not_a_number, not_a_number}));
  BOOST_TEST(holds(segment_var(a, ids), f32, {2.25, 0, not_a_number, not_a_number}));
  BOOST_TEST(holds(segment_min(a, ids), f32, {1, -0.0, infinity, not_a_number}));
  BOOST_TEST(holds(segment_max(a, ids), f32, {4, 0, -infinity, not_a_number}));
  BOOST_TEST(holds(segment_mean(reshape(arange(6), {3, 2}), {1, 0, 1}), f64, {2, 2}, {2, 3, 2, 3}));
  BOOST_TEST(holds(segment_max(zeros(0, i8), zeros(0, i32), 2), i8, {-128, -128}));
}

BOOST_AUTO_TEST_CASE(moments_are_accurate) {
  check_moments(cancelling_data(f64, {3000}, 1), 3);
  check_moments(uniform_data(f64, {3000}, 2, 1e15, 1e15 + 0.07), 3);
  check_moments(uniform_data(f64, {3000}, 3), 3);
  check_moments(uniform_data(f32, {3000}, 4, 1e6, 1e6 + 2), 3);
}

BOOST_AUTO_TEST_CASE(moments_of_other_types_and_many_groups,
                     *boost::unit_test::label("long_on_opencl")) {
  for (const DType dtype : {u8, i32, f16, bf16})
    check_moments(uniform_data(dtype, {3000}, 5, 0, 200), 300);
}

BOOST_AUTO_TEST_CASE(equal_values_have_no_variance_and_a_finite_mean) {
  const Array ids = zeros(3000, i32);
  for (const double value : {0.1, 1.5e308, 3e-320}) {
    const Array a = eval(full(3000, value, f64));
    BOOST_TEST(holds(segment_var(a, ids), f64, {0}));
    BOOST_TEST(ulp_error(f64, to_host(segment_mean(a, ids))[0], Exact(value)) <= 1);
  }
  BOOST_TEST(holds(segment_mean(eval(full(3000, 3e38)), ids), f32, {3e38}));
}

BOOST_AUTO_TEST_CASE(extremes_of_every_type) {
  const Host ids = ids_of({30, 4}, 50);
  const Array groups = to_array(ids);
  const Host slots = naive::segment_slots(ids, {30, 4, 3});
  Batch batch;
  for (const DType dtype : real_types) {
    const Host data = special_data(dtype, slots.shape, 6);
    const auto expected = [&](std::string_view name) {
      return naive::reshape(naive::extremes(name, data, slots, 153), {51, 3});
    };
    batch.expect(fmt::format("min of {}", name_of(dtype)), segment_min(to_array(data), groups, 51),
                 expected("min"));
    batch.expect(fmt::format("max of {}", name_of(dtype)), segment_max(to_array(data), groups, 51),
                 expected("max"));
  }
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(files_stream_on_any_threads) {
  // The high halves of these keys are equal.
  const Host data = uniform_data(f64, {200'000}, 7, 1, 1 + 1e-9);
  const Host ids = ids_of(data.shape, 11);
  const Array a = in_file(data), groups = in_file(ids);
  const Host slots = naive::segment_slots(ids, data.shape);
  const Host variances = to_host(segment_var(to_array(data), to_array(ids)));
  const ScopedThreads threads(3);
  BOOST_TEST(same_bits(segment_max(to_array(data), to_array(ids)),
                       naive::extremes("max", data, slots, 11)));
  const ScopedMemoryLimit limit(512 << 10);
  BOOST_TEST(same_bits(segment_min(a, groups), naive::extremes("min", data, slots, 11)));
  BOOST_TEST(same_bits(segment_var(a, groups), variances));
}

BOOST_AUTO_TEST_CASE(histograms_of_two_coordinates) {
  const Array x = array_of(f32, {0, 1, 2, 2, not_a_number, 0.5});
  const Array y = array_of(i32, {0, 3, 6, 1, 2, 9});
  BOOST_TEST(holds(histogram2d(x, y, 2), i64, {2, 2}, {1, 1, 2, 1}));
  BOOST_TEST(holds(histogram2d(x, y, {.bins = {2, 3}, .lo = 0, .hi = {2, 6}}), i64, {2, 3},
                   {1, 0, 0, 1, 1, 1}));
  BOOST_TEST(
      holds(histogram2d(x, y, {.bins = {1, array({0, 2, 7})}, .weights = x, .where = y != 3}), f32,
            {1, 2}, {2, 2}));
  BOOST_TEST(
      holds(histogram2d(x(newaxis), y({}, newaxis), HistogramOptions{.bins = 1, .lo = 0, .hi = 1}),
            i64, {1, 1}, {6}));
}

BOOST_AUTO_TEST_CASE(refusals) {
  const Array a = ones(3);
  CHECK_REJECTS((segment_mean(a, {0, 1, 2}, 2)), "segment_mean", "[0, 1]", "2");
  CHECK_REJECTS((segment_min(a, {0, -1, 2})), "segment_min", "-1");
  CHECK_REJECTS((segment_max(a, {0, 1})), "segment_max", "(3)", "(2)");
  CHECK_REJECTS((segment_var(a, {0, 1, 2}, 3, not_a_number)), "segment_var", "correction");
  CHECK_REJECTS(histogram2d(a, ones(2)), "histogram2d", "(3)", "(2)");
  CHECK_REJECTS((histogram2d(a, a, {.bins = {2, 0}})), "histogram2d", "bins");
  CHECK_REJECTS((histogram2d(a, a, {.bins = {1 << 30, 1 << 30}})), "histogram2d");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
