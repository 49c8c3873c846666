#include "runtime/exec/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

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
  const auto take = [&](std::span<const std::size_t> which, Range range) {
    const MemoryPtr memory = read(range);
    for (const std::size_t i : which) {
      std::memcpy(elements->host() + static_cast<dim_t>(i) * element_bytes,
                  memory->host() + (positions[i] - range.low) * element_bytes,
                  as_size(element_bytes));
    }
  };
  std::vector<std::size_t> order(positions.size());
  std::iota(order.begin(), order.end(), 0);
  if (const auto [low, high] = std::ranges::minmax(positions); high - low < longest) {
    take(order, {low, high});
    return elements;
  }
  std::ranges::sort(order, {}, [&](std::size_t i) { return positions[i]; });
  for (auto first = order.begin(), next = first; first != order.end(); first = next) {
    Range range{positions[*first], positions[*first]};
    for (; next != order.end() && positions[*next] <= range.high + gap + 1 &&
           positions[*next] - range.low < longest;
         ++next) {
      range.high = positions[*next];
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
