// Conversions between the IR's types. Eight lanes fill one register at 32 bits and two at 64.
#pragma once

#include "jit/asmjit/machine.hpp"
#include "jit/ir/program.hpp"

namespace ingot::x86 {

/// Between types of the same width.
Reg convert(Machine& m, ir::Type from, ir::Type to, Reg a);

/// The low (0) or high (1) four lanes of `a` in a 64-bit type. A mask converts as an integer.
Reg widen(Machine& m, ir::Type from, ir::Type to, Reg a, std::size_t half);
Reg unsigned_to_f64(Machine& m, Reg a, std::size_t half);

/// The lanes of `low` and then of `high` in a 32-bit type.
Reg narrow(Machine& m, ir::Type from, ir::Type to, Reg low, Reg high);

/// For whole f64 numbers below 2^51 in magnitude: lanes whose low 32 bits are the number's.
Reg low_word_of(Machine& m, Reg whole);

}  // namespace ingot::x86
