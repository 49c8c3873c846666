#include "runtime/stream/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "jit/cpu/threads.hpp"
#include "jit/support/integers.hpp"
#include "runtime/device/cpu_backend.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/stream/watch.hpp"

namespace ingot::stream {
namespace {

// A few milliseconds of a disk, and a multiple of every element's size.
constexpr dim_t chunk_bytes = 1 << 20;
// Copying a byte out of the system's cache takes about as long as this many primitives.
constexpr double work_per_byte = 4;

// Calls `move(offset in the array, offset in the window, bytes)` for one chunk of the window.
template <class Move>
void each_run(const Footprint& footprint, dim_t element_bytes, dim_t chunk, const RunOptions& run,
              Move move) {
  const dim_t run_bytes = footprint.run * element_bytes;
  const dim_t end = std::min((chunk + 1) * chunk_bytes, footprint.runs() * run_bytes);
  for (dim_t at = chunk * chunk_bytes; at < end;) {
    check_stop(run);
    const dim_t bytes = std::min(run_bytes - at % run_bytes, end - at);
    move(footprint.start_of(at / run_bytes) * element_bytes + at % run_bytes, at, as_size(bytes));
    at += bytes;
  }
}

}  // namespace

MemoryPtr read_window(const Source& source, const Footprint& footprint, dim_t element_bytes,
                      const RunOptions& run) {
  const MemoryPtr window = memory::allocate(footprint.size() * element_bytes);
  const auto work = [&](cpu::Tasks& tasks) {
    while (const auto chunk = tasks.next()) {
      each_run(footprint, element_bytes, *chunk, run, [&](dim_t from, dim_t to, std::size_t bytes) {
        source.read(from, {window->host() + to, bytes});
      });
    }
  };
  cpu::share(ceil_div(window->bytes(), chunk_bytes),
             cpu::workers_for(static_cast<double>(window->bytes()) * work_per_byte),
             std::cref(work));
  return window;
}

void expect_window(const Source& source, const Footprint& footprint, dim_t element_bytes) {
  for (dim_t run = 0; run < footprint.runs(); ++run)
    source.expect(footprint.start_of(run) * element_bytes, footprint.run * element_bytes);
}

void write_window(const Sink& sink, const Footprint& footprint, dim_t element_bytes,
                  const jit::Memory& host, const RunOptions& run) {
  for (dim_t chunk = 0; chunk < ceil_div(host.bytes(), chunk_bytes); ++chunk) {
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
    const auto [memory, first] = read(range);
    for (const std::size_t i : which) {
      std::memcpy(elements->host() + static_cast<dim_t>(i) * element_bytes,
                  first + (positions[i] - range.low) * element_bytes, as_size(element_bytes));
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

}  // namespace ingot::stream
