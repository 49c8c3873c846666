// Medians and quantiles: their arguments, their ranks, and the choice of a way to select those.
#include "ingot/quantile.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ingot/operators.hpp"
#include "ingot/views.hpp"
#include "jit/math/float_bits.hpp"
#include "jit/support/float_mode.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/checks.hpp"
#include "runtime/ops/masks.hpp"
#include "runtime/ops/parts.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/quantiles/interpolation.hpp"
#include "runtime/ops/quantiles/keys.hpp"
#include "runtime/ops/quantiles/selection.hpp"
#include "runtime/ops/segments.hpp"

namespace ingot {
namespace quantiles {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// A longer network is more than one kernel. One that must sort, since its ranks vary, is larger.
constexpr dim_t longest_network = 49;
constexpr dim_t longest_sorting_network = 32;
// Each length compiles a network of its own, which takes longer than sorting fewer lines.
constexpr dim_t least_network_lines = 256;
// Shorter lines are sorted in cache, faster than their digits are counted.
constexpr dim_t shortest_counted_line = dim_t{1} << 16;
// To sort a longer line takes more memory than many lines' counts.
constexpr dim_t longest_sorted_line = dim_t{1} << 20;

enum class Method : std::uint8_t { linear, lower, higher, nearest, midpoint };
enum class Nans : std::uint8_t { spread, skip };

Method method_named(std::string_view operation, std::string_view name) {
  constexpr std::array<std::string_view, 5> names{"linear", "lower", "higher", "nearest",
                                                  "midpoint"};
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) {
    reject(operation,
           R"(expected the method "linear", "lower", "higher", "nearest" or "midpoint", got "{}")",
           name);
  }
  return static_cast<Method>(found - names.begin());
}

struct Levels {
  // As f64.
  Array values;
  // If it is a number that cannot change.
  std::optional<double> known{};
};

[[noreturn]] void reject_level(std::string_view operation, double level) {
  reject(operation, "expected each level in [0, 1], got {}", level);
}

Array checked_levels(std::string_view operation, const Array& levels) {
  if (levels.size() == 0) return levels;
  // Any wrong level, NaN too, is the greatest of these.
  const Array wrong = max(where((levels >= 0) & (levels <= 1), -math::infinity,
                                maximum(levels, std::numeric_limits<double>::lowest())));
  const auto judge = [operation](double level) {
    if (level != -math::infinity) reject_level(operation, level);
  };
  if (graph::is_traced(levels)) {
    return ops::checked_later(
        levels, {bitcast(wrong, i64)}, fmt::format("{}: levels in [0, 1]", operation),
        [judge](std::span<const dim_t> found) { judge(std::bit_cast<double>(found[0])); });
  }
  const graph::OwnReads reads(operation, "the levels must be checked");
  judge(wrong.item<double>());
  return levels;
}

Levels levels_of(std::string_view operation, const Operand& q, Device device) {
  ops::refuse_complex(operation, ops::dtype_of_operand(q));
  const std::optional<Scalar> number = ops::scalar_of(q);
  const Array values =
      number ? graph::constant(*number, {}, f64, device) : ops::array_of(q).astype(f64);
  if (values.device() != device) graph::reject_devices(operation, device, values.device());
  if (!number || graph::is_traced(values)) return {checked_levels(operation, values)};
  const auto level = std::bit_cast<double>(convert_word(*number, f64));
  if (std::isnan(level) || level < 0 || level > 1) reject_level(operation, level);
  return {values, level};
}

// What is asked of each line.
struct Question {
  Levels levels;
  Method method;
  Nans nans;
  DType result;
  // How many elements count in every line, if that does not depend on the data.
  std::optional<dim_t> count{};

  // The two ranks around the level, if they are known beforehand.
  std::optional<Ranks> known_ranks() const {
    if (!count || !levels.known) return std::nullopt;
    const DefaultFloatMode mode;
    const double place = static_cast<double>(*count - 1) * *levels.known;
    return Ranks{static_cast<dim_t>(std::floor(place)), static_cast<dim_t>(std::ceil(place))};
  }

  bool interpolates() const {
    const std::optional<Ranks> ranks = known_ranks();
    return (method == Method::linear || method == Method::midpoint) && is_floating(result) &&
           (!ranks || ranks->first < ranks->last);
  }

