// The constants of a transform. They are made of additions, multiplications and divisions of f64,
// so every host gets the same bits, and a device needs no f64 to use them.
#pragma once

#include <algorithm>
#include <vector>

#include "jit/kernel/fourier/plan.hpp"

namespace ingot::jit::fourier {

struct Root {
  double re;
  double im;
};

/// The roots of unity of one order. Its size is about the square root of that.
class Roots {
 public:
  explicit Roots(dim_t order);

  /// exp(-2πik/order) for 0 <= k < order, within about half an ulp of 1. A part that is 0 is +0.
  Root operator()(dim_t k) const;

 private:
  struct Coarse {
    Root high;
    Root low;
  };

  dim_t order_;
  int fine_bits_;
  // In steps of an eighth of a turn over the order. Each fine one is less 1.
  std::vector<Coarse> coarse_;
  std::vector<Root> fine_;
};

/// The tables of a plan that convolves.
class Chirp {
 public:
  explicit Chirp(const Plan& plan);

  /// `chirp[j]`, for j below the core's length.
  Root operator()(dim_t j) const;
  /// `taps[j]`, for j below `dft.length`.
  Root tap(dim_t j) const;

  /// Calls `use(j, chirp[j])` for each j in [first, stop), faster than one by one.
  template <class Use>
  void each(dim_t first, dim_t stop, Use use) const {
    for (dim_t j = first, square = square_of(first); j < stop; ++j) {
      use(j, roots_(square));
      square += 2 * j + 1;
      square -= square >= 2 * core_ ? 2 * core_ : 0;
    }
  }

  /// Of `chirp[j]`, this makes `taps[j]` if j < outputs, and `taps[dft.length - j]` if
  /// 0 < j < inputs. The other taps are +0.
  Root as_tap(Root chirp) const { return {chirp.re / divisor_, -chirp.im / divisor_}; }

 private:
  dim_t square_of(dim_t j) const;

  dim_t core_;
  dim_t inputs_;
  dim_t outputs_;
  dim_t length_;
  double divisor_;
  Roots roots_;
};

inline Root Roots::operator()(dim_t k) const {
  // Three reflections lead to the first eighth of a turn.
  dim_t angle = 8 * k;
  const bool is_below = angle > 4 * order_;
  angle = std::min(angle, 8 * order_ - angle);
  const bool is_left = angle > 2 * order_;
  angle = std::min(angle, 4 * order_ - angle);
  const bool is_steep = angle > order_;
  angle = std::min(angle, 2 * order_ - angle);
  const auto& [high, low] = coarse_[static_cast<std::size_t>(angle >> fine_bits_)];
  const Root& fine = fine_[static_cast<std::size_t>(angle) & (fine_.size() - 1)];
  // Indexed, since a chirp's branches could not be predicted.
  const double parts[]{high.re + ((high.re * fine.re - high.im * fine.im) + low.re),
                       high.im + ((high.im * fine.re + high.re * fine.im) + low.im)};
  static constexpr double signs[]{1, -1};
  return {parts[is_steep] * signs[is_left], parts[!is_steep] * signs[!is_below] + 0.0};
}

}  // namespace ingot::jit::fourier
