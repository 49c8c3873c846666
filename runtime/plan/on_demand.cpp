#include "runtime/plan/on_demand.hpp"

#include <algorithm>
#include <ranges>

#include "jit/support/integers.hpp"
#include "runtime/plan/access.hpp"
#include "runtime/plan/lower.hpp"
#include "runtime/plan/tile_memory.hpp"

namespace ingot::plan {
namespace {

// Each way of reading an intermediate may compute it again, and that multiplies down a chain.
// Past this many times it is stored: soon if there is room, and else as a last resort.
constexpr dim_t most_repeats = 4;
constexpr dim_t most_low_memory_repeats = 256;
// Every rank holds all of an intermediate that is this small, or is broadcast this many times.
constexpr dim_t most_replicated_elements = 4096;
constexpr dim_t most_distributed_broadcast = 8;

// Widens the buffer's halo to hold `offsets`, or adds it.
void widen(std::vector<Halo>& halos, std::size_t buffer, Range offsets) {
  const auto known = std::ranges::find(halos, buffer, &Halo::buffer);
  if (known == halos.end()) return halos.push_back({buffer, offsets});
  known->offsets = {std::min(known->offsets.low, offsets.low),
                    std::max(known->offsets.high, offsets.high)};
}

// Whether all its outputs are laid out alike, and one box of the domain writes a box of them.
bool writes_boxes(const Step& step) {
  const jit::Kernel& kernel = *step.dispatches[0].kernel;
  return step.primitive->dependence != Dependence::data && !step.in_boxes &&
         (kernel.stores.empty() || kernel.outputs.empty());
}

bool is_on_demand(const Step& step) { return step.outputs[0].residence == Residence::on_demand; }

class OnDemandPlanner {
 public:
  OnDemandPlanner(Executable& executable, const Function& function, const Fusion& fusion,
                  const Options& options)
      : executable_(executable),
        function_(function),
        fusion_(fusion),
        options_(options),
        facts_(function.size()) {
    for (std::size_t id = 0; id < function.size(); ++id) {
      const Value& value = function[id];
      executable.streamed[id] = value.usage.external;
      executable.reads_external |= value.usage.external;
      if (value.kind() == Kind::elementwise && value.operation().has_table)
        facts_[value.operands.back()].is_table = true;
    }
    if (options.goal == Goal::save) executable.streamed[function.size() - 1] = true;
    if (options.parts > 0) ++executable.budgets;  // for what the ranks exchange
  }

  std::vector<Step> run(std::vector<Step> steps) {
    for (Step& step : steps | std::views::reverse) decide(step);
    std::vector<Step> stored;
    stored.reserve(steps.size());
    for (Step& step : steps) {
      measure(step);
      (is_on_demand(step) ? executable_.on_demand : stored).push_back(std::move(step));
    }
    return stored;
  }

 private:
  struct Facts {
    bool is_table = false;
    bool is_gathered = false;
    bool is_assigned_on_demand = false;
    dim_t largest_reader = 0;
    dim_t readers = 0;
    dim_t repeats = 0;
    // The elements that the stencils above it add to a tile of it.
    dim_t halo = 0;
    double work = 0;
    dim_t prefix_pitch = 0;
    std::vector<Halo> halos;
  };

  bool may_run_on_demand(const Step& step) const {
    return writes_boxes(step) && std::ranges::all_of(step.outputs, [&](const Output& output) {
             const Placement& place = fusion_.placements[output.buffer];
             const Facts& facts = facts_[output.buffer];
             return place.oversized && !place.wanted && !place.part && !facts.is_table &&
                    facts.repeats <= (options_.low_memory ? most_low_memory_repeats : most_repeats);
           });
  }

  bool may_distribute(const Step& step) const {
    const std::size_t id = step.outputs[0].buffer;
    const Placement& place = fusion_.placements[id];
    if (place.wanted) return options_.goal == Goal::distribute;
    const dim_t size = function_[id].size;
    return options_.parts > 0 && !place.part && !facts_[id].is_gathered && writes_boxes(step) &&
           step.outputs.size() == 1 && !step.primitive->removes_inner &&
           size > std::max(most_replicated_elements,
                           facts_[id].largest_reader / most_distributed_broadcast);
  }

