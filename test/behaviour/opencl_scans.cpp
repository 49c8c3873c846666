// Each form of scan on an OpenCL device against the CPU, bit for bit.
#include "test/support/files.hpp"
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

using Arrays = std::vector<Array>;

// Each line cancels again and again, so that results all along it are only rounding error, and
// change with the order.
Host lines(const Shape& shape, dim_t axis, DType dtype = f32) {
  const dim_t length = shape[axis], count = count_of(shape);
  const dim_t period = std::min<dim_t>(length, 150), periods = (length - 1) / period + 1;
  const Host parts = cancelling_data(dtype, {count / length * periods, period}, 1);
  dim_t inner = 1;
  for (dim_t later = axis + 1; later < std::ssize(shape); ++later) inner *= shape[later];
  Host host{dtype, shape, {}};
  for (dim_t i = 0; i < count; ++i) {
    const dim_t line = i / inner / length * inner + i % inner;
    host.bits.push_back(parts[line * periods * period + i / inner % length]);
  }
  return host;
}

void check_sums(dim_t axis, const std::vector<Shape>& shapes, DType dtype = f32) {
  for (const Shape& shape : shapes) {
    BOOST_TEST_INFO_SCOPE(shape << " along " << axis);
    const Host data = lines(shape, axis, dtype);
    BOOST_TEST(same_as_on_cpu([&] { return Arrays{cumsum(to_array(data), {.axis = axis})}; }));
  }
}

// One row, whole rows, short rows, and wide, narrow and short columns, all with ragged ends.
void check_every_layout(dim_t elements) {
  check_sums(1, {{1, elements + 1}, {elements / 130, 130}, {elements / 7, 7}});
  check_sums(0, {{elements / 37, 37}, {elements / 3, 3}, {6, elements / 6}});
}

// The data is read in one order, and the results are written in the other.
void check_transposed(const Shape& shape) {
  for (const dim_t axis : {0, 1}) {
    BOOST_TEST_INFO_SCOPE(shape << " transposed, along " << axis);
    const Host data = lines(shape, 1 - axis);
    BOOST_TEST(same_as_on_cpu([&] {
      const Array view = transpose(eval(to_array(data)));
      const Array sums = cumsum(view, {.axis = axis});
      return Arrays{eval(cumsum(view, {.axis = axis})),
                    axis == 0 ? sums({-3, end}, {}) : sums({}, {-3, end})};
    }));
  }
}

void check_parts(const Shape& shape, dim_t axis) {
  const Host data = lines(shape, axis);
  const dim_t length = shape[axis];
  for (const auto& [begin, end] : {std::pair{length / 3, length - 2}, {length - 5, length}}) {
    BOOST_TEST_INFO_SCOPE(shape << " from " << begin);
    BOOST_TEST(same_as_on_cpu([&] {
      const Array sums = cumsum(to_array(data), {.axis = axis});
      return Arrays{axis == 0 ? sums({begin, end}, {}) : sums({}, {begin, end})};
    }));
  }
}

// The file passes through in subtrees, each of which takes a carry and gives a total.
void check_streamed(const Shape& shape, dim_t axis, dim_t limit) {
  BOOST_TEST_INFO_SCOPE(shape << " along " << axis);
  const Host data = lines(shape, axis);
  const Host expected = [&] {
    const DeviceScope scope(Device::cpu());
    return to_host(cumsum(to_array(data), {.axis = axis}));
  }();
  BOOST_TEST(same_bits(saved_within(cumsum(in_file(data), {.axis = axis}), limit), expected));
}

