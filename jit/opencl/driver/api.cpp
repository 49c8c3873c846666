#include "jit/opencl/driver/api.hpp"

#include <fmt/core.h>

#include "ingot/error.hpp"

namespace ingot::opencl {
namespace {

std::string_view meaning_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE: return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
    case CL_OUT_OF_RESOURCES: return "the device is out of resources";
    case CL_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case CL_INVALID_BUFFER_SIZE: return "the buffer is too large";
    case CL_INVALID_WORK_GROUP_SIZE: return "the work-group is too large";
    default: return "the driver refused";
  }
}

}  // namespace

void require(cl_int status, std::string_view who, std::string_view action) {
  if (status == CL_SUCCESS) return;
  throw ResourceError(
      fmt::format("{}: cannot {}: {} (OpenCL error {})", who, action, meaning_of(status), status));
}

}  // namespace ingot::opencl
