// Every pure instruction on every type, with operands that vary by lane, by row or not at all.
#include <fmt/core.h>

#include <boost/test/unit_test.hpp>

#include "jit/ir/print.hpp"
#include "jit/support/integers.hpp"
#include "test/jit/defined.hpp"
#include "test/jit/subject.hpp"

namespace ingot::test {
namespace {

using ir::Builder;
using ir::Op;
using ir::Type;
using ir::Value;
using ir::Values;

// Every pair of special values, then random ones.
Scenario operands_of(Type type) {
  Random random(1);
  std::array<std::vector<Bits>, 3> operands;
  for (const Bits a : special_values(type)) {
    for (const Bits b : special_values(type)) {
      operands[0].push_back(a);
      operands[1].push_back(b);
    }
  }
  Scenario scenario{.lanes = std::ssize(operands[0]) + 601};
  for (auto& values : operands) {
    while (std::ssize(values) < scenario.lanes) values.push_back(random_value(type, random));
    scenario.buffers.emplace_back(natural_storage(type), values);
  }
  return scenario;
}

bool moves_bits(Op op) { return op == Op::neg || op == Op::abs || op == Op::min || op == Op::max; }

Values all_results(Value a, Value b, Value c) {
  Values results;
  for (const Op op : instructions_on(a.type())) {
    const Value result = defined(op, a, b, c);
    results.push_back(moves_bits(op) ? result : observable(result));
  }
  for (const Type to : number_types) {
    results.push_back(observable(defined_convert(a, to)));
    if (bit_width(to) == bit_width(a.type())) results.push_back(bitcast(a, to));
  }
  const Value below = a < b;
  for (const Op op : instructions_on(Type::mask)) {
    results.push_back(observable(binary(op, below, b <= c)));
  }
  results.push_back(select(!below, b, c));
  return results;
}

void check_results(std::string_view label, Type type, const Values& results, Scenario scenario) {
  Builder& b = *results.front().builder;
  for (const Value result : results) {
    const auto buffer = static_cast<int>(scenario.buffers.size());
    b.store(in_row(buffer, result.type(), b.row(), b.index(scenario.lanes)), result);
    scenario.buffers.emplace_back(natural_storage(result.type()), scenario.rows * scenario.lanes);
  }
  Subject(fmt::format("{} {}", label, name_of(type)), b.finish()).check(scenario);
}

Value by_lane(Builder& b, int buffer, Type type) {
  return b.load({buffer, natural_storage(type), b.index(0), b.index(1)});
}

Value by_row(Builder& b, int buffer, Type type) {
  return b.load({buffer, natural_storage(type), b.row(), b.index(0)});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(instructions)

BOOST_AUTO_TEST_CASE(varying_operands) {
  for (const Type type : number_types) {
    Builder b;
    const Values results =
        all_results(by_lane(b, 0, type), by_lane(b, 1, type), by_lane(b, 2, type));
    check_results("varying", type, results, operands_of(type));
  }
}

BOOST_AUTO_TEST_CASE(uniform_operands) {
  for (const Type type : number_types) {
    Builder b;
    Scenario scenario = operands_of(type);
    scenario.rows = std::exchange(scenario.lanes, 1);
    check_results("uniform", type,
                  all_results(by_row(b, 0, type), by_row(b, 1, type), by_row(b, 2, type)),
                  scenario);
  }
}

// Executors have special forms for these, such as shifts by a scalar and division by multiplying.
BOOST_AUTO_TEST_CASE(uniform_second_operand) {
  for (const Type type : number_types) {
    Builder b;
    Scenario scenario = operands_of(type);
    scenario.buffers[0] = scenario.buffers[1];
    scenario.rows = scenario.lanes = std::ssize(special_values(type));
    scenario.arguments = {0xDEADBEEF40490FDB};
    check_results("mixed", type,
                  all_results(by_lane(b, 0, type), by_row(b, 1, type), b.argument(type, 0)),
                  scenario);
  }
}

// An optimiser must keep x + 0, x * 0 and x / 3 as they are.
BOOST_AUTO_TEST_CASE(constant_second_operand) {
  for (const Type type : number_types) {
    Builder b;
    Scenario scenario = operands_of(type);
    scenario.lanes = 101;
    const Value x = by_lane(b, 1, type);
    Values results;
    for (const int number : {0, 1, -1, 3, 16, 40}) {
      const Value k = b.integer(type, number);
      for (const Op op : instructions_on(type)) {
        if (info(op).operands > 1) results.push_back(observable(defined(op, x, k, k)));
      }
    }
    check_results("constant", type, results, scenario);
  }
}

BOOST_AUTO_TEST_CASE(only_fma_fuses) {
  Builder b;
  const Value x = by_lane(b, 0, Type::f32);
  const Value y = by_lane(b, 1, Type::f32);
  b.store({2, ir::Storage::f32, b.index(0), b.index(1)}, x * 7 - y * 7);
  b.store({3, ir::Storage::f32, b.index(0), b.index(1)}, fma(x, 7, -(y * 7)));
  const Elements input(ir::Storage::f32, std::vector<Bits>(9, std::bit_cast<unsigned>(2396747.F)));
  const auto after = Subject("contraction", b.finish())
                         .check({.buffers = {input, input, input, input}, .lanes = 9});
  BOOST_TEST(after[2].get(8) == 0U);
  BOOST_TEST(after[3].get(8) == std::bit_cast<unsigned>(1.F));
}

BOOST_AUTO_TEST_CASE(lookups) {
  Random random(2);
  for (const Type type : number_types) {
    Builder b;
    const Value varying = shr_u(by_lane(b, 0, Type::i32), 1);
    const Value uniform = shr_u(by_row(b, 0, Type::i32), 1);
    Values results;
    for (const int size : {1, 2, 4, 5, 8, 11, 16, 17, 32, 33, 200}) {
      std::vector<Bits> table(as_size(size));
      for (Bits& entry : table) entry = random_value(type, random);
      for (const Value x : {varying, uniform}) {
        results.push_back(b.lookup_bits(type, table, x - div_u(x, size) * size));
      }
    }
    check_results(
        "lookup", type, results,
        {.buffers = {random_elements(ir::Storage::i32, 403, random)}, .rows = 3, .lanes = 403});
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
