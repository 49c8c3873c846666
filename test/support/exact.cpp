#include "test/support/exact.hpp"

#include <algorithm>
#include <cmath>

namespace ingot::test {
namespace {

/// The exponent of the type's spacing at `x`, which is finite.
long spacing_exponent(DType type, const Exact& x) {
  const Format format = format_of(type);
  long exponent = format.min_exponent();
  if (mpfr_zero_p(x.get()) == 0) exponent = std::max(exponent, mpfr_get_exp(x.get()) - 1);
  return exponent - format.precision + 1;
}

Exact combine(decltype(&mpfr_add) function, Exact a, const Exact& b) {
  function(a.get(), a.get(), b.get(), MPFR_RNDN);
  return a;
}

}  // namespace

Exact::Exact(long double value, mpfr_prec_t precision) {
  mpfr_init2(value_, precision);
  mpfr_set_ld(value_, value, MPFR_RNDN);
}

Exact::Exact(const Exact& other) {
  mpfr_init2(value_, mpfr_get_prec(other.value_));
  mpfr_set(value_, other.value_, MPFR_RNDN);
}

Exact& Exact::operator=(const Exact& other) {
  Exact copy(other);
  mpfr_swap(value_, copy.value_);
  return *this;
}

Exact::~Exact() { mpfr_clear(value_); }

Bits Exact::rounded(DType type) const {
  Exact x(*this);
  if (mpfr_regular_p(value_) != 0) {
    const long unit = spacing_exponent(type, x);
    mpfr_div_2si(x.value_, x.value_, unit, MPFR_RNDN);
    mpfr_rint(x.value_, x.value_, MPFR_RNDN);
    mpfr_mul_2si(x.value_, x.value_, unit, MPFR_RNDN);
  }
  return encode(type, mpfr_get_ld(x.value_, MPFR_RNDN));
}

Exact& Exact::operator+=(const Exact& other) {
  mpfr_add(value_, value_, other.value_, MPFR_RNDN);
  return *this;
}

Exact operator-(const Exact& a, const Exact& b) { return combine(mpfr_sub, a, b); }
Exact operator*(const Exact& a, const Exact& b) { return combine(mpfr_mul, a, b); }
Exact operator/(const Exact& a, const Exact& b) { return combine(mpfr_div, a, b); }

Exact sqrt(const Exact& a) {
  Exact root(a);
  mpfr_sqrt(root.value_, a.value_, MPFR_RNDN);
  return root;
}

double ulp_error(DType type, Bits got, const Exact& exact) {
  const long double value = decode(type, got);
  if (!std::isfinite(value) || mpfr_number_p(exact.get()) == 0) {
    return got == exact.rounded(type) ? 0 : infinity;
  }
  Exact error = exact - Exact(value, 64);
  mpfr_div_2si(error.get(), error.get(), spacing_exponent(type, exact), MPFR_RNDN);
  return std::abs(mpfr_get_d(error.get(), MPFR_RNDN));
}

}  // namespace ingot::test
