// Elements as the text that NumPy would show for them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ingot/array.hpp"

namespace ingot::io {

/// Evaluates the parts, which have one type, one after another. Their elements get one notation and
/// one width, with the decimal points in line.
std::vector<std::string> aligned_texts(std::span<const Array> parts);

/// The element of an array without axes.
std::string lone_text(const Array& a);

}  // namespace ingot::io
