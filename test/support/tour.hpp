// One program that visits every part of Ingot, for tests of the conditions in which it is called.
#pragma once

#include <string>

namespace ingot::test {

/// Compiles and runs every pattern of kernel, on several threads and through files, and prints,
/// explains and provokes errors. Returns its results as text, and does no floating-point arithmetic
/// of its own.
std::string tour(const std::string& folder);

}  // namespace ingot::test
