// The caller's floating-point modes change no result, and are left as they were.
#include <cfenv>
#include <functional>
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(caller_state)

namespace {

std::vector<Array> results_from(const Array& x) {
  return {x / 3 + 0.1,
          x * 1e-39,
          x * 1e-40F + 16'777'217,
          (x * 1e-41).astype(f64),
          sqrt(x).astype(f16),
          round(x * 100),
          sum(x * 1e-42),
          stddev(x),
          cumsum(x),
          var(x, {.correction = 0.1}),
          full({3}, 1e-40),
          full({3}, 1e-40F, f64),
          linspace(0.1, 0.9, 1000, f64),
          linspace(0, 1e-310, 7, f64),
          arange(0.1, 70.1, 0.7, f64),
          arange(0, 1, 0.1),
          fft::fftfreq(7, 0.3),
          fft::ifft(x({0, 6})) * std::complex(0.1, 1e-39)};
}

/// `enter` and `is_entered` set and test a mode. Several threads take part, old and new.
void check_mode(const std::function<void()>& enter, const std::function<bool()>& is_entered) {
  const Array x = to_array(uniform_data(f32, {200'000}, 1, 0, 2));
  std::fenv_t before{};
  (void)std::fegetenv(&before);
  enter();
  std::vector<Array> got;
  {
    const ScopedThreads scoped(5);
    got = results_from(x);
    eval(got);
  }
  const bool kept = is_entered();
  (void)std::fesetenv(&before);
  BOOST_TEST(kept);
  const ScopedThreads scoped(1);
  const std::vector<Array> expected = results_from(x);
  eval(expected);
  for (std::size_t i = 0; i < got.size(); ++i) {
    BOOST_TEST_INFO("result " << i);
    BOOST_TEST(same_bits(got[i], expected[i]));
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(rounding_modes) {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    check_mode([=] { (void)std::fesetround(mode); }, [=] { return std::fegetround() == mode; });
  }
}

#ifdef __x86_64__
BOOST_AUTO_TEST_CASE(flushing_subnormals_to_zero) {
  constexpr unsigned flush_results_and_inputs = 0x8040;
  check_mode([] { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flush_results_and_inputs); },
             [] { return (~__builtin_ia32_stmxcsr() & flush_results_and_inputs) == 0; });
}

BOOST_AUTO_TEST_CASE(enabled_traps_do_not_fire) {
  const Array x = array({0.F, 1.F, 3e38F});
  constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  (void)std::feclearexcept(FE_ALL_EXCEPT);
  (void)feenableexcept(traps);
  const Array quotients = eval(x * 2 / 0);
  const int still_enabled = fedisableexcept(traps);
  BOOST_TEST(still_enabled == traps);
  BOOST_TEST(holds(quotients, f32, {not_a_number, infinity, infinity}));
}
#endif

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
