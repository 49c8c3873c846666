// Reductions, scans and row functions for random programs.
#include "test/support/naive/group.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

using Reduce = std::function<Term(const Term&, const ReduceOptions&)>;

/// Usually the last axis, and now and then two. The shape has at least one.
Axes row_axes(Generator& g, dim_t rank) {
  const dim_t axis = g.one_in(2) ? g.below(rank) : rank - 1;
  std::vector<dim_t> axes{g.spelled(axis, rank)};
  if (axis > 0 && g.one_in(4)) axes.push_back(g.below(axis));
  return axes;
}

/// Either reduces new axes away, or combines an array with its own reduction as a softmax does.
Term draw_reduced(Generator& g, const Shape& shape, const Reduce& reduce) {
  if (!shape.empty() && g.one_in(3)) {
    const Term a = g.shared(g.expression(shape));
    const Term summary = reduce(a, {.axis = row_axes(g, shape.size()), .keepdims = true});
    return combined(g.pick(std::array{"add", "multiply", "divide"}), a, summary);
  }
  Shape source = shape;
  std::vector<dim_t> axes;
  for (dim_t more = g.one_in(3) ? 2 : 1, from = 0; more > 0; --more) {
    const dim_t axis = g.between(from, source.size());
    source = inserted(source, axis, g.extent_beside(source));
    axes.push_back(axis);
    from = axis + 1;
  }
  // A shape that fills the style's size leaves only short axes to add, so reduce its own instead.
  if (!shape.empty() && g.one_in(2)) {
    const Term a = g.expression(shape);
    return reduce(
        a, {.axis = g.one_in(3) ? Axes() : row_axes(g, shape.size()), .keepdims = g.one_in(4)});
  }
  return reduce(g.expression(source), {.axis = axes});
}

Term reduction_term(std::string_view name, Array (*function)(const Array&, const ReduceOptions&),
                    const Term& a, const ReduceOptions& options, const Term& mask,
                    std::optional<Host> host) {
  std::string fields = ".axis = " + code_of(options.axis);
  if (options.keepdims) fields += ", .keepdims = true";
  if (options.dtype) fields += ", .dtype = " + code_of(*options.dtype);
  if (options.correction != 0) fields += ", .correction = " + code_of(options.correction);
  fields += field("where", mask);
  return make_term(name, fmt::format("{}({}, {{{}}})", name, a->code, fields), std::move(host),
                   [=](Machine& machine) {
                     ReduceOptions all = options;
                     all.where = machine.if_any(mask);
                     return function(machine(a), all);
                   });
}

Term mask_or_none(Generator& g, const Term& a) {
  return g.one_in(5) ? g.mask(g.broadcastable(a->host.shape)) : nullptr;
}

Term reduced(Generator& g, const naive::Reduction& chosen, Term a, ReduceOptions options) {
  if (chosen.needs_elements) a = g.made_real(a);
  const bool has_no_choice = chosen.needs_elements && a->host.size() == 0;
  const naive::Reduction& reduction = has_no_choice ? naive::reduction("sum") : chosen;
  const std::string_view name = reduction.name;
  const Term mask = mask_or_none(g, a);
  if (name.ends_with("var") || name == "stddev" || name == "nanstd") {
    options.correction = g.pick(std::array{0.0, 1.0, 2.5});
    if (options.correction != 0)
      return reduction_term(name, reduction.function, a, options, mask, inexact);
  }
  const bool counts = name.starts_with("a") || name == "count_nonzero";
  if (!counts && g.one_in(8)) {
    options.dtype = name == "sum" || name == "prod" ? g.pick(all_types) : g.pick(floating_types);
    if (is_complex(a->host.dtype)) options.dtype = complex_type(*options.dtype);
  }
  const Host elements = naive::astype(a->host, options.dtype.value_or(a->host.dtype));
  const Host host = mask ? reduction.under(mask->host, elements, options.axis, options.keepdims)
                         : reduction(elements, options.axis, options.keepdims);
  return reduction_term(name, reduction.function, a, options, mask,
                        naive::astype(host, options.dtype.value_or(host.dtype)));
}

Term draw_exact_sum(Generator& g, const Shape& shape) {
  return draw_reduced(g, shape, [&](const Term& a, const ReduceOptions& options) {
    const Term mask = mask_or_none(g, a);
    const Host terms =
        mask ? naive::where(mask->host, a->host, host_of(a->host.dtype, {}, {0})) : a->host;
    const Host totals = naive::exact_sum(naive::as_rows(terms, options.axis));
    const Shape result = naive::reduced_shape(a->host.shape, options.axis, options.keepdims);
    return reduction_term("exact_sum", exact_sum, a, options, mask, naive::reshape(totals, result));
  });
}

