// Sorts up to 16 vectors of keys in registers. `Isa` is as in vector_routines.hpp.
//
// It is a bitonic sort that numbers the keys down the columns, so that most comparisons are between
// whole vectors and need no shuffle. A transposition ends it.
#pragma once

#include <cstddef>
#include <utility>

#include "ingot/dtype.hpp"

namespace ingot::cpu::sorting {

template <class Isa, class Lanes = std::make_index_sequence<Isa::lanes>>
class Network;

template <class Isa, std::size_t... lane>
class Network<Isa, std::index_sequence<lane...>> {
 public:
  using Key = typename Isa::Key;
  using Vector = typename Isa::Vector;

  static constexpr dim_t lanes = Isa::lanes;
  static constexpr dim_t capacity = 16 * lanes;
  static constexpr Key greatest = static_cast<Key>(~std::uint64_t{0} >> (65 - 8 * sizeof(Key)));

  static Vector load(const Key* keys) {
    Vector v;
    __builtin_memcpy(&v, keys, sizeof v);
    return v;
  }
  static void store(Key* keys, Vector v) { __builtin_memcpy(keys, &v, sizeof v); }
  static Vector min(Vector a, Vector b) { return a < b ? a : b; }
  static Vector max(Vector a, Vector b) { return a < b ? b : a; }

  /// Adjacent lines of at most `capacity` keys.
  template <dim_t size = 2>
  static void sort(Key* keys, dim_t length, dim_t lines = 1) {
    if constexpr (size < capacity) {
      if (length > size) return sort<2 * size>(keys, length, lines);
    }
    sort_lines<size>(keys, length, lines);
  }

 private:
  template <dim_t size>
  [[gnu::noinline, gnu::flatten]] static void sort_lines(Key* keys, dim_t length, dim_t lines) {
    // A load would wait for the masked store of the line before, which it overlaps.
    constexpr dim_t step = 8;
    for (dim_t first = 0; first < step && first < lines; ++first) {
      for (dim_t line = first; line < lines; line += step)
        sort_line<(size + lanes - 1) / lanes, (size < lanes ? size : lanes)>(keys + line * length,
                                                                             length);
    }
  }

  // The keys fill more than half of the rows, and at most `columns` lanes.
  template <dim_t rows, dim_t columns>
  static void sort_line(Key* keys, dim_t length) {
    Vector v[rows];
#pragma GCC unroll 16
    for (dim_t r = 0; r < rows; ++r) {
      v[r] = r < rows / 2 ? load(keys + r * lanes)
                          : Isa::load_first(keys + r * lanes, length - r * lanes, greatest);
    }
    sort_columns<0, rows>(v);
    merge_columns<rows, columns>(v);
    transpose<rows>(v);
#pragma GCC unroll 16
    for (dim_t r = 0; r < rows; ++r) {
      r < rows / 2 ? store(keys + r * lanes, v[r])
                   : Isa::store_first(keys + r * lanes, length - r * lanes, v[r]);
    }
  }

  static void order(Vector& a, Vector& b) {
    const Vector least = min(a, b);
    b = max(a, b);
    a = least;
  }

  // Each lane takes the one whose number differs in these bits.
  template <dim_t bits>
  static Vector exchanged(Vector v) {
    return __builtin_shufflevector(v, v, (lane ^ bits)...);
  }

  // `b` in the lanes whose number has this bit, and `a` in the others.
  template <dim_t bit>
  static Vector blend(Vector a, Vector b) {
    return __builtin_shufflevector(a, b, ((lane & bit) != 0 ? lane + lanes : lane)...);
  }

  // Batcher's odd-even merge, of every `step`th row.
  template <dim_t first, dim_t count, dim_t step>
  static void merge_rows(Vector* v) {
    if constexpr (2 * step < count) {
      merge_rows<first, count, 2 * step>(v);
      merge_rows<first + step, count, 2 * step>(v);
#pragma GCC unroll 16
      for (dim_t r = first + step; r < first + count - step; r += 2 * step)
        order(v[r], v[r + step]);
    } else {
      order(v[first], v[first + step]);
    }
  }

  template <dim_t first, dim_t count>
  static void sort_columns(Vector* v) {
    if constexpr (count > 1) {
      sort_columns<first, count / 2>(v);
      sort_columns<first + count / 2, count / 2>(v);
      merge_rows<first, count, 1>(v);
    }
  }

  // From sorted columns to sorted groups of so many.
  template <dim_t rows, dim_t columns>
  static void merge_columns(Vector* v) {
    if constexpr (columns > 1) {
      merge_columns<rows, columns / 2>(v);
#pragma GCC unroll 16
      for (dim_t r = 0; r < (rows + 1) / 2; ++r) {
        Vector low = v[r], high = exchanged<columns - 1>(v[rows - 1 - r]);
        order(low, high);
        v[rows - 1 - r] = exchanged<columns - 1>(blend<columns / 2>(high, low));
        v[r] = blend<columns / 2>(low, high);
      }
      clean_lanes<rows, columns / 4>(v);
      clean_rows<rows, rows / 2>(v);
    }
  }

  template <dim_t rows, dim_t distance>
  static void clean_lanes(Vector* v) {
    if constexpr (distance > 0) {
#pragma GCC unroll 16
      for (dim_t r = 0; r < rows; ++r) {
        const Vector other = exchanged<distance>(v[r]);
        v[r] = blend<distance>(min(v[r], other), max(v[r], other));
      }
      clean_lanes<rows, distance / 2>(v);
    }
  }

  template <dim_t rows, dim_t distance>
  static void clean_rows(Vector* v) {
    if constexpr (distance > 0) {
#pragma GCC unroll 16
      for (dim_t r = 0; r < rows; ++r) {
        if ((r & distance) == 0) order(v[r], v[r + distance]);
      }
      clean_rows<rows, distance / 2>(v);
    }
  }

  // Each round interleaves the first half of the keys with the second.
  template <dim_t rows, dim_t left = rows>
  static void transpose(Vector* v) {
    if constexpr (left > 1) {
      Vector mixed[rows];
#pragma GCC unroll 16
      for (dim_t r = 0; r < rows / 2; ++r) {
        const Vector a = v[r], b = v[r + rows / 2];
        mixed[2 * r] = __builtin_shufflevector(a, b, (lane / 2 + lane % 2 * lanes)...);
        mixed[2 * r + 1] =
            __builtin_shufflevector(a, b, ((lane + lanes) / 2 + lane % 2 * lanes)...);
      }
#pragma GCC unroll 16
      for (dim_t r = 0; r < rows; ++r) v[r] = mixed[r];
      transpose<rows, left / 2>(v);
    }
  }
};

}  // namespace ingot::cpu::sorting
