// Notices when a reduction such as `any` is decided, so that its other elements need not be read.
#pragma once

#include <numeric>

#include "jit/cpu/schedules/states.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {

inline bool can_stop_early(const jit::Kernel& kernel) {
  return !kernel.reducer.verdicts.empty() && kernel.stores.empty();
}

/// Follows the summaries of a tile of results, block after block.
class Verdicts {
 public:
  Verdicts(const jit::Kernel& kernel, dim_t items)
      : verdicts_(kernel.reducer.verdicts),
        items_(items),
        open_(can_stop_early(kernel) ? verdicts_.size() * as_size(items) : 0) {
    std::iota(open_.begin(), open_.end(), 0);
  }

  /// Whether no block after these `count` more can change any of the results.
  bool are_reached(const Grid& summaries, dim_t count) {
    if (open_.empty()) return false;
    const auto is_reached = [&](dim_t question) {
      const auto [field, value] = verdicts_[as_size(question / items_)];
      const dim_t first = summaries.origin + question % items_ * summaries.item_stride;
      for (dim_t block = 0; block < count; ++block) {
        if (summaries.states.word(field, first + block * summaries.stride) == value) return true;
      }
      return false;
    };
    open_.resize(as_size(std::remove_if(open_.begin(), open_.end(), is_reached) - open_.begin()));
    return open_.empty();
  }

 private:
  const std::vector<jit::Verdict>& verdicts_;
  dim_t items_;
  SmallVector<dim_t, 32> open_;  // verdict * items + item, for those that no block has reached
};

}  // namespace ingot::cpu
