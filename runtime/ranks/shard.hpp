// An array of which each rank holds a run of elements. A rank that reads another's asks for them.
#pragma once

#include "runtime/ranks/team.hpp"
#include "runtime/regions/partition.hpp"
#include "runtime/storage/buffer.hpp"

namespace ingot::ranks {

using regions::Partition;

/// It is read only in an evaluation of its team, since the owners must be listening.
class Shard final : public storage::Distributed {
 public:
  /// Null for other kinds of storage. Shards are the only distributed kind.
  static const Shard* in(const storage::Buffer& buffer) {
    return static_cast<const Shard*>(buffer.distributed());
  }

  /// `own` is this rank's elements in host memory, or null. The team must meet before it makes
  /// another shard or reads this one.
  static storage::Buffer make(Team& team, Partition elements, dim_t element_bytes,
                              storage::MemoryPtr own);

  /// Only for `make`.
  Shard(Team& team, Partition elements, dim_t element_bytes, storage::MemoryPtr own);

  bool belongs_to(const Team& team) const { return team.serial() == team_serial_; }
  /// The same on every rank.
  dim_t number() const { return number_; }
  const Partition& elements() const { return elements_; }
  const storage::MemoryPtr& own() const { return own_; }

  storage::MemoryPtr fetch(const storage::Footprint& footprint) const override;

  /// Which shard another rank's question is about.
  static dim_t number_in(std::span<const std::byte> question);
  std::vector<std::byte> answer(std::span<const std::byte> question) const;

 private:
  std::byte* address(dim_t position) const;

  Team& team_;
  std::uint64_t team_serial_;
  dim_t number_ = 0;
  Partition elements_;
  dim_t element_bytes_;
  dim_t first_;
  storage::MemoryPtr own_;
};

}  // namespace ingot::ranks
