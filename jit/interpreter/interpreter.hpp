// The reference executor: portable, and ready at once.
#pragma once

#include "jit/ir/executor.hpp"

namespace ingot::interpreter {

std::unique_ptr<cpu::Code> compile(const ir::Program& routine);

}  // namespace ingot::interpreter
