// A random loop, and what it costs to run it lazily or a statement at a time.
#pragma once

#include <string>
#include <vector>

#include "test/fuzz/costs/statements.hpp"

namespace ingot::test::costs {

struct Loop {
  struct Line {
    const Statement* statement;
    std::size_t a, b;
    dim_t k;
  };

  Shape shape;
  std::vector<Line> body;
  /// Whether the grids start as expressions, and the records are asked for one by one.
  bool starts_generated = false;
  bool asks_singly = false;
  /// The lazy run's memory limit, in eager peaks, or 0.
  dim_t limit = 0;
};

Loop random_loop(std::uint64_t seed);
std::string text_of(const Loop& loop);

struct Outcome {
  double work = 0;
  dim_t peak_bytes = 0;
  /// Of every value that the program read or was left with.
  std::uint64_t hash = 0;
};

/// The eager run stores each statement's result at once, in memory of its own.
Outcome run(const Loop& loop, dim_t steps, bool is_eager);

}  // namespace ingot::test::costs
