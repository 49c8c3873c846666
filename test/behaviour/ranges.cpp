// arange and linspace.
#include <cfenv>

#include "test/support/exact.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(ranges)

namespace {

constexpr dim_t two_53 = dim_t{1} << 53;
constexpr std::uint64_t two_63 = std::uint64_t{1} << 63;

}  // namespace

BOOST_AUTO_TEST_CASE(arange_counts) {
  BOOST_TEST(holds(arange(4), i64, {4}, {0, 1, 2, 3}));
  BOOST_TEST(holds(arange(-2, 1), i64, {-2, -1, 0}));
  BOOST_TEST(holds(arange(10, 0, -3), i64, {10, 7, 4, 1}));
  BOOST_TEST(holds(arange(0, 9, 3, i8), i8, {0, 3, 6}));
  BOOST_TEST(holds(arange(3, f16), f16, {0, 1, 2}));
  BOOST_TEST(holds(arange(2.5), f32, {0, 1, 2}));
  BOOST_TEST(holds(arange(1, 2, 0.25, f64), f64, {1, 1.25, 1.5, 1.75}));
  for (const Array& empty : {arange(0), arange(-3), arange(5, 2), arange(2, 5, -1)}) {
    BOOST_TEST(holds(empty, i64, {0}, {}));
  }
}

BOOST_AUTO_TEST_CASE(arange_is_exact_at_the_ends_of_i64) {
  BOOST_TEST(holds(arange(INT64_MAX - 2, INT64_MAX), i64, {INT64_MAX - 2, INT64_MAX - 1}));
  BOOST_TEST(holds(arange(INT64_MIN, INT64_MAX, INT64_MAX), i64, {INT64_MIN, -1, INT64_MAX - 1}));
  BOOST_TEST(holds(arange(0, 1, INT64_MAX), i64, {0}));
}

BOOST_AUTO_TEST_CASE(floating_ranges_do_not_drift) {
  constexpr dim_t count = 40'000'001;
  const Index some{0, end, 1'000'003};
  const Host steps = to_host(arange(0, 4'000'000.05, 0.1)(some));
  const Host spaced = to_host(linspace(1, 3, count)(some));
  BOOST_TEST_REQUIRE(steps.size() == 40);
  for (dim_t i = 0; i < steps.size(); ++i) {
    const Exact position(static_cast<long double>(i * some.step()));
    BOOST_TEST(ulp_error(f32, steps[i], position * Exact(0.1)) <= 1);
    BOOST_TEST(ulp_error(f32, spaced[i], Exact(1) + position * Exact(2) / Exact(count - 1)) <= 1);
  }
}

BOOST_AUTO_TEST_CASE(linspace_meets_both_ends) {
  BOOST_TEST(holds(linspace(0, 1, 5), f32, {0, 0.25, 0.5, 0.75, 1}));
  BOOST_TEST(holds(linspace(1, 0, 4, f64, false), f64, {1, 0.75, 0.5, 0.25}));
  BOOST_TEST(holds(linspace(7, 9, 1), f32, {1}, {7}));
  BOOST_TEST(holds(linspace(7, 9, 0), f32, {0}, {}));
  for (const DType type : floating_types) {
    BOOST_TEST(holds(linspace(0.1, -3.3, 50, type)({0, end, 49}), type, {0.1, -3.3}));
  }
}

BOOST_AUTO_TEST_CASE(a_ramp_keeps_its_accuracy_at_and_near_zero) {
  BOOST_TEST(holds(linspace(-1, 1, 11)(5), f32, {0}));
  BOOST_TEST(holds(linspace(-3, 7, 101)({29, 32}), f32, {-0.1L, 0, 0.1L}));
  BOOST_TEST(holds(linspace(0, 1e-40, 1001)(500), f32, {5e-41L}));
}

BOOST_AUTO_TEST_CASE(a_float_step_that_is_a_little_short_adds_no_element) {
  BOOST_TEST(arange(0.F, 1.F, 0.01F).size() == 100);
  BOOST_TEST(arange(0, 1, 0.01F, f64).size() == 100);
  BOOST_TEST(arange(0.0, -1.0, -0.01F).size() == 100);
  BOOST_TEST(arange(0.3F, 5.3F).size() == 5);
  BOOST_TEST(same_bits(arange(0.F, 1.F, 0.01F), arange(0.F, 2.F, 0.01F)({0, 100})));
}

BOOST_AUTO_TEST_CASE(counting_in_f32_loses_no_element_that_is_due) {
  BOOST_TEST(arange(0.F, 1e9F, 7.F).size() == 142'857'143);
  BOOST_TEST(arange(0, 100'000'001, 0.5F).size() == 200'000'002);
  BOOST_TEST(arange(100'000'000, 100'000'003, 0.5F).size() == 6);
  BOOST_TEST(arange(0.F, 1.00000001, 0.5).size() == 3);
  BOOST_TEST(arange(0.5F, 1e300, 3e299).size() == 4);
}

BOOST_AUTO_TEST_CASE(arange_keeps_the_sign_of_integers_beyond_i64) {
  BOOST_TEST(holds(arange(two_63 - 1, two_63 + 1), u64, {two_63 - 1, two_63}));
  BOOST_TEST(holds(arange(-1, two_63, two_63 / 2), i64, {-1, 0x1p62L - 1, 0x1p63L - 1}));
  BOOST_TEST(holds(arange(-1, two_63, two_63 / 2, f64), f64, {-1, 0x1p62, 0x1p63}));
  BOOST_TEST(holds(arange(-1, UINT64_MAX, two_63 + 1, f32), f32, {-1, 0x1p63}));
  BOOST_TEST(holds(arange(two_63, INT64_MIN, -(1L << 62), f64), f64, {0x1p63, 0x1p62, 0, -0x1p62}));
  CHECK_REJECTS(arange(-1, UINT64_MAX, two_63 + 1), "arange", "-1 to 9223372036854775808");
}

