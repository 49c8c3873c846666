// A process-wide mutex that a forked child never inherits locked.
#pragma once

#include <mutex>

namespace ingot {

/// `fork` waits until it holds every one of these. They must live as long as the process, and no
/// thread may take one while holding another.
class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex();
};

/// How many forks lie between the process that loaded Ingot and this one.
int fork_generation();

}  // namespace ingot
