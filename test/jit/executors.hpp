// The CPU executors under test.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "jit/ir/executor.hpp"
#include "jit/llvm/module.hpp"

namespace ingot::test {

struct NamedExecutor {
  std::string name;
  std::function<std::unique_ptr<cpu::Code>(const ir::Program&)> compile;
};

/// Every executor that is built and runs here, or just the one that INGOT_EXECUTOR names.
const std::vector<NamedExecutor>& executors();

const orc::Module& llvm_module();

}  // namespace ingot::test
