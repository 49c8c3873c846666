// What a group needs: its layout, its routines and its memory.
#include "jit/cpu/schedules/transform/group.hpp"

#include "jit/kernel/fourier/epilogue.hpp"

namespace ingot::cpu::transforms {
namespace {

using Kind = jit::Transform::Kind;

// Shorter lines leave a vector too empty.
constexpr dim_t fewest_positions_in_lanes = 8;

// Whether the feeds are the first input, as that is in memory.
bool reads_as_stored(const jit::Kernel& kernel) {
  const auto& code = kernel.body.code;
  const auto is_input = [&](ir::Id id) {
    return code[id].op == ir::Op::param && code[id].imm == 0;
  };
  const auto is_part = [&](std::size_t which) {
    const ir::Instr& feed = code[kernel.body.results[which]];
    return feed.op == ir::Op::part && feed.imm == which && is_input(feed.in[0]);
  };
  return kernel.body.results.size() == 1 ? is_input(kernel.body.results[0])
                                         : is_part(0) && is_part(1);
}

bool has_plain_finish(const jit::Kernel& kernel) {
  return kernel.transform.finish ==
         fourier::plain_finish(kernel.transform.kind, feed_types(kernel)[0]);
}

}  // namespace

Group::Group(const jit::Kernel& kernel, const jit::Geometry& geometry, const jit::Axis& lines)
    : kernel_(kernel),
      plan_(fourier::plan_for(kernel, geometry)),
      type_(feed_types(kernel)[0]),
      is_inverse_(plan_.kind == Kind::inverse || plan_.kind == Kind::to_real),
      results_(volume(geometry.kept) * geometry.output_end * geometry.pieces),
      inputs_{0, fourier::first_epilogue_input(kernel), lines, geometry.inner[0]},
      outputs_{
          inputs_.stop, kernel.operands(), lines, {geometry.output_end, geometry.inner[0].strides}},
      layout_(layout_for(plan_.dft, type_, lines.extent,
                         lines.extent > 1 && is_denser(kernel, lines, geometry.inner[0]))),
      source_(direct_source()),
      target_(direct_target()),
      fetch_(fetch()),
      dft_(kernel, plan_.dft, type_, layout_, source_.value_or(Form::planes),
           target_.value_or(Target{}), fetch_),
      scale_(word_of(scale_of(plan_, kernel.transform.scale), type_)) {
  if (!source_) add_readers();
  if (!target_) add_writers();
  if (!source_ || !target_) buffered_ = plan_.dft.length + 1;
  if (plan_.convolves()) multiplier_.emplace(kernel, type_, layout_.is_across());
}

std::optional<Form> Group::direct_source() const {
  const jit::Axis& lanes = layout_.is_across() ? inputs_.lines : inputs_.positions;
  if (plan_.convolves() || plan_.dft.passes.empty() ||
      plan_.dft.passes.front().radix > fourier::largest_butterfly ||
      inputs_.positions.extent < plan_.length || !reads_as_stored(kernel_) ||
      (lanes.strides[0] != 1 && lanes.extent > 1))
    return std::nullopt;
  switch (plan_.kind) {
    case Kind::forward: return Form::pairs;
    case Kind::inverse: return Form::swapped_pairs;
    case Kind::from_real:
      if (plan_.is_packed) return layout_.is_across() ? Form::planes : Form::pairs;
      return Form::reals;
    case Kind::to_real: break;
  }
  return std::nullopt;
}

std::optional<Target> Group::direct_target() const {
  const jit::Axis& lanes = layout_.is_across() ? outputs_.lines : outputs_.positions;
  const bool gives_pairs = plan_.kind == Kind::to_real ? plan_.is_packed && !layout_.is_across()
                                                       : plan_.kind != Kind::from_real;
  if (!gives_pairs || plan_.convolves() || plan_.dft.passes.empty() ||
      plan_.dft.passes.back().radix > fourier::largest_butterfly ||
      !memoised(kernel_, has_plain_finish) ||
      (lanes.strides[outputs_.first] != 1 && lanes.extent > 1))
    return std::nullopt;
  return Target{is_inverse_ ? Form::swapped_pairs : Form::pairs,
                kernel_.transform.scale != jit::Transform::Scale::none, streams()};
}

// Only whole cache lines may bypass the cache.
bool Group::streams() const {
  const std::size_t output = kernel_.first_output();
  const dim_t bytes = size_of(kernel_.outputs[0]);
  const auto fills_lines = [&](dim_t elements) { return elements * bytes % cache_line == 0; };
  if (!outgrows_cache(results_, bytes)) return false;
  if (layout_.is_across())
    return fills_lines(outputs_.positions.strides[output]) && fills_lines(outputs_.lines.extent);
  return fills_lines(outputs_.lines.strides[output]) &&
         fills_lines(plan_.dft.passes[layout_.early].done);
}

Fetch Group::fetch() const {
  if (results_ * 2 * unit_of(type_) <= caches().second) return Fetch::none;
  const bool is_long = plan_.dft.split < plan_.dft.length;
  if (is_long || inputs_.positions.strides[kernel_.first_output()] != 1) return Fetch::like_source;
  return target_ && target_->streams ? Fetch::one_run : Fetch::two_runs;
}

bool Group::goes_across(const Operands& operands) const {
  if (!layout_.is_across()) return false;
  const auto scattered = [&](const jit::Axis& axis) {
    dim_t count = 0;
    for (std::size_t i = operands.first; i < operands.stop; ++i)
      count += storage_of(kernel_, i) && std::abs(axis.strides[i]) > 1 ? 1 : 0;
    return count;
  };
  return operands.positions.extent < fewest_positions_in_lanes ||
         scattered(operands.lines) <= scattered(operands.positions);
}

void Group::add_readers() {
  using enum Reader::Takes;
  const bool is_across = goes_across(inputs_);
  turns_ |= is_across != layout_.is_across();
  readers_.emplace_back(kernel_, type_, inputs_,
                        plan_.kind == Kind::from_real && plan_.is_packed ? two_reals : one,
                        is_across);
  if (plan_.kind == Kind::from_real && plan_.is_packed && inputs_.positions.extent % 2 == 1)
    readers_.emplace_back(kernel_, type_, inputs_, one, is_across);
  if (plan_.kind != Kind::to_real) return;
  if (plan_.is_packed) {
    untangler_.emplace(kernel_, type_, layout_.is_across());
  } else {
    readers_.emplace_back(kernel_, type_, inputs_, doubled, is_across);
  }
}

void Group::add_writers() {
  using enum Writer::Gives;
  const bool is_across = goes_across(outputs_);
  turns_ |= is_across != layout_.is_across();
  const bool is_streamed =
      plan_.dft.split < plan_.dft.length && outgrows_cache(results_, size_of(kernel_.outputs[0]));
  const auto add = [&](Writer::Gives gives) {
    writers_.emplace_back(kernel_, plan_, type_, outputs_, gives, is_across, is_streamed);
  };
  if (!plan_.is_packed) return add(one);
  if (plan_.kind == Kind::to_real) return add(two_reals);
  add(lower);
  add(upper);
}

// It holds the lines either way round.
dim_t Group::buffer_bytes() const {
  return buffered_ == 0
             ? 0
             : 2 * padded(layout_.lines * padded(buffered_, type_), type_) * unit_of(type_);
}

dim_t Group::room_bytes() const {
  return dft_.worker_bytes() + dft_.matrix_bytes() + (turns_ ? 2 : 1) * buffer_bytes();
}

std::vector<const Routine*> Group::routines() const {
  std::vector<const Routine*> all;
  dft_.list_routines(all);
  for (const Reader& reader : readers_) all.push_back(&reader.routine());
  for (const Writer& writer : writers_) all.push_back(&writer.routine());
  if (untangler_) all.push_back(&untangler_->routine());
  if (multiplier_) all.push_back(&multiplier_->routine());
  return all;
}

dim_t Group::constant_bytes() const {
  const dim_t factors = (plan_.is_packed ? plan_.core / 2 + 1 : 0) +
                        (plan_.convolves() ? plan_.core + plan_.dft.length : 0);
  return dft_.table_bytes() + factors * 2 * unit_of(type_);
}

}  // namespace ingot::cpu::transforms
