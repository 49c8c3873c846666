#include "runtime/device/backends.hpp"

#include <ostream>

#include "runtime/device/cpu_backend.hpp"

namespace ingot {

jit::Backend& backend_of(Device /*device*/) { return cpu_backend(); }

Device default_device() { return Device::cpu(); }

std::ostream& operator<<(std::ostream& out, Device /*device*/) { return out << "cpu"; }

}  // namespace ingot
