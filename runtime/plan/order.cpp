#include "runtime/plan/order.hpp"

#include <algorithm>
#include <ranges>

namespace ingot::plan {
namespace {

// The groups with values directly below a group's own, which are more than it reads if it reads
// only part of an assembly. It must follow them all, since its commit may free their nodes.
class Dependencies {
 public:
  Dependencies(const Function& function, const Fusion& fusion)
      : function_(function), fusion_(fusion), seen_(function.size()) {}

  template <class Visit>
  void each(std::size_t group, Visit visit) {
    ++walk_;
    pending_ = fusion_.groups[group].stores;
    std::ranges::copy(fusion_.groups[group].results, std::back_inserter(pending_));
    while (!pending_.empty()) {
      const Value& value = function_[pending_.back()];
      pending_.pop_back();
      for (const std::size_t operand : value.operands) {
        if (std::exchange(seen_[operand], walk_) == walk_) continue;
        const auto producer = fusion_.placements[operand].group;
        if (!producer) pending_.push_back(operand);
        if (producer && *producer != group) visit(*producer);
      }
    }
  }

 private:
  const Function& function_;
  const Fusion& fusion_;
  // The last walk that met each value.
  std::vector<std::size_t> seen_;
  std::size_t walk_ = 0;
  std::vector<std::size_t> pending_;
};

std::vector<std::size_t> sorted_groups(const Function& function, const Fusion& fusion) {
  std::vector<std::size_t> sorted, pending;
  sorted.reserve(fusion.groups.size());
  for (std::size_t id = function.size(); id-- > 0;) {
    if (const auto group = fusion.placements[id].group) pending.push_back(*group);
  }
  enum class State : std::uint8_t { unseen, waiting, done };
  std::vector<State> states(fusion.groups.size());
  Dependencies dependencies(function, fusion);
  while (!pending.empty()) {
    const std::size_t group = pending.back();
    if (states[group] != State::unseen) {
      pending.pop_back();
      if (std::exchange(states[group], State::done) == State::waiting) sorted.push_back(group);
      continue;
    }
    states[group] = State::waiting;
    const auto first = std::ssize(pending);
    dependencies.each(group, [&](std::size_t below) {
      if (states[below] == State::unseen) pending.push_back(below);
    });
    std::ranges::sort(pending | std::views::drop(first), std::greater(),
                      [&](std::size_t below) { return fusion.groups[below].first; });
  }
  return sorted;
}

}  // namespace

std::vector<Step> in_order(std::vector<Step> steps, const Function& function,
                           const Fusion& fusion) {
  std::vector<Step> ordered;
  ordered.reserve(steps.size());
  std::vector<bool> is_read(function.size());
  const auto is_needed = [&](const Output& output) {
    return is_read[output.buffer] || fusion.placements[output.buffer].wanted;
  };
  const std::vector<std::size_t> groups = sorted_groups(function, fusion);
  for (const std::size_t group : groups | std::views::reverse) {
    if (std::ranges::none_of(steps[group].outputs, is_needed)) continue;
    for (const std::size_t buffer : buffers_needed(steps[group], function)) is_read[buffer] = true;
    ordered.push_back(std::move(steps[group]));
  }
  std::ranges::reverse(ordered);
  return ordered;
}

}  // namespace ingot::plan
