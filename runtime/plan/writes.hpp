// Which later values could take over the memory that a value reads, if it were computed by then.
#pragma once

#include <optional>
#include <vector>

#include "runtime/graph/function.hpp"

namespace ingot::plan {

/// `writer` is a new state of `array`, to which nothing outside the function refers.
struct Write {
  std::size_t writer;
  std::size_t array;
};

struct Writes {
  /// The first assignment to an array that the value reads, itself or through fused values.
  std::optional<Write> assignment;
  /// The last element-wise successor of such an array, as in `a += x`.
  std::optional<std::size_t> successor;
  /// The latest assignment that the value needs, or 0.
  std::size_t needs = 0;
};

std::vector<Writes> writes_of(const graph::Function& function);

}  // namespace ingot::plan
