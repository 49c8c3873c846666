// The records around the members of a zip file, after PKWARE's APPNOTE.TXT. libzip cannot write
// them for Ingot: it asks for a member's bytes, while an evaluation delivers them, on many ranks.
//
// Sizes and offsets always take the 64-bit form, so no record's length depends on them.
#pragma once

#include <span>
#include <string>

#include "runtime/io/modules/npz/module.hpp"

namespace ingot::io::npz {

/// `has_trailer` says that the sizes and the CRC follow the member, since they are not yet known.
std::string local_header(const Entry& entry, bool has_trailer);
std::string trailer(const Entry& entry);
/// What ends the file, from byte `start` on.
std::string directory(std::span<const Entry> entries, bool have_trailers, dim_t start);

}  // namespace ingot::io::npz
