// The file driver through which libhdf5 does all its input and output. It ignores every name, so
// that nothing leads to another file, and takes no locks.
#pragma once

#include "runtime/io/hdf5/messages.hpp"
#include "runtime/io/modules/hdf5_server/library.hpp"

namespace ingot::io::hdf5 {

/// Each keeps a duplicate of the descriptor.
Handle open_file(int descriptor);
Handle create_file(int descriptor);

/// Where the chunk at this corner is, which must have been written. libhdf5 1.10 has a function for
/// that, but it walks the whole index for each chunk.
ChunkPlace place_of_chunk(hid_t dataset, const hsize_t* corner);

/// The cause, if the system has failed a read or a write since the last call.
std::string take_system_failure();

}  // namespace ingot::io::hdf5
