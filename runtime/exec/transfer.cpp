#include "runtime/exec/transfer.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/device/cpu_backend.hpp"
#include "runtime/exec/monitor.hpp"
#include "runtime/memory/pool.hpp"

namespace ingot::exec {

void each_run(const Footprint& footprint, dim_t element_bytes, dim_t chunk, const RunOptions& run,
              const std::function<void(dim_t, dim_t, std::size_t)>& move) {
  const dim_t run_bytes = footprint.run * element_bytes;
  const dim_t end = std::min((chunk + 1) * chunk_bytes, footprint.runs() * run_bytes);
  for (dim_t at = chunk * chunk_bytes; at < end;) {
    check_stop(run);
    const dim_t bytes = std::min(run_bytes - at % run_bytes, end - at);
    move(footprint.start_of(at / run_bytes) * element_bytes + at % run_bytes, at, as_size(bytes));
    at += bytes;
  }
}

void write_tile(const storage::Sink& sink, const Footprint& footprint, dim_t element_bytes,
                const jit::Memory& host, const RunOptions& run) {
  for (dim_t chunk = 0; chunk < chunks_of(host.bytes()); ++chunk) {
    each_run(footprint, element_bytes, chunk, run, [&](dim_t to, dim_t from, std::size_t bytes) {
      sink.write(to, {host.host() + from, bytes});
    });
  }
}

MemoryPtr read_elements(std::span<const dim_t> positions, dim_t element_bytes, dim_t gap,
                        const RangeReader& read) {
  const MemoryPtr elements = memory::allocate(std::ssize(positions) * element_bytes);
  const dim_t longest = 2 * std::ssize(positions);
  // Consecutive positions, as of a row, are sorted as one run. They lie `pitch` apart in a tile
  // whose last axis goes across the rows, as that of a sum of rows does.
  const auto neighbour = std::ranges::find(positions, positions[0] + 1);
  const std::size_t pitch =
      neighbour == positions.end() ? 1 : as_size(neighbour - positions.begin());
  const auto continues = [&](std::size_t i) {
    return i >= pitch && i < positions.size() && positions[i] == positions[i - pitch] + 1;
  };
  const auto run_from = [&](std::size_t start) {
    std::size_t last = start;
    while (continues(last + pitch)) last += pitch;
    return Range{positions[start], positions[last]};
  };
  const auto take = [&](std::span<const std::size_t> which, Range range) {
    const MemoryPtr memory = read(range);
    for (const std::size_t start : which) {
      const dim_t count = run_from(start).count(), at_once = pitch == 1 ? count : 1;
      const std::byte* const from = memory->host() + (positions[start] - range.low) * element_bytes;
      std::byte* const to = elements->host() + static_cast<dim_t>(start) * element_bytes;
      for (dim_t at = 0; at < count * element_bytes; at += at_once * element_bytes)
        std::memcpy(to + at * static_cast<dim_t>(pitch), from + at,
                    as_size(at_once * element_bytes));
    }
  };
  std::vector<std::size_t> starts;
  starts.reserve(positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (!continues(i)) starts.push_back(i);
  }
  if (const auto [low, high] = std::ranges::minmax(positions); high - low < longest) {
    take(starts, {low, high});
    return elements;
  }
  std::ranges::sort(starts, {}, [&](std::size_t i) { return positions[i]; });
  for (auto first = starts.begin(), next = first; first != starts.end(); first = next) {
    Range range = run_from(*next++);
    for (; next != starts.end() && positions[*next] <= range.high + gap + 1; ++next) {
      const dim_t high = std::max(range.high, run_from(*next).high);
      if (high - range.low >= longest) break;
      range.high = high;
    }
    take({first, next}, range);
  }
  return elements;
}

MemoryPtr to_host(jit::Backend& backend, const MemoryPtr& memory) {
  if (&backend == &cpu_backend()) return memory;
  MemoryPtr host = memory::allocate(memory->bytes());
  backend.download(*memory, {host->host(), as_size(host->bytes())});
  return host;
}

MemoryPtr to_device(jit::Backend& backend, const MemoryPtr& host) {
  if (&backend == &cpu_backend()) return host;
  MemoryPtr memory = backend.allocate(host->bytes());
  backend.upload({host->host(), as_size(host->bytes())}, *memory);
  return memory;
}

}  // namespace ingot::exec
