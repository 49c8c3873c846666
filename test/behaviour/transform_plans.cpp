// However a transform is fused, tiled or shared by threads, it gives the bits of the plain one.
#include "test/support/files.hpp"
#include "test/support/process.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_FIXTURE_TEST_SUITE(transform_plans, TempFolder)

namespace {

namespace unit = boost::unit_test;
using Function = Array (*)(const Array&, const fft::Options&);

constexpr std::array<Function, 3> functions{fft::ifft, fft::rfft, fft::irfft};

Host input_for(Function function, const Shape& shape) {
  return uniform_data(function == fft::rfft ? f32 : c64, shape, 1);
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_next_map_reads_other_arrays_at_the_results_positions) {
  for (const Function function : functions) {
    for (const dim_t axis : {0, 1}) {
      const Array x = to_array(input_for(function, {100, 100}));
      const Array plain = eval(function(x, {.axis = axis}));
      const Array weights = to_array(uniform_data(f64, {plain.dim(1)}, 2));
      const auto weighted = [&](const Array& y) {
        return real(y) * weights + reshape(arange(y.size()), y.shape());
      };
      const Array kept = function(x, {.axis = axis}), both = weighted(kept);
      BOOST_TEST(explain({kept, both}).kernels.size() == 1);
      eval({kept, both});
      BOOST_TEST(same_bits(kept, plain));
      BOOST_TEST(same_bits(both, weighted(plain)));
    }
  }
}

BOOST_AUTO_TEST_CASE(zeros_that_continue_a_line_are_not_stored) {
  for (const Function function : functions) {
    const Array x = to_array(input_for(function, {40, 11})),
                padded = eval(pad(x, {{0, 0}, {0, 70}}));
    BOOST_TEST(explain(function(x, {.n = 64})).kernels.size() == 1);
    BOOST_TEST(same_bits(function(x, {.n = 64}), function(padded, {.n = 64})));
  }
}

BOOST_AUTO_TEST_CASE(a_reduction_of_lines_keeps_no_spectra, *unit::label("long_on_opencl")) {
  const Array x = to_array(uniform_data(f32, {4096, 256}, 1));
  const Array expected = eval(sum(eval(abs(fft::rfft(x))), 1)), got = sum(abs(fft::rfft(x)), 1);
  const ScopedThreads two(2);
  BOOST_TEST(peak_bytes_of([&] { eval(got); }) < x.size());
  BOOST_TEST(same_bits(got, expected));
}

BOOST_AUTO_TEST_CASE(parts_of_lines_are_computed_on_demand, *unit::label("long_on_opencl")) {
  for (const Function function : functions) {
    const Host data = input_for(function, {3000, 65});
    const Array plain = eval(function(to_array(data), {}));
    const auto spectra = [&] { return function(in_file(data), {}); };
    BOOST_TEST(same_bits(saved_within(spectra(), 256 << 10), to_host(plain)));
    BOOST_TEST(same_bits(saved_within(spectra()({}, {3, 30}) * 2, 256 << 10),
                         to_host(plain({}, {3, 30}) * 2)));
    BOOST_TEST(same_bits(saved_within(sum(spectra(), 0), 512 << 10), to_host(sum(plain, 0))));
  }
}

BOOST_AUTO_TEST_CASE(lines_along_a_middle_axis_stream, *unit::label("long_on_opencl")) {
  for (const Function function : functions) {
    const Host data = input_for(function, {150, 50, 21});
    const Array plain = eval(function(to_array(data), {.axis = 1}));
    BOOST_TEST(
        same_bits(saved_within(function(in_file(data), {.axis = 1}), 256 << 10), to_host(plain)));
    BOOST_TEST(
        same_bits(saved_within(-function(in_file(data), {.axis = 1}), 256 << 10), to_host(-plain)));
  }
}

BOOST_AUTO_TEST_CASE(columns_are_saved_in_strips, *unit::label("long_on_opencl")) {
  const Host data = uniform_data(c64, {256, 2048}, 1);
  const Array plain = eval(fft::fft(to_array(data), {.axis = 0}));
  const Array spectra = fft::fft(in_file(data), {.axis = 0});
  const Host saved = saved_within(spectra, 2 << 20);
  const auto launches = history();
  const auto is_transform = [](const auto& launch) { return launch.name.starts_with("fft"); };
  const auto last = std::find_if(launches.rbegin(), launches.rend(), is_transform);
  BOOST_REQUIRE(last != launches.rend());
  BOOST_TEST(last->elements <= 2 * plain.size());
  BOOST_TEST(same_bits(saved, to_host(plain)));
}

BOOST_AUTO_TEST_CASE(lines_are_not_computed_again_for_thousands_of_tiles) {
  const Array x = reshape(arange(1 << 23, f32), {4096, 2048});
  CHECK_THROWS(ResourceError, eval(sum(abs(fft::fft2(x))), {.memory_limit = 32 << 20}));
}

BOOST_AUTO_TEST_CASE(long_columns_stream_through_two_transforms, *unit::label("long_on_opencl")) {
  const Host data = uniform_data(c64, {2048, 2100}, 1);
  const auto filtered = [](const Array& x) {
    return fft::ifft(fft::fft(x, {.axis = 0}) * 2, {.axis = 0});
  };
  const Array x = in_file(data), peaks = max(abs(filtered(x)), 0);
  BOOST_TEST(explain(peaks).peak_bytes < x.size());
  BOOST_TEST(same_bits(peaks, max(abs(filtered(to_array(data))), 0)));
}

BOOST_AUTO_TEST_CASE(threads_change_no_bit, *unit::label("long_on_opencl")) {
  for (const Shape& shape : {Shape{700, 60}, Shape{9, 20000}, Shape{1, 2 * 19997}}) {
    for (const Function function : functions) {
      const Array x = to_array(input_for(function, shape));
      const auto with_threads = [&](int count) {
        const ScopedThreads scope(count);
        return eval(function(x, {.n = shape[1]}));
      };
      BOOST_TEST(same_bits(with_threads(3), with_threads(1)));
    }
  }
}

BOOST_AUTO_TEST_CASE(the_longest_lines_are_refused) {
  for (const dim_t n : {dim_t{1} << 48, (dim_t{1} << 48) - 59}) {
    CHECK_THROWS(ResourceError, eval(fft::fft(ones({2}, c128), {.n = n})(0)));
    CHECK_THROWS(ResourceError,
                 saved_within(fft::irfft(ones({2}, c128), {.n = n})({0, 2}), 1 << 20));
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
