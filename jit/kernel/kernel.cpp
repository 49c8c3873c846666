#include "jit/kernel/kernel.hpp"

#include <algorithm>

namespace ingot::jit {

std::vector<Axis> collapse(const std::vector<Axis>& axes) {
  std::vector<Axis> collapsed;
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    const auto continues = [&](dim_t outer, dim_t inner) { return outer == inner * axis.extent; };
    if (!collapsed.empty() &&
        std::ranges::equal(collapsed.back().strides, axis.strides, continues)) {
      collapsed.back() = {collapsed.back().extent * axis.extent, axis.strides};
    } else {
      collapsed.push_back(axis);
    }
  }
  return collapsed;
}

}  // namespace ingot::jit
