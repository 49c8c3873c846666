#include "runtime/plan/buffers.hpp"

#include <algorithm>
#include <limits>

#include "runtime/plan/lower.hpp"

namespace ingot::plan {
namespace {

// A step this short ends soon enough for a caller who asks it to stop.
constexpr double most_atomic_work = 0x1p24;
constexpr std::size_t forever = std::numeric_limits<std::size_t>::max();
constexpr dim_t most_waiting_twins = 64;

class Assigner {
 public:
  Assigner(Schedule& schedule, const std::vector<Entry>& entries, const Conditions& conditions)
      : schedule_(schedule),
        entries_(entries),
        conditions_(conditions),
        twins_(entries.size()),
        committed_(entries.size()),
        made_(entries.size()),
        needed_until_(entries.size()) {
    for (std::size_t stage = 0; stage < schedule.stages.size(); ++stage) {
      for (const Step& step : schedule.stages[stage].steps) {
        for (const Output& output : step.outputs) {
          if (output.kept || step.demand) made_[output.buffer] = stage;
          if (!output.kept) continue;
          committed_[output.buffer] = stage;
          schedule.stages[stage].commits.push_back(output.buffer);
        }
      }
    }
  }

  void run() {
    // Until its consumer is committed, an entry may be read again: after an error, or through a
    // handle that outlives the evaluation.
    follow_needs(needed_until_, true);
    for (std::size_t number = 0; number < schedule_.stages.size(); ++number) {
      stage_ = number;
      Stage& stage = schedule_.stages[number];
      Step& step = stage.steps[0];
      if (step.demand) continue;
      const bool delivers = leaves() && number + 1 == schedule_.stages.size();
      if (step.kind == Kind::update) complete_update(step);
      if (step.kind == Kind::scatter) complete_scatter(step);
      if (step.kind == Kind::elementwise && !stage.is_band() && !delivers) overwrite_inputs(step);
    }
    plan_drops();
    count_memory();
  }

 private:
  // Whether the root, which is the last entry, goes to the caller's memory or file.
  bool leaves() const {
    return conditions_.purpose == Purpose::deliver || conditions_.purpose == Purpose::save;
  }

  void follow_needs(std::vector<std::size_t>& until, bool counts_handles) const {
    const auto& done = counts_handles ? committed_ : made_;
    for (std::size_t id = entries_.size(); id-- > 0;) {
      if (counts_handles && entries_[id].standing.held) until[id] = forever;
      until[id] = std::max(until[id], done[id].value_or(0));
      for (const std::size_t operand : entries_[id].operands) {
        until[operand] = std::max(until[operand], done[id].value_or(until[id]));
      }
    }
  }

  void plan_drops() {
    std::vector<std::size_t> used_until(entries_.size());
    follow_needs(used_until, false);
    for (std::size_t stage = 0; stage < schedule_.stages.size(); ++stage) {
      for (const Output& output : schedule_.stages[stage].steps[0].outputs) {
        if (output.reuses) used_until[*output.reuses] = std::max(used_until[*output.reuses], stage);
      }
    }
    for (std::size_t id = 0; id < entries_.size(); ++id) {
      // What the last stage needs goes with the snapshot.
      if (used_until[id] + 1 < schedule_.stages.size())
        schedule_.stages[used_until[id]].drops.push_back(id);
      const Entry& entry = entries_[id];
      if (entry.standing.held && entry.kind() != Kind::stored && !committed_[id])
        schedule_.reached.push_back(id);
    }
  }

  void count_memory() {
    // Stored inputs that the evaluation frees make room for it.
    std::vector<dim_t> bytes(entries_.size() + 1);
    for (std::size_t id = 0; id < entries_.size(); ++id)
      bytes[id] = entries_[id].standing.writable ? entries_[id].bytes() : 0;
    dim_t live = 0;
    for (Stage& stage : schedule_.stages) {
      for (const Step& step : stage.steps) {
        for (const Output& output : step.outputs) {
          if (output.tiled) {
            stage.tile_bytes += output.bytes;
          } else if (output.reuses) {
            bytes[output.buffer] = std::exchange(bytes[*output.reuses], 0);
          } else if (!leaves() || output.buffer + 1 != entries_.size()) {
            bytes[output.buffer] = std::min(output.bytes, graph::max_elements * 8 - live);
            live += bytes[output.buffer];
          }
        }
      }
      stage.live_bytes = live;
      live -= std::exchange(bytes[schedule_.spare], 0);
      for (const std::size_t id : stage.drops) {
        const bool has_node = committed_[id] || entries_[id].kind() == Kind::stored;
        if (!has_node || needed_until_[id] != forever) live -= bytes[id];
      }
    }
  }

  // Whether the step may write over the buffer. One that reads it too must not stop half-way.
  bool is_expendable(const Step& step, std::size_t id) const {
    if (needed_until_[id] != stage_ || !(committed_[id] || entries_[id].standing.writable))
      return false;
    const double work =
        static_cast<double>(step.elements) * work_per_element(*step.passes[0].kernel);
    const bool may_stop = step.streams || (conditions_.interruptible && work > most_atomic_work);
    return !may_stop || !may_read(step, id);
  }

  bool may_read(const Step& step, std::size_t id) const {
    return std::ranges::any_of(buffers_read(step.passes[0]), [&](std::size_t buffer) {
      return buffer == id || (schedule_.streamed[buffer] && !entries_[buffer].standing.source);
    });
  }

