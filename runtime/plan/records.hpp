// A loop that records a total in each round, as in `sums.push_back(sum(u))`, would keep every old
// `u` alive. Such *records* are therefore evaluated once the loop has moved on twice.
#pragma once

#include "runtime/graph/node.hpp"

namespace ingot::plan {

/// Notes a new reduction of `operand` if it may be a record, and evaluates those that are due.
void note_reduction(graph::Node& reduction, const graph::Node& operand);

/// A noted node is being used. Its consumer, if it is given, becomes the record instead.
void pass_record_on(graph::Node& record, graph::Node* consumer) noexcept;

}  // namespace ingot::plan
