// The complex functions against MPC and the array API standard, and their bits on every executor.
#include <map>
#include <numbers>

#include "test/support/complex_functions.hpp"
#include "test/support/test.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

// Every call has this length, so that a device compiles one kernel for each function and type.
constexpr dim_t sample_size = 601;

const ComplexFunction& named(std::string_view name) {
  const auto found = std::ranges::find(complex_functions(), name, &ComplexFunction::name);
  BOOST_TEST_REQUIRE((found != complex_functions().end()), name);
  return *found;
}

Numbers results_of(std::string_view name, DType dtype, std::vector<ComplexArguments> arguments) {
  const std::size_t count = arguments.size();
  BOOST_TEST_REQUIRE(count <= sample_size);
  arguments.resize(sample_size, {1, 1});
  const ComplexSample sample{dtype, arguments};
  Numbers results = named(name).compute(sample.z(), sample.w()).to_vector<Number>();
  results.resize(count);
  return results;
}

Number result_of(std::string_view name, DType dtype, Number z, Number w = {}) {
  return results_of(name, dtype, {{z, w}})[0];
}

std::vector<ComplexArguments> sample_of(std::string_view name, DType dtype) {
  return complex_sample(named(name), dtype, sample_size, 2024).arguments;
}

bool same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}
bool same(Number a, Number b) { return same(a.real(), b.real()) && same(a.imag(), b.imag()); }

Verdict is(Number got, Number expected) {
  Verdict verdict(same(got, expected));
  verdict.message() << "got " << got << " for " << expected;
  return verdict;
}

/// Checks that after(first(z)) is second(before(z)), to the sign of a zero, for all z but NaNs.
void check_identity(std::string_view first, Number (*after)(Number), std::string_view second,
                    Number (*before)(Number)) {
  for (const DType dtype : {c64, c128}) {
    const std::vector<ComplexArguments> arguments = sample_of(first, dtype);
    std::vector<ComplexArguments> changed = arguments;
    for (ComplexArguments& at : changed) at.z = before(at.z);
    const Numbers left = results_of(first, dtype, arguments);
    const Numbers right = results_of(second, dtype, changed);
    for (std::size_t i = 0; i < left.size(); ++i) {
      const Number z = arguments[i].z;
      // Beside a NaN, the standard leaves signs open.
      const bool is_open = std::isnan(z.real()) || std::isnan(z.imag()) ||
                           std::isnan(right[i].real()) || std::isnan(right[i].imag());
      const auto seen = [&](Number x) {
        return is_open ? Number(std::abs(x.real()), std::abs(x.imag())) : x;
      };
      if (!same(seen(after(left[i])), seen(right[i]))) {
        BOOST_ERROR(first << " and " << second << " of " << z << " in " << dtype << ": " << left[i]
                          << ", " << right[i]);
      }
    }
  }
}

Number unchanged(Number z) { return z; }
Number mirrored(Number z) { return std::conj(z); }
Number negated(Number z) { return -z; }
Number times_i(Number z) { return {-z.imag(), z.real()}; }

