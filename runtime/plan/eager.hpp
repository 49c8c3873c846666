// The yardstick of a plan's memory: the *eager* run, which computes each value at once, stores it
// compactly, and frees it after its last use.
#pragma once

#include <limits>
#include <vector>

#include "runtime/graph/function.hpp"

namespace ingot::plan {

/// The last use of a value that outlives its function.
inline constexpr std::size_t forever = std::numeric_limits<std::size_t>::max();

/// Whether the eager run holds the value's elements. A view of most of an array shares those.
bool takes_memory(const graph::Function& function, std::size_t id);

/// For each value, the last one that reads it, or reads a view that shares it.
std::vector<std::size_t> last_uses(const graph::Function& function);

/// The most bytes that the eager run adds to those of the parameters.
double eager_peak(const graph::Function& function);

/// The values after which a plan stores all that the eager run holds, so that nothing keeps older
/// buffers alive. Each follows one of `buffers`, once more than `budget` bytes of those have had
/// their last use.
std::vector<std::size_t> fences_of(const graph::Function& function,
                                   const std::vector<bool>& buffers, double budget);

}  // namespace ingot::plan
