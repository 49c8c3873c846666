// `scan`, `while_loop` and `compile` for random programs. The naive evaluator runs the plain loop.
#include <algorithm>

#include "test/support/naive/assemble.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

using Arrays = std::vector<Array>;
using Hosts = std::vector<Host>;

constexpr dim_t deepest_nesting = 3;

template <class List>
List joined(List first, const List& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The first `count` and the rest.
template <class List>
std::pair<List, List> split(const List& list, std::size_t count) {
  const auto middle = list.begin() + static_cast<dim_t>(count);
  return {List(list.begin(), middle), List(middle, list.end())};
}

Host zeros_of(DType type, const Shape& shape) {
  return naive::broadcast_to(host_of(type, {}, {0}), shape);
}

/// The naive evaluator draws the body again for each step, so large and nested loops take few.
dim_t most_steps(const Generator& g, bool is_elementwise, const Shape& shape) {
  if (g.nesting() > 0) return 3;
  return is_elementwise ? std::clamp<dim_t>(2 * g.style.size / bulk_of(shape), 4, 40) : 4;
}

/// Draws up to two more things, each in a part that the shrinker can leave out.
void some_more(Generator& g, const std::function<void()>& draw) {
  g.open_part();
  for (dim_t more = g.dice.pick(std::array{0, 1, 1, 2}); g.has_part(more > 0); --more) {
    g.open_part();
    draw();
    g.close_part();
  }
  g.close_part();
}

/// A loop's state, whose start may be smaller and broadcast.
struct State {
  Terms init;
  Hosts hosts;

  void add(Generator& g, const Shape& shape, bool may_broadcast) {
    init.push_back(g.expression(may_broadcast ? g.broadcastable(shape) : shape));
    hosts.push_back(naive::broadcast_to(init.back()->host, shape));
  }
};

/// New values of the state's types and shapes, most of which depend on the old ones.
Terms next_state(Generator& g, const State& state, const Terms& old) {
  Terms next;
  g.open_part();
  for (std::size_t i = 0; i < state.init.size(); ++i) {
    g.open_part();
    Term value = g.expression(old[i]->host.shape);
    const bool has_order = !is_complex(value->host.dtype) && !is_complex(old[i]->host.dtype);
    const std::array functions{"add", "multiply", has_order ? "maximum" : "subtract"};
    if (g.below(4) > 0) value = combined(g.pick(functions), value, old[i]);
    next.push_back(cast(value, state.init[i]->host.dtype));
    g.close_part();
  }
  g.close_part();
  return next;
}

/// Calls a function on Ingot's arrays, each broadcast to its parameter's shape.
Arrays apply(const Function& function, Machine machine, const Arrays& arguments) {
  // Data cannot be shared among ranks during a trace.
  machine.route.in = to_array;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Term& parameter = function.parameters[i];
    machine.variables[parameter->code] = broadcast_to(arguments[i], parameter->host.shape);
  }
  for (const Statement& statement : function.statements) statement.run(machine);
  return machine(function.results);
}

std::string arrays_code(const Terms& terms) { return "std::vector<Array>" + code_of(terms); }

/// A lambda's body, whose first `count` parameters come from `s` and the others from `x`.
std::string body_code(const Function& function, std::size_t count, const std::string& result) {
  std::string code = "{ ";
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const Term& parameter = function.parameters[i];
    code +=
        fmt::format("Array {} = broadcast_to({}[{}], {}); ", parameter->code, i < count ? 's' : 'x',
                    i < count ? i : i - count, code_of(parameter->host.shape));
  }
  for (const Statement& statement : function.statements) code += statement.code + "; ";
  return code + "return " + result + "; }";
}

/// Makes variables of the results that `call` gives as `r`, but for some that are let go at once.
void keep(Generator& g, std::string_view name, const std::string& code, const Hosts& results,
          const std::function<Arrays(Machine&)>& call) {
  std::vector<std::pair<std::string, std::size_t>> kept;
  std::string text = code;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (g.one_in(4)) continue;
    const Term variable =
        g.declare("", make_term("", "Array()", results[i], [](Machine&) { return Array(); }));
    kept.emplace_back(variable->code, i);
    text += fmt::format(" {} = r[{}];", variable->code, i);
    g.variables.push_back(variable);
  }
  g.write(name, "{ " + text + " }", [=](Machine& machine) {
    const Arrays arrays = call(machine);
    for (const auto& [variable, i] : kept) machine.variables.at(variable) = arrays.at(i);
  });
}

