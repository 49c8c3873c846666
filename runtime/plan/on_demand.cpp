#include "runtime/plan/on_demand.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "ingot/settings.hpp"
#include "jit/support/integers.hpp"
#include "runtime/plan/access.hpp"
#include "runtime/plan/chains/pieces.hpp"
#include "runtime/plan/lower.hpp"
#include "runtime/plan/parts.hpp"
#include "runtime/plan/tile_memory.hpp"
#include "runtime/primitives/map.hpp"

namespace ingot::plan {
namespace {

// Each way of reading an intermediate may compute it again, and that multiplies down a chain.
// Past this many times it is stored: soon if there may be room, and else as a last resort.
constexpr double most_repeats = 4;
constexpr double most_low_memory_repeats = 512;
// What a tile takes of a line at least, as a rule.
constexpr dim_t shortest_run = 256;
// Tiles of whole lines need budgets of several lines, which is more than storing fewer than these.
constexpr dim_t fewest_lines = 12;
// How often tiles compute an intermediate is judged from one that is about as long as they will be.
constexpr dim_t room_per_sampled_element = 256;
constexpr dim_t longest_sample = dim_t{1} << 16;
// The elements of a tile as a rule, and the most that it takes of a transform to save passes.
constexpr dim_t usual_tile = dim_t{1} << 20;
constexpr dim_t longest_tile = dim_t{1} << 23;
// A block of terms for so many results takes about as long as a watched tile may.
constexpr dim_t most_watched_results = dim_t{1} << 18;
// Both operands together stay below what is refused.
constexpr dim_t most_product_passes = 128;
// Every rank holds all of an intermediate that is this small, or is broadcast this many times.
constexpr dim_t most_replicated_elements = 4096;
constexpr dim_t most_distributed_broadcast = 8;

double real(dim_t n) { return static_cast<double>(n); }

bool hosts_stores(const Step& step) {
  const jit::Kernel& kernel = *step.dispatches[0].kernel;
  return !kernel.stores.empty() && !kernel.outputs.empty();
}

// Whether all its outputs are laid out alike, and one box of the domain writes a box of them.
bool writes_boxes(const Step& step) {
  return step.primitive->dependence != Dependence::data &&
         step.primitive->merge != primitives::Merge::best && !hosts_stores(step);
}

// Whether its strides do not grow from the outer axes to the inner.
bool is_in_order(const Affine& walk, const Extents& extents) {
  dim_t outer = std::numeric_limits<dim_t>::max();
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const dim_t stride = std::abs(walk.strides[axis]);
    if (extents[axis] > 1 && stride > 0 && stride > std::exchange(outer, stride)) return false;
  }
  return true;
}

// How far apart the neighbours in a line of its result lie.
dim_t pitch_of(const Step& step) {
  return std::abs(step.dispatches[0].geometry.inner[0].strides.back());
}

bool is_transform(const Step& step) { return step.primitive->pattern == jit::Pattern::transform; }

// How the least tile of a reader lies in an operand.
struct Reading {
  // Its stride, if it is one line.
  dim_t pitch = 0;
  dim_t span = 1;
};

Reading reading_of(const Dispatch& dispatch, std::size_t operand) {
  Reading reading;
  const bool is_whole = dispatch.primitive->dependence == Dependence::whole_inner;
  dim_t left = is_whole ? volume(dispatch.geometry.inner) : jit::block_length;
  for (const auto& [extent, strides] : dispatch.geometry.inner | std::views::reverse) {
    if (dispatch.geometry.inner.size() == 1) reading.pitch = std::abs(strides[operand]);
    reading.span += (std::min(extent, left) - 1) * std::abs(strides[operand]);
    left = ceil_div(left, std::max<dim_t>(extent, 1));
  }
  return reading;
}

bool is_on_demand(const Step& step) { return step.outputs[0].residence == Residence::on_demand; }

class OnDemandPlanner {
 public:
  OnDemandPlanner(Executable& executable, const Function& function, const Fusion& fusion,
                  const Options& options, std::optional<Parts> parts)
      : executable_(executable),
        function_(function),
        fusion_(&fusion),
        options_(options),
        facts_(function.size()),
        parts_(std::move(parts)) {
    for (std::size_t id = 0; id < function.size(); ++id) {
      const Value& value = function[id];
      executable.streamed[id] = value.usage.external;
      executable.reads_external |= value.usage.external;
      for (std::size_t i = 0; i < value.operands.size(); ++i)
        facts_[value.operands[i]].is_table |= is_table(value, i);
    }
    if (options.goal == Goal::save) executable.streamed[function.size() - 1] = true;
    if (options.parts > 0) ++executable.budgets;  // for what the ranks exchange
    if (options.low_memory) samples_.emplace(function, gaps_of_oversized());
  }

