#include "test/support/naive/quantile.hpp"

#include <algorithm>
#include <cmath>

#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test::naive {
namespace {

using Line = std::vector<long double>;

// Leaves nothing of a line whose result is NaN.
Line sorted(Line line, bool skips_nans) {
  if (std::erase_if(line, [](long double x) { return std::isnan(x); }) > 0 && !skips_nans)
    return {};
  std::ranges::stable_sort(line, [](long double a, long double b) {
    return a < b || (a == b && std::signbit(a) && !std::signbit(b));
  });
  return line;
}

// The rule of docs/numerics.md.
double between(double low, double high, double fraction) {
  if (low == high) return high;
  if (std::isinf(low) || std::isinf(high)) return low + high;
  const double mean = std::isinf(low + high) ? low / 2 + high / 2 : (low + high) / 2;
  const auto step = [&](double share) {
    return std::isinf(high - low) ? (high / 2 - low / 2) * share * 2 : (high - low) * share;
  };
  if (fraction < 0.5) return low + step(fraction) < mean ? low + step(fraction) : mean;
  return fraction > 0.5 && high - step(1 - fraction) > mean ? high - step(1 - fraction) : mean;
}

long double at_level(const Line& line, double level, const std::string& method) {
  if (line.empty()) return not_a_number;
  const double place = static_cast<double>(line.size() - 1) * level;
  const auto at = [&](double rank) { return line.at(static_cast<std::size_t>(rank)); };
  const double below = std::floor(place), above = std::ceil(place);
  if (method == "lower" || below == above) return at(below);
  if (method == "higher") return at(above);
  if (method == "nearest") return at(std::nearbyint(place));
  return between(static_cast<double>(at(below)), static_cast<double>(at(above)),
                 method == "midpoint" ? 0.5 : place - below);
}

}  // namespace

DType quantile_type(DType data, const Levels& levels) {
  const bool is_between =
      levels.method == "midpoint" || (levels.method == "linear" && is_floating(levels.q.dtype));
  if (!is_between) return data;
  const DType type = levels.is_number ? data : naive::result_type(data, levels.q.dtype);
  return is_floating(type) ? type : f64;
}

Host quantile(const Host& a, const Levels& levels) {
  Shape shape = levels.q.shape;
  const Shape others = reduced_shape(a.shape, levels.axis, levels.keepdims);
  for (const dim_t extent : others) shape.push_back(extent);
  const Host rows = as_rows(a, levels.axis);
  const Host mask = levels.where ? astype(*levels.where, boolean) : host_of(boolean, {}, {1});
  const Host counts = as_rows(broadcast_to(mask, a.shape), levels.axis);
  const DType type = quantile_type(a.dtype, levels);
  Host result{type, shape, std::vector<Bits>(static_cast<std::size_t>(count_of(shape)))};
  const dim_t lines = count_of(others), length = rows.shape[1];
  for (dim_t row = 0; row < lines; ++row) {
    Line line;
    for (dim_t i = row * length; i < (row + 1) * length; ++i) {
      if (counts[i] != 0) line.push_back(rows.value(i));
    }
    line = sorted(line, levels.skips_nans);
    for (dim_t i = 0; i < levels.q.size(); ++i) {
      const long double x = at_level(line, static_cast<double>(levels.q.value(i)), levels.method);
      result[i * lines + row] = line.empty() && !is_floating(type) ? 0 : encode(type, x);
    }
  }
  return result;
}

Host segment_median(const Host& a, const Host& ids, dim_t segments) {
  Shape shape{segments};
  dim_t width = 1;
  for (dim_t axis = ids.shape.size(); axis < a.shape.size(); ++axis) {
    shape.push_back(a.shape[axis]);
    width *= a.shape[axis];
  }
  std::vector<Line> lines(static_cast<std::size_t>(segments * width));
  for (dim_t i = 0; i < a.size(); ++i) {
    const dim_t line = static_cast<dim_t>(ids.value(i / width)) * width + i % width;
    lines.at(static_cast<std::size_t>(line)).push_back(a.value(i));
  }
  Line medians;
  for (const Line& line : lines) medians.push_back(at_level(sorted(line, false), 0.5, "linear"));
  return host_of(quantile_type(a.dtype, {}), shape, medians);
}

}  // namespace ingot::test::naive
