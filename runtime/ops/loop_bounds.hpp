// The ranges of a loop's integers, proven by induction, so that a state machine's step needs no
// check.
#pragma once

#include <span>
#include <vector>

#include "runtime/ops/arguments.hpp"

namespace ingot::ops {

/// It follows the traces of one loop's step.
class LoopBounds {
 public:
  /// Before each trace, with its placeholders. They take on what has been learnt.
  void start(std::span<const Array> carries, std::span<const Array> slices = {});

  /// After a trace whose shapes have settled. Gives whether another may need fewer checks, which it
  /// does at most once. Only if the step made a check does this evaluate anything.
  bool learns(std::span<const Array> init, std::span<const Array> next,
              std::span<const Array> xs = {});

 private:
  // The carries, then the slices.
  std::vector<Array> placeholders_;
  std::vector<IntegerLimits> learnt_;
  std::uint64_t earlier_checks_ = 0;
};

}  // namespace ingot::ops
