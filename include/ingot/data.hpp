// Arrays made from the program's own data.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "ingot/array.hpp"

namespace ingot {
namespace detail {

INGOT_API Array copy_in(const void* data, dim_t count, DType dtype, const Shape& shape);
INGOT_API Array borrow(const void* data, dim_t count, DType dtype, const Shape& shape,
                       const Shape* strides, std::shared_ptr<const void> owner);
INGOT_API void note_extent(Shape& shape, dim_t axis, dim_t extent);

template <class T, class List>
void flatten_braces(const List& list, dim_t axis, Shape& shape, std::vector<T>& values) {
  note_extent(shape, axis, static_cast<dim_t>(list.size()));
  for (const auto& item : list) {
    if constexpr (Element<typename List::value_type>) {
      values.push_back(item);
    } else {
      flatten_braces(item, axis + 1, shape, values);
    }
  }
}

}  // namespace detail

/// A copy of `values`, in the matching type, laid out row by row in `shape`.
template <Element T>
[[nodiscard]] Array array(const std::vector<T>& values, const Shape& shape) {
  const auto count = static_cast<dim_t>(values.size());
  if constexpr (std::is_same_v<T, bool>) {
    const std::vector<std::uint8_t> bytes(values.begin(), values.end());
    return detail::copy_in(bytes.data(), count, boolean, shape);
  } else {
    return detail::copy_in(values.data(), count, dtype_of<T>, shape);
  }
}

/// A copy of `values` with one axis.
template <Element T>
[[nodiscard]] Array array(const std::vector<T>& values) {
  return array(values, {static_cast<dim_t>(values.size())});
}

/// A copy of values in braces, laid out in `shape`, as in `array({1, 2, 3, 4}, {2, 2})`.
template <Element T>
[[nodiscard]] Array array(std::initializer_list<T> values, const Shape& shape) {
  return array(std::vector<T>(values), shape);
}

namespace detail {

template <class T, class List>
Array from_braces(const List& list) {
  Shape shape;
  std::vector<T> values;
  flatten_braces(list, 0, shape, values);
  return array(values, shape);
}

}  // namespace detail

/// From braces nested up to four deep, as in `array({{1, 2}, {3, 4}})`, in the elements' C++ type.
template <Element T>
[[nodiscard]] Array array(std::initializer_list<T> values) {
  return detail::from_braces<T>(values);
}
template <Element T>
[[nodiscard]] Array array(std::initializer_list<std::initializer_list<T>> values) {
  return detail::from_braces<T>(values);
}
template <Element T>
[[nodiscard]] Array array(
    std::initializer_list<std::initializer_list<std::initializer_list<T>>> values) {
  return detail::from_braces<T>(values);
}
template <Element T>
[[nodiscard]] Array array(
    std::initializer_list<std::initializer_list<std::initializer_list<std::initializer_list<T>>>>
        values) {
  return detail::from_braces<T>(values);
}

/// The same values in memory of Ingot's own, made now. Only borrowed memory and files need this.
[[nodiscard]] INGOT_API Array copy(const Array& a);

/// Reads `data` in place, row by row. This is the one exception to value semantics: a change to the
/// memory shows in the array and its views, and in whatever has not been computed from them by
/// then. Ingot never writes to it. It must outlive them all, which `owner` can see to.
template <class T, std::size_t N>
  requires Element<std::remove_const_t<T>>
[[nodiscard]] Array borrow(std::span<T, N> data, const Shape& shape,
                           std::shared_ptr<const void> owner = {}) {
  return detail::borrow(data.data(), static_cast<dim_t>(data.size()),
                        dtype_of<std::remove_const_t<T>>, shape, nullptr, std::move(owner));
}

/// Lets a container become the span, as in `borrow<float>(values, shape)`.
template <Element T>
[[nodiscard]] Array borrow(std::span<const T> data, const Shape& shape,
                           std::shared_ptr<const void> owner = {}) {
  return borrow<const T, std::dynamic_extent>(data, shape, std::move(owner));
}

/// A temporary would be gone before it is read.
template <Element T>
Array borrow(const std::vector<T>&& data, const Shape& shape,
             std::shared_ptr<const void> owner = {}) = delete;

/// The same with `strides` in elements. The lowest address read is the start of `data`.
template <class T, std::size_t N>
  requires Element<std::remove_const_t<T>>
[[nodiscard]] Array borrow(std::span<T, N> data, const Shape& shape, const Shape& strides,
                           std::shared_ptr<const void> owner = {}) {
  return detail::borrow(data.data(), static_cast<dim_t>(data.size()),
                        dtype_of<std::remove_const_t<T>>, shape, &strides, std::move(owner));
}

/// Takes strides in braces, of which `{0, 1}` would otherwise also read as a null owner.
template <class T, std::size_t N>
  requires Element<std::remove_const_t<T>>
[[nodiscard]] Array borrow(std::span<T, N> data, const Shape& shape,
                           std::initializer_list<dim_t> strides) {
  return borrow(data, shape, Shape(std::span(strides.begin(), strides.size())));
}

/// Reads `data` in place, with one axis.
template <class T, std::size_t N>
  requires Element<std::remove_const_t<T>>
[[nodiscard]] Array borrow(std::span<T, N> data) {
  return borrow(data, {static_cast<dim_t>(data.size())});
}

}  // namespace ingot
