// A schedule in the user's terms.
#pragma once

#include "ingot/inspect.hpp"
#include "runtime/plan/schedule.hpp"

namespace ingot::plan {

Plan describe(const Schedule& schedule, const std::vector<Entry>& entries);

}  // namespace ingot::plan
