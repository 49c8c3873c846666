// What loops and compiled functions pass around: an array, or a tuple, pair, std::array or vector
// of states.
#pragma once

#include <array>
#include <concepts>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "ingot/array.hpp"

namespace ingot::detail {

/// `type` is the same state made of plain arrays. It is missing if T is no state.
template <class T>
struct PlainState {};

template <class T>
using Plain = typename PlainState<std::remove_cvref_t<T>>::type;

template <class T>
concept State = requires { typename Plain<T>; };

template <class T>
  requires std::derived_from<T, Array> || std::same_as<T, Masked>
struct PlainState<T> {
  using type = Array;
};
template <State... T>
struct PlainState<std::tuple<T...>> {
  using type = std::tuple<Plain<T>...>;
};
template <State A, State B>
struct PlainState<std::pair<A, B>> {
  using type = std::pair<Plain<A>, Plain<B>>;
};
template <State T, std::size_t N>
struct PlainState<std::array<T, N>> {
  using type = std::array<Plain<T>, N>;
};
template <State T>
struct PlainState<std::vector<T>> {
  using type = std::vector<Plain<T>>;
};

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

/// Gives `visitor.array` each array in order, and `visitor.length` each vector's size before its
/// contents. The arrays of an rvalue come as rvalues.
template <class S, class Visitor>
void each_leaf(S&& state, Visitor& visitor) {
  if constexpr (std::same_as<Plain<S>, Array>) {
    visitor.array(std::forward<S>(state));
  } else if constexpr (is_vector<Plain<S>>) {
    visitor.length(static_cast<dim_t>(state.size()));
    for (auto& part : state) {
      if constexpr (std::is_lvalue_reference_v<S>) {
        each_leaf(part, visitor);
      } else {
        each_leaf(std::move(part), visitor);
      }
    }
  } else {
    std::apply([&]<class... P>(P&&... parts) { (each_leaf(std::forward<P>(parts), visitor), ...); },
               std::forward<S>(state));
  }
}

/// A state without its C++ type.
struct Leaves {
  std::vector<Array> arrays;
  std::vector<dim_t> lengths;

  void array(Array a) { arrays.push_back(std::move(a)); }
  void length(dim_t count) { lengths.push_back(count); }
};

template <State S>
Leaves leaves_of(S&& state) {
  Leaves leaves;
  each_leaf(std::forward<S>(state), leaves);
  return leaves;
}

/// Moves leaves back into states.
struct LeafReader {
  Array* arrays;
  const dim_t* lengths;

  template <class S>
  void fill(S& state) {
    if constexpr (std::same_as<S, Array>) {
      state = std::move(*arrays++);
    } else if constexpr (is_vector<S>) {
      state.resize(static_cast<std::size_t>(*lengths++));
      for (auto& part : state) fill(part);
    } else {
      std::apply([this](auto&... parts) { (this->fill(parts), ...); }, state);
    }
  }
};

template <class S>
S state_of(Leaves leaves) {
  S state;
  LeafReader{leaves.arrays.data(), leaves.lengths.data()}.fill(state);
  return state;
}

/// How many arrays a plain state has. It is only a least number if it has a vector.
template <class S>
struct LeafCount {
  static constexpr std::size_t arrays = 1;
  static constexpr bool has_vector = is_vector<S>;
};
template <class... T>
struct LeafCount<std::tuple<T...>> {
  static constexpr std::size_t arrays = (LeafCount<T>::arrays + ... + 0);
  static constexpr bool has_vector = (LeafCount<T>::has_vector || ...);
};
template <class A, class B>
struct LeafCount<std::pair<A, B>> : LeafCount<std::tuple<A, B>> {};
template <class T, std::size_t N>
struct LeafCount<std::array<T, N>> {
  static constexpr std::size_t arrays = N * LeafCount<T>::arrays;
  static constexpr bool has_vector = LeafCount<T>::has_vector;
};

}  // namespace ingot::detail
