#include "jit/cpu/sorting/least_keys.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "jit/cpu/sorting/routines.hpp"
#include "jit/cpu/sorting/stable_order.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu::sorting {

template <class Key>
void LeastKeys<Key>::clear() {
  keys_.clear();
  positions_.clear();
  is_full_ = false;
}

template <class Key>
void LeastKeys<Key>::add(std::span<const Key> keys, dim_t first) {
  const KeyRoutines<Key>& code = routines<Key>();
  std::array<Key, minima_count> minima;
  if (!admits(code.minima(keys.data(), std::ssize(keys), minima.data()))) return;
  Key bound = is_full_ ? worst_ - 1 : std::numeric_limits<Key>::max();
  // So many minima are keys at different positions. That keeps out most of a falling line too.
  if (wanted_ <= minima_count) {
    code.sort(minima.data(), minima_count, 1);
    bound = std::min(bound, minima[as_size(wanted_ - 1)]);
  }
  indices_.resize(std::max(indices_.size(), keys.size()));
  const dim_t found = code.find(keys.data(), std::ssize(keys), bound, indices_.data());
  for (const dim_t i : std::span(indices_).first(as_size(found))) {
    keys_.push_back(keys[as_size(i)]);
    positions_.push_back(first + i);
  }
  if (std::ssize(keys_) >= 2 * wanted_) positions();
}

template <class Key>
void LeastKeys<Key>::add(const LeastKeys& later) {
  keys_.insert(keys_.end(), later.keys_.begin(), later.keys_.end());
  positions_.insert(positions_.end(), later.positions_.begin(), later.positions_.end());
}

template <class Key>
std::span<const dim_t> LeastKeys<Key>::positions() {
  indices_.resize(std::max(indices_.size(), keys_.size()));
  order_lines<Key>(keys_, std::ssize(keys_), indices_.data());
  const std::span best = std::span(indices_).first(std::min(keys_.size(), as_size(wanted_)));
  spare_keys_.resize(best.size());
  for (std::size_t i = 0; i < best.size(); ++i) {
    spare_keys_[i] = keys_[as_size(best[i])];
    best[i] = positions_[as_size(best[i])];
  }
  keys_.assign(spare_keys_.begin(), spare_keys_.end());
  positions_.assign(best.begin(), best.end());
  is_full_ = std::ssize(keys_) == wanted_;
  worst_ = keys_.back();
  return positions_;
}

template class LeastKeys<std::int32_t>;
template class LeastKeys<std::int64_t>;

}  // namespace ingot::cpu::sorting
