// The inexact functions against MPFR, and their bits against those of every other executor.
#include <map>

#include "test/support/math_functions.hpp"
#include "test/support/test.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

constexpr dim_t sample_size = 4099;

/// Every function's sample in one type, stored, with the results of a single evaluation.
class Trial {
 public:
  explicit Trial(DType dtype) {
    for (const MathFunction& function : math_functions()) {
      samples_.push_back(math_sample(function, dtype, sample_size, 2024));
      stored_.emplace_back(to_array(samples_.back().x), to_array(samples_.back().y));
    }
    results_ = evaluate(0, sample_size);
  }

  const MathSample& sample(std::size_t function) const { return samples_[function]; }
  const Host& result(std::size_t function) const { return results_[function]; }

  std::vector<Host> evaluate(dim_t start, dim_t length) const {
    const Index window{start, start + length};
    std::vector<Array> arrays;
    arrays.reserve(stored_.size());
    for (const auto& [x, y] : stored_) {
      arrays.push_back(math_functions()[arrays.size()].compute(x(window), y(window)));
    }
    eval(arrays);
    std::vector<Host> results(arrays.size());
    std::ranges::transform(arrays, results.begin(), to_host);
    return results;
  }

 private:
  std::vector<MathSample> samples_;
  std::vector<std::pair<Array, Array>> stored_;
  std::vector<Host> results_;
};

const Trial& trial(DType dtype) {
  static std::map<DType, Trial> trials;
  return trials.try_emplace(dtype, dtype).first->second;
}

/// Whether each element is within `bound` ulps of the value beside it.
void check_close(const Array& got, const std::vector<long double>& exact, double bound) {
  const Host host = to_host(got);
  BOOST_TEST_REQUIRE(host.bits.size() == exact.size());
  for (std::size_t i = 0; i < exact.size(); ++i) {
    BOOST_TEST(ulp_error(host.dtype, host.bits[i], Exact(exact[i])) <= bound,
               "element " << i << " is " << describe(host.dtype, host.bits[i]));
  }
}

