#include "jit/cpu/schedules/limbs.hpp"

#include <algorithm>
#include <array>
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
  static std::size_t head(Bits x) { return x >> fraction_bits; }
  static std::uint64_t fraction(Bits x) { return x & (implicit_bit - 1); }
  static std::uint64_t significand(Bits x) {
    return fraction(x) | ((head(x) & top_field) != 0 ? implicit_bit : 0);
  }
  /// Of the significand's last bit.
  static int exponent(std::size_t head) {
    return std::max(static_cast<int>(head & top_field), 1) - bias - fraction_bits;
  }
};

using Float = Encoding<float>;
using Double = Encoding<double>;

// Each f32 adds its bits and this to its tally. The fractions never sum to as much, so a division
// tells them from the number of terms.
constexpr std::uint64_t float_count = Float::implicit_bit * Limbs::most_tallied;

// Several terms are read before any is counted. A processor that may not speculate past stores
// would otherwise make each load wait for the address that the one before gave.
template <class Real, class Count>
void for_each_bits(std::span<const Real> terms, Count count) {
  using Bits = typename Encoding<Real>::Bits;
  constexpr std::size_t together = 8;
  for (; terms.size() >= together; terms = terms.subspan(together)) {
    std::array<Bits, together> group;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < together; ++i) group[i] = std::bit_cast<Bits>(terms[i]);
#pragma GCC unroll 8
    for (const Bits bits : group) count(bits);
  }
  for (const Real x : terms) count(std::bit_cast<Bits>(x));
}

}  // namespace

Limbs::Limbs(DType dtype, dim_t sums)
    : is_double_(dtype == f64),
      length_(math::digit_range(dtype).limbs),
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
  // A sum of terms may reach past the range, and then its top limb takes all the rest.
  for (int digit = 0; digit < 2 && limb != top; ++digit, magnitude >>= digit_bits) {
    *limb++ += sign * static_cast<dim_t>(magnitude & digit_mask);
  }
  *limb += sign * static_cast<dim_t>(magnitude);
}

void Limbs::add(dim_t sum, double x) {
  if (std::isfinite(x)) {
    const auto bits = std::bit_cast<Double::Bits>(x);
    add_scaled(sum, x < 0, Double::significand(bits), Double::exponent(Double::head(bits)));
  } else {
    limbs_[as_size(sum * length_)] += x < 0 ? 0 : 1;
    limbs_[as_size(sum * length_ + 1)] += x > 0 ? 0 : 1;
  }
}

dim_t Limbs::fewest_to_tally() const {
  return 4 * static_cast<dim_t>(is_double_ ? Double::heads : Float::heads);
}

void Limbs::empty_tally(std::size_t head) {
  const std::uint64_t total = std::exchange(tallies_[head], 0);
  const bool negative = head >= tallies_.size() / 2;
  if (is_double_) return add_scaled(0, negative, total, Double::exponent(head));
  const std::uint64_t each = float_count + (head << Float::fraction_bits);
  const std::uint64_t fractions = total % each;
  const std::size_t field = head & Float::top_field;
  if (field == Float::top_field) {
    return add(0, fractions != 0 ? NAN : negative ? -math::infinity : math::infinity);
  }
  const std::uint64_t implicit = field != 0 ? total / each * Float::implicit_bit : 0;
  add_scaled(0, negative, fractions + implicit, Float::exponent(head));
}

void Limbs::empty_tallies() {
  for (std::size_t head = 0; head < tallies_.size(); ++head) {
    if (tallies_[head] != 0) empty_tally(head);
  }
  tallied_ = 0;
}

void Limbs::tally(std::span<const float> terms) {
  tallies_.resize(Float::heads);
  if (tallied_ + std::ssize(terms) > most_tallied) empty_tallies();
  tallied_ += std::ssize(terms);
  for_each_bits(terms, [tallies = tallies_.data()](Float::Bits bits) {
    tallies[Float::head(bits)] += float_count + bits;
  });
}

// Here a tally has room for the significands alone.
void Limbs::tally(std::span<const double> terms) {
  tallies_.resize(Double::heads);
  for_each_bits(terms, [this, tallies = tallies_.data()](Double::Bits bits) {
    const std::size_t head = Double::head(bits);
    // One test finds the fields that have no implicit bit or no value: the least and the greatest.
    if (((head + 1) & (Double::top_field - 1)) == 0) [[unlikely]] {
      if (bits << 1 != 0) add(0, std::bit_cast<double>(bits));
      return;
    }
    tallies[head] += Double::fraction(bits) | Double::implicit_bit;
    if ((tallies[head] >> 63) != 0) [[unlikely]] {
      empty_tally(head);
    }
  });
}

void Limbs::move_to(dim_t sum, dim_t* bins, dim_t slot) {
  empty_tallies();
  tallies_.clear();
  for (dim_t i = 0; i < length_; ++i) {
    if (const dim_t amount = std::exchange(limbs_[as_size(sum * length_ + i)], 0); amount != 0) {
      std::atomic_ref(bins[slot * length_ + i]).fetch_add(amount, std::memory_order_relaxed);
    }
  }
}

}  // namespace ingot::cpu
