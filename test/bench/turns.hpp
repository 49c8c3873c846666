// Times several ways to do one job in turns, since a shared machine's speed drifts within seconds.
#pragma once

#include "test/bench/measure.hpp"

namespace ingot::bench {

struct Contender {
  std::string name;
  /// Makes so many calls, and returns the seconds that they took.
  std::function<double(dim_t calls)> time;
};

Contender contender(std::string name, std::function<void()> call);

/// Each one's median seconds per call. They must be warm. A reading is enough calls to last a few
/// milliseconds, and a slow contender sits out the later rounds.
Figures take_turns(const std::vector<Contender>& contenders, int rounds = 11);

}  // namespace ingot::bench
