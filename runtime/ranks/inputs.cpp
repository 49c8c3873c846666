#include "runtime/ranks/inputs.hpp"

#include <algorithm>
#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/device/backends.hpp"
#include "runtime/exec/monitor.hpp"
#include "runtime/exec/transfer.hpp"
#include "runtime/plan/lower.hpp"
#include "runtime/ranks/shard.hpp"
#include "runtime/regions/runs.hpp"
#include "runtime/storage/chunks.hpp"

namespace ingot::ranks {
namespace {

using graph::Function;
using graph::Kind;
using graph::Node;
using regions::Range;
using regions::Runs;

// Reading a whole file would cost each rank more than its share of the work.
constexpr dim_t file_end_bytes = 2048;
constexpr dim_t file_probe_bytes = 256;
constexpr dim_t file_sections = 16;

class Hash {
 public:
  Hash() { XXH3_64bits_reset(&state_); }

  void add(const void* bytes, dim_t count) { XXH3_64bits_update(&state_, bytes, as_size(count)); }
  std::uint64_t digest() const { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
};

std::uint64_t digest_of_file(const storage::Source& source, dim_t element_bytes) {
  Hash hash;
  std::vector<std::byte> sample(file_end_bytes);
  const auto add = [&](dim_t offset, dim_t most) {
    const std::span bytes(sample.data(), as_size(std::min(most, source.bytes() - offset)));
    source.read(offset, bytes);
    hash.add(bytes.data(), std::ssize(bytes));
  };
  add(0, file_end_bytes);
  const dim_t section = source.bytes() / element_bytes / file_sections * element_bytes;
  for (dim_t i = 1; i < file_sections; ++i) add(i * section, file_probe_bytes);
  add(std::max<dim_t>(source.bytes() - file_end_bytes, 0), file_end_bytes);
  return hash.digest();
}

std::uint64_t digest_of_chunks(const storage::ChunkSource& source) {
  Hash hash;
  dim_t count = 1;
  for (std::size_t axis = 0; axis < source.grid.rank(); ++axis) {
    hash.add(&source.grid.chunk[axis], sizeof(dim_t));
    count *= source.grid.count(axis);
  }
  const auto add = [&](dim_t number) {
    const std::string sample = source.sample(number, file_end_bytes);
    hash.add(sample.data(), std::ssize(sample));
  };
  for (dim_t number = 0; number < count - 1; number += ceil_div(count, file_sections)) add(number);
  add(count - 1);
  return hash.digest();
}

class Inputs {
 public:
  Inputs(Team& team, const Function& function, const RunOptions& run)
      : team_(team), function_(function), run_(run), readers_(function.size()) {
    for (std::size_t id = 0; id < function.size(); ++id) {
      for (const std::size_t operand : function[id].operands) readers_[operand].push_back(id);
    }
  }

  std::uint64_t digest_of(std::size_t id, const Node& leaf) {
    if (const Shard* const shard = Shard::in(leaf.buffer)) return as_size(shard->number());
    if (const storage::Source* const source = leaf.buffer.source())
      return digest_of_file(*source, size_of(leaf.dtype));
    if (const storage::ChunkSource* const source = leaf.buffer.chunk_source())
      return digest_of_chunks(*source);
    if (leaf.borrowed && leaf.device.is_cpu() && is_only_viewed(id)) return of_views(id, leaf);
    const std::vector<Runs> overwritten = overwritten_unread(id);
    // The owner of borrowed memory may have changed it since.
    if (leaf.borrowed || !overwritten.empty()) return of_buffer(leaf, overwritten);
    if (const auto known = team_.known_digests().find(leaf.buffer.shared(), leaf.sequence))
      return *known;
    const std::uint64_t digest = of_buffer(leaf, {});
    team_.known_digests().add(leaf.buffer.shared(), leaf.sequence, digest);
    return digest;
  }

 private:
  bool is_only_viewed(std::size_t id) const {
    return !function_[id].usage.is_result &&
           std::ranges::all_of(readers_[id], [&](std::size_t reader) {
             return function_[reader].kind() == Kind::view;
           });
  }

  // The regions that are assigned to before anything reads them. In a concatenation that was cut or
  // interrupted, they still hold whatever the buffer held before.
  std::vector<Runs> overwritten_unread(std::size_t id) const {
    std::vector<Runs> unread;
    while (!function_[id].usage.is_result && readers_[id].size() == 1) {
      const graph::Value& reader = function_[readers_[id][0]];
      if (reader.kind() != Kind::primitive ||
          reader.recipe.primitive->aliasing != primitives::Aliasing::region ||
          reader.operands[0] != id)
        break;
      unread.emplace_back(reader.view);
      id = readers_[id][0];
    }
    return unread;
  }

