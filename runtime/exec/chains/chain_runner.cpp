#include "runtime/exec/chains/chain_runner.hpp"

#include <algorithm>
#include <numeric>

#include "jit/cpu/threads.hpp"
#include "jit/support/diagnostics.hpp"
#include "runtime/exec/chunks/chunked_pass.hpp"
#include "runtime/exec/transfer.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/regions/partition.hpp"

namespace ingot::exec {
namespace {

// A slab of this size keeps a disk busy, and soon lets the computing start.
constexpr dim_t ample_slab_bytes = dim_t{32} << 20;
// Rows are cut into shorter parts only if those keep this many for each row of their halo.
constexpr dim_t rows_per_halo_row = 16;
// Several for each thread make up for one that is slower.
constexpr dim_t tiles_per_worker = 8;

}  // namespace

ChainRunner::ChainRunner(const plan::Step& step, Invocation& invocation, Prefetcher& prefetcher,
                         ChunkedPass* chunks)
    : step_(step),
      chain_(*step.chain),
      invocation_(invocation),
      prefetcher_(prefetcher),
      chunks_(chunks),
      budget_(std::max(invocation.budget, invocation.executable.least_budget)),
      tiles_(chain_, invocation),
      done_before_(invocation.monitor.done()) {
  for (const plan::Statement& statement : chain_.statements) work_per_row_ += statement.work();
  work_per_row_ /= static_cast<double>(chain_.tiles.period[chain_.tiles.axis]);
  if (log_level() < 2) return;
  log_line(2, fmt::format("a chain of {} steps, in tiles of {} and {} bytes of windows",
                          chain_.steps.size(), Shape(chain_.tiles.extents), chain_.bytes));
}

void ChainRunner::run(Range rows, const std::function<void()>& fetched) {
  if (rows.count() == 0) return fetched ? fetched() : void();
  slab_rows_ = rows.count();
  for (std::optional<Slab> next = first_slab(rows); next;) {
    const Slab slab = *std::exchange(next, std::nullopt);
    if (chunks_ != nullptr) chunks_->agenda.push(reach_of({slab.rows.low, rows.high}));
    const Segments segments = load(slab);
    if (chunks_ != nullptr) chunks_->agenda.pop();
    if (fetched && slab.rows.low == rows.low) fetched();
    if (slab.rows.high < rows.high) {
      next = first_slab({slab.rows.high + 1, rows.high});
      read_ahead(*next);
    }
    compute(slab.rows, segments);
    for (const auto& [buffer, tile, is_written] : slab.transfers) {
      if (!is_written) continue;
      const jit::Memory& host = *segments.at(buffer)[0].memory;
      if (const storage::Sink* const sink = invocation_.buffer(buffer).sink()) {
        write_tile(*sink, tile.footprint, tile.element_bytes, host, invocation_.monitor.options());
      } else {
        chunks_->writer->write(tile.footprint, host);
      }
    }
  }
}

dim_t ChainRunner::share_of(dim_t elements) const {
  return regions::Partition::scaled(cells_, elements, Box::whole(chain_.tiles.period).volume());
}

ChainRunner::Slab ChainRunner::slab_of(Range rows) const {
  Slab slab{rows};
  for (const auto& [buffer, traffic] : traffic_for(chain_, rows, invocation_.executable.streamed)) {
    const auto held = held_.find(buffer);
    if (held != held_.end() && traffic.is_written) continue;
    for (const Range range : traffic.ranges) {
      std::vector<Range> missing{range};
      if (held != held_.end() && held->second.positions.meets(range)) {
        // They overlap what is held, since a row may lie across its edge.
        const auto [low, high] = held->second.positions;
        missing.clear();
        if (range.low < low)
          missing.push_back({range.low, std::min(low + traffic.row_length, range.high)});
        if (range.high > high)
          missing.push_back({std::max(high - traffic.row_length, range.low), range.high});
      }
      for (const Range part : missing) {
        const SourceTile tile{
            invocation_.buffer(buffer).source(), {part.low, part.count()}, traffic.element_bytes};
        slab.transfers.push_back({buffer, tile, traffic.is_written});
        slab.bytes += tile.bytes();
      }
    }
  }
  return slab;
}

Reach ChainRunner::reach_of(Range rows) const {
  Reach reach;
  for (const auto& [buffer, tile, is_written] : slab_of(rows).transfers) {
    const storage::ChunkSource* const source = invocation_.buffer(buffer).chunk_source();
    if (source == nullptr) continue;
    Touched& touched = reach[source];
    touched.chunks.add(tile.footprint, source->grid.extents, source->grid.chunk);
    ++touched.ways;
  }
  return reach;
}

// Slabs keep their length as long as it fits, so that each takes the memory of an earlier one.
ChainRunner::Slab ChainRunner::first_slab(Range rows) {
  const dim_t ample = rows_per_halo_row * least_rows(chain_);
  for (;; slab_rows_ -= ceil_div(slab_rows_, 4)) {
    Slab slab = slab_of({rows.low, std::min(rows.low + slab_rows_ - 1, rows.high)});
    const bool is_ample = slab.bytes > ample_slab_bytes && slab_rows_ > ample;
    if (slab_rows_ == 1 || (slab.bytes <= budget_ && !is_ample)) return slab;
  }
}

Segments ChainRunner::load(const Slab& slab) {
  Segments segments;
  for (const auto& [buffer, own] : held_) segments[buffer].push_back(own);
  for (const auto& [buffer, tile, is_written] : slab.transfers) {
    const Range positions{tile.footprint.start, tile.footprint.last()};
    if (is_written) {
      segments[buffer].push_back({positions, memory::allocate(tile.bytes())});
    } else if (tile.source != nullptr) {
      segments[buffer].push_back({positions, prefetcher_.take(tile)});
    } else if (const storage::ChunkSource* const source =
                   invocation_.buffer(buffer).chunk_source()) {
      segments[buffer].push_back({positions, chunks_->reader.read(*source, tile.footprint)});
    } else {
      segments[buffer].push_back(
          {positions, invocation_.buffer(buffer).distributed()->fetch(tile.footprint)});
    }
  }
  return segments;
}

void ChainRunner::read_ahead(const Slab& slab) {
  std::vector<SourceTile> tiles;
  for (const Slab::Transfer& transfer : slab.transfers) {
    if (transfer.tile.source != nullptr) tiles.push_back(transfer.tile);
  }
  prefetcher_.expect(tiles);
}

std::vector<Box> ChainRunner::tiles_of(Range rows, int workers) const {
  const plan::Tiles& shape = chain_.tiles;
  std::vector<Box> tiles{rows_of(chain_, rows)};
  const auto cut = [&](std::size_t axis, dim_t count) {
    std::vector<Box> parts;
    for (const Box& tile : tiles) {
      const regions::Partition even =
          regions::Partition::even(static_cast<int>(count)).resized(tile.count[axis]);
      for (int part = 0; part < count; ++part) {
        Box& box = parts.emplace_back(tile);
        box.first[axis] += even.of(part).low;
        box.count[axis] = even.of(part).count();
      }
    }
    tiles = std::move(parts);
  };
  for (std::size_t axis = 0; axis < shape.period.size(); ++axis) {
    if (axis != shape.axis) cut(axis, ceil_div(shape.period[axis], shape.extents[axis]));
  }
  if (workers == 1) return tiles;
  // The least number of parts that gives every thread as many tiles, or a multiple of that.
  const dim_t across = std::ssize(tiles), even = workers / std::gcd<dim_t>(workers, across);
  const dim_t cheap = rows.count() / (rows_per_halo_row * least_rows(chain_));
  const dim_t wanted = ceil_div(tiles_per_worker * workers, across);
  const dim_t parts = std::min(std::max(cheap / even, dim_t{1}) * even, wanted);
  cut(shape.axis, std::min(parts, ceil_div(rows.count(), least_rows(chain_))));
  return tiles;
}

void ChainRunner::compute(Range rows, const Segments& segments) {
  const dim_t most_workers = std::max<dim_t>(budget_ / std::max<dim_t>(chain_.bytes, 1), 1);
  const auto workers = static_cast<int>(std::min<dim_t>(
      cpu::workers_for(work_per_row_ * static_cast<double>(rows.count())), most_workers));
  const std::vector<Box> tiles = tiles_of(rows, workers);
  Monitor& monitor = invocation_.monitor;
  const std::function<void()> pause = [&] {
    if (monitor.is_active()) monitor.poll();
  };
  const auto work = [&](cpu::Tasks& tasks) {
    MemoryPtr windows;
    while (const auto task = tasks.next()) {
      if (!windows) windows = memory::allocate(chain_.bytes);
      const Box& tile = tiles[as_size(*task)];
      tiles_.run(tile, segments, windows->host(), pause);
      cells_ += tile.volume();
      if (!cpu::is_helping_another_thread()) monitor.note(done_before_ + share_of(step_.elements));
    }
  };
  cpu::share(std::ssize(tiles), workers, std::cref(work));
  if (monitor.is_active()) monitor.reach(done_before_ + share_of(step_.elements));
}

}  // namespace ingot::exec
