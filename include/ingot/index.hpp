// The arguments of a slicing expression: a(i, {start, stop, step}, {}, newaxis, ellipsis).
#pragma once

#include <cstdint>

#include "ingot/shape.hpp"

namespace ingot {

/// A place on an axis: an integer (negative ones count from the end), `end - k`, or `{}` for an
/// open bound of a range, as in `{{}, {}, -1}`.
class Position {
 public:
  /// What `value` is counted from.
  enum class Origin : std::uint8_t { open, integer, end };

  /// An open bound.
  constexpr Position() = default;
  /// An integer.
  template <detail::Integer T>
  constexpr Position(T value) : origin_(Origin::integer), value_(static_cast<dim_t>(value)) {}
  /// `value` places from `origin`.
  constexpr Position(Origin origin, dim_t value) : origin_(origin), value_(value) {}

  /// What it was made from.
  [[nodiscard]] constexpr Origin origin() const { return origin_; }
  [[nodiscard]] constexpr dim_t value() const { return value_; }

  /// `k` places before or after, as in `end - 1`.
  [[nodiscard]] friend constexpr Position operator-(Position p, dim_t k) {
    return {p.origin_, p.value_ - k};
  }
  [[nodiscard]] friend constexpr Position operator+(Position p, dim_t k) {
    return {p.origin_, p.value_ + k};
  }

 private:
  Origin origin_ = Origin::open;
  dim_t value_ = 0;
};

/// One past the last element of an axis.
inline constexpr Position end{Position::Origin::end, 0};

/// What to take along one axis.
class Index {
 public:
  /// Which form it has. `absent` fills the arguments that a slicing expression leaves out.
  enum class Kind : std::uint8_t { range, element, newaxis, ellipsis, absent };

  /// The whole axis.
  constexpr Index() = default;
  /// One element; the axis is dropped.
  template <detail::Integer T>
  constexpr Index(T element) : Index(Position(element)) {}
  constexpr Index(Position element) : kind_(Kind::element), start_(element) {}
  /// A half-open range, clipped to the axis.
  template <detail::Integer T = dim_t>
  constexpr Index(Position start, Position stop, T step = 1)
      : start_(start), stop_(stop), step_(static_cast<dim_t>(step)) {}
  /// One that has no positions, such as `newaxis`.
  constexpr explicit Index(Kind kind) : kind_(kind) {}

  /// What it was made from. A single element is in `start`.
  [[nodiscard]] constexpr Kind kind() const { return kind_; }
  [[nodiscard]] constexpr Position start() const { return start_; }
  [[nodiscard]] constexpr Position stop() const { return stop_; }
  [[nodiscard]] constexpr dim_t step() const { return step_; }

 private:
  Kind kind_ = Kind::range;
  Position start_;
  Position stop_;
  dim_t step_ = 1;
};

/// Inserts an axis of extent 1.
inline constexpr Index newaxis{Index::Kind::newaxis};
/// Stands for as many whole axes as the other indices leave.
inline constexpr Index ellipsis{Index::Kind::ellipsis};

namespace detail {
inline constexpr Index absent{Index::Kind::absent};
}  // namespace detail

}  // namespace ingot
