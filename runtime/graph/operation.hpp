// The one description of an element-wise operation, a reduction or a scan.
#pragma once

#include <span>
#include <string_view>

#include "jit/ir/builder.hpp"

namespace ingot::jit {
struct Accumulator;
}

namespace ingot::graph {

/// What an operation does with the bits of a NaN.
enum class NanBits : std::uint8_t {
  /// It computes: a NaN result is the canonical one. Results are also narrowed to the node's type.
  computes,
  /// It only moves its operands' bits, so a payload survives.
  moves,
  /// Like `moves`, but a NaN's sign or payload can also decide a result that is not NaN.
  inspects,
};

/// What an operation is given to emit IR for one element. Values are held as formats.hpp says.
struct Emission {
  std::span<const ir::Value> in;
  std::span<const DType> in_dtypes;
  DType dtype;  // of the result
  /// For an operation with a table: the buffer to `gather` from, and its type.
  int table = -1;
  DType table_dtype{};

  ir::Value operator[](std::size_t i) const { return in[i]; }
  ir::Builder& builder() const { return *in[0].builder; }
};

/// An element-wise operation. Its address is its identity, so each is a constant with static
/// storage.
struct Operation {
  std::string_view name;
  ir::Value (*emit)(const Emission&);
  /// Roughly its number of instructions, which tells the planner whether to compute it twice.
  int cost = 1;
  NanBits nan_bits = NanBits::computes;
  /// Whether the last operand is stored whole and read by `gather`, instead of being in `in`.
  bool has_table = false;
  /// Whether a computed result is already a value of the node's type.
  bool needs_no_narrowing = false;
  /// Whether its result for complex operands has the type of their parts.
  bool gives_real = false;
  /// What stands for it if an operand is complex, which may be itself. Null if that has no meaning.
  const Operation* complex = nullptr;
};

/// What a reduction or scan is specialised on.
struct Accumulation {
  DType input;
  DType result;
  /// The kernel's scalar that holds the node's `word`.
  int word;
};

/// A reduction or scan, identified by its address.
struct Reduction {
  std::string_view name;
  jit::Accumulator (*make)(const Accumulation&);
};

}  // namespace ingot::graph
