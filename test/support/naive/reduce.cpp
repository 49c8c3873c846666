#include "test/support/naive/reduce.hpp"

#include <algorithm>
#include <cmath>

#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/pairs.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test::naive {
namespace {

using Row = std::span<const Bits>;

constexpr std::size_t block_length = 1024;
constexpr std::size_t lane_count = 16;
constexpr std::size_t segment_length = 64;

bool is_reduced(const Axes& axes, dim_t axis, dim_t rank) {
  return axes.all() || std::ranges::count(axes.list(), axis) > 0 ||
         std::ranges::count(axes.list(), axis - rank) > 0;
}

/// The kept axes, then the reduced ones.
Shape reduced_last(const Axes& axes, dim_t rank) {
  Shape order;
  for (const bool reduced : {false, true}) {
    for (dim_t axis = 0; axis < rank; ++axis) {
      if (is_reduced(axes, axis, rank) == reduced) order.push_back(axis);
    }
  }
  return order;
}

Row row_of(const Host& rows, dim_t i) {
  return Row(rows.bits).subspan(static_cast<std::size_t>(i * rows.shape[1]),
                                static_cast<std::size_t>(rows.shape[1]));
}

Host each_row(const Host& rows, DType result, const std::function<Bits(Row)>& function) {
  Host out{result, {rows.shape[0]}, {}};
  for (dim_t i = 0; i < rows.shape[0]; ++i) out.bits.push_back(function(row_of(rows, i)));
  return out;
}

Host running(Host rows, const std::function<Bits(Bits, Bits)>& step) {
  for (dim_t i = 0; i < rows.size(); ++i) {
    if (i % rows.shape[1] != 0) rows[i] = step(rows[i - 1], rows[i]);
  }
  return rows;
}

Host widened(const Host& integers) {
  return astype(integers, is_unsigned_integer(integers.dtype) ? u64 : i64);
}

template <class T>
Bits sum_row(DType type, Row row) {
  std::vector<Pair<T>> level;
  for (std::size_t start = 0; start < row.size(); start += block_length) {
    std::array<Pair<T>, lane_count> lanes{};
    for (std::size_t i = start; i < std::min(start + block_length, row.size()); ++i) {
      lanes[i % lane_count].add(type, row[i]);
    }
    for (std::size_t distance = lane_count / 2; distance > 0; distance /= 2) {
      for (std::size_t j = 0; j < distance; ++j) lanes[j] = lanes[j].merged(lanes[j + distance]);
    }
    level.push_back(lanes[0]);
  }
  while (level.size() > 1) level = next_level(level);
  return level.empty() ? 0 : level[0].rounded(type);
}

template <class T>
void cumsum_row(DType type, Row row, std::vector<Bits>& out) {
  constexpr Pair<T> start{-0.0, 0};  // As in NumPy, a leading -0 stays -0.
  std::vector<std::vector<Pair<T>>> levels(1);
  levels[0].resize((row.size() + segment_length - 1) / segment_length, start);
  for (std::size_t i = 0; i < row.size(); ++i) levels[0][i / segment_length].add(type, row[i]);
  while (levels.back().size() > 1) levels.push_back(next_level(levels.back()));
  Pair<T> state;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (i % segment_length == 0) {
      // From the root down, the carry takes in every left sibling of the path to this segment.
      state = start;
      for (std::size_t height = levels.size(); height-- > 0;) {
        const std::size_t node = (i / segment_length) >> height;
        if (node % 2 == 1) state = state.merged(levels[height][node - 1]);
      }
    }
    state.add(type, row[i]);
    out.push_back(state.rounded(type));
  }
}

Host fold_integers(const Host& rows, Bits start, Bits (*step)(Bits, Bits)) {
  const Host wide = widened(rows);
  return each_row(wide, wide.dtype, [&](Row row) {
    Bits total = start;
    for (const Bits x : row) total = step(total, x);
    return total;
  });
}

Bits plus(Bits a, Bits b) { return a + b; }
Bits times(Bits a, Bits b) { return a * b; }

Host sum(const Host& rows) {
  if (is_complex(rows.dtype)) return by_parts(sum, rows);
  if (!is_floating(rows.dtype)) return fold_integers(rows, 0, plus);
  return each_row(rows, rows.dtype, [&](Row row) {
    return rows.dtype == f64 ? sum_row<double>(f64, row) : sum_row<float>(rows.dtype, row);
  });
}

