// The workloads: each as a user would write it, with a plain formula that checks its result.
#pragma once

#include <string>
#include <vector>

#include "ingot/array.hpp"
#include "test/bench/loops.hpp"

namespace ingot::bench {

using Arrays = std::vector<Array>;

struct Workload {
  std::string name;
  /// The shapes of its f32 inputs, which are uniform in [0.5, 1.5), and of its result.
  std::vector<Shape> inputs;
  Shape result;
  Array (*build)(const Arrays& in);
  /// The result's element at a row-major position, computed in double without Ingot.
  double (*expected)(const Grids& in, dim_t position);
  /// How far Ingot may be from that: this fraction of the value, or of `scale` if that is larger.
  double tolerance = 0;
  double scale = 0;
  /// The wanted speed over the fastest peer's. Workloads without one are not run on the peers.
  double peer_target = 0;
  /// A yardstick, and the wanted speed over its.
  Loop loop = nullptr;
  double loop_target = 0.85;
  /// Calls per timing, for one too short to time alone.
  int calls = 1;
};

const std::vector<Workload>& workloads();

}  // namespace ingot::bench
