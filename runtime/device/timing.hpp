// The device's own times of each thread's commands, until a launch is recorded with them.
#pragma once

#include <chrono>

namespace ingot {

/// A command of this thread has just ended, and took its device so long.
void record_device_time(double seconds);

/// The total of this thread's commands that ended after `start`. Earlier ones are forgotten, since
/// they belong to another launch, to one that failed, or to a probe; the rest too unless `keep`.
double device_seconds_since(std::chrono::steady_clock::time_point start, bool keep);

}  // namespace ingot
