// What a new file takes over from the one that it replaces.
#pragma once

#include <sys/stat.h>

#include <filesystem>

namespace ingot::io {

/// Gives `to`, a new file that only its owner can open, the permissions and access control list of
/// `from`, and its owner, group and extended attributes as far as the process may. Throws
/// FileProblem rather than lose the list.
void copy_attributes(const std::filesystem::path& from, const struct stat& status, int to);

}  // namespace ingot::io
