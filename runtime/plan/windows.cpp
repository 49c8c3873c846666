#include "runtime/plan/windows.hpp"

#include <algorithm>
#include <ranges>

#include "jit/support/integers.hpp"
#include "runtime/plan/lower.hpp"
#include "runtime/plan/rereads.hpp"
#include "runtime/stream/job.hpp"

namespace ingot::plan {
namespace {

// Each way of reading an intermediate may compute it again, and that multiplies down a chain.
// Past this many times it is stored: soon if there is room, and else as a last resort.
constexpr dim_t most_repeats = 4;
constexpr dim_t most_frugal_repeats = 256;
// Every rank holds all of an intermediate that is this small, or is broadcast this many times.
constexpr dim_t most_unspread_elements = 4096;
constexpr dim_t most_spread_broadcast = 8;

class WindowPlanner {
 public:
  WindowPlanner(Schedule& schedule, const std::vector<Entry>& entries, const Fusion& fusion,
                const Conditions& conditions)
      : schedule_(schedule),
        entries_(entries),
        fusion_(fusion),
        conditions_(conditions),
        facts_(entries.size()) {
    schedule.streamed.resize(entries.size() + 1);
    for (std::size_t id = 0; id < entries.size(); ++id) {
      const Entry& entry = entries[id];
      schedule.streamed[id] = entry.standing.source;
      schedule.has_sources |= entry.standing.source;
      if (entry.kind() == Kind::elementwise && entry.operation().has_table)
        facts_[entry.operands.back()].is_table = true;
    }
    if (conditions.purpose == Purpose::save) schedule.streamed[entries.size() - 1] = true;
    if (conditions.parts > 0) ++schedule.shares;  // for what the ranks exchange
  }

  std::vector<Step> run(std::vector<Step> steps) {
    for (Step& step : steps | std::views::reverse) decide(step);
    std::vector<Step> stored;
    for (Step& step : steps) {
      measure(step);
      (step.demand && !step.demand->spread ? schedule_.on_demand : stored)
          .push_back(std::move(step));
    }
    return stored;
  }

 private:
  struct Facts {
    bool is_table = false;
    bool is_gathered = false;
    bool is_spread = false;
    dim_t largest_reader = 0;
    dim_t readers = 0;
    dim_t repeats = 0;
    // The elements that the stencils above it add to a window of it.
    dim_t halo = 0;
    double work = 0;
    dim_t scan_pitch = 0;
    std::vector<Halo> halos;
  };

  bool may_run_on_demand(const Step& step) const {
    const bool is_regular = step.kind == Kind::elementwise || step.kind == Kind::update ||
                            step.kind == Kind::scan ||
                            (step.kind == Kind::reduce && step.passes[0].kernel->stores.empty());
    return is_regular && std::ranges::all_of(step.outputs, [&](const Output& output) {
             const Placement& place = fusion_.placements[output.buffer];
             const Facts& facts = facts_[output.buffer];
             return place.unwieldy && !place.wanted && !place.window && !facts.is_table &&
                    facts.repeats <= (conditions_.frugal ? most_frugal_repeats : most_repeats);
           });
  }

  bool may_spread(const Step& step) const {
    const std::size_t id = step.outputs[0].buffer;
    const Placement& place = fusion_.placements[id];
    if (place.wanted) return conditions_.purpose == Purpose::spread;
    const dim_t size = entries_[id].size;
    return conditions_.parts > 0 && !place.window && !facts_[id].is_gathered &&
           (step.kind == Kind::elementwise || step.kind == Kind::update ||
            step.kind == Kind::scan) &&
           size >
               std::max(most_unspread_elements, facts_[id].largest_reader / most_spread_broadcast);
  }

  // A result is divided between rows, and anything else anywhere.
  void spread(Step& step) {
    Output& output = step.outputs[0];
    const Entry& entry = entries_[output.buffer];
    const dim_t units = entry.standing.root ? entry.shape[0] : entry.size;
    step.demand->spread = facts_[output.buffer].is_spread = true;
    schedule_.streamed[output.buffer] = true;
    output.bytes = ceil_div(units, conditions_.parts) * (entry.bytes() / units);
    output.reason += "; divided among the ranks";
    output.kept = false;
  }

