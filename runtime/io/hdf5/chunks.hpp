// The chunks of an HDF5 dataset.
#pragma once

#include "runtime/io/hdf5/server.hpp"
#include "runtime/storage/chunks.hpp"

namespace ingot::io::hdf5 {

/// For a dataset with elements, whose layout is `chunked` or `converted`. Throws FileProblem.
std::shared_ptr<storage::ChunkSource> chunk_source(const ServedFile& file, std::string name,
                                                   Dataset dataset, std::string label);

}  // namespace ingot::io::hdf5
