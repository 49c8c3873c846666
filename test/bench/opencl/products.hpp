// Matrix products on the default device, each checked against the CPU's bits.
#pragma once

#include "test/bench/measure.hpp"

namespace ingot::bench {

void add_device_products();
/// A line for each that ran, with its GFLOP/s and the GB/s at which it read its operands.
void print_device_products(const Figures& figures);

}  // namespace ingot::bench
