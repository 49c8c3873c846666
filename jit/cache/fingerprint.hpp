// What compiled code depends on besides its IR.
#pragma once

#include <optional>
#include <string>

namespace ingot::cache {

/// The processor's model and the features that the system lets programs use, as bytes.
std::string processor_fingerprint();

/// The path, size and modification time of a file too large to read, as three lines.
std::string file_fingerprint(const std::string& path);

/// What follows the `file_fingerprint` at the start of a cache entry, if anything does and that
/// file is still there and the same.
std::optional<std::string> after_fingerprint(const std::string& entry);

/// The variables that can make the dynamic loader choose other files.
std::string loader_fingerprint();

}  // namespace ingot::cache
