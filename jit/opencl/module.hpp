// What the OpenCL module and the library that loads it know of each other.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingot/device.hpp"
#include "jit/kernel/backend.hpp"

struct _cl_context;
struct _cl_command_queue;
struct _cl_mem;

namespace ingot::opencl {

/// The library's state, which the module cannot link to.
struct Host {
  void (*dump)(std::string_view kernel, std::string_view extension, std::string_view text);
  void (*record_compilation)(std::string_view executor, std::string_view kernel, double seconds);
  /// Arrays took this many more bytes, or fewer if negative.
  void (*record_memory)(dim_t bytes);
  int (*fork_generation)();
  /// Gives a call in which a driver starts up or compiles a large stack and the default modes.
  void (*run_driver)(const std::function<void()>& work);

  /// The disk cache. Every failure is a miss, and `value` is called only if the cache is on.
  std::optional<std::string> (*find_cached)(std::string_view key);
  void (*store_cached)(std::string_view key, const std::function<std::string()>& value);
  void (*record_cache_hit)(std::string_view kernel);

  bool (*device_timing)();
  /// A command of this thread has just ended, and took the device so long.
  void (*record_device_time)(double seconds);
};

class Backend : public jit::Backend {
 public:
  /// The findings of the probe, and the limits in force.
  virtual DeviceInfo info() const = 0;
  /// Why results here may differ from the CPU's; empty if they do not.
  virtual const std::string& inexact_reason() const = 0;
  virtual void set_limits(const DeviceLimits& limits) = 0;

  virtual _cl_context* context() const = 0;
  virtual _cl_command_queue* command_queue() const = 0;
  /// The first bytes of a caller's buffer. Throws `UsageError` if kernels here cannot read those.
  virtual std::shared_ptr<jit::Memory> wrap(_cl_mem* buffer, dim_t bytes) = 0;
  /// Throws `ResourceError` if the memory is several buffers.
  virtual _cl_mem* buffer_of(const jit::Memory& memory) const = 0;
};

/// Lives as long as the process. Any threads may use it at once.
class Module {
 public:
  virtual ~Module() = default;

  /// The devices of all platforms together.
  virtual int count() const = 0;
  /// What the driver says of a device, whether or not it can be opened.
  virtual DeviceInfo describe(int number) const = 0;
  /// The devices that are GPUs, the most promising first.
  virtual std::vector<int> gpus() const = 0;
  /// A sentence for each installed driver that gives no device, with its name and the cause.
  virtual std::vector<std::string> idle_drivers() const = 0;
  /// Opens and probes a device on first use. Throws `ResourceError`.
  virtual Backend& open(int number) = 0;
};

/// The type of the module's one symbol.
using Entry = Module*(const Host& host);

}  // namespace ingot::opencl
