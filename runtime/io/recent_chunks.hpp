// A loop over the rows of a compressed array makes a pass for each, and all want the same chunks.
#pragma once

#include <memory>

#include "runtime/storage/chunks.hpp"

namespace ingot::io {

/// The same chunks, of which one that is soon decoded a second time is kept for later passes. All
/// such sources share a few MiB, outside the memory limit.
std::shared_ptr<storage::ChunkSource> keeping_recent(std::shared_ptr<storage::ChunkSource> source);

}  // namespace ingot::io
