#include "jit/opencl/device.hpp"

#include <fmt/core.h>

#include "ingot/error.hpp"
#include "jit/opencl/launch.hpp"
#include "jit/opencl/probe.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl {

void refuse_forked(std::string_view who) {
  throw ResourceError(fmt::format(
      "{}: OpenCL cannot be used after fork, since the parent process had started it; use the CPU "
      "in the child, or fork before the first use of a device",
      who));
}

OpenDevice::OpenDevice(const Hardware& hardware, const Host& host)
    : queue_(hardware, host), pool_(queue_), limits_(hardware.info.limits) {
  const std::string found = probe(*this, limits_.f64);
  const std::string& admitted = hardware.info.reason;
  inexact_reason_ = admitted + (admitted.empty() || found.empty() ? "" : "; ") + found;
}

void OpenDevice::refuse_after_fork() const {
  if (queue_.forked()) refuse_forked(queue_.hardware().label);
}

DeviceLimits OpenDevice::limits() const {
  refuse_after_fork();
  const std::lock_guard lock(limits_mutex_);
  return limits_;
}

void OpenDevice::set_limits(const DeviceLimits& limits) {
  refuse_after_fork();
  pool_.drain();
  const std::lock_guard lock(limits_mutex_);
  limits_ = lowered(queue_.hardware().info.limits, limits);
}

DeviceInfo OpenDevice::info() const {
  DeviceInfo info = queue_.hardware().info;
  info.limits = limits();
  info.exact = inexact_reason_.empty();
  info.reason = inexact_reason_;
  return info;
}

std::shared_ptr<jit::Memory> OpenDevice::allocate(dim_t bytes) {
  return std::make_shared<DeviceMemory>(pool_, bytes, limits());
}

dim_t OpenDevice::capacity() const { return limits().memory_bytes; }

void OpenDevice::upload(std::span<const std::byte> from, const jit::Memory& to) {
  refuse_after_fork();
  on_device(to).each_part(0, std::ssize(from), [&](cl_mem piece, dim_t, dim_t done, dim_t bytes) {
    queue_.write(from.subspan(as_size(done), as_size(bytes)), piece);
  });
}

void OpenDevice::download(const jit::Memory& from, std::span<std::byte> to) {
  refuse_after_fork();
  on_device(from).each_part(0, std::ssize(to), [&](cl_mem piece, dim_t, dim_t done, dim_t bytes) {
    queue_.read(piece, to.subspan(as_size(done), as_size(bytes)));
  });
}

std::unique_ptr<jit::Launch> OpenDevice::prepare(std::shared_ptr<const jit::Kernel> kernel,
                                                 const jit::Geometry& geometry) {
  return make_launch(*this, std::move(kernel), geometry);
}

void OpenDevice::wait() {
  refuse_after_fork();
  queue_.finish();
}

}  // namespace ingot::opencl
