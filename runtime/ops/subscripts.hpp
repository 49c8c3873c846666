// The subscripts of `einsum`, parsed and checked against its operands.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ingot/array.hpp"

namespace ingot::ops {

/// A label for each axis: a letter, or for an axis under an ellipsis, its place from the right end
/// of that, counted from 1.
using Labels = std::string;

struct Subscripts {
  std::vector<Labels> operands;
  Labels result;
};

/// Throws UsageError, quoting the text, unless it is well formed, and the extents under each label
/// are equal in one operand and broadcast between them.
Subscripts parse_subscripts(std::string_view text, const std::vector<Array>& operands);

}  // namespace ingot::ops
