// The interpreter's nodes: one per instruction, each with a function that computes a block of
// lanes.
#pragma once

#include <cstddef>

#include "jit/ir/executor.hpp"

namespace ingot::interpreter {

/// What the nodes of one call share.
struct Frame {
  const cpu::Call& call;
  std::byte* registers;
  dim_t row = 0;
};

struct Node;

/// Computes `count` lanes, the first of which has the linear index `first`.
using Calc = void (*)(const Node& node, const Frame& frame, dim_t first, dim_t count);

struct Node {
  Calc calc = nullptr;
  /// Byte offsets of registers, each of which holds a block of lanes.
  dim_t out = 0;
  std::array<dim_t, 3> in{};
  std::uint64_t imm = 0;
  const std::uint64_t* table = nullptr;
};

/// The function for any instruction but a control one. `source` is its first operand's type.
Calc calc_for(const ir::Instr& instr, ir::Type source);
/// Copies in[0] to out.
Calc copy_for(ir::Type type);
/// Fills out with the first lane of in[0].
Calc splat_for(ir::Type type);

}  // namespace ingot::interpreter
