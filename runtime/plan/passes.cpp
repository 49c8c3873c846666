#include "runtime/plan/passes.hpp"

#include <algorithm>

#include "jit/cpu/schedules/unrolled.hpp"

namespace ingot::plan {
namespace {

using graph::Function;
using graph::Kind;
using graph::Value;

// Fitted to sums of products and of exponentials, 2 to 12 at a time, over lines of 3 to a million.
constexpr dim_t instructions_per_result = 8;
constexpr double instructions_per_byte = 2;
constexpr double instructions_per_cached_byte = 0.5;
constexpr double instructions_per_launch = 8192;
constexpr double instructions_per_device_launch = 64 * instructions_per_launch;
// Accumulators crowd each other out of registers, and streams out of the prefetcher. This many
// accumulators, or half as many streams, make a pass take twice as long.
constexpr double crowd = 24;
constexpr double slowdown_outside_registers = 3;
// The IR has about this many instructions for each that `Operation::cost` counts.
constexpr dim_t expansion = 2;

double real(dim_t n) { return static_cast<double>(n); }

}  // namespace

Pass::Pass(const Function& function, std::size_t reduction, const std::vector<Outline>& outlines,
           const std::function<bool(std::size_t)>& has_buffer)
    : results_{reduction} {
  for (std::vector<std::size_t> pending = function[reduction].operands; !pending.empty();) {
    const std::size_t id = pending.back();
    const Value& value = function[id];
    pending.pop_back();
    if (has_buffer(id)) {
      inputs_.try_emplace({id, 0}, id);
    } else if (value.kind() == Kind::view && has_buffer(value.operands[0])) {
      inputs_.try_emplace({value.operands[0], outlines[id].view}, id);
    } else if (operations_.try_emplace(id, own_cost_of(value)).second) {
      pending.insert(pending.end(), value.operands.begin(), value.operands.end());
    }
  }
}

void Pass::add(const Pass& other) {
  results_.insert(other.results_.begin(), other.results_.end());
  operations_.insert(other.operations_.begin(), other.operations_.end());
  inputs_.insert(other.inputs_.begin(), other.inputs_.end());
}

Pass::Load Pass::load() const {
  Load load{*results_.begin(), std::ssize(results_)};
  load.instructions = load.results * instructions_per_result + std::ssize(inputs_);
  for (const auto& [id, cost] : operations_) load.operations += cost;
  load.instructions += load.operations;
  for (const auto& [key, id] : inputs_) load.inputs.push_back(id);
  return load;
}

bool Pass::Load::runs_in_registers(const Function& function) const {
  const Value& result = function[reduction];
  const dim_t length = function[result.operands.back()].size / result.size;
  return cpu::are_short_lines(result.size, length) &&
         cpu::fits_in_registers(length, std::ssize(inputs),
                                real(instructions + (expansion - 1) * operations));
}

double Pass::Load::time(const Function& function, bool on_host) const {
  const Value& result = function[reduction];
  const dim_t positions = function[result.operands.back()].size;
  double work = real(instructions), streams = 0;
  for (const std::size_t id : inputs) {
    const Value& input = function[id];
    const dim_t distinct = std::min(
        input.size, input.kind() == Kind::view ? function[input.operands[0]].size : input.size);
    const bool is_cached = distinct * size_of(input.dtype) <= small_bytes;
    streams += is_cached ? 0 : 1;
    work += (is_cached ? instructions_per_cached_byte : instructions_per_byte) *
            real(size_of(input.dtype)) * std::min(real(distinct) / real(positions), 1.0);
  }
  work *= 1 + (real(results) + 2 * streams) / crowd;
  if (on_host && cpu::are_short_lines(result.size, positions / result.size) &&
      !runs_in_registers(function))
    work *= slowdown_outside_registers;
  return work +
         (on_host ? instructions_per_launch : instructions_per_device_launch) / real(positions);
}

}  // namespace ingot::plan
