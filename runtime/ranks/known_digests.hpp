// The digests of buffers that were hashed before.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

namespace ingot::ranks {

/// A buffer is overwritten in place and reused by the pool, but only ever for another node. So a
/// digest holds for as long as the node's sequence number is the same.
class KnownDigests {
 public:
  using Buffer = std::shared_ptr<const void>;

  std::optional<std::uint64_t> find(const Buffer& buffer, std::uint64_t sequence) const {
    const auto found = records_.find(buffer);
    if (found == records_.end() || found->second.sequence != sequence) return std::nullopt;
    return found->second.digest;
  }

  void add(const Buffer& buffer, std::uint64_t sequence, std::uint64_t digest) {
    records_[buffer] = {sequence, digest};
    if (records_.size() <= 2 * alive_at_last_sweep_) return;
    std::erase_if(records_, [](const auto& each) { return each.first.expired(); });
    alive_at_last_sweep_ = records_.size();
  }

 private:
  struct Record {
    std::uint64_t sequence;
    std::uint64_t digest;
  };

  // Weak, since a second owner would keep the buffer from being written in place.
  std::map<std::weak_ptr<const void>, Record, std::owner_less<>> records_;
  std::size_t alive_at_last_sweep_ = 0;
};

}  // namespace ingot::ranks