Term draw_logsumexp(Generator& g, const Shape& shape) {
  return draw_reduced(g, shape, [&](const Term& a, const ReduceOptions& options) {
    const Term x = g.made_real(a);
    return reduction_term("logsumexp", logsumexp, x, options, mask_or_none(g, a), inexact);
  });
}

Term draw_dot(Generator& g, const Shape& shape) {
  const dim_t length = g.extent_beside(shape);
  const Term a = g.expression(inserted(shape, shape.size(), length));
  const Shape smaller = g.broadcastable(shape);
  const Term b = g.expression(inserted(smaller, smaller.size(), length));
  const DType type = naive::result_type(a->host.dtype, b->host.dtype);
  if (is_floating(real_type(type))) return CALL(dot, inexact, a, b);
  const Host products = naive::apply("multiply", a->host, b->host);
  return CALL(dot, naive::astype(naive::reduction("sum")(products, -1), type), a, b);
}

Term draw_scan(Generator& g, const naive::Scan& scan, const Shape& shape) {
  const bool compares = scan.name.starts_with("cumm");
  const Term a = compares ? g.real_expression(shape) : g.expression(shape);
  ScanOptions options;
  if (!shape.empty() && !g.one_in(6)) options.axis = g.below(shape.size());
  if (g.one_in(8))
    options.dtype = is_complex(a->host.dtype) ? g.pick(complex_types) : g.pick(real_types);
  Host host = naive::astype(a->host, options.dtype.value_or(a->host.dtype));
  if (!options.axis) host.shape = {host.size()};
  host = scan(host, options.axis.value_or(0));
  return make_term(
      scan.name,
      fmt::format("{}({}, {{.axis = {}{}}})", scan.name, a->code, code_of(options.axis),
                  options.dtype ? ", .dtype = " + code_of(*options.dtype) : ""),
      naive::astype(host, options.dtype.value_or(host.dtype)),
      [=](Machine& machine) { return scan.function(machine(a), options); });
}

Term draw_rows(Generator& g, std::string_view name, const Shape& shape) {
  Term a = g.real_expression(shape);
  if (shape.empty()) return a;
  const Axes axes = row_axes(g, shape.size());
  const bool is_norm = name.ends_with("norm");
  const Term weight = is_norm && g.one_in(3) ? g.real_expression(g.broadcastable(shape)) : nullptr;
  const Term bias = is_norm && g.one_in(3) ? g.real_expression(g.broadcastable(shape)) : nullptr;
  const Build build = [=](Machine& machine) {
    if (name == "softmax") return softmax(machine(a), {.axis = axes});
    if (name == "log_softmax") return log_softmax(machine(a), {.axis = axes});
    const NormOptions options{
        .axis = axes, .weight = machine.if_any(weight), .bias = machine.if_any(bias)};
    return name == "rms_norm" ? rms_norm(machine(a), options) : layer_norm(machine(a), options);
  };
  return make_term(name,
                   fmt::format("{}({}, {{.axis = {}{}{}}})", name, a->code, code_of(axes),
                               field("weight", weight), field("bias", bias)),
                   inexact, build);
}

}  // namespace

Operations reducing_operations() {
  Operations list;
  for (const naive::Reduction& reduction : naive::reductions()) {
    list.push_back({reduction.name, reduction.name == "sum" ? 45 : 3,
                    [&reduction](Generator& g, const Shape& shape) {
                      return draw_reduced(g, shape, [&](const Term& a, const ReduceOptions& how) {
                        return reduced(g, reduction, a, how);
                      });
                    }});
  }
  for (const naive::Scan& scan : naive::scans()) {
    list.push_back(
        {scan.name, scan.name == "cumsum" ? 12 : 3,
         [&scan](Generator& g, const Shape& shape) { return draw_scan(g, scan, shape); }});
  }
  for (const std::string_view name : {"softmax", "log_softmax", "rms_norm", "layer_norm"}) {
    list.push_back(
        {name, 2, [name](Generator& g, const Shape& shape) { return draw_rows(g, name, shape); }});
  }
  list.insert(
      list.end(),
      {{"exact_sum", 5, draw_exact_sum}, {"logsumexp", 2, draw_logsumexp}, {"dot", 5, draw_dot}});
  return list;
}

}  // namespace ingot::test::programs