  // Every reader of the step has been decided.
  void decide(Step& step) {
    dim_t repeats = 1;
    if (const bool on_demand = may_run_on_demand(step); on_demand || may_spread(step)) {
      const std::size_t id = step.outputs[0].buffer;
      Step by_axis = lower_by_axis(entries_, fusion_, *fusion_.placements[id].group);
      const Extents extents(entries_[id].shape.begin(), entries_[id].shape.end());
      if (written_coordinates(by_axis.passes[0], extents)) {
        step = std::move(by_axis);
        step.demand = {extents};
        if (!on_demand) spread(step);
      }
    }
    if (step.demand && !step.demand->spread) {
      for (Output& output : step.outputs) {
        repeats = std::max(repeats, facts_[output.buffer].repeats);
        schedule_.streamed[output.buffer] = true;
        output = {.buffer = output.buffer,
                  .reason = output.reason + "; a window at a time, on demand",
                  .kept = false};
      }
    }
    for (const std::size_t table : step.passes[0].tables) facts_[table].is_gathered = true;
    for (const std::size_t buffer : buffers_needed(step, entries_)) {
      facts_[buffer].largest_reader = std::max(facts_[buffer].largest_reader, step.elements);
      ++facts_[buffer].readers;
    }
    count_repeats(step, repeats);
  }

  void count_repeats(Step& step, dim_t repeats) {
    const Pass& pass = step.passes[0];
    const std::size_t id = step.outputs[0].buffer;
    const auto add = [&](std::size_t buffer, dim_t times) {
      facts_[buffer].repeats += repeats * std::min(times, most_frugal_repeats + 1);
    };
    // With memory to spare, storing a stencil's steps is faster than computing their halos again.
    const bool has_halos = conditions_.frugal && step.demand && !step.demand->spread;
    if (step.kind == Kind::update || step.kind == Kind::scatter) {
      const std::size_t base = entries_[id].operands[0];
      has_halos ? widen(step.demand->halos, base, {0, 0}) : add(base, 1);
    }
    for (const std::size_t table : pass.tables) add(table, 1);
    // A map can take its windows in any order, at some cost.
    const bool is_free = conditions_.frugal && pass.kernel->pattern == jit::Pattern::map;
    for (std::size_t i = 0; i < pass.kernel->first_store(); ++i) {
      const auto buffer = pass.operands[i].buffer;
      if (!buffer) continue;
      if (const auto offset = has_halos ? near_offset(pass, i, entries_) : std::nullopt) {
        widen(step.demand->halos, *buffer, {*offset, *offset});
      } else {
        add(*buffer, is_free ? 1 : sweeps_over(pass, i));
      }
    }
    if (!has_halos) return;
    for (const auto& [buffer, offsets] : step.demand->halos) {
      add(buffer, 1);
      facts_[buffer].halo = std::max(facts_[buffer].halo, facts_[id].halo + offsets.count() - 1);
    }
  }

  // Keeps the halos of buffers that are computed on demand, with those of a step that it continues.
  void settle_halos(Step& step) {
    const std::size_t id = step.outputs[0].buffer;
    Demand& demand = *step.demand;
    std::erase_if(demand.halos, [&](const Halo& halo) {
      return facts_[halo.buffer].work == 0 || halo.buffer == demand.continues;
    });
    if (demand.continues) {
      for (const Halo& halo : facts_[*demand.continues].halos)
        widen(demand.halos, halo.buffer, halo.offsets);
    }
    facts_[id].halos = demand.halos;
    // A window takes up to half of a share before its halo is added.
    schedule_.least_share =
        std::max(schedule_.least_share, 2 * facts_[id].halo * size_of(entries_[id].dtype));
  }

