// Sums, means, variances, norms and products against MPFR.
#include "test/support/exact.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(statistics)

namespace {

/// The exact statistics of the elements that are not NaN.
struct Moments {
  explicit Moments(const Host& data) {
    for (dim_t i = 0; i < data.size(); ++i) {
      if (std::isnan(data.value(i))) continue;
      const Exact x(data.value(i), 128);
      total += x;
      squares += x * x;
      ++count;
    }
  }

  Exact mean() const { return total / Exact(count); }
  Exact variance(double correction = 0) const {
    return (squares * Exact(count) - total * total) / Exact(count * (count - correction));
  }

  Exact total;
  Exact squares{0, 4400};
  long double count = 0;
};

double error_of(const Array& got, const Exact& exact) {
  return ulp_error(got.dtype(), to_host(got)[0], exact);
}

void check_statistics(const Host& data) {
  const Array a = to_array(data);
  const Moments exact(data);
  const std::vector<Array> got{var(a), var(a, {.correction = 1}), stddev(a), norm(a)};
  eval(got);
  BOOST_TEST(error_of(got[0], exact.variance()) <= 2);
  BOOST_TEST(error_of(got[1], exact.variance(1)) <= 2);
  BOOST_TEST(error_of(got[2], sqrt(exact.variance())) <= 2);
  BOOST_TEST(error_of(got[3], sqrt(exact.squares)) <= 2);
}

Host scaled(const Host& data, int exponent) {
  return naive::ldexp(data, host_of(i32, {}, {static_cast<long double>(exponent)}));
}

}  // namespace

