// The work that an action causes, as the history counts it.
#pragma once

#include <functional>
#include <stdexcept>

#include "ingot/inspect.hpp"

namespace ingot::test {

/// The positions of all the kernels that it runs.
inline dim_t elements_run_by(const std::function<void()>& action) {
  const dim_t before = stats().launches;
  action();
  const dim_t launches = stats().launches - before;
  const std::vector<LaunchRecord> records = history();
  if (launches > std::ssize(records)) throw std::logic_error("the history is too short");
  dim_t elements = 0;
  for (auto record = records.end() - launches; record != records.end(); ++record)
    elements += record->elements;
  return elements;
}

}  // namespace ingot::test