// The standard's special cases, as the parts of an argument and then those of its result. `x` is
// any positive finite number and `f` any finite one. `*` takes both signs in an argument, and
// either in a result. `cos` and `sin` take the sign of that function of the imaginary part.
const std::map<std::string_view, std::string_view> special_cases{
    {"abs",
     "*inf f inf 0, *inf nan inf 0, *inf *inf inf 0, f *inf inf 0, nan *inf inf 0, nan f nan 0, f "
     "nan nan 0, nan nan nan 0"},
    {"sign",
     "*0 *0 0 0, nan f nan nan, f nan nan nan, *inf nan nan nan, nan *inf nan nan, inf x 1 0, x "
     "-inf 0 -1, inf inf nan nan"},
    {"sqrt",
     "*0 0 0 0, f inf inf inf, *inf inf inf inf, nan inf inf inf, f nan nan nan, -inf x 0 inf, inf "
     "x inf 0, -inf nan nan *inf, inf nan inf nan, nan f nan nan, nan nan nan nan"},
    {"exp",
     "*0 0 1 0, f inf nan nan, f nan nan nan, inf 0 inf 0, -inf f cos0 sin0, inf x cosinf sininf, "
     "-inf inf *0 *0, inf inf *inf nan, -inf nan *0 *0, inf nan *inf nan, nan 0 nan 0, nan x nan "
     "nan, nan inf nan nan, nan nan nan nan"},
    {"exp2",
     "*0 0 1 0, f inf nan nan, inf 0 inf 0, -inf 0 0 0, -inf nan *0 *0, inf inf *inf nan, nan 0 "
     "nan 0"},
    {"expm1",
     "*0 0 0 0, f inf nan nan, f nan nan nan, inf 0 inf 0, -inf f -1 sin0, inf x cosinf sininf, "
     "-inf inf -1 *0, inf inf *inf nan, -inf nan -1 *0, inf nan *inf nan, nan 0 nan 0, nan x nan "
     "nan, nan inf nan nan, nan nan nan nan"},
    {"log",
     "-0 0 -inf pi, 0 0 -inf 0, f inf inf pi/2, f nan nan nan, -inf x inf pi, inf x inf 0, -inf "
     "inf inf 3pi/4, inf inf inf pi/4, *inf nan inf nan, nan f nan nan, nan inf inf nan, nan nan "
     "nan nan"},
    {"log2",
     "0 0 -inf 0, f nan nan nan, inf x inf 0, *inf nan inf nan, nan f nan nan, nan inf inf nan"},
    {"log10",
     "0 0 -inf 0, f nan nan nan, inf x inf 0, *inf nan inf nan, nan f nan nan, nan inf inf nan"},
    {"log1p",
     "-1 0 -inf 0, f inf inf pi/2, f nan nan nan, -inf x inf pi, inf x inf 0, -inf inf inf 3pi/4, "
     "inf inf inf pi/4, *inf nan inf nan, nan f nan nan, nan inf inf nan, nan nan nan nan"},
    {"sinh",
     "0 0 0 0, 0 inf *0 nan, 0 nan *0 nan, x inf nan nan, x nan nan nan, inf 0 inf 0, inf x cosinf "
     "sininf, inf inf *inf nan, inf nan *inf nan, nan 0 nan 0, nan x nan nan, nan nan nan nan"},
    {"cosh",
     "0 0 1 0, 0 inf nan *0, 0 nan nan *0, x inf nan nan, x nan nan nan, inf 0 inf 0, inf x cosinf "
     "sininf, inf inf *inf nan, inf nan inf nan, nan *0 nan *0, nan x nan nan, nan nan nan nan"},
    {"tanh",
     "0 0 0 0, x inf nan nan, 0 inf 0 nan, x nan nan nan, 0 nan 0 nan, inf x 1 0, inf inf 1 *0, "
     "inf nan 1 *0, nan 0 nan 0, nan x nan nan, nan inf nan nan, nan nan nan nan"},
    {"acos",
     "*0 0 pi/2 -0, *0 nan pi/2 nan, f inf pi/2 -inf, *x nan nan nan, -inf x pi -inf, inf x 0 "
     "-inf, -inf inf 3pi/4 -inf, inf inf pi/4 -inf, *inf nan nan *inf, nan f nan nan, nan inf nan "
     "-inf, nan nan nan nan"},
    {"acosh",
     "*0 0 0 pi/2, f inf inf pi/2, *x nan nan nan, 0 nan nan *pi/2, -inf x inf pi, inf x inf 0, "
     "-inf inf inf 3pi/4, inf inf inf pi/4, *inf nan inf nan, nan f nan nan, nan inf inf nan, nan "
     "nan nan nan"},
    {"asinh",
     "0 0 0 0, x inf inf pi/2, f nan nan nan, inf x inf 0, inf inf inf pi/4, inf nan inf nan, nan "
     "0 nan 0, nan *x nan nan, nan inf *inf nan, nan nan nan nan"},
    {"atanh",
     "0 0 0 0, 0 nan 0 nan, 1 0 inf 0, x inf 0 pi/2, *x nan nan nan, inf x 0 pi/2, inf inf 0 pi/2, "
     "inf nan 0 nan, nan f nan nan, nan inf *0 pi/2, nan nan nan nan"},
};

