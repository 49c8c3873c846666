// The OpenCL C functions of a merge sort. An *entry* is a key and then its position, so no two are
// equal, and any correct order is the stable one.
#pragma once

#include "jit/opencl/source/text.hpp"

namespace ingot::opencl::sorting {

/// The entries of one work-item.
inline constexpr dim_t item_entries = 8;

/// Defines, for entries of one word or of two:
/// - the type `entry`, `make_entry(key, position)`, `position_of(entry)`, and `PADDING`, which
///   follows every entry;
/// - `CELL(i)`, the place of a tile's entry i in local memory;
/// - `sort_own(own)`, for a work-item's entries;
/// - `merge_own(own, tile, a, b, end, skipped)`, which merges the runs [a, b) and [b, end) of a
///   tile, and gives the entries that follow the first `skipped`;
/// - `split_global(a, a_count, b, b_count, taken)`: how many of a merge's first entries come from
/// a.
void write_functions(Text& text, dim_t words);

/// The cells of a tile of so many entries.
constexpr dim_t cells_for(dim_t entries) { return entries + entries / item_entries; }

}  // namespace ingot::opencl::sorting