/// base^exponent modulo 2^64, by repeated multiplication.
Bits naive_power(Bits base, Bits exponent) {
  Bits product = 1;
  for (Bits i = 0; i < exponent; ++i) product *= base;
  return product;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(math)

BOOST_AUTO_TEST_CASE(errors_and_special_values_are_as_promised) {
  for (const DType dtype : floating_types) {
    for (std::size_t i = 0; const MathFunction& function : math_functions()) {
      BOOST_TEST_REQUIRE(trial(dtype).result(i).dtype == dtype);
      const MathErrors errors = errors_of(function, trial(dtype).sample(i), trial(dtype).result(i));
      BOOST_TEST(errors.within(function, dtype),
                 dtype << ": " << describe(function, errors.relative) << " and, in ulps of 1, "
                       << describe(function, errors.absolute));
      ++i;
    }
  }
}

// Users keep hashes of results too, so a change here is a change to the product. Unlike the data of
// test/golden, these samples crowd where each method changes, and they run on every executor.
BOOST_AUTO_TEST_CASE(bits_are_the_same_everywhere) {
  const std::map<std::string_view, std::uint64_t> golden{
      {"exp", 0xb95854d4ae6748f3},       {"exp2", 0xaade76df4339034c},
      {"expm1", 0x4cdd340f7c66d5d5},     {"log", 0xd9b62367c89a5f0d},
      {"log2", 0x4f5d6bce465b5139},      {"log10", 0x7866463d14f84e92},
      {"log1p", 0xaf64f916a0b0090b},     {"pow", 0x2d1376a1d670672b},
      {"cbrt", 0x58175ee78a1cabea},      {"hypot", 0xdaf181ec7a678afe},
      {"rsqrt", 0x7a26f479f7155d58},     {"sin", 0x026f3bdb8f27931a},
      {"cos", 0x6e16e195a04eb026},       {"tan", 0xbc4866c3689e2bc1},
      {"asin", 0xb4738fae09cef201},      {"acos", 0x9c3b9c9380023edc},
      {"atan", 0x699c6c3712767838},      {"atan2", 0x508f13a49a7b46d4},
      {"sinh", 0x218e2daa32d482b4},      {"cosh", 0xd8a0ba3699be46f7},
      {"tanh", 0x45f15f14e9fbe523},      {"asinh", 0x0c7acfd9788ef9fa},
      {"acosh", 0xc5627d1baa08d534},     {"atanh", 0x7e8e5280d06fa3cc},
      {"erf", 0xb93cfaf600b4d6fc},       {"erfc", 0x6cdda56653ded2b9},
      {"erfinv", 0x0d95e578de2c29e1},    {"lgamma", 0x51b4732cfa63f71a},
      {"tgamma", 0x870a28b90082542a},    {"sigmoid", 0xf4b4576b555907af},
      {"logaddexp", 0x74790f2b3a10318d},
  };
  for (std::size_t i = 0; const MathFunction& function : math_functions()) {
    std::uint64_t hash = 0;
    for (const DType dtype : floating_types) hash = hash * 31 + hash_of(trial(dtype).result(i));
    BOOST_TEST((golden.contains(function.name) && hash == golden.at(function.name)),
               fmt::format("got {{\"{}\", {:#018x}}}", function.name, hash));
    ++i;
  }
}

// In a short array most rare regions are skipped, and in the whole sample few are.
BOOST_AUTO_TEST_CASE(an_element_depends_on_neither_length_nor_neighbours) {
  for (const DType dtype : {f32, f64}) {
    for (const dim_t length : {1, 7}) {
      for (dim_t start = 0; start + length <= sample_size; start += 61) {
        const std::vector<Host> windows = trial(dtype).evaluate(start, length);
        for (std::size_t i = 0; i < windows.size(); ++i) {
          const auto first = trial(dtype).result(i).bits.begin() + start;
          BOOST_TEST_INFO(math_functions()[i].name << " from " << start);
          BOOST_TEST(same_bits(windows[i], Host{dtype, {length}, {first, first + length}}));
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(values_that_other_libraries_have_got_wrong) {
  const long double inf = infinity;
  BOOST_TEST(holds(expm1(array({-0.0F})), f32, {-0.0L}));
  BOOST_TEST(holds(pow(array_of(f16, {0.25}), 0.5), f16, {0.5}));
  check_close(log(array({1e-40F})), {std::log(static_cast<long double>(1e-40F))}, 1);
  check_close(erfinv(array({1 - 0x1p-24F, 1.0F, -1.0F, 1.5F})),
              {3.83250685690071091L, inf, -inf, not_a_number}, 3);
  check_close(erfinv(array({1 - 0x1p-53})), {5.86358474875516793L}, 3);
  check_close(lgamma(array_of(f32, {0x1p-149, 1 + 0x1p-23, 0, -2, -100, -inf})),
              {103.278929903431851L, -6.88094576425347115e-8L, inf, inf, inf, inf}, 3);
}

BOOST_AUTO_TEST_CASE(representable_results_are_exact) {
  for (const DType dtype : {f32, f64}) {
    Batch batch;
    const auto expect = [&](const char* name, const Array& got,
                            const std::vector<long double>& values) {
      batch.expect(name, got, host_of(dtype, values));
    };
    const auto of = [&](const std::vector<long double>& values) { return array_of(dtype, values); };
    expect("exp2", exp2(of({-149, -1, 10, 127})), {0x1p-149, 0.5, 1024, 0x1p127});
    expect("log2", log2(of({0x1p-149, 0.5, 1024, 0x1p127})), {-149, -1, 10, 127});
    expect("log10", log10(of({1, 10, 1000, 1e10})), {0, 1, 3, 10});
    expect("pow", pow(of({10, -3, 2, 9}), of({7, 5, -140, 0.5})), {1e7, -243, 0x1p-140, 3});
    expect("cbrt", cbrt(of({-27, 1000, 0x1p-147, 0.125})), {-3, 10, 0x1p-49, 0.5});
    expect("hypot", hypot(of({3, 5, 0x3p120, 0x3p-149}), of({4, -12, 0x4p120, 0x4p-149})),
           {5, 13, 0x5p120, 0x5p-149});
    expect("tgamma", tgamma(of({1, 5, 14, 23})), {1, 24, 6227020800, 1124000727777607680000.0L});
    BOOST_TEST(batch.check());
  }
}

BOOST_AUTO_TEST_CASE(integers_become_f64_and_numbers_are_weak) {
  BOOST_TEST(holds(exp2(array({0, 3})), f64, {1, 8}));
  BOOST_TEST(holds(pow(array({4, 9}), 0.5), f64, {2, 3}));
  BOOST_TEST(holds(pow(2, array({-1.0F, 3.0F})), f32, {0.5, 8}));
  BOOST_TEST(log(array({true, false})).dtype() == f64);
  BOOST_TEST(hypot(zeros({3, 1}, f16), zeros({2}, bf16)).dtype() == f32);
  BOOST_TEST((atan2(zeros({3, 1}), zeros({2})).shape() == Shape{3, 2}));
  CHECK_REJECTS(logaddexp(zeros({3}), zeros({2})), "logaddexp", "(3", "(2");
}

BOOST_AUTO_TEST_CASE(integer_powers_are_exact_modulo_the_width) {
  constexpr dim_t count = 300;
  Batch batch;
  for (const DType dtype : integer_types) {
    const Host base = random_bits(dtype, {count}, 5);
    const Host exponent = uniform_data(dtype, {count}, 6, 0, 127);
    Host expected = base;
    for (dim_t i = 0; i < count; ++i) {
      expected[i] = naive_power(base[i], exponent[i]) & all_bits(dtype);
    }
    batch.expect(std::string(name_of(dtype)), pow(to_array(base), to_array(exponent)), expected);
  }
  BOOST_TEST(batch.check());

  BOOST_TEST(holds(pow(array({-5, 0}), 2), i32, {25, 0}));
  BOOST_TEST(holds(pow(array_of(i64, {3}), 39), i64, {4052555153018976267.0L}));
  // 3^(2^64 - 1) is the inverse of 3, and an unsigned exponent's top bit is no sign.
  const long double all_ones = 0x1p64L - 1;
  BOOST_TEST(holds(pow(array_of(u64, {3, 2, 0}), array_of(u64, {all_ones, all_ones, 0})), u64,
                   {0xAAAAAAAAAAAAAAABULL, 0, 1}));
}

BOOST_AUTO_TEST_CASE(negative_integer_exponents) {
  const Array base = array({1, -1, -1, 2, -7, 0});
  BOOST_TEST(holds(pow(base, array({-5, -5, -4, -1, -2, -1})), i32, {1, -1, 1, 0, 0, 0}));
  CHECK_REJECTS(pow(base, -1), "pow", "at least 0", "-1");
  BOOST_TEST(holds(pow(array({2.0F}), -1), f32, {0.5}));
}

BOOST_AUTO_TEST_SUITE_END()
