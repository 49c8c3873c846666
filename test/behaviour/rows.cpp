// Softmax and the normalisations, against MPFR.
#include "test/support/exact.hpp"
#include "test/support/test.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

using Row = std::vector<Exact>;
using Formula = Row (*)(const Row&);

constexpr mpfr_prec_t precision = 200;

Exact apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), const Exact& x) {
  Exact result(0, precision);
  function(result.get(), x.get(), MPFR_RNDN);
  return result;
}

Row exact_logsumexp(const Row& row) {
  Exact total;
  for (const Exact& x : row) total += apply(mpfr_exp, x);
  return {apply(mpfr_log, total)};
}

Row exact_log_softmax(const Row& row) {
  const Exact total = exact_logsumexp(row)[0];
  Row result;
  for (const Exact& x : row) result.push_back(x - total);
  return result;
}

Row exact_softmax(const Row& row) {
  Row result;
  for (const Exact& x : exact_log_softmax(row)) result.push_back(apply(mpfr_exp, x));
  return result;
}

Row exact_rms_norm(const Row& row) {
  Exact squares;
  for (const Exact& x : row) squares += x * x;
  const Exact scale = sqrt(squares / Exact(row.size()) + Exact(default_norm_eps));
  Row result;
  for (const Exact& x : row) result.push_back(x / scale);
  return result;
}

Row exact_layer_norm(const Row& row) {
  const Exact mean = std::accumulate(row.begin(), row.end(), Exact()) / Exact(row.size());
  Row centred;
  for (const Exact& x : row) centred.push_back(x - mean);
  return exact_rms_norm(centred);
}

