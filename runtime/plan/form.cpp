#include "runtime/plan/form.hpp"

#include <algorithm>

#include "jit/support/key.hpp"
#include "runtime/plan/buffers.hpp"
#include "runtime/plan/chains/time_tiles.hpp"
#include "runtime/plan/eager.hpp"
#include "runtime/plan/epilogues.hpp"
#include "runtime/plan/lower.hpp"
#include "runtime/plan/on_demand.hpp"
#include "runtime/plan/order.hpp"
#include "runtime/plan/recomputed.hpp"
#include "runtime/plan/row_tiles.hpp"

namespace ingot::plan {
namespace {

constexpr int most_attempts = 4;

// What any plan may take beyond twice the eager run's memory.
double spare_bytes(const Options& options) {
  return static_cast<double>(std::min(2 * small_bytes, options.capacity / 16));
}

Executable staged(std::vector<Step> steps, const Function& function, const Fusion& fusion,
                  const Options& options) {
  Executable executable{.temporary = function.size()};
  steps = plan_on_demand(executable, std::move(steps), function, fusion, options);
  // A watched step runs in tiles, which may split its sums.
  if (!options.interruptible)
    steps = join_epilogues(std::move(steps), executable.on_demand, function, fusion);
  if (options.tiles_rows && (options.on_host || options.joins_rows)) {
    executable.stages =
        tile_by_rows(std::move(steps), executable.on_demand, function, fusion, options);
  } else {
    for (Step& step : steps) executable.stages.emplace_back().steps.push_back(std::move(step));
  }
  assign_buffers(executable, function, options);
  note_recomputed(executable, function, fusion);
  return executable;
}

// The passes that depend on the numbers.
Executable schedule(std::vector<Step> steps, const Function& function, const Fusion& fusion,
                    const Options& options) {
  steps = in_order(std::move(steps), function, fusion);
  if (auto chained = tile_in_time(steps, function, fusion, options)) {
    Executable executable = staged(std::move(*chained), function, fusion, options);
    if (is_within_bound(executable, function, options)) return executable;
  }
  return staged(std::move(steps), function, fusion, options);
}

// For a group that cannot read some assemblies: those, or what it computes of them if that is less.
void unfuse(const Function& function, const Group& group, const Traced& traced,
            std::set<std::size_t>& unfused) {
  std::set<std::size_t> computed;
  for (const std::size_t id : traced.is_kept_whole ? group.results : std::vector<std::size_t>()) {
    std::ranges::copy_if(
        function[id].operands, std::inserter(computed, computed.end()), [&](std::size_t operand) {
          return function[operand].kind() == Kind::elementwise && !unfused.contains(operand);
        });
  }
  const std::set<std::size_t> refused(traced.refused.begin(), traced.refused.end());
  const auto bytes_of = [&](const std::set<std::size_t>& values) {
    double bytes = 0;
    for (const std::size_t id : values) bytes += static_cast<double>(function[id].bytes());
    return bytes;
  };
  const auto& chosen =
      !computed.empty() && bytes_of(computed) <= bytes_of(refused) ? computed : refused;
  unfused.insert(chosen.begin(), chosen.end());
}

// Gives nothing, and adds to the constraints, if a kernel cannot read the assemblies fused into it.
std::optional<std::pair<Form, Executable>> try_plan(const Function& function,
                                                    const Options& options,
                                                    Constraints& constraints) {
  Form form{fuse(function, options, constraints)};
  const std::vector<Group>& groups = form.fusion.groups;
  std::vector<Step> steps;
  steps.reserve(groups.size());
  for (std::size_t group = 0; group < groups.size(); ++group) {
    Traced traced = trace_group(function, form.fusion, group);
    if (traced.boxes.empty()) {
      unfuse(function, groups[group], traced, constraints.unfused);
    } else {
      steps.push_back(lower(function, form.fusion, group, traced));
      form.traces.push_back(std::move(traced.boxes[0].first));
    }
  }
  if (steps.size() < groups.size()) return std::nullopt;
  Executable executable = schedule(std::move(steps), function, form.fusion, options);
  form.is_bounded = is_within_bound(executable, function, options);
  return std::pair(std::move(form), std::move(executable));
}

std::pair<Form, Executable> plan_of(const Function& function, const Options& options,
                                    Constraints constraints) {
  for (int attempt = 1;; ++attempt) {
    if (auto plan = try_plan(function, options, constraints)) return std::move(*plan);
    // Each attempt may uncover only the next assembly of a long chain.
    for (std::size_t id = 0; attempt == most_attempts && id < function.size(); ++id) {
      if (function[id].recipe.assembles) constraints.unfused.insert(id);
    }
  }
}

// Tiles are left out, so that a plan does not depend on the number of threads.
dim_t most_live_bytes(const Executable& executable) {
  dim_t most = 0;
  for (const Stage& stage : executable.stages) most = std::max(most, stage.live_bytes);
  return most;
}

// The eager run's peak, with the parameters that it frees, and those alone.
std::pair<double, double> eager_and_donated_bytes(const Function& function) {
  double donated = 0;
  for (const Value& value : function)
    donated += value.usage.donated ? static_cast<double>(value.bytes()) : 0;
  return {eager_peak(function) + donated, donated};
}

// Plans again, with a fence wherever `share` of the eager run's peak has expired among `buffers`.
std::pair<Form, Executable> plan_with_fences(const Function& function, const Options& options,
                                             const std::vector<bool>& buffers, double share) {
  const auto fences = [buffers, share, spare = spare_bytes(options) / 2](const Function& f) {
    return fences_of(f, buffers, share * (eager_and_donated_bytes(f).first + spare));
  };
  auto plan = plan_of(function, options, {fences(function)});
  plan.first.fusion.guards.ask(function, fences);
  return plan;
}

}  // namespace

bool is_within_bound(const Executable& executable, const Function& function,
                     const Options& options) {
  const double excess = static_cast<double>(most_live_bytes(executable)) - spare_bytes(options);
  if (excess <= 0) return true;
  const auto [eager, donated] = eager_and_donated_bytes(function);
  return excess + donated <= 2 * eager;
}

std::string structure_of(const Function& function) {
  struct Head {
    graph::Recipe recipe;
    DType dtype;
    graph::Usage usage;
    std::uint16_t rank;
    std::uint32_t has_body;
  };
  Key key;
  for (const Value& value : function) {
    key.add(Head{value.recipe, value.dtype, value.usage,
                 static_cast<std::uint16_t>(value.shape.size()), value.body != nullptr ? 1U : 0U},
            value.operands);
    if (value.body != nullptr) key.add(value.body->serial);
  }
  return key.bytes();
}

std::pair<Form, Executable> make_plan(const Function& function, const Options& options) {
  auto best = plan_of(function, options, {});
  std::vector<bool> buffers;
  for (const double share : {0.5, 0.0}) {
    if (best.first.is_bounded) break;
    buffers.resize(function.size());
    for (std::size_t id = 0; id < function.size(); ++id) {
      if (best.first.fusion.placements[id].group || function[id].usage.donated) buffers[id] = true;
    }
    auto fenced = plan_with_fences(function, options, buffers, share);
    if (most_live_bytes(fenced.second) < most_live_bytes(best.second)) best = std::move(fenced);
  }
  return best;
}

std::optional<Executable> bind(const Form& form, const Function& function, const Options& options) {
  const Fusion& fusion = form.fusion;
  if (!fusion.guards.hold_for(function)) return std::nullopt;
  std::vector<Step> steps;
  steps.reserve(fusion.groups.size());
  for (std::size_t group = 0; group < fusion.groups.size(); ++group) {
    if (const Trace& trace = form.traces[group]; trace.assemblies.empty()) {
      const auto addressing = readdress(trace, function, fusion.groups[group]);
      if (!addressing) return std::nullopt;
      steps.push_back(lower(function, fusion, group, trace, *addressing));
    } else {
      const Traced traced = trace_group(function, fusion, group);
      if (traced.boxes.empty()) return std::nullopt;
      steps.push_back(lower(function, fusion, group, traced));
    }
  }
  Executable executable = schedule(std::move(steps), function, fusion, options);
  if (form.is_bounded && !is_within_bound(executable, function, options)) return std::nullopt;
  return executable;
}

}  // namespace ingot::plan
