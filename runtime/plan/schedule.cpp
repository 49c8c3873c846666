#include "runtime/plan/schedule.hpp"

#include <algorithm>

#include "ingot/settings.hpp"
#include "runtime/plan/bands.hpp"
#include "runtime/plan/buffers.hpp"
#include "runtime/plan/lower.hpp"
#include "runtime/plan/windows.hpp"

namespace ingot::plan {
namespace {

// Program order as far as dependencies allow, so that whoever reads an array before the program
// writes to it has run by then, and the write can be in place.
std::vector<Step> in_order(std::vector<Step> steps, const std::vector<Entry>& entries,
                           const Fusion& fusion) {
  std::vector<Step> ordered;
  std::vector<bool> done(steps.size());
  std::vector<std::size_t> pending;
  for (std::size_t id = entries.size(); id-- > 0;) {
    if (const auto group = fusion.placements[id].group) pending.push_back(*group);
  }
  while (!pending.empty()) {
    const std::size_t group = pending.back();
    const std::size_t before = pending.size();
    for (const std::size_t buffer :
         done[group] ? std::vector<std::size_t>{} : buffers_needed(steps[group], entries)) {
      const auto producer = fusion.placements[buffer].group;
      if (producer && !done[*producer]) pending.push_back(*producer);
    }
    if (pending.size() > before) continue;
    pending.pop_back();
    if (!done[group]) ordered.push_back(std::move(steps[group]));
    done[group] = true;
  }
  return ordered;
}

template <class Field>
std::vector<dim_t> per_axis(const Pass& pass, Field field) {
  std::vector<dim_t> values;
  for (const auto* axes : {&pass.geometry.kept, &pass.geometry.inner}) {
    for (const jit::Axis& axis : *axes) values.push_back(field(axis));
  }
  return values;
}

}  // namespace

Schedule make_schedule(const std::vector<Entry>& entries, const Conditions& conditions) {
  const Fusion fusion = fuse(entries, conditions);
  std::vector<Step> steps;
  steps.reserve(fusion.groups.size());
  for (std::size_t group = 0; group < fusion.groups.size(); ++group)
    steps.push_back(lower(entries, fusion, group));
  steps = in_order(std::move(steps), entries, fusion);
  Schedule schedule{.spare = entries.size()};
  steps = plan_windows(schedule, std::move(steps), entries, fusion, conditions);
  if (conditions.on_host && std::ranges::none_of(steps, &Step::streams)) {
    schedule.stages = form_bands(std::move(steps), entries, fusion);
  } else {
    for (Step& step : steps) schedule.stages.emplace_back().steps.push_back(std::move(step));
  }
  assign_buffers(schedule, entries, conditions);
  return schedule;
}

dim_t peak_bytes(const Schedule& schedule) {
  dim_t peak = 0;
  for (const Stage& stage : schedule.stages)
    peak = std::max(peak,
                    stage.live_bytes + (stage.tile_bytes > 0 ? stage.tile_bytes * threads() : 0));
  return peak;
}

std::vector<std::size_t> buffers_read(const Pass& pass) {
  std::vector<std::size_t> buffers = pass.tables;
  for (const Source& input : std::span(pass.operands).first(pass.kernel->first_store())) {
    if (input.buffer) buffers.push_back(*input.buffer);
  }
  return buffers;
}

std::vector<std::size_t> buffers_needed(const Step& step, const std::vector<Entry>& entries) {
  std::vector<std::size_t> buffers = buffers_read(step.passes[0]);
  if (step.kind == Kind::update || step.kind == Kind::scatter) {
    buffers.push_back(entries[step.outputs[0].buffer].operands[0]);
  }
  return buffers;
}

Affine walk_of(const Pass& pass, std::size_t operand) {
  return {pass.operands[operand].offset,
          per_axis(pass, [&](const jit::Axis& axis) { return axis.strides[operand]; })};
}

Extents extents_of(const Pass& pass) {
  return per_axis(pass, [](const jit::Axis& axis) { return axis.extent; });
}

dim_t elements_of(const Pass& pass) {
  return volume(pass.geometry.kept) * volume(pass.geometry.inner);
}

std::optional<std::vector<Affine>> written_coordinates(const Pass& pass, const Extents& extents) {
  auto along =
      coordinates(walk_of(pass, pass.kernel->first_store()), extents_of(pass), Shape(extents));
  const auto follows_one_axis = [](const Affine& coordinate) {
    return std::ranges::count(coordinate.strides, 0) + 1 >= std::ssize(coordinate.strides);
  };
  return along && std::ranges::all_of(*along, follows_one_axis) ? along : std::nullopt;
}

}  // namespace ingot::plan
