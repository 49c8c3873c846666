// The Fourier transforms against the sums that define them, and what their bits may depend on.
#include <complex>
#include <numbers>

#include "test/support/counted.hpp"
#include "test/support/files.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_FIXTURE_TEST_SUITE(transforms, TempFolder)

namespace {

namespace unit = boost::unit_test;
using Exact = std::complex<long double>;
using Line = std::vector<Exact>;

Array real_data(DType parts, const Shape& shape, std::uint64_t seed = 1) {
  return to_array(uniform_data(parts, shape, seed));
}

Array complex_data(DType parts, const Shape& shape) {
  return to_array(uniform_data(complex_type(parts), shape, 1));
}

Line elements_of(const Array& a) {
  const auto elements = a.to_vector<std::complex<double>>();
  return {elements.begin(), elements.end()};
}

// The definition, in `long double`.
class Dft {
 public:
  explicit Dft(dim_t n) {
    for (dim_t j = 0; j < n; ++j)
      roots_.push_back(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * j / n));
  }

  // Element `k` for the line that starts at `x`. Sums of 1,024 terms keep its own error small.
  Exact at(const Exact* x, dim_t k) const {
    const dim_t n = std::ssize(roots_);
    const Exact* const roots = roots_.data();
    Exact total, part;
    for (dim_t j = 0, power = 0; j < n; ++j, power += power + k < n ? k : k - n) {
      const Exact a = x[j], w = roots[power];
      part += Exact(a.real() * w.real() - a.imag() * w.imag(),
                    a.real() * w.imag() + a.imag() * w.real());
      if (j % 1024 == 0) total += std::exchange(part, 0);
    }
    return total + part;
  }

 private:
  Line roots_;
};

// The root mean square of errors, over that of the values.
class RelativeError {
 public:
  void add(Exact got, Exact expected) {
    errors_ += std::norm(got - expected);
    values_ += std::norm(expected);
  }
  double in_roundings_of(DType parts) const {
    return static_cast<double>(std::sqrt(errors_ / values_)) * (parts == f32 ? 0x1p24 : 0x1p53);
  }

 private:
  long double errors_ = 0, values_ = 0;
};

// Roundings add up as a random walk over the passes, and a prime's transform takes three others.
double error_bound(dim_t n) { return 1.5 * std::sqrt(std::log2(static_cast<double>(n)) + 1); }

// Compares `fft`, `ifft`, `rfft` and `irfft` of a few lines, or a sample if those are long.
void check_length(dim_t n, DType parts) {
  BOOST_TEST_INFO_SCOPE(n << " in " << name_of(parts));
  const dim_t lines = n > 256 ? 1 : 3, half = n / 2 + 1;
  const Array z = complex_data(parts, {lines, n});
  const Line given = elements_of(z), reals = elements_of(real(z));
  Line hermitian = given;
  for (dim_t line = 0; line < lines; ++line) {
    Exact* const h = hermitian.data() + line * n;
    for (dim_t k = 0; k < half; ++k) {
      if ((n - k) % n == k) h[k].imag(0);
      h[(n - k) % n] = std::conj(h[k]);
    }
  }
  const Dft dft(n);
  const auto check = [&](const char* name, const Array& result, const Line& input, bool inverts) {
    const Line got = elements_of(result);
    const dim_t count = result.dim(1), step = n > 256 ? count / 24 : 1;
    RelativeError error;
    for (dim_t line = 0; line < lines; ++line) {
      const Exact* const x = input.data() + line * n;
      for (dim_t k = count - 1; k >= 0; k -= step) {
        error.add(got[static_cast<std::size_t>(line * count + k)],
                  inverts ? dft.at(x, (n - k) % n) / static_cast<long double>(n) : dft.at(x, k));
      }
    }
    BOOST_TEST_INFO(name);
    BOOST_TEST(error.in_roundings_of(parts) <= error_bound(n));
  };
  check("fft", fft::fft(z), given, false);
  check("ifft", fft::ifft(z), given, true);
  check("rfft", fft::rfft(real(z)), reals, false);
  check("irfft", fft::irfft(z, {.n = n}), hermitian, true);
}