BOOST_AUTO_TEST_CASE(a_floating_step_does_not_round_integer_bounds) {
  BOOST_TEST(
      holds(arange(two_53 + 1, two_53 + 4, 1.0, i64), i64, {two_53 + 1, two_53 + 2, two_53 + 3}));
  BOOST_TEST(
      holds(arange(two_53 + 1, two_53 + 5, 1.5, i64), i64, {two_53 + 1, two_53 + 2, two_53 + 4}));
  BOOST_TEST(holds(arange(-two_53 - 5, -two_53 - 2, 1.5, i64), i64, {-two_53 - 5, -two_53 - 3}));
  BOOST_TEST(holds(arange(1, INT64_MAX, 0x1p62, i64), i64, {1, 0x1p62L + 1}));
  BOOST_TEST(arange(UINT64_MAX - 10, UINT64_MAX, 0.5, f64).size() == 20);
}

BOOST_AUTO_TEST_CASE(linspace_of_integers_beyond_doubles_is_exact) {
  BOOST_TEST(
      holds(linspace(two_53 + 1, two_53 + 3, 3, i64), i64, {two_53 + 1, two_53 + 2, two_53 + 3}));
  BOOST_TEST(holds(linspace(INT64_MAX, INT64_MIN, 3, i64), i64, {INT64_MAX, -1, INT64_MIN}));
  BOOST_TEST(holds(linspace(0.0, UINT64_MAX, 2, u64, false), u64, {0, two_63 - 1}));
  BOOST_TEST(holds(linspace(1, two_63 + 1, 2, i64, false), i64, {1, (two_63 >> 1) + 1}));
  BOOST_TEST(holds(linspace(two_53 + 1, 0, 1, i64), i64, {two_53 + 1}));
  BOOST_TEST(holds(linspace(two_53 + 1, 0, 0, i64), i64, {0}, {}));
  BOOST_TEST(holds(linspace(0, INT64_MAX, 3, i8), i8, {0, 127, 127}));
}

BOOST_AUTO_TEST_CASE(linspace_of_integers_is_exact_at_any_length) {
  __extension__ using Wide = unsigned __int128;
  for (const dim_t steps : {dim_t{49}, (dim_t{1} << 33) + 7, (dim_t{1} << 59) - 1}) {
    for (const std::uint64_t stop : {UINT64_MAX, two_63 + 12345, two_63 / 3}) {
      const Index some{0, end, steps / 49};
      const auto got = linspace(0, stop, steps + 1, u64)(some).to_vector<std::uint64_t>();
      std::vector<std::uint64_t> expected;
      for (dim_t i = 0; i <= steps; i += some.step()) {
        expected.push_back(static_cast<std::uint64_t>(Wide(i) * stop / Wide(steps)));
      }
      BOOST_TEST(got == expected, boost::test_tools::per_element());
    }
  }
}

BOOST_AUTO_TEST_CASE(bounds_whose_distance_overflows_give_finite_values) {
  constexpr double big = 0x1.8p1023;
  BOOST_TEST(holds(linspace(-big, big, 1, f64), f64, {-big}));
  BOOST_TEST(holds(linspace(-big, big, 2, f64), f64, {-big, big}));
  BOOST_TEST(holds(linspace(big, -big, 4, f64, false), f64, {big, big / 2, 0, -big / 2}));
  BOOST_TEST(holds(arange(-big, big, big / 2, f64), f64, {-big, -big / 2, 0, big / 2}));
  BOOST_TEST(holds(arange(-0x1.8p127F, 0x1.8p127F, 0x1.8p127F), f32, {-0x1.8p127, 0}));
}

BOOST_AUTO_TEST_CASE(a_quotient_that_underflows_loses_nothing) {
  constexpr double least = std::numeric_limits<double>::denorm_min();
  BOOST_TEST(holds(arange(0, 1e-300, 1e300, f64), f64, {0}));
  BOOST_TEST(holds(arange(0, 1e-300, -1e300, f64), f64, {0}, {}));
  BOOST_TEST(holds(linspace(0, least, 4, f64), f64, {0, 0, least, least}));
}

#ifdef __x86_64__
BOOST_AUTO_TEST_CASE(ranges_heed_no_rounding_mode_and_set_off_no_trap) {
  const auto make = [] {
    return std::vector{arange(0.F, 1.F, 0.01F),
                       arange(0.5F, 1e300, 3e299, f64),
                       arange(-1.5e308, 1.5e308, 1e307, f64),
                       arange(0, 1e-300, 1e300),
                       arange(1, UINT64_MAX, 0x1p62, f64),
                       arange(two_53 + 1, two_53 + 9, 0.7, i64),
                       linspace(-1.5e308, 1.5e308, 7, f64),
                       linspace(0.5, INT64_MAX, 7, i64),
                       linspace(0.1F, infinity, 3)};
  };
  const std::vector<Array> expected = make();
  for (const int mode : {FE_UPWARD, FE_DOWNWARD}) {
    std::fenv_t before{};
    (void)std::fegetenv(&before);
    (void)std::fesetround(mode);
    (void)std::feclearexcept(FE_ALL_EXCEPT);
    (void)feenableexcept(FE_ALL_EXCEPT);
    const std::vector<Array> got = make();
    (void)std::fesetenv(&before);
    for (std::size_t i = 0; i < got.size(); ++i) {
      BOOST_TEST_INFO("range " << i);
      BOOST_TEST(same_bits(got[i], expected[i]));
    }
  }
}
#endif

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
