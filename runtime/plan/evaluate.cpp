#include "runtime/plan/evaluate.hpp"

#include <algorithm>
#include <sstream>

#include "ingot/error.hpp"
#include "ingot/eval.hpp"
#include "ingot/settings.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/lru_cache.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/execute.hpp"
#include "runtime/plan/explain.hpp"

namespace ingot::plan {
namespace {

using graph::Node;
using graph::Snapshot;

// Building a plan costs tens of microseconds, and a loop asks for the same ones again and again.
std::shared_ptr<const Schedule> schedule_for(const Snapshot& snapshot, const Conditions& conditions,
                                             jit::Backend& backend) {
  static auto* const cache = new LruCache<const Schedule>(256);
  return cache->get(snapshot.key(), [&] {
    const std::vector<Entry> entries = snapshot.entries();
    auto schedule = std::make_shared<Schedule>(make_schedule(entries, conditions));
    if (log_level() >= 2) {
      std::ostringstream text;
      text << describe(*schedule, entries);
      log_line(2, text.str());
    }
    prepare_launches(*schedule, backend);
    return schedule;
  });
}

// A bad variable must show at once, and not only when an array is large enough to consult it.
void require_valid_settings() {
  executor();
  threads();
  log_level();
}

bool overlaps_input(Snapshot& snapshot, std::span<const std::byte> out) {
  const std::less<const std::byte*> before;
  for (std::size_t entry = 0; entry < snapshot.size(); ++entry) {
    const auto& input = snapshot.memory(entry);
    if (input != nullptr && before(input->host(), out.data() + out.size()) &&
        before(out.data(), input->host() + input->bytes())) {
      return true;
    }
  }
  return false;
}

void evaluate(std::span<Node* const> roots, Purpose purpose, std::span<std::byte> out = {}) {
  const DefaultFloatMode mode;
  require_valid_settings();
  jit::Backend& backend = backend_of(roots[0]->device);
  const Conditions conditions = conditions_for(roots[0]->device, purpose);
  const std::array salt{static_cast<dim_t>(purpose), conditions.capacity,
                        dim_t{reinterpret_cast<std::intptr_t>(&backend)}};
  try {
    Snapshot snapshot(roots, salt);
    if (purpose == Purpose::deliver && !overlaps_input(snapshot, out)) {
      // The root is the newest node.
      snapshot.memory(snapshot.size() - 1) =
          std::make_shared<jit::Memory>(out.data(), std::ssize(out));
    }
    execute(*schedule_for(snapshot, conditions, backend), snapshot, backend);
  } catch (const std::bad_alloc&) {
    throw ResourceError("cannot allocate working memory for an evaluation");
  }
}

void evaluate_and_wait(std::span<Node* const> roots) {
  evaluate(roots, Purpose::exist);
  backend_of(roots[0]->device).wait();
}

constexpr graph::Operation copy{.name = "copy",
                                .emit = [](const graph::Emission& x) { return x[0]; },
                                .cost = 0,
                                .nan_bits = graph::NanBits::moves};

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

Array copy_of(const Array& a) { return graph::elementwise(copy, a.dtype(), std::span(&a, 1)); }

void deliver(const Array& a, std::span<std::byte> out) {
  // A node of our own, which nobody is left holding once the caller has its memory back.
  const Array result = copy_of(a);
  Node* const node = &graph::node_of(result);
  evaluate(std::span(&node, 1), Purpose::deliver, out);
  const auto memory = graph::memory_of(*node);
  if (memory->host() != out.data()) backend_of(a.device()).download(*memory, out);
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

void ingot::eval(std::span<const Array> arrays) {
  if (arrays.size() == 1) {  // spares small arrays two allocations
    graph::Node* const node = &graph::node_of(arrays[0]);
    if (node->size != 0) plan::evaluate_and_wait(std::span(&node, 1));
    return;
  }
  for (const auto& roots : plan::roots_by_device(arrays)) plan::evaluate_and_wait(roots);
}
