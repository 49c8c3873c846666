// Sorting on an OpenCL device against the CPU: lines that share a tile, and lines of several runs.
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

// Bytes repeat, so that stability shows, and the others have keys of one word and of two.
Verdict sorts_agree(const Shape& shape, dim_t axis) {
  return same_as_on_cpu([&] {
    const Array single = eval(to_array(special_data(f32, shape, 1)));
    const Array twice = eval(to_array(random_bits(f64, shape, 2)));
    const Array bytes = eval(to_array(random_bits(i8, shape, 3)));
    const auto [few, where_few] = ingot::top_k(single, 3, {.axis = axis});
    const auto [most, where_most] = ingot::top_k(bytes, shape[axis] * 2 / 3, {.axis = axis});
    return std::vector{ingot::sort(single, {.axis = axis}),
                       ingot::sort(twice, {.axis = axis, .descending = true}),
                       ingot::argsort(bytes, {.axis = axis}),
                       few,
                       where_few,
                       most,
                       where_most};
  });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(opencl_sorts)

BOOST_AUTO_TEST_CASE(lengths_around_a_tile) {
  for (const dim_t length : {3, 9, 1000, 2048, 2049, 4096, 6145, 70'001})
    BOOST_TEST(sorts_agree({5, length}, 1), length);
}

BOOST_AUTO_TEST_CASE(columns_in_capped_launches) {
  const ScopedDeviceLimits limits({.launch_elements = 5000, .cpu_tuning = false});
  BOOST_TEST(sorts_agree({20, 700}, 0));
  BOOST_TEST(sorts_agree({9000, 3}, 0));
}

BOOST_AUTO_TEST_CASE(medians_need_no_f64) {
  const ScopedDeviceLimits limits({.f64 = false});
  BOOST_TEST(same_as_on_cpu([] {
    const Array x = eval(to_array(special_data(f32, {7, 10}, 1)));
    return std::vector{median(x, 1), nanmedian(x, 1),
                       median(to_array(uniform_data(f32, {70'000}, 2)))};
  }));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(oclgrind_sorts, *boost::unit_test::disabled()) {
  BOOST_TEST(device_under_test().name.starts_with("Oclgrind"));
  BOOST_TEST(sorts_agree({30, 9}, 1));
  BOOST_TEST(sorts_agree({2, 4200}, 1));
}

}  // namespace ingot::test