std::vector<double> values_of(std::string_view word) {
  constexpr double pi = std::numbers::pi;
  static const std::map<std::string_view, std::vector<double>> words{
      {"0", {0}},
      {"1", {1}},
      {"inf", {infinity}},
      {"nan", {not_a_number}},
      {"pi", {pi}},
      {"pi/2", {pi / 2}},
      {"pi/4", {pi / 4}},
      {"3pi/4", {0.75 * pi}},
      {"x", {0x1p-149, 0.5, 1, 2, 4, 100, 0x1p127}},
      {"f", {0, -0.0, 0x1p-149, 0.5, 1, -1, 2, -4, 100, -0x1p127}}};
  if (word[0] != '-' && word[0] != '*') return words.at(word);
  std::vector<double> values = word[0] == '*' ? values_of(word.substr(1)) : std::vector<double>{};
  for (const double x : values_of(word.substr(1))) values.push_back(-x);
  return values;
}

bool matches(double got, std::string_view word, Number z, DType dtype) {
  if (word.starts_with("cos") || word.starts_with("sin")) {
    const double sign = word[0] == 'c' ? std::cos(z.imag()) : std::sin(z.imag());
    return same(got, std::copysign(values_of(word.substr(3))[0], sign));
  }
  return std::ranges::any_of(values_of(word), [&](double x) {
    return same(got, dtype == c64 ? static_cast<float>(x) : x);
  });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(complex_math)

BOOST_AUTO_TEST_CASE(errors_are_as_promised) {
  for (const DType dtype : {c64, c128}) {
    for (const ComplexFunction& function : complex_functions()) {
      const ComplexSample sample{dtype, sample_of(function.name, dtype)};
      const Array results = function.compute(sample.z(), sample.w());
      const bool is_real = function.name == "abs" || function.name == "angle";
      BOOST_TEST(results.dtype() == (is_real ? real_type(dtype) : dtype));
      const ComplexErrors errors = errors_of(function, sample, results);
      BOOST_TEST(errors.within_bound(), dtype << ": " << describe(function, errors.of_modulus)
                                              << " and, in a part, "
                                              << describe(function, errors.of_part));
    }
  }
}

// As in the suite `math`, these samples crowd where each method changes.
BOOST_AUTO_TEST_CASE(bits_are_the_same_everywhere) {
  const std::map<std::string_view, std::uint64_t> golden{
      {"abs", 0x768d99c36782671d},        {"angle", 0x7b0150a4a15bb416},
      {"sign", 0x3a7182828c357975},       {"divide", 0xa64744a419b62581},
      {"reciprocal", 0x79f02274b7252160}, {"sqrt", 0x911a9848864ebe24},
      {"exp", 0xf60a7e79dccdc102},        {"exp2", 0x08e2121060286c3a},
      {"expm1", 0xa4e117412d93928f},      {"log", 0x6af1e51dbe41b171},
      {"log2", 0x7fa5eb078e0db249},       {"log10", 0xab1eafce7be1024c},
      {"log1p", 0x51f8edb92cf51efa},      {"pow", 0xf1dd8d1e4f0bc76d},
      {"sin", 0x31a9b74c302bd341},        {"cos", 0xa114fe921f3f7319},
      {"tan", 0x9f53cdf5f9424fcf},        {"asin", 0x9b876dff792d3339},
      {"acos", 0xcfd7123a2b2fd760},       {"atan", 0x44382e25178b2a3d},
      {"sinh", 0x48005439a9ce527d},       {"cosh", 0xc7c01522b7a5b3e8},
      {"tanh", 0x6a9d4e0d295c1465},       {"asinh", 0x9bae33e659eccc36},
      {"acosh", 0xf5fb1a590c7132c4},      {"atanh", 0xbb9b4b5c62babc55},
  };
  for (const ComplexFunction& function : complex_functions()) {
    std::uint64_t hash = 0;
    for (const DType dtype : {c64, c128}) {
      for (const Number z : results_of(function.name, dtype, sample_of(function.name, dtype))) {
        const Host parts{f64, {2}, {std::bit_cast<Bits>(z.real()), std::bit_cast<Bits>(z.imag())}};
        hash = hash * 31 + hash_of(parts);
      }
    }
    BOOST_TEST((golden.contains(function.name) && hash == golden.at(function.name)),
               fmt::format("got {{\"{}\", {:#018x}}}", function.name, hash));
  }
}

BOOST_AUTO_TEST_CASE(special_cases_follow_the_standard) {
  for (const auto& [name, text] : special_cases) {
    std::vector<ComplexArguments> arguments;
    std::vector<std::pair<std::string, std::string>> expected;
    std::istringstream rows{std::string(text)};
    for (std::string a, b, re, im;
         rows >> a >> b >> re >> std::ws && std::getline(rows, im, ',');) {
      for (const double x : values_of(a)) {
        for (const double y : values_of(b)) arguments.push_back({{x, y}, {}});
      }
      expected.resize(arguments.size(), {re, im});
    }
    BOOST_TEST(arguments.size() > 10U);
    for (const DType dtype : {c64, c128}) {
      for (std::size_t i = 0; const Number got : results_of(name, dtype, arguments)) {
        const Number z = arguments[i].z;
        const auto& [re, im] = expected[i++];
        BOOST_TEST((matches(got.real(), re, z, dtype) && matches(got.imag(), im, z, dtype)),
                   name << z << " in " << dtype << " is " << got << ", not " << re << ' ' << im);
      }
    }
  }
}

// These carry the special cases to the other quadrants, and to the circular functions.
BOOST_AUTO_TEST_CASE(symmetries_are_exact) {
  for (const char* name : {"sqrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sinh",
                           "cosh", "tanh", "asinh", "acosh", "atanh", "acos"}) {
    check_identity(name, mirrored, name, mirrored);
  }
  for (const char* name : {"sinh", "tanh", "asinh", "atanh"})
    check_identity(name, negated, name, negated);
  check_identity("cosh", unchanged, "cosh", negated);
  check_identity("abs", unchanged, "abs", mirrored);
  check_identity("cos", unchanged, "cosh", times_i);
  for (const std::string name : {"sin", "tan", "asin", "atan"})
    check_identity(name, times_i, name + "h", times_i);
}

// The sign of a computed NaN differs between executors. Here no neighbour takes the same rare path.
BOOST_AUTO_TEST_CASE(neither_neighbours_nor_the_sign_of_a_nan_change_a_result) {
  const auto flipped = [](Number z) {
    return Number(std::isnan(z.real()) ? -z.real() : z.real(),
                  std::isnan(z.imag()) ? -z.imag() : z.imag());
  };
  for (const ComplexFunction& function : complex_functions()) {
    for (const DType dtype : {c64, c128}) {
      const std::vector<ComplexArguments> sample = sample_of(function.name, dtype);
      const Numbers together = results_of(function.name, dtype, sample);
      for (std::size_t first = 0; first < 64; ++first) {
        std::vector<ComplexArguments> apart(sample.size(), {{0.5, 0.25}, 2});
        for (std::size_t i = first; i < sample.size(); i += 64)
          apart[i] = {flipped(sample[i].z), flipped(sample[i].w)};
        const Numbers alone = results_of(function.name, dtype, apart);
        for (std::size_t i = first; i < sample.size(); i += 64) {
          if (!same(alone[i], together[i]))
            BOOST_ERROR(function.name << sample[i].z << " in " << dtype);
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(values_that_other_libraries_have_got_wrong) {
  BOOST_TEST(is(result_of("abs", c64, {1e30F, 1e30F}), 1.4142135e30F));
  BOOST_TEST(is(result_of("abs", c64, {1e-30F, 1e-30F}), 1.4142136e-30F));
  for (const dim_t length : {1, 300}) {
    const Array z = array(Numbers(static_cast<std::size_t>(length), {infinity, not_a_number}));
    BOOST_TEST(
        holds(abs(z), f64, std::vector<long double>(static_cast<std::size_t>(length), infinity)));
  }
  BOOST_TEST(is(result_of("divide", c64, 0, 1e-36F), 0));
  BOOST_TEST(is((zeros({}, c64) / 1e-36).item<Number>(), 0));
  BOOST_TEST(is(result_of("divide", c64, {3e38F, 3e38F}, {3e38F, 3e38F}), 1));
  BOOST_TEST(is(result_of("divide", c128, {0x1p1023, 0x1p-1023}, {0x1p677, 0x1p-677}),
                {0x1p346, -0x1p-1008}));
  BOOST_TEST(is(result_of("log1p", c128, {1e-20, 1e-20}), {1e-20, 1e-20}));
}

BOOST_AUTO_TEST_CASE(representable_results_are_exact) {
  for (const DType dtype : {c64, c128}) {
    BOOST_TEST(is(result_of("abs", dtype, {-3, 4}), 5));
    BOOST_TEST(is(result_of("sqrt", dtype, {-7, -24}), {3, -4}));
    BOOST_TEST(is(result_of("sqrt", dtype, {-4, -0.0}), {0, -2}));
    BOOST_TEST(is(result_of("divide", dtype, {-13, 41}, {5, 7}), Number(3, 4)));
    BOOST_TEST(is(result_of("exp2", dtype, -140), 0x1p-140));
    BOOST_TEST(is(result_of("log2", dtype, 0x1p-140), -140));
    BOOST_TEST(is(result_of("log10", dtype, 1000), 3));
    BOOST_TEST(is(result_of("pow", dtype, {1, 2}, 2), {-3, 4}));
    BOOST_TEST(is(result_of("pow", dtype, -4, 0.5), {0, 2}));
    BOOST_TEST(is(result_of("pow", dtype, {2, 1}, 7), {-278, -29}));
    BOOST_TEST(is(result_of("pow", dtype, {1, 1}, 99), {-0x1p49, 0x1p49}));
    BOOST_TEST(is(result_of("pow", dtype, {1, 1}, -3), {-0.25, -0.25}));
    BOOST_TEST(is(result_of("pow", dtype, {-0.0, 0x1p-149}, 1), {-0.0, 0x1p-149}));

    std::vector<ComplexArguments> twice = sample_of("abs", dtype);
    std::erase_if(twice, [](const ComplexArguments& at) {
      return at.z == 0.0 || !std::isfinite(std::abs(at.z / 2.0));
    });
    for (ComplexArguments& at : twice) at.w = at.z;
    BOOST_TEST(std::ranges::count(results_of("divide", dtype, twice), 1.0) == std::ssize(twice));
  }
}

BOOST_AUTO_TEST_CASE(quotients_and_powers_of_zeros_and_infinities) {
  const double inf = infinity;
  const double nan = not_a_number;
  for (const DType dtype : {c64, c128}) {
    BOOST_TEST(is(result_of("divide", dtype, {1, -2}, 0), {inf, -inf}));
    BOOST_TEST(is(result_of("divide", dtype, 0, 0), {nan, nan}));
    BOOST_TEST(is(result_of("divide", dtype, {inf, 1}, 2), {inf, 0.5}));
    BOOST_TEST(is(result_of("divide", dtype, {inf, nan}, {1, 1}), {inf, -inf}));
    BOOST_TEST(is(result_of("divide", dtype, {3, 1}, {inf, inf}), {0, -0.0}));
    BOOST_TEST(is(result_of("divide", dtype, {inf, 1}, {1, inf}), {nan, nan}));
    BOOST_TEST(is(result_of("divide", dtype, {1, nan}, {1, 1}), {nan, nan}));
    BOOST_TEST(is(result_of("reciprocal", dtype, 0), {inf, nan}));
    for (const Number z : Numbers{0, {nan, 1}, {inf, inf}})
      BOOST_TEST(is(result_of("pow", dtype, z, 0), 1));
    BOOST_TEST(result_of("pow", dtype, 0, {2.5, 1}) == 0.0);
    BOOST_TEST(is(result_of("pow", dtype, 0, -1), {inf, nan}));
    BOOST_TEST(is(result_of("pow", dtype, 0, {0, 1}), {nan, nan}));
    BOOST_TEST(is(result_of("pow", dtype, 0x1p120, 11), inf));
    BOOST_TEST(is(result_of("pow", dtype, 1, {0x1p120, 0x1p120}), 1));
  }
}

BOOST_AUTO_TEST_CASE(an_exponent_may_be_a_number_or_an_array) {
  ComplexSample sample{c64, sample_of("pow", c64)};
  const auto traced = compile([](const Array& z, Operand w) { return pow(z, w); });
  for (const double exponent : {2.0, -1.0, 0.5, 3.0}) {
    for (ComplexArguments& at : sample.arguments) at.w = exponent;
    const Array expected = pow(sample.z(), sample.w());
    BOOST_TEST(same_bits(pow(sample.z(), exponent), expected));
    BOOST_TEST(same_bits(traced(sample.z(), exponent), expected));
  }
  BOOST_TEST(same_bits(pow(sample.z(), 2), sample.z() * sample.z()));
  BOOST_TEST(same_bits(pow(sample.z(), 0), ones({sample_size}, c64)));
}

BOOST_AUTO_TEST_CASE(a_real_divisor_rounds_each_part_once) {
  const Array z =
      complex(to_array(uniform_data(f32, {300}, 1)), to_array(uniform_data(f32, {300}, 2)));
  const Array x = to_array(uniform_data(f32, {300}, 3)) * 1e-38F;
  BOOST_TEST(same_bits(real(z / x), real(z) / x));
  BOOST_TEST(same_bits(imag(z / x), imag(z) / x));
  BOOST_TEST((z / 3).dtype() == c64);
  BOOST_TEST((z / x.astype(f64)).dtype() == c128);
  BOOST_TEST((x / z).dtype() == c64);
  // The zeros are NumPy's.
  const Array zeros = array(Numbers{{-1, -0.0}, {1, -0.0}, {-0.0, 1}, {infinity, 1}});
  const Numbers halves = (zeros / 2).to_vector<Number>();
  BOOST_TEST(std::ranges::equal(halves, Numbers{{-0.5, 0}, {0.5, -0.0}, {0, 0.5}, {infinity, 0.5}},
                                [](Number a, Number b) { return same(a, b); }));
}

BOOST_AUTO_TEST_CASE(exact_functions_take_each_part) {
  const Array z =
      array(Numbers{{2.5, -0.5}, {infinity, not_a_number}, {1, -infinity}, {0, not_a_number}, 0});
  BOOST_TEST(holds(isnan(z), boolean, {0, 1, 0, 1, 0}));
  BOOST_TEST(holds(isinf(z), boolean, {0, 1, 1, 0, 0}));
  BOOST_TEST(holds(isfinite(z), boolean, {1, 0, 0, 0, 1}));
  BOOST_TEST(holds(logical_xor(z, true), boolean, {0, 0, 0, 0, 1}));
  BOOST_TEST(is(round(z)(0).item<Number>(), {2, -0.0}));
  BOOST_TEST(is(fma(z, Number(2, 4), Number(1, 1))(0).item<Number>(), {8, 10}));
  const Array near_one = array(Numbers{{1 + 0x1p-30, 0}});
  BOOST_TEST(is(fma(near_one, near_one, -1 - 0x1p-29).item<Number>(), 0x1p-60));
  BOOST_TEST(
      holds(angle(array({2.0F, -0.0F, -3.0F})), f32, {0, std::numbers::pi, std::numbers::pi}));
}

BOOST_AUTO_TEST_CASE(functions_without_a_complex_meaning_are_refused) {
  const Array z = zeros({3}, c64);
  for (Array (*function)(const Array&) :
       {&ig::floor, &ig::ceil, &ig::trunc, &ig::signbit, &ig::cbrt, &ig::rsqrt, &ig::erf, &ig::erfc,
        &ig::erfinv, &ig::lgamma, &ig::tgamma, &ig::sigmoid}) {
    CHECK_REJECTS(function(z), "complex");
  }
  for (Array (*function)(const Operand&, const Operand&) :
       {&ig::hypot, &ig::atan2, &ig::logaddexp, &ig::floor_divide, &ig::remainder, &ig::fmod,
        &ig::copysign, &ig::nextafter, &ig::minimum, &ig::maximum, &ig::less, &ig::ldexp}) {
    CHECK_REJECTS(function(z, 1), "complex");
  }
  CHECK_REJECTS(clip(z, 0, 1), "clip", "complex");
  CHECK_REJECTS(frexp(z), "frexp", "complex");
}

BOOST_AUTO_TEST_SUITE_END()
