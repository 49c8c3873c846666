// Transposes small matrices with vector code, so that routines find their lanes side by side.
#pragma once

#include <cstddef>

#include "ingot/dtype.hpp"

namespace ingot::cpu {

/// Rows of adjacent elements, `pitch` bytes apart.
struct Matrix {
  std::byte* origin;
  dim_t pitch;
};

/// A pitch for rows of this many bytes that spreads a column over the cache's sets.
constexpr dim_t padded_pitch(dim_t bytes) { return ((bytes + 63) / 64 | 1) * 64; }

/// Column j of `from`, which has `rows` x `columns` elements, becomes row j of `to`. The memory
/// `ahead` bytes beyond what is read, which need not exist, is prefetched unless that is 0.
void transpose(Matrix to, Matrix from, dim_t rows, dim_t columns, dim_t unit, dim_t ahead = 0);

/// The same where `from` is in cache and `to` is not. It writes only a few rows at a time, and
/// prefetches `ahead` of those.
void transpose_out(Matrix to, Matrix from, dim_t rows, dim_t columns, dim_t unit, dim_t ahead);

/// Evenly spaced matrices, whose rows are anywhere. Distances are in elements.
struct ListedMatrices {
  std::byte* origin;
  dim_t pitch;
  const dim_t* rows;
};

/// `transpose` for so many matrices of 4 or 8 bytes an element. It rounds `rows` up to a multiple
/// of 32 bytes and `columns` to one of 16, and all of that must exist.
void transpose_listed(ListedMatrices to, ListedMatrices from, dim_t matrices, dim_t rows,
                      dim_t columns, dim_t unit);

}  // namespace ingot::cpu
