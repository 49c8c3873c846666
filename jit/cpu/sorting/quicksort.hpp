// A quicksort in place, a vector at a time. `Isa` is as in vector_routines.hpp.
#pragma once

#include <type_traits>

#include "jit/cpu/sorting/network.hpp"
#include "jit/cpu/sorting/routines.hpp"

namespace ingot::cpu::sorting {

template <class Isa>
class Quicksort {
 public:
  using Key = typename Isa::Key;

  static void sort(Key* keys, dim_t length, dim_t lines) {
    if (length <= Small::capacity) return Small::sort(keys, length, lines);
    for (dim_t line = 0; line < lines; ++line)
      sort_within(keys + line * length, length, {~Small::greatest, Small::greatest});
  }

  static dim_t partition(Key* keys, dim_t count, Key pivot) {
    // Setting a block at each end aside leaves room for whole vectors to be stored.
    Key aside[3 * block];
    Ends free{keys, keys + count}, unread = free;
    dim_t waiting = 0;
    if (count >= 2 * block) {
      __builtin_memcpy(aside, keys, sizeof(Key) * block);
      __builtin_memcpy(aside + block, keys + count - block, sizeof(Key) * block);
      unread = {keys + block, keys + count - block};
      waiting = 2 * block;
      while (unread.right - unread.left >= block) split_block(unread, free, pivot);
    }
    const dim_t rest = unread.right - unread.left;
    for (dim_t i = 0; i < rest; i += lanes)
      Small::store(aside + waiting + i, Isa::load_first(unread.left + i, rest - i, 0));
    // The gap is then whole vectors, so the stores at its two ends coincide or do not meet.
    for (waiting += rest; waiting % lanes != 0;) {
      const Key key = aside[--waiting];
      *free.left = free.right[-1] = key;
      free.left += key <= pivot;
      free.right -= key > pivot;
    }
    for (dim_t i = 0; i < waiting; i += lanes) split(Small::load(aside + i), free, pivot);
    return free.left - keys;
  }

  static Bounds<Key> bounds(const Key* keys, dim_t count) {
    Key least = keys[0], greatest = keys[0];
    for (dim_t i = 0; i < count; ++i) {
      least = keys[i] < least ? keys[i] : least;
      greatest = keys[i] > greatest ? keys[i] : greatest;
    }
    return {least, greatest};
  }

 private:
  using Small = Network<Isa>;
  using Vector = typename Isa::Vector;

  static constexpr dim_t lanes = Isa::lanes;
  static constexpr dim_t block_vectors = 8;
  static constexpr dim_t block = block_vectors * lanes;

  struct Ends {
    Key* left;
    Key* right;
  };

  [[gnu::always_inline]] static void split(Vector v, Ends& free, Key pivot) {
    const dim_t above = Isa::split(v, pivot, free.left, free.right);
    free.left += lanes - above;
    free.right -= above;
  }

  // Takes it from the end that has less room.
  [[gnu::always_inline]] static void split_block(Ends& unread, Ends& free, Key pivot) {
    constexpr dim_t ahead = 4096 / sizeof(Key), per_line = 64 / sizeof(Key);
    const bool is_left = unread.left - free.left <= block;
    const Key* const from = is_left ? unread.left : unread.right - block;
    unread.left += is_left ? block : 0;
    unread.right -= is_left ? 0 : block;
    Vector v[block_vectors];
#pragma GCC unroll 16
    for (dim_t i = 0; i < block_vectors; ++i) v[i] = Small::load(from + i * lanes);
    if (unread.right - unread.left > 4 * ahead) {
      const Key* const soon = is_left ? from + ahead : from - ahead;
      for (dim_t i = 0; i < block; i += per_line) __builtin_prefetch(soon + i);
    }
#pragma GCC unroll 16
    for (const Vector each : v) split(each, free, pivot);
  }

  static Key median_of_samples(const Key* keys, dim_t count) {
    constexpr dim_t few = lanes < 8 ? 8 : lanes, many = 4 * few;
    Key samples[many];
    const auto median = [&](auto taken) {
      // Odd, so that rows of a power of two do not all give the same column.
      const dim_t step = (count / taken - 1) | 1;
      for (dim_t i = 0; i < taken; ++i) samples[i] = keys[step / 2 + i * step];
      Small::sort(samples, taken);
      return samples[taken / 2 - 1];
    };
    return count > 32 * Small::capacity ? median(std::integral_constant<dim_t, many>{})
                                        : median(std::integral_constant<dim_t, few>{});
  }

  // A lopsided split is followed by one that halves the range of the keys. So no key takes part in
  // more than twice as many splits as it has bits, besides those that remove an eighth.
  static void sort_within(Key* keys, dim_t count, Bounds<Key> range) {
    for (bool halves_range = false; count > Small::capacity;) {
      if (halves_range) range = bounds(keys, count);
      if (range.least == range.greatest) return;
      Key pivot = halves_range
                      ? (range.least & range.greatest) + ((range.least ^ range.greatest) >> 1)
                      : median_of_samples(keys, count);
      pivot -= pivot == range.greatest;
      const dim_t low = partition(keys, count, pivot), high = count - low;
      halves_range = !halves_range && (low < high ? low : high) < count / 8;
      if (low < high) {
        sort_within(keys, low, {range.least, pivot});
        keys += low;
        count = high;
        range.least = pivot + 1;
      } else {
        sort_within(keys + low, high, {pivot + 1, range.greatest});
        count = low;
        range.greatest = pivot;
      }
    }
    if (count > 1) Small::sort(keys, count);
  }
};

}  // namespace ingot::cpu::sorting