  // Every step that it reads has been measured.
  void measure(Step& step) {
    const std::size_t id = step.outputs[0].buffer;
    const auto is_streamed = [&](std::size_t buffer) { return schedule_.streamed[buffer]; };
    const std::vector<std::size_t> needed = buffers_needed(step, entries_);
    step.streams = conditions_.parts > 0 || std::ranges::any_of(needed, is_streamed) ||
                   std::ranges::any_of(step.outputs, is_streamed, &Output::buffer);
    if (step.streams || conditions_.interruptible) {
      schedule_.least_share =
          std::max(schedule_.least_share, stream::least_bytes(step.passes[0], schedule_.streamed));
    }
    if (!step.demand) return keep_scanned_axes(step);
    double work = work_per_element(*step.passes[0].kernel);
    for (const std::size_t buffer : buffers_read(step.passes[0]))
      work += facts_[buffer].work * std::min(ratio(entries_[buffer].size, step.elements), 1.0);
    step.demand->work = work * ratio(step.elements, entries_[id].size);
    if (step.kind == Kind::update) add_base(step);
    if (step.demand->spread) return;
    settle_halos(step);
    if (step.kind == Kind::scan) {
      const Pass& pass = step.passes[0];
      facts_[id].scan_pitch = step.demand->scan_pitch = pass.geometry.inner[0].strides.back();
    }
    for (const Output& output : step.outputs) facts_[output.buffer].work = step.demand->work;
    // One share for its own job, and one for its latest window.
    if (!step.demand->continues) schedule_.shares += 2;
  }

  // A map of scanned columns is cut between rows and between columns, so it must tell them apart.
  void keep_scanned_axes(Step& step) const {
    const auto has_columns = [&](std::size_t buffer) { return facts_[buffer].scan_pitch > 1; };
    if (step.kind != Kind::elementwise ||
        std::ranges::none_of(buffers_read(step.passes[0]), has_columns)) {
      return;
    }
    const std::size_t group = *fusion_.placements[step.outputs[0].buffer].group;
    step.passes = lower_by_axis(entries_, fusion_, group).passes;
  }

  // An assignment's window starts as a copy of its base's.
  void add_base(Step& step) const {
    const std::size_t id = step.outputs[0].buffer;
    const std::size_t base = entries_[id].operands[0];
    if (entries_[base].kind() == Kind::undefined) return;
    const Affine all = affine_of(graph::Strided::whole(entries_[id].shape));
    step.passes.insert(
        step.passes.begin(),
        copy_pass_by_axis(entries_[id].dtype, step.demand->extents, base, all, id, all));
    step.demand->work += facts_[base].work;
    if (entries_[base].kind() == Kind::update && schedule_.streamed[base] &&
        facts_[base].readers == 1 && !facts_[base].is_spread)
      step.demand->continues = base;
  }

  static double ratio(dim_t a, dim_t b) { return static_cast<double>(a) / static_cast<double>(b); }

  Schedule& schedule_;
  const std::vector<Entry>& entries_;
  const Fusion& fusion_;
  Conditions conditions_;
  std::vector<Facts> facts_;
};

}  // namespace

std::vector<Step> plan_windows(Schedule& schedule, std::vector<Step> steps,
                               const std::vector<Entry>& entries, const Fusion& fusion,
                               const Conditions& conditions) {
  return WindowPlanner(schedule, entries, fusion, conditions).run(std::move(steps));
}

Needs needs_of(const Step& reader, const Schedule& schedule) {
  Needs needs;
  const auto add_reads = [&](const Step& step) {
    for (const Pass& pass : step.passes) {
      for (const std::size_t buffer : buffers_read(pass)) needs.buffers.insert(buffer);
    }
  };
  const auto is_read = [&](const Output& output) { return needs.buffers.contains(output.buffer); };
  add_reads(reader);
  for (const Step& step : schedule.on_demand | std::views::reverse) {
    if (std::ranges::none_of(step.outputs, is_read)) continue;
    add_reads(step);
    needs.steps.push_back(&step);
  }
  return needs;
}

}  // namespace ingot::plan
