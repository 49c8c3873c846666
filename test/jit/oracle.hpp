// Runs a routine one lane at a time, straight from jit/ir/semantics.hpp.
#pragma once

#include "test/jit/scenario.hpp"

namespace ingot::test {

/// The buffers as the call must leave them.
std::vector<Elements> expected_buffers(const ir::Program& routine, const Scenario& scenario);

}  // namespace ingot::test
