#include "jit/support/machine_memory.hpp"

#include "jit/support/cgroup.hpp"
#include "jit/support/system_text.hpp"

namespace ingot {

dim_t machine_memory() {
  const dim_t bytes = dim_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return std::min(bytes, cgroup_memory().value_or(bytes));
}

dim_t available_memory() {
  const std::string lines = text_of("/proc/meminfo");
  const dim_t kibibytes =
      leading_number(after("MemAvailable:", lines)) + leading_number(after("SwapFree:", lines));
  return kibibytes > 0 ? kibibytes * 1024 : machine_memory();
}

}  // namespace ingot
