// One workload at one type and size, and the ways other than Ingot to compute it.
#pragma once

#include <map>
#include <string>

#include "test/bench/grid.hpp"

namespace ingot::bench {

inline constexpr int heat_steps = 10;

struct Job {
  DType dtype;
  /// The shape of each input, or of the random draws, and its number of elements.
  Shape shape;
  dim_t size;
  Grids in;
  /// Where a loop writes the result. `out[1]`, of the same shape, is scratch space.
  Grids out;
};

/// Loops write into memory that is already there, while Ingot's time includes allocating it.
using Loop = void (*)(Job& job);
/// By the workload's name.
using Loops = std::map<std::string, Loop>;

/// The workloads that every contender has as static functions, and `more`.
template <class With>
Loops loops_of(Loops more) {
  more.insert({{"sum", With::sum},
               {"triad", With::triad},
               {"distance", With::distance},
               {"variance", With::variance},
               {"column_sum", With::column_sum},
               {"black_scholes", With::black_scholes},
               {"softmax", With::softmax},
               {"heat", With::heat},
               {"monte_carlo", With::monte_carlo},
               {"cumsum", With::cumsum},
               {"small", With::triad}});
  return more;
}

/// Threaded, uncompensated vector loops that call SLEEF's 1-ulp functions. They have no tails, and
/// so suit only the workloads' shapes.
Loops hand_written_loops(DType dtype);
/// Each library as its manual recommends, which is on one thread.
Loops eigen_loops(DType dtype);
Loops xtensor_loops(DType dtype);

/// The machine's limit: reads every input once, writes a result as large as one, and computes
/// next to nothing.
void move_bytes(Job& job);

}  // namespace ingot::bench