Host stacked(Hosts slices, const Host& like, dim_t axis) {
  if (axis < 0) axis += like.shape.size() + 1;
  if (slices.empty()) return zeros_of(like.dtype, inserted(like.shape, axis, 0));
  for (Host& slice : slices) slice.shape = inserted(slice.shape, axis, 1);
  return naive::concat(slices, axis);
}

void draw_scan(Generator& g, const Term& variable) {
  const bool is_elementwise = !g.one_in(3);
  Term first = variable->host.shape.empty() ? reshaped(variable, {1}) : variable;
  const dim_t rank = first->host.shape.size(), axis = g.below(rank);
  const Shape line = without(first->host.shape, axis);
  const dim_t length = std::min(first->host.shape[axis], most_steps(g, is_elementwise, line));
  if (length < first->host.shape[axis]) {
    std::vector<Index> indices(static_cast<std::size_t>(axis));
    indices.emplace_back(0, length);
    first = sliced(first, indices);
  }
  LoopOptions options{.axis = g.spelled(axis, rank)};
  options.reverse = g.one_in(2);
  // Arrays of fewer axes can be walked and stacked only at the end from which the axis counts.
  const auto beside = [&] {
    const Shape smaller = g.broadcastable(line);
    return smaller.size() == line.size() || options.axis == 0 || options.axis == -1 ? smaller
                                                                                    : line;
  };
  const auto axis_of = [&](dim_t axes) { return options.axis + (options.axis < 0 ? axes : 0); };
  Terms xs{first};
  if (g.one_in(2)) {
    const Shape shape = beside();
    xs.push_back(g.expression(inserted(shape, axis_of(shape.size() + 1), length)));
  }
  State state;
  const auto add_carry = [&] { state.add(g, g.broadcastable(line), true); };
  add_carry();
  some_more(g, add_carry);
  const std::size_t count = state.init.size();

  Signature signature{state.hosts, {}, is_elementwise, [&](const Terms& parameters) {
                        Terms results = next_state(g, state, parameters);
                        some_more(g, [&] {
                          const bool repeats = results[0]->host.shape == line && g.one_in(3);
                          if (repeats) results[0] = g.shared(results[0]);
                          results.push_back(repeats ? results[0] : g.expression(beside()));
                        });
                        return results;
                      }};
  for (const Term& x : xs) {
    const Shape& shape = x->host.shape;
    signature.arguments.push_back(zeros_of(x->host.dtype, without(shape, axis_of(shape.size()))));
  }
  const Function step = g.function(signature);
  const auto [carries, outputs] = split(step.results, count);

  std::vector<Hosts> slices(outputs.size());
  for (dim_t i = 0; i < length; ++i) {
    const Host at{i64, {}, {static_cast<Bits>(options.reverse ? length - 1 - i : i)}};
    signature.arguments = state.hosts;
    for (const Term& x : xs)
      signature.arguments.push_back(naive::take(x->host, at, axis_of(x->host.shape.size())));
    const auto [carry, y] = split(g.results_of(step, signature), count);
    state.hosts = carry;
    for (std::size_t k = 0; k < y.size(); ++k)
      slices[k].insert(options.reverse ? slices[k].begin() : slices[k].end(), y[k]);
  }
  for (std::size_t k = 0; k < outputs.size(); ++k)
    state.hosts.push_back(stacked(slices[k], outputs[k]->host, options.axis));

  const std::string pair =
      fmt::format("std::pair({}, {})", arrays_code(carries), arrays_code(outputs));
  keep(g, "scan",
       fmt::format("auto [r, ys] = scan([&](auto s, auto x) {}, {}, {}, {{{}, {}}}); "
                   "r.insert(r.end(), ys.begin(), ys.end());",
                   body_code(step, count, pair), arrays_code(state.init), arrays_code(xs),
                   options.axis, options.reverse),
       state.hosts, [step, count, options, xs, init = state.init](Machine& machine) {
         const auto traced = [&](const Arrays& s, const Arrays& x) {
           return split(apply(step, machine, joined(s, x)), count);
         };
         const Arrays start = machine(init);
         const auto [carry, ys] = scan(traced, start, machine(xs), options);
         return joined(carry, ys);
       });
}

