// What a compiled function's `auto` parameter gets for a C++ number: an Operand that also follows
// C++'s own arithmetic, so that `dt / 2 * x` has the type and the bits that it has untraced.
#pragma once

#include <bit>
#include <type_traits>

#include "ingot/array.hpp"

namespace ingot::detail {

using Derivation = Scalar (*)(Scalar, Scalar);

/// `derivation(a, b)`, which a replay computes again if either stands for an argument.
INGOT_API Scalar derive_number(Derivation derivation, Scalar a, Scalar b);
/// Says that the function has seen the value, so that its trace serves no other.
INGOT_API void pin_number(Scalar number);

template <class T>
T value_of(std::uint64_t bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<double>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
T value_of(Scalar number) {
  if constexpr (ComplexNumber<T>) {
    using Part = typename T::value_type;
    return {value_of<Part>(number.bits()), value_of<Part>(number.imag_bits())};
  } else {
    return value_of<T>(number.bits());
  }
}

template <class T>
class TracedNumber : public Operand {
 public:
  explicit TracedNumber(Scalar number) : Operand(number), number_(number) {}
  TracedNumber(T value) : TracedNumber(Scalar(value)) {}

  Scalar symbolic() const { return number_; }
  /// Any other use sees the value.
  operator T() const {
    pin_number(number_);
    return value_of<T>(number_);
  }
  operator Scalar() const { return static_cast<T>(*this); }

 private:
  Scalar number_;
};

/// The C++ type of a number, traced or not.
template <class T>
struct NumberType : std::enable_if<Number<T>, T> {};
template <class T>
struct NumberType<TracedNumber<T>> : std::type_identity<T> {};
template <class T>
using TypeOfNumber = typename NumberType<T>::type;

template <class A, class B>
concept HasTracedNumber = !Number<A> || !Number<B>;

template <class T>
Scalar symbolic(const T& number) {
  if constexpr (!Number<T>) {
    return number.symbolic();
  } else {
    return number;
  }
}

/// `Apply` is a class without members that takes the two values.
template <class Apply, class A, class B>
auto derived_number(const A& a, const B& b) {
  using Result = std::invoke_result_t<Apply, TypeOfNumber<A>, TypeOfNumber<B>>;
  const Derivation derivation = [](Scalar x, Scalar y) -> Scalar {
    return Apply()(value_of<TypeOfNumber<A>>(x), value_of<TypeOfNumber<B>>(y));
  };
  return TracedNumber<Result>(derive_number(derivation, symbolic(a), symbolic(b)));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define INGOT_NUMBER_OPERATOR(op, Result)                                       \
  template <class A, class B, class = TypeOfNumber<A>, class = TypeOfNumber<B>> \
    requires HasTracedNumber<A, B>                                              \
  Result operator op(const A& a, const B& b) {                                  \
    constexpr auto apply = [](auto x, auto y) { return x op y; };               \
    return derived_number<decltype(apply)>(a, b);                               \
  }
#define INGOT_ARITHMETIC(op)                                                   \
  INGOT_NUMBER_OPERATOR(op, auto)                                              \
  template <class T, class B, class = TypeOfNumber<B>>                         \
  TracedNumber<T>& operator op##=(TracedNumber<T>& a, const B & b) {           \
    constexpr auto apply = [](T x, auto y) { return static_cast<T>(x op y); }; \
    return a = derived_number<decltype(apply)>(a, b);                          \
  }
INGOT_COMPOUND_OPERATORS(INGOT_ARITHMETIC)
// A trace serves all values for which these come out the same.
INGOT_NUMBER_OPERATOR(==, bool)
INGOT_NUMBER_OPERATOR(!=, bool)
INGOT_NUMBER_OPERATOR(<, bool)
INGOT_NUMBER_OPERATOR(<=, bool)
INGOT_NUMBER_OPERATOR(>, bool)
INGOT_NUMBER_OPERATOR(>=, bool)
INGOT_NUMBER_OPERATOR(&&, bool)
INGOT_NUMBER_OPERATOR(||, bool)
#undef INGOT_ARITHMETIC
#undef INGOT_NUMBER_OPERATOR
// NOLINTEND(bugprone-macro-parentheses)

template <class T>
auto operator-(const TracedNumber<T>& a) {
  constexpr auto apply = [](T x, int /*unused*/) { return -x; };
  return derived_number<decltype(apply)>(a, 0);
}

}  // namespace ingot::detail
