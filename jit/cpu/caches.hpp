// The sizes of the processor's data caches.
#pragma once

#include "ingot/dtype.hpp"

namespace ingot::cpu {

/// In bytes. Each core has the first two levels to itself, as a rule, and shares the third.
struct Caches {
  dim_t first;
  dim_t second;
  dim_t third;
};

/// As the system reports them, or else as they are on a modest processor.
const Caches& caches();

}  // namespace ingot::cpu
