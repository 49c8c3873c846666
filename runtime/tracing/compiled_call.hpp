// The two ways to call a traced function: at once, or by adding its values to the lazy graph.
#pragma once

#include "runtime/exec/replay.hpp"
#include "runtime/tracing/traced_function.hpp"

namespace ingot::tracing {

/// Gives the caller lazy results.
void call_lazily(const TracedFunction& traced, const Given& given, const detail::Call& call);

/// Whether the call is short, and its arguments are stored or quick to store.
bool can_run_at_once(const TracedFunction& traced, const Given& given);

/// A bit for each array that was moved in, and that nothing else refers to.
std::uint64_t donated_arrays(const Given& given);

/// A trace, planned for the arguments that it may overwrite. It serves one thread at a time.
class PreparedCall {
 public:
  PreparedCall(std::shared_ptr<const TracedFunction> function, std::uint64_t donated);

  /// Gives false, and has done nothing, if memory is too short for this plan.
  bool run(const Given& given, const detail::Call& call);
  /// Lets go of what it keeps for the next run.
  void release_memory();

  const std::shared_ptr<const TracedFunction> traced;
  const std::uint64_t donations;

 private:
  Function planned_function();
  void run_and_record();

  jit::Backend& backend_;
  // The parameters that it overwrites, and the slots that it allocates for results.
  std::vector<std::size_t> overwritten_;
  std::vector<std::size_t> fresh_;
  exec::Replay replay_;
  dim_t needed_bytes_;
  bool has_run_ = false;
  std::shared_ptr<const std::string> name_;
  // By slot, during a run.
  std::vector<std::shared_ptr<jit::Memory>> memory_;
};

}  // namespace ingot::tracing
