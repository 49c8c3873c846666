// A reduction of one block as IR whose states never leave the registers.
#pragma once

#include <functional>

#include "jit/ir/builder.hpp"
#include "jit/kernel/reducer.hpp"

namespace ingot::cpu {

/// The block has `rounds` times `lanes` elements, and `rest` more.
struct WholeBlock {
  /// The feeds of an element: that of a lane in a round, which is missing if there are none. It is
  /// also told whether this is the element's first reading.
  std::function<ir::Values(ir::Value round, dim_t lane, bool is_first)> feeds;
  dim_t rest;
  ir::Value rounds{};
  /// Fewer only if the reducer takes any order.
  dim_t lanes = jit::block_lanes;
};

/// The reducer's results.
ir::Values reduce_block(ir::Builder& b, const jit::Reducer& reducer, const WholeBlock& block);

}  // namespace ingot::cpu
