// A loop's step in IR.
#pragma once

#include "runtime/primitives/formula.hpp"
#include "runtime/primitives/loop.hpp"

namespace ingot::primitives {

/// Gives the kernel its loop, stores and outputs, and returns the feeds. The first application has
/// the terms of the operands that are not tables, and each one's `word` says which result it is.
ir::Values expand_loop(const ScalarStep& step, Expansion& expansion,
                       std::span<const Application> applications);

}  // namespace ingot::primitives
