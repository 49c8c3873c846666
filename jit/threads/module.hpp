// What the threads module offers the rest of Ingot. This header needs nothing of oneTBB.
#pragma once

#include <functional>
#include <memory>

namespace ingot::threading {

/// Up to a fixed number of threads, the caller's among them. Any threads may use it at once.
class Team {
 public:
  virtual ~Team() = default;
  /// Calls `work` once with each number in [0, workers), waits, and rethrows what it throws.
  virtual void run(int workers, const std::function<void(int)>& work) = 0;
};

struct Module {
  std::shared_ptr<Team> (*make_team)(int size);
};

}  // namespace ingot::threading
