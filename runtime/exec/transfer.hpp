// Moves tiles between sources or sinks, the host and a device.
#pragma once

#include <functional>

#include "ingot/run.hpp"
#include "jit/support/integers.hpp"
#include "runtime/regions/affine.hpp"
#include "runtime/storage/buffer.hpp"

namespace ingot::exec {

using regions::Range;
using storage::Footprint;
using storage::MemoryPtr;

/// Tiles move in chunks of a few milliseconds of a disk, between which a stop is noticed.
inline constexpr dim_t chunk_bytes = 1 << 20;
inline dim_t chunks_of(dim_t bytes) { return ceil_div(bytes, chunk_bytes); }

/// Calls `move(offset in the array, offset in the tile, bytes)` for the runs in one chunk.
void each_run(const Footprint& footprint, dim_t element_bytes, dim_t chunk, const RunOptions& run,
              const std::function<void(dim_t, dim_t, std::size_t)>& move);

void write_tile(const storage::Sink& sink, const Footprint& footprint, dim_t element_bytes,
                const jit::Memory& host, const RunOptions& run);

/// Gives host memory that holds a range of an array.
using RangeReader = std::function<MemoryPtr(Range)>;

/// The elements at `positions`, in host memory. Those up to `gap` apart are read together.
MemoryPtr read_elements(std::span<const dim_t> positions, dim_t element_bytes, dim_t gap,
                        const RangeReader& read);

/// Both give back the memory itself on the CPU.
MemoryPtr to_host(jit::Backend& backend, const MemoryPtr& memory);
MemoryPtr to_device(jit::Backend& backend, const MemoryPtr& host);

}  // namespace ingot::exec
