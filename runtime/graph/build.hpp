// The few kinds of node that every public function is composed from. These check nothing but sizes
// and devices: callers validate their arguments, and name themselves in errors.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "ingot/array.hpp"
#include "jit/kernel/backend.hpp"
#include "runtime/graph/operation.hpp"
#include "runtime/graph/strided.hpp"

namespace ingot::graph {

/// The row-major elements of `memory`. Ingot never writes to `borrowed` memory.
Array stored(std::shared_ptr<jit::Memory> memory, const Shape& shape, DType dtype, Device device,
             bool borrowed = false);

/// The row-major elements of a `stream::Source`, which are read when they are needed.
Array streamed(std::shared_ptr<jit::Memory> source, const Shape& shape, DType dtype, Device device);
/// Whether evaluating it may read a source.
bool reads_source(const Array& a);

/// The same values in a new node, whose evaluation leaves `a` as it is.
Array copy_of(const Array& a);

/// `value` converted to `dtype` everywhere. It is a kernel argument, so new values compile nothing.
Array constant(Scalar value, const Shape& shape, DType dtype, Device device);

/// Each element's row-major position, as i64.
Array positions(const Shape& shape, Device device);

/// `operation` at each position. The operands, at most `max_operands` and but for a table, have one
/// shape.
Array elementwise(const Operation& operation, DType dtype, std::initializer_list<Array> operands);
Array elementwise(const Operation& operation, DType dtype, std::span<const Array> operands);

/// The elements of `base` at the row-major positions that `view` gives, all of them in range.
Array view(const Array& base, const Strided& view);

/// The elements of `base` at the row-major positions in the i64 array `at`, whose shape the result
/// has. Only those elements are computed. Positions out of range are clamped, to be safe.
Array gather(const Array& base, const Array& at);

/// Folds the axes whose bits are set in `axes`, which must span some elements, into `shape`.
/// The operands have one shape.
Array reduce(const Reduction& reduction, DType dtype, const Shape& shape, std::uint32_t axes,
             std::span<const Array> operands, std::uint64_t word = 0);

Array scan(const Reduction& reduction, DType dtype, dim_t axis, const Array& operand);

/// `base` with the distinct positions of `region` replaced by `value`, which has the region's shape
/// and the base's type. In place if nothing else holds the base, and a base that is `undefined`
/// costs nothing, so a chain of these assembles an array from pieces.
Array update(const Array& base, const Strided& region, const Array& value);

/// An `update` in a chain that assembles an array. Where that reads a source, its length does not
/// count as depth, since a cut would load every part so far.
Array fill_in(const Array& base, const Strided& region, const Array& value);

/// An array whose elements are never read, for `update` to fill completely.
Array undefined(const Shape& shape, DType dtype, Device device);

/// `base` with `values` (of its type) written at the row-major positions in the i64 array `at`, of
/// the same shape. The last duplicate wins. Positions out of range are clamped.
Array scatter(const Array& base, const Array& at, const Array& values);

/// `length` i64 totals. The operands are up to `max_operands / 2` pairs of i64 arrays of one shape,
/// (bin, amount); each amount is added to its bin. Bins out of range are clamped.
/// If one pair has floating amounts instead, its bins number the long accumulators, with the whole
/// window of that type, that the totals form.
Array bins(dim_t length, std::span<const Array> pairs);

/// The `count` elements of `values` where the boolean `keep`, of the same shape, is true.
Array compact(const Array& keep, const Array& values, dim_t count);

struct Entry;

/// A pending entry's node made again on `device`, with these operands and this word.
Array twin_of(const Entry& entry, std::uint64_t word, std::span<const Array> operands,
              Device device);

inline constexpr std::size_t max_operands = 8;

}  // namespace ingot::graph
