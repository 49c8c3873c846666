// Where arrays live and are computed.
#pragma once

#include <cstdint>

#include "ingot/dtype.hpp"

namespace ingot {

/// Names a device. Operands on different devices throw UsageError.
class Device {
 public:
  /// The host's processor.
  static constexpr Device cpu() { return Device(-1); }

  constexpr bool is_cpu() const { return number_ < 0; }
  constexpr bool operator==(const Device&) const = default;

 private:
  constexpr explicit Device(int number) : number_(number) {}

  int number_;
};

/// The device that new arrays are made on.
INGOT_API Device default_device();

/// Writes the device as INGOT_DEVICE spells it.
INGOT_API std::ostream& operator<<(std::ostream& out, Device device);

}  // namespace ingot
