// Replaces instructions of a finished routine.
#pragma once

#include <map>

#include "jit/ir/program.hpp"

namespace ingot::ir {

/// A function with one result and no tables, and the earlier values that it is given.
struct Substitute {
  Program function;
  std::vector<Id> arguments;
};

/// The routine with these instructions, none of which is uniform, computed by their substitutes.
Program substituted(Program routine, const std::map<Id, Substitute>& substitutes);

}  // namespace ingot::ir
