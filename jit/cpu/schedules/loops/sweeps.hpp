// The routines that run a kernel's loop, whole or in *rounds* of some steps each.
#pragma once

#include "jit/cpu/schedules/states.hpp"

namespace ingot::cpu {

/// What is compiled into such a routine.
struct LoopShape {
  Ports operands;
  /// From `lanes_hint`. A routine for 1 must be given one lane a call, and lane strides of 0.
  int lanes = 0;
  /// Whether a call is one round, which leaves its state in scratch.
  bool in_rounds = false;
  /// Whether a round of one line finds its changing feeds in scratch, where `build_feeds` put them.
  bool is_fed = false;
  bool streaming = false;
  /// How far ahead of the steps, or of the lanes, memory is prefetched.
  dim_t steps_ahead = 0;
  dim_t lanes_ahead = 0;

  bool operator==(const LoopShape&) const = default;
};

/// For `Hints::lanes`, where most calls have so many.
int lanes_hint(dim_t lanes);

/// The fewest lanes that keep a core busy, while each step waits for the one before.
inline constexpr dim_t fewest_lanes = 32;

/// The most steps that so many lanes take in one call: a few milliseconds on the interpreter.
/// Between calls a launch can be stopped, and its routine can move to a faster executor.
dim_t steps_per_round(const jit::Kernel& kernel, dim_t lanes);

/// Roughly the instructions of one step.
dim_t work_per_step(const jit::Kernel& kernel);

/// What a round leaves for the next. For `iterate`, the last is an i32: whether the lane goes on.
Fields round_fields(const jit::Kernel& kernel);

/// The feeds of a recurrence that change from step to step.
struct ChangingFeeds {
  std::vector<std::size_t> numbers;
  /// A mask is kept as an i32.
  Fields fields;
  /// The instructions that they take for each step.
  dim_t work = 0;
};

ChangingFeeds changing_feeds(const jit::Kernel& kernel, const Ports& operands);

/// Lanes are the steps of one line. Ports: the inputs, and the fields of the changing feeds.
Sweep build_feeds(const jit::Kernel& kernel, const Ports& operands);

/// Ports: the operands and the number of steps. A round also has: whether it resumes, whether it is
/// the last, its fields, and any feeds.
Sweep build_recur(const jit::Kernel& kernel, const LoopShape& shape);

/// Ports: the operands. A round also has: the most steps, whether it resumes, and its fields. Every
/// round writes the stores.
Sweep build_iterate(const jit::Kernel& kernel, const LoopShape& shape);

}  // namespace ingot::cpu
