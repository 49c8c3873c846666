#include "runtime/plan/lower.hpp"

#include <algorithm>

#include "runtime/primitives/map.hpp"

namespace ingot::plan {
namespace {

constexpr dim_t most_paired_elements = dim_t{1} << 16;

Step step_of(const Function& function, const Fusion& fusion, const Group& group, const Trace& trace,
             const Addressing& addressing) {
  const Value& domain = function[group.domain];
  Step step{group.primitive, trace.name, domain.size};
  step.computed = trace.computed;
  Dispatch& dispatch = step.dispatches.emplace_back(
      Dispatch{.primitive = group.primitive,
               .kernel = trace.kernel,
               .tables = trace.tables,
               .scalars = addressing.scalars.empty() ? trace.scalars : addressing.scalars});
  std::vector<Affine> walks;
  walks.reserve(trace.kernel->operands());
  dispatch.operands.reserve(trace.kernel->operands());
  const auto add_operand = [&](std::optional<std::size_t> buffer, Affine walk) {
    dispatch.operands.push_back({buffer, walk.offset});
    walks.push_back(std::move(walk));
  };
  const auto add_output = [&](std::size_t id, Affine walk) {
    add_operand(id, std::move(walk));
    step.outputs.push_back({id, function[id].bytes(), fusion.placements[id].reason});
  };
  for (const auto& [buffer, route] : trace.inputs)
    add_operand(buffer, addressing.routes[route].walk);
  for (const std::size_t id : group.stores) add_output(id, addressing.routes[0].walk);
  Range written{0, -1};
  for (const std::size_t id : group.results) {
    const Value& value = function[id];
    const Primitive& primitive = *value.recipe.primitive;
    const dim_t length = primitive.output_length(value);
    const std::optional<Range> part = fusion.placements[id].part;
    if (id == group.results[0]) written = part.value_or(Range{0, length - 1});
    add_output(id, addressing.space.walk(part ? part_layout(value, *part)
                                              : primitive.layout(value, domain.shape)));
    if (part)
      step.outputs.back() = {id, value.bytes() / length * part->count(),
                             "the part of a scan that is read", Residence::temporary};
  }
  dispatch.geometry = addressing.space.geometry(walks);
  if (group.primitive->has_inner() && dispatch.geometry.inner.empty())
    dispatch.geometry.inner.push_back({1, Extents(walks.size())});
  dispatch.geometry.output_begin = written.low;
  dispatch.geometry.output_end = written.high + 1;
  return step;
}

// Makes one dispatch of two that differ only in their offsets, as opposite faces of a grid do.
bool pair_up(Dispatch& first, const Dispatch& second) {
  const auto same_axis = [](const jit::Axis& a, const jit::Axis& b) {
    return a.extent == b.extent && std::ranges::equal(a.strides, b.strides);
  };
  jit::Axes& kept = first.geometry.kept;
  if (first.kernel != second.kernel || first.tables != second.tables ||
      first.scalars != second.scalars || std::ssize(kept) >= max_rank ||
      !std::ranges::equal(kept, second.geometry.kept, same_axis) ||
      !std::ranges::equal(first.operands, second.operands, {}, &BufferRef::buffer,
                          &BufferRef::buffer))
    return false;
  jit::Axis both{2};
  for (std::size_t i = 0; i < first.operands.size(); ++i)
    both.strides.push_back(second.operands[i].offset - first.operands[i].offset);
  kept.insert(kept.begin(), both);
  return true;
}

// Neighbours are tried first, so that the corners of a grid pair up along one axis at a time.
void pair_all(std::vector<Dispatch>& dispatches) {
  for (std::size_t count = 0; count != dispatches.size();) {
    count = dispatches.size();
    for (std::size_t i = 0; i < dispatches.size(); ++i) {
      for (std::size_t j = i + 1; j < dispatches.size(); ++j) {
        // Large boxes gain nothing, and would no longer be written in order.
        if (elements_of(dispatches[i]) > most_paired_elements ||
            !pair_up(dispatches[i], dispatches[j]))
          continue;
        dispatches.erase(dispatches.begin() + static_cast<std::ptrdiff_t>(j));
        break;
      }
    }
  }
}

}  // namespace

Step lower(const Function& function, const Fusion& fusion, std::size_t group, const Trace& trace,
           const Addressing& addressing) {
  Step step = step_of(function, fusion, fusion.groups[group], trace, addressing);
  step.dispatches[0] = collapsed(std::move(step.dispatches[0]));
  return step;
}

Step lower(const Function& function, const Fusion& fusion, std::size_t group,
           const Traced& traced) {
  const auto lower_box = [&](const auto& box) {
    return lower(function, fusion, group, box.first, box.second);
  };
  Step step = lower_box(traced.boxes[0]);
  step.in_boxes = traced.boxes.size() > 1;
  dim_t largest = elements_of(step.dispatches[0]);
  for (const auto& box : std::span(traced.boxes).subspan(1)) {
    step.dispatches.push_back(std::move(lower_box(box).dispatches[0]));
    if (elements_of(step.dispatches.back()) <= largest) continue;
    largest = elements_of(step.dispatches.back());
    step.name = box.first.name;
    step.computed = box.first.computed;
  }
  if (!step.primitive->has_inner()) pair_all(step.dispatches);
  std::ranges::stable_sort(step.dispatches, std::greater(),
                           [](const Dispatch& each) { return elements_of(each); });
  return step;
}

Step lower_by_axis(const Function& function, const Fusion& fusion, std::size_t group) {
  const Traced traced = trace_group(function, fusion, group, AxisLayout::as_in_domain);
  Step step{};
  for (const auto& [trace, addressing] : traced.boxes) {
    Step box = step_of(function, fusion, fusion.groups[group], trace, addressing);
    if (step.dispatches.empty()) {
      step = std::move(box);
    } else {
      step.dispatches.push_back(std::move(box.dispatches[0]));
      step.in_boxes = true;
    }
  }
  return step;
}

Dispatch copy_by_axis(DType dtype, const Extents& extents, std::size_t from, const Affine& reading,
                      std::size_t to, const Affine& writing) {
  const Primitive* const map = &primitives::map();
  Dispatch dispatch{
      .primitive = map,
      .kernel = primitives::kernel_of({map, {{primitives::Term::Kind::input, dtype}}, {0}}),
      .operands = {{from, reading.offset}, {to, writing.offset}}};
  for (std::size_t i = 0; i < extents.size(); ++i)
    dispatch.geometry.kept.push_back({extents[i], {reading.strides[i], writing.strides[i]}});
  return dispatch;
}

Dispatch collapsed(Dispatch dispatch) {
  dispatch.geometry.kept = collapse(dispatch.geometry.kept);
  return dispatch;
}

}  // namespace ingot::plan