// Covers the elements that a sample leaves out.
void check_round_trips(dim_t n, DType parts) {
  BOOST_TEST_INFO_SCOPE(n << " in " << name_of(parts));
  const Array z = complex_data(parts, {1, n});
  for (const auto& [back, x] : {std::pair{fft::ifft(fft::fft(z)), z},
                                {fft::irfft(fft::rfft(real(z)), {.n = n}), real(z)}}) {
    const Line got = elements_of(back), expected = elements_of(x);
    RelativeError error;
    for (std::size_t j = 0; j < got.size(); ++j) error.add(got[j], expected[j]);
    BOOST_TEST(error.in_roundings_of(parts) <= std::numbers::sqrt2 * error_bound(n));
  }
}

// LLVM and OpenCL take about a second to compile the transforms of a length.
bool compiles_quickly() { return !on_opencl() && !on_llvm(); }

Verdict is_near(const Array& got, const Array& expected) {
  const auto error = max(abs(got - expected)).item<double>();
  Verdict verdict(got.shape() == expected.shape() && error < 1e-13);
  verdict.message() << got << " is not " << expected;
  return verdict;
}

}  // namespace

BOOST_AUTO_TEST_CASE(short_lengths_give_the_sums) {
  if (compiles_quickly() || environment_number("INGOT_TEST_EVERY_LENGTH", 0) != 0) {
    for (dim_t n = 1; n <= 256; ++n) {
      for (const DType parts : {f32, f64}) check_length(n, parts);
    }
    return;
  }
  for (const dim_t n : {1, 2, 60}) check_length(n, f32);
  check_length(251, f64);
}

BOOST_AUTO_TEST_CASE(long_lengths_give_the_sums, *unit::label("long_on_opencl")) {
  for (const auto& [n, parts] : {std::pair{44'100, f32}, {2 * 10'007, f64}, {1 << 17, f64}}) {
    check_length(n, parts);
    check_round_trips(n, parts);
  }
}

BOOST_AUTO_TEST_CASE(longer_lengths_give_the_sums,
                     *unit::label("long") * unit::label("long_on_opencl")) {
  for (const auto& [n, parts] : {std::pair{13 * 11 * 7 * 5 * 27, f64},
                                 {65'537, f32},
                                 {101 * 103 * 7, f64},
                                 {1 << 21, f32}}) {
    check_length(n, parts);
    check_round_trips(n, parts);
  }
}

BOOST_AUTO_TEST_CASE(an_impulse_of_a_long_prime_length_gives_the_roots_of_one,
                     *unit::label("long") * unit::label("long_on_opencl")) {
  constexpr dim_t n = 1'030'703;
  const Line got = elements_of(fft::fft((arange(n) == 1).astype(c128)));
  long double worst = 0;
  for (dim_t k = 0; const Exact value : got) {
    const Exact root = std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k++ / n);
    worst = std::max(worst, std::abs(value - root));
  }
  BOOST_TEST(worst < 4e-15L);
}

BOOST_AUTO_TEST_CASE(an_odd_signal_needs_its_length_to_come_back) {
  const Array x = array({1.0, 2.0, 4.0});
  BOOST_TEST(is_near(fft::irfft(fft::rfft(x), {.n = 3}), x));
  BOOST_TEST(is_near(fft::irfft(fft::rfft(x)), array({2.5, 4.5})));
}

BOOST_AUTO_TEST_CASE(imaginary_parts_that_no_real_signal_gives_are_ignored) {
  const Array re = real_data(f32, {3, 31}), im = real_data(f32, {3, 31}, 2);
  const Array is_end = arange(31) % 30 == 0;
  BOOST_TEST(same_bits(fft::irfft(eval(complex(re, where(is_end, not_a_number, im)))),
                       fft::irfft(eval(complex(re, where(is_end, 0, im))))));
}

