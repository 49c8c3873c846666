// The extents of an array, and lists of its axes.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot {

/// The most axes that an array can have.
inline constexpr dim_t max_rank = 16;

/// Up to `max_rank` extents, or strides. More throw UsageError.
class INGOT_API Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<dim_t> extents) : Shape(std::span(extents.begin(), extents.size())) {}
  Shape(const std::vector<dim_t>& extents) : Shape(std::span(extents)) {}
  explicit Shape(std::span<const dim_t> extents);

  /// The number of axes.
  dim_t size() const { return rank_; }
  bool empty() const { return rank_ == 0; }
  /// The extent of an axis in [0, size()).
  dim_t operator[](dim_t axis) const { return extents_[static_cast<std::size_t>(axis)]; }
  dim_t& operator[](dim_t axis) { return extents_[static_cast<std::size_t>(axis)]; }
  const dim_t* begin() const { return extents_.data(); }
  const dim_t* end() const { return extents_.data() + rank_; }
  /// Adds a last axis.
  void push_back(dim_t extent);

  bool operator==(const Shape& other) const;

 private:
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
  Axes(std::initializer_list<dim_t> axes) : list_(axes), all_(false) {}
  Axes(const std::vector<dim_t>& axes) : list_(axes), all_(false) {}

  bool all() const { return all_; }
  const Shape& list() const { return list_; }

 private:
  Shape list_;
  bool all_ = true;
};

}  // namespace ingot
