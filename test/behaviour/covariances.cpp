// `cov` and `corrcoef` are accurate at any offset and scale, in any layout.
#include "test/support/counted.hpp"
#include "test/support/exact.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(covariances)

namespace {

// The sum of the products of the deviations of two rows.
Exact scatter(const Host& x, dim_t i, dim_t j) {
  const dim_t n = x.shape[1];
  Exact a, b, products;
  for (dim_t t = 0; t < n; ++t) {
    const Exact u(x.value(i * n + t)), v(x.value(j * n + t));
    a += u;
    b += v;
    products += u * v;
  }
  return products - a * b / Exact(n);
}

long double value_of(const Exact& x) { return mpfr_get_ld(x.get(), MPFR_RNDN); }

// Errors are measured in units of the two variables' spreads.
void check_accuracy(const Host& x) {
  const Host covariance = to_host(cov(to_array(x))), correlation = to_host(corrcoef(to_array(x)));
  const dim_t count = x.shape[0], freedom = x.shape[1] - 1;
  const long double bound = std::ldexp(8.0L, -format_of(x.dtype).precision);
  for (dim_t i = 0; i < count; ++i) {
    BOOST_TEST(correlation.value(i * count + i) == 1);
    for (dim_t j = 0; j <= i; ++j) {
      const long double exact = value_of(scatter(x, i, j));
      const long double unit = value_of(sqrt(scatter(x, i, i) * scatter(x, j, j)));
      const dim_t at = i * count + j, mirrored = j * count + i;
      BOOST_TEST(std::abs(correlation.value(at) - exact / unit) <= bound);
      if (std::isfinite(decode(x.dtype, encode(x.dtype, unit / freedom))))
        BOOST_TEST(std::abs(covariance.value(at) * freedom - exact) <= bound * unit);
      BOOST_TEST(covariance[at] == covariance[mirrored]);
      BOOST_TEST(correlation[at] == correlation[mirrored]);
    }
  }
}

constexpr const char* many_kernels = "it takes many kernels, and none of a new kind";

}  // namespace

BOOST_AUTO_TEST_CASE(offsets_and_scales_cost_no_accuracy) {
  using Range = std::pair<double, double>;
  for (const auto& [low, high] :
       {Range{-1, 1}, Range{1e6, 1e6 + 1}, Range{-1e18, 1e18}, Range{3e38, 3.01e38}}) {
    BOOST_TEST_INFO_SCOPE(low << " to " << high);
    check_accuracy(uniform_data(f32, {3, 2100}, 1, low, high));
  }
}

BOOST_AUTO_TEST_CASE(other_types, *skip_if(on_opencl, many_kernels)) {
  check_accuracy(uniform_data(f64, {3, 2100}, 1, 1e15, 1e15 + 1));
  const Array a = array({{1, 2, 3}, {6, 4, 2}});
  BOOST_TEST(holds(cov(a), f64, {2, 2}, {1, -2, -2, 4}));
  BOOST_TEST(holds(cov(a.astype(bf16), {.correction = 2}), bf16, {2, 2}, {2, -4, -4, 8}));
}

BOOST_AUTO_TEST_CASE(degenerate_data, *skip_if(on_opencl, many_kernels)) {
  BOOST_TEST(holds(cov(array_of(f32, {1, 2, 3})), f32, Shape(), {1}));
  BOOST_TEST(holds(cov(array_of(f32, {0.1, 0.1, 0.1})), f32, {0}));
  BOOST_TEST(holds(cov(array_of(f32, {1, 2, 3}), {.correction = 5}), f32, {infinity}));
  BOOST_TEST(holds(cov(array_of(f32, {1, infinity, 3})), f32, {not_a_number}));
  BOOST_TEST(holds(cov(ones({1, 0})), f32, {not_a_number}));
  BOOST_TEST(cov(ones({0, 3})).shape() == (Shape{0, 0}));
  BOOST_TEST(holds(corrcoef(array({{1.F, 2.F, 3.F}, {5.F, 5.F, 5.F}})), f32,
                   {1, not_a_number, not_a_number, not_a_number}));
  BOOST_TEST(holds(corrcoef(array({{3e38F, -3e38F, 3e38F}, {-1e-44F, 1e-44F, -1e-44F}})), f32,
                   {1, -1, -1, 1}));
}

BOOST_AUTO_TEST_CASE(the_columns_of_a_file_take_two_passes, *skip_if(on_opencl, many_kernels)) {
  const Host rows = uniform_data(f32, {5, 70'001}, 1, 100, 101);
  const Host expected = to_host(cov(to_array(rows)));
  const Array file = in_file(naive::permute_dims(rows, {1, 0}));
  const auto run = [&] {
    BOOST_TEST(same_bits(saved_within(cov(file, {.rowvar = false}), 256 << 10), expected));
  };
  BOOST_TEST(bytes_read_by(run) < rows.size() * 4 * 22 / 10);
}

BOOST_AUTO_TEST_CASE(bad_arguments_are_named) {
  CHECK_REJECTS(cov(ones({2, 3, 4})), "cov", "(2, 3, 4)");
  CHECK_REJECTS(corrcoef(ones({2, 3, 4})), "corrcoef", "(2, 3, 4)");
  CHECK_REJECTS(cov(ones({2, 3}), {.correction = not_a_number}), "cov", "correction");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
