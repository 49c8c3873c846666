// The statements of random programs: assignments, evaluations and checks.
#include <algorithm>

#include "test/support/check.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/assemble.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

using Change = std::function<void(Machine&, Array&)>;

/// Adds a statement that gives the variable the naive value `host`.
void change(Generator& g, std::string_view name, const std::string& code, Term& variable, Host host,
            const Change& action) {
  g.write(name, code, [action, target = variable->code](Machine& machine) {
    action(machine, machine.variables.at(target));
  });
  variable = named(variable->code, std::move(host));
}

/// An assignment operator, applied to each kind of target.
struct Operator {
  std::string_view symbol;
  /// The function that a compound assignment applies.
  std::string_view function;
  void (*on_array)(Array&, const Operand&);
  void (*on_slice)(Slice&&, const Operand&);
  void (*on_masked)(Masked&&, const Operand&);
};

#define ON(Target, op) [](Target target, const Operand& x) { static_cast<Target>(target) op x; }
#define COMPOUND(op, function) \
  Operator { #op, #function, ON(Array&, op), ON(Slice&&, op), ON(Masked&&, op) }

constexpr Operator plain{"=", "", nullptr, ON(Slice&&, =), ON(Masked&&, =)};
constexpr std::array compound_operators{COMPOUND(+=, add),
                                        COMPOUND(-=, subtract),
                                        COMPOUND(*=, multiply),
                                        COMPOUND(/=, divide),
                                        COMPOUND(%=, remainder),
                                        COMPOUND(&=, bitwise_and),
                                        COMPOUND(|=, bitwise_or),
                                        COMPOUND(^=, bitwise_xor),
                                        COMPOUND(<<=, bitwise_left_shift),
                                        COMPOUND(>>=, bitwise_right_shift)};

/// Whether `old op= x` is allowed, which takes a result of the same kind.
bool allows(const Operator& op, DType old, DType x) {
  if (op.function.empty()) return true;
  const auto all = naive::binary_functions();
  const std::optional<Host> result = std::ranges::find(all, op.function, &naive::Binary::name)
                                         ->model({old, {0}, {}}, {x, {0}, {}});
  const auto kind = [](DType type) {
    return std::tuple(is_complex(type), is_floating(type), is_signed_integer(type));
  };
  return result && kind(result->dtype) == kind(old) && (old != boolean || result->dtype == boolean);
}

enum class Target : std::uint8_t { slice, mask, whole };

void assign(Generator& g, Term& variable, const Operator& wanted, Target target) {
  const Host before = variable->host;
  const DType type = before.dtype;
  const Operator op = allows(wanted, type, type) ? wanted : compound_operators[0];
  const std::vector<Index> indices =
      target == Target::slice ? g.any_slice(before.shape) : std::vector<Index>();
  const Host old = naive::slice(before, indices);
  Term x = g.operand(old.shape, type);
  if (!allows(op, type, x->host.dtype)) x = cast(x->number ? g.leaf(old.shape) : x, type);
  const Host values =
      naive::astype(op.function.empty() ? x->host : naive::apply(op.function, old, x->host), type);
  const AsOperand right{x};
  const auto code = [&](const std::string& left) {
    return fmt::format("{}{} {} {}", variable->code, left, op.symbol, x->code);
  };
  if (target == Target::whole) {
    return change(g, op.symbol, code(""), variable, values,
                  [=](Machine& machine, Array& a) { op.on_array(a, machine(right)); });
  }
  if (target == Target::slice) {
    return change(g, op.symbol, code("(" + code_of(indices) + ")"), variable,
                  naive::assign(before, indices, values), [=](Machine& machine, Array& a) {
                    const Machine::Value value = machine(right);
                    op.on_slice(a.slice(indices), value);
                  });
  }
  const Term mask = g.mask(before.shape);
  change(g, op.function.empty() ? "a(mask) = x" : op.symbol, code("(" + mask->code + ")"), variable,
         naive::where(mask->host, values, before), [=](Machine& machine, Array& a) {
           const Machine::Value value = machine(right);
           op.on_masked(a(machine(mask)), value);
         });
}

/// The rows `chosen` in another order, by way of arrays of other lengths.
Term rearranged(Generator& g, const Term& chosen) {
  const dim_t count = chosen->host.shape[0];
  if (count == 0) return chosen;
  const dim_t cut = g.below(count);
  const dim_t axis = 0;
  switch (g.below(4)) {
    case 0: return CALL(roll, naive::roll(chosen->host, cut, axis), chosen, cut, axis);
    case 1: {
      const Terms parts{sliced(chosen, {{cut, end}}), sliced(chosen, {{0, cut}})};
      return CALL(concat, naive::concat({parts[0]->host, parts[1]->host}, axis), parts);
    }
    case 2: {
      std::vector<PadWidths::Sides> widths(static_cast<std::size_t>(chosen->host.shape.size()));
      widths[0].first = cut;
      const Term padded =
          make_term("pad", fmt::format("pad({}, /* rows before */ {})", chosen->code, cut),
                    naive::pad(chosen->host, widths, "constant", integer(0)->host),
                    [=](Machine& machine) { return pad(machine(chosen), widths); });
      return sliced(padded, {{0, count}});
    }
    default: {
      const Term at = g.indices({count}, -count, count);
      return CALL(take, naive::take(chosen->host, at->host, axis), chosen, at, axis);
    }
  }
}

/// A value for each chosen element: computed from the chosen ones, or any that cannot broadcast.
void assign_list(Generator& g, Term& variable, bool by_place) {
  const Host before = variable->host;
  if (before.shape.empty() || before.size() == 0) return;
  const dim_t spanned = before.shape.size() - g.below(before.shape.size());
  const Shape leading(std::span(before.shape.begin(), before.shape.begin() + spanned));
  Term drawn = g.mask(leading);
  // As many as a row has is the count at which a list could also broadcast.
  if (spanned > 1 && g.one_in(2)) {
    Host row_count{boolean, leading, std::vector<Bits>(drawn->host.bits.size())};
    const dim_t step = 1 + g.below(drawn->host.size() / leading[-1]);
    for (dim_t i = 0; i < leading[-1]; ++i) row_count.bits[static_cast<std::size_t>(i * step)] = 1;
    drawn = stored(row_count, fmt::format("/* {} trues, {} apart */ mask", leading[-1], step));
  }
  const Term mask = g.shared(drawn);
  const Host at = naive::flatnonzero(mask->host);
  const Shape rows = inserted(Shape(std::span(before.shape.begin() + spanned, before.shape.end())),
                              0, mask->host.size());
  const Host old = naive::take(naive::reshape(before, rows), at, 0);
  const bool is_plain = (by_place || at.size() != leading[-1]) && g.one_in(2);
  const Term parent = variable;
  const Term x =
      is_plain ? (is_complex(old.dtype) ? g.expression(old.shape) : g.real_expression(old.shape))
               : rearranged(
                     g, g.shared(make_term(
                            "a(mask)", fmt::format("Array({}({}))", parent->code, mask->code), old,
                            [=](Machine& machine) { return machine(parent)(machine(mask)); })));
  Host positions{i64, old.shape, {}};
  const auto width = static_cast<std::size_t>(before.size() / mask->host.size());
  for (std::size_t i = 0; i < old.bits.size(); ++i)
    positions.bits.push_back(at.bits[i / width] * width + i % width);
  const Host after = naive::put(before, positions, x->host);
  const std::string code =
      by_place ? fmt::format("place({}, {}, {})", variable->code, mask->code, x->code)
               : fmt::format("{}({}) = {}", variable->code, mask->code, x->code);
  change(g, by_place ? "place" : "a(mask) = list", code, variable, after,
         [=](Machine& machine, Array& a) {
           const Array list = machine(x);
           by_place ? place(a, machine(mask), list) : void(a(machine(mask)) = list);
         });
}

void draw_put(Generator& g, Term& variable) {
  const Host before = variable->host;
  if (before.size() == 0) return;
  const dim_t count = g.any_extent(g.style.size);
  const Term at = g.indices({count}, -before.size(), before.size());
  const dim_t given = g.one_in(4) ? 1 + g.below(count + 2) : count;
  const Term x = g.operand({given}, before.dtype);
  change(g, "put", fmt::format("put({}, {}, {})", variable->code, at->code, x->code), variable,
         naive::put(before, at->host, x->host),
         [=](Machine& machine, Array& a) { put(a, machine(at), machine(AsOperand{x})); });
}

void draw_put_along_axis(Generator& g, Term& variable) {
  const Host before = variable->host;
  if (before.size() == 0 || before.shape.empty()) return;
  const dim_t axis = g.below(before.shape.size());
  Shape lines = before.shape;
  lines[axis] = g.extent_beside(without(lines, axis));
  const Term at = g.indices(lines, -before.shape[axis], before.shape[axis]);
  const Term x = g.operand(lines, before.dtype);
  change(g, "put_along_axis",
         fmt::format("put_along_axis({}, {}, {}, {})", variable->code, at->code, x->code, axis),
         variable, naive::put_along_axis(before, at->host, x->host, axis),
         [=](Machine& machine, Array& a) {
           put_along_axis(a, machine(at), machine(AsOperand{x}), axis);
         });
}

void draw_replace(Generator& g, Term& variable) {
  const Term x = g.expression(variable->host.shape);
  change(g, "a = x", variable->code + " = " + x->code, variable, x->host,
         [x](Machine& machine, Array& a) { a = machine(x); });
}

void draw_sibling(Generator& g, Term& variable) {
  const Term value = g.one_in(4) ? variable : g.expression(variable->host.shape);
  g.variables.push_back(g.declare("Array b = x", value));
}

void draw_release(Generator& g, Term& variable) {
  if (g.variables.size() == 1) return;
  g.release(variable);
  g.variables.erase(g.variables.begin() + (&variable - g.variables.data()));
}

Terms with_others(Generator& g, const Term& variable) {
  Terms chosen{variable};
  for (const Term& other : g.variables) {
    if (other != variable && g.one_in(2)) chosen.push_back(other);
  }
  return chosen;
}

void draw_eval(Generator& g, Term& variable) {
  const Terms chosen = with_others(g, variable);
  g.write("eval", fmt::format("eval({})", code_of(chosen)),
          [=](Machine& machine) { eval(machine(chosen)); });
}

void draw_hindered_eval(Generator& g, Term& variable) {
  if (!g.style.streams) return draw_eval(g, variable);
  const Terms chosen = with_others(g, variable);
  const dim_t limit = g.one_in(2) ? 64 + g.below(16 * g.style.size) : 0;
  const dim_t reports = g.pick(std::array{1000, 1000, 1, 2, 3});
  g.write("eval_hindered",
          fmt::format("eval_hindered({}, {}, {})", code_of(chosen), limit, reports),
          [=](Machine& machine) { eval_hindered(machine(chosen), limit, reports); });
}

void draw_explain(Generator& g, Term& variable) {
  g.write("explain", fmt::format("explain({})", variable->code),
          [variable](Machine& machine) { (void)explain(machine(variable)); });
}

void compare(Generator& g, std::string_view reader, const Term& x,
             const std::function<Host(Machine&, const Array&)>& read) {
  g.write(
      reader,
      fmt::format("BOOST_TEST(hash_of({}({})) == {:#018x}U)", reader, x->code, hash_of(x->host)),
      [=](Machine& machine) {
        const Verdict verdict = same_bits(read(machine, machine(x)), x->host);
        if (verdict) return;
        // Each call of `message` makes the text anew.
        const auto text = verdict.message();
        throw std::runtime_error(std::string(text.begin(), text.end()));
      });
}

/// Reads a variable, or an expression that no variable holds.
void draw_read(Generator& g, Term& variable) {
  check(g, g.one_in(2) ? g.expression(variable->host.shape) : variable);
}

void draw_save(Generator& g, Term& variable) {
  if (!g.style.streams) return draw_read(g, variable);
  check_saved(g, g.one_in(2) ? g.expression(variable->host.shape) : variable);
}

}  // namespace