Host cumsum(const Host& rows) {
  if (is_complex(rows.dtype)) return by_parts(cumsum, rows);
  if (!is_floating(rows.dtype)) return running(widened(rows), plus);
  Host out{rows.dtype, rows.shape, {}};
  for (dim_t i = 0; i < rows.shape[0]; ++i) {
    (rows.dtype == f64 ? cumsum_row<double> : cumsum_row<float>)(rows.dtype, row_of(rows, i),
                                                                 out.bits);
  }
  return out;
}

/// The greater element if `direction` is 1 and the lesser if it is -1.
Bits extreme(DType type, int direction, Bits a, Bits b) {
  const long double x = direction * decode(type, a);
  const long double y = direction * decode(type, b);
  if (std::isnan(x) || std::isnan(y)) return encode(type, not_a_number);
  return x > y || (x == y && !std::signbit(x)) ? a : b;
}

template <int direction, bool skips_nan>
Host extremes(const Host& rows) {
  return each_row(rows, rows.dtype, [&](Row row) {
    std::optional<Bits> best;
    for (const Bits x : row) {
      if (skips_nan && std::isnan(decode(rows.dtype, x))) continue;
      best = extreme(rows.dtype, direction, best.value_or(x), x);
    }
    return best.value_or(encode(rows.dtype, not_a_number));
  });
}

template <int direction>
Host running_extremes(const Host& rows) {
  return running(apply("maximum", rows, rows),
                 [&](Bits a, Bits b) { return extreme(rows.dtype, direction, a, b); });
}

template <int direction>
Host positions(const Host& rows) {
  return each_row(rows, i64, [&](Row row) {
    Bits best = 0;
    for (Bits i = 0; i < row.size(); ++i) {
      const long double x = decode(rows.dtype, row[i]);
      if (std::isnan(x)) return i;
      if (direction * x > direction * decode(rows.dtype, row[best])) best = i;
    }
    return best;
  });
}

Host count_nonzero(const Host& rows) { return sum(astype(rows, boolean)); }
Host any(const Host& rows) { return astype(count_nonzero(rows), boolean); }
Host all(const Host& rows) { return apply("logical_not", any(apply("logical_not", rows))); }

Host nansum(const Host& rows) {
  return sum(where(apply("isnan", rows), host_of(rows.dtype, {}, {0}), rows));
}

template <auto function>
Host on_stored_rows(const Host& rows) {
  return to_host(function(to_array(rows), {.axis = 1}));
}

Host mean(const Host& rows) {
  return is_complex(rows.dtype) ? by_parts(mean, rows) : on_stored_rows<ingot::mean>(rows);
}

Host prod(const Host& rows) {
  return is_floating(real_type(rows.dtype)) ? on_stored_rows<ingot::prod>(rows)
                                            : fold_integers(rows, 1, times);
}

Host cumprod(const Host& rows) {
  return is_floating(real_type(rows.dtype)) ? on_stored_rows<ingot::cumprod>(rows)
                                            : running(widened(rows), times);
}

constexpr std::array reduction_table{
    Reduction{"sum", ingot::sum, sum},
    Reduction{"nansum", ingot::nansum, nansum},
    Reduction{"prod", ingot::prod, prod},
    Reduction{"all", ingot::all, all},
    Reduction{"any", ingot::any, any},
    Reduction{"count_nonzero", ingot::count_nonzero, count_nonzero},
    Reduction{"min", ingot::min, extremes<-1, false>, true},
    Reduction{"max", ingot::max, extremes<1, false>, true},
    Reduction{"nanmin", ingot::nanmin, extremes<-1, true>, true},
    Reduction{"nanmax", ingot::nanmax, extremes<1, true>, true},
    Reduction{"argmin", ingot::argmin, positions<-1>, true},
    Reduction{"argmax", ingot::argmax, positions<1>, true},
    Reduction{"mean", ingot::mean, mean},
    Reduction{"var", ingot::var, on_stored_rows<ingot::var>},
    Reduction{"stddev", ingot::stddev, on_stored_rows<ingot::stddev>},
    Reduction{"norm", ingot::norm, on_stored_rows<ingot::norm>},
    Reduction{"nanmean", ingot::nanmean, on_stored_rows<ingot::nanmean>},
    Reduction{"nanvar", ingot::nanvar, on_stored_rows<ingot::nanvar>},
    Reduction{"nanstd", ingot::nanstd, on_stored_rows<ingot::nanstd>},
};

constexpr std::array scan_table{
    Scan{"cumsum", ingot::cumsum, cumsum},
    Scan{"cumprod", ingot::cumprod, cumprod},
    Scan{"cummin", ingot::cummin, running_extremes<-1>},
    Scan{"cummax", ingot::cummax, running_extremes<1>},
};