BOOST_AUTO_TEST_CASE(a_line_has_the_same_bits_alone_in_a_batch_and_along_any_axis) {
  for (const dim_t n : {60, 251, 1024, 2 * 4099, 1 << 15}) {
    if (n > 60 && !compiles_quickly()) break;
    const Array z = complex_data(f32, {n > 1024 ? 5 : 37, n});
    for (const auto function : {fft::fft, fft::rfft, fft::irfft}) {
      BOOST_TEST_INFO_SCOPE(n);
      const Array x = function == fft::rfft ? eval(real(z)) : z;
      const Array rows = eval(function(x, {.n = n}));
      BOOST_TEST(same_bits(function(x(3), {.n = n}), rows(3)));
      const Array columns = function(eval(transpose(x) * 1), {.n = n, .axis = 0});
      BOOST_TEST(same_bits(transpose(columns), rows));
      const Index some{-1, end, -2};
      BOOST_TEST(same_bits(function(x(some), {.n = n}), rows(some)));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_line_is_cropped_or_continued_with_zeros) {
  const Array z = complex_data(f32, {3, 25});
  for (const auto function : {fft::ifft, fft::rfft, fft::irfft}) {
    const Array x = function == fft::rfft ? eval(real(z)) : z;
    const Array padded = eval(pad(x, {{0, 0}, {0, 70}}));
    BOOST_TEST(same_bits(function(x, {.n = 60}), function(padded, {.n = 60})));
  }
}

BOOST_AUTO_TEST_CASE(a_nan_stays_in_its_line_and_is_canonical) {
  Array x = real_data(f32, {3, 60});
  const Array clean = eval(fft::rfft(x));
  x(1, 7) = to_array(Host{f32, {}, {0xffc01234}});
  const Array spectra = eval(fft::rfft(x));
  BOOST_TEST(same_bits(spectra({0, end, 2}), clean({0, end, 2})));
  const Array parts = concat({real(spectra(1)), imag(spectra(1))});
  BOOST_TEST(all(isnan(real(spectra(1))) || isnan(imag(spectra(1)))).item<bool>());
  BOOST_TEST(same_bits(parts, where(isnan(parts), not_a_number, parts)));
}

BOOST_AUTO_TEST_CASE(types_and_shapes_follow_numpy) {
  for (const DType dtype : {boolean, i8, u64, f16, bf16, f32, f64, c64, c128}) {
    const bool is_single = dtype == f16 || dtype == bf16 || dtype == f32 || dtype == c64;
    const Array a = zeros({4, 6}, dtype);
    BOOST_TEST((fft::fft(a).dtype() == (is_single ? c64 : c128)));
    BOOST_TEST((fft::fftn(a(0, 0)).dtype() == (is_single ? c64 : c128)));
    BOOST_TEST((fft::hfft(a).dtype() == (is_single ? f32 : f64)));
  }
  const Array a = zeros({4, 6, 5});
  BOOST_TEST(fft::ihfft(a, {.axis = 1}).shape() == Shape({4, 4, 5}));
  BOOST_TEST(fft::rfftn(a, {.s = {3, -1}}).shape() == Shape({4, 3, 3}));
  BOOST_TEST(fft::irfftn(a, {.axes = {2, 0}}).shape() == Shape({6, 6, 5}));
  BOOST_TEST(eval(fft::rfft(zeros({0, 8}))).shape() == Shape({0, 5}));
  BOOST_TEST(holds(abs(fft::fft(zeros({0}), {.n = 2})), f32, {0, 0}));
}

BOOST_AUTO_TEST_CASE(frequencies_and_shifts_follow_numpy) {
  BOOST_TEST(holds(fft::fftfreq(4, 0.5), f64, {0, 0.5, -1, -0.5}));
  BOOST_TEST(holds(fft::rfftfreq(5, {.d = 0.2, .dtype = f32}), f32, {0, 1, 2}));
  BOOST_TEST(holds(fft::fftshift(fft::fftfreq(5, 0.2)), f64, {-2, -1, 0, 1, 2}));
  const Array a = reshape(arange(6), {2, 3});
  BOOST_TEST(holds(fft::fftshift(a), i64, {5, 3, 4, 2, 0, 1}));
  BOOST_TEST(holds(fft::ifftshift(a, 1), i64, {1, 2, 0, 4, 5, 3}));
}

BOOST_AUTO_TEST_CASE(bad_input_is_refused) {
  const Array a = zeros({4, 6});
  CHECK_REJECTS(fft::fft(a, {.n = 0}), "fft", "at least 1", "0");
  CHECK_REJECTS(fft::irfft(a, {.n = -3}), "irfft", "at least 1", "-3");
  CHECK_REJECTS(fft::rfft(zeros({3, 0})), "rfft", "at least 1");
  CHECK_REJECTS(fft::hfft(zeros({1})), "hfft", "at least 1", "`n`");
  CHECK_REJECTS((fft::fftn(a, {.s = {2, 0}})), "fftn", "at least 1");
  CHECK_REJECTS(fft::fft(a, {.axis = 2}), "fft", "axis");
  CHECK_REJECTS(fft::fft(a(0, 0)), "fft", "axis");
  CHECK_REJECTS(fft::ifft(a, {.norm = "unit"}), "ifft", "unit", "ortho");
  CHECK_REJECTS(fft::rfft(a.astype(c64)), "rfft", "c64", "real");
  CHECK_REJECTS(fft::rfftn(a(0, 0)), "rfftn", "axis");
  CHECK_REJECTS((fft::fftn(a, {.s = {2, 2}, .axes = 0})), "fftn", "(2, 2)");
  CHECK_REJECTS((fft::fftn(a, {.s = {2, 2, 2}})), "fftn", "(2, 2, 2)");
  CHECK_REJECTS(fft::fft2(a(0)), "fft2", "axis");
  CHECK_REJECTS(fft::fftfreq(0), "fftfreq", "at least 1");
  CHECK_REJECTS(fft::fftfreq(4, 0), "fftfreq", "distance");
  CHECK_REJECTS(fft::rfftfreq(4, 1, i32), "rfftfreq", "i32");
  CHECK_REJECTS(fft::fftshift(a, 2), "fftshift", "axis");
}

BOOST_AUTO_TEST_CASE(a_line_that_cannot_fit_is_refused_before_it_starts) {
  const dim_t before = stats().launches;
  for (const dim_t n : {dim_t{1} << 40, (dim_t{1} << 40) - 87})  // the second is prime
    CHECK_THROWS(ResourceError, eval(sum(abs(fft::fft(ones({1}), {.n = n})))));
  CHECK_THROWS(ResourceError, saved_within(real(fft::rfft(ones({1 << 18}))), 512 << 10));
  BOOST_TEST(stats().launches == before);
}

BOOST_AUTO_TEST_CASE(windows_and_magnitudes_fuse) {
  const Array samples = real_data(f32, {1 << 18}), window = real_data(f32, {256});
  const auto frames = [&] { return sliding_window(samples, 256)({0, end, 64}) * window; };
  const Array expected = eval(abs(eval(fft::rfft(eval(frames())))));
  const Array got = abs(fft::rfft(frames()));
  // The frames would take twice the result's memory, and so would the spectra.
  BOOST_TEST(peak_bytes_of([&] { eval(got); }) < 2 * got.size() * 4);
  BOOST_TEST(same_bits(got, expected));
}

BOOST_AUTO_TEST_CASE(lines_stream_from_file_to_file) {
  const Host data = uniform_data(f32, {6000, 60}, 1);
  const auto filtered = [](const Array& x, dim_t axis) {
    return fft::irfft(conj(fft::rfft(x, {.axis = axis})), {.axis = axis});
  };
  const Host expected = to_host(filtered(to_array(data), 1));
  BOOST_TEST(same_bits(saved_within(filtered(in_file(data), 1), 512 << 10), expected));
  const Array columns = in_file(to_host(transpose(to_array(data))));
  BOOST_TEST(same_bits(saved_within(transpose(filtered(columns, 0)), 512 << 10), expected));
}

BOOST_AUTO_TEST_CASE(traced_functions_give_the_same_bits) {
  const auto step = [](const Array& u, const Array& forcing) {
    const Array next = fft::irfft(fft::rfft(u + forcing) * 0.5);
    return std::pair{next, next};
  };
  const auto compiled = compile([&](const Array& u, const Array& f) { return step(u, f).first; });
  const Array forcings = real_data(f32, {4, 3, 60}), start = real_data(f32, {3, 60}, 2);
  Array plain = start, replayed = start;
  for (const Array& forcing : unstack(forcings)) {
    plain = step(plain, forcing).first;
    replayed = compiled(replayed, forcing);
  }
  BOOST_TEST(same_bits(replayed, plain));
  BOOST_TEST(same_bits(scan(step, start, forcings).first, plain));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
