// One long line of keys, sorted in place by several threads.
#pragma once

#include <functional>
#include <span>

#include "jit/kernel/backend.hpp"

namespace ingot::cpu::sorting {

/// So many elements are worth a task.
inline constexpr dim_t run_length = dim_t{1} << 16;

/// The threads that share one line, and whom they ask between tasks whether to go on.
struct Workers {
  int count = 1;
  jit::Watcher* watcher = nullptr;

  void each(dim_t tasks, const std::function<void(dim_t task)>& run) const;
  /// Covers [0, `total`) with runs of `run_length`.
  void each_run(dim_t total, const std::function<void(dim_t first, dim_t count)>& run) const;
};

/// `finish` is given each part of the line once it is in order, while it is still in cache.
template <class Key>
void sort_shared(std::span<Key> keys, const Workers& workers,
                 const std::function<void(std::span<Key>)>& finish = {});

}  // namespace ingot::cpu::sorting
