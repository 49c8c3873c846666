// The argument type for indices and counts.
#pragma once

#include <concepts>
#include <initializer_list>
#include <vector>

#include "ingot/data.hpp"

namespace ingot {

/// An integer array, or C++ integers that stand for one: `3`, `{0, 2, -1}` or a vector.
class Integers {
 public:
  /// Implicit, so that any of these can be passed as it is.
  Integers(const Array& values) : values_(values) {}
  Integers(const Masked& values) : values_(values) {}
  Integers(std::initializer_list<dim_t> values) : Integers(std::vector<dim_t>(values)) {}
  template <std::same_as<bool> T>
  Integers(std::initializer_list<T> mask) : Integers(std::vector<bool>(mask)) {}
  template <std::integral T>
  Integers(const std::vector<T>& values) : values_(array(values)), from_host_(true) {}
  template <std::integral T>
  Integers(T value) : values_(array(std::vector<T>{value}, Shape())), from_host_(true) {}

  /// C++ integers go to the device of the array that they are used with; an array stays put.
  [[nodiscard]] Array beside(const Array& a) const {
    return from_host_ ? values_.to(a.device()) : values_;
  }

 private:
  Array values_;
  bool from_host_ = false;
};

}  // namespace ingot