/// For reductions that no order changes: the model of each row's chosen elements alone.
Host of_chosen(const Reduction& reduction, const Host& rows, const Host& keep) {
  const std::string_view name = reduction.name;
  const bool is_position = name.starts_with("arg");
  const DType type = is_position ? i64 : name == "all" ? boolean : rows.dtype;
  long double nothing = name.ends_with("max") ? -infinity : infinity;
  if (type == boolean) nothing = nothing > 0 ? 1 : 0;
  if (name.starts_with("nan") && is_floating(type)) nothing = not_a_number;
  Host out{type, {rows.shape[0]}, {}};
  for (dim_t i = 0; i < rows.shape[0]; ++i) {
    Host chosen{rows.dtype, {1, 0}, {}};
    std::vector<Bits> places;
    for (dim_t j = 0; j < rows.shape[1]; ++j) {
      if (keep[i * rows.shape[1] + j] == 0) continue;
      chosen.bits.push_back(rows[i * rows.shape[1] + j]);
      places.push_back(static_cast<Bits>(j));
    }
    chosen.shape[1] = chosen.size();
    if (places.empty()) {
      out.bits.push_back(encode(type, is_position ? -1 : nothing));
    } else {
      const Bits result = reduction.model(chosen)[0];
      out.bits.push_back(is_position ? places[result] : result);
    }
  }
  return out;
}

/// For the others, in which an element that is left out keeps its place.
Host in_place(const Reduction& whole, const Host& rows, const Host& keep) {
  const std::string_view name = whole.name;
  const auto filled = [&](const Host& a, long double filler) {
    return where(keep, a, host_of(a.dtype, {}, {filler}));
  };
  if (!name.ends_with("mean") && !name.ends_with("var") &&
      name.find("std") == std::string_view::npos)
    return whole.model(filled(rows, name == "prod" ? 1 : 0));
  if (name == "mean" && is_complex(rows.dtype))
    return by_parts([&](const Host& x) { return in_place(whole, x, keep); }, rows);
  const Host reals = is_floating(real_type(rows.dtype)) ? rows : astype(rows, f64);
  if (name.starts_with("nan")) return whole.model(filled(reals, not_a_number));
  const Reduction& skipping = reduction(name == "stddev" ? "nanstd" : "nan" + std::string(name));
  return where(any(apply("isnan", filled(reals, 0))),
               host_of(real_type(reals.dtype), {}, {not_a_number}),
               skipping.model(filled(reals, not_a_number)));
}

}  // namespace

Shape reduced_shape(const Shape& shape, const Axes& axes, bool keepdims) {
  Shape result;
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    if (!is_reduced(axes, axis, shape.size())) {
      result.push_back(shape[axis]);
    } else if (keepdims) {
      result.push_back(1);
    }
  }
  return result;
}

Host as_rows(const Host& a, const Axes& axes) {
  Shape matrix{1, 1};
  for (dim_t axis = 0; axis < a.shape.size(); ++axis) {
    matrix[is_reduced(axes, axis, a.shape.size()) ? 1 : 0] *= a.shape[axis];
  }
  return reshape(permute_dims(a, reduced_last(axes, a.shape.size())), matrix);
}

Host Reduction::operator()(const Host& a, const Axes& axes, bool keepdims) const {
  return reshape(model(as_rows(a, axes)), reduced_shape(a.shape, axes, keepdims));
}

Host Reduction::under(const Host& mask, const Host& a, const Axes& axes, bool keepdims) const {
  if (name == "all" && is_complex(a.dtype)) return under(mask, astype(a, boolean), axes, keepdims);
  const Host rows = as_rows(a, axes);
  const Host keep = as_rows(broadcast_to(astype(mask, boolean), a.shape), axes);
  const Host results =
      needs_elements || name == "all" ? of_chosen(*this, rows, keep) : in_place(*this, rows, keep);
  return reshape(results, reduced_shape(a.shape, axes, keepdims));
}

Host Scan::operator()(const Host& a, dim_t axis) const {
  const Shape order = reduced_last(axis, a.shape.size());
  Shape moved;
  Shape back = order;
  for (dim_t i = 0; i < order.size(); ++i) {
    moved.push_back(a.shape[order[i]]);
    back[order[i]] = i;
  }
  return permute_dims(reshape(model(as_rows(a, axis)), moved), back);
}

std::span<const Reduction> reductions() { return reduction_table; }
std::span<const Scan> scans() { return scan_table; }

const Reduction& reduction(std::string_view name) {
  return *std::ranges::find(reduction_table, name, &Reduction::name);
}

const Scan& scan(std::string_view name) {
  return *std::ranges::find(scan_table, name, &Scan::name);
}

}  // namespace ingot::test::naive
