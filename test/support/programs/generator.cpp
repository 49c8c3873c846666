#include "test/support/programs/generator.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ingot::test::programs {
namespace {

constexpr dim_t deepest_rank = 7;

DType weak_type(DType beside, bool is_real) {
  if (is_floating(real_type(beside))) return real_type(beside);
  return is_real ? f64 : beside == boolean ? i64 : beside;
}

/// The place of an operation. A loop that is one kernel may also read tables.
dim_t proposal(Dice& dice, bool is_elementwise) {
  const Operations& all = operations();
  // These are the first of all.
  static const Operations elementwise = elementwise_operations();
  if (!is_elementwise || dice.one_in(40)) return weighted(dice, all);
  if (!dice.one_in(15)) return weighted(dice, elementwise);
  const std::string_view name = dice.one_in(3) ? "searchsorted" : "take";
  return std::ranges::find(all, name, &Operation::name) - all.begin();
}

std::string text_of(const Function& function) {
  std::string text;
  for (const Statement& statement : function.statements) text += statement.code + "; ";
  return text + code_of(function.results);
}

Term number_term(Scalar number, Host host) {
  return std::make_shared<const Expression>(
      Expression{"", code_of(number), std::move(host), {}, number});
}

}  // namespace

const Operations& operations() {
  static const Operations all = [] {
    Operations list;
    for (const Operations& group :
         {elementwise_operations(), view_operations(), assembling_operations(),
          reducing_operations(), selecting_operations(), grouping_operations(),
          subscript_operations(), product_operations(), sorting_operations(), quantile_operations(),
          transform_operations()}) {
      list.insert(list.end(), group.begin(), group.end());
    }
    return list;
  }();
  return all;
}

Term integer(dim_t value) {
  return number_term(value, host_of(i64, {}, {static_cast<long double>(value)}));
}

Term named(const std::string& name, Host host) {
  return make_term("", name, std::move(host),
                   [name](Machine& machine) { return machine.variables.at(name); });
}

DType Generator::any_type() {
  const dim_t other = choose(1 + std::ssize(all_types),
                             dice.one_in(5) ? dice.between(1, std::ssize(all_types)) : 0);
  return other == 0 ? usual_type_ : all_types[static_cast<std::size_t>(other - 1)];
}

Term Generator::number(DType beside) {
  if (is_complex(beside) && one_in(2)) {
    const auto part = [&] { return static_cast<double>(number(real_type(beside))->host.value(0)); };
    const std::complex<double> z{part(), part()};
    return number_term(z, complex_host(beside, {}, {z}));
  }
  const bool is_real = one_in(is_floating(beside) ? 2 : 8);
  const DType weak = weak_type(beside, is_real);
  long double value = static_cast<long double>(between(1, 4) % 4);
  if (one_in(2)) {
    const Host special = special_values(is_real             ? pick(floating_types)
                                        : is_floating(weak) ? i32
                                                            : weak);
    value = special.value(below(special.size()));
  }
  Host host = host_of(weak, {}, {value});
  if (is_real) {
    return number_term(std::isnan(value) ? not_a_number : static_cast<double>(value), host);
  }
  return value < 0 ? number_term(static_cast<dim_t>(value), host)
                   : number_term(static_cast<std::uint64_t>(value), host);
}

Term Generator::passed_number(DType beside) {
  const Scalar k = *scope_.number;
  const DType weak = weak_type(beside, is_floating(k.dtype()));
  return std::make_shared<const Expression>(
      Expression{"", "k", host_of(weak, {}, {decode(k.dtype(), k.bits())}), {}, k});
}

Term Generator::operand(const Shape& shape, DType beside) {
  if (scope_.number && one_in(3)) return passed_number(beside);
  if (one_in(5)) return number(beside);
  const Term a = expression(broadcastable(shape));
  return is_complex(beside) ? a : made_real(a);
}

Term Generator::made_real(const Term& a) {
  // Recorded either way, so that the later draws stay in place if `a` is shrunk to a real.
  const dim_t way = choose(3, is_complex(a->host.dtype) ? dice.below(3) : 0);
  if (!is_complex(a->host.dtype)) return a;
  return way == 2 ? CALL(abs, inexact, a) : part_of(a, way == 1);
}

