// The record of launches behind `history()`, `stats()` and the log.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "ingot/dtype.hpp"

namespace ingot::exec {

using Clock = std::chrono::steady_clock;

/// `executor` has static storage. A launch that was not timed has the clock's zero as its start.
/// If several took turns from one start, each of these `sharers` is given a share of the device's
/// time.
void record_launch(const std::shared_ptr<const std::string>& name, std::string_view executor,
                   dim_t elements, Clock::time_point start, Clock::duration duration,
                   dim_t sharers = 1);

void record_plan();

}  // namespace ingot::exec
