// The count behind `Stats::work`.
#pragma once

#include "jit/kernel/kernel.hpp"

namespace ingot {

/// Notes that the kernel has run on this many elements.
void count_work(const jit::Kernel& kernel, dim_t elements);
void count_work(double instructions);
double counted_work();

}  // namespace ingot
