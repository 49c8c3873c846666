#include "runtime/device/backends.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ingot/settings.hpp"
#include "jit/cache/disk_cache.hpp"
#include "jit/cache/fingerprint.hpp"
#include "jit/opencl/module.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/module.hpp"
#include "jit/support/stack.hpp"
#include "runtime/device/cpu_backend.hpp"
#include "runtime/device/timing.hpp"
#include "runtime/memory/usage.hpp"

namespace ingot {
namespace {

void dump_if_asked(std::string_view kernel, std::string_view extension, std::string_view text) {
  if (!dump_dir().empty()) dump(kernel, extension, text);
}

// Drivers and their compilers are made for a main thread's 8 MiB of stack, and its usual modes.
void run_driver(const std::function<void()>& work) {
  const DefaultFloatMode mode;
  with_stack_room(std::size_t{4} << 20, work);
}

// A driver for CPUs compiles for the processor at hand, and the loader chooses its compiler.
std::string program_key(std::string_view key) {
  return fmt::format("opencl {}{}{}", cache::processor_fingerprint(), cache::loader_fingerprint(),
                     key);
}

std::optional<std::string> find_program(std::string_view key) {
  const std::string folder = cache_dir();
  return folder == "off" ? std::nullopt : cache::DiskCache(folder).find(program_key(key));
}

void store_program(std::string_view key, const std::function<std::string()>& value) {
  const std::string folder = cache_dir();
  if (folder == "off") return;
  if (const std::string image = value(); !image.empty())
    cache::DiskCache(folder).store(program_key(key), image);
}

// Throws if the module, or the OpenCL loader that it links, is missing.
opencl::Module& opencl_module() {
  static opencl::Module* const module = reinterpret_cast<opencl::Entry*>(load_module("opencl"))(
      {dump_if_asked, record_compilation, memory::account, fork_generation, run_driver,
       find_program, store_program, record_cache_hit, device_timing, record_device_time});
  return *module;
}

// The same, with an error that begins with `who()`.
template <class Who>
opencl::Module& opencl_module_for(Who who) try {
  return opencl_module();
} catch (const ResourceError& error) {
  throw ResourceError(fmt::format("{}: {}", who(), error.what()));
}

opencl::Backend& open(Device device) {
  return opencl_module_for([&] { return to_text(device); }).open(device.number());
}

DeviceInfo examine(opencl::Module& module, int number) {
  try {
    return module.open(number).info();
  } catch (const ResourceError& error) {
    DeviceInfo info = module.describe(number);
    info.usable = info.exact = false;
    info.reason = error.what();
    return info;
  }
}

std::string label_of(const DeviceInfo& info) {
  return fmt::format("{} ({}, {})", to_text(info.device), info.name, info.driver);
}

constexpr std::string_view consent_advice =
    "To use it all the same, set INGOT_ALLOW_INEXACT=1 or call set_allow_inexact(true)";

std::string why_passed_over(opencl::Module& module, int number, bool is_gpu) {
  if (!is_gpu) return label_of(module.describe(number)) + " is not a GPU";
  const DeviceInfo info = examine(module, number);
  if (info.usable)
    return fmt::format("{} is not exact: {}. {}", label_of(info), info.reason, consent_advice);
  const std::string label = label_of(info);
  return info.reason.starts_with(label) ? info.reason : label + ": " + info.reason;
}

void check_limit(std::string_view name, dim_t value, dim_t least) {
  if (value == 0 || value >= least) return;
  throw UsageError(fmt::format("set_device_limits: expected {} to be 0 or at least {}, got {}",
                               name, least, value));
}

}  // namespace

jit::Backend& backend_of(Device device) {
  if (device.is_cpu()) return cpu_backend();
  opencl::Backend& backend = open(device);
  if (!backend.inexact_reason().empty() && !allow_inexact()) {
    throw ResourceError(fmt::format("{}: its results would differ from the CPU's: {}. {}",
                                    label_of(backend.info()), backend.inexact_reason(),
                                    consent_advice));
  }
  return backend;
}

Device Device::gpu() {
  opencl::Module& module = opencl_module_for([] { return "gpu"; });
  const std::vector<int> gpus = module.gpus();
  std::optional<Device> inexact;
  for (const int number : gpus) {
    const DeviceInfo info = examine(module, number);
    if (info.exact) return info.device;
    if (info.usable && !inexact) inexact = info.device;
  }
  if (inexact && allow_inexact()) return *inexact;

  std::vector<std::string> reasons = module.idle_drivers();
  for (int number = 0; number < module.count(); ++number)
    reasons.push_back(why_passed_over(module, number, std::ranges::count(gpus, number) != 0));
  if (reasons.empty())
    reasons.emplace_back("no OpenCL driver is installed, or none finds a device");
  throw ResourceError(fmt::format("gpu: no GPU can be used:\n  {}", fmt::join(reasons, "\n  ")));
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> found{
      {.name = "host processor", .limits = {.memory_bytes = memory_limit()}}};
  opencl::Module* module = nullptr;
  try {
    module = &opencl_module();
  } catch (const ResourceError& error) {
    log_line(1, error.what());
    return found;
  }
  for (int number = 0; number < module->count(); ++number)
    found.push_back(examine(*module, number));
  return found;
}

void set_device_limits(Device device, const DeviceLimits& limits) {
  if (device.is_cpu()) throw UsageError("set_device_limits: expected an OpenCL device, got cpu");
  check_limit("memory_bytes", limits.memory_bytes, 1);
  check_limit("buffer_bytes", limits.buffer_bytes, 4096);
  check_limit("argument_bytes", limits.argument_bytes, 256);
  check_limit("launch_elements", limits.launch_elements, 1024);
  open(device).set_limits(limits);
}

}  // namespace ingot
