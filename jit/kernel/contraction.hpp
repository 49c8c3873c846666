// The parts of a `Pattern::contract` kernel, whose order is in reducer.hpp.
//
// It has no stores. It may have an *epilogue*, which makes its outputs of each finished sum: then
// `reducer.finish` takes the last few inputs too, after its other parameters. Those do not change
// along the inner axes, and the body ignores them.
#pragma once

#include "jit/kernel/kernel.hpp"

namespace ingot::jit {

/// One of the two feeds, on its own.
struct Factor {
  /// The contraction's inputs that it depends on.
  std::vector<std::size_t> inputs;
  /// From those to its one store. It has the contraction's scalars and tables.
  Kernel map;
  /// Whether it is its one input, as that is in memory.
  bool is_stored = false;

  bool varies_along(const Axis& axis) const;
};

using Factors = std::array<Factor, 2>;

/// Use it through `memoised`.
Factors factors_of(const Kernel& contraction);

/// The number of the first input that only the epilogue reads.
std::size_t first_epilogue_input(const Kernel& contraction);

/// A contraction whose outputs are the stores of `map`, and then its own if it keeps that. The map
/// reads the sum where `is_sum` says so. Its other inputs, its scalars and its tables follow those
/// of the contraction.
Kernel with_epilogue(const Kernel& contraction, const Kernel& map, const std::vector<bool>& is_sum,
                     bool keeps_sum);

}  // namespace ingot::jit
