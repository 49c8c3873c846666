// Joining, repeating and padding for random programs.
#include <algorithm>

#include "test/support/arrange.hpp"
#include "test/support/naive/assemble.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

using Arguments = std::vector<Array>;

/// Now and then the call is made as if its result were too large to store, so that it fuses.
Term assembled(Generator& g, std::string_view name, const std::string& arguments, Host host,
               const Terms& operands, const std::function<Array(const Arguments&)>& function) {
  const bool fuses = g.one_in(3);
  return make_term(
      name, fmt::format("{}({}){}", name, arguments, fuses ? " /* unstorable_if(true) */" : ""),
      std::move(host), [=](Machine& machine) {
        const Arguments arrays = machine(operands);
        const ScopedMemoryLimit limit = unstorable_if(fuses);
        return function(arrays);
      });
}

Shape with_an_axis(const Shape& shape) { return shape.empty() ? Shape{2} : shape; }

Term draw_concat(Generator& g, const Shape& wanted) {
  Shape shape = with_an_axis(wanted);
  const dim_t axis = g.below(shape.size());
  Terms parts;
  dim_t left = shape[axis];
  for (dim_t more = g.choose(10, g.dice.one_in(10) ? 9 : g.dice.between(1, 2)); more >= 0; --more) {
    shape[axis] = more == 0 ? left : g.below(left + 1);
    left -= shape[axis];
    parts.push_back(g.expression(shape));
  }
  std::vector<Host> hosts = hosts_of(parts);
  const std::optional<dim_t> given = g.one_in(8) ? std::nullopt : std::optional(axis);
  if (!given) {
    for (Host& host : hosts) host.shape = {host.size()};
  }
  return assembled(g, "concat", fmt::format("{}, {}", code_of(parts), code_of(given)),
                   naive::concat(hosts, given.value_or(0)), parts,
                   [given](const Arguments& x) { return concat(x, given); });
}

Term draw_stack(Generator& g, const Shape& wanted) {
  const Shape shape = with_an_axis(wanted);
  const dim_t axis = g.below(shape.size());
  const Shape each = without(shape, axis);
  Terms parts;
  for (dim_t more = shape[axis] >= 1 && shape[axis] <= 9 ? shape[axis] : 2; more > 0; --more) {
    parts.push_back(g.expression(each));
  }
  std::vector<Host> hosts = hosts_of(parts);
  for (Host& host : hosts) host.shape = inserted(each, axis, 1);
  return assembled(g, "stack", fmt::format("{}, {}", code_of(parts), axis),
                   naive::concat(hosts, axis), parts,
                   [axis](const Arguments& x) { return stack(x, axis); });
}

Term draw_tile(Generator& g, const Shape& wanted) {
  Shape shape = wanted;
  Shape counts;
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    counts.push_back(std::min(g.between(1, 3), std::max<dim_t>(shape[axis], 1)));
    shape[axis] = (shape[axis] + counts[axis] - 1) / counts[axis];
  }
  const Term a = g.expression(shape);
  return CALL(tile, naive::tile(a->host, counts), a, counts);
}

Term draw_repeat(Generator& g, const Shape& wanted) {
  Shape shape = with_an_axis(wanted);
  const dim_t axis = g.below(shape.size());
  const dim_t count = g.between(1, 3);
  shape[axis] = (shape[axis] + count - 1) / count;
  const Term a = g.expression(shape);
  // The result's shape would depend on traced counts.
  if (g.one_in(2) && g.nesting() == 0) {
    const Term counts = g.indices({shape[axis]}, 0, 2 * count + 1);
    return CALL(repeat, naive::repeat(a->host, counts->host, axis), a, counts, axis);
  }
  const Host each = naive::broadcast_to(integer(count)->host, {shape[axis]});
  return CALL(repeat, naive::repeat(a->host, each, axis), a, count, axis);
}

