#include "runtime/plan/execute.hpp"

#include <algorithm>

#include "jit/cpu/threads.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/lru_cache.hpp"
#include "jit/support/small_buffer.hpp"
#include "runtime/plan/history.hpp"
#include "runtime/plan/key.hpp"

namespace ingot::plan {
namespace {

using MemoryPtr = std::shared_ptr<jit::Memory>;

// Plans that differ only in offsets, as the steps of a loop over rows do, share their launches.
std::shared_ptr<const jit::Launch> launch_for(jit::Backend& backend, const Pass& pass,
                                              const jit::Geometry& geometry) {
  struct Prepared {
    std::shared_ptr<const jit::Kernel> kernel;  // keeps its address, which is in the key, taken
    std::unique_ptr<jit::Launch> launch;
  };
  static auto* const cache = new LruCache<Prepared>(1024);
  Key key;
  key.add(&backend, pass.kernel.get(), geometry.kept.size(), geometry.window_begin,
          geometry.window_end, geometry.pieces);
  for (const auto* axes : {&geometry.kept, &geometry.inner}) {
    for (const jit::Axis& axis : *axes) key.add(axis.extent, axis.strides);
  }
  const auto prepared = cache->get(key.bytes(), [&] {
    return std::make_shared<Prepared>(
        Prepared{pass.kernel, backend.prepare(pass.kernel, geometry)});
  });
  return {prepared, prepared->launch.get()};
}

void prepare_tiles(const Stage& band, Step& step, jit::Backend& backend) {
  Pass& pass = step.passes[0];
  jit::Geometry tile = pass.geometry;
  const dim_t tiles = ceil_div(band.rows, band.tile_rows);
  if (&step == &band.steps.back()) tile.pieces = tiles;
  tile.kept[0].extent = band.tile_rows;
  pass.launch = launch_for(backend, pass, tile);
  tile.kept[0].extent = band.rows - (tiles - 1) * band.tile_rows;
  pass.last_launch = launch_for(backend, pass, tile);
}

class Runner {
 public:
  Runner(const Schedule& schedule, graph::Snapshot& snapshot, jit::Backend& backend)
      : schedule_(schedule), snapshot_(snapshot), backend_(backend) {}

  void run(const Stage& stage) {
    for (const Step& step : stage.steps) {
      for (const Output& output : step.outputs) {
        if (output.tiled || memory(output.buffer) != nullptr) continue;
        memory(output.buffer) =
            output.reuses ? memory(*output.reuses) : backend_.allocate(output.bytes);
      }
    }
    if (stage.is_band()) {
      run_band(stage);
    } else {
      run_step(stage);
    }
    spare_.reset();
    snapshot_.drop(stage.drops);
  }

 private:
  // Per buffer, its memory if it exists only a tile at a time.
  using Tiles = std::span<const MemoryPtr>;

  MemoryPtr& memory(std::size_t buffer) {
    return buffer == schedule_.spare ? spare_ : snapshot_.memory(buffer);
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
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      const auto [entry, value] = pass.scalars[i];
      scalars[i] = entry ? snapshot_.word(*entry) : value;
    }
    return launch.run({operands.span(), tables.span(), scalars.span()});
  }

  void run_step(const Stage& stage) {
    const Step& step = stage.steps[0];
    const Clock::time_point start = Clock::now();
    std::string_view executor;
    for (const Pass& pass : step.passes) executor = launch(pass, *pass.launch);
    // At once, since a write in place must never be repeated.
    snapshot_.commit(stage.commits);
    record_launch(step.name, executor, step.elements, start, Clock::now() - start);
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
    const auto work = [&](cpu::Tasks& tasks) {
      const std::vector<MemoryPtr> tiles = allocate_tiles(band);
      while (const auto tile = tasks.next()) {
        const bool last = *tile + 1 == count;
        for (std::size_t i = 0; i < band.steps.size(); ++i) {
          const Pass& pass = band.steps[i].passes[0];
          const auto executor =
              launch(pass, last ? *pass.last_launch : *pass.launch, *tile * band.tile_rows, tiles);
          if (last) executors[i] = executor;
        }
      }
    };
    // Every tile is worth a thread.
    cpu::share(count, cpu::workers_for(std::numeric_limits<double>::max()), std::cref(work));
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
  MemoryPtr spare_;
};

}  // namespace

void prepare_launches(Schedule& schedule, jit::Backend& backend) {
  for (Stage& stage : schedule.stages) {
    for (Step& step : stage.steps) {
      if (stage.is_band()) {
        prepare_tiles(stage, step, backend);
        continue;
      }
      for (Pass& pass : step.passes) pass.launch = launch_for(backend, pass, pass.geometry);
    }
  }
}

void execute(const Schedule& schedule, graph::Snapshot& snapshot, jit::Backend& backend) {
  for (const std::size_t entry : schedule.reached) snapshot.mark_reached(entry);
  Runner runner(schedule, snapshot, backend);
  for (const Stage& stage : schedule.stages) runner.run(stage);
}

}  // namespace ingot::plan
