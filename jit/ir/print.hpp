// The IR as text, for dumps and error messages.
#pragma once

#include <string>
#include <string_view>

#include "jit/ir/program.hpp"

namespace ingot::ir {

std::string_view name_of(Type type);
std::string_view name_of(Storage storage);

/// One line per instruction, indented by the loops and regions around it.
std::string print(const Program& program);

}  // namespace ingot::ir
