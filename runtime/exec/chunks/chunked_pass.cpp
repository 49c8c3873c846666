#include "runtime/exec/chunks/chunked_pass.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ingot/error.hpp"
#include "jit/support/bytes_text.hpp"
#include "runtime/device/cpu_backend.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/regions/partition.hpp"

namespace ingot::exec {
namespace {

struct Least {
  dim_t reader = 0;
  dim_t writer = 0;
  const storage::Chunked* largest = nullptr;

  explicit Least(std::span<const storage::Buffer> buffers) {
    for (const storage::Buffer& buffer : buffers) {
      const storage::Chunked* const chunks = chunks_in(buffer);
      if (chunks == nullptr) continue;
      if (buffer.is_sink()) {
        writer = ChunkWriter::least_room(*chunks);
      } else {
        reader = std::max(reader, ChunkReader::least_room(*chunks));
      }
      if (largest == nullptr || chunks->grid.chunk_bytes() > largest->grid.chunk_bytes())
        largest = chunks;
    }
  }
};

dim_t reader_room(const Invocation& invocation) {
  const Least least(invocation.arguments.buffers);
  if (least.reader == 0) return 0;
  if (least.writer == 0) return invocation.chunk_room;
  return least.reader + (invocation.chunk_room - least.reader - least.writer) / 2;
}

}  // namespace

ChunkedPass::ChunkedPass(const Invocation& invocation)
    : reader(agenda, reader_room(invocation), invocation.monitor.options()) {
  const dim_t for_reader = reader_room(invocation), for_writer = invocation.chunk_room - for_reader;
  if (const storage::ChunkSink* const sink = invocation.arguments.buffers.back().chunk_sink())
    writer.emplace(*sink, for_writer, invocation.monitor.options());
  most_shared_bytes = static_cast<double>(for_reader > 0 ? for_reader : for_writer) / 4;
}

dim_t spare_host_bytes(dim_t taken, const RunOptions& run) {
  memory::drain_caches();
  const dim_t unused = cpu_backend().capacity() - cpu_backend().used();
  return (run.memory_limit > 0 ? std::min(unused, run.memory_limit) : unused) - taken;
}

dim_t take_chunk_room(Fit& fit, std::span<const storage::Buffer> buffers, const RunOptions& run) {
  const Least least(buffers);
  const dim_t spare = spare_host_bytes(fit.need, run), needed = least.reader + least.writer;
  if (needed > spare) {
    throw ResourceError(fmt::format(
        "{}: its chunks have {}, and the work on one at a time needs {} of memory, but the limit "
        "leaves {}. Raise the limit, or use smaller chunks",
        least.largest->label, bytes_text(least.largest->grid.chunk_bytes()), bytes_text(needed),
        bytes_text(std::max<dim_t>(spare, 0))));
  }
  const dim_t room = needed + (spare - needed) / 2;
  const auto rest = [&](dim_t bytes) {
    return regions::Partition::scaled(bytes, spare - room, spare);
  };
  fit.budget = std::max(rest(fit.budget), plan::least_slight_budget);
  fit.shared_bytes =
      std::max(rest(fit.shared_bytes), fit.executable->least_shared_bytes.value_or(0));
  return room;
}

}  // namespace ingot::exec
