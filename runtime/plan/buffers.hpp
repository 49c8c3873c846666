// The lives of buffers: which are overwritten in place, and when each is let go.
#pragma once

#include "runtime/plan/schedule.hpp"

namespace ingot::plan {

/// Also completes assignments, with whatever copying their base needs.
void assign_buffers(Schedule& schedule, const std::vector<Entry>& entries,
                    const Conditions& conditions);

}  // namespace ingot::plan
