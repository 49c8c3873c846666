// An OpenCL device against the CPU, bit for bit, with each of the device's limits in the way.
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

void check_every_pattern(dim_t elements) {
  BOOST_TEST(maps_agree(elements));
  BOOST_TEST(reductions_agree(elements));
  BOOST_TEST(scans_agree(elements));
  BOOST_TEST(indexed_writes_agree(elements));
}

// Distinct stored arrays of three widths, and one result for each neighbouring pair.
std::vector<Array> many_operands(int count, dim_t length) {
  std::vector<Array> inputs;
  for (int i = 0; i < count; ++i) {
    const DType dtype = std::array{i8, i16, i64}[static_cast<std::size_t>(i % 3)];
    inputs.push_back(eval(to_array(random_bits(dtype, {length}, inputs.size()))));
  }
  std::vector<Array> results{take(inputs[1], abs(inputs[0] % 50)) + inputs[2]};
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    results.push_back(inputs[i - 1] * static_cast<int>(i) + inputs[i]);
  }
  return results;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(opencl_bits)

// Long enough for three levels of a scan's tree.
BOOST_AUTO_TEST_CASE(kernels_shaped_for_a_gpu) {
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  check_every_pattern(400'000);
  BOOST_TEST(same_as_on_cpu([] {
    return std::vector{cumsum(to_array(cancelling_data(f32, {1, 4'300'000}, 1)), {.axis = 1})};
  }));
}

BOOST_AUTO_TEST_CASE(kernels_shaped_for_a_cpu) {
  BOOST_TEST(maps_agree(1'100'000));
  BOOST_TEST(reductions_agree(1'100'000));
  BOOST_TEST(scans_agree(1'100'000));
}

BOOST_AUTO_TEST_CASE(lengths_around_every_edge) {
  BOOST_TEST(same_as_on_cpu([] {
    std::vector<Array> results;
    for (const dim_t edge : {16, 32, 64, 1024, 2048, 16 * 1024, 256 * 64, 256 * 1024}) {
      for (const dim_t length : {edge - 1, edge, edge + 1}) {
        const Array x = to_array(cancelling_data(f32, {3, length}, results.size()));
        results.insert(results.end(), {eval(sum(x, {.axis = 1})), eval(cumsum(x, {.axis = 1}))});
      }
    }
    return results;
  }));
}

BOOST_AUTO_TEST_CASE(capped_launches) {
  for (const dim_t cap : {1024, 5000, 70'000}) {
    const ScopedDeviceLimits limits({.launch_elements = cap, .cpu_tuning = false});
    check_every_pattern(100'000);
  }
}

BOOST_AUTO_TEST_CASE(arrays_split_across_buffers) {
  const ScopedDeviceLimits limits({.buffer_bytes = 20'000});
  check_every_pattern(10'000);
}

BOOST_AUTO_TEST_CASE(an_array_outlives_the_limits_that_split_it) {
  const Host bytes = random_bits(u8, {4097}, 1);
  Array split;
  {
    const ScopedDeviceLimits limits({.buffer_bytes = 4096});
    split = eval(to_array(bytes));
  }
  BOOST_TEST(same_bits(flip(eval(flip(split))), bytes));
}

BOOST_AUTO_TEST_CASE(more_operands_than_arguments) {
  // Their offsets and scalars alone pass the usual 1,024 bytes.
  BOOST_TEST(same_as_on_cpu([] { return many_operands(60, 100); }));
  const ScopedDeviceLimits limits({.buffer_bytes = 4096, .argument_bytes = 256});
  BOOST_TEST(same_as_on_cpu([] { return many_operands(24, 100); }));
}

BOOST_AUTO_TEST_CASE(more_views_of_one_array_than_arguments) {
  const ScopedDeviceLimits limits({.argument_bytes = 256});
  BOOST_TEST(same_as_on_cpu([] {
    const Array x = eval(to_array(cancelling_data(f32, {2000}, 1)));
    Array window = x({0, 1900});
    for (dim_t shift = 1; shift < 30; ++shift) window = window + x({shift, 1900 + shift});
    return std::vector{window, sum(window)};
  }));
}

BOOST_AUTO_TEST_SUITE_END()

// CTest runs this under Oclgrind, which checks every access and is far slower than a device.
BOOST_AUTO_TEST_CASE(oclgrind, *boost::unit_test::disabled()) {
  BOOST_TEST(device_under_test().name.starts_with("Oclgrind"));
  check_every_pattern(3300);
  const ScopedDeviceLimits limits(
      {.buffer_bytes = 8192, .argument_bytes = 256, .launch_elements = 1024});
  check_every_pattern(3300);
  BOOST_TEST(same_as_on_cpu([] { return many_operands(24, 100); }));
}

}  // namespace ingot::test
