#include "jit/opencl/driver/queue.hpp"

#include <array>

#include "jit/support/check.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl {
namespace {

bool is_shortage(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

Owned<cl_context> new_context(const Hardware& hardware) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(hardware.platform), 0};
  cl_int status = CL_SUCCESS;
  Owned<cl_context> context(
      clCreateContext(properties.data(), 1, &hardware.id, nullptr, nullptr, &status));
  require(status, hardware.label, "create a context");
  return context;
}

// 0 if the driver does not tell.
double seconds_of(cl_event event) {
  const auto read = [&](cl_profiling_info name, cl_ulong& time) {
    return clGetEventProfilingInfo(event, name, sizeof time, &time, nullptr) == CL_SUCCESS;
  };
  cl_ulong start = 0;
  cl_ulong end = 0;
  const bool tells = read(CL_PROFILING_COMMAND_START, start) && read(CL_PROFILING_COMMAND_END, end);
  return tells && end > start ? static_cast<double>(end - start) * 1e-9 : 0;
}

}  // namespace

Queue::Queue(const Hardware& hardware, const Host& host)
    : hardware_(hardware),
      host_(host),
      generation_(host.fork_generation()),
      context_(new_context(hardware)),
      queue_(new_queue(0)),
      events_(hardware.label),
      programs_(context_.get(), hardware, host_) {}

Owned<cl_command_queue> Queue::new_queue(cl_command_queue_properties properties) const {
  cl_int status = CL_SUCCESS;
  Owned<cl_command_queue> queue(
      clCreateCommandQueue(context_.get(), hardware_.id, properties, &status));
  require(status, "create a queue");
  return queue;
}

void Queue::require(cl_int status, std::string_view action) const {
  opencl::require(status, hardware_.label, action);
}

// Some drivers tell of a failed kernel only once, through whichever call next waits for the queue.
void Queue::require_or_lose(cl_int status) {
  if (status != CL_SUCCESS) events_.lose("the driver could not run the queued commands", status);
  events_.refuse_if_lost();
}

// Waiting before and after it keeps the command in order with those of the main queue.
template <class Enqueue>
cl_int Queue::run_timed(const Enqueue& enqueue) {
  const std::lock_guard lock(timing_mutex_);
  if (!timed_queue_) timed_queue_ = new_queue(CL_QUEUE_PROFILING_ENABLE);
  finish();
  cl_event handle = nullptr;
  const cl_int status = enqueue(timed_queue_.get(), &handle);
  if (status != CL_SUCCESS) return status;
  const Owned<cl_event> event(handle);
  require_or_lose(outcome_of(handle));
  host_.record_device_time(seconds_of(handle));
  return CL_SUCCESS;
}

template <class Enqueue>
bool Queue::try_queued(std::string_view action, const Enqueue& enqueue) {
  const cl_int status =
      host_.device_timing()
          ? run_timed(enqueue)
          : events_.add([&](cl_event* event) { return enqueue(queue_.get(), event); });
  if (is_shortage(status)) return false;
  require(status, action);
  return true;
}

template <class Enqueue>
bool Queue::try_blocking(const Enqueue& enqueue) {
  events_.refuse_if_lost();
  const dim_t earlier = events_.count();
  cl_event event = nullptr;
  const cl_int status = enqueue(&event);
  if (is_shortage(status)) return false;
  require_or_lose(status == CL_SUCCESS ? outcome_of(Owned<cl_event>(event).get()) : status);
  events_.confirm(earlier);
  return true;
}

Owned<cl_mem> Queue::try_buffer(dim_t bytes, const void* contents) {
  const cl_mem_flags flags =
      contents != nullptr ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
  cl_int status = CL_SUCCESS;
  Owned<cl_mem> buffer(
      clCreateBuffer(context_.get(), flags, as_size(bytes), const_cast<void*>(contents), &status));
  if (!is_shortage(status)) require(status, "allocate a buffer");
  return buffer;
}

bool Queue::try_write(std::span<const std::byte> from, cl_mem to) {
  return try_blocking([&](cl_event* event) {
    return clEnqueueWriteBuffer(queue_.get(), to, CL_TRUE, 0, from.size(), from.data(), 0, nullptr,
                                event);
  });
}

bool Queue::try_read(cl_mem from, std::span<std::byte> to) {
  return try_blocking([&](cl_event* event) {
    return clEnqueueReadBuffer(queue_.get(), from, CL_TRUE, 0, to.size(), to.data(), 0, nullptr,
                               event);
  });
}

bool Queue::try_copy(cl_mem from, dim_t from_offset, cl_mem to, dim_t to_offset, dim_t bytes) {
  return try_queued("copy a buffer", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueCopyBuffer(queue, from, to, as_size(from_offset), as_size(to_offset),
                               as_size(bytes), 0, nullptr, event);
  });
}

bool Queue::try_clear(cl_mem buffer, dim_t offset, dim_t bytes) {
  const cl_uint zero = 0;
  return try_queued("clear a buffer", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, as_size(offset), as_size(bytes),
                               0, nullptr, event);
  });
}

bool Queue::try_launch(Binary& binary, const KernelCall& call) {
  const DefaultFloatMode mode;  // some drivers compile or even run a kernel in this call
  const std::lock_guard lock(launch_mutex_);
  const auto found = binary.kernels.find(call.kernel);
  check(found != binary.kernels.end(), "a launch needs a kernel of its program");
  cl_kernel kernel = found->second.get();
  cl_uint next = 0;
  for (const cl_mem& buffer : call.buffers) {
    require(clSetKernelArg(kernel, next++, sizeof(cl_mem), static_cast<const void*>(&buffer)),
            "pass a buffer to a kernel");
  }
  for (const dim_t& word : call.words) {
    require(clSetKernelArg(kernel, next++, sizeof word, &word), "pass a value to a kernel");
  }
  const std::size_t local = as_size(call.group_size);
  const std::size_t global = as_size(call.groups) * local;
  return try_queued("launch a kernel", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, event);
  });
}

void Queue::flush() { require_or_lose(clFlush(queue_.get())); }

void Queue::finish() {
  const dim_t earlier = events_.count();
  require_or_lose(clFinish(queue_.get()));
  events_.confirm(earlier);
}

}  // namespace ingot::opencl
