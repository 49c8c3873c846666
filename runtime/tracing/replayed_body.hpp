// The step of a loop that is replayed, and the launch that replays it.
#pragma once

#include "jit/kernel/backend.hpp"
#include "runtime/graph/body.hpp"

namespace ingot::tracing {

struct ReplayedStep {
  /// A parameter that is another run of its operand's elements at each step.
  struct Slice {
    std::size_t parameter;
    dim_t first;
    dim_t pitch;
  };

  /// It has a parameter for each of the loop's first operands, the carries' first. Those are
  /// followed by a constant for each of the values in `words`, and by the most steps.
  graph::Function function;
  std::vector<std::size_t> words;
  std::vector<Slice> slices;
  /// The values that are stacked, and the next carries: the loop's results, in this order. A value
  /// may be both.
  std::vector<std::size_t> outputs;
  std::vector<std::size_t> next;
  bool reverse;
  /// Whether it stops once the last carry is false.
  bool is_conditional;
};

class ReplayedBody final : public graph::Body {
 public:
  ReplayedBody(std::string_view operation, ReplayedStep own, std::size_t large_outputs);

  double most_work(std::span<const dim_t> sizes,
                   std::span<const std::uint64_t> words) const override;

  const ReplayedStep step;
};

/// Its tables are the operands that have buffers, its scalars the others, and its outputs these
/// results. The body outlives it.
std::unique_ptr<jit::Launch> replay_launch(const ReplayedBody& body,
                                           std::span<const std::size_t> results,
                                           jit::Backend& backend);

}  // namespace ingot::tracing
