// Finds out whether a device's arithmetic is the CPU's.
#pragma once

#include <string>

#include "jit/kernel/backend.hpp"

namespace ingot::opencl {

/// Runs every instruction of the IR in every type, as any kernel would, and compares the bits with
/// the host's. Returns what differs, or nothing.
std::string probe(jit::Backend& backend, bool with_f64);

}  // namespace ingot::opencl
