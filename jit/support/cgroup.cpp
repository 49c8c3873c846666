#include "jit/support/cgroup.hpp"

#include "jit/support/system_text.hpp"

namespace ingot {
namespace {

// The process's group in the hierarchy that has some controller.
struct Group {
  bool is_version_1 = false;
  std::string root = "/sys/fs/cgroup";
  std::string path;
};

// Each line is "id:controllers:path". Version 2 names no controllers, and has only those that
// version 1 does not.
Group group_for(const std::string& controller) {
  const std::string text = text_of("/proc/self/cgroup");
  Group group;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = after(":", rest);
    const std::string controllers = ',' + std::string(line.substr(0, line.find(':'))) + ',';
    if (controllers.find(',' + controller + ',') != std::string::npos)
      return {true, group.root + '/' + controller, std::string(after(":", line))};
    if (rest.starts_with("0::")) group.path = after(":", line);
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  }
  return group;
}

// Files say "max" or -1 where there is no limit, or are missing.
void lower(std::optional<dim_t>& limit, dim_t to) {
  if (to > 0) limit = std::min(limit.value_or(to), to);
}

// Calls `visit` with the folder of the group, and of each of its ancestors.
template <class Visit>
void climb(const Group& group, Visit visit) {
  if (!group.path.starts_with('/')) return;
  for (std::string_view path = group.path;; path = path.substr(0, path.rfind('/'))) {
    visit(std::string(group.root).append(path));
    if (path.size() <= 1) return;
  }
}

}  // namespace

std::optional<dim_t> cgroup_memory() {
  const Group group = group_for("memory");
  std::optional<dim_t> bytes;
  climb(group, [&](const std::string& folder) {
    const auto obey = [&](const char* file) {
      lower(bytes, leading_number(text_of(folder + file)));
    };
    if (group.is_version_1) {
      obey("/memory.limit_in_bytes");
    } else {
      obey("/memory.max");
      obey("/memory.high");
    }
  });
  return bytes;
}

std::optional<dim_t> cgroup_cores() {
  const Group group = group_for("cpu");
  std::optional<dim_t> cores;
  climb(group, [&](const std::string& folder) {
    // Version 2 has the quota and the period on one line.
    const std::string line =
        text_of(folder + (group.is_version_1 ? "/cpu.cfs_quota_us" : "/cpu.max"));
    const dim_t quota = leading_number(line);
    if (quota <= 0) return;
    const dim_t period = group.is_version_1 ? leading_number(text_of(folder + "/cpu.cfs_period_us"))
                                            : leading_number(after(" ", line));
    if (period > 0) lower(cores, ceil_div(quota, period));
  });
  return cores;
}

}  // namespace ingot
