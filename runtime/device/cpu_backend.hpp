// The host as a device.
#pragma once

#include "jit/kernel/backend.hpp"

namespace ingot {

jit::Backend& cpu_backend();

}  // namespace ingot
