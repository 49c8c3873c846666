// Reductions and scans with the axis as a plain argument, as in `sum(a, 0)`.
//
// A program may have such overloads of its own. These never win against one: they are templates,
// and take every argument through a conversion.
#pragma once

#include <concepts>
#include <initializer_list>
#include <vector>

#include "ingot/group.hpp"
#include "ingot/reduce.hpp"
#include "ingot/rows.hpp"
#include "ingot/scan.hpp"

namespace ingot {
namespace detail {

struct AnyArray {
  template <std::convertible_to<Array> T>
  AnyArray(const T& a) : value(a) {}

  Array value;
};

struct BareAxis {
  template <Integer T>
  BareAxis(T axis) : value(static_cast<dim_t>(axis)) {}

  dim_t value;
};

/// Unlike Axes, takes no floating-point number, which `max(a, 0.5)` would turn into axis 0.
struct BareAxes {
  template <Integer T>
  BareAxes(T axis) : value(static_cast<dim_t>(axis)) {}
  BareAxes(std::initializer_list<Extent> axes) : value(axes) {}
  BareAxes(const std::vector<dim_t>& axes) : value(axes) {}
  BareAxes(const Axes& axes) : value(axes) {}

  Axes value;
};

struct NoAxis {
  template <class T>
    requires std::convertible_to<T, Array> || std::floating_point<T>
  NoAxis(const T&) {}
};

}  // namespace detail

/// `sum(a, 0)` and `sum(a, {0, 2})` are `sum(a, {.axis = ...})`, and so for every reduction.
#define INGOT_BARE_AXES(name)                                                         \
  template <class = void>                                                             \
  [[nodiscard]] Array name(const detail::AnyArray& a, const detail::BareAxes& axis) { \
    return name(a.value, ReduceOptions{.axis = axis.value});                          \
  }
INGOT_BARE_AXES(sum)
INGOT_BARE_AXES(prod)
INGOT_BARE_AXES(mean)
INGOT_BARE_AXES(var)
INGOT_BARE_AXES(stddev)
INGOT_BARE_AXES(norm)
INGOT_BARE_AXES(min)
INGOT_BARE_AXES(max)
INGOT_BARE_AXES(argmin)
INGOT_BARE_AXES(argmax)
INGOT_BARE_AXES(all)
INGOT_BARE_AXES(any)
INGOT_BARE_AXES(count_nonzero)
INGOT_BARE_AXES(nansum)
INGOT_BARE_AXES(nanmean)
INGOT_BARE_AXES(nanvar)
INGOT_BARE_AXES(nanstd)
INGOT_BARE_AXES(nanmin)
INGOT_BARE_AXES(nanmax)
INGOT_BARE_AXES(logsumexp)
INGOT_BARE_AXES(exact_sum)
#undef INGOT_BARE_AXES

/// `cumsum(a, 0)` is `cumsum(a, {.axis = 0})`, and so for every scan.
#define INGOT_BARE_AXIS(name)                                                         \
  template <class = void>                                                             \
  [[nodiscard]] Array name(const detail::AnyArray& a, const detail::BareAxis& axis) { \
    return name(a.value, ScanOptions{.axis = axis.value});                            \
  }
INGOT_BARE_AXIS(cumsum)
INGOT_BARE_AXIS(cumprod)
INGOT_BARE_AXIS(cummax)
INGOT_BARE_AXIS(cummin)
#undef INGOT_BARE_AXIS

/// A common mistake. The compiler shows the line, and so its advice.
template <class = void>
void max(const detail::AnyArray&, const detail::NoAxis&) = delete;  // write ig::maximum(a, b)
template <class = void>
void min(const detail::AnyArray&, const detail::NoAxis&) = delete;  // write ig::minimum(a, b)

}  // namespace ingot
