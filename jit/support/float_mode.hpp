// Shields Ingot's arithmetic from the caller's floating-point modes, and the caller from Ingot's.
#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace ingot {

/// For its lifetime: round to nearest, keep subnormals, trap nothing. Restores modes and flags.
class DefaultFloatMode {
 public:
#ifdef __x86_64__
  // fesetenv would also reload the x87 unit, which costs more than a small kernel.
  DefaultFloatMode() : saved_(_mm_getcsr()) {
    if ((saved_ & ~status_flags) != default_modes) _mm_setcsr(default_modes);
  }
  ~DefaultFloatMode() {
    if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
  }
#else
  DefaultFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&saved_); }
#endif
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
#ifdef __x86_64__
  static constexpr unsigned default_modes = 0x1F80;
  static constexpr unsigned status_flags = 0x3F;
  unsigned saved_;
#else
  std::fenv_t saved_{};
#endif
};

}  // namespace ingot
