#include "jit/asmjit/simplify.hpp"

#include <algorithm>
#include <numeric>

namespace ingot::x86 {
namespace {

// Returns the position of each register's last use in the code that remains, or 0 if it has none.
std::vector<std::size_t> remove_unused(Listing& listing) {
  auto& code = listing.code;
  std::vector<std::size_t> last_use(listing.registers.size());
  std::size_t first_kept = code.size();
  for (std::size_t at = code.size(); at-- > 0;) {
    const Reg out = code[at].out;
    if (out != no_reg && last_use[out] == 0 && !listing.registers[out].variable) continue;
    code[--first_kept] = code[at];
    code[first_kept].for_each_input(
        [&](Reg reg) { last_use[reg] = std::max(last_use[reg], first_kept); });
  }
  code.erase(code.begin(), code.begin() + static_cast<std::ptrdiff_t>(first_kept));
  for (std::size_t& position : last_use) position -= std::min(position, first_kept);
  return last_use;
}

// A value that only ends up in a variable can be computed there, if the variable is idle meanwhile.
std::vector<Reg> coalesce(const Listing& listing, const std::vector<std::size_t>& last_use) {
  struct Touch {
    std::size_t position = 0;
    std::size_t block = ~std::size_t{0};
  };
  std::vector<Reg> names(listing.registers.size());
  std::iota(names.begin(), names.end(), Reg{0});
  std::vector<Touch> written(names.size());
  std::vector<std::size_t> touched(names.size());
  std::vector<std::size_t> blocks{0};
  for (std::size_t at = 0; at < listing.code.size(); ++at) {
    const Instruction& instruction = listing.code[at];
    const InstructionKind kind = instruction.kind;
    if (kind == InstructionKind::begin_loop || kind == InstructionKind::begin_branch)
      blocks.push_back(at);
    if (kind == InstructionKind::end_block) blocks.pop_back();
    const Reg out = instruction.out;
    if (kind == InstructionKind::move && listing.registers[out].variable) {
      const Reg value = instruction.in[0];
      if (!listing.registers[value].variable && last_use[value] == at &&
          written[value].block == blocks.back() && touched[out] <= written[value].position) {
        names[value] = out;
      }
    }
    instruction.for_each_input([&](Reg reg) { touched[reg] = at; });
    if (out == no_reg) continue;
    touched[out] = at;
    written[out] = {at, blocks.back()};
  }
  return names;
}

}  // namespace

void simplify(Listing& listing) {
  const std::vector<Reg> names = coalesce(listing, remove_unused(listing));
  for (Instruction& instruction : listing.code) {
    auto& [a, b, c] = instruction.in;
    Memory& memory = instruction.memory;
    for (Reg* reg : {&instruction.out, &a, &b, &c, &memory.base, &memory.index}) {
      if (*reg != no_reg) *reg = names[*reg];
    }
  }
}

}  // namespace ingot::x86
