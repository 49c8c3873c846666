// The first few of a stable sort, from keys that are seen once and in order.
#pragma once

#include <span>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot::cpu::sorting {

template <class Key>
class LeastKeys {
 public:
  explicit LeastKeys(dim_t wanted) : wanted_(wanted) {}

  /// Starts another line.
  void clear();
  /// Whether a later key of this value could be among them.
  bool admits(Key key) const { return !is_full_ || key < worst_; }
  /// Takes the keys at positions from `first` on.
  void add(std::span<const Key> keys, dim_t first);
  /// Takes what was found among later positions.
  void add(const LeastKeys& later);
  /// The positions of the least keys so far, in their order.
  std::span<const dim_t> positions();

 private:
  dim_t wanted_;
  // The candidates. Equal keys are in the order of their positions.
  std::vector<Key> keys_;
  std::vector<dim_t> positions_;
  // Once there are enough of them, only a key below this one can join.
  bool is_full_ = false;
  Key worst_ = 0;
  // Working memory.
  std::vector<dim_t> indices_;
  std::vector<Key> spare_keys_;
};

}  // namespace ingot::cpu::sorting
