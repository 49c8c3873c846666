// The transport of a team, on a communicator of its own.
#pragma once

#include <mpi.h>

#include <memory>

#include "runtime/ranks/transport.hpp"

namespace ingot::mpi {

/// MPI_COMM_WORLD, after initialising MPI if nobody has.
MPI_Comm world();

/// Every rank of the communicator must call it.
std::unique_ptr<ranks::Transport> network_on(MPI_Comm communicator);

}  // namespace ingot::mpi
