// Tiles that are all alike, so that their launches are prepared once and threads share them out.
#include <algorithm>

#include "jit/cpu/threads.hpp"
#include "jit/support/integers.hpp"
#include "runtime/device/launches.hpp"
#include "runtime/device/work.hpp"
#include "runtime/exec/tiled_stage.hpp"

namespace ingot::exec {
namespace {

std::vector<MemoryPtr> allocate_tiles(const plan::Stage& stage, const Invocation& invocation) {
  std::vector<MemoryPtr> tiles(invocation.arguments.buffers.size());
  for (const plan::Step& step : stage.steps) {
    for (const plan::Output& output : step.outputs) {
      if (output.residence == plan::Residence::row_tile)
        tiles[output.buffer] = invocation.backend.allocate(output.bytes);
    }
  }
  return tiles;
}

double reduction_work(const plan::Step& step) {
  const jit::Kernel& kernel = *step.dispatches[0].kernel;
  if (kernel.pattern != jit::Pattern::reduce) return 0;
  return static_cast<double>(step.elements) * work_per_element(kernel);
}

double work_of(const plan::Stage& stage) {
  double work = 0;
  for (const plan::Step& step : stage.steps)
    work += static_cast<double>(step.elements) * work_per_element(*step.dispatches[0].kernel);
  return work;
}

}  // namespace

void prepare_row_tiles(plan::Stage& stage, jit::Backend& backend) {
  const dim_t tiles = ceil_div(stage.rows, stage.tile_rows);
  // Memory is idle while a reduction works on a tile in cache, so the longest fetches the next.
  const plan::Step& fetcher = *std::ranges::max_element(stage.steps, {}, reduction_work);
  for (plan::Step& step : stage.steps) {
    plan::Dispatch& dispatch = step.dispatches[0];
    jit::Geometry tile = dispatch.geometry;
    if (&step == &stage.steps.back() || (&step == &fetcher && reduction_work(step) > 0))
      tile.pieces = tiles;
    tile.kept[0].extent = stage.tile_rows;
    dispatch.launch = launch_for(backend, dispatch.kernel, tile);
    tile.kept[0].extent = stage.rows - (tiles - 1) * stage.tile_rows;
    dispatch.last_launch = launch_for(backend, dispatch.kernel, tile);
  }
}

void TiledStage::run_row_tiles() {
  using Clock = std::chrono::steady_clock;
  const dim_t count = ceil_div(stage_.rows, stage_.tile_rows);
  executors_.resize(stage_.steps.size());
  dim_t first = 0;
  const auto work = [&](cpu::Tasks& tasks) {
    const std::vector<MemoryPtr> tiles = allocate_tiles(stage_, invocation_);
    while (const auto task = tasks.next()) {
      const dim_t tile = first + *task;
      const bool last = tile + 1 == count;
      for (std::size_t i = 0; i < stage_.steps.size(); ++i) {
        const plan::Dispatch& dispatch = stage_.steps[i].dispatches[0];
        const auto executor =
            invocation_.launch(dispatch, last ? *dispatch.last_launch : *dispatch.launch,
                               tile * stage_.tile_rows, tiles);
        if (!last) continue;
        executors_[i] = executor;
        count_work(*dispatch.kernel, elements_of(dispatch));
      }
    }
  };
  const double tile_work = work_of(stage_) / static_cast<double>(count);
  // Every tile is worth a thread.
  const int workers = cpu::workers_for(std::numeric_limits<double>::max());
  Monitor& monitor = invocation_.monitor;
  for (dim_t batch = 0; first < count; first += batch) {
    const double affordable = std::max<double>(monitor.work_limit() / tile_work, workers);
    batch = static_cast<dim_t>(std::min(affordable, static_cast<double>(count - first)));
    const Clock::time_point start = Clock::now();
    cpu::share(batch, workers, std::cref(work));
    if (!monitor.is_active()) continue;
    monitor.pace(tile_work * static_cast<double>(batch), Clock::now() - start);
    monitor.advance(elements_of(stage_) / count * batch);
  }
}

// One launch, unless the caller watches. It is then cut along its first axis.
void TiledStage::run_joined(const plan::Dispatch& joined) {
  using Clock = std::chrono::steady_clock;
  Monitor& monitor = invocation_.monitor;
  std::string_view executor;
  if (!monitor.is_active() || joined.geometry.kept.empty()) {
    executor = invocation_.launch(joined, *joined.launch);
  } else {
    jit::Geometry part = joined.geometry;
    const dim_t rows = part.kept[0].extent;
    const double row_work = work_of(stage_) / static_cast<double>(rows);
    for (dim_t first = 0; first < rows; first += part.kept[0].extent) {
      const double affordable = std::max(monitor.work_limit() / row_work, 1.0);
      const auto count =
          static_cast<dim_t>(std::min(affordable, static_cast<double>(rows - first)));
      part.kept[0].extent = count;
      const Clock::time_point start = Clock::now();
      executor =
          invocation_.launch(joined, *launch_for(invocation_.backend, joined.kernel, part), first);
      invocation_.backend.wait();
      monitor.pace(row_work * static_cast<double>(count), Clock::now() - start);
      monitor.advance(elements_of(stage_) / rows * count);
    }
  }
  executors_.assign(stage_.steps.size(), executor);
  for (const plan::Step& step : stage_.steps)
    count_work(*step.dispatches[0].kernel, elements_of(step.dispatches[0]));
}

}  // namespace ingot::exec
