// Runs a chain: in slabs of rows if it reads or writes what is not on the device, and each slab in
// tiles that threads share.
#pragma once

#include "runtime/exec/chains/tile_runner.hpp"
#include "runtime/exec/chunks/reach.hpp"
#include "runtime/exec/prefetcher.hpp"

namespace ingot::exec {

class ChunkedPass;

class ChainRunner {
 public:
  /// The windows of all threads take one budget, and a slab another.
  ChainRunner(const plan::Step& step, Invocation& invocation, Prefetcher& prefetcher,
              ChunkedPass* chunks);

  /// Says that a part of a distributed buffer is in this memory, or is to be written there.
  void hold(std::size_t buffer, Segment own) { held_.emplace(buffer, std::move(own)); }

  /// Writes these rows of the results. It calls `fetched` once, when it has what it needs to start.
  void run(Range rows, const std::function<void()>& fetched = {});

  /// The elements of a step of the chain, scaled to the rows that have run.
  dim_t share_of(dim_t elements) const;
  std::string_view executor_name() const { return tiles_.executor_name(); }

 private:
  struct Slab {
    struct Transfer {
      std::size_t buffer;
      SourceTile tile;
      bool is_written;
    };

    Range rows;
    std::vector<Transfer> transfers;
    dim_t bytes = 0;
  };

  Slab slab_of(Range rows) const;
  Reach reach_of(Range rows) const;
  Slab first_slab(Range rows);
  Segments load(const Slab& slab);
  void read_ahead(const Slab& slab);
  std::vector<Box> tiles_of(Range rows, int workers) const;
  void compute(Range rows, const Segments& segments);

  const plan::Step& step_;
  const plan::Chain& chain_;
  Invocation& invocation_;
  Prefetcher& prefetcher_;
  ChunkedPass* chunks_;
  const dim_t budget_;
  TileRunner tiles_;
  std::map<std::size_t, Segment> held_;
  double work_per_row_ = 0;
  dim_t slab_rows_ = 0;
  // Of the grid, that have been written.
  std::atomic<dim_t> cells_ = 0;
  dim_t done_before_;
};

}  // namespace ingot::exec
