#include "runtime/exec/chunks/chunk_cache.hpp"

#include <algorithm>
#include <limits>

#include "runtime/memory/pool.hpp"

namespace ingot::exec {
namespace {

constexpr dim_t entry_bytes = 256;
constexpr dim_t never = std::numeric_limits<dim_t>::max();
// The agenda does not know of every loop, such as a rank's over its boxes. So chunks that were read
// in part are kept regardless, within this and half of the room.
constexpr dim_t most_unasked_bytes = dim_t{128} << 20;

}  // namespace

std::span<const Touched* const>::iterator first_need(std::span<const Touched* const> needs,
                                                     const ChunkKey& key) {
  const Extents index = key.first->grid.index_of(key.second);
  return std::ranges::find_if(needs,
                              [&](const Touched* need) { return need->chunks.contains(index); });
}

dim_t ChunkCache::bytes_for(const storage::Chunked& source) {
  return source.grid.chunk_bytes() + entry_bytes;
}

const ChunkCache::Entry* ChunkCache::use(const ChunkKey& key, dim_t elements) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  found->second.unread -= elements;
  found->second.last_use = ++clock_;
  return &found->second;
}

void ChunkCache::add(const ChunkKey& key, MemoryPtr memory, dim_t unread) {
  entries_[key] = {std::move(memory), 0, unread, ++clock_};
  held_ += bytes_for(*key.first);
  ++added_since_ranking_;
}

void ChunkCache::free_memory(Entries::iterator entry) {
  held_ -= bytes_for(*entry->first.first);
  give_back(std::move(entry->second.memory));
}

void ChunkCache::give_back(MemoryPtr block) {
  spare_bytes_ += block->bytes();
  spares_.push_back(std::move(block));
}

void ChunkCache::drop(Entries::iterator entry) {
  const storage::ChunkSource& source = *entry->first.first;
  if (entry->second.memory != nullptr) {
    free_memory(entry);
  } else {
    overflow_.release(entry->second.place, source.grid.chunk_bytes());
  }
  entries_.erase(entry);
}

std::vector<ChunkCache::Ranked> ChunkCache::rank() {
  added_since_ranking_ = 0;
  std::vector<Ranked> ranked;
  std::vector<const Touched*> needs;
  const storage::ChunkSource* source = nullptr;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (std::exchange(source, entry->first.first) != entry->first.first)
      needs = agenda_.needs(*source);
    const std::span<const Touched* const> all = needs;
    const auto need = first_need(all, entry->first);
    const bool is_in_memory = entry->second.memory != nullptr;
    if (need != all.end()) {
      if (is_in_memory) ranked.push_back({entry, need - all.begin(), (*need)->is_certain});
    } else if (is_in_memory && entry->second.unread > 0) {
      ranked.push_back({entry, never, false});
    } else if (is_in_memory || entry->second.last_use <= read_began_) {
      drop(entry);
    }
  }
  std::ranges::sort(ranked, {}, [](const Ranked& each) {
    return std::pair(-each.wait, each.entry->second.last_use);
  });
  auto kept = std::ranges::find_if(ranked, [](const Ranked& each) { return each.wait != never; });
  for (dim_t left = std::min(room_ / 2, most_unasked_bytes); kept != ranked.begin() && left > 0;)
    left -= bytes_for(*(--kept)->entry->first.first);
  for (const Ranked& each : std::span(ranked.begin(), kept)) drop(each.entry);
  ranked.erase(ranked.begin(), kept);
  return ranked;
}

// Each look at all entries is paid for by an eighth as many new ones.
void ChunkCache::tidy() {
  if (8 * added_since_ranking_ >= std::ssize(entries_)) rank();
}

// A chunk that only might be needed, as by a gather, goes to the file once that has proved so.
void ChunkCache::make_room(dim_t bytes) {
  if (bytes <= free_bytes()) return;
  for (const auto& [entry, wait, is_certain] : rank()) {
    // An eighth spares the next small read another look.
    if (free_bytes() >= std::max(bytes, room_ / 8)) return;
    auto& [key, held] = *entry;
    const bool is_worth_writing = wait != never && (is_certain || !given_up_.insert(key).second);
    const auto place = is_worth_writing
                           ? overflow_.put({held.memory->host(), as_size(held.memory->bytes())})
                           : std::nullopt;
    if (!place) {
      drop(entry);
      continue;
    }
    free_memory(entry);
    held.place = *place;
  }
}

std::vector<MemoryPtr> ChunkCache::allocate(const storage::Chunked& source, dim_t count,
                                            dim_t other_bytes) {
  const dim_t bytes = count * bytes_for(source) + other_bytes;
  make_room(bytes);
  std::vector<MemoryPtr> blocks;
  while (!spares_.empty() && (std::ssize(blocks) < count || spare_bytes_ + bytes > free_bytes())) {
    MemoryPtr spare = std::move(spares_.back());
    spares_.pop_back();
    spare_bytes_ -= spare->bytes();
    if (std::ssize(blocks) < count && spare->bytes() == source.grid.chunk_bytes())
      blocks.push_back(std::move(spare));
  }
  while (std::ssize(blocks) < count) blocks.push_back(memory::allocate(source.grid.chunk_bytes()));
  return blocks;
}

}  // namespace ingot::exec
