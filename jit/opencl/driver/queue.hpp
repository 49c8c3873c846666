// An open device: its context, its one in-order queue and the programs built for it.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <unordered_map>

#include "jit/opencl/driver/events.hpp"
#include "jit/opencl/driver/hardware.hpp"
#include "jit/opencl/module.hpp"

namespace ingot::opencl {

/// A built program and the kernels taken from it so far.
struct Binary {
  /// Held while compiling, so that only threads that want this program wait, and build it once.
  std::mutex build_mutex;
  Owned<cl_program> program;  // null until a build succeeds
  std::map<std::string, Owned<cl_kernel>, std::less<>> kernels;
  std::uint64_t last_use = 0;
};

/// One launch. The kernel takes the buffers and then the words, as `long`.
struct KernelCall {
  std::string_view kernel;
  dim_t groups;
  dim_t group_size;
  std::span<const cl_mem> buffers;
  std::span<const dim_t> words;
};

/// Any threads may use it at once. Commands run in the order given. Only reading, writing and
/// `finish` wait for them, and those throw if any has failed.
class Queue {
 public:
  Queue(const Hardware& hardware, const Host& host);

  const Hardware& hardware() const { return hardware_; }
  const Host& host() const { return host_; }
  Events& events() { return events_; }
  const Events& events() const { return events_; }
  cl_context context() const { return context_.get(); }
  cl_command_queue handle() const { return queue_.get(); }

  /// A driver's threads and locks do not survive `fork`, so a child must not call it.
  bool forked() const { return host_.fork_generation() != generation_; }

  /// Null if memory is short. Holds a copy of `contents` if that is given.
  Owned<cl_mem> try_buffer(dim_t bytes, const void* contents = nullptr);

  /// False if memory is short, which drivers that allocate on first use report only now.
  bool try_write(std::span<const std::byte> from, cl_mem to);
  bool try_read(cl_mem from, std::span<std::byte> to);
  bool try_copy(cl_mem from, dim_t from_offset, cl_mem to, dim_t to_offset, dim_t bytes);
  bool try_clear(cl_mem buffer, dim_t offset, dim_t bytes);
  bool try_launch(Binary& binary, const KernelCall& call);

  /// From the cache, or built now. `role` names it in logs and dumps.
  std::shared_ptr<Binary> build(std::string_view role, const std::string& source);

  /// Starts what is queued.
  void flush();
  void finish();

 private:
  void require(cl_int status, std::string_view action) const;
  void require_or_lose(cl_int status);
  template <class Enqueue>
  bool try_queued(std::string_view action, const Enqueue& enqueue);
  template <class Enqueue>
  bool try_blocking(const Enqueue& enqueue);
  std::shared_ptr<Binary> binary_for(const std::string& source);
  Owned<cl_program> compile(const std::string& source) const;
  cl_kernel kernel_of(Binary& binary, std::string_view name) const;

  const Hardware& hardware_;
  Host host_;
  int generation_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  Events events_;

  std::mutex binaries_mutex_;
  std::unordered_map<std::string, std::shared_ptr<Binary>> binaries_;
  std::uint64_t uses_ = 0;
  // Setting a kernel's arguments is the one call that is not thread-safe.
  std::mutex launch_mutex_;
};

}  // namespace ingot::opencl