  // What lies between the strides of borrowed memory is no part of the array.
  std::uint64_t of_views(std::size_t id, const Node& leaf) {
    const dim_t element_bytes = size_of(leaf.dtype);
    Hash hash;
    for (const std::size_t reader : readers_[id]) {
      if (function_[reader].size == 0) continue;
      const Runs runs(function_[reader].view);
      each_chunk(runs.range(), exec::chunk_bytes / element_bytes, [&](Range chunk) {
        runs.each_within(chunk, [&](Range run) {
          hash.add(leaf.buffer.memory()->host() + run.low * element_bytes,
                   run.count() * element_bytes);
        });
      });
    }
    return hash.digest();
  }

  std::uint64_t of_buffer(const Node& leaf, const std::vector<Runs>& left_out) {
    const dim_t element_bytes = size_of(leaf.dtype);
    const dim_t length = std::max<dim_t>(bytes_at_once(leaf) / element_bytes, 1);
    Hash hash;
    std::vector<std::byte> copy;
    each_chunk({0, leaf.size - 1}, length, [&](Range chunk) {
      const dim_t bytes = chunk.count() * element_bytes;
      if (leaf.device.is_cpu() && left_out.empty())
        return hash.add(leaf.buffer.memory()->host() + chunk.low * element_bytes, bytes);
      copy.resize(as_size(bytes));
      read(leaf, chunk.low * element_bytes, copy);
      for (const Runs& region : left_out) {
        region.each_within(chunk, [&](Range run) {
          std::memset(copy.data() + (run.low - chunk.low) * element_bytes, 0,
                      as_size(run.count() * element_bytes));
        });
      }
      hash.add(copy.data(), bytes);
    });
    return hash.digest();
  }

  // A chunk passes through a buffer on the device, for which there must be room.
  dim_t bytes_at_once(const Node& leaf) const {
    if (leaf.device.is_cpu()) return exec::chunk_bytes;
    const jit::Backend& backend = backend_of(leaf.device);
    const dim_t most = std::min(exec::chunk_bytes, backend.capacity() - backend.used());
    return run_.memory_limit > 0 ? std::min(most, run_.memory_limit) : most;
  }

  static void read(const Node& leaf, dim_t offset, std::span<std::byte> into) {
    if (leaf.device.is_cpu()) {
      std::memcpy(into.data(), leaf.buffer.memory()->host() + offset, into.size());
      return;
    }
    jit::Backend& backend = backend_of(leaf.device);
    storage::MemoryPtr from = leaf.buffer.shared();
    if (offset > 0) {  // a download starts at the start of a buffer
      const regions::Extents extents{std::ssize(into)};
      const primitives::BufferView source{from, {offset, {1}}};
      from = backend.allocate(extents[0]);
      const regions::Affine packed{0, {1}};
      primitives::launch(backend,
                         {plan::copy_by_axis(u8, extents, 0, source.walk, 1, packed).kernel,
                          regions::Box::whole(extents),
                          {source, {from, packed}}},
                         {}, {});
    }
    backend.download(*from, into);
  }

  // Hashing gigabytes takes a while, in which a stop or another rank's failure must be noticed.
  void each_chunk(Range all, dim_t length, const std::function<void(Range)>& visit) {
    for (dim_t first = all.low; first <= all.high; first += length) {
      if (first > all.low) {
        exec::check_stop(run_);
        team_.poll();
      }
      visit({first, std::min(first + length - 1, all.high)});
    }
  }

  Team& team_;
  const Function& function_;
  const RunOptions& run_;
  std::vector<std::vector<std::size_t>> readers_;
};

}  // namespace

std::uint64_t digest_of_inputs(Team& team, const graph::Capture& capture, const Function& function,
                               const RunOptions& run) {
  Inputs inputs(team, function, run);
  Hash hash;
  for (std::size_t id = 0; id < function.size(); ++id) {
    if (function[id].kind() != Kind::stored) continue;
    const std::uint64_t digest = inputs.digest_of(id, capture.node(id));
    hash.add(&digest, sizeof digest);
  }
  return hash.digest();
}

}  // namespace ingot::ranks
