// The inexact functions with their bounds, their MPFR oracles and the inputs that try them hardest.
#pragma once

#include <span>
#include <string_view>

#include "test/support/data.hpp"
#include "test/support/exact.hpp"

namespace ingot::test {

/// A function of one argument ignores `y`.
struct MathArguments {
  long double x = 0;
  long double y = 0;
};

/// Where a result below 1 has its error counted in ulps of 1, up to `absolute_bound`.
enum class Absolute : std::uint8_t { nowhere, for_negative_x, everywhere };
inline constexpr double absolute_bound = 8;

struct MathFunction {
  std::string_view name;
  int arity;
  Array (*compute)(const Array& x, const Array& y);
  void (*oracle)(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y);
  /// The largest error allowed in f32 and f64, in ulps.
  double bound;
  /// Magnitudes at which the function or its algorithm changes behaviour.
  std::vector<double> landmarks;
  /// Draws arguments that are hard in a way of the function's own, if there is one.
  MathArguments (*hard)(Dice& dice, DType dtype) = nullptr;
  Absolute absolute = Absolute::nowhere;

  bool is_absolute_at(long double x) const {
    return absolute == Absolute::everywhere || (absolute == Absolute::for_negative_x && x < 0);
  }
};

std::span<const MathFunction> math_functions();

/// The bound for a type: f16 and bf16 round an f32 result once more.
double bound_for(DType dtype, double bound);

/// The largest error found so far, and where.
struct WorstError {
  double ulps = 0;
  MathArguments at;

  void note(const WorstError& other) { *this = other.ulps > ulps ? other : *this; }
};

/// Errors in ulps of the result, and those that `Absolute` counts otherwise.
struct MathErrors {
  WorstError relative;
  WorstError absolute;

  WorstError& of_kind(bool is_absolute) { return is_absolute ? absolute : relative; }
  bool within(const MathFunction& function, DType dtype) const {
    return relative.ulps <= bound_for(dtype, function.bound) &&
           absolute.ulps <= bound_for(dtype, absolute_bound);
  }
};

std::string describe(const MathFunction& function, const WorstError& worst);

struct MathSample {
  Host x;
  Host y;
};

/// Every special value (or pair of them), and then seeded draws, `count` in all. The same on every
/// platform.
MathSample math_sample(const MathFunction& function, DType dtype, dim_t count, std::uint64_t seed);

/// Compares results with the oracle. A wrong special value or sign is an infinite error.
MathErrors errors_of(const MathFunction& function, const MathSample& sample, const Host& results);

}  // namespace ingot::test
