#include "runtime/plan/parts.hpp"

#include <algorithm>

#include "runtime/plan/tile_memory.hpp"

namespace ingot::plan {
namespace {

// Planning a step by its axes and setting it up for tiles takes as long as this many instructions.
constexpr double work_per_step = 8 * work_per_box;
// For an element that goes through memory once more.
constexpr double work_per_copy = 4;

double real(dim_t n) { return static_cast<double>(n); }

// Whether it, or a value that it is fused into, has cost as much in parts as it would whole.
std::vector<bool> kept_values(const Function& function, const Fusion& fusion) {
  std::vector<bool> kept(function.size());
  for (std::size_t id = function.size(); id-- > 0;) {
    if (function[id].usage.keep_if_whole) kept[id] = true;
    if (!kept[id] || fusion.placements[id].group) continue;
    for (const std::size_t operand : function[id].operands) kept[operand] = true;
  }
  return kept;
}

double work_of(const Step& step, const Function& function) {
  const double work = real(step.elements) * work_per_element(*step.dispatches[0].kernel);
  if (!step.primitive->has_base()) return work;
  const Value& base = function[function[step.outputs[0].buffer].operands[0]];
  const bool needs_buffer = base.kind() == Kind::undefined || base.usage.escapes ||
                            (base.kind() == Kind::stored && !base.usage.donated);
  return work + (needs_buffer ? real(base.size) * work_per_copy : 0);
}

double overhead_of(const Value& value) {
  if (value.kind() != Kind::primitive || !value.recipe.primitive->has_base()) return work_per_step;
  // The parts of an assembly run as one step. Any other assignment is likely a loop's state, which
  // will have to be computed anyway.
  return value.recipe.assembles ? work_per_step / 64 : work_per_step * 4;
}

}  // namespace

std::vector<Parts::Chain> Parts::chains_of(std::span<const Step> steps, const Function& function,
                                           const Fusion& fusion) {
  const std::vector<bool> kept = kept_values(function, fusion);
  std::vector<Chain> chains(function.size());
  for (const Step& step : steps) {
    const Value& value = function[step.outputs[0].buffer];
    Chain longest;
    for (const std::size_t input : buffers_needed(step, function)) {
      if (chains[input].gain() > longest.gain()) longest = chains[input];
    }
    const bool starts_assembly = value.recipe.assembles && longest.work == 0;
    const Chain chain{longest.work + work_of(step, function),
                      longest.overhead + (starts_assembly ? work_per_step : overhead_of(value))};
    for (const Output& output : step.outputs) {
      const Placement& place = fusion.placements[output.buffer];
      if (!place.wanted && !place.part && (!kept[output.buffer] || place.oversized))
        chains[output.buffer] = chain;
    }
  }
  return chains;
}

std::optional<Parts> Parts::of(std::span<const Step> steps, const Function& function,
                               const Fusion& fusion) {
  // Where every value is short, no step's own work can repay its overhead, nor then any chain's.
  const auto is_long = [&](const Step& step) {
    const std::size_t id = step.outputs[0].buffer;
    return !fusion.placements[id].wanted && work_of(step, function) > 2 * work_per_step;
  };
  if (std::ranges::none_of(steps, is_long)) return std::nullopt;
  return Parts(function, chains_of(steps, function, fusion));
}

Parts::Parts(const Function& function, std::vector<Chain> chains)
    : function_(function),
      chains_(std::move(chains)),
      demands_(function,
               [&] {
                 std::vector<std::optional<dim_t>> gaps(function.size());
                 for (std::size_t id = 0; id < gaps.size(); ++id) {
                   if (chains_[id].work == 0) continue;
                   const Value& value = function[id];
                   gaps[id] = gap_for(size_of(value.dtype), chains_[id].work / real(value.size));
                 }
                 return gaps;
               }()),
      facts_(function.size()) {}

// Of computing what is read, against computing all.
double Parts::share_spent(const Step& step) {
  double most = 0;
  std::size_t last_reader = 0;
  for (const Output& output : step.outputs) {
    const auto [work, overhead] = chains_[output.buffer];
    const auto [elements, boxes] = demands_.total(output.buffer);
    const Facts& facts = facts_[output.buffer];
    const double added =
        overhead * (1 + boxes * work_per_box / work_per_step) + facts.copied * work_per_copy;
    most = std::max(most, elements / real(function_[output.buffer].size) + added / work);
    last_reader = std::max(last_reader, facts.last_reader);
  }
  // It runs when its readers do, so an assignment before then must leave its inputs as they are.
  for (const std::size_t input : buffers_needed(step, function_)) {
    if (facts_[input].overwritten.value_or(last_reader + 1) <= last_reader)
      most += real(function_[input].size) * work_per_copy / chains_[step.outputs[0].buffer].work;
  }
  return most;
}

bool Parts::is_read_in_part(const Step& step) {
  const auto may_gain = [&](const Output& output) { return chains_[output.buffer].gain() > 0; };
  return std::ranges::all_of(step.outputs, may_gain) && share_spent(step) <= 0.5;
}

void Parts::store(const Step& step, std::size_t position) {
  demands_.ask_all(step);
  double copied = 0;
  if (step.primitive->has_base()) {
    const std::size_t base = function_[step.outputs[0].buffer].operands[0];
    facts_[base].overwritten = position;
    if (std::ranges::count(buffers_read(step), base) > 0) copied = real(function_[base].size);
  }
  for (const std::size_t input : buffers_needed(step, function_)) {
    facts_[input].last_reader = std::max(facts_[input].last_reader, position);
    facts_[input].copied += copied;
  }
}

void Parts::compute_on_demand(Step& step, bool is_part) {
  const Demands::Shares shares = demands_.pass_on(step);
  std::size_t last_reader = 0;
  for (const Output& output : step.outputs)
    last_reader = std::max(last_reader, facts_[output.buffer].last_reader);
  for (const std::size_t input : buffers_needed(step, function_))
    facts_[input].last_reader = std::max(facts_[input].last_reader, last_reader);
  if (!is_part || !step.on_demand) return;
  step.on_demand->share_run = shares.positions;
  // All of one assignment is little beside the whole array.
  const double own = step.primitive->has_base() ? 0 : std::max(shares.positions, shares.bytes);
  step.on_demand->share_spent = std::max(share_spent(step), std::min(own, 1.0));
}

}  // namespace ingot::plan
