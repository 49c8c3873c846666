// A fused kernel before its operations are expanded into IR. It is cheap to build and to compare,
// so it is the key under which kernels are cached.
#pragma once

#include <memory>
#include <vector>

#include "jit/kernel/kernel.hpp"
#include "runtime/graph/operation.hpp"

namespace ingot::plan {

struct Term {
  enum class Kind : std::uint8_t {
    input,      // the next input, an element in memory
    index,      // the next input, a position
    scalar,     // scalar `slot`, converted from `source`
    operation,  // of the operands, and of table `slot`, of type `source`, if it has one
    gather,     // table `slot` at the operand
    clamp,      // the first operand, kept within [0, the second]
    // The first operand's coordinates times strides, plus an offset. The other operands are that
    // offset, then (extent, stride) for each axis from the last.
    unravel,
  };

  Kind kind;
  DType dtype;
  DType source{};
  int slot = 0;
  const graph::Operation* operation = nullptr;
  std::vector<std::size_t> operands;
};

/// A reduction or scan of some terms.
struct Accumulated {
  const graph::Reduction* reduction;
  DType result;
  int word;
  std::vector<std::size_t> operands;
};

struct Formula {
  jit::Pattern pattern = jit::Pattern::map;
  /// Operands come before the terms that use them.
  std::vector<Term> terms;
  std::vector<std::size_t> stores;
  std::vector<Accumulated> accumulated;
  /// For the patterns that write where their data says.
  std::vector<std::size_t> feeds;
  int scalars = 0;
  int tables = 0;
};

/// The formula's kernel, expanded unless the cache has it.
std::shared_ptr<const jit::Kernel> kernel_of(const Formula& formula);

}  // namespace ingot::plan
