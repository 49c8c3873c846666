// Programs that are written alike for Ingot and for NumPy or Numba.
#pragma once

#include "test/bench/workloads.hpp"

namespace ingot::bench {

struct Comparison {
  /// Returns results that may be pending. They are evaluated together, within the timed call.
  using Program = Arrays (*)(const Arrays& inputs);

  /// Another way to get the same results from Ingot.
  struct Alternative {
    std::string name;
    Program program = nullptr;
    /// False for a yardstick, which does like work for other results.
    bool agrees = true;
  };

  /// The benchmark's name, and the program's in Python.
  std::string name;
  /// They are stored, and copied to the peers, before anything is timed.
  Arrays (*inputs)();
  Program program;
  Alternative alternative{};
  /// The limit in bytes under which Ingot runs, or 0 for the usual one.
  dim_t memory_limit = 0;
  /// How far the contenders may differ, as a fraction of a result's largest element. The default
  /// allows for adding in different orders.
  double tolerance = 1e-10;
};

/// `slices/NAME`: whole programs that loop over slices, with no `eval`.
const std::vector<Comparison>& slice_programs();

/// `loops/NAME`: whole programs with `scan`, `while_loop` or `compile`. Only Numba has them too.
const std::vector<Comparison>& loop_programs();

/// `cliffs/NAME`: a few lines each, which a lazy library can easily make many times too slow.
const std::vector<Comparison>& cliffs();

/// `order/NAME`: sorting and selecting. NumPy runs these without AVX-512 too.
const std::vector<Comparison>& order_programs();

}  // namespace ingot::bench
