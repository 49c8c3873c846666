// Watching, stopping and limiting a long evaluation.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "ingot/dtype.hpp"

namespace ingot {

/// How far an evaluation is, in elements of its passes. The last report has `done == total`.
struct Progress {
  dim_t done = 0;
  dim_t total = 0;
};

/// The options of one `eval` or save. None changes a result's bits.
struct RunOptions {
  /// Once a stop is requested, the call soon throws Cancelled. Every array stays usable.
  std::stop_token stop{};
  /// Called on the calling thread, many times a second. An exception from it ends the call.
  std::function<void(Progress)> progress{};
  /// The most bytes that the call may add, for its results and its work. 0 leaves only the
  /// process's limit, which holds either way.
  dim_t memory_limit = 0;
};

/// A callback that draws a bar with the rate and the time left on stderr, if that is a terminal.
[[nodiscard]] INGOT_API std::function<void(Progress)> progress_bar(std::string label = {});

}  // namespace ingot
