// The extents of an array, and lists of its axes.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot {

/// The most axes that an array can have.
inline constexpr dim_t max_rank = 16;

namespace detail {

/// Any integer in braces, where a `std::size_t` would otherwise be a narrowing error.
struct Extent {
  template <std::convertible_to<dim_t> T>
    requires(!std::floating_point<T>)
  constexpr Extent(const T& number) : value(static_cast<dim_t>(number)) {}

  dim_t value;
};

}  // namespace detail

/// Up to `max_rank` extents, or strides. More throw UsageError.
class INGOT_API Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<detail::Extent> extents);
  Shape(const std::vector<dim_t>& extents) : Shape(std::span(extents)) {}
  explicit Shape(std::span<const dim_t> extents);

  /// The number of axes.
  dim_t size() const { return rank_; }
  bool empty() const { return rank_ == 0; }
  /// The extent of an axis in [-size(), size()); negative ones count from the end.
  dim_t operator[](dim_t axis) const { return extents_[place(axis)]; }
  dim_t& operator[](dim_t axis) { return extents_[place(axis)]; }
  const dim_t* begin() const { return extents_.data(); }
  const dim_t* end() const { return extents_.data() + rank_; }
  /// Adds a last axis.
  void push_back(dim_t extent);

  bool operator==(const Shape& other) const;

 private:
  std::size_t place(dim_t axis) const {
    return static_cast<std::size_t>(axis < 0 ? axis + rank_ : axis);
  }

  dim_t rank_ = 0;
  std::array<dim_t, max_rank> extents_{};
};

/// Writes the shape as "(2, 3)".
INGOT_API std::ostream& operator<<(std::ostream& out, const Shape& shape);

/// One axis or a list; negative ones count from the end. Left out, it means every axis.
class Axes {
 public:
  Axes() = default;
  Axes(dim_t axis) : list_{axis}, all_(false) {}
  Axes(std::initializer_list<detail::Extent> axes) : list_(axes), all_(false) {}
  Axes(const std::vector<dim_t>& axes) : list_(axes), all_(false) {}

  bool all() const { return all_; }
  const Shape& list() const { return list_; }

 private:
  Shape list_;
  bool all_ = true;
};

}  // namespace ingot
