// Running sums, products and extremes.
#include "test/support/exact.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(scans)

namespace {

Verdict all_agree(const Array& a, const Host& host, dim_t axis) {
  Batch batch;
  for (const naive::Scan& scan : naive::scans()) {
    batch.expect(std::string(scan.name), scan.function(a, {.axis = axis}), scan(host, axis));
  }
  return batch.check();
}

}  // namespace

BOOST_AUTO_TEST_CASE(in_every_type) {
  for (const DType type : real_types) {
    BOOST_TEST_INFO_SCOPE(type);
    Host host = random_bits(type, {2, 333}, 1);
    std::ranges::copy(uniform_data(type, {333}, 2, 0.7, 3).bits, host.bits.begin());
    BOOST_TEST(all_agree(to_array(host), host, 1));
  }
}

BOOST_AUTO_TEST_CASE(on_every_axis_and_layout) {
  const Host host = cancelling_data(f32, {3, 131, 70}, 1);
  const Host turned = naive::permute_dims(host, {2, 1, 0});
  for (const dim_t axis : {0, 1, -1}) {
    BOOST_TEST_INFO_SCOPE("axis " << axis);
    BOOST_TEST(all_agree(to_array(host), host, axis));
    BOOST_TEST(all_agree(transpose(to_array(host)), turned, axis));
  }
  BOOST_TEST(same_bits(cumsum(transpose(to_array(host))),
                       naive::scan("cumsum")(naive::reshape(turned, {turned.size()}), 0)));
}

BOOST_AUTO_TEST_CASE(the_order_at_every_kind_of_length) {
  for (const DType type : {f32, f64}) {
    for (const dim_t length : {1, 2, 63, 64, 65, 128, 193, 449, 1024, 1025, 4097, 70'001}) {
      BOOST_TEST_INFO_SCOPE(type << " of length " << length);
      const Host rows = cancelling_data(type, {3, length}, 1);
      const Host columns = naive::permute_dims(rows, {1, 0});
      BOOST_TEST(same_bits(cumsum(to_array(rows), {.axis = 1}), naive::scan("cumsum")(rows, 1)));
      BOOST_TEST(
          same_bits(cumsum(to_array(columns), {.axis = 0}), naive::scan("cumsum")(columns, 0)));
    }
  }
}

BOOST_AUTO_TEST_CASE(running_sums_and_products_are_accurate) {
  for (const DType type : floating_types) {
    const Host data = uniform_data(type, {20'000}, 1, 0.99, 1.01);
    const Host sums = to_host(cumsum(to_array(data)));
    const Host products = to_host(cumprod(to_array(data)));
    Exact total(0, 256);
    Exact product(1, 256);
    double worst_sum = 0;
    double worst_per_factor = 0;
    for (dim_t i = 0; i < data.size(); ++i) {
      total += Exact(data.value(i), 64);
      product = product * Exact(data.value(i), 64);
      worst_sum = std::max(worst_sum, ulp_error(type, sums[i], total));
      worst_per_factor = std::max(
          worst_per_factor, ulp_error(type, products[i], product) / static_cast<double>(i + 1));
    }
    BOOST_TEST(worst_sum <= 1);
    BOOST_TEST(worst_per_factor <= 1);
  }
}

BOOST_AUTO_TEST_CASE(known_results) {
  BOOST_TEST(holds(cumsum(array_of(f32, {1, infinity, 1})), f32, {1, infinity, infinity}));
  BOOST_TEST(holds(cumsum(array({1.0, 1e100, 1.0, -1e100})), f64, {1, 1e100, 1e100, 2}));
  BOOST_TEST(holds(cumsum(array({-0.F, -0.F, 0.F})), f32, {-0.0, -0.0, 0}));
  BOOST_TEST(holds(cumsum(ones({4096}, f16))(-1), f16, {4096}));
  BOOST_TEST(holds(cumprod(array({2.F, -3.F, 0.F, 5.F})), f32, {2, -6, -0.0, -0.0}));
  BOOST_TEST(holds(cummax(array_of(f32, {3, not_a_number, 1, 5, not_a_number})), f32,
                   {3, not_a_number, not_a_number, not_a_number, not_a_number}));
  BOOST_TEST(holds(cummin(array({0.F, -0.F, 0.F})), f32, {0, -0.0, -0.0}));
  BOOST_TEST(holds(cumsum(array({100, 100}), {.dtype = i8}), i8, {100, -56}));
  BOOST_TEST(holds(cumsum(full({}, 3)), f32, {1}, {3}));
  BOOST_TEST(holds(cumsum(zeros({0, 3}), {.axis = 0}), f32, {0, 3}, {}));
  CHECK_REJECTS(cumsum(ones({2}), {.axis = 1}), "cumsum", "1");
}

BOOST_AUTO_TEST_CASE(a_nan_spreads_from_any_place) {
  for (const dim_t place : {0, 63, 64, 1023, 1024, 2050}) {
    Host host = uniform_data(f32, {2051}, 1);
    host[place] = all_bits(f32);
    BOOST_TEST(same_bits(cummax(to_array(host)), naive::scan("cummax")(host, 0)));
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
