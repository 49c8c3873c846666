// What the path of a save leads to.
#pragma once

#include <sys/stat.h>

#include "runtime/io/file.hpp"

namespace ingot::io {

struct Destination {
  /// After symbolic links.
  std::filesystem::path path;
  /// Of what is there now, if anything.
  std::optional<struct stat> status;
  /// Whether the path stands for a descriptor of some process, as /dev/stdout does.
  bool is_descriptor = false;
  /// Its number, if the process is this one.
  std::optional<int> own_descriptor;

  /// Whether it is written to directly, since it cannot be replaced.
  bool is_stream() const { return is_descriptor || (status && !S_ISREG(status->st_mode)); }
};

/// Throws FileProblem for a folder, or a path that cannot be followed.
Destination find_destination(const std::filesystem::path& path);

}  // namespace ingot::io