  std::vector<Step> run(std::vector<Step> steps) {
    for (std::size_t position = steps.size(); position-- > 0;) {
      if (parts_ && steps[position].primitive->hosts_stores && hosts_stores(steps[position]) &&
          !steps[position].reads_probes && parts_->is_read_in_part(steps[position]) &&
          part_from_stores(steps, position))
        ++position;
      steps[position].chain ? decide_chain(steps[position], position)
                            : decide(steps[position], position);
    }
    std::vector<Step> stored;
    stored.reserve(steps.size());
    for (Step& step : steps) {
      step.chain ? measure_chain(*step.chain) : measure(step);
      (is_on_demand(step) ? executable_.on_demand : stored).push_back(std::move(step));
    }
    // Without room for all that the least tile needs of a step, each way would compute its own.
    if (executable_.least_shared_bytes)
      executable_.least_shared_bytes =
          static_cast<dim_t>(most_parts_ * real(executable_.least_budget));
    return stored;
  }

 private:
  struct Facts {
    bool is_table = false;
    bool is_gathered = false;
    // Whether some reader walks it in another order than that of its positions.
    bool is_crossed = false;
    bool is_assigned_on_demand = false;
    dim_t largest_reader = 0;
    dim_t readers = 0;
    // The paths that lead to it from stored steps, and whether several lead to it or below it.
    double ways = 0;
    bool is_shared = false;
    bool is_supplied = false;
    // How often it is computed if its readers share nothing.
    double repeats = 0;
    double work = 0;
    // Of the lines along which a scan or a transform on demand computes it.
    dim_t pitch = 0;
    // Those of the readers that are not free to choose their tiles.
    std::vector<Reading> readings;
  };

  std::vector<std::optional<dim_t>> gaps_of_oversized() const {
    std::vector<std::optional<dim_t>> gaps(function_.size());
    for (std::size_t id = 0; id < gaps.size(); ++id) {
      const Placement& place = fusion_->placements[id];
      if (place.group && place.oversized) gaps[id] = gap_for(size_of(function_[id].dtype), 0);
    }
    return gaps;
  }

  // Gives the values that a reduction stores on its way a step of their own, just before it.
  bool part_from_stores(std::vector<Step>& steps, std::size_t position) {
    Fusion divided = *fusion_;
    const std::size_t host = *divided.placements[steps[position].outputs[0].buffer].group;
    const std::size_t map = divided.groups.size();
    divided.groups.push_back({.primitive = &primitives::map(),
                              .domain = divided.groups[host].domain,
                              .stores = std::exchange(divided.groups[host].stores, {})});
    for (const std::size_t id : divided.groups[map].stores) divided.placements[id].group = map;
    const Traced stores = trace_group(function_, divided, map);
    const Traced results = trace_group(function_, divided, host);
    if (stores.boxes.empty() || results.boxes.empty()) return false;
    fusion_ = &own_fusion_.emplace(std::move(divided));
    steps[position] = lower(function_, *fusion_, host, results);
    steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(position),
                 lower(function_, *fusion_, map, stores));
    return true;
  }

  // With memory to spare, storing a stencil's steps is faster than sharing their tiles.
  double repeats_of(const Step& step) {
    double most = 1;
    for (const Output& output : step.outputs) {
      const double sampled = samples_ ? samples_->total(output.buffer).elements : 0;
      const double unshared = facts_[output.buffer].repeats;
      const double shared = sampled / real(function_[output.buffer].size);
      most = std::max(most, sampled > 0 ? std::min(shared, unshared) : unshared);
    }
    // A reader that crosses its lines has them computed again for each short run of them.
    const Facts& facts = facts_[step.outputs[0].buffer];
    if (is_transform(step) && !facts.is_gathered) return most * tiles_across(step);
    if (step.primitive->writes_lines() && (facts.is_crossed || facts.is_gathered))
      most *= real(ceil_div(volume(step.dispatches[0].geometry.inner), shortest_run));
    return most;
  }

