// Internal invariants. A broken one is Ingot's fault, and is thrown rather than aborted on.
#pragma once

#include <string>

#include "ingot/error.hpp"

namespace ingot {

inline void check(bool holds, const char* invariant) {
  if (!holds) [[unlikely]]
    throw Error(std::string("internal error: ") + invariant);
}

}  // namespace ingot
