#include "jit/support/machine_memory.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <string_view>

#include "jit/support/integers.hpp"

namespace ingot {
namespace {

// The first page of a file of the kernel's, or nothing. Every program comes here, and a first
// stream is slow to set up.
std::string text_of(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::array<char, 4096> text;
  const dim_t count = read(file, text.data(), text.size());
  close(file);
  return {text.data(), as_size(std::max<dim_t>(count, 0))};
}

dim_t leading_number(std::string_view text, dim_t fallback) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  std::from_chars(text.begin(), text.end(), fallback);
  return fallback;
}

// The rest of the first line that holds `label`, or nothing.
std::string_view after(std::string_view label, std::string_view text) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + label.size());
  return text.substr(0, text.find('\n'));
}

// The limits of a group's ancestors bind it too.
dim_t group_limit(const char* root, std::string_view group, const char* file, dim_t bytes) {
  if (!group.starts_with('/')) return bytes;
  for (;; group = group.substr(0, group.rfind('/'))) {
    const std::string path = std::string(root).append(group).append(file);
    bytes = std::min(bytes, leading_number(text_of(path), bytes));
    if (group.size() <= 1) return bytes;
  }
}

}  // namespace

dim_t machine_memory() {
  const dim_t bytes = dim_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  // Each line is "id:controllers:path". Version 2 names no controllers, and has only those that
  // version 1 does not.
  const std::string groups = text_of("/proc/self/cgroup").insert(0, 1, '\n');
  if (const std::string_view group = after(":memory:", groups); !group.empty()) {
    return group_limit("/sys/fs/cgroup/memory", group, "/memory.limit_in_bytes", bytes);
  }
  return group_limit("/sys/fs/cgroup", after("\n0::", groups), "/memory.max", bytes);
}

dim_t available_memory() {
  const std::string lines = text_of("/proc/meminfo");
  const dim_t kibibytes = leading_number(after("MemAvailable:", lines), 0) +
                          leading_number(after("SwapFree:", lines), 0);
  return kibibytes > 0 ? kibibytes * 1024 : machine_memory();
}

}  // namespace ingot