struct GpuForms {
  ScopedDeviceLimits limits{{.cpu_tuning = false}};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(opencl_scans, GpuForms)

// A tile of f32 is 4,096 elements, and a work-group takes up to four alone.
BOOST_AUTO_TEST_CASE(one_row_around_every_edge) {
  for (const dim_t edge : {64, 4096, 2 * 4096, 4 * 4096, 64 * 4096, 130 * 4096})
    check_sums(0, {{edge - 1}, {edge}, {edge + 1}});
}

BOOST_AUTO_TEST_CASE(many_rows) {
  for (const dim_t length : {2, 3, 32, 63, 64, 65, 128, 129, 1000, 2048, 2049, 4097, 30'000})
    check_sums(1, {{250'000 / length, length}});
}

BOOST_AUTO_TEST_CASE(columns) {
  for (const dim_t width : {2, 3, 31, 32, 33, 200, 1500, 3001, 4001, 70'001})
    check_sums(0, {{300'000 / width, width}});
  check_sums(1, {{5, 3000, 3}, {300, 70, 5}, {3, 300, 45}});
}

BOOST_AUTO_TEST_CASE(a_transposed_operand) { check_transposed({700, 333}); }

// Under a CPU's tuning, arrays of this size take the short source that small ones have on a GPU.
BOOST_AUTO_TEST_CASE(one_source_for_all_sides) {
  const ScopedDeviceLimits own({});
  for (const dim_t elements : {3000, 12'000, 300'000}) check_every_layout(elements);
  check_transposed({700, 333});
  check_parts({3000, 37}, 0);
}

BOOST_AUTO_TEST_CASE(cells_of_every_width) {
  check_sums(1, {{2, 140'001}}, f64);
  check_sums(0, {{1000, 33}}, f64);
  BOOST_TEST(same_as_on_cpu([] {
    const Array bytes = eval(to_array(random_bits(i8, {100, 333}, 1)));
    const Array halves = eval(to_array(uniform_data(f16, {33'333}, 2, 0.97, 1.03)));
    return Arrays{cumsum(bytes, {.axis = 1}), cummax(bytes, {.axis = 0}), cumprod(halves)};
  }));
}

BOOST_AUTO_TEST_CASE(a_body_that_gathers_from_a_flipped_view) {
  BOOST_TEST(same_as_on_cpu([] {
    const Array table = eval(to_array(cancelling_data(f32, {16}, 1)));
    const Array picks = eval(to_array(random_bits(u8, {7, 9, 700}, 2)));
    const Array view = flip(picks, 2)({0, 7, 2}, {1, 8}, {});
    return Arrays{cumsum(take(table, view & 15) + arange(700).astype(f32), {.axis = 2})};
  }));
}

BOOST_AUTO_TEST_CASE(parts_of_the_results) {
  check_parts({2, 50'000}, 1);
  check_parts({500, 200}, 1);
  check_parts({2000, 20}, 1);
  check_parts({3000, 37}, 0);
}

BOOST_AUTO_TEST_CASE(capped_launches) {
  for (const dim_t cap : {1024, 40'000}) {
    const ScopedDeviceLimits capped({.launch_elements = cap, .cpu_tuning = false});
    check_every_layout(100'000);
  }
}

BOOST_AUTO_TEST_CASE(arrays_split_across_buffers) {
  const ScopedDeviceLimits split({.buffer_bytes = 100'000, .cpu_tuning = false});
  check_sums(1, {{1, 70'001}});
  check_sums(0, {{2001, 37}});
}

BOOST_AUTO_TEST_CASE(files_that_pass_through_in_subtrees) {
  check_streamed({400'003}, 0, 1 << 20);
  check_streamed({50'001, 5}, 0, 1 << 19);
}

// A work-item merges up to 16 entries, and a work-group 4,096.
BOOST_AUTO_TEST_CASE(the_tree_of_a_long_reduction) {
  for (const dim_t blocks : {257, 16 * 23, 4096, 4097, 2 * 4096 + 16 + 3}) {
    BOOST_TEST_INFO_SCOPE(blocks << " blocks");
    BOOST_TEST(same_as_on_cpu([&] {
      // A product rounds at every node.
      const Array some = to_array(uniform_data(f32, {1501}, 1, 0.9, 1.1));
      const Array factors = eval(concat({some, 1 / some}));
      return Arrays{prod(take(factors, arange(blocks * 1024 - 5) % factors.size()))};
    }));
  }
}

BOOST_AUTO_TEST_SUITE_END()

// CTest runs this under Oclgrind, whose one compute unit takes batches from 8,192 elements on.
BOOST_AUTO_TEST_CASE(oclgrind_scans, *boost::unit_test::disabled()) {
  BOOST_TEST(device_under_test().name.starts_with("Oclgrind"));
  check_every_layout(9000);
  check_sums(1, {{3, 5000}, {2, 100}});
  check_sums(0, {{70'000}, {400, 100}});
  check_transposed({130, 70});
  check_parts({1, 9000}, 1);
  check_streamed({20'003}, 0, 1 << 17);
  const ScopedDeviceLimits limits(
      {.buffer_bytes = 16'384, .argument_bytes = 256, .launch_elements = 1024});
  check_every_layout(8300);
}

}  // namespace ingot::test
