// A member that is not compressed.
#include <atomic>
#include <map>

#include "jit/support/integers.hpp"
#include "runtime/io/elements.hpp"
#include "runtime/io/npz/member.hpp"

namespace ingot::io::npz {
namespace {

// The CRC of a member, from reads in any order. It sums long reads that touch nothing summed
// before, and reads the gaps itself once as many bytes have been read as there are.
class Checksum {
 public:
  explicit Checksum(const Member& member) : member_(member), unread_(data_bytes(member.header)) {}

  void add(dim_t offset, std::span<const std::byte> bytes) {
    if (is_sound_) return;
    const dim_t end = offset + std::ssize(bytes);
    const bool is_long = std::ssize(bytes) >= shortest_piece;
    const std::uint32_t share = is_long ? share_of(offset, bytes) : 0;
    std::unique_lock lock(members_mutex());
    if (is_long && summed_.size() < most_ranges && cover(offset, end)) crc_ ^= share;
    unread_ -= std::ssize(bytes);
    if (unread_ > 0) return;
    sum_gaps(lock);
    check_crc(member_.entry, crc_);
    is_sound_ = true;
  }

 private:
  static constexpr dim_t shortest_piece = 4 << 10;
  static constexpr dim_t longest_piece = 256 << 10;
  static constexpr std::size_t most_ranges = 4096;

  std::uint32_t share_of(dim_t offset, std::span<const std::byte> bytes) const {
    return module().crc_share(module().crc(0, bytes),
                              member_.entry.bytes - offset - std::ssize(bytes));
  }

  // Notes the range as summed, unless a part of it is already.
  bool cover(dim_t start, dim_t end) {
    const auto next = summed_.upper_bound(start);
    const auto previous = std::prev(next);
    if (previous->second > start || (next != summed_.end() && next->first < end)) return false;
    if (next != summed_.end() && next->first == end) end = summed_.extract(next).mapped();
    (previous->second == start ? previous->second : summed_[start]) = end;
    return true;
  }

  void sum_gaps(std::unique_lock<std::mutex>& lock) {
    std::vector<std::byte> buffer;
    for (dim_t start = 0; (start = summed_.begin()->second) < member_.entry.bytes;) {
      const auto next = std::next(summed_.begin());
      const dim_t end = next != summed_.end() ? next->first : member_.entry.bytes;
      lock.unlock();
      buffer.resize(as_size(std::min(end - start, longest_piece)));
      member_.file->read_all_at(member_.entry.start + start, buffer);
      const std::uint32_t share = share_of(start, buffer);
      lock.lock();
      if (cover(start, start + std::ssize(buffer))) crc_ ^= share;
    }
  }

  const Member& member_;
  std::atomic<bool> is_sound_ = false;
  dim_t unread_;
  /// From the start of each range to its end. No two touch.
  std::map<dim_t, dim_t> summed_{{0, 0}};
  std::uint32_t crc_ = 0;
};

class StoredSource final : public storage::Source {
 public:
  explicit StoredSource(Member member)
      : Source(data_bytes(member.header)),
        member_(std::move(member)),
        raw_(file_source(member_.file, member_.entry.start + member_.header_bytes(),
                         {u8, {bytes()}}, member_.label)),
        checksum_(member_) {}

  void read(dim_t offset, std::span<std::byte> into) const override {
    raw_->read(offset, into);
    labelled(member_.label, [&] { checksum_.add(member_.header_bytes() + offset, into); });
    normalise(into, member_.header);
  }

  void expect(dim_t offset, dim_t count) const override { raw_->expect(offset, count); }
  bool exceeds_cache() const override { return raw_->exceeds_cache(); }
  void forget(dim_t offset, dim_t count) const override { raw_->forget(offset, count); }

 private:
  Member member_;
  std::shared_ptr<const Source> raw_;
  mutable Checksum checksum_;
};

}  // namespace

std::shared_ptr<storage::Source> stored_source(Member member) {
  return std::make_shared<StoredSource>(std::move(member));
}

}  // namespace ingot::io::npz
