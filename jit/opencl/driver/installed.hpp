// The installed drivers, and why some of them give no device.
#pragma once

#include "jit/opencl/driver/api.hpp"

namespace ingot::opencl {

std::string platform_text(cl_platform_id platform, cl_platform_info name);
std::vector<cl_device_id> devices_of(cl_platform_id platform);

/// A sentence for each. The OpenCL loader passes over a driver that it cannot load in silence, so
/// this reads the loader's files and tries again. It is meant for the text of an error.
std::vector<std::string> find_idle_drivers();

}  // namespace ingot::opencl
