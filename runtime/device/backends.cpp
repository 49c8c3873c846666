#include "runtime/device/backends.hpp"

#include <fmt/core.h>

#include "ingot/settings.hpp"
#include "jit/opencl/module.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/module.hpp"
#include "jit/support/stack.hpp"
#include "runtime/device/cpu_backend.hpp"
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

// Throws if the module, or the OpenCL loader that it links, is missing.
opencl::Module& opencl_module() {
  static opencl::Module* const module = reinterpret_cast<opencl::Entry*>(load_module("opencl"))(
      {dump_if_asked, record_compilation, memory::account, fork_generation, run_driver});
  return *module;
}

opencl::Backend& open(Device device) {
  opencl::Module* module = nullptr;
  try {
    module = &opencl_module();
  } catch (const ResourceError& error) {
    throw ResourceError(fmt::format("opencl:{}: {}", device.number(), error.what()));
  }
  return module->open(device.number());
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
    throw ResourceError(fmt::format(
        "opencl:{} ({}): its results would differ from the CPU's: {}. To use it all the same, set "
        "INGOT_ALLOW_INEXACT=1 or call set_allow_inexact(true)",
        device.number(), backend.info().name, backend.inexact_reason()));
  }
  return backend;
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
