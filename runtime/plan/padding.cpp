#include "runtime/plan/padding.hpp"

#include <map>

#include "jit/support/integers.hpp"
#include "runtime/plan/access.hpp"
#include "runtime/plan/tile_memory.hpp"

namespace ingot::plan {
namespace {

// Shorter rows would grow by over a quarter.
constexpr dim_t shortest_row_bytes = 4 * line_bytes;

// The buffers that take each other's place in one piece of memory, and all that walks them.
struct Chain {
  struct Walk {
    Dispatch* dispatch;
    std::size_t operand;
    std::vector<Affine> coordinates;
  };

  bool may_change = true;
  std::vector<Output*> outputs;
  std::vector<Walk> walks;
};

class Padder {
 public:
  Padder(Executable& executable, const Function& function)
      : function_(function), first_of_(function.size() + 1) {
    for (std::size_t id = 0; id < first_of_.size(); ++id) first_of_[id] = id;
    for (Stage& stage : executable.stages) {
      for (Step& step : stage.steps) {
        for (Output& output : step.outputs) add(output);
        for (Dispatch& dispatch : step.dispatches) add(dispatch, stage.has_row_tiles());
      }
    }
  }

  void run() {
    for (auto& [first, chain] : chains_) {
      if (chain.may_change && has_long_rows(first)) pad(chain, function_[first]);
    }
  }

 private:
  bool has_long_rows(std::size_t id) const {
    if (id == function_.size() || function_[id].kind() == Kind::stored) return false;
    const Value& value = function_[id];
    return value.shape.size() > 1 && value.shape[-1] * size_of(value.dtype) >= shortest_row_bytes;
  }

  void add(Output& output) {
    const std::size_t id = output.buffer;
    const std::size_t first = first_of_[id] = first_of_[output.reuses.value_or(id)];
    Chain& chain = chains_[first];
    chain.outputs.push_back(&output);
    chain.may_change &= output.residence == Residence::committed &&
                        !function_[id].usage.is_result &&
                        function_[id].shape == function_[first].shape;
  }

  void add(Dispatch& dispatch, bool in_row_tiles) {
    for (const std::size_t table : dispatch.tables) chains_[first_of_[table]].may_change = false;
    for (std::size_t i = 0; i < dispatch.operands.size(); ++i) {
      if (!dispatch.operands[i].buffer) continue;
      const std::size_t first = first_of_[*dispatch.operands[i].buffer];
      Chain& chain = chains_[first];
      chain.may_change &= !in_row_tiles && has_long_rows(first) &&
                          dispatch.primitive->dependence != Dependence::data &&
                          !dispatch.primitive->resizes_inner;
      if (!chain.may_change) continue;
      auto along = coordinates(walk_of(dispatch, i), extents_of(dispatch), function_[first].shape);
      chain.may_change = along.has_value();
      if (along) chain.walks.push_back({&dispatch, i, std::move(*along)});
    }
  }

  // The largest kernel starts on a line.
  static void pad(const Chain& chain, const Value& value) {
    if (chain.walks.empty()) return;
    const dim_t unit = size_of(value.dtype), per_line = line_bytes / unit;
    const auto is_smaller = [](const Chain::Walk& a, const Chain::Walk& b) {
      return elements_of(*a.dispatch) < elements_of(*b.dispatch);
    };
    const dim_t column =
        std::ranges::max_element(chain.walks, is_smaller)->coordinates.back().offset;
    Shape padded = value.shape;
    padded[-1] = round_up(padded[-1], per_line);
    Affine layout = regions::affine_of(graph::Strided::whole(padded));
    layout.offset = round_up(column, per_line) - column;
    for (Output* output : chain.outputs) output->bytes = (graph::volume(padded) + per_line) * unit;
    for (const auto& [dispatch, operand, along] : chain.walks) {
      const Affine walk = regions::walk_of(along, layout, extents_of(*dispatch).size());
      auto stride = walk.strides.begin();
      for (auto* axes : {&dispatch->geometry.kept, &dispatch->geometry.inner}) {
        for (jit::Axis& axis : *axes) axis.strides[operand] = *stride++;
      }
      dispatch->operands[operand].offset = walk.offset;
      dispatch->launch = nullptr;
    }
  }

  const Function& function_;
  // By buffer: the first of its chain.
  std::vector<std::size_t> first_of_;
  std::map<std::size_t, Chain> chains_;
};

}  // namespace

void pad_rows(Executable& executable, const Function& function) {
  Padder(executable, function).run();
}

}  // namespace ingot::plan
