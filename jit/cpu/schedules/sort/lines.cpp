#include "jit/cpu/schedules/sort/lines.hpp"

#include <algorithm>

namespace ingot::cpu::sorting {
namespace {

using jit::Kernel;

Kernel with_feeds(const Kernel& kernel, std::size_t count) {
  Kernel fewer{.pattern = kernel.pattern,
               .inputs = kernel.inputs,
               .outputs = kernel.outputs,
               .scalars = kernel.scalars,
               .tables = kernel.tables};
  ir::Builder b;
  ir::Values feeds;
  for (const ir::Value feed : b.call(kernel.body, b.params(kernel.body.params))) {
    if (feed.type() == ir::Type::f64x2) {
      for (const int which : {0, 1}) feeds.push_back(b.part(feed, which));
    } else {
      feeds.push_back(feed);
    }
  }
  feeds.resize(count);
  fewer.body = b.finish(feeds);
  return fewer;
}

bool reads(const ir::Program& body, std::size_t input) {
  return std::ranges::any_of(body.code, [&](const ir::Instr& instr) {
    return instr.op == ir::Op::param && instr.imm == input;
  });
}

// Only the inputs that are read can keep short lines from joining into one long one.
Stager stager_for(const Kernel& kernel, const jit::Geometry& geometry, dim_t capacity) {
  jit::Axes axes = geometry.kept;
  axes.push_back(geometry.inner[0]);
  for (std::size_t i = 0; i < kernel.operands(); ++i) {
    if (reads(kernel.body, i)) continue;
    for (jit::Axis& axis : axes) axis.strides[i] = 0;
  }
  axes = collapse(axes);
  if (axes.empty()) axes.push_back(unit_axis(kernel));
  return {kernel, unit_axis(kernel), axes, 0, 1, capacity};
}

}  // namespace

Feeds::Feeds(const Kernel& kernel, const jit::Geometry& geometry, std::size_t count, dim_t capacity)
    : stager_(stager_for(memoised(kernel, with_feeds, count), geometry, capacity)) {}

Output::Output(const Kernel& kernel, const jit::Geometry& geometry)
    : operand_(kernel.first_output()),
      unit_(size_of(kernel.outputs[0]) / words_per_field(kernel)),
      begin_(geometry.output_begin),
      end_(geometry.output_end),
      stride_(geometry.inner[0].strides[operand_] * words_per_field(kernel)),
      is_whole_(end_ - begin_ == geometry.inner[0].extent) {
  jit::Axes own;
  for (const jit::Axis& axis : geometry.kept)
    own.push_back({axis.extent, {axis.strides[operand_] * words_per_field(kernel)}});
  for (const jit::Axis& axis : collapse(own)) axes_.push_back({axis.extent, axis.strides[0]});
  if (axes_.empty()) axes_.push_back({1, 0});
}

std::byte* Output::line(const Cursor& origin, dim_t number) const {
  dim_t offset = 0;
  for (std::size_t i = axes_.size(); i-- > 0; number /= axes_[i].first)
    offset += number % axes_[i].first * axes_[i].second;
  return std::bit_cast<std::byte*>(origin[operand_] + offset * unit_);
}

}  // namespace ingot::cpu::sorting