BOOST_AUTO_TEST_CASE(within_two_ulp_at_any_length) {
  for (const DType type : floating_types) {
    for (const dim_t length : {2, 3, 17, 1000, 1025, 4099, 150'001}) {
      BOOST_TEST_INFO_SCOPE(type << " of length " << length);
      const Host x = uniform_data(type, {length}, 1, -0.1, 0.7);
      const Host y = uniform_data(type, {length}, 2, 0.1, 0.9);
      check_statistics(x);
      Exact products;
      for (dim_t i = 0; i < length; ++i) products += Exact(x.value(i), 128) * Exact(y.value(i), 64);
      BOOST_TEST(error_of(mean(to_array(x)), Moments(x).mean()) <= 2);
      BOOST_TEST(error_of(dot(to_array(x), to_array(y)), products) <= 2);
    }
  }
}

BOOST_AUTO_TEST_CASE(sums_along_each_axis_are_within_one_ulp) {
  for (const DType type : {bf16, f32}) {
    for (const Shape& shape : {Shape{32, 32}, Shape{32, 1024}, Shape{2048, 1024}}) {
      const Host data = uniform_data(type, shape, 1, 0.5, 2);
      const Array a = to_array(data);
      for (const Axes& axes : {Axes(0), Axes(1), Axes()}) {
        const Host rows = naive::as_rows(data, axes);
        const Host got = to_host(sum(a, {.axis = axes}));
        double worst = 0;
        for (dim_t row = 0; row < got.size(); ++row) {
          long double total = 0;  // Exact: these sums need under 50 bits.
          for (dim_t i = 0; i < rows.shape[1]; ++i) total += rows.value(row * rows.shape[1] + i);
          worst = std::max(worst, ulp_error(type, got[row], Exact(total)));
        }
        BOOST_TEST(worst <= 1, type << shape << " on axes " << axes.list() << ": " << worst);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(variance_is_stable_under_an_offset) {
  for (const DType type : {f32, f64}) {
    for (const dim_t length : {5, 1024, 20'011}) {
      // At the largest offset, only a few distinct values are left.
      for (const int exponent : {10, format_of(type).precision - 6, format_of(type).precision}) {
        BOOST_TEST_INFO_SCOPE(type << " of length " << length << " at 2^" << exponent);
        const double offset = std::ldexp(1.3, exponent);
        check_statistics(uniform_data(type, {length}, 1, offset, offset + 5));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(variance_of_trends_and_outliers) {
  for (const DType type : {f32, f64}) {
    BOOST_TEST_INFO_SCOPE(type);
    check_statistics(to_host(linspace(1000, 1007, 30'000, type)));
    const Bits level = encode(type, 1234.567);
    for (const dim_t place : {0, 1500, 2999}) {
      BOOST_TEST_INFO_SCOPE("outlier at " << place);
      Host flat{type, {3000}, std::vector(3000, level)};
      flat[place] = level + 1;
      check_statistics(flat);
      flat[place] = encode(type, -1e9);
      check_statistics(flat);
    }
  }
}

// One element just under half of the others leaves the most to cancel in a block.
BOOST_AUTO_TEST_CASE(variance_of_a_level_far_from_its_pivot) {
  constexpr dim_t rows = 60, length = 1024;
  for (const DType type : {f32, f64}) {
    for (const int exponent : {0, format_of(type).min_exponent() - 8}) {
      const Host levels = uniform_data(type, {rows}, 1, 1, 2);
      Host data{type, {rows, length}, {}};
      for (dim_t row = 0; row < rows; ++row) {
        const long double level =
            std::ldexp(row % 2 == 0 ? levels.value(row) : -levels.value(row), exponent);
        data.bits.push_back(encode(type, level * (row % 3 == 0 ? 0.51 : 0.49)));
        data.bits.insert(data.bits.end(), length - 1, encode(type, level));
      }
      const Array a = to_array(data);
      const Host got = to_host(exponent == 0 ? var(a, {.axis = 1}) : stddev(a, {.axis = 1}));
      for (dim_t row = 0; row < rows; ++row) {
        const auto first = data.bits.begin() + row * length;
        const Moments exact({type, {length}, {first, first + length}});
        const double error =
            ulp_error(type, got[row], exponent == 0 ? exact.variance() : sqrt(exact.variance()));
        BOOST_TEST(error <= 1, type << " at 2^" << exponent << ", row " << row << ": " << error);
      }
    }
  }
}

// Rounding errors average out over many distinct values, but not over two or three.
BOOST_AUTO_TEST_CASE(the_worst_variance_of_many_rows_of_few_values) {
  const dim_t rows = environment_number("INGOT_TEST_ROWS", 4000);
  for (const DType type : {f32, f64}) {
    for (const dim_t length : {2, 3, 7, 40}) {
      Dice dice(1);
      Host data = uniform_data(type, {rows, length}, 1, -3, 3);
      for (dim_t i = 0; i < data.size(); ++i) {
        // A division fills the last places, which a uniform draw near 0 leaves empty.
        data[i] = encode(type, data.value(i) / 7);
        if (i % length > 1 && length > 3) data[i] = data[i - i % length + dice.below(2)];
      }
      const Host got = to_host(var(to_array(data), {.axis = 1}));
      double worst = 0;
      for (dim_t row = 0; row < rows; ++row) {
        const auto first = data.bits.begin() + row * length;
        const Moments exact({type, {length}, {first, first + length}});
        worst = std::max(worst, ulp_error(type, got[row], exact.variance()));
      }
      BOOST_TEST(worst <= 2, type << " rows of " << length << ": " << worst << " ulp");
    }
  }
}

BOOST_AUTO_TEST_CASE(nothing_overflows_or_underflows_on_the_way) {
  for (const DType type : floating_types) {
    const int top = format_of(type).max_exponent;
    for (const dim_t length : {2, 3001}) {
      const Host data = uniform_data(type, {length}, 1, -1.99, 1.99);
      for (const int exponent :
           {top, top - 7, top / 2, -top / 2, -top / 2 - 4, 1 - top, -top - 4}) {
        BOOST_TEST_INFO_SCOPE(type << " of length " << length << " times 2^" << exponent);
        check_statistics(scaled(data, exponent));
      }
    }
    // Blocks of very different scales, and one of zeros.
    for (const auto& [first, last] :
         {std::pair{top - 8, 3 - top}, {3 - top, top - 8}, {3 - top, -top}}) {
      BOOST_TEST_INFO_SCOPE(type << " from 2^" << first << " to 2^" << last);
      Host data = scaled(uniform_data(type, {3072}, 1), first);
      const Host tail = scaled(uniform_data(type, {1024}, 2), last);
      std::fill_n(data.bits.begin() + 1024, 1024, 0);
      std::ranges::copy(tail.bits, data.bits.begin() + 2048);
      check_statistics(data);
    }
  }
}

BOOST_AUTO_TEST_CASE(known_statistics) {
  BOOST_TEST(holds(var(array({1000001.F, 1000002.F, 1000003.F})), f32, {0.6666667}));
  BOOST_TEST(holds(var(array({1e10F, 1e10F, 1e10F})), f32, {0}));
  BOOST_TEST(holds(var(full({5000}, 0.1)), f32, {0}));
  BOOST_TEST(holds(stddev(full({5000}, 3e38)), f32, {0}));
  BOOST_TEST(holds(stddev(array({1e30F, -1e30F})), f32, {1e30}));
  BOOST_TEST(holds(stddev(array({1e-30F, -1e-30F})), f32, {1e-30}));
  BOOST_TEST(holds(mean(array_of(f16, {60000, 60000})), f16, {60000}));
  BOOST_TEST(holds(mean(array({INT64_MAX, INT64_MAX})), f64, {0x1p63}));
  BOOST_TEST(holds(var(array({1, 2, 3, 4})), f64, {1.25}));
  BOOST_TEST(holds(norm(array({3, -4})), f64, {5}));
  BOOST_TEST(holds(dot(array({{1, 2}, {3, 4}}), array({10, 1})).astype(i32), i32, {2}, {12, 34}));
  // The products are exact: rounded, they would cancel to 0.
  BOOST_TEST(holds(dot(array({4097.F, 4096.F}), array({4097.F, -4098.F})), f32, {1}));
}

BOOST_AUTO_TEST_CASE(values_that_are_not_finite) {
  const Array infinite = array_of(f32, {1, -infinity, 2});
  BOOST_TEST(holds(mean(infinite), f32, {-infinity}));
  BOOST_TEST(holds(norm(infinite), f32, {infinity}));
  BOOST_TEST(holds(var(infinite), f32, {not_a_number}));
  BOOST_TEST(holds(dot(infinite, infinite), f32, {infinity}));
  const Array undefined = array_of(f32, {1, not_a_number, 2});
  for (const Array& result : {mean(undefined), norm(undefined), var(undefined), prod(undefined)}) {
    BOOST_TEST(holds(result, f32, {not_a_number}));
  }
  BOOST_TEST(holds(var(array({1.F}), {.correction = 1}), f32, {not_a_number}));
  BOOST_TEST(holds(var(array({1.F, 2.F}), {.correction = 3}), f32, {infinity}));
}

BOOST_AUTO_TEST_CASE(nans_are_skipped_even_by_whole_blocks) {
  for (const DType type : floating_types) {
    BOOST_TEST_INFO_SCOPE(type);
    Host data = uniform_data(type, {5000}, 1, 100, 103);
    for (dim_t i = 0; i < data.size(); ++i) {
      if (i < 1030 || i % 3 == 0 || i / 1024 == 3) data[i] = encode(type, not_a_number);
    }
    const Array a = to_array(data);
    const Moments exact(data);
    const std::vector<Array> got{nanmean(a), nanvar(a), nanstd(a, {.correction = 1})};
    eval(got);
    BOOST_TEST(error_of(got[0], exact.mean()) <= 2);
    BOOST_TEST(error_of(got[1], exact.variance()) <= 2);
    BOOST_TEST(error_of(got[2], sqrt(exact.variance(1))) <= 2);
  }
  const Array none = array_of(f32, {not_a_number, not_a_number});
  BOOST_TEST(holds(nansum(none), f32, {0}));
  for (const Array& result :
       {nanmean(none), nanvar(none), nanstd(none), nanmin(none), nanmax(none)}) {
    BOOST_TEST(holds(result, f32, {not_a_number}));
  }
}

BOOST_AUTO_TEST_CASE(products_are_accurate_and_keep_their_range) {
  for (const DType type : floating_types) {
    for (const dim_t length : {1, 5, 3000}) {
      BOOST_TEST_INFO_SCOPE(type << " of length " << length);
      const Host data = uniform_data(type, {length}, 1, -1.05, -0.95);
      Exact product(1);
      for (dim_t i = 0; i < length; ++i) product = product * Exact(data.value(i), 64);
      // Each multiplication may cost one rounding in f32 or f64.
      const double bound = size_of(type) == 2 ? 1 : static_cast<double>(length);
      BOOST_TEST(error_of(prod(to_array(data)), product) <= bound);
    }
  }
  Array a = full({4096}, 0x1p100);
  a({2048, end}) = 0x1p-100;
  a(0) *= -3;
  BOOST_TEST(holds(prod(a), f32, {-3}));
  BOOST_TEST(holds(prod(a({0, 3})), f32, {-infinity}));
  BOOST_TEST(holds(prod(array({0x1p-149F, 0x1p100F, 0x1p49F})), f32, {1}));
  BOOST_TEST(holds(prod(array({3e38F, -0.F, 3e38F})), f32, {-0.0}));
  BOOST_TEST(holds(prod(array_of(f32, {0, infinity, 1})), f32, {not_a_number}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
