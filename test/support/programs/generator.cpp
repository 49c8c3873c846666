#include "test/support/programs/generator.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ingot::test::programs {
namespace {

constexpr dim_t deepest_rank = 7;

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
          reducing_operations(), selecting_operations(), product_operations()}) {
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
  const bool is_real = one_in(is_floating(beside) ? 2 : 8);
  DType weak = beside == boolean ? i64 : beside;
  if (is_real && !is_floating(weak)) weak = f64;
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

Term Generator::operand(const Shape& shape, DType beside) {
  return one_in(5) ? number(beside) : expression(broadcastable(shape));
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
  Term a = expression(shape);
  if (a->host.dtype == boolean) return a;
  return combined("greater", a, one_in(2) ? leaf(broadcastable(shape)) : number(a->host.dtype));
}

Term Generator::leaf(const Shape& shape) {
  const dim_t count = std::ssize(variables);
  const dim_t age = choose(count + 1, count == 0 || dice.one_in(5) ? 0 : dice.between(1, count));
  if (age > 0) {
    const Term variable = variables[static_cast<std::size_t>(count - age)];
    if (variable->host.size() >= count_of(shape)) return window(variable, shape);
  }
  static const Operations sources = source_operations();
  const dim_t file = std::ranges::find(sources, "in_file", &Operation::name) - sources.begin();
  const dim_t source =
      choose(std::ssize(sources), streams_ && !dice.one_in(4) ? file : weighted(dice, sources));
  return sources[static_cast<std::size_t>(source)].draw(*this, shape);
}

Term Generator::attempt(const Shape& shape) {
  const Operations& all = operations();
  const bool goes_on = depth_left_ > 0 && budget_ > 0;
  const dim_t place = choose(1 + std::ssize(all), goes_on ? 1 + weighted(dice, all) : 0);
  if (place == 0 || shape.size() > deepest_rank) return leaf(shape);
  --budget_;
  --depth_left_;
  Term result = all[static_cast<std::size_t>(place - 1)].draw(*this, shape);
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
  const dim_t place = choose(1 + std::ssize(all),
                             variables.empty() || dice.one_in(8) ? 0 : 1 + weighted(dice, all));
  depth_left_ = dice.below(4);
  if (place == 0 || variables.empty()) {
    const Shape shape = any_shape();
    open_part();
    const Term value = attempt(shape);
    close_part();
    variables.push_back(declare("", value));
  } else {
    --budget_;
    const auto age = static_cast<std::size_t>(below(std::ssize(variables)));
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

Program Generator::program() {
  usual_type_ = pick(std::array{f32, f32, f32, f32, f64, f64, i32, i64, f16, bf16, u8, i16});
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
