// One OpenCL device as the runtime's backend.
#pragma once

#include "jit/opencl/driver/memory.hpp"

namespace ingot::opencl {

class OpenDevice final : public Backend {
 public:
  /// Opens and probes it.
  OpenDevice(const Hardware& hardware, const Host& host);

  std::shared_ptr<jit::Memory> allocate(dim_t bytes) override;
  dim_t capacity() const override;
  dim_t used() const override { return pool_.live_bytes(); }
  void upload(std::span<const std::byte> from, const jit::Memory& to) override;
  void download(const jit::Memory& from, std::span<std::byte> to) override;
  std::unique_ptr<jit::Launch> prepare(const std::shared_ptr<const jit::Kernel>& kernel,
                                       const jit::Geometry& geometry) override;
  bool joins_rows() const override { return !limits().cpu_tuning; }
  void wait() override;

  DeviceInfo info() const override;
  const std::string& inexact_reason() const override { return inexact_reason_; }
  void set_limits(const DeviceLimits& limits) override;

  cl_context context() const override;
  cl_command_queue command_queue() const override;
  std::shared_ptr<jit::Memory> wrap(cl_mem buffer, dim_t bytes) override;
  cl_mem buffer_of(const jit::Memory& memory) const override;

  /// The limits in force. Throws `ResourceError` in a forked child.
  DeviceLimits limits() const;
  Pool& pool() { return pool_; }

 private:
  void refuse_after_fork() const;

  Queue queue_;
  Pool pool_;
  mutable std::mutex limits_mutex_;
  DeviceLimits limits_;
  std::string inexact_reason_;
};

/// What a forked child is told when it asks for `who`.
[[noreturn]] void refuse_forked(std::string_view who);

}  // namespace ingot::opencl
