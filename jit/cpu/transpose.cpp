#include "jit/cpu/transpose.hpp"

#include <algorithm>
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
struct RegisterBlock;

template <class Word, std::size_t pieces, std::size_t... lane>
struct RegisterBlock<Word, pieces, std::index_sequence<lane...>> {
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
#pragma GCC unroll 16
    for (std::size_t i = 0; i < columns; ++i) {
      Piece first;
      Piece last;
      std::memcpy(&first, from.origin + static_cast<dim_t>(i) * from.pitch, 16);
      std::memcpy(&last, from.origin + static_cast<dim_t>(i + rows - columns) * from.pitch, 16);
      v[i] = __builtin_shufflevector(first, last, lane...);
    }
#pragma GCC unroll 4
    for (std::size_t round = 1; round < columns; round *= 2) {
      Vector next[columns];
#pragma GCC unroll 8
      for (std::size_t i = 0; i < columns / 2; ++i) {
        const Vector& other = v[i + columns / 2];
        next[2 * i] = __builtin_shufflevector(v[i], other, zipped(lane)...);
        next[2 * i + 1] = __builtin_shufflevector(v[i], other, (zipped(lane) + columns / 2)...);
      }
#pragma GCC unroll 16
      for (std::size_t i = 0; i < columns; ++i) v[i] = next[i];
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < columns; ++i) {
      std::memcpy(to.origin + static_cast<dim_t>(i) * to.pitch, &v[i], sizeof(Vector));
    }
  }
};

// One row of blocks. It is a function of its own so that all its addresses stay in registers.
template <class Word, std::size_t pieces>
[[gnu::always_inline]] inline void transpose_blocks(Matrix to, Matrix from, dim_t blocks) {
  using Shape = RegisterBlock<Word, pieces, std::make_index_sequence<pieces * 16 / sizeof(Word)>>;
  for (const std::byte* const end = from.origin + 16 * blocks; from.origin != end;) {
    Shape::transpose(to, from);
    from.origin += 16;
    to.origin += dim_t{Shape::columns} * to.pitch;
  }
}

template <class Word>
[[gnu::noinline]] void transpose_low_strip(Matrix to, Matrix from, dim_t blocks) {
  transpose_blocks<Word, 1>(to, from, blocks);
}

#ifdef __x86_64__
template <class Word>
[[gnu::target("avx2")]] void transpose_high_strip(Matrix to, Matrix from, dim_t blocks) {
  transpose_blocks<Word, 2>(to, from, blocks);
}
#endif

template <class Word>
void transpose_words(Matrix to, Matrix from, dim_t rows, dim_t columns, dim_t ahead) {
  constexpr dim_t unit = sizeof(Word);
  constexpr dim_t side = 16 / unit;
  const auto at = [](Matrix matrix, dim_t row, dim_t column) {
    return Matrix{matrix.origin + row * matrix.pitch + column * unit, matrix.pitch};
  };
  // The last strip, and the last block of each, step back to end where the matrix does.
  const auto take_strips = [&](dim_t height, auto transpose_strip) {
    for (dim_t done = 0; done < rows; done += height) {
      const dim_t first = std::min(done, rows - height);
      for (dim_t row = first; ahead != 0 && row < first + height; ++row) {
        const auto soon = std::bit_cast<std::intptr_t>(at(from, row, 0).origin) + ahead;
        for (dim_t byte = 0; byte < columns * unit; byte += cache_line) {
          __builtin_prefetch(std::bit_cast<const void*>(soon + byte));
        }
      }
      transpose_strip(at(to, 0, first), at(from, first, 0), columns / side);
      const dim_t last = columns - side;
      if (columns % side != 0) transpose_strip(at(to, last, first), at(from, first, last), 1);
    }
  };
#ifdef __x86_64__
  if (rows >= 2 * side && columns >= side && __builtin_cpu_supports("avx2"))
    return take_strips(2 * side, transpose_high_strip<Word>);
#endif
  if (rows >= side && columns >= side) return take_strips(side, transpose_low_strip<Word>);
  for (dim_t row = 0; row < rows; ++row) {
    for (dim_t column = 0; column < columns; ++column) {
      std::memcpy(at(to, column, row).origin, at(from, row, column).origin, unit);
    }
  }
}

}  // namespace

void transpose(Matrix to, Matrix from, dim_t rows, dim_t columns, dim_t unit, dim_t ahead) {
  switch (unit) {
    case 1: return transpose_words<std::uint8_t>(to, from, rows, columns, ahead);
    case 2: return transpose_words<std::uint16_t>(to, from, rows, columns, ahead);
    case 4: return transpose_words<float>(to, from, rows, columns, ahead);
    default: return transpose_words<double>(to, from, rows, columns, ahead);
  }
}

}  // namespace ingot::cpu
