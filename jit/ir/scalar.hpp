// Routines whose lanes cannot differ, for which executors write scalar code.
#pragma once

#include <optional>

#include "jit/ir/program.hpp"

namespace ingot::ir {

/// If the routine expects one lane, never asks which it is and has only strides of 0: a copy in
/// which every instruction is uniform, even stores and blocks. One run of that serves all lanes.
std::optional<Program> as_scalar(const Program& routine);

/// Whether it is such a copy.
bool is_scalar(const Program& routine);

/// If the instruction is `a - a / b * b`, that division, which gives its remainder for nothing.
const Instr* division_with_remainder(const Program& routine, const Instr& instr);

}  // namespace ingot::ir
