// Medians and quantiles for random programs.
#include "test/support/naive/quantile.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

double any_level(Generator& g) {
  return g.one_in(2) ? static_cast<double>(g.below(1000)) / 999
                     : g.pick(std::array{0.5, 0.0, 1.0, 0.25});
}

// Either a new axis, which is often short enough for a network, or any of the shape's own.
std::pair<Term, Axes> draw_lines(Generator& g, const Shape& shape) {
  if (!shape.empty() && g.one_in(2)) {
    std::vector<dim_t> axes;
    for (dim_t axis = 0; axis < shape.size(); ++axis) {
      if (!g.one_in(3)) axes.push_back(g.spelled(axis, shape.size()));
    }
    return {g.real_expression(shape), axes};
  }
  const dim_t axis = g.between(0, shape.size());
  return {g.real_expression(inserted(shape, axis, g.extent_beside(shape))), axis};
}

Term draw_level_array(Generator& g) {
  const Shape shape = g.pick(std::array{Shape{2}, Shape{}, Shape{1}, Shape{2, 2}});
  std::vector<long double> levels;
  while (std::ssize(levels) < count_of(shape)) levels.push_back(any_level(g));
  const DType type = g.pick(std::array{f64, f32, i32});
  return stored(host_of(type, shape, levels),
                fmt::format("to_array(host_of({}, {}, {{{}}}))", code_of(type), code_of(shape),
                            fmt::join(levels, ", ")));
}

Term draw_quantile(Generator& g, std::string_view name, const Shape& shape) {
  const auto lines = draw_lines(g, shape);
  const Term a = lines.first;
  const bool is_median = name.ends_with("median");
  naive::Levels how{.skips_nans = name.starts_with("nan"), .axis = lines.second};
  how.keepdims = g.one_in(4);
  const Term mask = g.one_in(4) ? g.mask(g.broadcastable(a->host.shape)) : nullptr;
  if (mask) how.where = mask->host;
  const double level = is_median ? 0.5 : any_level(g);
  const Term levels = !is_median && g.one_in(3) ? draw_level_array(g) : nullptr;
  how.is_number = !levels;
  how.q = levels ? levels->host : host_of(f64, {}, {level});
  if (!is_median)
    how.method = g.pick(std::array{"linear", "lower", "higher", "nearest", "midpoint"});
  // Only NaN can stand for a line of no elements.
  if (a->host.size() == 0 && !is_median) how.method = "midpoint";

  const std::string code = fmt::format(
      "{}({}{}, {{.axis = {}, .keepdims = {}{}{}}})", name, a->code,
      is_median ? "" : ", " + (levels ? levels->code : code_of(level)), code_of(how.axis),
      how.keepdims, is_median ? "" : ", .method = " + code_of(how.method), field("where", mask));
  return make_term(name, code, naive::quantile(a->host, how), [=](Machine& machine) {
    const Array data = machine(a);
    const QuantileOptions options{how.axis, how.keepdims, how.method, machine.if_any(mask)};
    if (is_median) {
      const MedianOptions same{options.axis, options.keepdims, options.where};
      return how.skips_nans ? nanmedian(data, same) : median(data, same);
    }
    const std::optional<Array> array = machine.if_any(levels);
    const Operand q = array ? Operand(*array) : Operand(level);
    return how.skips_nans ? nanquantile(data, q, options) : quantile(data, q, options);
  });
}

Term draw_segment_median(Generator& g, const Shape& shape) {
  if (shape.empty()) return g.real_expression(shape);
  const dim_t most = std::max<dim_t>(g.extent_beside(without(shape, 0)), 1);
  const dim_t segments = g.one_in(2) ? most : std::min<dim_t>(most, 2);
  const Term a = g.real_expression(shape);
  const Term ids = g.indices({shape[0]}, 0, segments);
  return CALL(segment_median, naive::segment_median(a->host, ids->host, segments), a, ids,
              segments);
}

}  // namespace

Operations quantile_operations() {
  Operations list{{"segment_median", 2, draw_segment_median}};
  for (const std::string_view name : {"median", "nanmedian", "quantile", "nanquantile"}) {
    list.push_back({name, 2, [name](Generator& g, const Shape& shape) {
                      return draw_quantile(g, name, shape);
                    }});
  }
  return list;
}

}  // namespace ingot::test::programs
