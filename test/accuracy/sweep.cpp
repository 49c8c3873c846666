#include "test/accuracy/sweep.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ingot/data.hpp"
#include "test/accuracy/reference.hpp"

namespace ingot::test {
namespace {

// Half of all f16 values, and small enough for a block's vectors to stay in cache.
constexpr dim_t block_size = 1 << 15;

/// Measures errors in one type's ulps.
class Ruler {
 public:
  Ruler(DType dtype, bool absolute)
      : sign_that_counts_(absolute ? 0 : std::bit_cast<Bits>(-0.0)),
        epsilon_(std::ldexp(1.0, 1 - format_of(dtype).precision)),
        least_binade_(absolute ? 1 : std::ldexp(1.0, format_of(dtype).min_exponent())),
        overflow_(std::ldexp(2.0, format_of(dtype).max_exponent)) {}

  double error(double got, double exact) const {
    if (std::isnan(got) || std::isnan(exact)) {
      return std::isnan(got) == std::isnan(exact) ? 0 : infinity;
    }
    if (!signs_agree(got, exact)) return infinity;
    if (std::abs(exact) >= overflow_) return got == exact * infinity ? 0 : infinity;
    // An infinite result stands for the first number past the range.
    return std::abs(std::clamp(got, -overflow_, overflow_) - exact) / ulp_at(exact);
  }

  /// False only if no error is above `ulps`. It has no branches, so that it vectorises.
  bool may_exceed(std::span<const float> results, const double* references, double ulps) const {
    dim_t passed = 0;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const double got = results[i];
      const double exact = references[i];
      const bool close = (std::abs(got - exact) <= ulps * ulp_at(exact)) & signs_agree(got, exact);
      const bool overflowed = (std::abs(exact) >= overflow_) & (got == exact * infinity);
      const bool undefined = (got != got) & (exact != exact);
      passed += (close & (std::abs(exact) < overflow_)) | overflowed | undefined;
    }
    return passed != std::ssize(results);
  }

 private:
  bool signs_agree(double a, double b) const {
    return ((std::bit_cast<Bits>(a) ^ std::bit_cast<Bits>(b)) & sign_that_counts_) == 0;
  }

  double ulp_at(double x) const {
    const auto binade =
        std::bit_cast<double>(std::bit_cast<Bits>(x) & std::bit_cast<Bits>(infinity));
    return (binade > least_binade_ ? binade : least_binade_) * epsilon_;
  }

  Bits sign_that_counts_;
  double epsilon_;
  double least_binade_;
  double overflow_;
};

/// Inputs of one sign in order of magnitude, with their results and reference values.
class Block {
 public:
  Block(const MathFunction& function, DType dtype)
      : function_(function), reference_(reference_for(function.name)), dtype_(dtype) {}

  std::vector<float>& magnitudes() { return x_; }

  /// Tries the magnitudes with both signs.
  void check(MathErrors& errors) {
    results_.resize(x_.size());
    exact_.resize(x_.size());
    compute(f32);
    evaluate_reference();
    compare(errors, false);
    for (float& x : x_) x = -x;
    compute(f32);
    if (reference_.symmetry == Symmetry::none) evaluate_reference();
    if (reference_.symmetry == Symmetry::odd) {
      for (double& exact : exact_) exact = -exact;
    }
    compare(errors, true);
  }

 private:
  void compute(DType dtype) {
    const Array x = borrow(std::span(x_)).astype(dtype);
    function_.compute(x, x).copy_to(std::span(results_));
  }

  /// The C library is slow to overflow, underflow and fail, and a function that does the same at
  /// both ends of a block within one binade does so throughout.
  bool fill_if_constant() {
    const bool all_whole = std::abs(x_.front()) >= 0x1p23F;
    const auto binade = [](float x) { return std::bit_cast<std::uint32_t>(x) >> 23; };
    if (binade(x_.front()) != binade(x_.back())) return false;
    if (reference_.has_poles && x_.front() < 0 && !all_whole) return false;
    double first = 0;
    double last = 0;
    reference_.evaluate(&x_.front(), &results_.front(), &first, 1);
    reference_.evaluate(&x_.back(), &results_.back(), &last, 1);
    if (first != last && !(std::isnan(first) && std::isnan(last))) return false;
    std::ranges::fill(exact_, first);
    return true;
  }

  void evaluate_reference() {
    if (fill_if_constant()) return;
    reference_.evaluate(x_.data(), results_.data(), exact_.data(), x_.size());
  }

  void compare(MathErrors& errors, bool negative) {
    if (dtype_ != f32) compute(dtype_);
    const bool absolute = function_.is_absolute_at(negative ? -1 : 1);
    const Ruler ruler(dtype_, absolute);
    WorstError& worst = errors.of_kind(absolute);
    if (!ruler.may_exceed(results_, exact_.data(), worst.ulps)) return;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      const double error = ruler.error(results_[i], exact_[i]);
      if (error > worst.ulps) worst = {error, {x_[i]}};
    }
  }

  const MathFunction& function_;
  const Reference& reference_;
  DType dtype_;
  std::vector<float> x_;
  std::vector<float> results_;
  std::vector<double> exact_;
};

}  // namespace

MathErrors sweep_f32(const MathFunction& function, dim_t stride) {
  constexpr dim_t end = dim_t{1} << 31;
  MathErrors errors;
  Block block(function, f32);
  for (dim_t start = 0; start < end; start += block_size * stride) {
    std::vector<float>& x = block.magnitudes();
    x.resize(static_cast<std::size_t>(std::min(block_size, (end - start + stride - 1) / stride)));
    auto bits = static_cast<std::uint32_t>(start);
    for (float& element : x) {
      element = std::bit_cast<float>(bits);
      bits += static_cast<std::uint32_t>(stride);
    }
    block.check(errors);
  }
  return errors;
}

MathErrors sweep_half(const MathFunction& function, DType dtype) {
  MathErrors errors;
  Block block(function, dtype);
  for (Bits bits = 0; bits < sign_bit(dtype); ++bits) {
    block.magnitudes().push_back(static_cast<float>(decode(dtype, bits)));
  }
  block.check(errors);
  return errors;
}

}  // namespace ingot::test
