#include "jit/kernel/kernel.hpp"

#include <algorithm>

#include "jit/math/long_accumulator.hpp"

namespace ingot::jit {

std::vector<ir::Type> feed_types(const Kernel& kernel) {
  std::vector<ir::Type> types = kernel.body.result_types();
  if (kernel.pattern == Pattern::recur || kernel.pattern == Pattern::iterate) return types;
  types.erase(types.begin(), types.begin() + std::ssize(kernel.stores));
  return types;
}

dim_t words_per_slot(ir::Type amounts) {
  return is_real(amounts) ? math::digit_range(amounts == ir::Type::f64 ? f64 : f32).limbs : 1;
}

std::vector<dim_t> words_per_slot(const Kernel& kernel) {
  const std::vector<ir::Type> feeds = feed_types(kernel);
  std::vector<dim_t> words(kernel.outputs.size());
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = words_per_slot(feeds[2 * i + 1]);
  return words;
}

double work_per_element(const Kernel& kernel) {
  // One multiply-add, or four if they are complex. The factors are shared among many.
  if (kernel.pattern == Pattern::contract)
    return is_pair(kernel.reducer.passes[0].start.result_types()[0]) ? 4 : 1;
  std::size_t work = kernel.body.code.size() - kernel.body.lane_start + kernel.operands();
  for (const Pass& pass : kernel.reducer.passes) work += pass.update.code.size();
  constexpr std::size_t usual_butterflies = 48;
  if (kernel.pattern == Pattern::transform)
    work += usual_butterflies + kernel.transform.finish.code.size();
  constexpr std::size_t usual_steps = 16;
  work += (kernel.loop.step.code.size() + kernel.loop.condition.code.size()) *
          (kernel.pattern == Pattern::iterate ? usual_steps : 1);
  return static_cast<double>(work);
}

Axes collapse(const Axes& axes) {
  Axes collapsed;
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
