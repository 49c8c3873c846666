#include "jit/cpu/schedules/limbs.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "jit/math/long_accumulator.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

using math::counters;
using math::digit_bits;

template <class Real>
struct Encoding {
  using Bits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  static constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
  /// The exponent field of infinities and NaNs.
  static constexpr std::size_t top_field = 2 * bias + 1;
  static constexpr std::size_t heads = 2 * (top_field + 1);
  static constexpr std::uint64_t implicit_bit = std::uint64_t{1} << fraction_bits;

  /// The sign and the exponent field.
  static std::size_t head(Real x) { return std::bit_cast<Bits>(x) >> fraction_bits; }
  static std::uint64_t fraction(Real x) { return std::bit_cast<Bits>(x) & (implicit_bit - 1); }
  static std::uint64_t significand(Real x) {
    return fraction(x) | ((head(x) & top_field) != 0 ? implicit_bit : 0);
  }
  /// Of the significand's last bit.
  static int exponent(std::size_t head) {
    return std::max(static_cast<int>(head & top_field), 1) - bias - fraction_bits;
  }
};

}  // namespace

Limbs::Limbs(DType dtype, dim_t sums)
    : is_double_(dtype == f64),
      length_(math::window_for(dtype).limbs),
      unit_exponent_(math::unit_exponent(dtype)),
      limbs_(as_size(sums * length_)) {}

void Limbs::add_scaled(dim_t sum, bool negative, std::uint64_t magnitude, int exponent) {
  constexpr std::uint64_t digit_mask = (std::uint64_t{1} << digit_bits) - 1;
  // Whatever lies below the unit is zeros.
  if (exponent < unit_exponent_) magnitude >>= std::min(unit_exponent_ - exponent, 63);
  const auto scale = static_cast<unsigned>(std::max(exponent - unit_exponent_, 0));
  const unsigned shift = scale % digit_bits;
  const dim_t sign = negative ? -1 : 1;
  dim_t* limb = &limbs_[as_size(sum * length_ + counters + scale / digit_bits)];
  const dim_t* const top = &limbs_[as_size((sum + 1) * length_ - 1)];
  *limb++ += sign * static_cast<dim_t>((magnitude << shift) & digit_mask);
  magnitude >>= digit_bits - shift;
  // A sum of terms may reach past the window, and then its top limb takes all the rest.
  for (int digit = 0; digit < 2 && limb != top; ++digit, magnitude >>= digit_bits) {
    *limb++ += sign * static_cast<dim_t>(magnitude & digit_mask);
  }
  *limb += sign * static_cast<dim_t>(magnitude);
}

void Limbs::add(dim_t sum, double x) {
  using Double = Encoding<double>;
  if (std::isfinite(x)) {
    add_scaled(sum, std::signbit(x), Double::significand(x), Double::exponent(Double::head(x)));
  } else {
    limbs_[as_size(sum * length_)] += x < 0 ? 0 : 1;
    limbs_[as_size(sum * length_ + 1)] += x > 0 ? 0 : 1;
  }
}

dim_t Limbs::fewest_to_tally() const {
  return 4 * static_cast<dim_t>(is_double_ ? Encoding<double>::heads : Encoding<float>::heads);
}

void Limbs::empty_tally(std::size_t sign_and_field) {
  const int exponent = is_double_ ? Encoding<double>::exponent(sign_and_field)
                                  : Encoding<float>::exponent(sign_and_field);
  add_scaled(0, sign_and_field >= tallies_.size() / 2, std::exchange(tallies_[sign_and_field], 0),
             exponent);
}

template <class Real>
void Limbs::tally_terms(std::span<const Real> terms) {
  using Format = Encoding<Real>;
  tallies_.resize(Format::heads);
  std::uint64_t* const tallies = tallies_.data();
#pragma GCC unroll 4
  for (const Real x : terms) {
    const std::size_t head = Format::head(x);
    // One test finds the fields that have no implicit bit or no value: the least and the greatest.
    if (((head + 1) & (Format::top_field - 1)) == 0) [[unlikely]] {
      if (x != 0) add(0, x);
      continue;
    }
    tallies[head] += Format::fraction(x) | Format::implicit_bit;
    // `max_exact_terms` significands of an f32 cannot fill a tally.
    if (sizeof(Real) == 8 && (tallies[head] >> 63) != 0) [[unlikely]] {
      empty_tally(head);
    }
  }
}

void Limbs::tally(std::span<const float> terms) { tally_terms(terms); }
void Limbs::tally(std::span<const double> terms) { tally_terms(terms); }

void Limbs::move_to(dim_t sum, dim_t* bins, dim_t slot) {
  for (std::size_t head = 0; head < tallies_.size(); ++head) {
    if (tallies_[head] != 0) empty_tally(head);
  }
  tallies_.clear();
  for (dim_t i = 0; i < length_; ++i) {
    if (const dim_t amount = std::exchange(limbs_[as_size(sum * length_ + i)], 0); amount != 0) {
      std::atomic_ref(bins[slot * length_ + i]).fetch_add(amount, std::memory_order_relaxed);
    }
  }
}

}  // namespace ingot::cpu
