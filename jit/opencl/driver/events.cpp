#include "jit/opencl/driver/events.hpp"

#include <fmt/core.h>

#include "ingot/error.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl {

cl_int outcome_of(cl_event event) {
  const cl_int waited = clWaitForEvents(1, &event);
  cl_int state = CL_COMPLETE;
  const cl_int asked =
      clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  if (state < 0) return state;
  return waited != CL_SUCCESS ? waited : asked;
}

Owned<cl_event>& Events::slot(dim_t number) { return ring_[as_size(number) % ring_.size()]; }

void Events::check_first(dim_t count) {
  while (checked_ < count && cause_ == nullptr) {
    const Owned<cl_event> event = std::move(slot(checked_++));
    const cl_int status = outcome_of(event.get());
    if (status != CL_SUCCESS) lose("a queued command failed", status);
  }
  refuse_if_lost();
}

void Events::confirm(dim_t count) {
  const std::lock_guard lock(mutex_);
  check_first(count);
}

void Events::lose(const char* cause, cl_int status) noexcept {
  std::call_once(losing_, [&] {
    status_ = status;
    cause_ = cause;
  });
}

std::string Events::loss() const {
  const char* const cause = cause_;
  if (cause == nullptr) return {};
  return fmt::format("the device is lost, with the arrays on it, since {}{}", cause,
                     status_ == CL_SUCCESS ? "" : fmt::format(" (OpenCL error {})", status_));
}

void Events::refuse_if_lost() const {
  if (cause_ == nullptr) return;
  throw ResourceError(
      fmt::format("{}: {}; use another device, or start the program again", label_, loss()));
}

}  // namespace ingot::opencl