void draw_while_loop(Generator& g, const Term& variable) {
  const bool is_elementwise = !g.one_in(3);
  const Shape shape = variable->host.shape;
  const Shape tested = !is_elementwise && g.one_in(2) ? Shape{} : g.broadcastable(shape);
  State state{{variable}, {variable->host}};
  some_more(g, [&] { state.add(g, g.one_in(2) ? tested : shape, true); });
  const dim_t most = std::min<dim_t>(most_steps(g, is_elementwise, shape), 9);
  const dim_t max_steps = (1 + g.below(most + 1)) % (most + 1);

  Signature testing{
      state.hosts, {}, is_elementwise, [&](const Terms&) { return Terms{g.mask(tested)}; }};
  Signature stepping{
      state.hosts, {}, is_elementwise, [&](const Terms& old) { return next_state(g, state, old); }};
  const Function condition = g.function(testing);
  const Function step = g.function(stepping);
  for (dim_t i = 0; i < max_steps; ++i) {
    testing.arguments = stepping.arguments = state.hosts;
    const Host goes_on = g.results_of(condition, testing)[0];
    if (std::ranges::count(goes_on.bits, 1U) == 0) break;
    const Hosts next = g.results_of(step, stepping);
    for (std::size_t k = 0; k < next.size(); ++k)
      state.hosts[k] = naive::where(goes_on, next[k], state.hosts[k]);
  }

  const std::size_t count = state.init.size();
  keep(g, "while_loop",
       fmt::format("auto r = while_loop([&](auto s) {}, [&](auto s) {}, {}, {});",
                   body_code(condition, count, condition.results[0]->code),
                   body_code(step, count, arrays_code(step.results)), arrays_code(state.init),
                   max_steps),
       state.hosts, [condition, step, max_steps, init = state.init](Machine& machine) {
         return while_loop([&](const Arrays& s) { return apply(condition, machine, s)[0]; },
                           [&](const Arrays& s) { return apply(step, machine, s); }, machine(init),
                           max_steps);
       });
}

/// Calls a compiled function on its own results, with a new number each time.
void draw_compile(Generator& g, const Term& variable) {
  const bool is_elementwise = g.one_in(4);
  State state{{variable}, {variable->host}};
  some_more(g, [&] { state.add(g, g.broadcastable(variable->host.shape), false); });
  const std::size_t count = state.init.size();
  const bool is_real = g.one_in(3);
  std::vector<Scalar> numbers;
  std::vector<std::string> codes;
  for (dim_t more = g.below(3); more >= 0; --more) {
    numbers.push_back(is_real ? Scalar(g.pick(std::array{0.5, 0.1, 2.0, 0.0, 1e30}))
                              : Scalar(g.pick(std::array{1, 2, 0, 7, 127})));
    codes.push_back(code_of(numbers.back()));
  }
  const bool moves = g.one_in(2);
  const bool is_lazy = g.one_in(5);

  Signature signature{state.hosts, numbers[0], is_elementwise, [&](const Terms& old) {
                        Terms results = next_state(g, state, old);
                        if (g.one_in(2)) results.push_back(g.expression(g.any_shape()));
                        return results;
                      }};
  const Function function = g.function(signature);
  for (const Scalar k : numbers) {
    signature.arguments = split(state.hosts, count).first;
    signature.number = k;
    state.hosts = g.results_of(function, signature);
  }

  keep(g, "compile",
       fmt::format("auto g = compile([&](auto s, Operand k) {}); auto r = {}; "
                   "for (auto k : {{{}}}) r.resize({}), r = g{}({}, k);",
                   body_code(function, count, arrays_code(function.results)),
                   arrays_code(state.init), fmt::join(codes, ", "), count, is_lazy ? ".lazy" : "",
                   moves ? "std::move(r)" : "r"),
       state.hosts, [=, init = state.init](Machine& machine) {
         const auto compiled = compile([&](const Arrays& s, const Operand& k) {
           Machine inner = machine;
           inner.k = k;
           return apply(function, std::move(inner), s);
         });
         const auto call = [&]<class S>(S&& s, const Operand& k) {
           return is_lazy ? compiled.lazy(std::forward<S>(s), k) : compiled(std::forward<S>(s), k);
         };
         Arrays arrays = machine(init);
         for (const Scalar k : numbers) {
           arrays.resize(count);
           arrays = moves ? call(std::move(arrays), k) : call(arrays, k);
         }
         return arrays;
       });
}

Action loop(std::string_view name, dim_t weight, void (*draw)(Generator&, const Term&)) {
  return {name, weight, [draw](Generator& g, const Term& variable) {
            // A copy, since new variables may move the old ones.
            if (g.nesting() < deepest_nesting) draw(g, Term(variable));
          }};
}

}  // namespace

std::vector<Action> loop_actions() {
  return {loop("scan", 7, draw_scan), loop("while_loop", 4, draw_while_loop),
          loop("compile", 5, draw_compile)};
}

}  // namespace ingot::test::programs