// The largest error over the rows of a matrix, in ulps. Results below `floor` are measured in ulps
// of about that.
double worst_error(const Host& input, const Array& output, Formula formula, double floor = 0) {
  const Host got = to_host(output);
  const long double least_ulp = std::ldexp(floor, 1 - format_of(got.dtype).precision);
  double worst = 0;
  dim_t next = 0;
  for (dim_t start = 0; start < input.size(); start += input.shape[1]) {
    Row row;
    for (dim_t i = 0; i < input.shape[1]; ++i) row.emplace_back(input.value(start + i));
    for (const Exact& exact : formula(row)) {
      const long double value = mpfr_get_ld(exact.get(), MPFR_RNDN);
      const bool is_small = std::abs(value) < floor && std::isfinite(got.value(next));
      worst = std::max(worst, is_small ? double(std::abs(got.value(next) - value) / least_ulp)
                                       : ulp_error(got.dtype, got[next], exact));
      ++next;
    }
  }
  BOOST_TEST(next == got.size());
  return worst;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(rows)

BOOST_AUTO_TEST_CASE(long_rows_are_within_a_few_ulps) {
  for (const DType dtype : {f32, f64}) {
    // In one binade, so that subtracting the maximum is exact. exp of these overflows f32.
    const Host a = uniform_data(dtype, {2, 2500}, 1, 100, 110);
    const Array x = to_array(a);
    BOOST_TEST(worst_error(a, softmax(x), exact_softmax) <= 3);
    BOOST_TEST(worst_error(a, log_softmax(x), exact_log_softmax) <= 2);
    BOOST_TEST(worst_error(a, logsumexp(x, {.axis = 1}), exact_logsumexp) <= 1);
    BOOST_TEST(worst_error(a, rms_norm(x), exact_rms_norm) <= 4);
    BOOST_TEST(worst_error(a, layer_norm(x), exact_layer_norm, 1) <= 4);
  }
}

BOOST_AUTO_TEST_CASE(short_types_are_rounded_once) {
  for (const DType dtype : {f16, bf16}) {
    const Host a = uniform_data(dtype, {3, 1100}, 2, -4, 4);
    const Array x = to_array(a);
    constexpr double half_and_f32_error = 0.505;
    BOOST_TEST(softmax(x).dtype() == dtype);
    BOOST_TEST(worst_error(a, softmax(x), exact_softmax) <= half_and_f32_error);
    BOOST_TEST(worst_error(a, log_softmax(x), exact_log_softmax) <= half_and_f32_error);
    BOOST_TEST(worst_error(a, logsumexp(x, {.axis = -1}), exact_logsumexp) <= half_and_f32_error);
    BOOST_TEST(worst_error(a, rms_norm(x), exact_rms_norm) <= half_and_f32_error);
    BOOST_TEST(worst_error(a, layer_norm(x), exact_layer_norm, 0.01) <= half_and_f32_error);
  }
}

BOOST_AUTO_TEST_CASE(short_types_bear_a_large_offset) {
  for (const DType dtype : {f16, bf16}) {
    std::vector<long double> values(1100, 1000);
    values[0] += dtype == f16 ? 0.5 : 4;  // the next number of the type
    const Host a = host_of(dtype, {1, std::ssize(values)}, values);
    BOOST_TEST(worst_error(a, layer_norm(to_array(a)), exact_layer_norm) <= 0.505);
  }
}

BOOST_AUTO_TEST_CASE(extreme_rows_lose_nothing) {
  const Host dominated = host_of(f32, {1, 3}, {0, -40, -50});
  BOOST_TEST(worst_error(dominated, log_softmax(to_array(dominated)), exact_log_softmax) <= 2);
  const Host large = uniform_data(f32, {2, 100}, 3, -1e30, 1e30);
  BOOST_TEST(worst_error(large, rms_norm(to_array(large)), exact_rms_norm) <= 4);
  BOOST_TEST(worst_error(large, layer_norm(to_array(large)), exact_layer_norm, 1) <= 4);
  const Host offset = uniform_data(f32, {2, 100}, 4, 1e6, 1e6 + 1);
  BOOST_TEST(worst_error(offset, layer_norm(to_array(offset)), exact_layer_norm, 1) <= 4);
  BOOST_TEST(holds(layer_norm(full({3}, 1e10)), f32, {0, 0, 0}));
  BOOST_TEST(holds(rms_norm(zeros({2})), f32, {0, 0}));
}

BOOST_AUTO_TEST_CASE(infinities_and_nans) {
  const long double inf = infinity;
  const long double nan = not_a_number;
  const Array a =
      reshape(array_of(f32, {3, -inf, -inf, -inf, inf, 1, inf, -inf, nan, inf}), {5, 2});
  BOOST_TEST(holds(logsumexp(a, {.axis = 1}), f32, {3, -inf, inf, inf, nan}));
  BOOST_TEST(holds(softmax(a), f32, {1, 0, nan, nan, nan, nan, nan, nan, nan, nan}));
  BOOST_TEST(holds(log_softmax(a), f32, {0, -inf, nan, nan, nan, -inf, nan, -inf, nan, nan}));
}

BOOST_AUTO_TEST_CASE(any_axes_give_the_bits_of_the_last) {
  const Array x = to_array(uniform_data(f32, {37, 5, 3}, 5, -9, 9));
  const Array lines = eval(transpose(x));
  BOOST_TEST(same_bits(softmax(x, 0), transpose(softmax(lines))));
  BOOST_TEST(same_bits(rms_norm(x, {.axis = 0}), transpose(rms_norm(lines))));
  BOOST_TEST(same_bits(layer_norm(x, {.axis = {1, 2}}),
                       reshape(layer_norm(reshape(x, {37, 15})), x.shape())));
  BOOST_TEST(
      same_bits(logsumexp(x, {.keepdims = true}), reshape(logsumexp(flatten(x)), {1, 1, 1})));
}

BOOST_AUTO_TEST_CASE(types_weights_and_empty_rows) {
  BOOST_TEST(holds(softmax(array({7, 7})), f64, {0.5, 0.5}));
  BOOST_TEST(holds(logsumexp(array({7}), {.dtype = f32}), f32, {}, {7}));
  BOOST_TEST(holds(logsumexp(zeros({2, 0}), {.axis = 1}), f32, {-infinity, -infinity}));
  BOOST_TEST(holds(softmax(zeros({2, 0})), f32, {2, 0}, {}));
  BOOST_TEST(holds(layer_norm(zeros({2, 0})), f32, {2, 0}, {}));
  const Array x = array_of(bf16, {1, 5, 1, 5});
  const Array weight = array_of(bf16, {1, 2, 3, 4});
  BOOST_TEST(holds(layer_norm(x, weight, x, 0.0), bf16, {0, 7, -2, 9}));
  BOOST_TEST(holds(rms_norm(x - 3, weight.astype(f32), 0.0), f32, {-1, 2, -3, 4}));
}

BOOST_AUTO_TEST_CASE(rows_are_finished_in_cache,
                     *skip_if(on_opencl, "rows are shared for the sake of the CPU's cache")) {
  const Array x = eval(zeros({2048, 1024}) + 1);
  const dim_t bytes = x.size() * size_of(f32);
  for (const Array& y : {softmax(x), log_softmax(x), rms_norm(x), layer_norm(x)}) {
    const Plan plan = explain(y);
    BOOST_TEST(plan.bytes_moved < bytes * 21 / 10, plan);
    BOOST_TEST(plan.peak_bytes < bytes * 12 / 10, plan);
  }
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
  const Array a = zeros({2, 3});
  CHECK_REJECTS(softmax(a, 2), "softmax", "axis");
  CHECK_REJECTS((log_softmax(a, {.axis = {1, -1}})), "log_softmax");
  CHECK_REJECTS(logsumexp(a, {.dtype = i32}), "logsumexp", "i32");
  CHECK_REJECTS(rms_norm(a, -1.0), "rms_norm", "eps", "-1");
  CHECK_REJECTS(layer_norm(a, {.bias = zeros({2})}), "layer_norm", "(2, 3)");
}

BOOST_AUTO_TEST_SUITE_END()
