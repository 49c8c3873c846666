// Each form of product on an OpenCL device against the CPU, bit for bit.
#include "test/support/files.hpp"
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

using Arrays = std::vector<Array>;

// Reals are all about as large, so that each term and each rounding within a block shows.
Array stored(DType dtype, const Shape& shape, std::uint64_t seed) {
  const Host host = is_floating(real_type(dtype)) ? uniform_data(dtype, shape, seed)
                                                  : random_bits(dtype, shape, seed);
  return eval(to_array(host));
}

Array product(DType dtype, dim_t m, dim_t k, dim_t n) {
  return matmul(stored(dtype, {m, k}, 1), stored(dtype, {k, n}, 2));
}

// Both factors lie the other way.
Array transposed_product(DType dtype, dim_t m, dim_t k, dim_t n) {
  return matmul(matrix_transpose(stored(dtype, {k, m}, 3)),
                matrix_transpose(stored(dtype, {n, k}, 4)));
}

// Blocks of many sizes that cancel in pairs, so that a result is the rounding error of their tree.
std::pair<Host, Host> cancelling_blocks(dim_t m, dim_t blocks, dim_t n) {
  const dim_t block = 1024, k = blocks * block;
  const DeviceScope scope(Device::cpu());
  const Array scales = reshape(to_array(cancelling_data(f32, {m, blocks}, 1)), {m, blocks, 1});
  return {to_host(reshape(scales * stored(f32, {m, 1, block}, 2), {m, k})),
          to_host(reshape(broadcast_to(stored(f32, {block, n}, 3), {blocks, block, n}), {k, n}))};
}

Verdict trees_agree(dim_t m, dim_t blocks, dim_t n) {
  const auto factors = cancelling_blocks(m, blocks, n);
  return same_as_on_cpu([&] {
    return Arrays{matmul(eval(to_array(factors.first)), eval(to_array(factors.second)))};
  });
}

// With gathers and positions in a factor and in the epilogue, and the sum as a second output.
// Only results of over 16 KiB have an epilogue.
Verdict fused_agrees(dim_t m, dim_t k, dim_t n) {
  return same_as_on_cpu([=] {
    const Array left = take(stored(f32, {m, 7}, 5), arange(k) % 7, 1);
    const Array sums = matmul(left, flip(stored(i8, {k, n}, 6), 0).astype(f32) + 0.5F);
    return Arrays{sums, sums * arange(n, f32) + take(stored(f32, {5}, 7), arange(n) % 5)};
  });
}

// Its lines and its steps each span several axes.
Array convolution(dim_t side, dim_t in, dim_t out) {
  return conv2d(stored(f32, {2, side, side, in}, 1), stored(f32, {3, 2, in, out}, 2));
}

// Its epilogue and, where it is not stored, its first factor are too long to be unrolled.
Array heavy_convolution(dim_t side, dim_t out) {
  return tanh(conv2d(stored(f16, {2, side, side, 5}, 1).astype(f32) * 3 + 1,
                     stored(f16, {3, 2, 5, out}, 2).astype(f32)));
}

// With enough matrices, a work-item takes four, three or two results.
Arrays small_matrices(dim_t count) {
  Arrays products;
  for (const dim_t m : {8, 3, 2}) {
    products.push_back(matmul(stored(f32, {count, m, 5}, 1), stored(f32, {count, 5, 7}, 2)) + 1);
  }
  return products;
}

