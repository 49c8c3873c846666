// The questions that a decision asked about extents and offsets, with their answers. It would be
// the same for any function of the same structure that gives the same answers.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "runtime/graph/function.hpp"

namespace ingot::plan {

class Guards {
 public:
  /// `question` depends on nothing but the function and what it has captured by value.
  template <class Question>
  auto ask(const graph::Function& function, const Question& question) {
    auto answer = question(function);
    checks_.emplace_back(
        [question, answer](const graph::Function& other) { return question(other) == answer; });
    return answer;
  }

  void add(Guards others) { std::ranges::move(others.checks_, std::back_inserter(checks_)); }

  bool hold_for(const graph::Function& function) const {
    return std::ranges::all_of(checks_, [&](const auto& check) { return check(function); });
  }

 private:
  std::vector<std::function<bool(const graph::Function&)>> checks_;
};

}  // namespace ingot::plan
