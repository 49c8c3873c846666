#include "runtime/plan/lower.hpp"

#include "runtime/primitives/map.hpp"

namespace ingot::plan {
namespace {

Step step_of(const Function& function, const Fusion& fusion, const Group& group, const Trace& trace,
             const Addressing& addressing) {
  const Value& domain = function[group.domain];
  Step step{group.primitive, trace.name, domain.size};
  Dispatch& dispatch = step.dispatches.emplace_back(Dispatch{.primitive = group.primitive,
                                                             .kernel = trace.kernel,
                                                             .tables = trace.tables,
                                                             .scalars = trace.scalars});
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
  for (const auto& [buffer, route] : trace.inputs) add_operand(buffer, addressing.walks[route]);
  for (const std::size_t id : group.stores) add_output(id, addressing.walks[0]);
  Range written{0, -1};
  for (const std::size_t id : group.results) {
    const Value& value = function[id];
    const dim_t length = group.primitive->output_length(value);
    const std::optional<Range> part = fusion.placements[id].part;
    written = part.value_or(Range{0, length - 1});
    add_output(id, addressing.space.walk(part ? part_layout(value, *part)
                                              : group.primitive->layout(value, domain.shape)));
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

}  // namespace

Step lower(const Function& function, const Fusion& fusion, std::size_t group, const Trace& trace,
           const Addressing& addressing) {
  Step step = step_of(function, fusion, fusion.groups[group], trace, addressing);
  step.dispatches[0] = collapsed(std::move(step.dispatches[0]));
  return step;
}

Step lower_by_axis(const Function& function, const Fusion& fusion, std::size_t group) {
  const auto [trace, addressing] = trace_group(function, fusion, group, AxisLayout::as_in_domain);
  return step_of(function, fusion, fusion.groups[group], trace, addressing);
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
