// How a routine's lanes are spread over a processor's vector registers.
#pragma once

#include <vector>

#include "jit/llvm/narrowing.hpp"

namespace ingot::orc {

/// What the generator knows of a processor. The defaults suit any that LLVM supports.
struct Target {
  int register_bits = 128;
  int registers = 32;
  /// Masks have registers of their own, and gathers and masked accesses of any size are fast.
  bool predicates = false;
  /// Masked loads and stores of 32 and 64 bits exist.
  bool masked_accesses = false;
  /// Vectors of i64 convert to and from f64 in one instruction.
  bool wide_conversions = true;
  /// And to f32. Where they do not, LLVM may go through f64, and so round twice.
  bool narrowing_conversions = false;
  /// The x86 intrinsics for registers of this width may be used.
  bool x86 = false;
  /// Additions and multiplications run on different ports.
  bool separate_adders = false;
};

struct VectorLayout {
  /// The width that most values have: 32 or 64, or that of the narrowing.
  int lane_bits = 32;
  Narrowing narrowing;
  /// The lanes in one vector.
  int lanes = 1;
  /// The vectors that one trip of the main loop computes side by side.
  int vectors = 1;
  /// Where each stage of a long body starts, but for the first. A trip of the main loop takes each
  /// stage for another vector, so that a unit which one of them leaves idle has work from the
  /// others.
  std::vector<ir::Id> stages;
  /// The unroll factor of the innermost loops. A *round* is one unrolled iteration.
  int steps = 1;
  /// Whether each step of that loop takes the vectors one after another, to need fewer registers.
  bool in_turns = false;
  /// By instruction: the loads and stores whose lanes are far apart while that loop's steps are
  /// adjacent. They move 16 bytes of each lane at once, and are transposed in registers. These
  /// have 1, or 2 for the first half of a pair, which takes the second along. All others have 0.
  std::vector<int> transposed;
  /// Whether the transposed store waits for all the steps of a round, which fill a cache line.
  bool streams_lines = false;
  /// Whether the body is small enough to be worth a third copy, for single whole vectors.
  bool compact = false;
  /// Whether it is worth a register to keep spilled vectors from straddling cache lines.
  bool aligns_spills = false;
  /// Whether a tail's missing lanes may load zeros, since the routine only computes with reals.
  bool fills_with_zeros = false;
  /// By instruction: the additions and subtractions to issue as a fused multiply-add by 1.
  std::vector<bool> on_multiplier;
};

/// How many steps one transposed access covers.
constexpr int steps_per_transpose(ir::Storage storage) {
  return static_cast<int>(16 / size_of(storage));
}

VectorLayout choose_layout(const ir::Program& routine, const Target& target);

}  // namespace ingot::orc
