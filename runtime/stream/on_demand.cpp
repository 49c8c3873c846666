// Windows of the intermediates that are never stored whole.
#include <algorithm>
#include <ranges>

#include "jit/support/integers.hpp"
#include "jit/support/stack.hpp"
#include "runtime/stream/streamer.hpp"

namespace ingot::stream {
namespace {

// Enough for a step's own frames and kernels, and for a progress callback.
constexpr std::size_t stack_for_a_step = std::size_t{256} << 10;

// The positions of `all` whose coordinates lie in `target`. Each coordinate follows one axis.
std::optional<Box> writers_of(const Box& target, const std::vector<Affine>& along, Box all) {
  for (std::size_t axis = 0; axis < along.size(); ++axis) {
    const auto& [offset, strides] = along[axis];
    Range wanted{target.first[axis] - offset, target.along(axis).high - offset};
    const auto moving = std::ranges::find_if(strides, [](dim_t stride) { return stride != 0; });
    if (moving == strides.end()) {
      if (!wanted.meets({0, 0})) return std::nullopt;
      continue;
    }
    if (*moving < 0) wanted = {-wanted.high, -wanted.low};
    if (wanted.high < 0) return std::nullopt;
    const std::size_t i = as_size(moving - strides.begin());
    const dim_t step = std::abs(*moving);
    const Range found{std::max(all.first[i], ceil_div(std::max<dim_t>(wanted.low, 0), step)),
                      std::min(all.along(i).high, wanted.high / step)};
    if (found.count() <= 0) return std::nullopt;
    all.first[i] = found.low;
    all.count[i] = found.count();
  }
  return all;
}

std::size_t output_number(const plan::Step& step, std::size_t buffer) {
  return as_size(std::ranges::find(step.outputs, buffer, &plan::Output::buffer) -
                 step.outputs.begin());
}

}  // namespace

std::vector<Streamer::Layer> Streamer::layers(const plan::Step& step, const Box& box) {
  std::vector<Layer> found;
  for (const plan::Step* next = &step; next != nullptr;) {
    // An assignment that alone reads the one before it writes on top of that, without a copy.
    const auto below = next->demand->continues;
    for (const plan::Pass& pass :
         next->passes | std::views::drop(below ? 1 : 0) | std::views::reverse) {
      std::vector<Affine> along = *written_coordinates(pass, step.demand->extents);
      const auto part = writers_of(box, along, whole_box(pass));
      if (!part) continue;
      found.push_back({&job_for(pass), *part, std::move(along)});
      if (next->kind != plan::Kind::update || part->volume() == box.volume()) return found;
    }
    next = below ? producers_.at(*below) : nullptr;
  }
  return found;
}

void Streamer::compute(const plan::Step& step, const Box& box, const Affine& layout,
                       const std::vector<MemoryPtr>& outputs) {
  const std::vector<Layer> all = layers(step, box);
  for (const Layer& layer : all | std::views::reverse) {
    Affine walk{layout.offset, Extents(layer.job->walks[0].strides.size())};
    for (std::size_t axis = 0; axis < layer.along.size(); ++axis) {
      walk.offset += layer.along[axis].offset * layout.strides[axis];
      for (std::size_t i = 0; i < walk.strides.size(); ++i)
        walk.strides[i] += layer.along[axis].strides[i] * layout.strides[axis];
    }
    Places writes;
    for (const MemoryPtr& output : outputs) writes.push_back({output, walk});
    run_box(*this, *layer.job, layer.box, writes);
  }
}

std::optional<std::pair<MemoryPtr, dim_t>> Streamer::held(std::size_t buffer,
                                                          const Footprint& footprint) {
  const auto producer = producers_.find(buffer);
  if (producer == producers_.end()) return std::nullopt;
  const auto& [range, outputs] = computed_[producer->second];
  if (outputs.empty() || !range.outer.empty() || footprint.start < range.start ||
      footprint.last() > range.last()) {
    return std::nullopt;
  }
  return std::pair(outputs[output_number(*producer->second, buffer)], range.start);
}

MemoryPtr Streamer::computed(std::size_t buffer, const Footprint& footprint) {
  const plan::Step& step = *producers_.at(buffer);
  const std::size_t which = output_number(step, buffer);
  Computed& latest = computed_[&step];
  if (!latest.outputs.empty() && latest.footprint == footprint) return latest.outputs[which];
  // Each step of a chain recurses through here.
  if (stack_room() < stack_for_a_step) {
    run_on_new_stack([&] { computed(buffer, footprint); });
    return latest.outputs[which];
  }
  latest = {footprint};
  const jit::Kernel& kernel = *step.passes.back().kernel;
  for (const ir::Storage storage : kernel.outputs.empty() ? kernel.stores : kernel.outputs)
    latest.outputs.push_back(backend_.allocate(footprint.size() * size_of(storage)));

  const Extents& extents = step.demand->extents;
  const std::vector<plan::Halo>& halos = step.demand->halos;
  const bool is_stencil =
      std::ranges::any_of(halos, [](const plan::Halo& halo) { return halo.offsets.count() > 1; });
  if (const auto box = footprint.as_box(extents); box && !footprint.outer.empty() && !is_stencil) {
    compute(step, *box, packed(*box), latest.outputs);
    return latest.outputs[which];
  }
  Affine layout = packed(Box::whole(extents));
  for (dim_t run = 0; run < footprint.runs(); ++run) {
    const dim_t start = footprint.start_of(run);
    // Else each box and each neighbour would have it computed again, at every step of a chain.
    for (const auto& [input, offsets] : halos) {
      const dim_t low = std::max<dim_t>(start + offsets.low, 0);
      const dim_t end =
          std::min(start + footprint.run + offsets.high, Box::whole(extents).volume());
      if (low < end && !held(input, {low, end - low})) computed(input, {low, end - low});
    }
    layout.offset = run * footprint.run - start;
    for (const Box& box : boxes_of({start, start + footprint.run - 1}, extents))
      compute(step, box, layout, latest.outputs);
  }
  return latest.outputs[which];
}

}  // namespace ingot::stream
