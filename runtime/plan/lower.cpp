#include "runtime/plan/lower.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "jit/math/long_accumulator.hpp"
#include "runtime/graph/strided.hpp"
#include "runtime/plan/tracer.hpp"

namespace ingot::plan {
namespace {

using graph::Strided;
using jit::Pattern;

constexpr std::size_t most_named_operations = 8;

// Where each position of a reduction's input lands in its result.
Strided reduced_layout(const Group& group) {
  Shape kept = group.shape;
  const auto reduced = [&](dim_t axis) { return graph::has_axis(group.axes, axis); };
  for (dim_t axis = 0; axis < kept.size(); ++axis) kept[axis] = reduced(axis) ? 1 : kept[axis];
  Strided layout = Strided::whole(kept);
  for (dim_t axis = 0; axis < kept.size(); ++axis) layout.strides[axis] *= reduced(axis) ? 0 : 1;
  return layout;
}

// Such as "sum, max of subtract, square".
std::string name_of(const Formula& formula, Kind kind) {
  std::vector<std::string_view> sinks;
  sinks.reserve(formula.accumulated.size());
  for (const Accumulated& each : formula.accumulated) sinks.push_back(each.reduction->name);
  switch (kind) {
    case Kind::elementwise: sinks = {"map"}; break;
    case Kind::update: sinks = {"assign"}; break;
    case Kind::scatter: sinks = {"put"}; break;
    case Kind::bins: sinks = {"bins"}; break;
    case Kind::compact: sinks = {"compress"}; break;
    default: break;
  }
  std::vector<std::string_view> operations;
  for (const Term& term : formula.terms) {
    if (term.operation == nullptr || std::ranges::count(operations, term.operation->name) > 0)
      continue;
    operations.push_back(operations.size() < most_named_operations ? term.operation->name : "...");
    if (operations.size() > most_named_operations) break;
  }
  return fmt::format("{}{}{}", fmt::join(sinks, ", "), operations.empty() ? "" : " of ",
                     fmt::join(operations, ", "));
}

Pass collapsed(Pass pass) {
  pass.geometry.kept = collapse(pass.geometry.kept);
  return pass;
}

class Lowerer {
 public:
  Lowerer(const std::vector<Entry>& entries, const Fusion& fusion, std::size_t group,
          const Space& space)
      : entries_(entries),
        fusion_(fusion),
        group_(fusion.groups[group]),
        space_(space),
        tracer_(entries, fusion, group, space) {
    for (const std::size_t id : group_.stores) {
      formula().stores.push_back(tracer_.trace(id));
      write(id, Strided::whole(group_.shape));
    }
    for (const std::size_t id : group_.barriers) add_barrier(id);
  }

  const std::optional<Space>& finer_space() const { return tracer_.finer_space(); }

  Step finish() {
    Pass& pass = tracer_.pass;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      pass.operands.push_back({outputs_[i].buffer, writes_[i].offset});
      tracer_.walks.push_back(writes_[i]);
    }
    pass.geometry = space_.geometry(tracer_.walks);
    const bool accumulates = !formula().accumulated.empty();
    if (accumulates && pass.geometry.inner.empty()) {
      pass.geometry.inner.push_back({1, std::vector<dim_t>(pass.operands.size())});
    }
    pass.geometry.window_begin = window_.low;
    pass.geometry.window_end = window_.high + 1;
    pass.kernel = kernel_of(formula());
    return {group_.kind,
            std::make_shared<const std::string>(name_of(formula(), group_.kind)),
            graph::volume(group_.shape),
            {std::move(pass)},
            std::move(outputs_)};
  }

 private:
  Formula& formula() { return tracer_.formula; }

  void write(std::size_t id, const Strided& layout) {
    writes_.push_back(space_.walk(layout));
    outputs_.push_back({id, entries_[id].bytes(), std::string(fusion_.placements[id].reason)});
  }

