// A routine's IR together with the code that executors have made of it.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "ingot/settings.hpp"
#include "jit/cpu/executor.hpp"

namespace ingot::cpu {

class Routine {
 public:
  /// The one routine for this program, from the in-memory cache. `role` names it in logs and dumps.
  static std::shared_ptr<const Routine> of(std::string_view role, ir::Program program);

  Routine(std::string name, ir::Program program);
  Routine(const Routine&) = delete;
  Routine& operator=(const Routine&) = delete;
  ~Routine();

  /// Compiles what `choice` needs, so that `run` cannot fail. The launch that follows will take
  /// about `lane_steps` trips through the innermost body, summed over lanes and calls.
  void prepare(Executor choice, dim_t lane_steps) const;

  void run(Executor choice, const Call& call) const;

  /// The executor whose code `run` uses now.
  std::string_view executor_name(Executor choice) const;

 private:
  std::string name_;
  ir::Program program_;
  mutable std::array<std::atomic<Code*>, 4> code_{};
};

}  // namespace ingot::cpu
