// Functions that are traced once and then replayed, for loops over arrays so small that building
// each expression would cost more than computing it.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "ingot/random.hpp"
#include "ingot/state.hpp"
#include "ingot/traced_number.hpp"

namespace ingot {
namespace detail {

/// One part of a call's arguments.
struct Argument {
  /// A `fixed` number is part of the signature, as is the length of a vector.
  enum class Kind : std::uint8_t { array, moved, length, number, fixed, operand, generator };

  Kind kind = Kind::length;
  /// The Array, Operand or Generator.
  void* object = nullptr;
  Scalar value = 0;
};

/// What a function is traced on, in the order of the arguments.
struct Placeholders {
  LeafReader leaves;
  const Operand* operands;
  /// For each operand, its value if it is a number.
  const Scalar* numbers;
  random::Generator* const* generators;
};

struct Call {
  std::span<const Argument> arguments;
  /// It differs for each list of types that the function gets.
  const void* types;
  Leaves (*trace)(void* function, const Argument* arguments, Placeholders placeholders);
  void* result;
  void (*receive)(void* result, LeafReader leaves);
  bool is_lazy;
};

/// The function, and its traces.
class Traces;
INGOT_API std::shared_ptr<Traces> make_traces(std::shared_ptr<void> function);
INGOT_API void call(Traces& traces, const Call& call);

/// How a function declares a parameter. No placeholder can stand for a C++ number.
enum class Declared : std::uint8_t { number, other, unknown };

template <std::size_t place, class R, class... P>
  requires(place < sizeof...(P))
constexpr Declared declared_in(const std::function<R(P...)>* /*signature*/) {
  using T = std::remove_cvref_t<std::tuple_element_t<place, std::tuple<P...>>>;
  return Number<T> ? Declared::number : Declared::other;
}

template <class F, std::size_t place>
inline constexpr Declared declared = Declared::unknown;
template <class F, std::size_t place>
  requires requires(F f) { declared_in<place>(static_cast<decltype(std::function(f))*>(nullptr)); }
inline constexpr Declared declared<F, place> =
    declared_in<place>(static_cast<decltype(std::function(std::declval<F>()))*>(nullptr));

template <class T>
concept Numeric = requires { typename TypeOfNumber<T>; };

/// How an argument of type A is described to the library, and what the function gets for it.
template <class A, Declared parameter>
struct Passing {
  using T = std::remove_cvref_t<A>;
  static constexpr bool is_generator = std::same_as<A, random::Generator&>;
  static_assert(Numeric<T> || std::same_as<T, Operand> || is_generator,
                "a compiled function takes arrays, tuples and vectors of them, C++ numbers, and "
                "generators that are variables; capture anything else");
  static constexpr bool stays = parameter == Declared::number && Numeric<T>;
  using Value = TypeOfNumber<std::conditional_t<Numeric<T>, T, int>>;
  using Varying = std::conditional_t<parameter == Declared::unknown && Numeric<T>,
                                     TracedNumber<Value>, Operand>;
  using Traced = std::conditional_t<is_generator, A, std::conditional_t<stays, Value, Varying>>;
  using Count = LeafCount<Array>;

  template <class List>
  static void describe(A&& given, List& list) {
    if constexpr (stays) {
      list.add({Argument::Kind::fixed, nullptr, static_cast<Value>(given)});
    } else if constexpr (Numeric<T>) {
      list.add({Argument::Kind::number, nullptr, symbolic(given)});
    } else {
      list.add({is_generator ? Argument::Kind::generator : Argument::Kind::operand,
                const_cast<T*>(&given)});
    }
  }

  static Traced take(const Argument*& arguments, Placeholders& placeholders) {
    if constexpr (is_generator) {
      return **placeholders.generators++;
    } else if constexpr (stays) {
      while (arguments->kind != Argument::Kind::fixed) ++arguments;
      return value_of<Value>(arguments++->value);
    } else if constexpr (std::same_as<Traced, Operand>) {
      ++placeholders.numbers;
      return *placeholders.operands++;
    } else {
      ++placeholders.operands;
      return Traced(*placeholders.numbers++);
    }
  }
};

template <State A, Declared parameter>
struct Passing<A, parameter> {
  using Traced = Plain<A>;
  using Count = LeafCount<Traced>;

