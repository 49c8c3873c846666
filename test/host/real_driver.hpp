// For files that define OpenCL's functions, and pass calls on to the installed driver.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop
#include <dlfcn.h>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace ingot::test {

/// Whether the mock's limits on a built kernel allow this work-group.
bool allows_group(cl_command_queue queue, cl_kernel kernel, size_t items);

}  // namespace ingot::test