// A GPU's forms for thin and small products, each with ragged edges. `k` is over a block.
Arrays thin_products(dim_t k) {
  return {
      product(f32, 3, 5, 7),     matmul(stored(f64, {9, 3, 70}, 1), stored(f64, {9, 70, 35}, 2)),
      product(f32, 19, k, 1),    product(i64, 3, k, 18),
      product(f32, 3, 2 * k, 3), matmul(stored(f32, {17, 1, k}, 1), stored(f32, {17, k, 1}, 2)),
      product(bf16, 7, k, 18)};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(opencl_products)

BOOST_AUTO_TEST_CASE(forms_for_a_gpu) {
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  BOOST_TEST(same_as_on_cpu([] { return thin_products(3100); }));
  BOOST_TEST(same_as_on_cpu([] {
    return Arrays{product(f32, 1100, 70, 1030), transposed_product(f64, 35, 2100, 66),
                  convolution(9, 5, 7)};
  }));
  BOOST_TEST(fused_agrees(70, 2100, 90));
}

BOOST_AUTO_TEST_CASE(whole_and_ragged_tiles) {
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  BOOST_TEST(same_as_on_cpu([] {
    return Arrays{product(f32, 520, 3100, 530), product(f32, 7, 1100, 200),
                  heavy_convolution(12, 70)};
  }));
}

BOOST_AUTO_TEST_CASE(batches_of_small_matrices) {
  for (const dim_t cap : {0, 5000}) {
    const ScopedDeviceLimits limits({.launch_elements = cap, .cpu_tuning = false});
    BOOST_TEST(same_as_on_cpu([] { return small_matrices(20'001); }));
  }
}

BOOST_AUTO_TEST_CASE(forms_for_a_cpu) {
  BOOST_TEST(same_as_on_cpu([] {
    return Arrays{product(f64, 1, 2100, 600), product(i32, 600, 2100, 3),
                  product(f32, 19, 300, 270), convolution(20, 7, 40)};
  }));
  BOOST_TEST(fused_agrees(70, 2100, 90));
}

BOOST_AUTO_TEST_CASE(complex_factors_keep_their_places) {
  for (const bool cpu_tuning : {false, true}) {
    const ScopedDeviceLimits limits({.cpu_tuning = cpu_tuning});
    BOOST_TEST(same_as_on_cpu(
        [] { return Arrays{product(c64, 70, 1100, 90), product(c128, 19, 9000, 2)}; }));
  }
}

BOOST_AUTO_TEST_CASE(lengths_around_every_edge) {
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  BOOST_TEST(same_as_on_cpu([] {
    Arrays results;
    for (const dim_t edge : {64, 1024, 2048, 7 * 1024, 8 * 1024, 17 * 1024}) {
      for (const dim_t k : {edge - 1, edge, edge + 1}) {
        results.push_back(eval(product(f32, 300, k, 1)));
        results.push_back(eval(product(f32, 20, k, 90)));
      }
    }
    return results;
  }));
}

// Blocks merge within a task, then within a launch, then between launches.
BOOST_AUTO_TEST_CASE(every_split_keeps_the_tree) {
  for (const bool cpu_tuning : {false, true}) {
    for (const dim_t cap : {0, 1024, 300'000}) {
      const ScopedDeviceLimits limits({.launch_elements = cap, .cpu_tuning = cpu_tuning});
      BOOST_TEST_CONTEXT("cpu_tuning " << cpu_tuning << ", cap " << cap) {
        BOOST_TEST(trees_agree(20, 46, 90));
        BOOST_TEST(trees_agree(3, 302, 3));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(files_larger_than_the_device) {
  const auto factors = cancelling_blocks(20, 46, 90);
  const ScopedDeviceLimits limits({.memory_bytes = 4 << 20, .cpu_tuning = false});
  BOOST_TEST(same_as_on_cpu(
      [&] { return Arrays{matmul(in_file(factors.first), in_file(factors.second))}; }));
}

BOOST_AUTO_TEST_CASE(split_arrays_few_arguments_and_no_f64) {
  const ScopedDeviceLimits limits(
      {.buffer_bytes = 16'384, .argument_bytes = 256, .f64 = false, .cpu_tuning = false});
  BOOST_TEST(fused_agrees(70, 300, 90));
}

BOOST_AUTO_TEST_SUITE_END()

// CTest runs this under Oclgrind, whose one compute unit is busy even with small products.
BOOST_AUTO_TEST_CASE(oclgrind_products, *boost::unit_test::disabled()) {
  BOOST_TEST(device_under_test().name.starts_with("Oclgrind"));
  BOOST_TEST(same_as_on_cpu([] { return thin_products(1100); }));
  BOOST_TEST(same_as_on_cpu([] {
    return Arrays{product(f32, 70, 10, 100), transposed_product(f64, 9, 70, 35),
                  convolution(9, 5, 7), heavy_convolution(8, 40), product(c64, 40, 20, 35)};
  }));
  BOOST_TEST(same_as_on_cpu([] { return small_matrices(151); }));
  const ScopedDeviceLimits limits(
      {.buffer_bytes = 16'384, .argument_bytes = 256, .launch_elements = 1024});
  BOOST_TEST(fused_agrees(65, 10, 65));
  BOOST_TEST(trees_agree(1, 6, 3));
}

}  // namespace ingot::test
