#include "jit/cpu/sorting/stable_order.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

#include "jit/cpu/sorting/routines.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu::sorting {
namespace {

using Words = std::span<dim_t>;

template <class Key>
class Packing {
 public:
  explicit Packing(std::span<const Key> keys)
      : keys_(keys),
        index_bits_(static_cast<int>(std::bit_width(keys.size() - 1))),
        index_mask_((dim_t{1} << index_bits_) - 1) {}

  // The bits that keys within these bounds must lose to fit in a word.
  int shift_for(Bounds<Key> range) const {
    const auto width = std::bit_width(distance(range.least, range.greatest));
    return std::max(static_cast<int>(width) + index_bits_ - 63, 0);
  }

  void pack(Bounds<Key> range, dim_t first, dim_t count, dim_t* words) const {
    routines<Key>().pack(keys_.data() + first, count, range.least, shift_for(range), index_bits_,
                         first, words + first);
  }

  bool are_tied(dim_t a, dim_t b) const { return (a ^ b) <= index_mask_; }

  // Of sorted words.
  void break_ties(Words words) const {
    const auto tied = [&](dim_t a, dim_t b) { return are_tied(a, b); };
    for (auto first = words.begin();
         (first = std::adjacent_find(first, words.end(), tied)) != words.end();) {
      const auto end = std::find_if_not(first, words.end(), std::bind_front(tied, *first));
      order_again({first, end});
      first = end;
    }
  }

  void unpack(Words words) const {
    routines<dim_t>().mask(words.data(), std::ssize(words), index_mask_);
  }

 private:
  static std::uint64_t distance(Key from, Key to) {
    return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
  }

  Key key_of(dim_t word) const { return keys_[as_size(word & index_mask_)]; }

  // Their keys differ in fewer bits than before.
  void order_again(Words words) const {
    Bounds<Key> range{key_of(words[0]), key_of(words[0])};
    for (const dim_t word : words)
      range = {std::min(range.least, key_of(word)), std::max(range.greatest, key_of(word))};
    if (range.least == range.greatest) return;
    const int shift = shift_for(range);
    for (dim_t& word : words) {
      const std::uint64_t leading = distance(range.least, key_of(word)) >> shift;
      word = static_cast<dim_t>(leading << index_bits_) | (word & index_mask_);
    }
    routines<dim_t>().sort(words.data(), std::ssize(words), 1);
    if (shift > 0) break_ties(words);
  }

  std::span<const Key> keys_;
  int index_bits_;
  dim_t index_mask_;
};

template <class Key>
void order_shared(std::span<const Key> keys, Words words, const Workers& workers) {
  const Packing<Key> packing(keys);
  Bounds<Key> range{keys[0], keys[0]};
  std::mutex mutex;
  workers.each_run(std::ssize(keys), [&](dim_t first, dim_t count) {
    const auto [least, greatest] = routines<Key>().bounds(keys.data() + first, count);
    const std::lock_guard lock(mutex);
    range = {std::min(range.least, least), std::max(range.greatest, greatest)};
  });
  workers.each_run(std::ssize(keys), [&](dim_t first, dim_t count) {
    packing.pack(range, first, count, words.data());
  });
  if (packing.shift_for(range) == 0)
    return sort_shared<dim_t>(words, workers, [&](Words part) { packing.unpack(part); });
  sort_shared(words, workers);
  // No tie spans two parts.
  std::vector<Words> parts;
  for (Words rest = words; !rest.empty(); rest = rest.subspan(parts.back().size())) {
    const auto last = rest.begin() + std::min<dim_t>(std::ssize(rest) - 1, 1 << 16);
    const auto is_tied = [&](dim_t word) { return packing.are_tied(*last, word); };
    parts.emplace_back(rest.begin(), std::partition_point(last, rest.end(), is_tied));
  }
  workers.each(std::ssize(parts), [&](dim_t i) {
    packing.break_ties(parts[as_size(i)]);
    packing.unpack(parts[as_size(i)]);
  });
}

}  // namespace

template <class Key>
void order_lines(std::span<const Key> keys, dim_t length, dim_t* indices, const Workers& workers) {
  const Words words(indices, keys.size());
  const dim_t count = std::ssize(keys);
  if (length == count && (workers.count > 1 || workers.watcher != nullptr))
    return order_shared(keys, words, workers);
  const Packing<Key> packing(keys);
  const Bounds<Key> range = routines<Key>().bounds(keys.data(), count);
  packing.pack(range, 0, count, indices);
  routines<dim_t>().sort(indices, length, count / length);
  if (packing.shift_for(range) > 0) {
    for (dim_t first = 0; first < count; first += length)
      packing.break_ties(words.subspan(as_size(first), as_size(length)));
  }
  packing.unpack(words);
}

template void order_lines(std::span<const std::int32_t>, dim_t, dim_t*, const Workers&);
template void order_lines(std::span<const std::int64_t>, dim_t, dim_t*, const Workers&);

void pack_keys(std::span<const std::int32_t> keys, dim_t first_index, dim_t* words) {
  routines<std::int32_t>().pack(keys.data(), std::ssize(keys), 0, 0, 32, first_index, words);
}

void order_packed(Words words, const Workers& workers) {
  sort_shared<dim_t>(words, workers, [](Words part) {
    routines<dim_t>().mask(part.data(), std::ssize(part), most_packed_keys - 1);
  });
}

}  // namespace ingot::cpu::sorting
