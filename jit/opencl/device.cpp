#include "jit/opencl/device.hpp"

#include <fmt/core.h>

#include "ingot/error.hpp"
#include "jit/opencl/launch.hpp"
#include "jit/opencl/probe/probe.hpp"
#include "jit/support/bytes_text.hpp"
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
  // The probe's many operands lie in one array, and so need few arguments.
  set_limits({.argument_bytes = 256});
  inexact_reason_ = probe(*this, limits_.f64);
  set_limits({});
  pool_.start_recording();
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
  if (std::string loss = queue_.events().loss(); !loss.empty()) {
    info.usable = info.exact = false;
    info.reason = std::move(loss);
  }
  return info;
}

std::shared_ptr<jit::Memory> OpenDevice::allocate(dim_t bytes) {
  return std::make_shared<DeviceMemory>(pool_, bytes, limits());
}

cl_context OpenDevice::context() const {
  refuse_after_fork();
  return queue_.context();
}

cl_command_queue OpenDevice::command_queue() const {
  refuse_after_fork();
  return queue_.handle();
}

std::shared_ptr<jit::Memory> OpenDevice::wrap(cl_mem buffer, dim_t bytes) {
  cl_context own = context();
  const auto property = [&]<class Value>(cl_mem_info name, Value value) {
    if (clGetMemObjectInfo(buffer, name, sizeof(Value), static_cast<void*>(&value), nullptr) !=
        CL_SUCCESS)
      throw UsageError("borrow_buffer: expected a valid cl_mem");
    return value;
  };
  if (property(CL_MEM_CONTEXT, cl_context{}) != own ||
      property(CL_MEM_TYPE, cl_mem_object_type{}) != CL_MEM_OBJECT_BUFFER) {
    throw UsageError("borrow_buffer: expected a buffer that was made in opencl_context(device)");
  }
  if ((property(CL_MEM_FLAGS, cl_mem_flags{}) &
       (CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) != 0) {
    throw UsageError(
        "borrow_buffer: expected a buffer that kernels and the host may read, got a write-only or "
        "hidden one");
  }
  if (const std::size_t size = property(CL_MEM_SIZE, std::size_t{}); size < as_size(bytes)) {
    throw UsageError(
        fmt::format("borrow_buffer: expected a buffer of {} bytes, got {}", bytes, size));
  }
  clRetainMemObject(buffer);
  return std::make_shared<DeviceMemory>(pool_, DeviceBuffer{Owned<cl_mem>(buffer), bytes});
}

cl_mem OpenDevice::buffer_of(const jit::Memory& memory) const {
  const DeviceMemory& array = on_device(memory);
  if (array.pieces() > 1) {
    throw ResourceError(
        fmt::format("lend_buffer: an array of {} takes {} buffers on {}; lend copies of its slices",
                    bytes_text(array.bytes()), array.pieces(), queue_.hardware().label));
  }
  return array.piece(0);
}

dim_t OpenDevice::capacity() const { return limits().memory_bytes; }

void OpenDevice::upload(std::span<const std::byte> from, const jit::Memory& to) {
  refuse_after_fork();
  on_device(to).each_part(0, std::ssize(from), [&](cl_mem piece, dim_t, dim_t done, dim_t bytes) {
    pool_.with_room_for("an array from the host", [&](Queue& queue) {
      return queue.try_write(from.subspan(as_size(done), as_size(bytes)), piece);
    });
  });
}

void OpenDevice::download(const jit::Memory& from, std::span<std::byte> to) {
  refuse_after_fork();
  on_device(from).each_part(0, std::ssize(to), [&](cl_mem piece, dim_t, dim_t done, dim_t bytes) {
    pool_.with_room_for("a copy to the host", [&](Queue& queue) {
      return queue.try_read(piece, to.subspan(as_size(done), as_size(bytes)));
    });
  });
}

std::unique_ptr<jit::Launch> OpenDevice::prepare(const std::shared_ptr<const jit::Kernel>& kernel,
                                                 const jit::Geometry& geometry) {
  return make_launch(*this, kernel, geometry);
}

void OpenDevice::wait() {
  refuse_after_fork();
  queue_.finish();
}

}  // namespace ingot::opencl
