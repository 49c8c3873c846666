// Tiles of the intermediates that are never stored whole.
#include <algorithm>
#include <ranges>

#include "jit/support/integers.hpp"
#include "jit/support/stack.hpp"
#include "runtime/exec/tiled_stage.hpp"

namespace ingot::exec {
namespace {

// Enough for a step's own frames and kernels, and for a progress callback.
constexpr std::size_t stack_for_a_step = std::size_t{256} << 10;

std::size_t output_number(const plan::Step& step, std::size_t buffer) {
  return as_size(std::ranges::find(step.outputs, buffer, &plan::Output::buffer) -
                 step.outputs.begin());
}

}  // namespace

std::vector<TiledStage::Layer> TiledStage::layers(const plan::Step& step, const Box& box,
                                                  const Affine& layout) {
  std::vector<Layer> found;
  for (const plan::Step* next = &step; next != nullptr;) {
    // An assignment that alone reads the one before it writes on top of that, without a copy.
    const auto below = next->on_demand->continues;
    for (const plan::Dispatch& dispatch :
         next->dispatches | std::views::drop(below ? 1 : 0) | std::views::reverse) {
      auto writers = writers_of(dispatch, step.on_demand->extents, box, layout);
      if (!writers) continue;
      const bool covers = !next->primitive->has_base() || writers->box.volume() == box.volume();
      found.push_back({&tiled(dispatch), std::move(*writers)});
      if (covers) return found;
    }
    next = below ? producer(*below) : nullptr;
  }
  return found;
}

void TiledStage::compute(const plan::Step& step, const Box& box, const Affine& layout,
                         const std::vector<MemoryPtr>& outputs) {
  const std::vector<Layer> all = layers(step, box, layout);
  for (const auto& [dispatch, writers] : all | std::views::reverse) {
    BufferViews writes;
    for (const MemoryPtr& output : outputs) writes.push_back({output, writers.walk});
    dispatch->run(writers.box, writes);
  }
}

std::optional<std::pair<MemoryPtr, dim_t>> TiledStage::held(std::size_t buffer,
                                                            const Footprint& footprint) {
  const plan::Step* const step = producer(buffer);
  if (step == nullptr) return std::nullopt;
  const auto& [range, outputs] = computed_[step];
  if (outputs.empty() || !range.outer.empty() || footprint.start < range.start ||
      footprint.last() > range.last()) {
    return std::nullopt;
  }
  return std::pair(outputs[output_number(*step, buffer)], range.start);
}

MemoryPtr TiledStage::computed(std::size_t buffer, const Footprint& footprint) {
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
  const jit::Kernel& kernel = *step.dispatches.back().kernel;
  for (const ir::Storage storage : kernel.outputs.empty() ? kernel.stores : kernel.outputs)
    latest.outputs.push_back(invocation_.backend.allocate(footprint.size() * size_of(storage)));

  const Extents& extents = step.on_demand->extents;
  const std::vector<plan::Halo>& halos = step.on_demand->halos;
  const bool is_stencil =
      std::ranges::any_of(halos, [](const plan::Halo& halo) { return halo.offsets.count() > 1; });
  if (const auto box = regions::as_box(footprint, extents);
      box && !footprint.outer.empty() && !is_stencil) {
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
    for (const Box& box : regions::boxes_of({start, start + footprint.run - 1}, extents))
      compute(step, box, layout, latest.outputs);
  }
  return latest.outputs[which];
}

}  // namespace ingot::exec
