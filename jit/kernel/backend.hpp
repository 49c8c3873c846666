// What the runtime asks of a device: memory, and launches of kernels.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "jit/kernel/kernel.hpp"

namespace ingot::jit {

/// Bytes on a device. Each backend derives its own kind.
class Memory {
 public:
  Memory(std::byte* host, dim_t bytes) : host_(host), bytes_(bytes) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  /// Null unless the device is the CPU.
  std::byte* host() const { return host_; }
  dim_t bytes() const { return bytes_; }

  /// The fork generation in which a kernel is writing over an array's elements here, or -1.
  std::atomic<int> overwritten_in{-1};

 private:
  std::byte* host_;
  dim_t bytes_;
};

/// Where an operand is at the origin of the index space. An index input has no memory.
struct Binding {
  const Memory* memory = nullptr;
  dim_t offset = 0;  // in elements
};

/// The caller of a launch whose time has no bound.
class Watcher {
 public:
  /// Throws to end the launch. Each of its threads calls this every few milliseconds, or more
  /// often.
  virtual void poll() = 0;

 protected:
  ~Watcher() = default;
};

/// What changes from one run of a launch to the next.
struct Arguments {
  std::span<const Binding> operands;
  std::span<const Memory* const> tables;
  std::span<const std::uint64_t> scalars;
  /// Null if nobody watches.
  Watcher* watcher = nullptr;
};

/// A kernel bound to a geometry. Plans keep these, and any threads may run one at once.
class Launch {
 public:
  virtual ~Launch() = default;

  /// Runs or queues the kernel and names the executor. A store may be the very element that an
  /// input reads, so `map` and `scatter` must fail before their first write or not at all.
  virtual std::string_view run(const Arguments& arguments) const = 0;
  /// The device's memory that a run takes besides its operands.
  virtual dim_t scratch_bytes() const { return 0; }
};

/// Lives as long as the process. Work takes effect in the order it was given.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Uninitialised memory, or `ResourceError`.
  virtual std::shared_ptr<Memory> allocate(dim_t bytes) = 0;
  /// The most bytes that arrays on this device can take together.
  virtual dim_t capacity() const = 0;
  /// The bytes that they take now.
  virtual dim_t used() const = 0;
  /// Both copy from the start of the memory, and are done with the host's bytes on return.
  virtual void upload(std::span<const std::byte> from, const Memory& to) = 0;
  virtual void download(const Memory& from, std::span<std::byte> to) = 0;

  /// The kernel must outlive every run of the launch.
  virtual std::unique_ptr<Launch> prepare(const std::shared_ptr<const Kernel>& kernel,
                                          const Geometry& geometry) = 0;
  /// Whether preparing a known kernel again costs less than finding its launch in a cache.
  virtual bool prepares_quickly() const { return false; }
  /// Whether it gains from running the steps of a row, such as a softmax's, as one kernel.
  virtual bool joins_rows() const { return false; }
  /// Returns once everything queued has run.
  virtual void wait() = 0;
};

}  // namespace ingot::jit
