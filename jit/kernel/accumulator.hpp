// One reduction or scan as functions that emit IR, and how several become one kernel's reducer.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "jit/ir/builder.hpp"
#include "jit/kernel/reducer.hpp"

namespace ingot::jit {

/// The parts mean what they do in reducer.hpp.
struct Accumulator {
  using Values = ir::Values;
  using Merge = std::function<Values(const Values&, const Values&)>;

  struct UpdateInput {
    Values state;
    Values context;
    Values feeds;
    ir::Value position;
  };

  struct Block {
    Values state;
    Values context;
    ir::Value first;
    ir::Value length;
  };

  struct Fold {
    std::function<Values(ir::Builder&)> start;
    std::function<Values(const UpdateInput&)> update;
    Merge merge;
    std::function<Values(const Block&)> conclude = [](const Block& block) { return block.state; };
  };

  /// The fold's conclusion replaces a block's summary in which the field `watched` is not finite.
  struct Retry {
    std::size_t watched;
    Fold fold;
  };

  /// Accumulators of one family differ only in how they finish. Fed alike, they share a summary.
  std::string_view family;
  /// From the operands' elements to what `update` is fed.
  std::function<Values(const Values&)> feed;
  std::vector<Fold> passes;
  std::optional<Retry> retry;
  /// Left empty, it is the last pass's merge.
  Merge merge;
  /// Gives a value of type `result`, held as formats.hpp says.
  std::function<ir::Value(const Values& summary, ir::Value count)> finish;
  DType result{};
  /// If set, the accumulator runs twice, on the first and the second half of what `feed` gives,
  /// and this makes the result of what the two finish with. That is how complex numbers are summed.
  std::function<ir::Value(ir::Value, ir::Value)> join;
  std::optional<Verdict> verdict;
  bool takes_any_order = false;
  std::optional<Selection> selection;
};

/// An accumulator, and which of the kernel's feeds are its own.
struct FedAccumulator {
  Accumulator accumulator;
  std::vector<std::size_t> feeds;
};

/// A reducer that does the work of all `parts` in the same passes, with one output for each.
Reducer combine(std::span<const FedAccumulator> parts, std::span<const ir::Type> feeds);

}  // namespace ingot::jit
