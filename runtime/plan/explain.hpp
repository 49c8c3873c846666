// An executable in the user's terms.
#pragma once

#include "ingot/inspect.hpp"
#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// A launch that runs a plan of its own at each of its steps.
class NestedLaunch : public jit::Launch {
 public:
  virtual Plan plan_of_step() const = 0;
};

Plan describe(const Executable& executable, const Function& function);

/// Why an output has a buffer, and what kind.
std::string reason_for(const Output& output);

}  // namespace ingot::plan