  dim_t ranks_per_line() const { return levels.values.size() * (interpolates() ? 2 : 1); }
};

std::unique_ptr<Selection> selection_for(const Lines& lines, const Question& question) {
  const dim_t count = graph::volume(lines.kept);
  const std::optional<Ranks> known = question.known_ranks();
  if (question.levels.values.ndim() == 0 && count >= least_network_lines &&
      lines.length <= (known ? longest_network : longest_sorting_network))
    return by_network(lines, known.value_or(Ranks{0, lines.length - 1}));
  const dim_t ranks = question.ranks_per_line();
  if (lines.length >= shortest_counted_line && counting_pays(lines.length, ranks) &&
      (counts_are_small(count, ranks) || lines.length > longest_sorted_line)) {
    const Array each = graph::positions(lines.with_ones, lines.values.device());
    return by_counting(lines, {count, ops::spread(each, lines.values.shape(), 0), lines.with_ones},
                       ranks);
  }
  return by_sorting(lines);
}

// Where the levels fall: the rank that the method takes or starts from, the next one, and how far
// towards that the answer lies.
struct Places {
  Array rank;
  Array next;
  Array fraction;
};

Places places_among(const Array& count, const Question& question) {
  const Array& levels = question.levels.values;
  const Array last = maximum(count - 1, 0);
  const Method method = question.method;
  // A mean is the same when computed in f32, so a median serves devices without f64.
  if (question.levels.known == 0.5 && method == Method::linear)
    return {last >> 1, (last + 1) >> 1,
            (last & 1).astype(question.result == f64 ? f64 : f32) * 0.5};
  const Array place = last.astype(f64) * (levels.ndim() > 0 ? reshape(levels, {-1, 1}) : levels);
  const Array next = ceil(place).astype(i64), fraction = place - floor(place);
  return {method == Method::higher
              ? next
              : (method == Method::nearest ? round(place) : floor(place)).astype(i64),
          next, method == Method::midpoint ? ceil(fraction) * 0.5 : fraction};
}

// The quantiles, with the levels outermost in row-major order.
Array answer(Selection& selection, DType element, const Question& question) {
  const Array count =
      question.count ? graph::constant(*question.count, {}, i64, question.levels.values.device())
                     : selection.numbers();
  const Places places = places_among(count, question);
  const Shape shape = *ops::common_shape(places.rank.shape(), selection.shape());
  std::vector ranks{broadcast_to(places.rank, shape)};
  if (question.interpolates()) ranks.push_back(broadcast_to(places.next, shape));
  const std::vector<Array> keys = selection.keys_at(ranks);
  Array result = elements_of(keys[0], element);
  if (question.interpolates())
    result = interpolated(result, elements_of(keys[1], element), places.fraction);
  result = result.astype(question.result);
  if (!question.count)
    result = where(count > 0, result, is_floating(question.result) ? Scalar(not_a_number) : false);
  if (is_floating(element) && question.nans == Nans::spread)
    result = where(selection.has_nan(), not_a_number, result);
  return result;
}

// As in NumPy, where whole levels fall on elements.
DType result_type_for(std::string_view operation, const Array& a, const Operand& q, Method method) {
  ops::refuse_complex(operation, a.dtype());
  const bool is_between = method == Method::midpoint ||
                          (method == Method::linear && is_floating(ops::dtype_of_operand(q)));
  return is_between ? ops::promote(operation, ops::Domain::floating, {a, q}) : a.dtype();
}

Array quantile_of(std::string_view operation, const Array& a, const Operand& q,
                  const QuantileOptions& options, Nans nans) {
  const Method method = method_named(operation, options.method);
  Sample sample{a};
  if (options.where) sample.mask = ops::chosen(operation, a, options.where);
  const Lines lines(sample, ops::checked_axes(operation, options.axis, a.ndim()));
  Question question{levels_of(operation, q, a.device()), method, nans,
                    result_type_for(operation, a, q, method)};
  if (!lines.mask && (nans == Nans::spread || !is_floating(a.dtype())))
    question.count = lines.length;

  Shape shape = question.levels.values.shape();
  const Shape& others = options.keepdims ? lines.with_ones : lines.kept;
  if (shape.size() + others.size() > max_rank) {
    reject(operation, "expected a result of at most {} axes, got shape {} and levels of shape {}",
           max_rank, a.shape(), shape);
  }
  for (const dim_t extent : others) shape.push_back(extent);
  if (lines.length == 0 && !is_floating(question.result))
    reject(operation, "expected elements to choose from, got an empty axis in shape {}", a.shape());
  if (graph::checked_volume(operation, shape) == 0 || lines.length == 0)
    return graph::constant(not_a_number, shape, question.result, a.device());
  return reshape(answer(*selection_for(lines, question), a.dtype(), question), shape);
}

Array median_of(std::string_view operation, const Array& a, const MedianOptions& options,
                Nans nans) {
  return quantile_of(operation, a, 0.5,
                     {.axis = options.axis, .keepdims = options.keepdims, .where = options.where},
                     nans);
}

Array median_of_segments(const Array& a, const Integers& ids, std::optional<dim_t> segments) {
  constexpr std::string_view operation = "segment_median";
  const auto [shape, rows, line] = ops::checked_segments(operation, a, ids, segments);
  const Question question{levels_of(operation, 0.5, a.device()), Method::linear, Nans::spread,
                          result_type_for(operation, a, 0.5, Method::linear)};
  const dim_t lines = graph::checked_volume(operation, shape);
  if (lines == 0 || a.size() == 0)
    return graph::constant(not_a_number, shape, question.result, a.device());
  const dim_t ranks = question.ranks_per_line();
  const auto selection = counting_pays(a.size() / lines, ranks)
                             ? by_counting({a}, {lines, line}, ranks)
                             : by_sorting(a, {lines, line});
  return reshape(answer(*selection, a.dtype(), question), shape);
}

}  // namespace
}  // namespace quantiles

using quantiles::Nans;

Array functions::median(const Array& a, const MedianOptions& options) {
  return quantiles::median_of("median", a, options, Nans::spread);
}

Array functions::nanmedian(const Array& a, const MedianOptions& options) {
  return quantiles::median_of("nanmedian", a, options, Nans::skip);
}

Array functions::quantile(const Array& a, const Operand& q, const QuantileOptions& options) {
  return quantiles::quantile_of("quantile", a, q, options, Nans::spread);
}

Array functions::nanquantile(const Array& a, const Operand& q, const QuantileOptions& options) {
  return quantiles::quantile_of("nanquantile", a, q, options, Nans::skip);
}

Array functions::segment_median(const Array& a, const Integers& ids,
                                std::optional<dim_t> segments) {
  return quantiles::median_of_segments(a, ids, segments);
}

}  // namespace ingot
