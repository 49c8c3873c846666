// A loop whose state stays in registers, as pure IR functions. They may read the kernel's scalars
// and tables, and get everything else as feeds. A feed may be a mask, but no part of the state is.
//
// `Pattern::recur`. A line's state is `start` of the feeds at its first position. Then each
// position in order takes one `step`, which also gives the kernel's stores there. The outputs are
// `finish` of the last state. Feeds that do not change along the line read inputs whose stride
// there is 0.
//
// `Pattern::iterate`. A position's state is `start` of its feeds. It takes a `step` while
// `condition` holds, at most `limit` times, which is at least once. Its stores are `finish` of the
// last state. A step may also be computed where the condition fails, and then dropped.
#pragma once

#include "jit/ir/program.hpp"

namespace ingot::jit {

struct Loop {
  ir::Program start;      // (feeds) -> state
  ir::Program step;       // (state, feeds) -> (state, a value for each store of `recur`)
  ir::Program condition;  // (state, feeds) -> mask; only for `iterate`
  ir::Program finish;     // `recur`: (state) -> outputs; `iterate`: (state, feeds) -> stores
  /// For `iterate`: the i64 scalar that holds the most steps.
  int limit = 0;

  std::vector<ir::Type> state_types() const { return start.result_types(); }
};

}  // namespace ingot::jit
