#include "runtime/plan/evaluate.hpp"

#include <algorithm>

#include "ingot/error.hpp"
#include "ingot/eval.hpp"
#include "ingot/settings.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/setting.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/execute.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/ranks/evaluate.hpp"
#include "runtime/stream/watch.hpp"

namespace ingot::plan {
namespace {

using graph::Node;
using graph::Snapshot;

bool overlaps_input(Snapshot& snapshot, const jit::Memory& out) {
  const std::less<const std::byte*> before;
  for (std::size_t entry = 0; entry < snapshot.size(); ++entry) {
    const auto& input = snapshot.memory(entry);
    if (input != nullptr && input->host() != nullptr &&
        before(input->host(), out.host() + out.bytes()) &&
        before(out.host(), input->host() + input->bytes())) {
      return true;
    }
  }
  return false;
}

// `target` is the memory or the sink of the one root, if the purpose has one.
void evaluate(std::span<Node* const> roots, Purpose purpose, const RunOptions& run = {},
              const std::shared_ptr<jit::Memory>& target = nullptr) {
  require_valid_settings();
  if (ranks::Team* const team = ranks::Team::current();
      team != nullptr && purpose != Purpose::cut) {
    ranks::evaluate(*team, roots, purpose, run, purpose == Purpose::save ? target : nullptr);
    return;
  }
  const DefaultFloatMode mode;
  const Device device = roots[0]->device;
  jit::Backend& backend = backend_of(device);
  Conditions conditions = conditions_for(device, purpose);
  if (run.memory_limit > 0) conditions.capacity = std::min(conditions.capacity, run.memory_limit);
  conditions.interruptible = stream::can_interrupt(run);
  try {
    Snapshot snapshot(roots, salt_of(conditions, backend), run.stop);
    if (std::ranges::any_of(roots, &Node::reads_source) && ranks::holds_parts(snapshot)) {
      if (purpose != Purpose::cut) ranks::refuse_alone();
      roots[0]->depth = 0;  // no rank can cut it alone, so it is left to grow for a while
      return;
    }
    // The root is the newest node.
    if (target != nullptr && (purpose == Purpose::save || !overlaps_input(snapshot, *target)))
      snapshot.memory(snapshot.size() - 1) = target;
    const Fit fit = fit_to_memory(snapshot, conditions, backend, run.memory_limit);
    if (fit.need > fit.room && purpose == Purpose::cut) {
      roots[0]->depth = 0;  // nobody asked for it, and what reads it may still be streamed
      return;
    }
    if (fit.need > fit.room) refuse(fit, snapshot, device, run.memory_limit);
    execute(*fit.schedule, snapshot, backend, run, fit.share);
  } catch (const std::bad_alloc&) {
    throw ResourceError(
        "eval: the system has no memory left for planning and compiling; free some arrays");
  }
}

void evaluate_and_wait(std::span<Node* const> roots, const RunOptions& run) {
  evaluate(roots, Purpose::exist, run);
  backend_of(roots[0]->device).wait();
}

}  // namespace

Conditions conditions_for(Device device, Purpose purpose) {
  return {purpose, backend_of(device).capacity(), device.is_cpu()};
}

std::shared_ptr<jit::Memory> stored_memory(const Array& a, Purpose purpose) {
  Node* const node = &graph::node_of(a);
  if (auto memory = graph::memory_of(*node)) return memory;
  evaluate(std::span(&node, 1), purpose);
  return graph::memory_of(*node);
}

void deliver(const Array& a, std::span<std::byte> out) {
  // A node of our own, which nobody is left holding once the caller has its memory back.
  const Array result = graph::copy_of(a);
  Node* const node = &graph::node_of(result);
  evaluate(std::span(&node, 1), Purpose::deliver, {},
           std::make_shared<jit::Memory>(out.data(), std::ssize(out)));
  const auto memory = graph::memory_of(*node);
  if (memory->host() != out.data()) backend_of(a.device()).download(*memory, out);
}

void save(const Array& a, std::shared_ptr<stream::Sink> sink, const RunOptions& run) {
  const Array result = graph::copy_of(a);
  Node* const node = &graph::node_of(result);
  evaluate(std::span(&node, 1), Purpose::save, run, std::move(sink));
}

std::vector<std::vector<Node*>> roots_by_device(std::span<const Array> arrays) {
  std::vector<std::vector<Node*>> lists;
  for (const Array& array : arrays) {
    Node& node = graph::node_of(array);
    if (node.size == 0) continue;
    const auto list =
        std::ranges::find(lists, node.device, [](const auto& roots) { return roots[0]->device; });
    (list != lists.end() ? *list : lists.emplace_back()).push_back(&node);
  }
  return lists;
}

}  // namespace ingot::plan

void ingot::eval(std::span<const Array> arrays, const RunOptions& run) {
  stream::check_options("eval", run);
  if (arrays.size() == 1) {  // spares small arrays two allocations
    graph::Node* const node = &graph::node_of(arrays[0]);
    if (node->size != 0) plan::evaluate_and_wait(std::span(&node, 1), run);
    return;
  }
  for (const auto& roots : plan::roots_by_device(arrays)) plan::evaluate_and_wait(roots, run);
}
