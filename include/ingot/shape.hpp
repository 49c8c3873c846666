// The extents of an array, and lists of its axes.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot {

/// The most axes that an array can have.
inline constexpr dim_t max_rank = 16;

namespace detail {

/// `true` is a mask to NumPy, and not position 1.
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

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
  /// No axes: the shape of a single element.
  Shape() { std::memset(extents_.data(), 0, usual_bytes); }
  Shape(const Shape& other) noexcept { copy(other); }
  Shape& operator=(const Shape& other) noexcept {
    if (this != &other) copy(other);
    return *this;
  }
  ~Shape() = default;
  /// From integers of any type in braces, as in `{rows, 3}`, or from a container.
  Shape(std::initializer_list<detail::Extent> extents);
  Shape(const std::vector<dim_t>& extents) : Shape(std::span(extents)) {}
  explicit Shape(std::span<const dim_t> extents);
  /// One axis, as in `zeros(10)`.
  template <detail::Integer T>
  Shape(T extent) : Shape() {
    push_back(static_cast<dim_t>(extent));
  }

  /// The number of axes.
  [[nodiscard]] dim_t size() const { return rank_; }
  /// Whether there is no axis.
  [[nodiscard]] bool empty() const { return rank_ == 0; }
  /// The extent of an axis in [-size(), size()); negative ones count from the end.
  [[nodiscard]] dim_t operator[](dim_t axis) const { return extents_[place(axis)]; }
  dim_t& operator[](dim_t axis) { return extents_[place(axis)]; }
  /// The extents, first axis first.
  [[nodiscard]] const dim_t* begin() const { return extents_.data(); }
  [[nodiscard]] const dim_t* end() const { return extents_.data() + rank_; }
  /// Adds a last axis.
  void push_back(dim_t extent) {
    if (rank_ == max_rank) reject_rank(rank_ + 1);
    extents_[place(rank_++)] = extent;
  }

  /// Whether the ranks and all extents agree.
  [[nodiscard]] bool operator==(const Shape& other) const {
    if (rank_ != other.rank_) return false;
    for (dim_t axis = 0; axis < rank_; ++axis) {
      if ((*this)[axis] != other[axis]) return false;
    }
    return true;
  }

 private:
  // Building an expression is mostly copying shapes, so the rare axes are touched only if in use.
  static constexpr dim_t usual_rank = 4;
  static constexpr std::size_t usual_bytes = usual_rank * sizeof(dim_t);

  void copy(const Shape& other) {
    rank_ = other.rank_;
    std::memcpy(extents_.data(), other.extents_.data(), usual_bytes);
    if (rank_ > usual_rank) [[unlikely]]
      copy_rare_axes(other);
  }
  void copy_rare_axes(const Shape& other) noexcept;
  [[noreturn]] static void reject_rank(dim_t rank);

  std::size_t place(dim_t axis) const {
    return static_cast<std::size_t>(axis < 0 ? axis + rank_ : axis);
  }

  dim_t rank_ = 0;
  std::array<dim_t, max_rank> extents_;
};

/// Writes the shape as "(2, 3)".
INGOT_API std::ostream& operator<<(std::ostream& out, const Shape& shape);

/// One axis or a list; negative ones count from the end. Left out, it means every axis.
class Axes {
 public:
  /// Every axis.
  Axes() = default;
  /// These axes, as in `{.axis = 1}` or `{.axis = {0, 2}}`.
  Axes(dim_t axis) : list_{axis}, all_(false) {}
  Axes(std::initializer_list<detail::Extent> axes) : list_(axes), all_(false) {}
  Axes(const std::vector<dim_t>& axes) : list_(axes), all_(false) {}

  /// Whether it means every axis, and if not, which.
  [[nodiscard]] bool all() const { return all_; }
  [[nodiscard]] const Shape& list() const { return list_; }

 private:
  Shape list_;
  bool all_ = true;
};

}  // namespace ingot
