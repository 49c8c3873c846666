#include "runtime/exec/lookup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ingot/error.hpp"
#include "jit/support/bytes_text.hpp"
#include "jit/support/integers.hpp"
#include "runtime/device/cpu_backend.hpp"
#include "runtime/exec/plan_cache.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/plan/explain.hpp"

namespace ingot::exec {
namespace {

using graph::Function;
using plan::Executable;
using plan::Options;

// Larger tiles gain nothing, even where a file is read across its rows.
constexpr dim_t largest_budget = dim_t{256} << 20;

Fit fit_of(std::shared_ptr<const Executable> executable, const Options& options, dim_t room) {
  const dim_t peak = peak_bytes(*executable) + executable->scratch_bytes;
  if (executable->least_budget == 0 && executable->on_demand.empty() && !options.interruptible)
    return {std::move(executable), peak, room, 0};
  // A device's tiles pass through the host.
  const dim_t copies = options.on_host ? 1 : 2;
  const dim_t budgets = executable->budgets * copies, slight = executable->slight_budgets * copies;
  const dim_t least = executable->least_budget * budgets + plan::least_slight_budget * slight;
  const dim_t free = std::min(room - peak, cpu_backend().capacity() - cpu_backend().used());
  const std::optional<dim_t> least_shared = executable->least_shared_bytes;
  const dim_t shared =
      least_shared ? std::max(std::min(free / 3 * 2, free - least) / copies, *least_shared) : 0;
  const dim_t rest = free - shared * copies;
  // One more is for reading ahead, and the other half for the pool, which keeps freed tiles.
  dim_t budget = std::min(rest / (2 * (budgets + slight) + 1),
                          std::max(largest_budget, executable->wanted_budget));
  if (slight > 0) budget = std::min(budget, (rest - executable->least_budget * budgets) / slight);
  return {std::move(executable), peak + least + least_shared.value_or(0) * copies, room,
          std::max(budget, plan::least_slight_budget), shared};
}

// The largest array that the executable stores, and what to do about it.
std::pair<std::string, std::string_view> largest_need(const Executable& executable,
                                                      const Function& function) {
  std::pair<std::string, std::string_view> found{"mostly for the smallest tiles that it can run in",
                                                 "Raise the limit"};
  dim_t largest = executable.least_budget * executable.budgets;
  for (const plan::Stage& stage : executable.stages) {
    for (const plan::Step& step : stage.steps) {
      const jit::Launch* const launch = step.dispatches[0].launch.get();
      if (step.primitive->runs_on_host() && !step.chain && launch->scratch_bytes() > largest) {
        largest = launch->scratch_bytes();
        found = {fmt::format("of which {} for the arrays within one step of '{}'",
                             bytes_text(largest), *step.name),
                 "Write it as a C++ loop, free other arrays, or raise the limit"};
      }
      for (const plan::Output& output : step.outputs) {
        const bool is_temporary = output.buffer == executable.temporary;
        const bool is_sink = !is_temporary && executable.streamed[output.buffer] &&
                             output.residence == plan::Residence::committed;
        if (output.reuses || is_sink || output.bytes < largest) continue;
        largest = output.bytes;
        const graph::Value& value = function[is_temporary ? step.outputs[0].buffer : output.buffer];
        found.first = fmt::format("of which {} for the {} array of shape {} from '{}' ({})",
                                  bytes_text(largest), value.dtype, value.shape, *step.name,
                                  reason_for(output));
        found.second = value.usage.is_result
                           ? "Reduce or slice it first, write it to a file with save_npy, free "
                             "other arrays, or raise the limit"
                           : "Work on slices, free other arrays, or raise the limit";
      }
    }
  }
  return found;
}

// A sentence on what to use instead of one of the function's primitives, if there is any.
std::string alternative(const Function& function) {
  for (const graph::Value& value : function) {
    if (value.kind() == graph::Kind::primitive && !value.recipe.primitive->remedy.empty())
      return fmt::format(". {}", value.recipe.primitive->remedy);
  }
  return {};
}

}  // namespace

Fit look_up(graph::Encoding function, const Options& options, jit::Backend& backend, dim_t limit) {
  const auto room_left = [&] {
    const dim_t unused = std::max<dim_t>(backend.capacity() - backend.used(), 0);
    return limit > 0 ? std::min(unused, limit) : unused;
  };
  Fit best = fit_of(executable_for(function, options, backend), options, room_left());
  if (best.fits()) return best;
  memory::drain_caches();
  const dim_t room = room_left();
  best = fit_of(std::move(best.executable), options, room);
  // Without chains, and then without row tiles, steps can be written in place.
  const auto try_plan = [&](Options variant) {
    for (bool is_left = true; is_left && !best.fits();) {
      Fit fit = fit_of(executable_for(function, variant, backend), options, room);
      if (has_chains(*fit.executable)) {
        variant.tiles_time = false;
      } else {
        is_left = std::ranges::any_of(fit.executable->stages, &plan::Stage::has_row_tiles);
        variant.tiles_rows = false;
      }
      if (fit.need < best.need) best = std::move(fit);
    }
    return best.fits();
  };
  if (try_plan(options)) return best;

  // A power of two, so that a loop's plans repeat.
  const dim_t rounded = floor_power_of_two(room);
  for (const bool interruptible : {true, false}) {
    if (interruptible && !options.interruptible) continue;
    for (const auto& [capacity, computes_parts] :
         {std::pair{rounded * 2, true}, {rounded / 8, true}, {rounded / 8, false}, {0, false}}) {
      Options low_memory = options;
      low_memory.capacity = capacity;
      low_memory.interruptible = interruptible;
      low_memory.low_memory = true;
      low_memory.room = rounded;
      low_memory.computes_parts = computes_parts;
      if (try_plan(low_memory)) return best;
    }
  }
  return best;
}

void refuse(const Fit& fit, const Function& function, Device device, dim_t limit) {
  const char* cause = device.is_cpu() ? "the limit (INGOT_MEMORY_LIMIT, or the machine's memory)"
                                      : "the device's memory";
  if (limit > 0 && fit.room == limit) cause = "the call's memory_limit";
  const auto [array, remedy] = largest_need(*fit.executable, function);
  throw ResourceError(fmt::format(
      "{}: the evaluation needs {} of memory, {}, but {} leaves {}. {}{}", device,
      bytes_text(fit.need), array, cause, bytes_text(fit.room), remedy, alternative(function)));
}

}  // namespace ingot::exec
