// The option `.where`.
#include "test/support/exact.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

Host mask_of(const Shape& shape, std::uint64_t seed, double share) {
  return naive::apply("less", uniform_data(f64, shape, seed, 0, 1), host_of(f64, {}, {share}));
}

Verdict all_agree(const Array& a, const Host& data, const Host& mask, const Axes& axes) {
  Batch batch;
  const Array keep = to_array(mask);
  for (const naive::Reduction& reduction : naive::reductions()) {
    batch.expect(std::string(reduction.name), reduction.function(a, {.axis = axes, .where = keep}),
                 reduction.under(mask, data, axes));
  }
  return batch.check();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(masked_reductions)

BOOST_AUTO_TEST_CASE(examples) {
  const Array a =
      reshape(array_of(f32, {1, not_a_number, 3, 8, -0.0, 0, infinity, 5, 2, 2, 2, 2}), {3, 4});
  const Array keep = reshape(array_of(u8, {1, 0, 7, 1, 1, 1, 0, 0, 0, 0, 0, 0}), {3, 4});
  const ReduceOptions rows{.axis = 1, .where = keep};
  const std::vector results{sum(a, rows),    mean(a, rows),
                            min(a, rows),    nanmax(a, rows),
                            argmax(a, rows), all(a, rows),
                            prod(a, rows),   var(a, {.axis = 1, .correction = 2, .where = keep})};
  eval(results);
  BOOST_TEST(holds(results[0], f32, {12, 0, 0}));
  BOOST_TEST(holds(results[1], f32, {4, 0, not_a_number}));
  BOOST_TEST(holds(results[2], f32, {1, -0.0, infinity}));
  BOOST_TEST(holds(results[3], f32, {8, 0, not_a_number}));
  BOOST_TEST(holds(results[4], i64, {3, 0, -1}));
  BOOST_TEST(holds(results[5], boolean, {1, 0, 1}));
  BOOST_TEST(holds(results[6], f32, {24, -0.0, 1}));
  BOOST_TEST(holds(results[7], f32, {26, not_a_number, not_a_number}));
  BOOST_TEST(holds(exact_sum(a, rows), f32, {12, 0, 0}));
  BOOST_TEST(holds(logsumexp(a, {.axis = 1, .where = a == 5}), f32, {-infinity, 5, -infinity}));
  BOOST_TEST(holds(stddev(a(0), {.correction = 1, .where = a(0) == 3}), f32, {not_a_number}));
  BOOST_TEST(holds(stddev(a(0), {.correction = 3, .where = keep(0)}), f32, {infinity}));
}

BOOST_AUTO_TEST_CASE(a_position_is_that_of_a_chosen_element) {
  const Array keep = (arange(5000) == 2100) | (arange(5000) == 4000);
  BOOST_TEST(holds(argmin(full(5000, infinity), {.where = keep}), i64, {2100}));
  BOOST_TEST(holds(argmax(zeros(5000, boolean), {.where = keep}), i64, {2100}));
  BOOST_TEST(holds(argmax(ones(5000, boolean), {.where = keep}), i64, {2100}));
}

BOOST_AUTO_TEST_CASE(elements_keep_their_places) {
  const Host data = cancelling_data(f32, {3, 2100}, 1);
  BOOST_TEST(all_agree(to_array(data), data, mask_of({2100}, 2, 0.7), 1));
}

BOOST_AUTO_TEST_CASE(every_type_with_special_values, *boost::unit_test::label("long_on_opencl")) {
  for (const DType dtype : real_types) {
    if (on_llvm() && dtype != f16 && dtype != u64) continue;
    BOOST_TEST_INFO_SCOPE(dtype);
    const Host data = special_data(dtype, {40, 19}, 3);
    const Host mask = mask_of(data.shape, 4, 0.1);
    BOOST_TEST(all_agree(to_array(data), data, mask, size_of(dtype) == 4 ? 0 : 1));
  }
}

BOOST_AUTO_TEST_CASE(means_and_variances_are_accurate) {
  const Host data = uniform_data(f32, {9000}, 5, 1e6, 1e6 + 9);
  // Whole blocks are left out too.
  Host mask = mask_of(data.shape, 6, 0.3);
  std::fill_n(mask.bits.begin(), 2500, 0);
  Exact count, total, squares;
  for (dim_t i = 0; i < data.size(); ++i) {
    if (mask[i] == 0) continue;
    const Exact x(data.value(i));
    count += Exact(1);
    total += x;
    squares += x * x;
  }
  const Array a = to_array(data);
  const ReduceOptions options{.where = to_array(mask)};
  const Exact centre = total / count;
  BOOST_TEST(ulp_error(f32, to_host(mean(a, options))[0], centre) <= 2);
  BOOST_TEST(ulp_error(f32, to_host(var(a, options))[0], squares / count - centre * centre) <= 2);
  BOOST_TEST(holds(mean(full(9000, 3e38), options), f32, {3e38}));
}

BOOST_AUTO_TEST_CASE(a_file_takes_one_pass_in_little_memory) {
  const Host data = cancelling_data(f32, {300'000}, 7);
  const Host mask = naive::apply("greater", data, host_of(f32, {}, {0}));
  const Array a = in_file(data);
  BOOST_TEST(explain(var(a, {.where = a > 0})).kernels.size() == 1U);
  for (const std::string_view name : {"mean", "var", "argmin"}) {
    const naive::Reduction& reduction = naive::reduction(name);
    BOOST_TEST(same_bits(saved_within(reduction.function(a, {.where = a > 0}), 256 << 10),
                         reduction.under(mask, data)));
  }
}

BOOST_AUTO_TEST_CASE(refusals) {
  const Array a = ones({2, 3});
  CHECK_REJECTS((sum(a, {.where = ones(2)})), "sum", "(2)", "(2, 3)");
  CHECK_REJECTS((mean(a(0), {.where = a})), "mean", "(2, 3)");
  CHECK_REJECTS((max(ones(0), {.where = ones(0)})), "max", "empty");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
