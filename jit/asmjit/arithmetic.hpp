// The IR's arithmetic on whole registers, including what AVX2 has no instruction for.
#pragma once

#include "jit/asmjit/machine.hpp"
#include "jit/ir/program.hpp"

namespace ingot::x86 {

constexpr bool is_wide(ir::Type type) { return bit_width(type) == 64; }

/// `bits` in every lane of the type.
Reg splat(Machine& m, ir::Type type, std::uint64_t bits);

/// An instruction on operands of `type`. `known` holds the bits of `b` if it is a constant.
Reg unary(Machine& m, ir::Op op, ir::Type type, Reg a);
Reg binary(Machine& m, ir::Op op, ir::Type type, Reg a, Reg b,
           std::optional<std::uint64_t> known = {});

struct Signs {
  bool negate_product = false;
  bool negate_addend = false;
};

Reg fused(Machine& m, ir::Type type, Signs signs, Reg a, Reg b, Reg c);

/// `mask ? yes : no`. Each lane of a mask is all ones or all zeros, and as wide as the values.
Reg select(Machine& m, Reg mask, Reg yes, Reg no);

}  // namespace ingot::x86