  void add_barrier(std::size_t id) {
    const Entry& entry = entries_[id];
    if (entry.kind() == Kind::update) {
      formula().stores.push_back(tracer_.trace(entry.operands[1]));
      write(id, entry.view);
    } else if (entry.kind() == Kind::reduce) {
      accumulate(id, Pattern::reduce);
      write(id, reduced_layout(group_));
    } else if (entry.kind() == Kind::scan) {
      add_scan(id);
    } else {
      add_indexed(id);
    }
  }

  void accumulate(std::size_t id, Pattern pattern) {
    const Entry& entry = entries_[id];
    Accumulated each{&entry.reduction(), entry.dtype, tracer_.add_scalar({id})};
    for (const std::size_t operand : entry.operands)
      each.operands.push_back(tracer_.trace(operand));
    formula().pattern = pattern;
    formula().accumulated.push_back(std::move(each));
  }

  void add_scan(std::size_t id) {
    const Entry& entry = entries_[id];
    const dim_t length = entry.shape[std::countr_zero(entry.recipe.axes)];
    window_ = fusion_.placements[id].window.value_or(Range{0, length - 1});
    accumulate(id, Pattern::scan);
    write(id, window_layout(entry, window_));
    if (window_.count() == length) return;
    outputs_.back() = {.buffer = id,
                       .bytes = entry.bytes() / length * window_.count(),
                       .reason = "the part of a scan that is read",
                       .kept = false};
  }

  void add_indexed(std::size_t id) {
    const Entry& entry = entries_[id];
    const bool scatters = entry.kind() == Kind::scatter;
    const bool compacts = entry.kind() == Kind::compact;
    formula().pattern = compacts ? Pattern::compact : Pattern::bins;
    if (scatters) formula().pattern = Pattern::scatter;
    const DType amounts = entries_[entry.operands.back()].dtype;
    const bool is_exact = entry.kind() == Kind::bins && is_floating(amounts);
    const dim_t places = entry.size / (is_exact ? math::window_for(amounts).limbs : 1);
    for (std::size_t i = scatters ? 1 : 0; i < entry.operands.size(); i += 2) {
      const std::size_t first = tracer_.trace(entry.operands[i]);
      formula().feeds.push_back(compacts ? first : tracer_.clamped(first, places));
      formula().feeds.push_back(tracer_.trace(entry.operands[i + 1]));
    }
    window_ = {0, entry.size - 1};
    write(id, {});
  }

  const std::vector<Entry>& entries_;
  const Fusion& fusion_;
  const Group& group_;
  const Space& space_;
  Tracer tracer_;
  std::vector<Affine> writes_;
  std::vector<Output> outputs_;
  Range window_{0, -1};
};

}  // namespace

Step lower(const std::vector<Entry>& entries, const Fusion& fusion, std::size_t group) {
  const Group& lowered = fusion.groups[group];
  Space space(lowered.shape, lowered.axes, lowered.kind != Kind::scan);
  for (;;) {
    Lowerer lowerer(entries, fusion, group, space);
    if (!lowerer.finer_space()) {
      Step step = lowerer.finish();
      step.passes[0] = collapsed(std::move(step.passes[0]));
      return step;
    }
    space = *lowerer.finer_space();
  }
}

Step lower_by_axis(const std::vector<Entry>& entries, const Fusion& fusion, std::size_t group) {
  const Group& lowered = fusion.groups[group];
  return Lowerer(entries, fusion, group, Space(lowered.shape, lowered.axes, false)).finish();
}

Pass copy_pass(DType dtype, const Extents& extents, std::size_t from, const Affine& reading,
               std::size_t to, const Affine& writing) {
  return collapsed(copy_pass_by_axis(dtype, extents, from, reading, to, writing));
}

Pass copy_pass_by_axis(DType dtype, const Extents& extents, std::size_t from, const Affine& reading,
                       std::size_t to, const Affine& writing) {
  Pass pass{.kernel = kernel_of({.terms = {{Term::Kind::input, dtype}}, .stores = {0}}),
            .operands = {{from, reading.offset}, {to, writing.offset}}};
  for (std::size_t i = 0; i < extents.size(); ++i) {
    pass.geometry.kept.push_back({extents[i], {reading.strides[i], writing.strides[i]}});
  }
  return pass;
}

}  // namespace ingot::plan
