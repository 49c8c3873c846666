#include "runtime/exec/monitor.hpp"

#include <algorithm>
#include <limits>

#include "ingot/error.hpp"
#include "runtime/graph/reject.hpp"

namespace ingot::exec {
namespace {

using namespace std::chrono_literals;

// A few milliseconds on the interpreter. Faster executors soon raise it.
constexpr double first_work_limit = 0x1p24;
constexpr double least_work_limit = 0x1p20;
constexpr auto too_short = 5ms;
constexpr auto too_long = 25ms;

}  // namespace

void check_stop(const RunOptions& run) {
  if (run.stop.stop_requested()) throw Cancelled("the evaluation was stopped on request");
}

void check_options(std::string_view operation, const RunOptions& run) {
  if (run.memory_limit < 0)
    reject(operation, "expected a memory_limit of 0 or more bytes, got {}", run.memory_limit);
  check_stop(run);
}

Monitor::Monitor(const RunOptions& run, dim_t total)
    : run_(run),
      progress_{0, total},
      work_limit_(is_active() ? first_work_limit : std::numeric_limits<double>::infinity()) {}

void Monitor::pace(double work, std::chrono::steady_clock::duration taken) {
  if (work < work_limit_ / 4) return;  // mostly overhead, or a compilation
  if (taken < too_short) work_limit_ = std::max(work_limit_, 2.5 * work);
  if (taken > too_long) work_limit_ = std::max(work / 2, least_work_limit);
}

void Monitor::reach(dim_t done) {
  progress_.done = std::min(done, progress_.total);
  if (run_.progress) run_.progress(progress_);
  if (progress_.done < progress_.total) check_stop(run_);
}

void Monitor::poll() {
  if (has_failed_) std::rethrow_exception(failure_);
  check_stop(run_);
  if (!run_.progress || std::this_thread::get_id() != thread_) return;
  if (std::chrono::steady_clock::now() - polled_ < too_long) return;
  try {
    run_.progress(progress_);
  } catch (...) {
    failure_ = std::current_exception();
    has_failed_ = true;
    throw;
  }
  polled_ = std::chrono::steady_clock::now();
}

}  // namespace ingot::exec
