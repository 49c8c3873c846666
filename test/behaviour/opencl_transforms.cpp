// Fourier transforms on an OpenCL device against the CPU: lines that fit in local memory, and lines
// of several sweeps.
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

using Function = Array (*)(const Array&, const fft::Options&);

Verdict agrees(Function function, DType dtype, const Shape& shape, dim_t axis = -1) {
  Verdict verdict = same_as_on_cpu([&] {
    const Array x = to_array(uniform_data(dtype, shape, 1));
    return std::vector{function(x, {.n = shape[axis], .axis = axis, .norm = "ortho"})};
  });
  verdict.message() << " for " << name_of(dtype) << ' ' << shape << " along " << axis;
  return verdict;
}

void check_all_kinds(DType parts, const Shape& shape, dim_t axis = -1) {
  BOOST_TEST(agrees(fft::fft, complex_type(parts), shape, axis));
  BOOST_TEST(agrees(fft::ifft, complex_type(parts), shape, axis));
  BOOST_TEST(agrees(fft::rfft, parts, shape, axis));
  BOOST_TEST(agrees(fft::irfft, complex_type(parts), shape, axis));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(opencl_transforms)

BOOST_AUTO_TEST_CASE(lines_in_local_memory) {
  BOOST_TEST(agrees(fft::fft, c64, {7, 1000}));
  BOOST_TEST(agrees(fft::rfft, f64, {300, 2 * 3 * 19}));
  BOOST_TEST(agrees(fft::irfft, c64, {3, 2 * 349}));
}

BOOST_AUTO_TEST_CASE(long_lines_and_columns_in_capped_launches) {
  const ScopedDeviceLimits limits({.launch_elements = 20'000, .cpu_tuning = false});
  BOOST_TEST(agrees(fft::rfft, f32, {2, 1 << 16}));
  BOOST_TEST(agrees(fft::ifft, c128, {1024, 30}, 0));
}

BOOST_AUTO_TEST_CASE(single_precision_needs_no_f64) {
  const ScopedDeviceLimits limits({.f64 = false});
  BOOST_TEST(agrees(fft::irfft, c64, {3, 2 * 349}));
  CHECK_REJECTS(eval(fft::fft(to_array(uniform_data(c128, {4}, 1)))), "f64");
}

// The functions and types take turns, since each length is a build.
BOOST_AUTO_TEST_CASE(every_short_length, *boost::unit_test::label("long_on_opencl")) {
  constexpr std::array functions{fft::fft, fft::ifft, fft::rfft, fft::irfft};
  Dice dice(1);
  for (dim_t n = 1; n <= 256; ++n) {
    const Function function = dice.pick(functions);
    const DType parts = dice.one_in(2) ? f32 : f64;
    BOOST_TEST(agrees(function, function == fft::rfft ? parts : complex_type(parts), {3, n}));
  }
}

BOOST_AUTO_TEST_CASE(every_form, *boost::unit_test::label("long_on_opencl")) {
  for (const dim_t n :
       {1, 15, 32, 34, 17 * 19, 269, 4096, 4099, 2 * 4099, 17 * 17 * 75, 401 * 128, 1 << 18})
    check_all_kinds(n % 2 == 0 ? f32 : f64, {3, n});
  BOOST_TEST(agrees(fft::fft, c128, {1021 * 4096}));
  for (const dim_t n : {100, 349, 2 * 349, 4096}) check_all_kinds(f64, {2, n, 5}, 1);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(oclgrind_transforms, *boost::unit_test::disabled()) {
  BOOST_TEST(device_under_test().name.starts_with("Oclgrind"));
  BOOST_TEST(agrees(fft::irfft, c64, {3, 2 * 3 * 19}));
  BOOST_TEST(agrees(fft::rfft, f32, {3, 2 * 349}));
  BOOST_TEST(agrees(fft::rfft, f64, {1200, 3}, 0));
}

}  // namespace ingot::test