  // A transform's lines run along any axis. Where a reader's run along another, all the tiles of
  // the plane that the two span need each line.
  double tiles_across(const Step& step) const {
    const dim_t tile = options_.low_memory ? std::clamp(options_.room / room_per_sampled_element,
                                                        shortest_run, longest_tile)
                                           : usual_tile;
    const dim_t pitch = pitch_of(step), length = step.dispatches[0].geometry.output_end;
    dim_t most = 1;
    for (const Reading& reading : facts_[step.outputs[0].buffer].readings) {
      if (reading.pitch != pitch)
        most = std::max(most, ceil_div(std::max(reading.span, pitch * length), tile));
    }
    return real(std::min(most, length));
  }

  bool is_oversized(const Step& step, double repeats) const {
    if (step.primitive->writes_lines() && volume(step.dispatches[0].geometry.kept) < fewest_lines)
      return false;
    return std::ranges::all_of(step.outputs, [&](const Output& output) {
      const Placement& place = fusion_->placements[output.buffer];
      const bool may_fit = !options_.low_memory || output.bytes <= options_.capacity;
      // Each tile of a gather could have all of it packed or sorted again.
      const bool is_costly_in_part = step.primitive->packs || step.primitive->writes_lines();
      if (may_fit && is_costly_in_part && facts_[output.buffer].is_gathered) return false;
      return place.oversized && !place.wanted && !place.part &&
             repeats <= (may_fit ? most_repeats : most_low_memory_repeats);
    });
  }

  bool can_run_on_demand(const Step& step) const {
    const auto is_table = [&](const Output& output) { return facts_[output.buffer].is_table; };
    return (writes_boxes(step) || step.primitive->packs) && !step.reads_probes &&
           std::ranges::none_of(step.outputs, is_table);
  }

