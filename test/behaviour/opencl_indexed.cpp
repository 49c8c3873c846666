// Each form of `put`, of totals by bin and of `compress` on an OpenCL device against the CPU.
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

using Arrays = std::vector<Array>;

Array stored_bits(DType dtype, const Shape& shape) {
  return eval(to_array(random_bits(dtype, shape, 1)));
}

Array stored_ids(dim_t count, dim_t below) {
  return eval(to_array(uniform_data(i64, {count}, 2, 0, static_cast<double>(below))));
}

// `count` values go to about `distinct` elements, which are `apart`.
void check_put(dim_t count, dim_t distinct, dim_t apart) {
  BOOST_TEST_INFO_SCOPE(count << " into " << distinct << " by " << apart);
  BOOST_TEST(same_as_on_cpu([&] {
    Array a = stored_bits(i32, {distinct * apart});
    put(a, eval(stored_ids(count, distinct) * apart), arange(count).astype(i32));
    return Arrays{a};
  }));
}

// The first two have a place for each element, and the others a hash table.
void check_puts(dim_t count) {
  check_put(count, 3, 1);
  check_put(count, count, 4);
  check_put(count, count / 4, 17);
  check_put(count, 5, count);
}

// Counts and narrow amounts take one local cell, and the others two.
void check_bins(dim_t count, dim_t bins) {
  BOOST_TEST_INFO_SCOPE(count << " in " << bins << " bins");
  BOOST_TEST(same_as_on_cpu([&] {
    const Array ids = stored_ids(count, bins);
    return Arrays{eval(bincount(ids, bins)),
                  eval(segment_sum(stored_bits(i16, {count}), ids, bins)),
                  eval(segment_sum(stored_bits(i64, {count}), ids, bins))};
  }));
}

// Values of every size leave any window of limbs, and those of one sign overflow its cells.
void check_real_bins(dim_t count, dim_t bins, DType dtype) {
  BOOST_TEST_INFO_SCOPE(count << " of " << dtype << " in " << bins << " bins");
  for (const Host& terms :
       {cancelling_data(dtype, {count}, 1), special_data(dtype, {count}, 2),
        uniform_data(dtype, {count}, 3, 1, 3e7), uniform_data(dtype, {count}, 4, -3e7, -1)}) {
    BOOST_TEST(same_as_on_cpu([&] {
      // Half of them crowd the first bin.
      const Array ids = eval(maximum(stored_ids(count, 2 * bins) - bins, 0));
      return Arrays{segment_sum(to_array(terms), ids, bins)};
    }));
  }
}

void check_shared_bins(dim_t count) {
  BOOST_TEST(same_as_on_cpu([&] {
    const Array x = eval(to_array(uniform_data(f32, {count}, 3, -1.2, 1.2)));
    const Array weights = eval(to_array(cancelling_data(f32, {count}, 4)));
    return Arrays{histogram(x, {.bins = 9, .lo = -1, .hi = 1}),
                  histogram(x, {.bins = 9, .lo = -1, .hi = 1, .weights = weights}),
                  segment_sum(stored_bits(u8, {count / 5, 5}), stored_ids(count / 5, 11), 11)};
  }));
}

// From none to all are kept.
void check_compress(dim_t count) {
  BOOST_TEST_INFO_SCOPE(count << " positions");
  BOOST_TEST(same_as_on_cpu([&] {
    const Array values = stored_bits(i32, {count}), ranks = stored_ids(count, 100);
    Arrays results;
    for (const dim_t share : {1, 50, 100}) results.push_back(eval(values(ranks < share)));
    return results;
  }));
}

void check_everything(dim_t count) {
  check_puts(count);
  for (const dim_t bins : {7, 9000}) check_bins(count, bins);
  check_real_bins(count, 1000, f32);
  check_shared_bins(count);
  check_compress(count);
}

struct GpuForms {
  ScopedDeviceLimits limits{{.cpu_tuning = false}};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(opencl_indexed)

BOOST_FIXTURE_TEST_CASE(the_last_duplicate_wins, GpuForms) {
  for (const dim_t count : {4, 257, 100'001}) check_puts(count);
}

BOOST_AUTO_TEST_CASE(a_put_whose_table_holds_only_a_part) {
  const ScopedDeviceLimits limits({.buffer_bytes = 1 << 16, .cpu_tuning = false});
  check_put(6000, 1500, 17);
}

BOOST_FIXTURE_TEST_CASE(bins_around_the_room_in_local_memory, GpuForms) {
  for (const dim_t bins : {1, 128, 129, 2048, 2049, 4096, 4097, 8192, 8193})
    check_bins(100'003, bins);
  check_shared_bins(100'003);
}

BOOST_FIXTURE_TEST_CASE(real_sums_in_all_limbs_in_a_window_and_in_global_memory, GpuForms) {
  for (const dim_t bins : {1, 146, 147, 293, 1024, 2048, 2049}) check_real_bins(200'003, bins, f32);
  check_real_bins(200'003, 300, f64);
}

// Both totals, and those of a share that took no heed, would pass 32 bits.
BOOST_AUTO_TEST_CASE(narrow_amounts_with_wide_totals) {
  constexpr dim_t count = 5'000'000;
  for (const bool cpu_tuning : {false, true}) {
    const ScopedDeviceLimits limits({.cpu_tuning = cpu_tuning});
    const Array ids = zeros({count}, u8);
    for (const auto& [dtype, amount] : {std::pair{u16, 65'535}, {i16, -32'768}}) {
      const Array amounts = to_array(uniform_data(dtype, {count}, 1, amount, amount));
      for (const dim_t bins : {4000, 9000})
        BOOST_TEST(segment_sum(amounts, ids, bins).astype(i64)(0).item<dim_t>() == count * amount);
    }
  }
}

BOOST_FIXTURE_TEST_CASE(compress_around_every_edge, GpuForms) {
  for (const dim_t edge : {128, 1024, 32 * 1024, 300 * 1024}) {
    for (const dim_t count : {edge - 1, edge, edge + 1}) check_compress(count);
  }
  BOOST_TEST(same_as_on_cpu([] {
    const Array grid = transpose(stored_bits(i64, {301, 203}));
    return Arrays{grid(grid > 0), flatnonzero(stored_bits(u8, {70'001}) < 9)};
  }));
}

BOOST_AUTO_TEST_CASE(capped_launches) {
  const ScopedDeviceLimits limits({.launch_elements = 9000, .cpu_tuning = false});
  check_everything(100'003);
}

BOOST_AUTO_TEST_CASE(kernels_shaped_for_a_cpu) {
  check_everything(1'100'003);
  check_bins(1'100'003, 200'000);
}

BOOST_AUTO_TEST_SUITE_END()

// CTest runs this under Oclgrind, whose one compute unit takes batches from 8,192 elements on.
BOOST_AUTO_TEST_CASE(oclgrind_indexed, *boost::unit_test::disabled()) {
  BOOST_TEST(device_under_test().name.starts_with("Oclgrind"));
  check_puts(300);
  check_compress(300);
  for (const dim_t bins : {7, 9000}) check_bins(8300, bins);
  check_real_bins(2100, 100, f64);
  check_shared_bins(8300);
  check_compress(8300);
  const ScopedDeviceLimits limits({.launch_elements = 3000});
  check_put(3300, 800, 17);
  check_compress(8300);
}

}  // namespace ingot::test
