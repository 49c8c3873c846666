// One run of an executable: its arguments, its device and its limits.
#pragma once

#include "runtime/exec/monitor.hpp"
#include "runtime/graph/arguments.hpp"
#include "runtime/plan/executable.hpp"

namespace ingot::exec {

using primitives::BufferView;
using primitives::BufferViews;
using regions::Affine;
using regions::Box;
using regions::Extents;
using regions::Range;
using storage::Footprint;
using storage::MemoryPtr;

struct Invocation {
  storage::Buffer& buffer(std::size_t number) {
    return number == executable.temporary ? temporary : arguments.buffers[number];
  }

  /// Runs a prepared launch of the dispatch, from that row of its first axis on, and names the
  /// executor. `row_tiles` has, per buffer, its memory if only the present rows of it exist.
  std::string_view launch(const plan::Dispatch& dispatch, const jit::Launch& launch,
                          dim_t first_row = 0, std::span<const MemoryPtr> row_tiles = {});

  const plan::Executable& executable;
  const graph::Arguments arguments;
  jit::Backend& backend;
  Monitor monitor;
  /// The bytes of each of the executable's budgets, unless it needs more at least.
  const dim_t budget;
  /// Those for the tiles that several readers share.
  const dim_t shared_bytes;
  /// Those for the decoded chunks of sources, and the unfinished chunks of a sink.
  const dim_t chunk_room = 0;
  storage::Buffer temporary;
};

}  // namespace ingot::exec
