#include "jit/support/machine_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace ingot {

dim_t machine_memory() {
  dim_t bytes = dim_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  // Each line is "id:controllers:path"; version 2 names no controllers. Ancestors bind too.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    auto group = std::filesystem::path(line.substr(line.find(":/") + 1)).relative_path();
    for (;; group = group.parent_path()) {
      std::ifstream file(root / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (dim_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
      if (group.empty()) break;
    }
  }
  return bytes;
}

dim_t available_memory() {
  std::ifstream lines("/proc/meminfo");
  dim_t kibibytes = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("MemAvailable:") || line.starts_with("SwapFree:")) {
      kibibytes += std::stoll(line.substr(line.find(':') + 1));
    }
  }
  return kibibytes > 0 ? kibibytes * 1024 : machine_memory();
}

}  // namespace ingot
