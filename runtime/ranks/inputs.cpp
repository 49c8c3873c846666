#include "runtime/ranks/inputs.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/device/backends.hpp"
#include "runtime/plan/lower.hpp"
#include "runtime/ranks/part.hpp"
#include "runtime/ranks/runs.hpp"
#include "runtime/stream/transfer.hpp"
#include "runtime/stream/watch.hpp"

namespace ingot::ranks {
namespace {

using graph::Entry;
using graph::Kind;
using graph::Node;
using plan::Range;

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

// In program order, as entries are. The snapshot's claims keep other threads from changing them.
std::vector<const Node*> nodes_below(std::span<Node* const> roots) {
  std::map<std::uint64_t, const Node*> met;
  for (std::vector<const Node*> next(roots.begin(), roots.end()); !next.empty();) {
    const Node* const node = next.back();
    next.pop_back();
    if (met.emplace(node->sequence, node).second)
      next.insert(next.end(), node->operands.data(),
                  node->operands.data() + node->recipe.operand_count);
  }
  std::vector<const Node*> nodes;
  nodes.reserve(met.size());
  for (const auto& [sequence, node] : met) nodes.push_back(node);
  return nodes;
}

std::uint64_t digest_of_file(const stream::Source& source, dim_t element_bytes) {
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

class Inputs {
 public:
  Inputs(Team& team, const std::vector<Entry>& entries, const RunOptions& run)
      : team_(team), entries_(entries), run_(run), readers_(entries.size()) {
    for (std::size_t id = 0; id < entries.size(); ++id) {
      for (const std::size_t operand : entries[id].operands) readers_[operand].push_back(id);
    }
  }

  std::uint64_t digest_of(std::size_t id, const Node& leaf) {
    if (const auto* part = dynamic_cast<const Part*>(leaf.memory.get()))
      return as_size(part->number());
    if (const auto* source = dynamic_cast<const stream::Source*>(leaf.memory.get()))
      return digest_of_file(*source, size_of(leaf.dtype));
    if (leaf.borrowed && leaf.device.is_cpu() && is_only_viewed(id)) return of_views(id, leaf);
    const std::vector<Runs> overwritten = overwritten_unread(id);
    // The owner of borrowed memory may have changed it since.
    if (leaf.borrowed || !overwritten.empty()) return of_buffer(leaf, overwritten);
    if (const auto known = team_.known_digests().find(leaf.memory, leaf.sequence)) return *known;
    const std::uint64_t digest = of_buffer(leaf, {});
    team_.known_digests().add(leaf.memory, leaf.sequence, digest);
    return digest;
  }

 private:
  bool is_only_viewed(std::size_t id) const {
    return !entries_[id].standing.root &&
           std::ranges::all_of(readers_[id], [&](std::size_t reader) {
             return entries_[reader].kind() == Kind::view;
           });
  }

  // The regions that are assigned to before anything reads them. In a concatenation that was cut or
  // interrupted, they still hold whatever the buffer held before.
  std::vector<Runs> overwritten_unread(std::size_t id) const {
    std::vector<Runs> regions;
    while (!entries_[id].standing.root && readers_[id].size() == 1) {
      const Entry& reader = entries_[readers_[id][0]];
      if (reader.kind() != Kind::update || reader.operands[0] != id) break;
      regions.emplace_back(reader.view);
      id = readers_[id][0];
    }
    return regions;
  }

  // What lies between the strides of borrowed memory is no part of the array.
  std::uint64_t of_views(std::size_t id, const Node& leaf) {
    const dim_t element_bytes = size_of(leaf.dtype);
    Hash hash;
    for (const std::size_t reader : readers_[id]) {
      if (entries_[reader].size == 0) continue;
      const Runs runs(entries_[reader].view);
      each_window(runs.range(), stream::chunk_bytes / element_bytes, [&](Range window) {
        runs.each_within(window, [&](Range run) {
          hash.add(leaf.memory->host() + run.low * element_bytes, run.count() * element_bytes);
        });
      });
    }
    return hash.digest();
  }

  std::uint64_t of_buffer(const Node& leaf, const std::vector<Runs>& left_out) {
    const dim_t element_bytes = size_of(leaf.dtype);
    const dim_t length = std::max<dim_t>(window_bytes(leaf) / element_bytes, 1);
    Hash hash;
    std::vector<std::byte> copy;
    each_window({0, leaf.size - 1}, length, [&](Range window) {
      const dim_t bytes = window.count() * element_bytes;
      if (leaf.device.is_cpu() && left_out.empty())
        return hash.add(leaf.memory->host() + window.low * element_bytes, bytes);
      copy.resize(as_size(bytes));
      read(leaf, window.low * element_bytes, copy);
      for (const Runs& region : left_out) {
        region.each_within(window, [&](Range run) {
          std::memset(copy.data() + (run.low - window.low) * element_bytes, 0,
                      as_size(run.count() * element_bytes));
        });
      }
      hash.add(copy.data(), bytes);
    });
    return hash.digest();
  }

  // A window passes through a buffer on the device, for which there must be room.
  dim_t window_bytes(const Node& leaf) const {
    if (leaf.device.is_cpu()) return stream::chunk_bytes;
    const jit::Backend& backend = backend_of(leaf.device);
    const dim_t most = std::min(stream::chunk_bytes, backend.capacity() - backend.used());
    return run_.memory_limit > 0 ? std::min(most, run_.memory_limit) : most;
  }

  static void read(const Node& leaf, dim_t offset, std::span<std::byte> into) {
    if (leaf.device.is_cpu()) {
      std::memcpy(into.data(), leaf.memory->host() + offset, into.size());
      return;
    }
    jit::Backend& backend = backend_of(leaf.device);
    stream::MemoryPtr from = leaf.memory;
    if (offset > 0) {  // a download starts at the start of a buffer
      const plan::Extents extents{std::ssize(into)};
      const stream::Place source{from, {offset, {1}}};
      from = backend.allocate(extents[0]);
      const plan::Affine packed{0, {1}};
      stream::launch(backend,
                     {plan::copy_pass(u8, extents, 0, source.walk, 1, packed).kernel,
                      stream::Box::whole(extents),
                      {source, {from, packed}}},
                     {}, {});
    }
    backend.download(*from, into);
  }

  // Hashing gigabytes takes a while, in which a stop or another rank's failure must be noticed.
  void each_window(Range all, dim_t length, const std::function<void(Range)>& visit) {
    for (dim_t first = all.low; first <= all.high; first += length) {
      if (first > all.low) {
        stream::check_stop(run_);
        team_.poll();
      }
      visit({first, std::min(first + length - 1, all.high)});
    }
  }

  Team& team_;
  const std::vector<Entry>& entries_;
  const RunOptions& run_;
  std::vector<std::vector<std::size_t>> readers_;
};

}  // namespace

std::uint64_t digest_of_inputs(Team& team, std::span<Node* const> roots,
                               const std::vector<Entry>& entries, const RunOptions& run) {
  const std::vector<const Node*> nodes = nodes_below(roots);
  Inputs inputs(team, entries, run);
  Hash hash;
  for (std::size_t id = 0; id < entries.size(); ++id) {
    if (entries[id].kind() != Kind::stored) continue;
    const std::uint64_t digest = inputs.digest_of(id, *nodes[id]);
    hash.add(&digest, sizeof digest);
  }
  return hash.digest();
}

}  // namespace ingot::ranks
