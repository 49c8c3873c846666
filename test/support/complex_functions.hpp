// The inexact complex functions with their MPC oracles, and the inputs that try them hardest.
#pragma once

#include <complex>
#include <span>
#include <string_view>

#include "test/support/data.hpp"
#include "test/support/exact.hpp"

// After exact.hpp, which prepares MPFR's header.
#include <mpc.h>

namespace ingot::test {

/// A complex number of MPC.
class ExactComplex {
 public:
  explicit ExactComplex(std::complex<double> value, mpfr_prec_t precision = 64) {
    mpc_init2(value_, precision);
    mpc_set_d_d(value_, value.real(), value.imag(), MPC_RNDNN);
  }
  ExactComplex(const ExactComplex&) = delete;
  ExactComplex& operator=(const ExactComplex&) = delete;
  ~ExactComplex() { mpc_clear(value_); }

  mpc_ptr get() { return value_; }

 private:
  mpc_t value_;
};

/// In ulps of the result's modulus, and of a part that is accurate by itself.
inline constexpr double complex_bound = 4;

/// Which parts of a result are accurate by themselves, however small beside the other.
enum class AccurateParts : std::uint8_t { both, imaginary, neither };

/// Holds any c64 or c128. A function of one argument ignores `w`.
struct ComplexArguments {
  std::complex<double> z;
  std::complex<double> w;
};

struct ComplexFunction {
  std::string_view name;
  int arity;
  Array (*compute)(const Array& z, const Array& w);
  void (*oracle)(mpc_ptr result, mpc_srcptr z, mpc_srcptr w);
  /// Draws arguments with parts of a real type that are hard in a way of the function's own.
  ComplexArguments (*hard)(Dice& dice, DType part);
  AccurateParts accurate = AccurateParts::both;
  /// The multiple of the bound that holds for these arguments, if it is not 1.
  double (*allowance)(const ComplexArguments& at) = nullptr;
};

std::span<const ComplexFunction> complex_functions();

/// Any number with parts of this type, but mostly near an axis, the unit circle, ±1, ±i or an end
/// of the range.
std::complex<double> draw_complex(Dice& dice, DType part);

struct ComplexSample {
  DType dtype;
  std::vector<ComplexArguments> arguments;

  Array z() const;
  Array w() const;
};

/// Numbers made of special parts, and then seeded draws, `count` in all. The same on every
/// platform.
ComplexSample complex_sample(const ComplexFunction& function, DType dtype, dim_t count,
                             std::uint64_t seed);

/// The largest error found so far, and where.
struct WorstComplexError {
  double ulps = 0;
  ComplexArguments at;

  void note(const WorstComplexError& other) { *this = other.ulps > ulps ? other : *this; }
};

struct ComplexErrors {
  WorstComplexError of_modulus;
  /// Among the accurate parts. A zero of the wrong sign is an infinite error.
  WorstComplexError of_part;

  bool within_bound() const {
    return of_modulus.ulps <= complex_bound && of_part.ulps <= complex_bound;
  }
};

/// Compares the results of finite arguments with the oracle.
ComplexErrors errors_of(const ComplexFunction& function, const ComplexSample& sample,
                        const Array& results);

std::string describe(const ComplexFunction& function, const WorstComplexError& worst);

}  // namespace ingot::test
