#include "test/stress/injection.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <future>

#include "test/stress/allocator.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

// Caches fill up once, but a leak recurs. The slowest to fill are the two threads' histories, which
// each keep the names of 256 launches.
constexpr int most_repeats = 2 * 256 + 12;

// Of a later use, these first points are never skipped.
constexpr dim_t dense_points = 40;

dim_t stride() { return environment_number("INGOT_FAILURE_STRIDE", 1); }

struct Outcome {
  bool met_failure = false;
  bool returned = false;
};

Outcome attempt(const Trial& trial, dim_t point, Shortage shortage) {
  Outcome outcome;
  fail_after(point, shortage);
  try {
    trial.attempt();
    outcome = {stop_failing(), true};
  } catch (const std::exception& error) {
    outcome.met_failure = stop_failing();
    const bool is_shortage = typeid(error) == typeid(ResourceError) ||
                             dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    if (!outcome.met_failure || !is_shortage) throw;
  }
  return outcome;
}

struct Holdings {
  Holdings() { close(next_descriptor); }

  bool exceed(const Holdings& other) const {
    return blocks > other.blocks || array_bytes > other.array_bytes ||
           next_descriptor > other.next_descriptor;
  }

  void raise_to(const Holdings& other) {
    blocks = std::max(blocks, other.blocks);
    array_bytes = std::max(array_bytes, other.array_bytes);
    next_descriptor = std::max(next_descriptor, other.next_descriptor);
  }

  dim_t blocks = heap_blocks();
  dim_t array_bytes = stats().live_bytes;
  int next_descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
};

// Whatever an attempt keeps shortens the next, so the count starts again lest points be skipped.
// Only a new record counts as that, since some blocks come and go.
dim_t sweep_first_use(const Trial& trial) {
  constexpr int most_restarts = 500;
  dim_t failures = 0;
  Holdings record;
  for (dim_t point = 0, restarts = 0;; ++failures) {
    if (attempt(trial, point, Shortage::lasting).returned) break;
    const Holdings now;
    point = now.exceed(record) ? ++restarts % stride() : point + stride();
    record.raise_to(now);
    BOOST_REQUIRE_MESSAGE(restarts < most_restarts, "failures of a first use leak");
  }
  BOOST_TEST(trial.is_right(true), "wrong after " << failures << " failures of a first use");
  return failures;
}

// The attempt has a new thread, with no spare blocks to draw on.
Outcome run_trial(const std::function<Trial()>& prepare, dim_t point, Shortage shortage) {
  const Trial trial = prepare();
  const Outcome outcome = std::async(std::launch::async, attempt, trial, point, shortage).get();
  BOOST_TEST(trial.is_right(outcome.returned), "wrong after allocation " << point << " failed");
  return outcome;
}

dim_t sweep_later_uses(const std::function<Trial()>& prepare, Shortage shortage) {
  for (dim_t point = 0, repeats = 0, failures = 0;;) {
    const Holdings before;
    // A thread frees its spare blocks as it ends.
    if (!std::async(std::launch::async, run_trial, prepare, point, shortage).get().met_failure)
      return failures;
    repeats = Holdings().exceed(before) ? repeats + 1 : 0;
    BOOST_REQUIRE_MESSAGE(repeats < most_repeats, "a failure of allocation " << point << " leaks");
    if (repeats > 0) continue;
    ++failures;
    point += point < dense_points ? 1 : stride();
  }
}

}  // namespace

void fail_each_allocation(const std::function<Trial()>& prepare) {
  dim_t first_use = 0;
  if (on_opencl() || executor() == Executor::llvm) {
    prepare().attempt();  // their compilers cannot survive a failure
  } else {
    first_use = sweep_first_use(prepare());
  }
  const dim_t passing = sweep_later_uses(prepare, Shortage::passing);
  const dim_t lasting = sweep_later_uses(prepare, Shortage::lasting);
  BOOST_TEST((passing > 0 && lasting > 0));
  BOOST_TEST_MESSAGE(fmt::format("failures: {} in a first use, {} passing and {} lasting",
                                 first_use, passing, lasting));
}

}  // namespace ingot::test
