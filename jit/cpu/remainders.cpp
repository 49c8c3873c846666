#include "jit/cpu/remainders.hpp"

#include <algorithm>

#include "jit/ir/arithmetic.hpp"
#include "jit/ir/substitute.hpp"
#include "jit/math/division.hpp"

namespace ingot::cpu {
namespace {

using ir::Id;
using ir::Instr;
using ir::Op;
using ir::Type;
using ir::Value;

struct Remainder {
  Id dividend;
  Id divisor;
  bool is_signed;
};

// Each `a - q * b` is a candidate. Value numbering tells whether it is what `%` expands into.
std::map<Id, Remainder> find_remainders(const ir::Program& routine) {
  const std::vector<Instr>& code = routine.code;
  // Without its blocks, all of a routine's values are in scope.
  ir::Program flat = routine;
  for (Id id = 0; id < code.size(); ++id) {
    Instr& instr = flat.code[id];
    flat.results.push_back(id);
    if (info(instr.op).rule != ir::Rule::control) continue;
    instr = {.op = Op::param, .type = instr.type, .imm = flat.params.size()};
    flat.params.push_back(instr.type);
  }
  ir::Builder b;
  const ir::Values values = b.call(flat, b.params(flat.params));

  std::map<Id, Remainder> found;
  for (Id candidate = 0; candidate < code.size(); ++candidate) {
    const Instr& instr = code[candidate];
    if (instr.op != Op::sub || !is_integer(instr.type) || instr.uniform()) continue;
    if (code[instr.in[1]].op != Op::mul) continue;
    const Id factor = code[instr.in[1]].in[1];
    if (code[factor].rate > ir::Rate::row) continue;
    const Id divisor = code[factor].op == Op::select ? code[factor].in[2] : factor;
    for (const DType dtype : {i64, u64, i32, u32, i16, u16, u8}) {
      if ((size_of(dtype) == 8) != (instr.type == Type::i64)) continue;
      const Id number =
          math::divide_flooring(values[instr.in[0]], values[divisor], dtype).remainder.id;
      const auto same =
          std::ranges::find(values.begin() + candidate, values.end(), number, &Value::id);
      if (same == values.end()) continue;
      found[static_cast<Id>(same - values.begin())] = {instr.in[0], divisor,
                                                       !is_unsigned_integer(dtype)};
    }
  }
  return found;
}

// Most remainders are of natural numbers, and should not wait for their signs to be dealt with.
Value divided(Value a, Value b, bool is_signed) {
  const Value natural = math::divide_truncating(a, b, true).remainder;
  if (!is_signed) return natural;
  return a.builder->when((a | b) < 0, natural, [&] {
    const Value rest = math::divide_truncating(a, b, false).remainder;
    const Value sign = select(b < 0, -1, constant(b, 0));
    return select((rest ^ sign) < sign, rest + b, rest);
  });
}

// A sum of residues is below twice the divisor, so it seldom needs a division.
ir::Program remainder_function(Type type, bool is_signed, bool is_sum) {
  ir::Builder builder;
  const Value a = builder.param(type);
  const Value b = builder.param(type);
  const Value positive = b > 0;
  const Value has_one_bit = positive & ((b & (b - 1)) == 0);
  const auto any_remainder = [&] {
    return builder.when(!has_one_bit, a & (b - 1), [&] { return divided(a, b, is_signed); });
  };
  if (!is_sum) return builder.finish({any_remainder()});
  const Value bound = select(positive & !has_one_bit & (b + b > 0), b + b, 0);
  return builder.finish({builder.when(!less_u(a, bound), select(a < b, a, a - b), any_remainder)});
}

}  // namespace

ir::Program with_quick_remainders(ir::Program routine) {
  const std::vector<Instr>& code = routine.code;
  const auto divides = [](const Instr& instr) {
    return instr.op == Op::div || instr.op == Op::div_u;
  };
  if (routine.hints.lanes != 1 || std::ranges::none_of(code, divides)) return routine;
  const std::map<Id, Remainder> remainders = find_remainders(routine);
  const auto is_residue = [&](Id id) {
    return code[id].op == Op::carry || remainders.contains(id);
  };
  std::map<Id, ir::Substitute> substitutes;
  for (const auto& [id, remainder] : remainders) {
    const Instr* sum = &code[remainder.dividend];
    // A narrow sum has been wrapped.
    if (sum->op == Op::bit_and) sum = &code[sum->in[0]];
    const bool is_sum = sum->op == Op::add && (is_residue(sum->in[0]) || is_residue(sum->in[1]));
    substitutes[id] = {remainder_function(code[id].type, remainder.is_signed, is_sum),
                       {remainder.dividend, remainder.divisor}};
  }
  return substituted(std::move(routine), substitutes);
}

}  // namespace ingot::cpu