  // A result is divided between rows, and anything else anywhere.
  void distribute(Step& step) {
    Output& output = step.outputs[0];
    const Value& value = function_[output.buffer];
    const dim_t units = value.usage.is_result ? value.shape[0] : value.size;
    executable_.streamed[output.buffer] = true;
    output.bytes = ceil_div(units, options_.parts) * (value.bytes() / units);
    output.residence = Residence::distributed;
  }

  // Every reader of the step has been decided.
  void decide(Step& step) {
    dim_t repeats = 1;
    if (const bool for_readers = may_run_on_demand(step); for_readers || may_distribute(step)) {
      const std::size_t id = step.outputs[0].buffer;
      Step by_axis = lower_by_axis(function_, fusion_, *fusion_.placements[id].group);
      const Extents extents = regions::extents_of(function_[id].shape);
      if (written_coordinates(by_axis.dispatches[0], extents)) {
        step = std::move(by_axis);
        step.on_demand = {extents};
        if (!for_readers) distribute(step);
      }
    }
    if (step.on_demand && !step.is_distributed()) {
      for (Output& output : step.outputs) {
        repeats = std::max(repeats, facts_[output.buffer].repeats);
        executable_.streamed[output.buffer] = true;
        output = {output.buffer, 0, output.reason, Residence::on_demand};
      }
    }
    for (const std::size_t table : step.dispatches[0].tables) facts_[table].is_gathered = true;
    for (const std::size_t buffer : buffers_needed(step, function_)) {
      facts_[buffer].largest_reader = std::max(facts_[buffer].largest_reader, step.elements);
      ++facts_[buffer].readers;
    }
    count_repeats(step, repeats);
  }

  void count_repeats(Step& step, dim_t repeats) {
    const Dispatch& dispatch = step.dispatches[0];
    const std::size_t id = step.outputs[0].buffer;
    const auto add = [&](std::size_t buffer, dim_t times) {
      facts_[buffer].repeats += repeats * std::min(times, most_low_memory_repeats + 1);
    };
    // With memory to spare, storing a stencil's steps is faster than computing their halos again.
    const bool has_halos = options_.low_memory && is_on_demand(step);
    if (step.primitive->has_base()) {
      const std::size_t base = function_[id].operands[0];
      has_halos ? widen(step.on_demand->halos, base, {0, 0}) : add(base, 1);
    }
    for (const std::size_t table : dispatch.tables) add(table, 1);
    // A map can take its tiles in any order, at some cost.
    const bool is_free = options_.low_memory && step.primitive->dependence == Dependence::pointwise;
    for (std::size_t i = 0; i < dispatch.kernel->first_store(); ++i) {
      const auto buffer = dispatch.operands[i].buffer;
      if (!buffer) continue;
      if (const auto offset = has_halos ? near_offset(dispatch, i, function_) : std::nullopt) {
        widen(step.on_demand->halos, *buffer, {*offset, *offset});
      } else {
        add(*buffer, is_free ? 1 : sweeps_over(dispatch, i));
      }
    }
    if (!has_halos) return;
    for (const auto& [buffer, offsets] : step.on_demand->halos) {
      add(buffer, 1);
      facts_[buffer].halo = std::max(facts_[buffer].halo, facts_[id].halo + offsets.count() - 1);
    }
  }

  // Keeps the halos of buffers that are computed on demand, with those of a step that it continues.
  void settle_halos(Step& step) {
    const std::size_t id = step.outputs[0].buffer;
    OnDemand& demand = *step.on_demand;
    std::erase_if(demand.halos, [&](const Halo& halo) {
      return facts_[halo.buffer].work == 0 || halo.buffer == demand.continues;
    });
    if (demand.continues) {
      for (const Halo& halo : facts_[*demand.continues].halos)
        widen(demand.halos, halo.buffer, halo.offsets);
    }
    facts_[id].halos = demand.halos;
    // A tile takes up to half of a budget before its halo is added.
    executable_.least_budget =
        std::max(executable_.least_budget, 2 * facts_[id].halo * size_of(function_[id].dtype));
  }

