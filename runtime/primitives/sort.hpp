// Sorts along the last axis, and the first few elements of one.
#pragma once

#include "ingot/array.hpp"
#include "runtime/primitives/tiled_kernel.hpp"

namespace ingot::primitives {

Array sorted(const Array& a, bool descending);
/// `positions` has the shape of `a`, and numbers the elements of each line.
Array sorted_positions(const Array& a, const Array& positions, bool descending);
/// The values, of 8 or 16 bytes each, in the ascending order of i64 keys of the same shape.
Array sorted_by(const Array& keys, const Array& values);

/// A record is two adjacent i64: the bits of an element as it is stored, and its position.
inline constexpr dim_t record_words = 2;

/// The records of the first `k` elements of each sorted line.
Array best_records(const Array& a, const Array& positions, dim_t k, bool descending);

/// For the kernel of that: new memory for `count` records of each line. The first of every line
/// come first.
BufferView allocate_records(TiledKernel& kernel, const Box& lines, dim_t count);
/// The same records without the first `count` of each line.
BufferView records_after(BufferView records, dim_t count);
/// Writes the best records of the box, which may have any run of the inner axis: k, or as many as
/// it has.
void find_best(TiledKernel& kernel, const Box& box, const BufferView& best);
/// Writes the best of `count` records of each line. Of equal ones the earlier wins.
void merge_best(TiledKernel& kernel, const Box& lines, const BufferView& records, dim_t count,
                const BufferView& best);

}  // namespace ingot::primitives
