// Makes the routines for one kind of vector, in a file that is compiled for its instructions.
//
// The linker could give any caller that file's copy of an inline function. So this code calls none
// but templates of `Isa`, which is local to the file. `Isa` has a `Key`, a `Vector` of so many
// `lanes`, and these, of which the first two take any count:
//   load_first(keys, count, fill)   the first `count` lanes, and `fill` in the others
//   store_first(keys, count, v)     the first `count` lanes
//   above(v, pivot)                 a bit for each lane that is greater
//   split(v, pivot, left, right)    stores those lanes before `right` and the others from `left`,
//                                   and counts the former. It may write a whole vector at each.
#pragma once

#include "jit/cpu/sorting/quicksort.hpp"
#include "jit/kernel/sort_keys.hpp"

namespace ingot::cpu::sorting {

/// For each mask of lanes, the order that puts those last. A lane has so many `parts`.
template <int lanes, int parts>
struct SplitOrders {
  constexpr SplitOrders() {
    for (int mask = 0; mask < 1 << lanes; ++mask) {
      int next = 0;
      for (const int wanted : {0, 1}) {
        for (int part = 0; part < lanes * parts; ++part) {
          if ((mask >> part / parts & 1) == wanted)
            of[mask][next++] = static_cast<std::uint8_t>(part);
        }
      }
    }
  }

  std::uint8_t of[1U << lanes][std::size_t{lanes} * parts]{};
};

template <class Isa>
class VectorRoutines {
 public:
  using Key = typename Isa::Key;

  static constexpr KeyRoutines<Key> all() {
    using Sort = Quicksort<Isa>;
    return {Sort::sort, Sort::partition, Sort::bounds, minima, find, decode, ambiguous, pack, mask};
  }

 private:
  using Small = Network<Isa>;
  using Vector = typename Isa::Vector;

  static constexpr dim_t lanes = Isa::lanes;

  static Key minima(const Key* keys, dim_t count, Key* least) {
    constexpr dim_t vectors = minima_count / lanes;
    Vector v[vectors];
    const dim_t whole = count / minima_count * minima_count;
    for (dim_t j = 0; j < vectors; ++j)
      v[j] = Isa::load_first(keys + whole + j * lanes, count - whole - j * lanes, Small::greatest);
    for (dim_t i = 0; i < whole; i += minima_count) {
      for (dim_t j = 0; j < vectors; ++j)
        v[j] = Small::min(v[j], Small::load(keys + i + j * lanes));
    }
    for (dim_t j = 0; j < vectors; ++j) Small::store(least + j * lanes, v[j]);
    return Quicksort<Isa>::bounds(least, minima_count).least;
  }

  static dim_t find(const Key* keys, dim_t count, Key bound, dim_t* positions) {
    dim_t found = 0, i = 0;
    for (; i + 64 <= count; i += 64) {
      std::uint64_t above = 0;
      for (dim_t j = 0; j < 64; j += lanes)
        above |= std::uint64_t{Isa::above(Small::load(keys + i + j), bound)} << j;
      for (std::uint64_t hits = ~above; hits != 0; hits &= hits - 1)
        positions[found++] = i + __builtin_ctzll(hits);
    }
    for (; i < count; ++i) {
      if (keys[i] <= bound) positions[found++] = i;
    }
    return found;
  }

  static void decode(Key* keys, dim_t count, const jit::KeyFormat& format) {
    const auto flip = static_cast<Key>(format.flip), nan = static_cast<Key>(format.nan);
    const auto sign = static_cast<Key>(format.sign);
    if (sign == 0) {
      for (dim_t i = 0; i < count; ++i) keys[i] ^= flip;
      return;
    }
    const Key if_below = format.descending ? 0 : sign, if_above = sign ^ if_below;
    for (dim_t i = 0; i < count; ++i) {
      const Key key = keys[i], bits = key > 0 ? key | if_above : key < 0 ? -key | if_below : 0;
      keys[i] = key == Small::greatest ? nan : bits;
    }
  }

  static Ambiguous ambiguous(const Key* elements, dim_t count, const jit::KeyFormat& format) {
    const auto sign = static_cast<Key>(format.sign), nan = static_cast<Key>(format.nan);
    const auto infinity = static_cast<Key>(format.infinity);
    if (sign == 0) return {0, 0, false};
    Key zeros = 0, nans = 0, lost = 0;
    for (dim_t i = 0; i < count; ++i) {
      const Key bits = elements[i], magnitude = bits & ~sign;
      zeros += magnitude == 0;
      nans += magnitude > infinity;
      lost |= magnitude == 0 ? bits : magnitude > infinity ? bits ^ nan : 0;
    }
    return {zeros, nans, lost != 0};
  }

  static void pack(const Key* keys, dim_t count, Key least, int shift, int index_bits, dim_t first,
                   std::int64_t* words) {
    for (dim_t i = 0; i < count; ++i) {
      const auto above = static_cast<std::uint64_t>(keys[i]) - static_cast<std::uint64_t>(least);
      words[i] = static_cast<std::int64_t>(above >> shift << index_bits) | (first + i);
    }
  }

  static void mask(Key* keys, dim_t count, Key bits) {
    for (dim_t i = 0; i < count; ++i) keys[i] &= bits;
  }
};

/// `Isa` takes the type of the keys.
template <template <class> class Isa>
constexpr Routines routines_for() {
  return {VectorRoutines<Isa<std::int32_t>>::all(), VectorRoutines<Isa<std::int64_t>>::all()};
}

}  // namespace ingot::cpu::sorting