  // Every step that it reads has been measured.
  void measure(Step& step) {
    const std::size_t id = step.outputs[0].buffer;
    const auto is_streamed = [&](std::size_t buffer) { return executable_.streamed[buffer]; };
    const std::vector<std::size_t> needed = buffers_needed(step, function_);
    step.streams = options_.parts > 0 || std::ranges::any_of(needed, is_streamed) ||
                   std::ranges::any_of(step.outputs, is_streamed, &Output::buffer);
    if (step.streams || options_.interruptible) {
      executable_.least_budget = std::max(
          executable_.least_budget, least_tile_bytes(step.dispatches[0], executable_.streamed));
    }
    if (!step.on_demand) return keep_scanned_axes(step);
    double work = work_per_element(*step.dispatches[0].kernel);
    for (const std::size_t buffer : buffers_read(step.dispatches[0]))
      work += facts_[buffer].work * std::min(ratio(function_[buffer].size, step.elements), 1.0);
    step.on_demand->work = work * ratio(step.elements, function_[id].size);
    if (step.primitive->has_base()) add_base(step);
    if (step.is_distributed()) return;
    settle_halos(step);
    facts_[id].is_assigned_on_demand = step.primitive->has_base();
    if (step.primitive->dependence == Dependence::prefix) {
      const Dispatch& dispatch = step.dispatches[0];
      facts_[id].prefix_pitch = step.on_demand->prefix_pitch =
          dispatch.geometry.inner[0].strides.back();
    }
    for (const Output& output : step.outputs) facts_[output.buffer].work = step.on_demand->work;
    // One budget for its own tiles, and one for its latest tile.
    if (!step.on_demand->continues) executable_.budgets += 2;
  }

  // A map of scanned columns is cut between rows and between columns, so it must tell them apart.
  void keep_scanned_axes(Step& step) const {
    const auto has_columns = [&](std::size_t buffer) { return facts_[buffer].prefix_pitch > 1; };
    if (step.primitive->dependence != Dependence::pointwise || step.primitive->has_base() ||
        std::ranges::none_of(buffers_read(step.dispatches[0]), has_columns)) {
      return;
    }
    const std::size_t group = *fusion_.placements[step.outputs[0].buffer].group;
    step.dispatches = lower_by_axis(function_, fusion_, group).dispatches;
  }

  // An assignment's tile starts as a copy of its base's.
  void add_base(Step& step) const {
    const std::size_t id = step.outputs[0].buffer;
    const std::size_t base = function_[id].operands[0];
    if (function_[base].kind() == Kind::undefined) return;
    const Affine all = regions::affine_of(graph::Strided::whole(function_[id].shape));
    step.dispatches.insert(
        step.dispatches.begin(),
        copy_by_axis(function_[id].dtype, step.on_demand->extents, base, all, id, all));
    step.on_demand->work += facts_[base].work;
    if (facts_[base].is_assigned_on_demand && facts_[base].readers == 1)
      step.on_demand->continues = base;
  }

  static double ratio(dim_t a, dim_t b) { return static_cast<double>(a) / static_cast<double>(b); }

  Executable& executable_;
  const Function& function_;
  const Fusion& fusion_;
  Options options_;
  std::vector<Facts> facts_;
};

}  // namespace

std::vector<Step> plan_on_demand(Executable& executable, std::vector<Step> steps,
                                 const Function& function, const Fusion& fusion,
                                 const Options& options) {
  executable.streamed.resize(function.size() + 1);
  const bool all_fits =
      options.goal != Goal::save && options.parts == 0 && !options.interruptible &&
      std::ranges::none_of(fusion.placements, &Placement::oversized) &&
      std::ranges::none_of(function, [](const Value& value) { return value.usage.external; });
  if (all_fits) return steps;
  return OnDemandPlanner(executable, function, fusion, options).run(std::move(steps));
}

Needs needs_of(const Step& reader, const Executable& executable) {
  Needs needs;
  const auto add_reads = [&](const Step& step) {
    for (const Dispatch& dispatch : step.dispatches) {
      for (const std::size_t buffer : buffers_read(dispatch)) needs.buffers.insert(buffer);
    }
  };
  const auto is_read = [&](const Output& output) { return needs.buffers.contains(output.buffer); };
  add_reads(reader);
  for (const Step& step : executable.on_demand | std::views::reverse) {
    if (std::ranges::none_of(step.outputs, is_read)) continue;
    add_reads(step);
    needs.steps.push_back(&step);
  }
  return needs;
}

}  // namespace ingot::plan
