// A routine's IR together with the code that executors have made of it.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "ingot/settings.hpp"
#include "jit/cpu/slot.hpp"

namespace ingot::cpu {

/// Under `Executor::automatic`, a routine starts on a tier that is ready at once, and is profiled.
/// Once it is hot it is looked up in the disk cache, and then compiled by LLVM in the background.
class Routine : public std::enable_shared_from_this<Routine> {
 public:
  /// The one routine for this program, from the in-memory cache. `role` names it in logs and dumps.
  static std::shared_ptr<const Routine> of(std::string_view role, ir::Program program);

  /// How often `of` has been called, which is how many routines' IR has been built.
  static dim_t built_count();

  Routine(std::string name, ir::Program program);

  /// Compiles what `choice` needs, so that `run` cannot fail. The launch that follows will take
  /// about `lane_steps` trips through the innermost body, summed over lanes and calls.
  void prepare(Executor choice, dim_t lane_steps) const {
    if (preferred(choice).get() == nullptr) prepare_slow_path(choice, lane_steps);
  }

  void run(Executor choice, const Call& call) const {
    const Code* code = preferred(choice).get();
    code != nullptr ? code->run(call) : run_first_tier(call);
  }

  /// The executor whose code `run` uses now.
  std::string_view executor_name(Executor choice) const;

  /// Moves now to the fastest code that this build can make, if that can be had.
  void promote() const;

 private:
  CodeSlot& preferred(Executor choice) const {
    if (choice == Executor::interpreter) return interpreted_;
    return choice == Executor::asmjit ? assembled_ : optimised_;
  }

  void prepare_slow_path(Executor choice, dim_t lane_steps) const;
  void compile_with(Executor executor) const;
  void compile_baseline() const;
  void start_first_tier(dim_t lane_steps) const;
  void count_baseline_steps(dim_t lane_steps) const;
  void run_first_tier(const Call& call) const;
  bool is_profiling() const;
  void profile_launch(dim_t lane_steps) const;
  void record_time(dim_t spent_ns, dim_t expected_ns) const;

  std::string name_;
  ir::Program program_;
  dim_t lane_instructions_;
  mutable CodeSlot interpreted_;
  mutable CodeSlot baseline_;
  mutable CodeSlot assembled_;
  mutable CodeSlot optimised_;
  mutable std::atomic<Executor> first_tier_{Executor::automatic};  // until there is one
  mutable std::atomic<dim_t> baseline_steps_{0};
  mutable std::atomic<bool> is_sampled_{false};  // since its latest launch was short
  mutable std::atomic<dim_t> spent_ns_{0};
  mutable std::atomic<bool> cache_was_asked_{false};
  mutable std::atomic<int> queued_in_{-1};  // a fork generation, since a child has no queue
};

}  // namespace ingot::cpu
