#include "runtime/plan/execute.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ingot/error.hpp"
#include "jit/cpu/threads.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/small_buffer.hpp"
#include "runtime/plan/history.hpp"
#include "runtime/plan/launches.hpp"
#include "runtime/stream/streamer.hpp"

namespace ingot::plan {
namespace {

using MemoryPtr = std::shared_ptr<jit::Memory>;

void prepare_tiles(const Stage& band, Step& step, jit::Backend& backend) {
  Pass& pass = step.passes[0];
  jit::Geometry tile = pass.geometry;
  const dim_t tiles = ceil_div(band.rows, band.tile_rows);
  if (&step == &band.steps.back()) tile.pieces = tiles;
  tile.kept[0].extent = band.tile_rows;
  pass.launch = launch_for(backend, pass.kernel, tile);
  tile.kept[0].extent = band.rows - (tiles - 1) * band.tile_rows;
  pass.last_launch = launch_for(backend, pass.kernel, tile);
}

dim_t elements_of(const Stage& stage) {
  dim_t elements = 0;
  for (const Step& step : stage.steps) {
    for (const Pass& pass : step.passes) elements += plan::elements_of(pass);
  }
  return elements;
}

dim_t elements_of(const Schedule& schedule) {
  dim_t elements = 0;
  for (const Stage& stage : schedule.stages)
    elements = std::min(elements + elements_of(stage), graph::max_elements * 8);
  return elements;
}

double work_of(const Stage& band) {
  double work = 0;
  for (const Step& step : band.steps)
    work += static_cast<double>(step.elements) * work_per_element(*step.passes[0].kernel);
  return work;
}

// A child of `fork` inherits memory that other threads were writing in place, half old and half
// new. It can tell from the mark that this leaves there.
class Overwriting {
 public:
  Overwriting(const Step& step, graph::Snapshot& snapshot) : step_(step), snapshot_(snapshot) {
    mark(fork_generation());
  }
  Overwriting(const Overwriting&) = delete;
  Overwriting& operator=(const Overwriting&) = delete;
  ~Overwriting() { mark(-1); }

 private:
  void mark(int generation) {
    for (const Output& output : step_.outputs) {
      if (output.reuses) snapshot_.memory(output.buffer)->overwritten_in = generation;
    }
  }

  const Step& step_;
  graph::Snapshot& snapshot_;
};

class Runner {
 public:
  Runner(const Schedule& schedule, graph::Snapshot& snapshot, jit::Backend& backend,
         const RunOptions& run, dim_t share, const StepSharer* sharer)
      : schedule_(schedule),
        snapshot_(snapshot),
        backend_(backend),
        watch_(run, stream::can_interrupt(run) ? elements_of(schedule) : 0),
        share_(share),
        sharer_(sharer) {}

  void run(const Stage& stage) {
    const dim_t done = watch_.done();
    if (watch_.is_active() && &stage == schedule_.stages.data()) watch_.reach(0);
    for (const Step& step : stage.steps) {
      for (const Output& output : step.outputs) {
        if (output.tiled || step.demand || memory(output.buffer) != nullptr) continue;
        memory(output.buffer) = output.reuses ? memory(*output.reuses) : allocate(step, output);
      }
    }
    if (stage.is_band() || stage.steps[0].streams) ended_.reset();
    if (const Overwriting marks(stage.steps[0], snapshot_); stage.is_band()) {
      run_band(stage);
    } else if (const Step& step = stage.steps[0];
               step.streams || (watch_.is_active() && !step.atomic)) {
      run_windows(stage);
    } else {
      run_step(stage);
    }
    spare_.reset();
    snapshot_.drop(stage.drops);
    if (!watch_.is_active()) return;
    backend_.wait();
    watch_.reach(done + elements_of(stage));
  }

 private:
  // Per buffer, its memory if it exists only a tile at a time.
  using Tiles = std::span<const MemoryPtr>;

  MemoryPtr& memory(std::size_t buffer) {
    return buffer == schedule_.spare ? spare_ : snapshot_.memory(buffer);
  }

  MemoryPtr allocate(const Step& step, const Output& output) const {
    try {
      return backend_.allocate(output.bytes);
    } catch (const ResourceError& error) {
      throw ResourceError(
          fmt::format("eval: for the result of '{}': {}", *step.name, error.what()));
    }
  }

  std::string_view launch(const Pass& pass, const jit::Launch& launch, dim_t first_row = 0,
                          Tiles tiles = {}) {
    SmallBuffer<jit::Binding, 16> operands(pass.operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto [buffer, offset] = pass.operands[i];
      if (buffer && !tiles.empty() && tiles[*buffer] != nullptr) {
        operands[i] = {tiles[*buffer].get(), offset};
      } else {
        const dim_t skipped = first_row == 0 ? 0 : first_row * pass.geometry.kept[0].strides[i];
        operands[i] = {buffer ? memory(*buffer).get() : nullptr, offset + skipped};
      }
    }
    SmallBuffer<const jit::Memory*, 16> tables(pass.tables.size());
    for (std::size_t i = 0; i < tables.size(); ++i) tables[i] = memory(pass.tables[i]).get();
    SmallBuffer<std::uint64_t, 64> scalars(pass.scalars.size());
    for (std::size_t i = 0; i < scalars.size(); ++i)
      scalars[i] = value_of(pass.scalars[i], snapshot_);
    return launch.run({operands.span(), tables.span(), scalars.span()});
  }

