#include "runtime/plan/recomputed.hpp"

#include <algorithm>

namespace ingot::plan {
namespace {

// However little of a value is read, the launch takes as long as this many of its elements would.
constexpr dim_t elements_per_launch = 4096;

double spent_on_fused(const Function& function, const Value& value, const Placement& place) {
  double elements = 0;
  for (const std::size_t domain : place.domains)
    elements += static_cast<double>(std::max(function[domain].size, elements_per_launch));
  return std::min(elements / static_cast<double>(value.size), 1.0) *
         std::min(static_cast<double>(place.cost) / storing_cost(value), 1.0);
}

}  // namespace

double storing_cost(const Value& value) {
  return value.bytes() <= small_bytes ? storing_cost_in_cache
                                      : 4 * static_cast<double>(size_of(value.dtype));
}

void note_recomputed(Executable& executable, const Function& function, const Fusion& fusion) {
  const auto add = [&](std::size_t id, double spent) {
    if (spent > 0) executable.recomputed.push_back({id, static_cast<float>(spent)});
  };
  const auto add_outputs = [&](const Step& step) {
    for (const Output& output : step.outputs) {
      if (output.residence != Residence::committed && output.buffer != executable.temporary &&
          function[output.buffer].usage.escapes)
        add(output.buffer, 1);
    }
  };
  for (const Stage& stage : executable.stages) std::ranges::for_each(stage.steps, add_outputs);
  std::ranges::for_each(executable.on_demand, add_outputs);
  for (std::size_t id = 0; id < function.size(); ++id)
    add(id, spent_on_fused(function, function[id], fusion.placements[id]));
}

}  // namespace ingot::plan
