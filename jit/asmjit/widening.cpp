#include "jit/asmjit/widening.hpp"

#include <algorithm>

#include "jit/asmjit/trip.hpp"

namespace ingot::x86 {
namespace {

// AVX512F has each of these, with the operands that it has in AVX2.
constexpr std::array lanewise_opcodes{
    kIdVmovups,   kIdVbroadcastss, kIdVbroadcastsd, kIdVpmovsxbd, kIdVpmovzxbd, kIdVpmovsxwd,
    kIdVpmovzxwd, kIdVaddps,       kIdVaddpd,       kIdVsubps,    kIdVsubpd,    kIdVmulps,
    kIdVmulpd,    kIdVpaddd,       kIdVpmulld,      kIdVpslld,    kIdVcvtdq2ps};

bool treats_lanes_alike(const Listing& listing, const Instruction& instruction) {
  bool has_vector = false;
  bool has_equal_lanes = true;
  const auto look_at = [&](Reg reg) {
    const Register& value = listing.registers[reg];
    has_vector = has_vector || value.bank == Bank::vector;
    if (!value.pooled) return;
    const auto words = listing.pool.begin() + *value.pooled / 4;
    has_equal_lanes = has_equal_lanes && std::equal(words + 2, words + vector_bytes / 4, words);
  };
  instruction.for_each_input(look_at);
  if (instruction.out != no_reg) look_at(instruction.out);
  if (!has_vector) return true;
  return has_equal_lanes && instruction.xmm == xmm_none &&
         (instruction.kind == InstructionKind::move || instruction.kind == InstructionKind::fused ||
          std::ranges::count(lanewise_opcodes, instruction.opcode) != 0);
}

}  // namespace

bool is_worth_widening(const ir::Program& routine) {
  return routine.hints.register_tile && routine.hints.lanes >= 2 * int{group_lanes} &&
         __builtin_cpu_supports("avx512f");
}

bool is_lanewise(const Listing& listing) {
  return std::ranges::all_of(listing.code, [&](const Instruction& instruction) {
    return !instruction.is_wide || treats_lanes_alike(listing, instruction);
  });
}

}  // namespace ingot::x86
