// Fourier transforms whose lines the ranks share.
#include "test/mpi/ranks.hpp"

namespace ingot::test {

BOOST_AUTO_TEST_SUITE(transforms)

BOOST_AUTO_TEST_CASE(lines_are_transformed_wherever_they_lie) {
  const auto spectrum = [](const Array& x, const Axes& axes) {
    const Array z = fft::rfftn(x, {.axes = axes});
    return real(z) - 2 * imag(z);
  };
  for (const Shape& shape : {Shape{301, 70}, Shape{1, 4096}, Shape{1009, 1}}) {
    const Host data = uniform_data(f32, shape, 1);
    const Array parts = in_uneven_parts(data);
    for (const Axes& axes : {Axes(0), Axes(1), Axes()}) {
      BOOST_TEST_INFO_SCOPE(shape << " along " << axes.list());
      const Host expected = to_host(spectrum(to_array(data), axes));
      BOOST_TEST(same_bits(team().eval(spectrum(parts, axes)), expected));
      BOOST_TEST(same_bits(team().eval(team().distribute(spectrum(parts, axes))), expected));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
