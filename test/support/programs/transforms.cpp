// Fourier transforms for random programs.
#include "test/support/naive/assemble.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

using AlongOne = Array (*)(const Array&, const fft::Options&);
using AlongSeveral = Array (*)(const Array&, const fft::AxesOptions&);

// An operand with at least one axis.
Term draw_signal(Generator& g, std::string_view name, const Shape& shape) {
  const Shape lines = shape.empty() ? Shape{g.extent_beside(shape)} : shape;
  return name.starts_with("rfft") || name == "ihfft" ? g.real_expression(lines)
                                                     : g.expression(lines);
}

// Often the extent itself, and otherwise one that crops or pads.
dim_t draw_length(Generator& g, dim_t extent) {
  return std::max<dim_t>(g.one_in(3) ? g.below(2 * extent + 2) : extent, 1);
}

std::string draw_norm(Generator& g) { return g.pick(std::array{"backward", "ortho", "forward"}); }

Operation along_one(std::string_view name, AlongOne function) {
  return {name, 3, [=](Generator& g, const Shape& shape) {
            const Term a = draw_signal(g, name, shape);
            const Shape& given = a->host.shape;
            const dim_t axis = g.below(given.size());
            const fft::Options options{draw_length(g, given[axis]), g.spelled(axis, given.size()),
                                       draw_norm(g)};
            return make_term(name,
                             fmt::format("fft::{}({}, {{{}, {}, \"{}\"}})", name, a->code,
                                         *options.n, options.axis, options.norm),
                             inexact,
                             [=](Machine& machine) { return function(machine(a), options); });
          }};
}

Operation along_several(std::string_view name, AlongSeveral function) {
  return {name, 2, [=](Generator& g, const Shape& shape) {
            const Term a = draw_signal(g, name, shape);
            const Shape& given = a->host.shape;
            Shape lengths;
            std::vector<dim_t> axes(static_cast<std::size_t>(g.between(1, 3)));
            for (dim_t& axis : axes) {
              axis = g.below(given.size());
              lengths.push_back(draw_length(g, given[axis]));
            }
            const fft::AxesOptions options{lengths, axes, draw_norm(g)};
            return make_term(name,
                             fmt::format("fft::{}({}, {{{}, {}, \"{}\"}})", name, a->code,
                                         code_of(lengths), code_of(options.axes), options.norm),
                             inexact,
                             [=](Machine& machine) { return function(machine(a), options); });
          }};
}

Term draw_shift(Generator& g, const Shape& shape, bool goes_back) {
  const Term a = g.expression(shape);
  Host host = a->host;
  std::vector<dim_t> axes;
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    if (g.one_in(3)) continue;
    axes.push_back(g.spelled(axis, shape.size()));
    host = naive::roll(host, (shape[axis] + (goes_back ? 1 : 0)) / 2, axis);
  }
  const std::string_view name = goes_back ? "ifftshift" : "fftshift";
  return make_term(name, fmt::format("fft::{}({}, {})", name, a->code, code_of(Axes(axes))), host,
                   [=](Machine& machine) {
                     return goes_back ? fft::ifftshift(machine(a), axes)
                                      : fft::fftshift(machine(a), axes);
                   });
}

Term draw_frequencies(Generator& g, const Shape& shape, bool of_real) {
  const dim_t n = std::max<dim_t>(count_of(shape), 1);
  const double d = g.pick(std::array{1.0, 0.1, -3.0});
  const DType dtype = g.pick(floating_types);
  std::vector<long double> values;
  for (dim_t k = 0; k < (of_real ? n / 2 + 1 : n); ++k) {
    const dim_t cycles = of_real || 2 * k < n ? k : k - n;
    values.push_back(static_cast<double>(cycles) * (1 / (static_cast<double>(n) * d)));
  }
  const std::string_view name = of_real ? "rfftfreq" : "fftfreq";
  return make_term(
      name, fmt::format("fft::{}({}, {}, {})", name, n, d, code_of(dtype)), host_of(dtype, values),
      [=](Machine&) { return of_real ? fft::rfftfreq(n, d, dtype) : fft::fftfreq(n, d, dtype); });
}

}  // namespace

Operations transform_operations() {
  const auto either = [](std::string_view name, auto draw, bool which) {
    return Operation{name, 2, [=](Generator& g, const Shape& s) { return draw(g, s, which); }};
  };
  return {along_one("fft", fft::fft),
          along_one("ifft", fft::ifft),
          along_one("rfft", fft::rfft),
          along_one("irfft", fft::irfft),
          along_one("hfft", fft::hfft),
          along_one("ihfft", fft::ihfft),
          along_several("fftn", fft::fftn),
          along_several("ifftn", fft::ifftn),
          along_several("rfftn", fft::rfftn),
          along_several("irfftn", fft::irfftn),
          either("fftshift", draw_shift, false),
          either("ifftshift", draw_shift, true),
          either("fftfreq", draw_frequencies, false),
          either("rfftfreq", draw_frequencies, true)};
}

}  // namespace ingot::test::programs