Term Generator::indices(const Shape& shape, dim_t low, dim_t high) {
  if (one_in(2)) low = 0;
  if (one_in(3)) {
    const Term wrapped = combined("remainder", cast(expression(shape), i64), integer(high - low));
    return low == 0 ? wrapped : combined("add", wrapped, integer(low));
  }
  const DType type = pick(std::array{i64, i64, i64, i32, i32, i16, i8, u8, u16, u32, u64});
  const auto seed = static_cast<std::uint64_t>(below(1000));
  return stored(
      uniform_data(type, shape, seed, static_cast<double>(low), static_cast<double>(high)),
      fmt::format("uniform_data({}, {}, {}, {}, {})", code_of(type), code_of(shape), seed, low,
                  high));
}

Term Generator::mask(const Shape& shape) {
  Term a = real_expression(shape);
  if (a->host.dtype == boolean) return a;
  return combined("greater", a,
                  one_in(2) ? made_real(leaf(broadcastable(shape))) : number(a->host.dtype));
}

Term Generator::leaf(const Shape& shape) {
  const dim_t count = std::ssize(variables);
  const dim_t locals = count - scope_.first_local;
  const dim_t oldest = nesting() > 0 && locals > 0 && !dice.one_in(5) ? locals : count;
  const dim_t age = choose(count + 1, count == 0 || dice.one_in(5) ? 0 : dice.between(1, oldest));
  if (age > 0) {
    Term variable = variables[static_cast<std::size_t>(count - age)];
    if (!scope_.is_elementwise || count - age < scope_.first_local || one_in(12)) {
      if (variable->host.size() >= count_of(shape)) return window(variable, shape);
    } else if (variable->host.shape == shape) {
      return variable;
    } else if (broadcasts(variable->host.shape, shape)) {
      return CALL(broadcast_to, naive::broadcast_to(variable->host, shape), variable, shape);
    }
  }
  static const Operations sources = source_operations();
  const dim_t file = std::ranges::find(sources, "in_file", &Operation::name) - sources.begin();
  const dim_t source =
      choose(std::ssize(sources), streams_ && !dice.one_in(4) ? file : weighted(dice, sources));
  return sources[static_cast<std::size_t>(source)].draw(*this, shape);
}

Term Generator::untraced(const Operation& operation, const Shape& shape) {
  const Terms visible = variables;
  const Scope outer = std::exchange(scope_, {});
  variables.resize(static_cast<std::size_t>(outer.first_traced));
  Term result = operation.draw(*this, shape);
  // In its own buffer, since a statement holds a reference to one of them.
  variables.insert(variables.end(), visible.begin() + outer.first_traced, visible.end());
  scope_ = outer;
  return result;
}

Term Generator::attempt(const Shape& shape) {
  const Operations& all = operations();
  const bool goes_on = depth_left_ > 0 && budget_ > 0;
  const dim_t place =
      choose(1 + std::ssize(all), goes_on ? 1 + proposal(dice, scope_.is_elementwise) : 0);
  if (place == 0 || shape.size() > deepest_rank) return leaf(shape);
  --budget_;
  --depth_left_;
  const Operation& operation = all[static_cast<std::size_t>(place - 1)];
  Term result = nesting() > 0 && !operation.is_traceable ? untraced(operation, shape)
                                                         : operation.draw(*this, shape);
  ++depth_left_;
  return result;
}

Term Generator::expression(const Shape& shape) {
  open_part();
  Term result = attempt(shape);
  if (result->host.shape != shape) result = fit(result, shape);
  close_part();
  return result;
}

Term Generator::shared(const Term& a) {
  if (a->operation.empty()) return a;
  return temporaries_.emplace_back(declare("", a));
}

void Generator::write(std::string_view name, std::string code, std::function<void(Machine&)> run) {
  statements_.push_back({std::move(code), [name, run = std::move(run)](Machine& machine) {
                           run(machine);
                           if (machine.route.watch && !name.empty()) machine.route.watch(name, {});
                         }});
}

Term Generator::declare(std::string_view name, const Term& value) {
  const std::string variable = fmt::format("v{}", declared_++);
  write(name, fmt::format("Array {} = {}", variable, value->code),
        [=](Machine& machine) { machine.variables.emplace(variable, machine(value)); });
  return named(variable, value->host);
}

void Generator::release(const Term& variable) {
  write("", variable->code + " = Array()",
        [name = variable->code](Machine& machine) { machine.variables.at(name) = Array(); });
}

