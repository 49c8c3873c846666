// A reduction or scan as pure IR functions, and the fixed order in which every device calls them.
//
// Reduction. Elements are taken in row-major order in blocks of `block_length`; element i of a
// block goes to lane i mod `block_lanes`. Each pass over a block starts every lane, updates it with
// its elements in order, merges lane j with j + 8, then j + 4, j + 2 and j + 1, and concludes. The
// first pass has an empty context, each conclusion is the next pass's context, and the last one is
// the block's summary. Summaries merge with their neighbours, level by level, and an odd one moves
// up unchanged. Merging in a lane that has no elements changes no result, so it may be left out.
// A block may be read several times, so a reduction's stores never overwrite its inputs.
//
// Contraction. The blocks and their tree are a reduction's, and there is one pass. Its state is one
// value of the feeds' type, whose start has no bit set. A block is cut into chains of
// `chain_length` consecutive elements. Each is updated in order from the start, and the chains are
// merged in order into a state that also begins as the start. That is concluded. `update` ignores
// the position, and changes no result if both feeds are 0. If they are pairs, it matters which is
// the first. `conclude` ignores the position and the length, and a summary holds no pair.
//
// Scan. There is one pass, without `conclude`, and its state is the summary. The axis is cut into
// segments of `segment_length`, each folded from `start` in order, and the totals form the same
// tree. The root's carry is `start`; a left child inherits its parent's carry, and a right child
// gets merge(parent's carry, left child's total). Each segment is then folded again from its
// carry, and `finish` of the state after an element is that element's result.
#pragma once

#include <optional>
#include <vector>

#include "jit/ir/program.hpp"

namespace ingot::jit {

inline constexpr dim_t block_length = 1024;
inline constexpr dim_t block_lanes = 16;
inline constexpr dim_t chain_length = 64;
inline constexpr dim_t segment_length = 64;

/// No state, context, summary or feed holds a mask, so that all of them can be stored.
struct Pass {
  ir::Program start;   // () -> state
  ir::Program update;  // (state, context, feeds, i32 position in the block) -> state
  ir::Program merge;   // (state, state of a higher lane) -> state
  /// May read scalars.
  ir::Program conclude;  // (state, context, i64 block's first position, i32 its length) -> context
};

/// One more pass, for the rare blocks whose summary overflowed.
struct Retry {
  /// Real fields of the summary. A block needs the retry if one of them is not finite.
  std::vector<std::size_t> watched;
  /// Has an empty context.
  Pass pass;
  /// Changes nothing for a block that needs no retry, so that its neighbours may take one too.
  ir::Program repair;  // (summary, the pass's conclusion) -> summary
};

/// An i32 field of a summary, and a value of it.
struct Verdict {
  std::size_t field;
  std::int32_t value;
};

/// Says that the first least or greatest feed, or else the first NaN, is all that a reduction
/// needs: a block of that one element, at its position, has the summary of the whole.
struct Selection {
  DType dtype;
  bool is_greatest;
  bool needs_position;
};

struct Reducer {
  std::vector<Pass> passes;
  std::optional<Retry> retry;
  ir::Program merge;   // (summary, the following summary) -> summary
  ir::Program finish;  // (summary, i64 number of elements) -> one value per output; reads scalars
  /// If there are any, and a summary holds them all, then merging a following summary into it
  /// changes nothing. So a device may leave out the elements that follow.
  std::vector<Verdict> verdicts;
  /// Whether every order and grouping of the elements gives the same results, as where nothing is
  /// rounded. A device may then deal the elements to its blocks or segments as it likes.
  bool takes_any_order = false;
  std::optional<Selection> selection;
};

}  // namespace ingot::jit