  void run_step(const Stage& stage) {
    const Step& step = stage.steps[0];
    const Clock::time_point start = ended_ ? *ended_ : Clock::now();
    std::string_view executor;
    for (const Pass& pass : step.passes) executor = launch(pass, *pass.launch);
    // At once, since a write in place must never be repeated.
    snapshot_.commit(stage.commits);
    const Clock::time_point stop = Clock::now();
    record_launch(step.name, executor, step.elements, start, stop - start);
    if (!watch_.is_active()) ended_ = stop;
  }

  void run_windows(const Stage& stage) {
    const Step& step = stage.steps[0];
    const Clock::time_point start = Clock::now();
    stream::Streamer streamer(schedule_, snapshot_, backend_, watch_, share_);
    const dim_t own = sharer_ != nullptr ? (*sharer_)(streamer, step) : streamer.run(step);
    snapshot_.commit(stage.commits);
    if (own == 0) return;
    std::vector<const Step*> steps = streamer.demanded();
    steps.push_back(&step);
    const Clock::duration each = (Clock::now() - start) / std::ssize(steps);
    for (const Step* ran : steps)
      record_launch(ran->name, streamer.executor(), ran == &step ? own : ran->elements, start,
                    each);
  }

  std::vector<MemoryPtr> allocate_tiles(const Stage& band) const {
    std::vector<MemoryPtr> tiles(snapshot_.size());
    for (const Step& step : band.steps) {
      for (const Output& output : step.outputs) {
        if (output.tiled) tiles[output.buffer] = backend_.allocate(output.bytes);
      }
    }
    return tiles;
  }

  void run_band(const Stage& band) {
    const Clock::time_point start = Clock::now();
    const dim_t count = ceil_div(band.rows, band.tile_rows);
    std::vector<std::string_view> executors(band.steps.size());
    dim_t first = 0;
    const auto work = [&](cpu::Tasks& tasks) {
      const std::vector<MemoryPtr> tiles = allocate_tiles(band);
      while (const auto task = tasks.next()) {
        const dim_t tile = first + *task;
        const bool last = tile + 1 == count;
        for (std::size_t i = 0; i < band.steps.size(); ++i) {
          const Pass& pass = band.steps[i].passes[0];
          const auto executor =
              launch(pass, last ? *pass.last_launch : *pass.launch, tile * band.tile_rows, tiles);
          if (last) executors[i] = executor;
        }
      }
    };
    // Every tile is worth a thread.
    const int workers = cpu::workers_for(std::numeric_limits<double>::max());
    const double tile_work = work_of(band) / static_cast<double>(count);
    for (dim_t batch = 0; first < count; first += batch) {
      const double affordable = std::max<double>(watch_.work_limit() / tile_work, workers);
      batch = static_cast<dim_t>(std::min(affordable, static_cast<double>(count - first)));
      const Clock::time_point begun = Clock::now();
      cpu::share(batch, workers, std::cref(work));
      if (!watch_.is_active()) continue;
      watch_.pace(tile_work * static_cast<double>(batch), Clock::now() - begun);
      watch_.advance(elements_of(band) / count * batch);
    }
    snapshot_.commit(band.commits);
    // The steps took turns, so each is given an equal share of the time.
    const Clock::duration each = (Clock::now() - start) / std::ssize(band.steps);
    for (std::size_t i = 0; i < band.steps.size(); ++i) {
      record_launch(band.steps[i].name, executors[i], band.steps[i].elements, start, each);
    }
  }

  const Schedule& schedule_;
  graph::Snapshot& snapshot_;
  jit::Backend& backend_;
  stream::Watch watch_;
  dim_t share_;
  const StepSharer* sharer_;
  MemoryPtr spare_;
  // When the previous step ended. Reading the clock costs as much as a small kernel.
  std::optional<Clock::time_point> ended_;
};

}  // namespace

void prepare_launches(Schedule& schedule, jit::Backend& backend) {
  for (Stage& stage : schedule.stages) {
    for (Step& step : stage.steps) {
      if (stage.is_band()) {
        prepare_tiles(stage, step, backend);
        continue;
      }
      if (step.streams) continue;
      for (Pass& pass : step.passes) {
        pass.launch = launch_for(backend, pass.kernel, pass.geometry);
        schedule.scratch_bytes = std::max(schedule.scratch_bytes, pass.launch->scratch_bytes());
      }
    }
  }
}

void execute(const Schedule& schedule, graph::Snapshot& snapshot, jit::Backend& backend,
             const RunOptions& run, dim_t share, const StepSharer* sharer) {
  for (const std::size_t entry : schedule.reached) snapshot.mark_reached(entry);
  Runner runner(schedule, snapshot, backend, run, share, sharer);
  for (const Stage& stage : schedule.stages) runner.run(stage);
}

}  // namespace ingot::plan
