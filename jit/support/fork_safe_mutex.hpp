// A process-wide mutex that a forked child never inherits locked.
#pragma once

#include <mutex>

namespace ingot {

/// `fork` takes every one of these, in the order in which they were made. They must live as long as
/// the process, and a thread that holds one may take only those that are certain to be newer.
class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex();
};

/// How many forks lie between the process that loaded Ingot and this one.
int fork_generation();

}  // namespace ingot
