// Reading and writing through arrays of indices, for random programs.
#include <algorithm>

#include "test/support/arrange.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

// For each axis, an array of indices, or else null and the axis forwards or backwards.
struct Subscripts {
  Terms arrays;
  std::vector<Index> ranges;
  Shape points;

  std::string code() const {
    std::vector<std::string> codes;
    codes.reserve(arrays.size());
    for (std::size_t i = 0; i < arrays.size(); ++i)
      codes.push_back(arrays[i] ? arrays[i]->code : code_of(std::vector{ranges[i]}));
    return fmt::format("({}, ellipsis)", fmt::join(codes, ", "));
  }

  std::vector<Subscript> operator()(Machine& machine) const {
    std::vector<Subscript> all;
    all.reserve(arrays.size());
    for (std::size_t i = 0; i < arrays.size(); ++i)
      all.push_back(arrays[i] ? Subscript(machine(arrays[i])) : Subscript(ranges[i]));
    return all;
  }
};

// The shape has an axis, and no empty one.
Subscripts draw_subscripts(Generator& g, const Shape& shape) {
  const dim_t certain = g.below(shape.size());
  std::vector<bool> is_indexed;
  Shape others;
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    is_indexed.push_back(axis == certain || g.one_in(2));
    if (!is_indexed.back()) others.push_back(shape[axis]);
  }
  Subscripts drawn;
  drawn.points = {g.extent_beside(others)};
  if (g.one_in(3)) drawn.points.push_back(g.extent_beside(inserted(others, 0, drawn.points[0])));
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    const Shape own = axis == certain ? drawn.points : g.broadcastable(drawn.points);
    drawn.arrays.push_back(is_indexed[static_cast<std::size_t>(axis)]
                               ? g.indices(own, -shape[axis], shape[axis])
                               : nullptr);
    drawn.ranges.push_back(g.one_in(4) ? Index({}, {}, -1) : Index());
  }
  return drawn;
}

// The row-major position in an array of `shape` of each element that they choose.
Host positions_of(const Subscripts& drawn, const Shape& shape) {
  std::vector<dim_t> indexed;
  Shape result;
  for (dim_t axis = 0; axis < shape.size(); ++axis)
    drawn.arrays[static_cast<std::size_t>(axis)] ? indexed.push_back(axis)
                                                 : result.push_back(shape[axis]);
  const bool are_neighbours = indexed.back() - indexed.front() + 1 == std::ssize(indexed);
  const dim_t first = are_neighbours ? indexed.front() : 0;
  for (dim_t i = drawn.points.size(); i-- > 0;) result = inserted(result, first, drawn.points[i]);
  std::vector<Host> indices;
  for (const Term& term : drawn.arrays)
    indices.push_back(term ? naive::broadcast_to(naive::astype(term->host, i64), drawn.points)
                           : Host());
  return tabulate(i64, result, [&](Shape at) {
    const Shape point(std::span(at.begin() + first, at.begin() + first + drawn.points.size()));
    for (dim_t i = 0; i < point.size(); ++i) at = without(at, first);
    dim_t position = 0;
    const dim_t* next = at.begin();
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      const dim_t extent = shape[static_cast<dim_t>(axis)];
      dim_t index =
          drawn.arrays[axis] ? static_cast<dim_t>(element(indices[axis], point)) : *next++;
      if (!drawn.arrays[axis] && drawn.ranges[axis].step() < 0) index = -1 - index;
      position = position * extent + (index + extent) % extent;
    }
    return static_cast<Bits>(position);
  });
}

Host elements_at(const Host& a, const Host& positions) {
  return naive::take(naive::reshape(a, {a.size()}), positions, 0);
}

Term draw_read(Generator& g, const Shape& shape) {
  Term a = g.expression(shape);
  if (shape.empty() || a->host.size() == 0) return a;
  const Subscripts drawn = draw_subscripts(g, shape);
  return make_term("a(rows, columns)", a->code + drawn.code(),
                   elements_at(a->host, positions_of(drawn, shape)),
                   [=](Machine& machine) { return machine(a).at(drawn(machine)); });
}

void draw_write(Generator& g, Term& variable) {
  const Host before = variable->host;
  if (before.shape.empty() || before.size() == 0) return;
  const Subscripts drawn = draw_subscripts(g, before.shape);
  const Host at = positions_of(drawn, before.shape);
  const bool adds = g.one_in(3);
  const Term x =
      adds ? cast(g.expression(at.shape), before.dtype) : g.operand(at.shape, before.dtype);
  const Host values = adds ? naive::apply("add", elements_at(before, at), x->host)
                           : naive::broadcast_to(x->host, at.shape);
  const std::string target = variable->code;
  g.write("a(rows, columns) = x",
          fmt::format("{}{} {}= {}", target, drawn.code(), adds ? "+" : "", x->code),
          [=](Machine& machine) {
            const Machine::Value right = machine(AsOperand{x});
            const std::vector<Subscript> subscripts = drawn(machine);
            Array& a = machine.variables.at(target);
            adds ? a.at(subscripts) += right : a.at(subscripts) = right;
          });
  variable = named(target, at.size() == 0 ? before : naive::put(before, at, values));
}

}  // namespace

Operations subscript_operations() { return {{"a(rows, columns)", 6, draw_read}}; }
std::vector<Action> subscript_actions() { return {{"a(rows, columns) = x", 4, draw_write}}; }

}  // namespace ingot::test::programs
