// The decoded chunks that a pass holds between its tiles. Those needed last give way first.
#pragma once

#include <set>

#include "runtime/exec/chunks/overflow.hpp"
#include "runtime/exec/chunks/reach.hpp"

namespace ingot::exec {

using ChunkKey = std::pair<const storage::ChunkSource*, dim_t>;

/// The first of `Agenda::needs` that has the chunk, or their end.
std::span<const Touched* const>::iterator first_need(std::span<const Touched* const> needs,
                                                     const ChunkKey& key);

class ChunkCache {
 public:
  struct Entry {
    /// Null if it is in the overflow file, at `place`.
    MemoryPtr memory;
    dim_t place = 0;
    /// Falls to 0 or less as its elements are read.
    dim_t unread = 0;
    dim_t last_use = 0;
  };

  ChunkCache(Agenda& agenda, dim_t room) : agenda_(agenda), room_(room) {}

  /// What a chunk in memory takes, with its entry.
  static dim_t bytes_for(const storage::Chunked& source);

  dim_t room() const { return room_; }
  dim_t free_bytes() const { return room_ - held_; }
  const Overflow& overflow() const { return overflow_; }

  bool has(const ChunkKey& key) const { return entries_.contains(key); }
  /// Entries in the file that are used from now on stay there until the next call.
  void begin_read() { read_began_ = clock_; }
  /// Counts so many of its elements as read. Null if it is not held.
  const Entry* use(const ChunkKey& key, dim_t elements);
  void add(const ChunkKey& key, MemoryPtr memory, dim_t unread);
  /// Drops what is no longer needed, if enough has been added to be worth a look.
  void tidy();
  /// Memory for so many chunks, with room left for `other_bytes`.
  std::vector<MemoryPtr> allocate(const storage::Chunked& source, dim_t count, dim_t other_bytes);
  /// Takes such memory that was not added.
  void give_back(MemoryPtr block);

 private:
  using Entries = std::map<ChunkKey, Entry>;
  struct Ranked {
    Entries::iterator entry;
    /// How many boxes are read before one that needs it.
    dim_t wait;
    bool is_certain;
  };

  /// Drops what is not needed, and gives the rest that is in memory, the first to give way first.
  std::vector<Ranked> rank();
  void drop(Entries::iterator entry);
  void free_memory(Entries::iterator entry);
  /// Frees that many bytes, or all.
  void make_room(dim_t bytes);

  Agenda& agenda_;
  const dim_t room_;
  Entries entries_;
  dim_t held_ = 0;
  // Memory that counts as free. Giving it back would leave holes between the entries, which the C
  // library does not use again for aligned blocks.
  std::vector<MemoryPtr> spares_;
  dim_t spare_bytes_ = 0;
  dim_t clock_ = 0;
  dim_t read_began_ = 0;
  dim_t added_since_ranking_ = 0;
  Overflow overflow_;
  // Those that gave way while they might be needed.
  std::set<ChunkKey> given_up_;
};

}  // namespace ingot::exec
