#include "jit/ir/tidy.hpp"

#include <algorithm>

namespace ingot::ir {
namespace {

std::vector<bool> find_live(const Program& program) {
  const auto& code = program.code;
  // Besides its operands, an instruction keeps alive the parts of its block that give it meaning.
  std::vector<std::array<Id, 2>> partners(code.size(), {no_id, no_id});
  std::vector<Id> pending = program.results;
  std::vector<Id> open;
  for (Id id = 0; id < code.size(); ++id) {
    const Op op = code[id].op;
    const bool has_effect = op == Op::store || op == Op::prefetch;
    const bool opens = op == Op::loop || op == Op::region;
    if (has_effect) pending.push_back(id);
    if ((has_effect || opens || op == Op::carry) && !open.empty()) partners[id][0] = open.back();
    if (op == Op::next || op == Op::end) partners[code[id].in[0]][1] = id;
    if (opens) open.push_back(id);
    if (op == Op::end) open.pop_back();
  }
  std::vector<bool> live(code.size());
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    if (id == no_id || live[id]) continue;
    live[id] = true;
    pending.insert(pending.end(), code[id].in.begin(), code[id].in.end());
    pending.insert(pending.end(), partners[id].begin(), partners[id].end());
  }
  return live;
}

}  // namespace

void tidy(Program& program) {
  const std::vector<bool> live = find_live(program);
  std::vector<Id> moved(program.code.size(), no_id);
  std::vector<Instr> code;
  const auto keep = [&](Rate section) {
    for (Id id = 0; id < program.code.size(); ++id) {
      Instr instr = program.code[id];
      if (!live[id] || std::min(instr.rate, Rate::step) != section) continue;
      for (Id& operand : instr.in) {
        if (operand != no_id) operand = moved[operand];
      }
      moved[id] = static_cast<Id>(code.size());
      code.push_back(instr);
    }
    return static_cast<Id>(code.size());
  };
  program.row_start = keep(Rate::call);
  program.lane_start = keep(Rate::row);
  keep(Rate::step);
  program.code = std::move(code);
  for (Id& result : program.results) result = moved[result];
}

}  // namespace ingot::ir
