// The devices that the installed drivers offer, and what each says of itself.
#pragma once

#include <vector>

#include "ingot/device.hpp"
#include "jit/opencl/driver/api.hpp"

namespace ingot::opencl {

struct Hardware {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  /// With the device's own limits, and what is wrong with it by its own account.
  DeviceInfo info;
  /// Begins every error about the device.
  std::string label;
  std::string build_options;
  /// All that a built program depends on besides its source, if that is known.
  std::optional<std::string> fingerprint;
  bool is_gpu = false;
  /// Whether it has memory of its own.
  bool is_discrete = false;
  /// Good only for comparing GPUs.
  dim_t speed = 0;
  /// The size of a work-group, a power of two, unless local memory allows only a smaller one.
  dim_t group_size = 1;
  dim_t local_bytes = 0;
  dim_t compute_units = 1;
  /// The most that a work-item can keep in registers. No driver tells, so it goes by the vendor.
  dim_t register_bytes = 0;
};

/// In the order of the platforms, then of their devices. Empty without a driver.
std::vector<Hardware> find_hardware();

/// `own` with whatever `wanted` lowers.
DeviceLimits lowered(const DeviceLimits& own, const DeviceLimits& wanted);

}  // namespace ingot::opencl
