// Where arrays live and are computed.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "ingot/dtype.hpp"
#include "ingot/error.hpp"

namespace ingot {

/// Names a device. Operands on different devices throw UsageError.
class Device {
 public:
  /// The host's processor.
  [[nodiscard]] static constexpr Device cpu() { return Device(-1); }
  /// An OpenCL device, counted across all platforms. It is opened when first needed, and that
  /// throws ResourceError if it is missing.
  [[nodiscard]] static Device opencl(int number = 0) {
    if (number < 0) {
      throw UsageError("Device::opencl: expected a number from 0, got " + std::to_string(number));
    }
    return Device(number);
  }
  /// The best GPU that gives the CPU's bits: a discrete one before an integrated one, then by
  /// compute units times clock rate. An inexact one is taken only with consent, and as a last
  /// resort. If there is none, throws ResourceError with why each device was passed over.
  [[nodiscard]] INGOT_API static Device gpu();

  /// False for an OpenCL device, even one that is a processor.
  [[nodiscard]] constexpr bool is_cpu() const { return number_ < 0; }
  /// The argument of `opencl`, or -1 for the CPU.
  [[nodiscard]] constexpr int number() const { return number_; }
  /// Whether both name the same device.
  [[nodiscard]] constexpr bool operator==(const Device&) const = default;

 private:
  constexpr explicit Device(int number) : number_(number) {}

  int number_;
};

/// Writes the device as INGOT_DEVICE spells it.
INGOT_API std::ostream& operator<<(std::ostream& out, Device device);

/// The device that this thread makes new arrays on.
[[nodiscard]] INGOT_API Device default_device();
/// INGOT_DEVICE: `cpu`, `gpu`, `opencl` or `opencl:N`. The default outside any DeviceScope.
INGOT_API void set_default_device(Device device);

/// Makes a device this thread's default for the lifetime of the object.
class INGOT_API DeviceScope {
 public:
  /// Scopes nest: the end of one restores the default that it found.
  explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  std::optional<Device> outer_;
};

/// How much of an OpenCL device Ingot may use. A size of 0, or one above the device's own, means
/// the device's own. No limit changes a result's bits.
struct DeviceLimits {
  /// The bytes that all arrays may take together.
  dim_t memory_bytes = 0;
  /// Larger arrays are split across buffers. At least 4,096.
  dim_t buffer_bytes = 0;
  /// The bytes of one kernel's arguments; further operands go through a buffer. At least 256.
  dim_t argument_bytes = 0;
  /// Longer kernels run as several launches. At least 1,024.
  dim_t launch_elements = 0;
  /// False refuses f64, as a device without it does.
  bool f64 = true;
  /// False gives PoCL the very kernels that every other driver gets.
  bool cpu_tuning = true;

  /// Compares every field.
  [[nodiscard]] bool operator==(const DeviceLimits&) const = default;
};

/// What a device is and can do.
struct DeviceInfo {
  /// What to pass to `to` or DeviceScope, and what the device calls itself.
  Device device = Device::cpu();
  std::string name;
  /// The OpenCL platform and the driver's version; empty for the CPU.
  std::string driver;
  /// The limits in force. For the CPU, only `memory_bytes` and `f64` say anything.
  DeviceLimits limits;
  /// False if it cannot be opened at all.
  bool usable = true;
  /// Whether its results have the CPU's bits.
  bool exact = true;
  /// Why it is not usable or not exact.
  std::string reason;
};

/// The CPU, then every OpenCL device, each of which is opened and probed. Without a driver, the
/// CPU.
[[nodiscard]] INGOT_API std::vector<DeviceInfo> devices();

/// Replaces the limits of an OpenCL device; `{}` restores its own. Existing arrays stay valid.
INGOT_API void set_device_limits(Device device, const DeviceLimits& limits);

/// INGOT_ALLOW_INEXACT: `0` or `1`. Consent to use devices whose bits may differ from the CPU's.
INGOT_API void set_allow_inexact(bool allow);
[[nodiscard]] INGOT_API bool allow_inexact();

// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// INGOT_DEVICE_TIMING: `0` or `1`. Whether `history()` gives `device_seconds`. While it does, each
/// launch on an OpenCL device is waited for.
INGOT_API void set_device_timing(bool on);
[[nodiscard]] INGOT_API bool device_timing();

}  // namespace functions

using namespace functions;

}  // namespace ingot
