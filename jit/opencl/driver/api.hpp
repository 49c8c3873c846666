// The OpenCL 1.2 C API, with owning handles and typed errors.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ingot::opencl {

struct Release {
  void operator()(cl_context context) const { clReleaseContext(context); }
  void operator()(cl_command_queue queue) const { clReleaseCommandQueue(queue); }
  void operator()(cl_mem buffer) const { clReleaseMemObject(buffer); }
  void operator()(cl_program program) const { clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
  void operator()(cl_event event) const { clReleaseEvent(event); }
};

/// The driver keeps a released object for as long as queued commands use it.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Throws `ResourceError` naming `who`, the action and the status, unless that is success.
void require(cl_int status, std::string_view who, std::string_view action);

/// The string that `query(size, value, size_needed)` gives, or an empty one if it fails.
template <class Query>
std::string query_text(Query query) {
  std::size_t size = 0;
  if (query(std::size_t{0}, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (size == 0 || query(size, text.data(), nullptr) != CL_SUCCESS) return {};
  text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  return text;
}

/// The list that `query(capacity, entries, count)` gives. Drivers report an empty one as an error.
template <class T, class Query>
std::vector<T> query_list(Query query) {
  cl_uint count = 0;
  if (query(0U, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<T> list(count);
  return query(count, list.data(), nullptr) == CL_SUCCESS ? list : std::vector<T>{};
}

}  // namespace ingot::opencl
