#include "jit/cache/fingerprint.hpp"

#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "jit/support/setting.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace ingot::cache {

std::string processor_fingerprint() {
  std::string text = fmt::format("{:x} {:x}", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
#ifdef __x86_64__
  // Vendor; model and features; more features; and the vector state that the system saves.
  for (const auto& [leaf, subleaf] :
       {std::pair{0U, 0U}, {1U, 0U}, {7U, 0U}, {7U, 1U}, {0x80000001U, 0U}, {13U, 0U}}) {
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    __get_cpuid_count(leaf, subleaf, &a, &b, &c, &d);
    if (leaf == 1) b = 0;  // the number of the core that happens to ask
    text += fmt::format(" {:x} {:x} {:x} {:x}", a, b, c, d);
  }
#endif
  return text;
}

std::string file_fingerprint(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return fmt::format("{}\n{}\n{}.{}\n", path, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

std::optional<std::string> after_fingerprint(const std::string& entry) {
  const std::string path = entry.substr(0, std::min(entry.find('\n'), entry.find('\0')));
  const std::string current = file_fingerprint(path);
  if (!entry.starts_with(current) || entry == current || access(path.c_str(), F_OK) != 0)
    return std::nullopt;
  return entry.substr(current.size());
}

std::string loader_fingerprint() {
  return fmt::format("\n{}\n{}\n", environment_value("LD_LIBRARY_PATH"),
                     environment_value("LD_PRELOAD"));
}

}  // namespace ingot::cache
