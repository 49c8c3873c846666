// The chunks of a Zarr array.
#pragma once

#include <memory>

#include "runtime/io/zarr/folder.hpp"
#include "runtime/storage/chunks.hpp"

namespace ingot::zarr {

/// With the axes in the order in which chunks store them, and one axis if the array has none.
storage::ChunkGrid stored_grid(const Metadata& metadata);

/// Its grid is that one. `description` names the file that the metadata came from.
std::shared_ptr<storage::ChunkSource> source_of(const io::Descriptor& folder,
                                                const char* description, Metadata metadata,
                                                std::string label);

}  // namespace ingot::zarr
