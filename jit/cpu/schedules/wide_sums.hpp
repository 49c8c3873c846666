// Exact sums of terms that come in any order of their slots, at one integer addition a term.
//
// The exponents are cut into *bands* of 32. A slot has a 128-bit total for each band, to which a
// term adds its shifted significand. Most data lies in one or two bands, so a band's *row* of
// totals exists only once a term has reached it.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "jit/cpu/schedules/chunks.hpp"

namespace ingot::cpu {

__extension__ using Int128 = __int128;

class WideSums {
 public:
  /// Three more bands count the terms that are not finite.
  enum Band : std::uint8_t { finite_bands = 65, above = finite_bands, below, unordered, bands };

  /// The slots from `first` on.
  struct Block {
    dim_t first;
    dim_t count;
  };

  WideSums(dim_t slots, dim_t most_bytes);

  /// Adds the pair of feeds (i64 slot, f64 term) that starts at `feed`. Throws ResourceError if the
  /// rows would take more than `most_bytes`.
  void add(Chunks::Chunk& chunk, std::size_t feed);
  /// Takes the rows that only the other has, which must outlive this one's use.
  void adopt(WideSums& other);

  // Threads may call these at once for different blocks.

  /// Adds the rows that the other has left.
  void absorb(Block block, const WideSums& other);
  /// Adds each sum to its slot's long accumulator for terms of `dtype`.
  void add_to(Block block, DType dtype, dim_t* accumulators) const;
  /// Writes each sum at its slot, rounded to nearest or else to odd.
  void round(Block block, bool to_odd, double* sums) const;

 private:
  struct Heads;

  Heads& heads() const;
  dim_t row_bytes() const { return slots_ * dim_t{sizeof(Int128)}; }
  Int128* row(std::size_t band);
  void add_slowly(dim_t slot, std::uint64_t bits);
  bool is_reached(std::size_t band, Block block) const;

  dim_t slots_;
  dim_t room_;
  std::array<Int128*, bands> rows_{};
  std::size_t rows_made_ = 0;
  // Scratch is recycled only if one thread takes and returns it, so the launching thread takes it
  // for the first rows. It costs nothing until it is written.
  Scratch heads_;
  std::array<Scratch, 2> first_rows_;
  std::vector<std::unique_ptr<Int128[]>> later_rows_;
};

}  // namespace ingot::cpu