void check(Generator& g, const Term& x) {
  compare(g, "to_host", x, [](Machine& machine, const Array& a) { return machine.route.out(a); });
}

void check_saved(Generator& g, const Term& x) {
  compare(g, "saved_frugally", x, [](Machine&, const Array& a) { return saved_frugally(a); });
}

const std::vector<Action>& actions() {
  static const std::vector<Action> all = [] {
    std::vector<Action> list{
        {"to_host", 6, draw_read, false},
        {"Array b = x", 16, draw_sibling},
        {"a = x", 10, draw_replace},
        {"=", 30, [](Generator& g, Term& a) { assign(g, a, plain, Target::slice); }},
        {"a(mask) = x", 6, [](Generator& g, Term& a) { assign(g, a, plain, Target::mask); }},
        {"a(mask) = list", 6, [](Generator& g, Term& a) { assign_list(g, a, false); }, false},
        {"place", 3, [](Generator& g, Term& a) { assign_list(g, a, true); }, false},
        {"put", 3, draw_put},
        {"put_along_axis", 3, draw_put_along_axis},
        {"eval", 6, draw_eval},
        {"eval_hindered", 5, draw_hindered_eval, false},
        {"explain", 1, draw_explain, false},
        {"saved_frugally", 8, draw_save, false},
        {"", 5, draw_release, false},
        {"", 5, [](Generator& g, Term&) { g.repeat(); }, false}};
    for (const Operator& op : compound_operators) {
      list.push_back(
          {op.symbol, 2, [&op](Generator& g, Term& a) {
             assign(g, a, op,
                    g.pick(std::array{Target::slice, Target::slice, Target::mask, Target::whole}));
           }});
    }
    for (const Action& write : subscript_actions()) list.push_back(write);
    for (const Action& loop : loop_actions()) list.push_back(loop);
    return list;
  }();
  return all;
}

}  // namespace ingot::test::programs
