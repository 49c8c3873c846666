#include "runtime/ops/runs.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "ingot/operators.hpp"
#include "ingot/scan.hpp"
#include "ingot/select.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/support/integers.hpp"
#include "runtime/evaluator/storing.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/search.hpp"

namespace ingot::ops {
namespace {

using graph::Emission;
using ir::Type;
using ir::Value;

// Searching for so few positions takes less time than the launches that make a table.
constexpr dim_t few_positions = 1024;
// A table has at most 2 to this many entries for each run.
constexpr int entry_bits = 2;

// For short runs, an entry describes 32 positions. Its high half counts the runs that have begun by
// the last of them, and bit i of its low half says that one begins at position i + 1.
constexpr int word_bits = 5;
constexpr int word_length = 1 << word_bits;

// Of an i32.
Value count_bits(Value x) {
  const Value pairs = x - (shr_u(x, 1) & 0x55555555);
  const Value nibbles = (pairs & 0x33333333) + (shr_u(pairs, 2) & 0x33333333);
  return shr_u(((nibbles + shr_u(nibbles, 4)) & 0x0F0F0F0F) * 0x01010101, 24);
}

Value emit_run_number(const Emission& e) {
  const Value entry = e.builder().gather(e.table, ir::Storage::i64, shr_u(e[0], word_bits));
  const Value within = convert(e[0], Type::i32) & (word_length - 1);
  const Value later = count_bits(shr_u(convert(entry, Type::i32), within));
  return convert(convert(shr_u(entry, word_length), Type::i32) - later - 1, Type::i64);
}

constexpr graph::Operation run_number{
    .name = "run_number", .emit = emit_run_number, .cost = 20, .has_table = true};

// Runs of length 0 are not numbered.
Array numbers_by_marks(const Array& counts, const Array& ends, const Array& positions) {
  constexpr dim_t one_run = dim_t{1} << word_length;
  const Array starts = ends - counts;
  const Array mark = (1 << (starts & (word_length - 1))) >> 1;
  const std::array pair{starts >> word_bits, where(counts > 0, mark + one_run, 0)};
  const Array words = nodes::bins(ceil_div(positions.size(), word_length), pair);
  const Array table = cumsum(words & -one_run) | (words & (one_run - 1));
  return nodes::elementwise(run_number, i64, {positions, table});
}

// For long runs, an entry describes a block, and only blocks that meet over two runs are searched.
// It holds the first run's number, above a low part that carries where the second run begins.
// Making the table takes a search too, so blocks are at least the square root of the mean length.
Array numbers_by_blocks(const Array& ends, const Array& positions) {
  const auto length_bits =
      static_cast<int>(std::bit_width(as_size(positions.size() / ends.size())));
  const int shift = std::max(length_bits / 2, length_bits - entry_bits);
  const dim_t length = dim_t{1} << shift;
  const Array starts = graph::positions({ceil_div(positions.size(), length)}, ends.device())
                       << shift;
  const Array first = searchsorted(ends, starts, "right");
  const auto left_after = [&](const Array& run) {
    return maximum(starts + length - nodes::gather(ends, minimum(run, ends.size() - 1)), 0);
  };
  const Array table =
      where(left_after(first + 1) == 0, (first << shift) + left_after(first), -length);
  const Array entry = nodes::gather(table, positions >> shift);
  return search_unless_known(ends, positions, (entry + (positions & (length - 1))) >> shift);
}

}  // namespace

Array repeat_runs(const Array& a, dim_t axis, const Array& counts, dim_t total, dim_t used) {
  const auto at = [&](const Array& from, const Array& indices) {
    return take_unchecked("repeat", from, indices, axis);
  };
  const dim_t runs = counts.size();
  const Array ends = cumsum(counts);
  const Array positions = graph::positions({total}, a.device());
  const dim_t words = total / word_length;
  const auto has_room = [&] {
    // A table passes through three arrays of its size.
    const dim_t entries = std::min(words, runs << entry_bits);
    return !evaluator::too_large_to_store({3 * entries + 2 * runs}, i64, a.device());
  };
  if (total <= few_positions || runs > std::numeric_limits<std::int32_t>::max() || !has_room())
    return at(a, searchsorted(ends, positions, "right"));
  if (words > runs << entry_bits) return at(a, numbers_by_blocks(ends, positions));
  const Array numbers = numbers_by_marks(counts, ends, positions);
  if (used == runs) return at(a, numbers);
  const auto of_used = [&](const Array& values) {
    return nodes::compact(counts > 0, values, used);
  };
  return at(a.ndim() == 1 ? of_used(a) : at(a, of_used(graph::positions({runs}, a.device()))),
            numbers);
}

}  // namespace ingot::ops
