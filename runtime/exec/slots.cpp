#include "runtime/exec/slots.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>

namespace ingot::exec {
namespace {

using plan::Output;
using plan::Residence;

constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

bool is_whole(const Output& output) {
  return output.residence == Residence::committed || output.residence == Residence::temporary;
}

class SlotAssigner {
 public:
  SlotAssigner(const plan::Executable& executable, const graph::Function& function)
      : executable_(executable), becomes_result_(function.size() + 1) {
    slots_.of_value.resize(function.size() + 1, none);
    for (std::size_t id = 0; id < function.size(); ++id) {
      const graph::Value& value = function[id];
      becomes_result_[id] = value.usage.is_result;
      if (value.kind() != graph::Kind::stored) continue;
      slots_.of_value[id] = slots_.parameters++;
      slots_.all.push_back({value.bytes()});
      holders_.push_back(value.usage.donated ? 1 : 2);
    }
    for (const plan::Stage& stage : executable.stages | std::views::reverse) {
      for (const Output& output : stage.steps[0].outputs) {
        if (output.reuses && becomes_result_[output.buffer]) becomes_result_[*output.reuses] = true;
      }
    }
  }

  Slots run() {
    for (const plan::Stage& stage : executable_.stages) {
      for (const plan::Step& step : stage.steps) {
        for (const Output& output : step.outputs) {
          if (is_whole(output)) provide(output);
        }
      }
      for (const plan::Step& step : stage.steps) note_needs(step, stage.has_row_tiles());
      slots_.of_temporary.push_back(slots_.of_value[executable_.temporary]);
      drop(executable_.temporary);
      slots_.of_value[executable_.temporary] = none;
      for (const std::size_t id : stage.drops) drop(id);
    }
    // An offset is counted in the elements of each kernel that uses the slot.
    for (const auto& [slot, bytes] : widest_elements_)
      slots_.all[slot].needs_own_memory |= slots_.all[slot].bytes % bytes != 0;
    return std::move(slots_);
  }

 private:
  void provide(const Output& output) {
    const bool is_result = becomes_result_[output.buffer];
    const std::size_t slot =
        output.reuses ? slots_.of_value[*output.reuses] : take(output.bytes, is_result);
    slots_.of_value[output.buffer] = slot;
    slots_.all[slot].holds_result |= is_result;
    ++holders_[slot];
  }

  // The one that was freed last is the likeliest to be in cache. Work whose sizes all differ shares
  // slots too, so that they take little more than its peak.
  std::size_t take(dim_t bytes, bool is_result) {
    const auto misfit = [&](std::size_t slot) {
      const dim_t has = slots_.all[slot].bytes;
      if (has == bytes) return dim_t{0};
      if (is_result || (has < bytes && slot < slots_.parameters))
        return std::numeric_limits<dim_t>::max();
      return has > bytes ? has - bytes : std::numeric_limits<dim_t>::max() - 1 - has;
    };
    const auto newest_first = free_ | std::views::reverse;
    const auto best = std::ranges::min_element(newest_first, {}, misfit);
    if (best == newest_first.end() || misfit(*best) == std::numeric_limits<dim_t>::max()) {
      slots_.all.push_back({bytes});
      holders_.push_back(0);
      return slots_.all.size() - 1;
    }
    const std::size_t slot = *best;
    std::erase(free_, slot);
    slots_.all[slot].bytes = std::max(slots_.all[slot].bytes, bytes);
    return slot;
  }

  void drop(std::size_t buffer) {
    const std::size_t slot = slots_.of_value[buffer];
    if (slot != none && --holders_[slot] == 0) free_.push_back(slot);
  }

  // Only an operand that is walked has an offset.
  void note_needs(const plan::Step& step, bool in_row_tiles) {
    const auto note = [&](std::size_t buffer) {
      const std::size_t slot = slots_.of_value[buffer];
      if (slot != none) slots_.all[slot].needs_own_memory = true;
    };
    for (const plan::Dispatch& dispatch : step.dispatches) {
      std::ranges::for_each(dispatch.tables, note);
      for (std::size_t i = 0; i < dispatch.operands.size(); ++i) {
        const bool is_indexed = dispatch.primitive->dependence == plan::Dependence::data &&
                                i >= dispatch.kernel->first_output();
        const auto buffer = dispatch.operands[i].buffer;
        if (!buffer || slots_.of_value[*buffer] == none) continue;
        if (in_row_tiles || is_indexed) note(*buffer);
        dim_t& widest = widest_elements_[slots_.of_value[*buffer]];
        widest = std::max(widest, size_of(*jit::storage_of(*dispatch.kernel, i)));
      }
    }
  }

  const plan::Executable& executable_;
  Slots slots_;
  // By buffer: whether a result is written over it, or is it.
  std::vector<bool> becomes_result_;
  // By slot: the buffers that are in it, and the caller for one that it keeps.
  std::vector<int> holders_;
  std::vector<std::size_t> free_;
  std::map<std::size_t, dim_t> widest_elements_;
};

}  // namespace

Slots assign_slots(const plan::Executable& executable, const graph::Function& function) {
  return SlotAssigner(executable, function).run();
}

}  // namespace ingot::exec
