#include "jit/cpu/transpose.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "jit/cpu/caches.hpp"

namespace ingot::cpu {
namespace {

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
    transpose([&](std::size_t i) { return to.origin + static_cast<dim_t>(i) * to.pitch; },
              [&](std::size_t i) { return from.origin + static_cast<dim_t>(i) * from.pitch; });
  }

  // These give the address of each row.
  template <class To, class From>
  [[gnu::always_inline]] static void transpose(To to, From from) {
    Vector v[columns];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < columns; ++i) {
      Piece first;
      Piece last;
      std::memcpy(&first, from(i), 16);
      std::memcpy(&last, from(i + rows - columns), 16);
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
      std::memcpy(to(i), &v[i], sizeof(Vector));
    }
  }
};

// One row of blocks, or one column if it goes `down`. It is a function of its own so that all its
// addresses stay in registers.
template <class Word, std::size_t pieces, bool down>
[[gnu::always_inline]] inline void transpose_blocks(Matrix to, Matrix from, dim_t blocks) {
  using Shape = RegisterBlock<Word, pieces, std::make_index_sequence<pieces * 16 / sizeof(Word)>>;
  const dim_t from_step = down ? dim_t{Shape::rows} * from.pitch : 16;
  for (const std::byte* const end = from.origin + from_step * blocks; from.origin != end;) {
    Shape::transpose(to, from);
    from.origin += from_step;
    to.origin += down ? dim_t{16 * pieces} : dim_t{Shape::columns} * to.pitch;
  }
}

template <class Word, bool down>
[[gnu::noinline]] void transpose_low_strip(Matrix to, Matrix from, dim_t blocks) {
  transpose_blocks<Word, 1, down>(to, from, blocks);
}

#ifdef __x86_64__
template <class Word, bool down>
[[gnu::target("avx2")]] void transpose_high_strip(Matrix to, Matrix from, dim_t blocks) {
  transpose_blocks<Word, 2, down>(to, from, blocks);
}
#endif

template <class Word, bool down>
void transpose_words(Matrix to, Matrix from, dim_t rows, dim_t columns, dim_t ahead) {
  constexpr dim_t unit = sizeof(Word);
  constexpr dim_t side = 16 / unit;
  const auto at = [](Matrix matrix, dim_t row, dim_t column) {
    return Matrix{matrix.origin + row * matrix.pitch + column * unit, matrix.pitch};
  };
  // A strip is a few rows of the matrix that is far away. The last strip, and the last block of
  // each, step back to end where the matrix does.
  const auto take_strips = [&](dim_t height, auto transpose_strip) {
    const Matrix far = down ? to : from;
    const auto [lines, length] = down ? std::pair(columns, rows) : std::pair(rows, columns);
    const auto [strip, block] = down ? std::pair(side, height) : std::pair(height, side);
    const auto take = [&](dim_t line, dim_t position, dim_t blocks) {
      const auto [row, column] = down ? std::pair(position, line) : std::pair(line, position);
      transpose_strip(at(to, column, row), at(from, row, column), blocks);
    };
    for (dim_t done = 0; done < lines; done += strip) {
      const dim_t first = std::min(done, lines - strip);
      for (dim_t line = first; ahead != 0 && line < first + strip; ++line) {
        const auto soon = std::bit_cast<std::intptr_t>(at(far, line, 0).origin) + ahead;
        for (dim_t byte = 0; byte < length * unit; byte += cache_line) {
          __builtin_prefetch(std::bit_cast<const void*>(soon + byte));
        }
      }
      take(first, 0, length / block);
      if (length % block != 0) take(first, length - block, 1);
    }
  };
#ifdef __x86_64__
  if (rows >= 2 * side && columns >= side && __builtin_cpu_supports("avx2"))
    return take_strips(2 * side, transpose_high_strip<Word, down>);
#endif
  if (rows >= side && columns >= side) return take_strips(side, transpose_low_strip<Word, down>);
  for (dim_t row = 0; row < rows; ++row) {
    for (dim_t column = 0; column < columns; ++column) {
      std::memcpy(at(to, column, row).origin, at(from, row, column).origin, unit);
    }
  }
}

