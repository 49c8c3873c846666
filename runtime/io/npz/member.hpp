// The arrays inside a .npz file, which is a zip archive of .npy files.
#pragma once

#include <mutex>

#include "runtime/io/modules/npz/module.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/storage/buffer.hpp"

namespace ingot::io::npz {

/// Loads it on first use.
const Module& module();

/// Guards what the readers of any member remember, and is never held during a read. It is one for
/// all, so that a forked child never inherits it locked.
std::mutex& members_mutex();

/// An entry that holds exactly a header and its elements.
struct Member {
  std::shared_ptr<const InputFile> file;
  Entry entry;
  NpyHeader header;
  /// With which its errors begin.
  std::string label;

  dim_t header_bytes() const { return entry.bytes - data_bytes(header); }
};

/// Reads the entry's bytes as they are in the file. It refers to its arguments.
ReadAt stored_bytes_of(const InputFile& file, const Entry& entry);

/// Throws FileProblem unless this is the entry's CRC-32.
void check_crc(const Entry& entry, std::uint32_t crc);

/// Reads where it is asked to. Once it has read as much as the member has, it checks the CRC.
std::shared_ptr<storage::Source> stored_source(Member member);

/// For a member with elements and axes. The CRC is checked with the last chunk.
std::shared_ptr<storage::ChunkSource> deflated_source(Member member);

}  // namespace ingot::io::npz
