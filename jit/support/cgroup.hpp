// The limits of this process's control group, version 1 or 2, and of all its ancestors.
#pragma once

#include <optional>

#include "ingot/dtype.hpp"

namespace ingot {

/// The bytes above which the process is throttled or killed.
std::optional<dim_t> cgroup_memory();

/// The cores that its quota of processor time can keep busy, rounded up.
std::optional<dim_t> cgroup_cores();

}  // namespace ingot
