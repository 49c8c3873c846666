// An evaluation that ranks share: they agree on the expression and on one plan, and divide its
// steps.
#pragma once

#include "ingot/run.hpp"
#include "runtime/plan/fusion.hpp"
#include "runtime/ranks/team.hpp"

namespace ingot::ranks {

/// Every rank ends with the roots stored whole, unless the one root goes to `sink` or is spread.
/// Gives the last root's memory.
std::shared_ptr<jit::Memory> evaluate(Team& team, std::span<graph::Node* const> roots,
                                      plan::Purpose purpose, const RunOptions& run,
                                      const std::shared_ptr<jit::Memory>& sink = nullptr);

/// Whether any entry is divided among ranks.
bool holds_parts(graph::Snapshot& snapshot);

/// Throws the UsageError for evaluating such a graph without its team.
[[noreturn]] void refuse_alone();

}  // namespace ingot::ranks