// An element fills a register, so nothing is shuffled. Squares of a cache line a side touch each
// line once.
template <bool down>
void transpose_registers(Matrix to, Matrix from, dim_t rows, dim_t columns, dim_t ahead) {
  constexpr dim_t unit = 16, side = cache_line / unit;
  const auto [lines, length] = down ? std::pair(columns, rows) : std::pair(rows, columns);
  const auto [far, near] = down ? std::pair(to, from) : std::pair(from, to);
  for (dim_t first = 0; first < lines; first += side) {
    const dim_t stop = std::min(first + side, lines);
    for (dim_t position = 0; position < length; ++position) {
      for (dim_t line = first; line < stop; ++line) {
        std::byte* const outside = far.origin + line * far.pitch + position * unit;
        std::byte* const inside = near.origin + position * near.pitch + line * unit;
        if (ahead != 0 && position % side == 0)
          __builtin_prefetch(
              std::bit_cast<const void*>(std::bit_cast<std::intptr_t>(outside) + ahead));
        std::memcpy(down ? outside : inside, down ? inside : outside, unit);
      }
    }
  }
}

template <bool down>
void transpose_units(Matrix to, Matrix from, dim_t rows, dim_t columns, dim_t unit, dim_t ahead) {
  switch (unit) {
    case 1: return transpose_words<std::uint8_t, down>(to, from, rows, columns, ahead);
    case 2: return transpose_words<std::uint16_t, down>(to, from, rows, columns, ahead);
    case 4: return transpose_words<float, down>(to, from, rows, columns, ahead);
    case 8: return transpose_words<double, down>(to, from, rows, columns, ahead);
    default: return transpose_registers<down>(to, from, rows, columns, ahead);
  }
}

template <class Word, std::size_t pieces>
[[gnu::always_inline]] inline void transpose_lists(ListedMatrices to, ListedMatrices from,
                                                   dim_t matrices, dim_t rows, dim_t columns) {
  using Shape = RegisterBlock<Word, pieces, std::make_index_sequence<pieces * 16 / sizeof(Word)>>;
  auto* target = reinterpret_cast<Word*>(to.origin);
  const auto* source = reinterpret_cast<const Word*>(from.origin);
  for (; matrices > 0; --matrices, target += to.pitch, source += from.pitch) {
    for (dim_t row = 0; row < rows; row += dim_t{Shape::rows}) {
      std::array<dim_t, Shape::rows> starts;
#pragma GCC unroll 8
      for (std::size_t i = 0; i < starts.size(); ++i) starts[i] = (from.rows + row)[i];
      for (dim_t column = 0; column < columns; column += dim_t{Shape::columns}) {
        Shape::transpose([&](std::size_t i) { return target + row + (to.rows + column)[i]; },
                         [&](std::size_t i) { return source + column + starts[i]; });
      }
    }
  }
}

#ifdef __x86_64__
template <class Word>
[[gnu::target("avx2")]] void transpose_high_lists(ListedMatrices to, ListedMatrices from,
                                                  dim_t matrices, dim_t rows, dim_t columns) {
  transpose_lists<Word, 2>(to, from, matrices, rows, columns);
}
#endif

template <class Word>
void transpose_listed_words(ListedMatrices to, ListedMatrices from, dim_t matrices, dim_t rows,
                            dim_t columns) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return transpose_high_lists<Word>(to, from, matrices, rows, columns);
#endif
  transpose_lists<Word, 1>(to, from, matrices, rows, columns);
}

}  // namespace

void transpose_listed(ListedMatrices to, ListedMatrices from, dim_t matrices, dim_t rows,
                      dim_t columns, dim_t unit) {
  (unit == 4 ? transpose_listed_words<float> : transpose_listed_words<double>)(to, from, matrices,
                                                                               rows, columns);
}

void transpose(Matrix to, Matrix from, dim_t rows, dim_t columns, dim_t unit, dim_t ahead) {
  transpose_units<false>(to, from, rows, columns, unit, ahead);
}

void transpose_out(Matrix to, Matrix from, dim_t rows, dim_t columns, dim_t unit, dim_t ahead) {
  transpose_units<true>(to, from, rows, columns, unit, ahead);
}

}  // namespace ingot::cpu
