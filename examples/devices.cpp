// Lists the devices and what each can do, and runs one sum on each that may be used.
#include <fmt/core.h>

#include <ingot/ingot.hpp>
#include <sstream>

namespace ig = ingot;

namespace {

double gibibytes(ig::dim_t bytes) { return static_cast<double>(bytes) / (1 << 30); }

bool describe(const ig::DeviceInfo& info) {
  std::ostringstream device;
  device << info.device;
  fmt::print("{}  {}\n", device.str(), info.name);
  if (!info.driver.empty()) fmt::print("  driver     {}\n", info.driver);
  if (!info.usable) {
    fmt::print("  unusable   {}\n", info.reason);
    return true;
  }
  const ig::DeviceLimits& limits = info.limits;
  fmt::print("  memory     {:.1f} GiB\n", gibibytes(limits.memory_bytes));
  if (!info.device.is_cpu()) {
    fmt::print("  limits     {:.1f} GiB a buffer, {} bytes of arguments, {} elements a launch\n",
               gibibytes(limits.buffer_bytes), limits.argument_bytes, limits.launch_elements);
  }
  fmt::print("  f64        {}\n", limits.f64 ? "yes" : "no");
  fmt::print("  results    {}\n", info.exact ? "exact" : "inexact: " + info.reason);
  if (!info.exact && !ig::allow_inexact()) return true;

  const ig::DeviceScope scope(info.device);
  const auto total = ig::sum(ig::arange(100'000)).item<ig::dim_t>();
  fmt::print("  0 + 1 + ... + 99999 = {}, by {}\n", total, ig::history().back().executor);
  return total == 4'999'950'000;
}

}  // namespace

int main() {
  try {
    bool all_right = true;
    for (const ig::DeviceInfo& info : ig::devices()) all_right = describe(info) && all_right;
    return all_right ? 0 : 1;
  } catch (const ig::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
