// Threads that stay at hand through a run of short calls, each of which waits for the one before.
// Handing a part to one that spins takes a tenth of the time that waking one does.
#pragma once

#include <array>
#include <atomic>
#include <functional>

#include "ingot/dtype.hpp"

namespace ingot::cpu {

class Relay {
 public:
  static constexpr int most_threads = 8;
  /// Runs one part of a job, and does not throw.
  using RunPart = std::function<void(dim_t job, int part)>;

  /// Calls `lead` on one of up to so many threads. The others take parts of its jobs meanwhile.
  static void run(int threads, const RunPart& run_part, const std::function<void(Relay&)>& lead);

  /// Returns once all parts are done. Jobs come in rising order. A part that no thread has begun is
  /// run here, so it never waits for one that is missing.
  void share(dim_t job, int parts);

 private:
  static constexpr dim_t none = -1, over = -2;

  struct alignas(64) Seat {
    std::atomic<dim_t> offered{none};
    alignas(64) std::atomic<dim_t> begun{none};
    std::atomic<dim_t> done{none};
  };

  explicit Relay(const RunPart& run_part) : run_part_(run_part) {}
  void help(int part);
  bool try_to_run(dim_t job, int part);

  const RunPart& run_part_;
  std::array<Seat, most_threads> seats_;
};

}  // namespace ingot::cpu
