#include "runtime/ops/loop_bounds.hpp"

#include "runtime/ops/bounds.hpp"
#include "runtime/ops/checks.hpp"
#include "runtime/ops/extremes.hpp"

namespace ingot::ops {
namespace {

// What suits a placeholder of which nothing is known, whatever its type.
constexpr IntegerLimits anything{limits_of(i64).least, limits_of(u64).greatest};

IntegerLimits bounds_of(const Array& a) {
  return is_integer(a.dtype()) && a.size() != 0 ? proven_bounds(a, measured_limits) : anything;
}

}  // namespace

void LoopBounds::start(std::span<const Array> carries, std::span<const Array> slices) {
  placeholders_.assign(carries.begin(), carries.end());
  placeholders_.insert(placeholders_.end(), slices.begin(), slices.end());
  for (std::size_t i = 0; i < learnt_.size(); ++i) assume_bounds(placeholders_[i], learnt_[i]);
  earlier_checks_ = checks_made();
}

bool LoopBounds::learns(std::span<const Array> init, std::span<const Array> next,
                        std::span<const Array> xs) {
  if (!learnt_.empty() || checks_made() == earlier_checks_) return false;
  for (const std::span<const Array> arrays : {init, xs}) {
    for (const Array& a : arrays) {
      const Array& placeholder = placeholders_[learnt_.size()];
      assume_bounds(placeholder, learnt_.emplace_back(bounds_of(a)));
    }
  }
  const std::vector<IntegerLimits> first = learnt_;
  // Each carry's bounds grow until the step keeps them. Those that go on growing are given up.
  for (std::size_t round = 0, grown = 1; std::exchange(grown, 0) != 0; ++round) {
    for (std::size_t i = 0; i < next.size(); ++i) {
      const IntegerLimits both = hull(learnt_[i], bounds_of(next[i]));
      if (both == learnt_[i]) continue;
      assume_bounds(placeholders_[i], learnt_[i] = round <= next.size() ? both : anything);
      ++grown;
    }
  }
  // The step may bound even those, as a remainder does.
  for (std::size_t i = 0; i < next.size(); ++i) learnt_[i] = hull(first[i], bounds_of(next[i]));
  for (std::size_t i = 0; i < learnt_.size(); ++i) {
    const DType dtype = placeholders_[i].dtype();
    if (learnt_[i] != anything && learnt_[i] != limits_of(dtype)) return true;
  }
  return false;
}

}  // namespace ingot::ops
