// The members of a zip file, as libzip finds them.
#pragma once

#include "runtime/io/modules/npz/module.hpp"

namespace ingot::io::npz {

/// See Module::entries.
std::vector<Entry> read_entries(const ReadAt& read, dim_t file_bytes);

}  // namespace ingot::io::npz
