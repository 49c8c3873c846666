// What the floating-point accumulators share: pairs held in states.
#pragma once

#include "jit/math/formats.hpp"

namespace ingot::math {

inline Pair pair_at(const Values& state, std::size_t first = 0) {
  return {state[first], state[first + 1]};
}

inline Values state_of(Pair pair) { return {pair.hi, pair.lo}; }

inline Pair scaled(Pair pair, Value factor) { return {pair.hi * factor, pair.lo * factor}; }

/// An i64 count, to twice the precision of the real `type`.
inline Pair count_pair(Value count, Type type) {
  const Value hi = convert(count, type);
  return {hi, convert(count - convert(hi, Type::i64), type)};
}

/// Normalised, or `hi` alone if either half is not finite.
inline Pair settled(Pair pair) {
  const Value lo = select(is_finite(pair.lo), pair.lo, 0);
  const Pair sum = two_sum(pair.hi, lo);
  return {sum.hi, select(is_finite(sum.lo), sum.lo, 0)};
}

inline Value zero_if_nan(Value x) { return select(is_nan(x), 0, x); }

}  // namespace ingot::math
