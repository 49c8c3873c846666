// Runs a replayed loop. The carries move between slots by changing places, and each slice and
// output is used where it lies, so a step copies nothing as a rule.
#include <algorithm>
#include <cstring>

#include "jit/support/integers.hpp"
#include "runtime/device/launches.hpp"
#include "runtime/device/work.hpp"
#include "runtime/exec/replay.hpp"
#include "runtime/plan/explain.hpp"
#include "runtime/plan/lower.hpp"
#include "runtime/tracing/extract.hpp"
#include "runtime/tracing/replayed_body.hpp"

namespace ingot::tracing {
namespace {

using exec::Replay;
using jit::Binding;
using jit::Memory;

// Copies as many elements as a value has.
class Copier {
 public:
  Copier(const graph::Value& value, jit::Backend& backend)
      : size(value.size), unit(size_of(value.dtype)), dtype_(value.dtype), backend_(&backend) {}

  void operator()(Binding from, Binding to) const {
    if (to.memory->host() != nullptr) {
      std::memcpy(to.memory->host() + to.offset * unit, from.memory->host() + from.offset * unit,
                  as_size(size * unit));
      return;
    }
    const regions::Affine walk{0, {1}};
    const plan::Dispatch copy = plan::copy_by_axis(dtype_, {size}, 0, walk, 0, walk);
    launch_for(*backend_, copy.kernel, copy.geometry)->run({std::array{from, to}, {}, {}});
  }

  dim_t size;
  dim_t unit;

 private:
  DType dtype_;
  jit::Backend* backend_;
};

// What is read or written at another place at each step.
struct Window {
  std::size_t slot;
  // The launch's table or operand.
  std::size_t argument;
  dim_t first;
  dim_t pitch;
  Copier copy;
  // Whether it passes through memory of the slot's own.
  bool is_copied;
  // For an output: the carry that is the same value, and is read where the last step left it.
  std::optional<std::size_t> carry{};
};

// One thread's runs of the loop.
class LoopRunner {
 public:
  LoopRunner(const ReplayedStep& step, const Function& function,
             std::span<const std::size_t> results, jit::Backend& backend)
      : replay(function, backend),
        step_(step),
        backend_(backend),
        slots_(replay.slots()),
        memory_(slots_.all.size()),
        destinations_(step.next.size()) {
    for (const auto& [parameter, first, pitch] : step.slices) {
      slices_.push_back({parameter, parameter, first, pitch, Copier(function[parameter], backend),
                         slots_.all[parameter].needs_own_memory});
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i] >= step.outputs.size()) {
        destinations_[results[i] - step.outputs.size()] = i;
        continue;
      }
      const graph::Value& y = function[step.outputs[results[i]]];
      const std::size_t slot = slots_.of_value[step.outputs[results[i]]];
      outputs_.push_back({slot, i, 0, y.size, Copier(y, backend),
                          slot < slots_.parameters || slots_.all[slot].needs_own_memory});
    }
    for (std::size_t i = 0; i < step.next.size(); ++i) carries_.emplace_back(function[i], backend);
    follow_outputs();
    plan_rotation();
    list_own_slots();
  }

  dim_t working_bytes() const {
    dim_t bytes = replay.working_bytes();
    for (const std::size_t slot : own_slots_) bytes = slots_.plus(bytes, slot);
    return bytes;
  }

  std::string_view run(const jit::Arguments& arguments) {
    start(arguments);
    const auto steps = static_cast<dim_t>(arguments.scalars.back());
    dim_t taken = 0;
    for (; taken < steps && goes_on(); ++taken) {
      if (arguments.watcher != nullptr) arguments.watcher->poll();
      take_step(arguments, step_.reverse ? steps - 1 - taken : taken);
    }
    deliver(arguments);
    count_work(replay.work() * static_cast<double>(taken));
    replay.release_temporaries();
    owned_.clear();
    return taken > 0 ? replay.executor_name() : "host";
  }

  Replay replay;

 private:
  void follow_outputs() {
    for (std::size_t carry = 0; carry < carries_.size(); ++carry) {
      const auto twin =
          std::ranges::find(outputs_, slots_.of_value[step_.next[carry]], &Window::slot);
      if (twin != outputs_.end()) twin->is_copied |= slots_.all[carry].needs_own_memory;
      if (twin == outputs_.end() || twin->is_copied) {
        rotating_.push_back(carry);
      } else {
        twin->carry = carry;
      }
    }
  }

