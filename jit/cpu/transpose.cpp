#include "jit/cpu/transpose.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

namespace ingot::cpu {
namespace {

constexpr dim_t cache_line = 64;

// Shuffles are cheapest within 16 bytes, so a wider vector holds such a piece of several rows.
template <class Word, std::size_t pieces, class Lanes>
struct Tile;

template <class Word, std::size_t pieces, std::size_t... lane>
struct Tile<Word, pieces, std::index_sequence<lane...>> {
  static constexpr std::size_t columns = 16 / sizeof(Word);
  static constexpr std::size_t rows = pieces * columns;
  using Piece [[gnu::vector_size(16)]] = Word;
  using Vector [[gnu::vector_size(16 * pieces)]] = Word;

  // Where lane i comes from when the first halves of the pieces of two vectors are interleaved.
  static constexpr std::size_t zipped(std::size_t i) {
    return i % 2 * rows + i / columns * columns + i % columns / 2;
  }

  [[gnu::always_inline]] static void transpose(Matrix to, Matrix from) {
    Vector v[columns];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < columns; ++i) {
      Piece first;
      Piece last;
      std::memcpy(&first, from.origin + static_cast<dim_t>(i) * from.pitch, 16);
      std::memcpy(&last, from.origin + static_cast<dim_t>(i + rows - columns) * from.pitch, 16);
      v[i] = __builtin_shufflevector(first, last, lane...);
    }
#pragma GCC unroll 2
    for (std::size_t round = 1; round < columns; round *= 2) {
      Vector next[columns];
#pragma GCC unroll 2
      for (std::size_t i = 0; i < columns / 2; ++i) {
        const Vector& other = v[i + columns / 2];
        next[2 * i] = __builtin_shufflevector(v[i], other, zipped(lane)...);
        next[2 * i + 1] = __builtin_shufflevector(v[i], other, (zipped(lane) + columns / 2)...);
      }
#pragma GCC unroll 4
      for (std::size_t i = 0; i < columns; ++i) v[i] = next[i];
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < columns; ++i) {
      std::memcpy(to.origin + static_cast<dim_t>(i) * to.pitch, &v[i], sizeof(Vector));
    }
  }
};

template <class Word, std::size_t pieces>
[[gnu::always_inline]] inline void transpose_words(Matrix to, Matrix from, dim_t rows,
                                                   dim_t columns, dim_t ahead) {
  using Shape = Tile<Word, pieces, std::make_index_sequence<pieces * 16 / sizeof(Word)>>;
  constexpr dim_t unit = sizeof(Word);
  constexpr dim_t high = Shape::rows;
  constexpr dim_t wide = Shape::columns;
  const auto at = [](Matrix matrix, dim_t row, dim_t column) {
    return Matrix{matrix.origin + row * matrix.pitch + column * unit, matrix.pitch};
  };
  const auto copy_singly = [&](dim_t row, dim_t end_row, dim_t first_column) {
    for (; row < end_row; ++row) {
      for (dim_t j = first_column; j < columns; ++j) {
        std::memcpy(at(to, j, row).origin, at(from, row, j).origin, unit);
      }
    }
  };
  dim_t i = 0;
  for (; i + high <= rows; i += high) {
    dim_t j = 0;
    for (; j + wide <= columns; j += wide) {
      if (ahead != 0 && j * unit % cache_line == 0) {
#pragma GCC unroll 8
        for (dim_t k = 0; k < high; ++k) {
          const auto address = std::bit_cast<std::intptr_t>(at(from, i + k, j).origin) + ahead;
          __builtin_prefetch(std::bit_cast<const void*>(address));
        }
      }
      Shape::transpose(at(to, j, i), at(from, i, j));
    }
    if (j < columns) copy_singly(i, i + high, j);
  }
  copy_singly(i, rows, 0);
}

template <std::size_t pieces>
[[gnu::always_inline]] inline void transpose_in(Matrix to, Matrix from, dim_t rows, dim_t columns,
                                                dim_t unit, dim_t ahead) {
  if (unit == 4) return transpose_words<float, pieces>(to, from, rows, columns, ahead);
  transpose_words<double, pieces>(to, from, rows, columns, ahead);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void transpose_with_avx2(Matrix to, Matrix from, dim_t rows, dim_t columns,
                                                 dim_t unit, dim_t ahead) {
  transpose_in<2>(to, from, rows, columns, unit, ahead);
}
#endif

}  // namespace

void transpose(Matrix to, Matrix from, dim_t rows, dim_t columns, dim_t unit, dim_t ahead) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && rows * unit >= 32) {
    return transpose_with_avx2(to, from, rows, columns, unit, ahead);
  }
#endif
  transpose_in<1>(to, from, rows, columns, unit, ahead);
}

}  // namespace ingot::cpu
