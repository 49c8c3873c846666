// Bounds on what libhdf5 may spend, which a damaged file would otherwise decide.
#pragma once

#include "ingot/dtype.hpp"

namespace ingot::io::hdf5 {

/// From now on, a request that runs out of time is answered on this socket, and ends the process.
void enforce_budget(int socket);

/// Grants time and memory for one more step, which handles about this many bytes of elements.
void renew_budget(dim_t bytes = 0);

/// Lifts the bound on time.
void suspend_budget();

}  // namespace ingot::io::hdf5
