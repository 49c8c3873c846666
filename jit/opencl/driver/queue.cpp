#include "jit/opencl/driver/queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "ingot/error.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl {
namespace {

constexpr std::size_t most_binaries = 1024;
constexpr std::size_t longest_log = 2000;

bool is_shortage(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

}  // namespace

Queue::Queue(const Hardware& hardware, const Host& host)
    : hardware_(hardware),
      host_(host),
      generation_(host.fork_generation()),
      events_(hardware.label) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(hardware.platform), 0};
  cl_int status = CL_SUCCESS;
  context_.reset(clCreateContext(properties.data(), 1, &hardware.id, nullptr, nullptr, &status));
  require(status, "create a context");
  queue_.reset(clCreateCommandQueue(context_.get(), hardware.id, 0, &status));
  require(status, "create a queue");
}

void Queue::require(cl_int status, std::string_view action) const {
  opencl::require(status, hardware_.label, action);
}

// Some drivers tell of a failed kernel only once, through whichever call next waits for the queue.
void Queue::require_or_lose(cl_int status) {
  if (status != CL_SUCCESS) events_.lose("the driver could not run the queued commands", status);
  events_.refuse_if_lost();
}

template <class Enqueue>
bool Queue::try_queued(std::string_view action, const Enqueue& enqueue) {
  const cl_int status = events_.add(enqueue);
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
  return try_queued("copy a buffer", [&](cl_event* event) {
    return clEnqueueCopyBuffer(queue_.get(), from, to, as_size(from_offset), as_size(to_offset),
                               as_size(bytes), 0, nullptr, event);
  });
}

bool Queue::try_clear(cl_mem buffer, dim_t offset, dim_t bytes) {
  const cl_uint zero = 0;
  return try_queued("clear a buffer", [&](cl_event* event) {
    return clEnqueueFillBuffer(queue_.get(), buffer, &zero, sizeof zero, as_size(offset),
                               as_size(bytes), 0, nullptr, event);
  });
}

Owned<cl_program> Queue::compile(const std::string& source) const {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(clCreateProgramWithSource(context_.get(), 1, &text, nullptr, &status));
  require(status, "create a program");
  status = clBuildProgram(program.get(), 1, &hardware_.id, hardware_.build_options.c_str(), nullptr,
                          nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    const std::string log = query_text([&](auto... rest) {
      return clGetProgramBuildInfo(program.get(), hardware_.id, CL_PROGRAM_BUILD_LOG, rest...);
    });
    throw ResourceError(fmt::format("{}: cannot build a kernel; the driver says:\n{}",
                                    hardware_.label, log.substr(0, longest_log)));
  }
  require(status, "build a kernel");
  return program;
}

std::shared_ptr<Binary> Queue::binary_for(const std::string& source) {
  std::shared_ptr<Binary> evicted;  // released after unlocking, since that calls the driver
  const std::lock_guard lock(binaries_mutex_);
  auto found = binaries_.find(source);
  if (found == binaries_.end()) {
    if (binaries_.size() == most_binaries) {
      const auto oldest = std::ranges::min_element(
          binaries_, {}, [](const auto& entry) { return entry.second->last_use; });
      evicted = std::move(oldest->second);
      binaries_.erase(oldest);
    }
    found = binaries_.emplace(source, std::make_shared<Binary>()).first;
  }
  found->second->last_use = ++uses_;
  return found->second;
}

std::shared_ptr<Binary> Queue::build(std::string_view role, const std::string& source) {
  std::shared_ptr<Binary> binary = binary_for(source);
  const std::lock_guard lock(binary->build_mutex);
  if (binary->program) return binary;
  const std::string name = fmt::format("{}_{:016x}", role, std::hash<std::string>{}(source));
  host_.dump(name, "cl", source);
  const auto start = std::chrono::steady_clock::now();
  host_.run_driver([&] { binary->program = compile(source); });
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  host_.record_compilation("opencl", name, took.count());
  return binary;
}

cl_kernel Queue::kernel_of(Binary& binary, std::string_view name) const {
  auto found = binary.kernels.find(name);
  if (found == binary.kernels.end()) {
    const std::string key(name);
    cl_int status = CL_SUCCESS;
    Owned<cl_kernel> kernel(clCreateKernel(binary.program.get(), key.c_str(), &status));
    require(status, "create a kernel");
    found = binary.kernels.emplace(key, std::move(kernel)).first;
  }
  return found->second.get();
}

bool Queue::try_launch(Binary& binary, const KernelCall& call) {
  const DefaultFloatMode mode;  // some drivers compile or even run a kernel in this call
  const std::lock_guard lock(launch_mutex_);
  cl_kernel kernel = kernel_of(binary, call.kernel);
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
  return try_queued("launch a kernel", [&](cl_event* event) {
    return clEnqueueNDRangeKernel(queue_.get(), kernel, 1, nullptr, &global, &local, 0, nullptr,
                                  event);
  });
}

void Queue::flush() { require_or_lose(clFlush(queue_.get())); }

void Queue::finish() {
  const dim_t earlier = events_.count();
  require_or_lose(clFinish(queue_.get()));
  events_.confirm(earlier);
}

}  // namespace ingot::opencl
