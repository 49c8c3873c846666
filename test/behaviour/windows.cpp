// Sliding windows, and convolutions that are products with them and store none.
#include "test/support/files.hpp"
#include "test/support/naive/products.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(windows)

namespace {
constexpr const char* many_kernels = "it differs from other cases only in its views";
}

BOOST_AUTO_TEST_CASE(a_sliding_window_is_a_view) {
  const Host x = random_bits(i32, {7, 9}, 1);
  const Array a = to_array(x);
  const dim_t launches = stats().launches;
  const Array down = sliding_window(a, 3, 0), across = sliding_window(a, 9);
  BOOST_TEST(stats().launches == launches);
  BOOST_TEST(same_bits(down, naive::sliding_window(x, 3, 0)));
  BOOST_TEST(same_bits(across, naive::sliding_window(x, 9, 1)));
  BOOST_TEST(sliding_window(a, 0).shape() == (Shape{7, 10, 0}));
  BOOST_TEST(explain(max(sliding_window(eval(ones({100'000})), 50), -1)).kernels.size() == 1U);
}

BOOST_AUTO_TEST_CASE(even_taps_are_centred_as_in_numpy, *skip_if(on_opencl, many_kernels)) {
  const Array a = array_of(i64, {1, 2, 3, 4}), taps = array_of(i64, {1, 10});
  BOOST_TEST(holds(convolve(a, taps, {.mode = "same"}), i64, {1, 12, 23, 34}));
  BOOST_TEST(holds(correlate(a, taps, {.mode = "same"}), i64, {10, 21, 32, 43}));
  BOOST_TEST(holds(convolve(taps, a, {.mode = "same"}), i64, {1, 12, 23, 34}));
  BOOST_TEST(holds(correlate(taps, a, {.mode = "same"}), i64, {43, 32, 21, 10}));
  BOOST_TEST(holds(convolve(a, taps), i64, {1, 12, 23, 34, 40}));
  BOOST_TEST(holds(correlate(a, taps), i64, {21, 32, 43}));
}

BOOST_AUTO_TEST_CASE(a_long_filter_follows_the_order) {
  const Host a = uniform_data(f32, {1301}, 1), taps = uniform_data(f32, {1100}, 2);
  const Host expected = naive::convolve(a, taps, "valid", 0);
  BOOST_TEST(same_bits(convolve(to_array(a), to_array(taps), {.mode = "valid"}), expected));
}

BOOST_AUTO_TEST_CASE(the_shorter_operand_slides, *skip_if(on_opencl, many_kernels)) {
  const Array few = to_array(uniform_data(f32, {33}, 1)),
              many = to_array(uniform_data(f32, {20'000}, 2));
  const double before = stats().work;
  const Array swapped = eval(convolve(few, many));
  BOOST_TEST(stats().work - before < 10.0 * 33 * 20'000);
  BOOST_TEST(same_bits(swapped, to_host(convolve(many, few))));
}

BOOST_AUTO_TEST_CASE(windows_that_are_read_often_stay_a_view, *skip_if(on_opencl, many_kernels)) {
  const Array x = eval(arange(10'000).astype(f32)), windows = sliding_window(x * 2, 64);
  const dim_t before = stats().live_bytes;
  for (int round = 0; round < 12; ++round)
    BOOST_TEST(eval(max(windows, {.axis = 1}))(0).item<float>() == 126);
  BOOST_TEST(stats().live_bytes - before < 4 * 4 * x.size());
}

BOOST_AUTO_TEST_CASE(every_mode_and_axis, *skip_if(on_opencl, many_kernels)) {
  const Host x = uniform_data(f32, {6, 101}, 1), y = uniform_data(f32, {66}, 2);
  const Array a = to_array(x), taps = to_array(y);
  for (const char* mode : {"full", "same", "valid"}) {
    for (const dim_t axis : {0, 1}) {
      BOOST_TEST_INFO_SCOPE(mode << " along " << axis);
      BOOST_TEST(same_bits(convolve(a, taps, {mode, axis}), naive::convolve(x, y, mode, axis)));
      BOOST_TEST(same_bits(correlate(a, taps, {mode, axis}), naive::correlate(x, y, mode, axis)));
    }
  }
}

BOOST_AUTO_TEST_CASE(the_padding_is_multiplied_too) {
  BOOST_TEST(holds(convolve(array_of(f32, {1, 2}), array_of(f32, {1, infinity})), f32,
                   {not_a_number, infinity, infinity}));
}

BOOST_AUTO_TEST_CASE(images_follow_the_order) {
  // The window passes a block, and its rows end within chains.
  const Host x = uniform_data(f32, {2, 9, 11, 119}, 1), y = uniform_data(f32, {3, 3, 119, 19}, 2);
  for (const Conv2dOptions& options :
       {Conv2dOptions{.padding = 1},
        Conv2dOptions{.stride = {2, 3}, .padding = {0, 2}, .dilation = {1, 2}}}) {
    const Host expected = naive::conv2d(x, y, options);
    for (const int count : {1, 3}) {
      const ScopedThreads scoped(count);
      BOOST_TEST(same_bits(conv2d(to_array(x), to_array(y), options), expected));
    }
  }
}

BOOST_AUTO_TEST_CASE(weights_are_not_flipped, *skip_if(on_opencl, many_kernels)) {
  const Array image = reshape(arange(6), {1, 2, 3, 1});
  const Array weights = reshape(array_of(i64, {1, 10, 100, 1000}), {2, 2, 1, 1});
  BOOST_TEST(holds(conv2d(image, weights), i64, {1, 1, 2, 1}, {4310, 5421}));
  BOOST_TEST(holds(conv2d(image, weights, {.stride = dim_t{1} << 59}), i64, {1, 1, 1, 1}, {4310}));
}

BOOST_AUTO_TEST_CASE(no_windows_are_stored) {
  // At most the result and one padded copy of the input, where the windows are 25 or more.
  const Array images = eval(ones({2, 80, 80, 8})), weights = eval(ones({5, 5, 8, 8}));
  const Array line = flatten(images), taps = eval(ones({33}));
  for (const Array& result : {conv2d(images, weights), conv2d(images * 2, weights, {.padding = 2}),
                              convolve(line, taps)}) {
    BOOST_TEST(peak_bytes_of([&] { eval(result); }) < 3 * images.size() * 4);
  }
}

BOOST_AUTO_TEST_CASE(a_file_is_filtered_in_little_memory) {
  const Host a = uniform_data(f32, {150'001}, 1), taps = uniform_data(f32, {5}, 2);
  BOOST_TEST(same_bits(saved_within(convolve(in_file(a), to_array(taps)), 256 << 10),
                       naive::convolve(a, taps, "full", 0)));
}

BOOST_AUTO_TEST_CASE(bad_windows_are_named) {
  const Array a = ones({2, 3}), taps = ones({2});
  CHECK_REJECTS(sliding_window(a, 4), "sliding_window", "(2, 3)", "got 4");
  CHECK_REJECTS(sliding_window(a, -1), "sliding_window", "got -1");
  CHECK_REJECTS(sliding_window(a, 1, 2), "sliding_window", "2");
  CHECK_REJECTS(sliding_window(ones(std::vector<dim_t>(16, 1)), 1), "fewer than 16 axes");
  CHECK_REJECTS(sliding_window(ones({dim_t{1} << 40}), dim_t{1} << 39), "sliding_window", "2^59");
  CHECK_REJECTS(convolve(a, a), "convolve", "vector of taps", "(2, 3)");
  CHECK_REJECTS(correlate(a, ones({0})), "correlate", "not empty");
  CHECK_REJECTS(convolve(a, taps, {.mode = "wide"}), "convolve", "\"wide\"", "full, same, valid");
  CHECK_REJECTS(convolve(a, taps, {.axis = 2}), "convolve", "2");

  const Array images = ones({1, 4, 4, 3}), weights = ones({3, 3, 3, 2});
  CHECK_REJECTS(conv2d(a, weights), "conv2d", "(2, 3)", "(3, 3, 3, 2)");
  CHECK_REJECTS(conv2d(images, ones({3, 3, 2, 3})), "conv2d", "(1, 4, 4, 3)", "(3, 3, 2, 3)");
  CHECK_REJECTS(conv2d(images, weights, {.stride = {1, 0}}), "stride", "(1, 0)");
  CHECK_REJECTS(conv2d(images, weights, {.padding = -1}), "padding", "(-1, -1)");
  CHECK_REJECTS(conv2d(images, weights, {.padding = dim_t{1} << 40}), "conv2d", "2^59");
  CHECK_REJECTS(conv2d(images, weights, {.dilation = 2}), "conv2d", "fits", "(2, 2)");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
