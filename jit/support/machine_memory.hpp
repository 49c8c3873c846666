// How much memory this process can hope to use.
#pragma once

#include "ingot/dtype.hpp"

namespace ingot {

/// The machine's memory in bytes, or the limit of the process's cgroup if that is lower.
dim_t machine_memory();

/// The bytes that the system could give now, swap included, or all of them if it does not say.
dim_t available_memory();

}  // namespace ingot
