// MPFR numbers, as the oracle for anything that rounds.
#pragma once

#include <cstdint>  // Before mpfr.h, which otherwise leaves out its intmax_t functions.

// clang-format off
#include <mpfr.h>
// clang-format on

#include "test/support/host.hpp"

namespace ingot::test {

/// A real number. The default precision holds any sum of doubles exactly.
class Exact {
 public:
  explicit Exact(long double value = 0, mpfr_prec_t precision = 2304);
  Exact(const Exact& other);
  Exact& operator=(const Exact& other);
  ~Exact();

  /// For calling MPFR's functions.
  mpfr_ptr get() { return value_; }
  mpfr_srcptr get() const { return value_; }

  /// Rounded once to a floating type.
  Bits rounded(DType type) const;

  Exact& operator+=(const Exact& other);
  friend Exact operator+(Exact a, const Exact& b) { return a += b; }
  friend Exact operator-(const Exact& a, const Exact& b);
  friend Exact operator*(const Exact& a, const Exact& b);
  friend Exact operator/(const Exact& a, const Exact& b);
  friend Exact sqrt(const Exact& a);

 private:
  mpfr_t value_;
};

/// How far an element is from `exact`, in units of the type's spacing at `exact`. Where either is
/// not finite, it is 0 if the element is the right result and infinite otherwise.
double ulp_error(DType type, Bits got, const Exact& exact);

}  // namespace ingot::test
