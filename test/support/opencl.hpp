// Running one program on the CPU and on the OpenCL device under test.
#pragma once

#include "test/support/check.hpp"

namespace ingot::test {

/// Builds its results on the default device.
using Program = std::function<std::vector<Array>()>;

/// Each result has the same bits on the default device, which must be OpenCL's, as on the CPU.
/// They are evaluated together, and nothing but OpenCL may run while they are.
Verdict same_as_on_cpu(const Program& program);

/// One program per pattern of kernel and way of walking it, on about `elements` elements of
/// cancelling data. Each is checked with `same_as_on_cpu`.
Verdict maps_agree(dim_t elements);
Verdict reductions_agree(dim_t elements);
Verdict scans_agree(dim_t elements);
Verdict indexed_writes_agree(dim_t elements);

/// Lowers the default device's limits until the end of the scope.
class ScopedDeviceLimits {
 public:
  explicit ScopedDeviceLimits(const DeviceLimits& limits) { set_device_limits(device_, limits); }
  ScopedDeviceLimits(const ScopedDeviceLimits&) = delete;
  ScopedDeviceLimits& operator=(const ScopedDeviceLimits&) = delete;
  ~ScopedDeviceLimits() { set_device_limits(device_, {}); }

 private:
  Device device_ = default_device();
};

/// What `devices` says of the default device.
DeviceInfo device_under_test();

}  // namespace ingot::test
