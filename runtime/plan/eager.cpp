#include "runtime/plan/eager.hpp"

#include <algorithm>

namespace ingot::plan {
namespace {

using graph::Function;
using graph::Kind;

// For each value, the bytes of the chosen ones that it is the last to use.
template <class Chosen>
std::vector<double> bytes_expiring(const Function& function, const std::vector<std::size_t>& last,
                                   Chosen is_chosen) {
  std::vector<double> bytes(function.size());
  for (std::size_t id = 0; id < function.size(); ++id) {
    if (last[id] != forever && is_chosen(id))
      bytes[last[id]] += static_cast<double>(function[id].bytes());
  }
  return bytes;
}

}  // namespace

bool takes_memory(const Function& function, std::size_t id) {
  const graph::Value& value = function[id];
  switch (value.kind()) {
    case Kind::stored: return value.usage.donated && !value.usage.external;
    case Kind::view: return 2 * value.size <= function[value.operands[0]].size;
    case Kind::undefined:
    case Kind::placeholder:
    case Kind::constant:
    case Kind::positions: return false;
    case Kind::elementwise:
    case Kind::gather:
    case Kind::primitive: break;
  }
  return true;
}

std::vector<std::size_t> last_uses(const Function& function) {
  std::vector<std::size_t> last(function.size());
  for (std::size_t id = function.size(); id-- > 0;) {
    const graph::Value& value = function[id];
    last[id] = value.usage.escapes || value.usage.is_result ? forever : std::max(last[id], id);
    const std::size_t use = takes_memory(function, id) ? id : last[id];
    for (const std::size_t operand : value.operands) last[operand] = std::max(last[operand], use);
  }
  return last;
}

double eager_peak(const Function& function) {
  const auto is_held = [&](std::size_t id) { return takes_memory(function, id); };
  const std::vector<double> expiring = bytes_expiring(function, last_uses(function), is_held);
  double live = 0, peak = 0;
  for (std::size_t id = 0; id < function.size(); ++id) {
    if (is_held(id) && function[id].kind() != Kind::stored)
      live += static_cast<double>(function[id].bytes());
    peak = std::max(peak, live);
    live -= expiring[id];
  }
  return peak;
}

std::vector<std::size_t> fences_of(const Function& function, const std::vector<bool>& buffers,
                                   double budget) {
  const std::vector<double> expiring =
      bytes_expiring(function, last_uses(function), [&](std::size_t id) { return buffers[id]; });
  std::vector<std::size_t> fences;
  double expired = 0;
  for (std::size_t id = 0; id + 1 < function.size(); ++id) {
    expired += expiring[id];
    if (!buffers[id] || expired <= budget) continue;
    fences.push_back(id);
    expired = 0;
  }
  return fences;
}

}  // namespace ingot::plan
