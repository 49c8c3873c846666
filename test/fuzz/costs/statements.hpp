// What the cost fuzzer's loops are made of.
#pragma once

#include <deque>
#include <span>
#include <string_view>

#include "ingot/array.hpp"

namespace ingot::test::costs {

/// A program's variables, but for its grids.
struct Results {
  /// A number, an array with an element for each step, and a grid.
  Array total, history, average;
  /// Small values that are kept to the end, and the last few of some large ones.
  std::deque<Array> records, window;
  /// Every element that the program has read.
  std::vector<double> readings;
};

/// Where a statement runs. The grids may be the same one.
struct Scope {
  Array& a;
  Array& b;
  Results& results;
  /// The step, and a row that moves with it. That is never the first row or the last.
  dim_t step, i;
  /// A constant of the statement, from 1 to 7.
  dim_t k;
};

struct Statement {
  std::string_view text;
  void (*run)(const Scope&);
};

std::span<const Statement> statements();

}  // namespace ingot::test::costs