  // Each carry takes the memory that its next value is in, and a slot that loses its memory so gets
  // that of an old carry.
  void plan_rotation() {
    std::vector<bool> is_taken(carries_.size(), true);
    for (const std::size_t carry : rotating_) is_taken[carry] = false;
    for (const std::size_t carry : rotating_) {
      const std::size_t slot = slots_.of_value[step_.next[carry]];
      if (slot != carry) moves_.push_back({carry, slot});
      if (slot < is_taken.size()) is_taken[slot] = true;
    }
    for (const std::size_t carry : rotating_) {
      const std::size_t slot = slots_.of_value[step_.next[carry]];
      if (slot < is_taken.size()) continue;
      std::size_t spare = 0;
      while (is_taken[spare] || slots_.all[spare].bytes != slots_.all[slot].bytes) ++spare;
      is_taken[spare] = true;
      moves_.push_back({slot, spare});
    }
  }

  void list_own_slots() {
    for (const std::size_t carry : rotating_) {
      if (!destinations_[carry]) own_slots_.push_back(carry);
      const std::size_t slot = slots_.of_value[step_.next[carry]];
      if (slot >= slots_.parameters) own_slots_.push_back(slot);
    }
    for (const Window& slice : slices_) {
      if (slice.is_copied) own_slots_.push_back(slice.slot);
    }
    for (const Window& output : outputs_) {
      if (output.is_copied && output.slot >= slots_.parameters &&
          std::ranges::count(own_slots_, output.slot) == 0)
        own_slots_.push_back(output.slot);
    }
  }

  void place(std::size_t slot, const Memory* memory) {
    replay.place(slot, *(memory_[slot] = memory));
  }

  void start(const jit::Arguments& arguments) {
    for (std::size_t i = 0; i < step_.words.size(); ++i)
      replay.set_word(step_.words[i], arguments.scalars[i]);
    replay.take_temporaries();
    for (std::size_t i = 0; i < slots_.parameters; ++i) place(i, arguments.tables[i]);
    for (const std::size_t slot : own_slots_)
      place(slot, owned_.emplace_back(backend_.allocate(slots_.all[slot].bytes)).get());
    for (const std::size_t i : rotating_) {
      if (destinations_[i]) place(i, arguments.operands[*destinations_[i]].memory);
      carries_[i]({arguments.tables[i]}, {memory_[i]});
    }
  }

  bool goes_on() const {
    if (!step_.is_conditional) return true;
    const Memory& flag = *memory_[carries_.size() - 1];
    std::byte value{};
    if (flag.host() != nullptr) {
      value = *flag.host();
    } else {
      backend_.download(flag, std::span(&value, 1));
    }
    return value != std::byte{0};
  }

  void take_step(const jit::Arguments& arguments, dim_t position) {
    for (const Window& slice : slices_) {
      const Binding at{arguments.tables[slice.argument], slice.first + position * slice.pitch};
      slice.is_copied ? slice.copy(at, {memory_[slice.slot]})
                      : replay.place(slice.slot, *at.memory, at.offset * slice.copy.unit);
    }
    for (const Window& output : outputs_) {
      if (output.is_copied) continue;
      replay.place(output.slot, *arguments.operands[output.argument].memory,
                   position * output.pitch * output.copy.unit);
    }
    replay.run(arguments.watcher);
    for (const Window& output : outputs_) {
      const Binding at{arguments.operands[output.argument].memory, position * output.pitch};
      if (output.is_copied) output.copy({memory_[output.slot]}, at);
      if (output.carry) replay.place(*output.carry, *at.memory, at.offset * output.copy.unit);
    }
    for (Move& move : moves_) move.memory = memory_[move.from];
    for (const Move& move : moves_) place(move.to, move.memory);
  }