  bool may_distribute(const Step& step) const {
    const std::size_t id = step.outputs[0].buffer;
    const Placement& place = fusion_->placements[id];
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
  void decide(Step& step, std::size_t position) {
    const double repeats = repeats_of(step);
    const bool is_part = parts_ && !step.primitive->writes_lines() && parts_->is_read_in_part(step);
    const bool for_readers = can_run_on_demand(step) && (is_part || is_oversized(step, repeats));
    if (for_readers || may_distribute(step)) lower_for_boxes(step);
    if (step.on_demand && !for_readers) distribute(step);
    if (step.on_demand && for_readers) {
      for (Output& output : step.outputs) {
        executable_.streamed[output.buffer] = true;
        output = {output.buffer, 0, output.reason, Residence::on_demand};
      }
    }
    count_readers(step);
    // Each fork of a chain of like shifts adds a tile. Unlike ones have fewer tiles in common.
    if (is_on_demand(step) && ways_to(step) > most_low_memory_repeats)
      most_parts_ = std::max(most_parts_, std::min(repeats, std::log2(ways_to(step))));
    count_repeats(step, is_on_demand(step) ? repeats : 1);
    if (parts_)
      is_on_demand(step) ? parts_->compute_on_demand(step, is_part) : parts_->store(step, position);
  }

  // A chain has nothing computed on demand. Ranks divide its rows, which may be more than a
  // value's.
  void decide_chain(Step& step, std::size_t position) {
    for (Output& output : step.outputs) {
      if (options_.parts == 0 || executable_.streamed[output.buffer]) continue;
      const Value& value = function_[output.buffer];
      executable_.streamed[output.buffer] = true;
      output.bytes =
          ceil_div(step.chain->tiles.period[0], options_.parts) * (value.bytes() / value.shape[0]);
      output.residence = Residence::distributed;
    }
    for (const std::size_t input : buffers_read(step)) facts_[input].is_table = true;
    for (const Step& link : step.chain->steps) {
      count_readers(link);
      count_repeats(link, 1);
    }
    if (parts_) parts_->store(step, position);
  }

  void count_readers(const Step& step) {
    for (const std::size_t buffer : buffers_needed(step, function_)) {
      facts_[buffer].largest_reader = std::max(facts_[buffer].largest_reader, step.elements);
      ++facts_[buffer].readers;
    }
  }

  void lower_for_boxes(Step& step) const {
    const std::size_t id = step.outputs[0].buffer;
    const Extents extents = regions::extents_of(function_[id].shape);
    if (!step.primitive->packs) {
      Step by_axis = lower_by_axis(function_, *fusion_, *fusion_->placements[id].group);
      const auto writes_a_box = [&](const Dispatch& dispatch) {
        return written_coordinates(dispatch, extents).has_value();
      };
      if (by_axis.dispatches.empty() || !std::ranges::all_of(by_axis.dispatches, writes_a_box))
        return;
      step = std::move(by_axis);
    }
    step.on_demand = {extents};
  }

  double ways_to(const Step& step) const {
    double ways = 0;
    for (const Output& output : step.outputs) ways += facts_[output.buffer].ways;
    return std::min(ways, 0x1p512);
  }

  // A product's tiles follow one long operand. With two, each part of the results reads them again.
  dim_t passes_of_product(const Dispatch& dispatch) const {
    const auto is_long = [&](const auto& operand) {
      return operand.buffer && (function_[*operand.buffer].usage.external ||
                                fusion_->placements[*operand.buffer].oversized);
    };
    const auto inputs = std::span(dispatch.operands).first(dispatch.kernel->first_store());
    if (std::ranges::count_if(inputs, is_long) < 2) return 1;
    const dim_t room = options_.low_memory ? options_.room : options_.capacity;
    const dim_t for_memory = wanted_tile_bytes(dispatch) / std::max<dim_t>(room / 3, 1);
    const dim_t for_time =
        options_.interruptible ? volume(dispatch.geometry.kept) / most_watched_results : 0;
    return std::min(1 + std::max(for_memory, for_time), most_product_passes);
  }

  void count_repeats(const Step& step, double repeats) {
    const double ways = is_on_demand(step) ? ways_to(step) : 1;
    const auto add = [&](std::size_t buffer, dim_t times) {
      facts_[buffer].ways += ways;
      facts_[buffer].repeats += std::min(repeats * real(times), 2 * most_low_memory_repeats);
    };
    if (step.primitive->has_base()) add(function_[step.outputs[0].buffer].operands[0], 1);
    const bool is_pointwise = step.primitive->dependence == Dependence::pointwise;
    // A map can take its tiles in any order, at some cost.
    const bool is_free = options_.low_memory && is_pointwise;
    for (const Dispatch& dispatch : step.dispatches) {
      for (const std::size_t table : dispatch.tables) {
        add(table, 1);
        facts_[table].is_gathered = true;
      }
      const Box all = Box::whole(extents_of(dispatch));
      for (std::size_t i = 0; i < dispatch.kernel->first_store(); ++i) {
        const auto buffer = dispatch.operands[i].buffer;
        if (!buffer) continue;
        facts_[*buffer].is_crossed |= !is_in_order(walk_of(dispatch, i), all.count);
        if (!is_pointwise || is_on_demand(step))
          facts_[*buffer].readings.push_back(reading_of(dispatch, i));
        if (step.primitive->reuses_operands) {
          add(*buffer, passes_of_product(dispatch));
        } else {
          add(*buffer, is_free ? 1 : sweeps_over(dispatch, i, all));
        }
      }
    }
    if (!samples_) return;
    const auto is_sampled = [&](const Output& output) {
      return samples_->total(output.buffer).elements > 0;
    };
    if (is_on_demand(step) && is_pointwise && std::ranges::any_of(step.outputs, is_sampled)) {
      samples_->pass_on(step);
    } else {
      const dim_t length =
          std::clamp<dim_t>(options_.room / room_per_sampled_element, 256, longest_sample);
      samples_->ask_in_tiles(step, length, repeats);
    }
  }

  // Every step that it reads has been measured.
  void measure(Step& step) {
    const std::size_t id = step.outputs[0].buffer;
    const auto is_streamed = [&](std::size_t buffer) { return executable_.streamed[buffer]; };
    const std::vector<std::size_t> needed = buffers_needed(step, function_);
    if (step.primitive->runs_on_host()) return;
    step.streams = options_.parts > 0 || std::ranges::any_of(needed, is_streamed) ||
                   std::ranges::any_of(step.outputs, is_streamed, &Output::buffer);
    step.shares_tiles =
        std::ranges::any_of(needed, [&](std::size_t buffer) { return facts_[buffer].is_shared; });
    if (step.shares_tiles && !is_on_demand(step)) executable_.least_shared_bytes = 0;
    const bool is_shared = is_on_demand(step) && (step.shares_tiles || ways_to(step) > 1);
    const bool is_supplied = is_shared && step.primitive->dependence == Dependence::pointwise &&
                             std::ranges::none_of(step.dispatches[0].tables, is_streamed);
    if ((step.streams || options_.interruptible) && !is_supplied) {
      for (const Dispatch& dispatch : step.dispatches) {
        executable_.least_budget =
            std::max(executable_.least_budget, least_tile_bytes(dispatch, executable_.streamed));
        if (step.streams)
          executable_.wanted_budget =
              std::max(executable_.wanted_budget, wanted_tile_bytes(dispatch));
      }
    }
    if (!step.on_demand) return keep_column_axes(step);
    step.on_demand->work = work_behind(step);
    if (step.primitive->has_base()) add_base(step);
    if (step.is_distributed()) return;
    facts_[id].is_assigned_on_demand = step.primitive->has_base();
    if (step.primitive->dependence == Dependence::prefix)
      facts_[id].pitch = step.on_demand->prefix_pitch = pitch_of(step);
    if (is_transform(step)) facts_[id].pitch = pitch_of(step);
    for (const Output& output : step.outputs) {
      facts_[output.buffer].work = step.on_demand->work;
      facts_[output.buffer].is_shared = is_shared;
    }
    // One budget for its own tiles, and one for its latest tile.
    step.on_demand->is_supplied = is_supplied;
    if (!step.on_demand->continues || is_supplied != facts_[*step.on_demand->continues].is_supplied)
      (is_supplied ? executable_.slight_budgets : executable_.budgets) += 2;
    facts_[id].is_supplied = is_supplied;
  }

  void measure_chain(const Chain& chain) {
    if (!std::exchange(has_windows_, true)) ++executable_.budgets;
    executable_.least_budget =
        std::max(executable_.least_budget, least_bytes(chain, executable_.streamed));
    executable_.wanted_budget = std::max(executable_.wanted_budget, chain.bytes * threads());
  }

  // For each element of its outputs. What several ways lead to is computed once.
  double work_behind(const Step& step) {
    const std::size_t id = step.outputs[0].buffer;
    const double elements = real(step.elements);
    const double own = elements * work_per_element(*step.dispatches[0].kernel);
    double below = 0;
    for (const std::size_t buffer : buffers_read(step))
      below += facts_[buffer].work * std::min(real(function_[buffer].size), elements);
    if (step.primitive->has_base())
      below += facts_[function_[id].operands[0]].work * real(function_[id].size);
    below = std::min(below, work_so_far_);
    work_so_far_ += own;
    return (own + below) / real(function_[id].size);
  }

  // A map of scanned or transformed columns is cut between them, so it must tell them from rows.
  void keep_column_axes(Step& step) const {
    const auto has_columns = [&](std::size_t buffer) { return facts_[buffer].pitch > 1; };
    if (step.primitive->dependence != Dependence::pointwise || step.primitive->has_base() ||
        step.in_boxes || step.reads_probes ||
        std::ranges::none_of(buffers_read(step.dispatches[0]), has_columns)) {
      return;
    }
    const std::size_t group = *fusion_->placements[step.outputs[0].buffer].group;
    Step by_axis = lower_by_axis(function_, *fusion_, group);
    if (by_axis.dispatches.size() == 1) step.dispatches = std::move(by_axis.dispatches);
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
    if (facts_[base].is_assigned_on_demand && facts_[base].readers == 1)
      step.on_demand->continues = base;
  }

  Executable& executable_;
  const Function& function_;
  const Fusion* fusion_;
  // A copy, once a group has been divided.
  std::optional<Fusion> own_fusion_;
  Options options_;
  std::vector<Facts> facts_;
  std::optional<Parts> parts_;
  // What typical tiles need, if memory is short.
  std::optional<Demands> samples_;
  // The most tiles of one step that a tile needs, among the steps that very many ways lead to.
  double most_parts_ = 0;
  // Of all the steps on demand that have been measured.
  double work_so_far_ = 0;
  // Whether a budget has been set aside for the windows of chains.
  bool has_windows_ = false;
};

}  // namespace

std::vector<Step> plan_on_demand(Executable& executable, std::vector<Step> steps,
                                 const Function& function, const Fusion& fusion,
                                 const Options& options) {
  executable.streamed.resize(function.size() + 1);
  // Ranks share the work of a step only if it is stored.
  std::optional<Parts> parts = options.parts == 0 && options.computes_parts
                                   ? Parts::of(steps, function, fusion)
                                   : std::nullopt;
  const bool all_fits =
      !parts && options.goal != Goal::save && options.parts == 0 && !options.interruptible &&
      std::ranges::none_of(steps, [](const Step& step) { return step.chain != nullptr; }) &&
      std::ranges::none_of(fusion.placements, &Placement::oversized) &&
      std::ranges::none_of(function, [](const Value& value) { return value.usage.external; });
  if (all_fits) return steps;
  return OnDemandPlanner(executable, function, fusion, options, std::move(parts))
      .run(std::move(steps));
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
