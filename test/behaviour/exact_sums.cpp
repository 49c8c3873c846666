// exact_sum against MPFR, on data that takes each of the ways in which terms are added.
#include <cmath>

#include "test/support/arrange.hpp"
#include "test/support/exact.hpp"
#include "test/support/test.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

// The sums of `count` terms each, where term i of sum j is element j * apart + i * step.
Host sums_by_mpfr(const Host& terms, const Shape& shape, dim_t apart, dim_t step) {
  Host sums{terms.dtype, shape};
  const dim_t count = terms.size() / count_of(shape);
  for (dim_t j = 0; j < count_of(shape); ++j) {
    Exact sum;
    for (dim_t i = 0; i < count; ++i) {
      mpfr_add_d(sum.get(), sum.get(), static_cast<double>(terms.value(j * apart + i * step)),
                 MPFR_RNDN);
    }
    sums.bits.push_back(sum.rounded(terms.dtype));
  }
  return sums;
}

Host sum_by_mpfr(const Host& terms) { return sums_by_mpfr(terms, {}, 0, 1); }

// Exponents in [low, high], as far as the type has them. The second half is the first negated, but
// for the terms of the lowest exponent, so the sum shows any bit that is lost on the way.
Host ill_conditioned(DType dtype, dim_t count, int low, int high, std::uint64_t seed) {
  const Format format = format_of(dtype);
  high = std::min(high, format.max_exponent);
  low = std::max(low, std::ilogb(decode(dtype, 1)));
  Dice dice(seed);
  Host terms{dtype, {count}, std::vector<Bits>(static_cast<std::size_t>(count))};
  for (dim_t i = 0; i < count / 2; ++i) {
    const auto exponent = static_cast<int>(dice.between(low, high));
    const long double x =
        std::ldexp(1 + 0.99L * dice.fraction(), exponent) * (dice.one_in(4) ? -1 : 1);
    terms[i] = encode(dtype, x);
    terms[count - 1 - i] = encode(dtype, exponent == low ? std::ldexp(1.0L, low) : -x);
  }
  return terms;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(exact_sums)

BOOST_AUTO_TEST_CASE(every_range_of_exponents_is_exact_in_any_order) {
  constexpr dim_t count = 150'001;
  const std::vector<std::pair<int, int>> ranges{
      {0, 1}, {-9, 9}, {-15, 15}, {-25, 25}, {-40, 40}, {-2000, -120}, {120, 2000}, {-2000, 2000}};
  const Array order = eval(arange(count) * 77'777 % count);
  for (const DType dtype : {f32, f64}) {
    for (const auto& [low, high] : ranges) {
      BOOST_TEST_INFO_SCOPE(name_of(dtype) << " from 2^" << low << " to 2^" << high);
      const Host terms = ill_conditioned(dtype, count, low, high, 1);
      const Host expected = sum_by_mpfr(terms);
      const Array x = to_array(terms);
      BOOST_TEST(same_bits(exact_sum(x), expected));
      BOOST_TEST(same_bits(exact_sum(eval(take(x, order))), expected));
    }
  }
}

BOOST_AUTO_TEST_CASE(half_types_are_exact) {
  for (const DType dtype : {f16, bf16}) {
    for (const int reach : {2, 30, 200}) {
      const Host terms = ill_conditioned(dtype, 40'003, -reach, reach, 2);
      BOOST_TEST(same_bits(exact_sum(to_array(terms)), sum_by_mpfr(terms)));
    }
  }
}

BOOST_AUTO_TEST_CASE(one_odd_term_among_ordinary_ones_counts) {
  for (const DType dtype : {f32, f64}) {
    const long double huge = std::ldexp(1.0L, format_of(dtype).max_exponent);
    const std::vector<std::pair<long double, long double>> oddities{
        {decode(dtype, 1), 0}, {huge, -huge},         {huge, huge},     {infinity, 1},
        {-infinity, -huge},    {infinity, -infinity}, {not_a_number, 0}};
    // These cancel, and leave the odd terms.
    Host terms = uniform_data(dtype, {140'000}, 3);
    for (dim_t i = 0; i < 70'000; ++i) terms[i + 70'000] = encode(dtype, -terms.value(i));
    terms[70'005] = terms[69'999] = 0;
    for (const auto& [first, last] : oddities) {
      terms[5] = encode(dtype, first);
      terms[139'999] = encode(dtype, last);
      BOOST_TEST(same_bits(exact_sum(to_array(terms)), sum_by_mpfr(terms)));
    }
  }
}

BOOST_AUTO_TEST_CASE(partial_sums_may_outgrow_the_type) {
  for (const DType dtype : floating_types) {
    // Thousands of the greatest value of each sign, and a few that remain.
    const Bits greatest = encode(dtype, infinity) - 1;
    Host terms{dtype, {300'000}, std::vector<Bits>(150'000, greatest)};
    terms.bits.resize(300'000, encode(dtype, -decode(dtype, greatest)));
    terms[0] = greatest - 1;
    BOOST_TEST(same_bits(exact_sum(to_array(terms)), sum_by_mpfr(terms)));
  }
}

BOOST_AUTO_TEST_CASE(millions_of_terms_of_one_exponent_are_counted,
                     *skip_unless(on_llvm, "the other executors share the loop that counts")) {
  const ScopedThreads scoped(1);
  // Each run of 64 holds four terms too far apart for two parts, which cancel, and 60 just below 2.
  constexpr long double below_two = 2 - 0x1p-23L;
  std::vector<long double> run(64, below_two);
  run[24] = 0x1p100L;
  run[32] = 0x1p-120L;
  run[0] = -run[24];
  run[8] = -run[32];
  const Array terms = take(array_of(f32, run), arange(dim_t{1} << 22) % 64);
  BOOST_TEST(holds(exact_sum(terms), f32, {below_two * (60 << 16)}));
}

BOOST_AUTO_TEST_CASE(rows_and_columns_are_exact,
                     *skip_if(on_opencl, "OpenCL treats these as it does any slots")) {
  for (const DType dtype : {f32, f64}) {
    for (const auto& [rows, columns] : {std::pair{2500, 37}, {20, 1101}, {3001, 3}}) {
      BOOST_TEST_INFO_SCOPE(name_of(dtype) << ' ' << rows << " x " << columns);
      // Most columns are ordinary, and every fifth has a range of its own.
      Host terms = uniform_data(dtype, {rows, columns}, 4);
      for (int column = 0; column < columns; column += 5) {
        const int reach = 10 << (column / 5 % 7);
        const Host wide = ill_conditioned(dtype, rows, -reach, reach, 5);
        for (dim_t row = 0; row < rows; ++row) terms[row * columns + column] = wide[row];
      }
      terms[columns + 1] = encode(dtype, -infinity);
      const Array x = to_array(terms);
      BOOST_TEST(same_bits(exact_sum(x, {.axis = 0}), sums_by_mpfr(terms, {columns}, 1, columns)));
      BOOST_TEST(same_bits(exact_sum(x, {.axis = 1}), sums_by_mpfr(terms, {rows}, columns, 1)));
    }
  }
}

BOOST_AUTO_TEST_CASE(views_and_expressions_are_fused,
                     *skip_if(on_opencl, "OpenCL has one schedule for every layout")) {
  const Host terms = ill_conditioned(f32, 120'000, -12, 12, 6);
  const Array x = reshape(to_array(terms), {300, 400});
  const Host expected = sum_by_mpfr(terms);
  BOOST_TEST(same_bits(exact_sum(transpose(x)), expected));
  BOOST_TEST(same_bits(exact_sum(flip(x, 1)), expected));
  const Array scaled = exp(x({}, {0, end, 2}) * 0.01) * arange(200, f32);
  const Array total = exact_sum(scaled);
  BOOST_TEST(explain(total).peak_bytes < 4096);
  const Host got = to_host(total);
  BOOST_TEST(same_bits(got, sum_by_mpfr(to_host(scaled))));
}

BOOST_AUTO_TEST_SUITE_END()