  // The carries may have ended up in each other's destinations.
  void deliver(const jit::Arguments& arguments) {
    std::vector<std::size_t> misplaced;
    const auto target = [&](std::size_t i) { return arguments.operands[*destinations_[i]].memory; };
    for (const Window& output : outputs_) {
      if (!output.carry || !destinations_[*output.carry]) continue;
      const dim_t last = step_.reverse ? 0 : static_cast<dim_t>(arguments.scalars.back()) - 1;
      output.copy({arguments.operands[output.argument].memory, last * output.pitch},
                  {target(*output.carry)});
    }
    for (const std::size_t i : rotating_) {
      if (destinations_[i] && memory_[i] != target(i)) misplaced.push_back(i);
    }
    const auto is_free = [&](std::size_t i) {
      return std::ranges::none_of(misplaced,
                                  [&](std::size_t j) { return memory_[j] == target(i); });
    };
    while (!misplaced.empty()) {
      const auto ready = std::ranges::find_if(misplaced, is_free);
      const bool is_cycle = ready == misplaced.end();
      const std::size_t i = is_cycle ? misplaced[0] : *ready;
      const Memory* const to =
          is_cycle ? owned_.emplace_back(backend_.allocate(slots_.all[i].bytes)).get() : target(i);
      carries_[i]({std::exchange(memory_[i], to)}, {to});
      if (!is_cycle) misplaced.erase(ready);
    }
  }

  struct Move {
    std::size_t to;
    std::size_t from;
    const Memory* memory = nullptr;
  };

  const ReplayedStep& step_;
  jit::Backend& backend_;
  const exec::Slots& slots_;
  std::vector<const Memory*> memory_;
  std::vector<Copier> carries_;
  // By carry: the launch's operand that it is wanted in.
  std::vector<std::optional<std::size_t>> destinations_;
  std::vector<Window> slices_;
  std::vector<Window> outputs_;
  // The carries that have memory of their own.
  std::vector<std::size_t> rotating_;
  std::vector<Move> moves_;
  // Those that a run allocates.
  std::vector<std::size_t> own_slots_;
  std::vector<std::shared_ptr<Memory>> owned_;
};

class ReplayLaunch final : public plan::NestedLaunch {
 public:
  ReplayLaunch(const ReplayedBody& body, std::span<const std::size_t> results,
               jit::Backend& backend)
      : step_(body.step),
        results_(results.begin(), results.end()),
        backend_(backend),
        function_(for_wanted_outputs()) {
    std::unique_ptr<LoopRunner> first = runner();
    scratch_bytes_ = first->working_bytes();
    idle_ = first.release();
  }
  ~ReplayLaunch() override { delete idle_.load(); }

  std::string_view run(const jit::Arguments& arguments) const override {
    std::unique_ptr<LoopRunner> own = runner();
    const std::string_view executor = own->run(arguments);
    delete idle_.exchange(own.release());
    return executor;
  }

  dim_t scratch_bytes() const override { return scratch_bytes_; }
  Plan plan_of_step() const override { return describe(runner()->replay.executable(), function_); }

 private:
  // A carry may be overwritten, unless it lies among the outputs.
  Function for_wanted_outputs() const {
    const auto is_wanted = [&](std::size_t id) {
      return std::ranges::any_of(results_, [&](std::size_t result) {
        return result < step_.outputs.size() && step_.outputs[result] == id;
      });
    };
    return with_usage(step_.function, [&](std::size_t id, graph::Usage& usage) {
      if (id < step_.next.size() && !is_wanted(step_.next[id])) usage = {.donated = true};
      if (usage.is_result && !is_wanted(id) && std::ranges::count(step_.next, id) == 0) usage = {};
    });
  }

  std::unique_ptr<LoopRunner> runner() const {
    if (LoopRunner* const idle = idle_.exchange(nullptr)) return std::unique_ptr<LoopRunner>(idle);
    return std::make_unique<LoopRunner>(step_, function_, results_, backend_);
  }

  const ReplayedStep& step_;
  std::vector<std::size_t> results_;
  jit::Backend& backend_;
  Function function_;
  dim_t scratch_bytes_ = 0;
  mutable std::atomic<LoopRunner*> idle_{nullptr};
};

}  // namespace

std::unique_ptr<jit::Launch> replay_launch(const ReplayedBody& body,
                                           std::span<const std::size_t> results,
                                           jit::Backend& backend) {
  return std::make_unique<ReplayLaunch>(body, results, backend);
}

}  // namespace ingot::tracing
