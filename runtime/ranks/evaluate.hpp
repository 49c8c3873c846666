// An evaluation that ranks share: they agree on the function and on one plan, and divide its
// stages.
#pragma once

#include "runtime/evaluator/evaluate.hpp"
#include "runtime/ranks/team.hpp"

namespace ingot::ranks {

/// Every rank ends with the roots stored whole, unless the one root goes to `sink` or is
/// distributed. Gives the last root's buffer.
storage::Buffer evaluate(Team& team, evaluator::Roots roots, plan::Goal goal, const RunOptions& run,
                         const storage::Buffer& sink = {});

}  // namespace ingot::ranks
