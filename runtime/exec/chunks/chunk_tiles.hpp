// Tiles that follow the chunks of what a dispatch reads and writes.
#pragma once

#include "runtime/exec/invocation.hpp"

namespace ingot::exec {

class TiledDispatch;
class TiledStage;

/// The dispatch with its kept axes cut where those of its streamed arrays end. A plan joins them,
/// and its tiles could then only be runs of whole rows.
plan::Dispatch with_axes_apart(plan::Dispatch dispatch, const TiledStage& stage);

/// The length of a first part of a kept axis that ends between chunks, near the middle.
std::optional<dim_t> length_to_edge(const TiledDispatch& tiled, const Box& box, std::size_t axis);

struct SharedChunks {
  double bytes = 0;
  /// At most those that the boxes take from them.
  double bytes_used = 0;
};

/// Those that both boxes touch.
SharedChunks shared_chunks(const TiledDispatch& tiled, const Box& first, const Box& second);

}  // namespace ingot::exec