Term draw_roll(Generator& g, const Shape& shape) {
  const Term a = g.expression(shape);
  const dim_t axis = g.below(shape.size() + 1) - 1;
  const dim_t distance = g.any_extent(2 * bulk_of(shape));
  const dim_t shift = g.one_in(2) ? -distance : distance;
  const Axes axes = axis < 0 ? Axes() : Axes(axis);
  const Host source = axis < 0 ? naive::reshape(a->host, {a->host.size()}) : a->host;
  return assembled(g, "roll", fmt::format("{}, {}, {}", a->code, shift, code_of(axes)),
                   naive::reshape(naive::roll(source, shift, std::max<dim_t>(axis, 0)), shape), {a},
                   [=](const Arguments& x) { return roll(x[0], shift, axes); });
}

Term draw_pad(Generator& g, const Shape& wanted) {
  const std::string_view mode =
      g.pick(std::array{"constant", "constant", "edge", "reflect", "symmetric", "wrap"});
  Shape shape;
  std::vector<PadWidths::Sides> widths;
  std::vector<std::string> codes;
  for (const dim_t extent : with_an_axis(wanted)) {
    const dim_t room = std::max<dim_t>(extent - 1, 0);
    const dim_t before = g.choose(room + 1, g.dice.below(g.dice.one_in(4) ? room + 1 : 3));
    const dim_t after = g.choose(room - before + 1, g.dice.below(3));
    widths.emplace_back(before, after);
    codes.push_back(code_of(Shape{before, after}));
    shape.push_back(extent - before - after);
  }
  const Term a = g.expression(shape);
  const Term value = mode == "constant" ? g.number(a->host.dtype) : integer(0);
  return assembled(g, "pad",
                   fmt::format("{}, PadWidths{{{}}}, \"{}\", {}", a->code, fmt::join(codes, ", "),
                               mode, value->code),
                   naive::pad(a->host, widths, mode, value->host), {a},
                   [=](const Arguments& x) { return pad(x[0], widths, mode, *value->number); });
}

Term draw_triangle(Generator& g, Shape shape, bool lower) {
  while (shape.size() < 2) shape = inserted(shape, 0, 1);
  const dim_t k = g.pick(std::array{0, 1, -1, 3, -17});
  const Term a = g.expression(shape);
  const Host keeps = tabulate(boolean, shape, [&](const Shape& at) {
    const dim_t above = at[-1] - at[-2];
    return (lower ? above <= k : above >= k) ? 1U : 0U;
  });
  const Host host = naive::where(keeps, a->host, host_of(a->host.dtype, {}, {0}));
  return lower ? CALL(tril, host, a, k) : CALL(triu, host, a, k);
}

Term draw_diff(Generator& g, const Shape& wanted) {
  Shape shape = with_an_axis(wanted);
  const dim_t axis = g.below(shape.size());
  const dim_t n = g.between(1, 2);
  const bool prepends = g.one_in(4);
  shape[axis] += prepends ? n - 1 : n;
  const Term a = g.expression(shape);
  shape[axis] = 1;
  const Term first = prepends ? g.expression(shape) : nullptr;
  Host host = prepends ? naive::concat({first->host, a->host}, axis) : a->host;
  for (dim_t i = 0; i < n; ++i) {
    std::vector<Index> earlier(static_cast<std::size_t>(axis));
    std::vector<Index> later = earlier;
    earlier.emplace_back(0, -1);
    later.emplace_back(1, ingot::end);
    host = naive::apply(host.dtype == boolean ? "not_equal" : "subtract", naive::slice(host, later),
                        naive::slice(host, earlier));
  }
  return make_term(
      "diff",
      fmt::format("diff({}, {{.axis = {}, .n = {}{}}})", a->code, axis, n, field("prepend", first)),
      host, [=](Machine& machine) {
        return diff(machine(a), {.axis = axis, .n = n, .prepend = machine.if_any(first)});
      });
}

}  // namespace

Operations assembling_operations() {
  return {{"concat", 14, draw_concat},
          {"stack", 8, draw_stack},
          {"tile", 6, draw_tile},
          {"repeat", 7, draw_repeat},
          {"roll", 8, draw_roll},
          {"pad", 10, draw_pad},
          {"tril", 3, [](Generator& g, const Shape& s) { return draw_triangle(g, s, true); }},
          {"triu", 3, [](Generator& g, const Shape& s) { return draw_triangle(g, s, false); }},
          {"diff", 5, draw_diff}};
}

}  // namespace ingot::test::programs