  // Whether no position reads an element of `buffer` that another position of `writing` overwrites.
  bool can_overwrite(const Pass& pass, std::size_t buffer, const Affine& writing) const {
    if (std::ranges::count(pass.tables, buffer) > 0) return false;
    for (std::size_t i = 0; i < pass.kernel->first_store(); ++i) {
      if (pass.operands[i].buffer != buffer) continue;
      const Affine reading = walk_of(pass, i);
      if (reading != writing &&
          !disjoint(reading, writing, extents_of(pass), entries_[buffer].shape))
        return false;
    }
    return true;
  }

  void overwrite_inputs(Step& step) const {
    const Pass& pass = step.passes[0];
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      Output& output = step.outputs[i];
      const Entry& result = entries_[output.buffer];
      for (const std::size_t input : buffers_read(pass)) {
        const bool alike =
            entries_[input].size == result.size && entries_[input].bytes() == result.bytes();
        if (alike && is_expendable(step, input) &&
            std::ranges::count(step.outputs, std::optional(input), &Output::reuses) == 0 &&
            can_overwrite(pass, input, walk_of(pass, pass.kernel->first_store() + i))) {
          reuse(step, output, input);
          break;
        }
      }
    }
  }

  void reuse(Step& step, Output& output, std::size_t buffer) const {
    step.atomic |= may_read(step, buffer);
    output.reuses = buffer;
    output.reason += "; written in place";
  }

  void copy_first(Step& step, std::size_t base, const graph::Strided& part) const {
    const Affine walk = affine_of(part);
    step.passes.insert(step.passes.begin(), copy_pass(entries_[base].dtype,
                                                      Extents(part.shape.begin(), part.shape.end()),
                                                      base, walk, step.outputs[0].buffer, walk));
  }

  // Whether the base came of an assignment to the same region and left a buffer behind, which then
  // already holds all that lies outside. It does not wait for other stages unless it is small.
  bool can_alternate(const Entry& update) const {
    const std::size_t base = update.operands[0];
    const Entry& earlier = entries_[base];
    return twins_[base] && earlier.view.shape == update.view.shape &&
           affine_of(earlier.view) == affine_of(update.view) &&
           (*committed_[base] + 1 == stage_ ||
            update.bytes() <= conditions_.capacity / most_waiting_twins);
  }

  void complete_update(Step& step) {
    Output& output = step.outputs[0];
    const Entry& update = entries_[output.buffer];
    const std::size_t base = update.operands[0];
    if (entries_[base].kind() == Kind::undefined) return;
    const Pass& pass = step.passes[0];
    if (is_expendable(step, base) &&
        can_overwrite(pass, base, walk_of(pass, pass.kernel->first_store()))) {
      reuse(step, output, base);
      return;
    }
    const auto outside = complement(update.view, update.shape);
    // Going through a temporary moves the region twice; a new buffer moves everything once.
    if (is_expendable(step, base) && (!outside || step.elements < update.size / 2)) {
      reuse(step, output, base);
      write_through_spare(step, update.dtype);
      return;
    }
    if (is_expendable(step, base)) twins_[output.buffer] = base;
    if (can_alternate(update)) {
      output.reuses = std::exchange(twins_[base], std::nullopt);
      output.reason += "; alternates between two buffers, which differ only there";
      return;
    }
    output.reason += is_expendable(step, base)
                         ? "; a new buffer, as the old one is read at other positions"
                         : "; a new buffer, as the old one is still needed";
    for (const auto& part : outside.value_or(std::vector{graph::Strided::whole(update.shape)})) {
      copy_first(step, base, part);
    }
  }

  void write_through_spare(Step& step, DType dtype) const {
    Pass& pass = step.passes[0];
    const std::size_t store = pass.kernel->first_store();
    const Affine writing = walk_of(pass, store);
    dim_t stride = 1;
    for (std::size_t i = pass.geometry.kept.size(); i-- > 0;
         stride *= pass.geometry.kept[i].extent) {
      pass.geometry.kept[i].strides[store] = stride;
    }
    pass.operands[store] = {schedule_.spare, 0};
    step.passes.push_back(copy_pass(dtype, extents_of(pass), schedule_.spare, walk_of(pass, store),
                                    step.outputs[0].buffer, writing));
    step.outputs.push_back({.buffer = schedule_.spare,
                            .bytes = step.elements * size_of(dtype),
                            .reason = "the right side overlaps the target",
                            .kept = false});
  }

  void complete_scatter(Step& step) const {
    const std::size_t base = entries_[step.outputs[0].buffer].operands[0];
    if (entries_[base].kind() == Kind::undefined) return;
    if (is_expendable(step, base) && std::ranges::count(buffers_read(step.passes[0]), base) == 0) {
      reuse(step, step.outputs[0], base);
    } else {
      copy_first(step, base, graph::Strided::whole(entries_[base].shape));
    }
  }

  Schedule& schedule_;
  const std::vector<Entry>& entries_;
  Conditions conditions_;
  // For an assignment that took a new buffer: its base, if nothing needs that any more.
  std::vector<std::optional<std::size_t>> twins_;
  std::vector<std::optional<std::size_t>> committed_;
  // Also of what is divided among ranks, which is never committed.
  std::vector<std::optional<std::size_t>> made_;
  std::vector<std::size_t> needed_until_;
  std::size_t stage_ = 0;
};

}  // namespace

void assign_buffers(Schedule& schedule, const std::vector<Entry>& entries,
                    const Conditions& conditions) {
  Assigner(schedule, entries, conditions).run();
}

}  // namespace ingot::plan
