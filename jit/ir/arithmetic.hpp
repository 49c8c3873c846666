// Operators on IR values, so that an expansion reads like the formula it computes.
// Each is exactly one instruction unless it says otherwise. A pair is added, subtracted and negated
// part by part.
#pragma once

#include <concepts>

#include "jit/ir/builder.hpp"

namespace ingot::ir {

/// A value, or a C++ number that takes the type of the value beside it.
class Term {
 public:
  Term(Value value) : value_(value) {}
  Term(double real) : real_(real), is_real_(true) {}
  template <std::integral T>
  Term(T integer) : integer_(static_cast<std::int64_t>(integer)) {}

  /// This term as a value of the type of `model`.
  Value like(Value model) const {
    if (value_.builder != nullptr) return value_;
    return is_real_ ? model.builder->real(model.type(), real_)
                    : model.builder->integer(model.type(), integer_);
  }

  /// Whichever of the two is a value.
  friend Value model_of(const Term& a, const Term& b) {
    return a.value_.builder != nullptr ? a.value_ : b.value_;
  }

 private:
  Value value_;
  double real_ = 0;
  std::int64_t integer_ = 0;
  bool is_real_ = false;
};

/// A constant of the type of `model`.
inline Value constant(Value model, Term number) { return number.like(model); }

Value unary(Op op, Value a);
Value binary(Op op, const Term& a, const Term& b);

inline Value operator+(Term a, Term b) { return binary(Op::add, a, b); }
inline Value operator-(Term a, Term b) { return binary(Op::sub, a, b); }
inline Value operator*(Term a, Term b) { return binary(Op::mul, a, b); }
inline Value operator/(Term a, Term b) { return binary(Op::div, a, b); }
inline Value operator&(Term a, Term b) { return binary(Op::bit_and, a, b); }
inline Value operator|(Term a, Term b) { return binary(Op::bit_or, a, b); }
inline Value operator^(Term a, Term b) { return binary(Op::bit_xor, a, b); }
inline Value operator<<(Term a, Term b) { return binary(Op::shl, a, b); }
/// Shifts the sign in; `shr_u` shifts zeros in.
inline Value operator>>(Term a, Term b) { return binary(Op::shr_s, a, b); }
inline Value shr_u(Term a, Term b) { return binary(Op::shr_u, a, b); }
inline Value div_u(Term a, Term b) { return binary(Op::div_u, a, b); }
inline Value mul_wide(Term a, Term b) { return binary(Op::mul_wide, a, b); }
inline Value min(Term a, Term b) { return binary(Op::min, a, b); }
inline Value max(Term a, Term b) { return binary(Op::max, a, b); }

inline Value operator==(Term a, Term b) { return binary(Op::eq, a, b); }
inline Value operator!=(Term a, Term b) { return binary(Op::ne, a, b); }
inline Value operator<(Term a, Term b) { return binary(Op::lt, a, b); }
inline Value operator<=(Term a, Term b) { return binary(Op::le, a, b); }
inline Value operator>(Term a, Term b) { return binary(Op::lt, b, a); }
inline Value operator>=(Term a, Term b) { return binary(Op::le, b, a); }

inline Value operator-(Value a) { return is_real(part_type(a.type())) ? unary(Op::neg, a) : 0 - a; }
inline Value operator~(Value a) { return a ^ -1; }
inline Value operator!(Value mask) { return mask ^ mask.builder->mask(true); }

inline Value sqrt(Value a) { return unary(Op::sqrt, a); }
inline Value abs(Value a) { return unary(Op::abs, a); }
inline Value floor(Value a) { return unary(Op::floor, a); }
inline Value ceil(Value a) { return unary(Op::ceil, a); }
inline Value trunc(Value a) { return unary(Op::trunc, a); }
inline Value rint(Value a) { return unary(Op::rint, a); }

Value fma(Term a, Term b, Term c);
Value select(Value mask, Term a, Term b);

inline Value convert(Value a, Type type) { return a.builder->emit(Op::convert, type, a); }
inline Value bitcast(Value a, Type type) { return a.builder->emit(Op::bitcast, type, a); }
inline Value to_bits(Value a) { return bitcast(a, bits_type(a.type())); }

inline Value pair(Value a, Value b) { return a.builder->emit(Op::pair, pair_type(a.type()), a, b); }
inline Value part(Value a, int which) { return a.builder->part(a, which); }

/// The pair of `make(0)` and `make(1)`, emitted in that order.
template <class Make>
Value each_part(Make make) {
  const Value first = make(0);
  return pair(first, make(1));
}

/// Unsigned a < b, by flipping both sign bits.
Value less_u(Term a, Term b);
/// An i32 as an unsigned i64.
inline Value zero_extend(Value a) { return convert(a, Type::i64) & 0xFFFFFFFF; }
/// 1 or 0 of the given type.
Value from_mask(Value mask, Type type);

}  // namespace ingot::ir
