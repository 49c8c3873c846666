// An open device: its context, its one in-order queue and the programs built for it.
#pragma once

#include <mutex>
#include <span>

#include "jit/opencl/driver/events.hpp"
#include "jit/opencl/driver/programs.hpp"

namespace ingot::opencl {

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
  Programs& programs() { return programs_; }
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

  /// Starts what is queued.
  void flush();
  void finish();

 private:
  void require(cl_int status, std::string_view action) const;
  Owned<cl_command_queue> new_queue(cl_command_queue_properties properties) const;
  void require_or_lose(cl_int status);
  template <class Enqueue>
  bool try_queued(std::string_view action, const Enqueue& enqueue);
  template <class Enqueue>
  cl_int run_timed(const Enqueue& enqueue);
  template <class Enqueue>
  bool try_blocking(const Enqueue& enqueue);

  const Hardware& hardware_;
  Host host_;
  int generation_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  Events events_;
  Programs programs_;

  // Some drivers slow every command of a queue that keeps times, so timed ones have their own.
  std::mutex timing_mutex_;
  Owned<cl_command_queue> timed_queue_;

  // Setting a kernel's arguments is the one call that is not thread-safe.
  std::mutex launch_mutex_;
};

}  // namespace ingot::opencl