void Generator::statement() {
  const std::vector<Action>& all = actions();
  const dim_t locals = std::ssize(variables) - scope_.first_local;
  const dim_t place =
      choose(1 + std::ssize(all), locals == 0 || dice.one_in(8) ? 0 : 1 + weighted(dice, all));
  depth_left_ = dice.below(4);
  if (place == 0 || locals == 0 ||
      (nesting() > 0 && !all[static_cast<std::size_t>(place - 1)].is_traceable)) {
    const Shape shape = any_shape();
    open_part();
    const Term value = attempt(shape);
    close_part();
    variables.push_back(declare("", value));
  } else {
    --budget_;
    const auto age = static_cast<std::size_t>(below(locals));
    all[static_cast<std::size_t>(place - 1)].draw(*this, variables[variables.size() - 1 - age]);
  }
  for (const Term& temporary : std::exchange(temporaries_, {})) release(temporary);
}

void Generator::repeat() {
  // Long enough, where the budget allows, for a variable's graph to be cut.
  const dim_t rounds = 1 + choose(60, dice.below(budget_ > 8 && dice.one_in(3) ? 60 : 3));
  const Choices script = std::exchange(latest_, {});
  if (script.draws.empty()) return;
  Chooser& self = *this;
  const Chooser outer = self;
  for (dim_t round = 0; round < rounds; ++round) {
    self = Chooser(script);
    statement();
  }
  self = outer;
}

Function Generator::draw_function(const Signature& signature) {
  const dim_t count = std::ssize(variables);
  const Scope outer = scope_;
  scope_ = {outer.nesting + 1, outer.nesting > 0 ? outer.first_traced : count, count,
            signature.number ? signature.number : outer.number, signature.is_elementwise};
  // The statement that is being drawn holds a reference into the old buffer.
  Terms outer_variables = std::exchange(variables, Terms(variables));
  Terms outer_temporaries = std::exchange(temporaries_, {});
  std::vector<Statement> outer_statements = std::exchange(statements_, {});
  const dim_t outer_budget = std::exchange(budget_, dice.between(2, 8));
  const dim_t outer_depth = depth_left_;

  Function drawn;
  drawn.first_name = declared_;
  for (const Host& host : signature.arguments)
    variables.push_back(named(fmt::format("v{}", declared_++), host));
  drawn.parameters.assign(variables.begin() + count, variables.end());
  open_part();
  while (has_part(!signature.is_elementwise && budget_ > 0 && !dice.one_in(3))) {
    open_part();
    statement();
    close_part();
  }
  close_part();
  budget_ = dice.between(2, 8);
  depth_left_ = dice.between(1, 3);
  const auto first = variables.begin() + count;
  drawn.results = signature.results(Terms(first, first + std::ssize(drawn.parameters)));
  drawn.choices = recorded();

  drawn.statements = std::exchange(statements_, std::move(outer_statements));
  temporaries_ = std::move(outer_temporaries);
  variables = std::move(outer_variables);
  budget_ = outer_budget;
  depth_left_ = outer_depth;
  scope_ = outer;
  return drawn;
}

Function Generator::function(const Signature& signature) {
  open_part();
  Function drawn = draw_function(signature);
  close_part();
  budget_ -= 2;
  return drawn;
}

std::vector<Host> Generator::results_of(const Function& drawn, const Signature& signature) {
  Chooser& self = *this;
  Chooser outer = std::exchange(self, Chooser(drawn.choices));
  const int declared = std::exchange(declared_, drawn.first_name);
  const Function again = draw_function(signature);
  declared_ = declared;
  self = std::move(outer);
  if (text_of(again) != text_of(drawn))
    throw std::logic_error("the data changed a traced function: " + text_of(drawn));
  return hosts_of(again.results);
}

Program Generator::program() {
  usual_type_ =
      pick(std::array{f32, f32, f32, f32, f64, f64, i32, i64, f16, bf16, u8, i16, c64, c128});
  const int count = pick(std::array{1, 2, 3, 7});
  write("", fmt::format("set_threads({})", count), [count](Machine&) { set_threads(count); });
  streams_ = style.streams && one_in(8);
  const bool evaluates_together = !streams_ && one_in(2);
  while (has_part(budget_ > 0)) {
    open_part();
    statement();
    latest_ = recorded();
    close_part();
  }
  if (evaluates_together && variables.size() > 1) {
    write("", fmt::format("eval({})", code_of(variables)),
          [all = variables](Machine& machine) { eval(machine(all)); });
  }
  // Newest first, so that older values are still pending when they are read.
  for (; !variables.empty(); variables.pop_back()) {
    (streams_ ? check_saved : check)(*this, variables.back());
    if (variables.size() > 1) release(variables.back());
  }
  return {style, recorded(), std::move(statements_)};
}

}  // namespace ingot::test::programs
