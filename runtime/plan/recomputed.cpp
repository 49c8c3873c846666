#include "runtime/plan/recomputed.hpp"

#include <algorithm>

namespace ingot::plan {
namespace {

// However little of a value is read, the launch takes as long as this many of its elements would.
constexpr dim_t elements_per_launch = 4096;

// The positions that kernels run over each domain. Those that are read in part run only that.
std::vector<double> positions_run(const Executable& executable, const Function& function,
                                  const Fusion& fusion) {
  std::vector<double> shares(fusion.groups.size(), 1);
  for (const Step& step : executable.on_demand) {
    const auto group = fusion.placements[step.outputs.back().buffer].group;
    if (group && step.on_demand) shares[*group] = step.on_demand->share_run.value_or(1);
  }
  std::vector<double> positions(function.size());
  for (std::size_t group = 0; group < shares.size(); ++group) {
    const std::size_t domain = fusion.groups[group].domain;
    positions[domain] =
        std::max(positions[domain], shares[group] * static_cast<double>(function[domain].size));
  }
  return positions;
}

double spent_on_fused(std::span<const double> positions, const Value& value,
                      const Placement& place) {
  double elements = 0;
  for (const std::size_t domain : place.domains)
    elements += std::max(positions[domain], double{elements_per_launch});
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
      if (output.residence == Residence::committed || output.buffer == executable.temporary)
        continue;
      // Whatever escapes above a value takes over what was spent on its parts.
      const bool is_part = step.on_demand && step.on_demand->share_run;
      if (is_part || function[output.buffer].usage.escapes)
        add(output.buffer, is_part ? step.on_demand->share_spent : 1);
    }
  };
  for (const Stage& stage : executable.stages) std::ranges::for_each(stage.steps, add_outputs);
  std::ranges::for_each(executable.on_demand, add_outputs);
  const std::vector<double> positions = positions_run(executable, function, fusion);
  for (std::size_t id = 0; id < function.size(); ++id)
    add(id, spent_on_fused(positions, function[id], fusion.placements[id]));
}

}  // namespace ingot::plan
