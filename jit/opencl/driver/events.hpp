// How queued commands ended. A driver need report a kernel's failure nowhere but in its event.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "ingot/dtype.hpp"
#include "jit/opencl/driver/api.hpp"

namespace ingot::opencl {

/// The events of one in-order queue that nobody has checked yet. Arrays count as computed once
/// their kernels are queued, so after one failure none can be trusted, and the device is lost.
class Events {
 public:
  explicit Events(std::string_view label) : label_(label) {}

  /// Calls `enqueue(cl_event*)`, which must not block, and returns its status. Allocates nothing,
  /// so that a write in place cannot stop between two launches for lack of the host's memory.
  template <class Enqueue>
  cl_int add(const Enqueue& enqueue) {
    const std::lock_guard lock(mutex_);
    check_first(added_ + 1 - std::ssize(ring_));
    cl_event event = nullptr;
    const cl_int status = enqueue(&event);
    if (status == CL_SUCCESS) slot(added_++).reset(event);
    return status;
  }

  /// The commands added so far.
  dim_t count() const { return added_; }
  /// Throws `ResourceError` unless the first `count` commands succeeded. They should have ended,
  /// since no thread can add one while this waits.
  void confirm(dim_t count);

  /// Takes the device for lost. The first cause, a string literal, is the one that errors give.
  void lose(const char* cause, cl_int status = CL_SUCCESS) noexcept;
  /// Why the device is lost, or nothing.
  std::string loss() const;
  void refuse_if_lost() const;

 private:
  Owned<cl_event>& slot(dim_t number);
  void check_first(dim_t count);

  std::string_view label_;
  std::mutex mutex_;
  std::array<Owned<cl_event>, 1024> ring_;
  std::atomic<dim_t> added_ = 0;
  dim_t checked_ = 0;

  std::once_flag losing_;
  cl_int status_ = CL_SUCCESS;
  std::atomic<const char*> cause_ = nullptr;
};

/// Waits for a command, and gives `CL_SUCCESS` or the error that ended it.
cl_int outcome_of(cl_event event);

}  // namespace ingot::opencl