  template <class List>
  static void describe(A&& given, List& list) {
    each_leaf(std::forward<A>(given), list);
  }

  static Traced take(const Argument*& /*arguments*/, Placeholders& placeholders) {
    Traced state;
    placeholders.leaves.fill(state);
    return state;
  }
};

/// On the stack, unless a vector makes their number unknown.
template <class... P>
struct ArgumentList {
  static constexpr bool grows = (P::Count::has_vector || ...);

  void add(const Argument& argument) {
    if constexpr (grows) {
      arguments.push_back(argument);
    } else {
      arguments[count++] = argument;
    }
  }
  void array(const Array& a) { add({Argument::Kind::array, const_cast<Array*>(&a)}); }
  // NOLINTNEXTLINE(cppcoreguidelines-rvalue-reference-param-not-moved): the library moves it.
  void array(Array&& a) { add({Argument::Kind::moved, &a}); }
  void array(const Masked&) = delete;  // a selection has no fixed shape: write Array(a(mask))
  void length(dim_t size) { add({Argument::Kind::length, nullptr, size}); }

  std::conditional_t<grows, std::vector<Argument>,
                     std::array<Argument, (P::Count::arrays + ... + 0)>>
      arguments;
  std::size_t count = 0;
};

template <class... T>
inline constexpr char tag = 0;

template <class F, class... P>
Leaves trace(void* function, [[maybe_unused]] const Argument* arguments,
             [[maybe_unused]] Placeholders placeholders) {
  // The braces take them from left to right.
  return leaves_of(std::apply(*static_cast<F*>(function), std::tuple<typename P::Traced...>{P::take(
                                                              arguments, placeholders)...}));
}

template <class F, class... P, class... A>
auto call_as(Traces& traces, bool is_lazy, A&&... given) {
  if constexpr (!std::invocable<F&, typename P::Traced...>) {
    static_assert(std::invocable<F&, typename P::Traced...>,
                  "a compiled function takes arrays by value or const reference, and returns the "
                  "new ones; it takes numbers as ig::Operand");
    return Array();
  } else {
    using Result = std::invoke_result_t<F&, typename P::Traced...>;
    static_assert(State<Result>,
                  "a compiled function returns an array, or a tuple or vector of them");
    ArgumentList<P...> list;
    (P::describe(std::forward<A>(given), list), ...);
    Plain<Result> result;
    call(traces,
         {list.arguments, &tag<typename P::Traced...>, &trace<F, P...>, &result,
          [](void* to, LeafReader leaves) { leaves.fill(*static_cast<Plain<Result>*>(to)); },
          is_lazy});
    return result;
  }
}

template <class F, std::size_t... place, class... A>
auto call_with(Traces& traces, bool is_lazy, std::index_sequence<place...> /*all*/, A&&... given) {
  return call_as<F, Passing<A, declared<F, place>>...>(traces, is_lazy, std::forward<A>(given)...);
}

}  // namespace detail

// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// What `compile` gives. Copies share their traces, and any threads may call one at once.
template <class F>
class Compiled {
 public:
  /// Traces nothing yet.
  explicit Compiled(F function)
      : traces_(detail::make_traces(std::make_shared<F>(std::move(function)))) {}

  /// The function's results. A short call computes them at once, and may write them over arguments
  /// that were moved in. A long one leaves them pending, so that `eval` can watch or stop it.
  template <class... A>
  [[nodiscard]] auto operator()(A&&... arguments) const {
    return detail::call_with<F>(*traces_, false, std::index_sequence_for<A...>(),
                                std::forward<A>(arguments)...);
  }

  /// The same results, always pending, as `explain` needs them.
  template <class... A>
  [[nodiscard]] auto lazy(A&&... arguments) const {
    return detail::call_with<F>(*traces_, true, std::index_sequence_for<A...>(),
                                std::forward<A>(arguments)...);
  }

 private:
  std::shared_ptr<detail::Traces> traces_;
};

/// `f`, traced once for each set of shapes, types and devices, and then replayed. Its arguments are
/// states, C++ numbers, which it gets as `Operand`, and `random::Generator&`. It returns a state.
template <class F>
[[nodiscard]] Compiled<std::decay_t<F>> compile(F&& f) {
  return Compiled<std::decay_t<F>>(std::forward<F>(f));
}

}  // namespace functions

using namespace functions;

}  // namespace ingot
