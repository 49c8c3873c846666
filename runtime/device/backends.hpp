// From a device's name to the backend that drives it.
#pragma once

#include "ingot/device.hpp"
#include "jit/kernel/backend.hpp"

namespace ingot {

std::string to_text(Device device);

/// Opens the device on first use.
jit::Backend& backend_of(Device device);

}  // namespace ingot
