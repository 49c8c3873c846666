#include "test/bench/split.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>

#include "jit/support/integers.hpp"

namespace ingot::bench {

void split(dim_t parts, dim_t count, dim_t unit, const Stretch& body) {
  if (parts == 1) {
    body(0, 0, count);
    return;
  }
  const dim_t share = round_up(ceil_div(count, parts), unit);
  const auto run_part = [&](dim_t part) {
    body(part, std::min(part * share, count), std::min((part + 1) * share, count));
    std::atomic_thread_fence(std::memory_order_seq_cst);  // for streaming stores
  };
  tbb::parallel_for(dim_t{0}, parts, run_part, tbb::static_partitioner());
}

}  // namespace ingot::bench
