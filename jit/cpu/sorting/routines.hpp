// The loops of sorting, on one thread. They are compiled once for each kind of vector.
#pragma once

#include <cstdint>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot::jit {
struct KeyFormat;
}

namespace ingot::cpu::sorting {

/// Both are included.
template <class Key>
struct Bounds {
  Key least;
  Key greatest;
};

/// The elements whose keys do not tell all their bits.
struct Ambiguous {
  dim_t zeros = 0;
  dim_t nans = 0;
  /// Whether any of them has other bits than decoding gives.
  bool loses_bits = false;
};

/// `minima` has this many results.
inline constexpr dim_t minima_count = 64;

/// For keys of one signed type.
template <class Key>
struct KeyRoutines {
  /// Sorts each of some adjacent lines in place.
  void (*sort)(Key* keys, dim_t length, dim_t lines);
  /// Moves the keys that are at most `pivot` to the front, and counts them.
  dim_t (*partition)(Key* keys, dim_t count, Key pivot);
  /// Of at least one key.
  Bounds<Key> (*bounds)(const Key* keys, dim_t count);
  /// The least key of each class of positions modulo `minima_count`, and the least of those.
  Key (*minima)(const Key* keys, dim_t count, Key* least);
  /// Lists the positions of the keys that are at most `bound`, and counts them.
  dim_t (*find)(const Key* keys, dim_t count, Key bound, dim_t* positions);
  /// Replaces each key by the bits of its element. A zero becomes +0, and a NaN the usual one.
  void (*decode)(Key* keys, dim_t count, const jit::KeyFormat& format);
  /// Among fewer than 2^31 elements.
  Ambiguous (*ambiguous)(const Key* elements, dim_t count, const jit::KeyFormat& format);
  /// Words with `(key - least) >> shift` above `index_bits` bits of `first`, `first + 1`, and so
  /// on.
  void (*pack)(const Key* keys, dim_t count, Key least, int shift, int index_bits, dim_t first,
               std::int64_t* words);
  /// Keeps only these bits of each.
  void (*mask)(Key* keys, dim_t count, Key bits);
};

struct Routines {
  KeyRoutines<std::int32_t> narrow;
  KeyRoutines<std::int64_t> wide;
};

extern const Routines portable_routines;
#ifdef __x86_64__
extern const Routines avx2_routines;
extern const Routines avx512_routines;
#endif

/// Those that this processor can run, the fastest last.
std::vector<const Routines*> usable_routines();

/// The fastest.
template <class Key>
const KeyRoutines<Key>& routines();

}  // namespace ingot::cpu::sorting
