// Moves windows between sources or sinks, the host and a device.
#pragma once

#include <functional>

#include "ingot/run.hpp"
#include "runtime/stream/external.hpp"
#include "runtime/stream/footprint.hpp"
#include "runtime/stream/place.hpp"

namespace ingot::stream {

/// The footprint's elements, packed in host memory. Threads share the reading, and notice a stop.
MemoryPtr read_window(const Source& source, const Footprint& footprint, dim_t element_bytes,
                      const RunOptions& run);
void expect_window(const Source& source, const Footprint& footprint, dim_t element_bytes);
void write_window(const Sink& sink, const Footprint& footprint, dim_t element_bytes,
                  const jit::Memory& host, const RunOptions& run);

/// Gives host memory that holds a range of an array, and the range's first element in it.
using RangeReader = std::function<std::pair<MemoryPtr, const std::byte*>(Range)>;

/// The elements at `positions`, in host memory. Those up to `gap` apart are read together.
MemoryPtr read_elements(std::span<const dim_t> positions, dim_t element_bytes, dim_t gap,
                        const RangeReader& read);

/// Both give back the memory itself on the CPU.
MemoryPtr to_host(jit::Backend& backend, const MemoryPtr& memory);
MemoryPtr to_device(jit::Backend& backend, const MemoryPtr& host);

}  // namespace ingot::stream
