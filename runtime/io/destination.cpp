#include "runtime/io/destination.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <charconv>

namespace ingot::io {
namespace {

namespace fs = std::filesystem;

// An entry of /proc/PID/fd or /proc/PID/task/TID/fd looks like a link, but stands for an open file,
// which may have another name by now, or none.
void note_descriptor(Destination& destination) {
  std::error_code missing;
  const fs::path folder = fs::canonical(destination.path.parent_path() / ".", missing);
  struct statfs system{};
  destination.is_descriptor = folder.filename() == "fd" && statfs(folder.c_str(), &system) == 0 &&
                              system.f_type == PROC_SUPER_MAGIC;
  if (!destination.is_descriptor) return;
  const fs::path thread = folder.parent_path().filename();
  if (!fs::exists("/proc/self/task" / thread, missing)) return;
  const std::string name = destination.path.filename();
  int number = 0;
  if (std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc{})
    destination.own_descriptor = number;
}

// Unlike `canonical`, this also finds where a link to a file that does not exist leads.
void follow_links(Destination& destination) {
  constexpr int most_links = 40;
  for (int links = 0; links <= most_links; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(destination.path, not_a_link);
    if (not_a_link) return;
    note_descriptor(destination);
    if (destination.is_descriptor) return;
    destination.path = destination.path.parent_path() / next;
  }
  fail("write to it", ELOOP);
}

}  // namespace

Destination find_destination(const fs::path& path) {
  Destination destination{path};
  if (struct stat status{}; stat(path.c_str(), &status) == 0) {
    refuse_folder(status.st_mode);
    destination.status = status;
  } else if (errno != ENOENT || path.empty()) {
    fail("write to it");
  }
  follow_links(destination);
  if (!destination.status) {
    note_descriptor(destination);
    if (destination.is_descriptor) fail("write to it", EBADF);
  }
  return destination;
}

}  // namespace ingot::io
