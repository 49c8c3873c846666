#include "runtime/exec/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ingot/error.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "runtime/device/work.hpp"
#include "runtime/exec/chunks/chunked_pass.hpp"
#include "runtime/exec/history.hpp"
#include "runtime/exec/tiled_stage.hpp"

namespace ingot::exec {
namespace {

using plan::Output;
using plan::Residence;
using plan::Stage;
using plan::Step;

dim_t elements_of(const plan::Executable& executable) {
  dim_t elements = 0;
  for (const Stage& stage : executable.stages)
    elements = std::min(elements + elements_of(stage), graph::max_elements * 8);
  return elements;
}

// A child of `fork` inherits memory that other threads were writing in place, half old and half
// new. It can tell from the mark that this leaves there.
class Overwriting {
 public:
  Overwriting(const Step& step, Invocation& invocation) : step_(step), invocation_(invocation) {
    mark(fork_generation());
  }
  Overwriting(const Overwriting&) = delete;
  Overwriting& operator=(const Overwriting&) = delete;
  ~Overwriting() { mark(-1); }

 private:
  void mark(int generation) {
    for (const Output& output : step_.outputs) {
      if (output.reuses) invocation_.buffer(output.buffer).memory()->overwritten_in = generation;
    }
  }

  const Step& step_;
  Invocation& invocation_;
};

class Runner {
 public:
  Runner(Invocation& invocation, graph::Observer* observer, const StageSharer* sharer)
      : invocation_(invocation),
        monitor_(invocation.monitor),
        observer_(observer),
        sharer_(sharer) {}

  void run(const Stage& stage) {
    const dim_t done = monitor_.done();
    if (monitor_.is_active() && &stage == invocation_.executable.stages.data()) monitor_.reach(0);
    for (const Step& step : stage.steps) {
      for (const Output& output : step.outputs) provide(step, output);
    }
    const Step& first = stage.steps[0];
    if (const Overwriting marks(first, invocation_);
        stage.has_row_tiles() || first.streams ||
        (monitor_.is_active() && !first.uninterruptible && !first.primitive->runs_on_host())) {
      run_tiled(stage);
    } else {
      run_whole(stage);
    }
    invocation_.temporary = {};
    if (observer_ != nullptr) observer_->release(stage.releases);
    for (const std::size_t id : stage.drops) invocation_.buffer(id) = {};
    if (!monitor_.is_active()) return;
    invocation_.backend.wait();
    monitor_.reach(done + elements_of(stage));
  }

 private:
  void provide(const Step& step, const Output& output) try {
    storage::Buffer& buffer = invocation_.buffer(output.buffer);
    const bool is_whole =
        output.residence == Residence::committed || output.residence == Residence::temporary;
    if (!is_whole || !buffer.empty()) return;
    buffer = output.reuses ? invocation_.buffer(*output.reuses)
                           : invocation_.backend.allocate(output.bytes);
  } catch (const ResourceError& error) {
    throw ResourceError(fmt::format("eval: for the result of '{}': {}", *step.name, error.what()));
  }

  // At once after the last launch, since a write in place must never be repeated.
  void commit(const Stage& stage) {
    if (observer_ != nullptr) observer_->commit(stage.commits);
  }

  void run_whole(const Stage& stage) {
    const Step& step = stage.steps[0];
    const Clock::time_point start = ended_ != Clock::time_point() ? ended_ : Clock::now();
    std::string_view executor;
    for (const plan::Dispatch& dispatch : step.dispatches) {
      const std::string_view used = invocation_.launch(dispatch, *dispatch.launch);
      // The first box is the largest.
      if (executor.empty() || !step.in_boxes) executor = used;
      count_work(*dispatch.kernel, elements_of(dispatch));
    }
    commit(stage);
    const Clock::time_point stop = Clock::now();
    record_launch(step.name, executor, step.elements, start, stop - start);
    if (!monitor_.is_active()) ended_ = stop;
  }

  void run_tiled(const Stage& stage) {
    ended_ = {};
    const Clock::time_point start = Clock::now();
    TiledStage tiled(invocation_, stage);
    dim_t own = stage.steps[0].elements;
    if (sharer_ != nullptr) {
      own = (*sharer_)(tiled);
    } else {
      tiled.run();
    }
    tiled.finish();
    commit(stage);
    if (own == 0) return;
    const auto steps = tiled.steps_run();
    // The steps took turns, so each is given an equal share of the time.
    const Clock::duration taken = Clock::now() - start;
    for (const auto& [step, executor, elements] : steps) {
      record_launch(step->name, executor,
                    elements.value_or(step == stage.steps.data() ? own : step->elements), start,
                    taken / std::ssize(steps), std::ssize(steps));
    }
  }

  Invocation& invocation_;
  Monitor& monitor_;
  graph::Observer* observer_;
  const StageSharer* sharer_;
  // When the previous step ended, if it just did. Reading the clock costs as much as a small
  // kernel.
  Clock::time_point ended_;
};

void run_within(const Fit& fit, dim_t chunk_room, graph::Arguments arguments, jit::Backend& backend,
                const RunOptions& options, graph::Observer* observer, const StageSharer* sharer) {
  const plan::Executable& executable = *fit.executable;
  if (observer != nullptr) observer->recomputed(executable.recomputed);
  Invocation invocation{
      executable, arguments,
      backend,    Monitor(options, can_interrupt(options) ? elements_of(executable) : 0),
      fit.budget, fit.shared_bytes,
      chunk_room};
  Runner runner(invocation, observer, sharer);
  for (const Stage& stage : executable.stages) runner.run(stage);
}

}  // namespace

void run(const Fit& fit, graph::Arguments arguments, jit::Backend& backend,
         const RunOptions& options, graph::Observer* observer, const StageSharer* sharer) {
  if (fit.budget == 0 || std::ranges::none_of(arguments.buffers, &storage::Buffer::is_chunked))
    return run_within(fit, 0, arguments, backend, options, observer, sharer);
  Fit reduced = fit;
  const dim_t chunk_room = take_chunk_room(reduced, arguments.buffers, options);
  run_within(reduced, chunk_room, arguments, backend, options, observer, sharer);
}

}  // namespace ingot::exec
