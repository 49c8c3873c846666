#include "runtime/evaluator/evaluate.hpp"

#include <algorithm>

#include "ingot/error.hpp"
#include "ingot/eval.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/setting.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/evaluator/reclaim.hpp"
#include "runtime/exec/monitor.hpp"
#include "runtime/exec/recent_plans.hpp"
#include "runtime/exec/run.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/capture.hpp"
#include "runtime/graph/trace.hpp"

namespace ingot::evaluator {
namespace {

using graph::Node;
using plan::Goal;
using storage::Buffer;

constinit thread_local const Delegate* current_delegate = nullptr;

bool overlaps_any(const jit::Memory& out, std::span<const Buffer> inputs) {
  const std::less<const std::byte*> before;
  return std::ranges::any_of(inputs, [&](const Buffer& buffer) {
    const jit::Memory* const input = buffer.memory();
    return input != nullptr && input->host() != nullptr &&
           before(input->host(), out.host() + out.bytes()) &&
           before(out.host(), input->host() + input->bytes());
  });
}

[[noreturn]] void refuse_alone() {
  throw UsageError(
      "eval: the expression reads an array that is divided among ranks, so no rank can evaluate it "
      "alone; use the team's eval, or make this call on every rank inside the team's together");
}

struct Request {
  Roots roots;
  Goal goal;
  const RunOptions& run;
  /// The memory or the sink of the one root, if the goal has one.
  const Buffer& target;
  /// What cannot be evaluated is an error only if it is asked for.
  bool is_asked;

  Device device() const { return roots[0]->device; }
};

bool run_captured(graph::Capture& capture, const Request& request) {
  const auto& [roots, goal, run, target, is_asked] = request;
  const Device device = request.device();
  jit::Backend& backend = backend_of(device);
  plan::Options options = options_for(device, goal);
  if (run.memory_limit > 0) options.capacity = std::min(options.capacity, run.memory_limit);
  options.interruptible = exec::can_interrupt(run);

  const graph::Arguments arguments = capture.arguments();
  if (std::ranges::any_of(roots, &Node::reads_external) &&
      std::ranges::any_of(arguments.buffers, &Buffer::distributed)) {
    if (is_asked) refuse_alone();
    return false;
  }
  // The root is the newest node.
  if (target.is_sink() ||
      (target.memory() != nullptr && !overlaps_any(*target.memory(), arguments.buffers)))
    arguments.buffers.back() = target;
  const exec::Fit fit =
      exec::look_up_recent(capture.encoding(), options, backend, run.memory_limit);
  if (!fit.fits()) {
    if (is_asked) exec::refuse(fit, graph::Function(capture.encoding()), device, run.memory_limit);
    return false;
  }
  graph::bytes_taken = std::min(graph::bytes_taken + fit.need, graph::max_elements);
  exec::run(fit, arguments, backend, run, &capture);
  return true;
}

// Holders run in the same plan if they can, so that each reads its state before the next one is
// written over it. Gives whether the request has been served too.
bool run_with_holders(const Request& request, Look look) {
  const std::vector<graph::NodeRef> held =
      holders_below(request.roots, look, request.goal == Goal::cut);
  if (held.empty()) return false;
  const bool has_target = !request.target.empty();
  std::vector<Node*> roots(held.size());
  std::ranges::transform(held, roots.begin(), &graph::NodeRef::get);
  if (!has_target) roots.insert(roots.end(), request.roots.begin(), request.roots.end());
  graph::Capture capture(roots, request.run.stop,
                         {std::span(roots).first(held.size()), room_to_keep(request.device())});
  if (!has_target) return run_captured(capture, {roots, request.goal, request.run, {}, false});
  run_captured(capture, {roots, Goal::store, {}, {}, false});
  return false;
}

// A plan writes its last value to the target. Another thread's companion can be newer than the
// root.
bool fits_target(const graph::Capture& capture, const Request& request) {
  return request.target.empty() || capture.nodes().is_root(capture.nodes().size() - 1);
}

bool evaluate_here(const Request& request) try {
  const DefaultFloatMode mode;
  graph::Capture::Options options{{}, room_to_keep(request.device())};
  Look look = Look::none;
  {
    graph::Capture capture(request.roots, request.run.stop, options);
    // A save stores as little as it can.
    if (request.goal != Goal::save) look = look_for(capture.nodes());
    if (look == Look::none && fits_target(capture, request)) return run_captured(capture, request);
  }
  if (look != Look::none && run_with_holders(request, look)) return true;
  options.takes_companions = request.target.empty();
  graph::Capture capture(request.roots, request.run.stop, options);
  return run_captured(capture, request);
} catch (const std::bad_alloc&) {
  throw ResourceError(
      "eval: the system has no memory left for planning and compiling; free some arrays");
}

void evaluate(Roots roots, Goal goal, const RunOptions& run = {}, const Buffer& target = {}) {
  require_valid_settings();
  if (current_delegate != nullptr)
    return (*current_delegate)(roots, goal, run, target.is_external() ? target : Buffer());
  evaluate_here({roots, goal, run, target, true});
}

// What a traced function asks to have computed is computed when that function runs.
bool needs_evaluating(const Node& node) {
  return node.size != 0 && (node.trace == 0 || graph::Trace::with_id(node.trace) == nullptr);
}

bool is_ready(const Node* node) {
  const jit::Memory* const memory = node->is_stored() ? node->buffer.memory() : nullptr;
  return memory != nullptr && memory->host() != nullptr && memory->overwritten_in < 0;
}

void evaluate_and_wait(Roots roots, const RunOptions& run) {
  if (current_delegate == nullptr && std::ranges::all_of(roots, is_ready)) return;
  evaluate(roots, Goal::exist, run);
  backend_of(roots[0]->device).wait();
}

}  // namespace

bool is_delegated() { return current_delegate != nullptr; }

DelegateScope::DelegateScope(const Delegate* delegate)
    : outer_(std::exchange(current_delegate, delegate)) {}

DelegateScope::~DelegateScope() { current_delegate = outer_; }

plan::Options options_for(Device device, Goal goal) {
  const jit::Backend& backend = backend_of(device);
  return {.goal = goal,
          .capacity = backend.capacity(),
          .on_host = device.is_cpu(),
          .joins_rows = backend.joins_rows()};
}

dim_t room_to_keep(Device device) {
  const jit::Backend& backend = backend_of(device);
  return backend.capacity() / 2 - backend.used();
}

bool evaluate_unasked(Roots roots, Goal goal) {
  require_valid_settings();
  return evaluate_here({roots, goal, {}, {}, false});
}

std::shared_ptr<jit::Memory> stored_memory(const Array& a) {
  Node* const node = &graph::node_of(a);
  if (!node->is_stored()) evaluate(std::span(&node, 1), Goal::store);
  return node->buffer.shared();
}

void deliver(const Array& a, std::span<std::byte> out) {
  // A node of our own, which nobody is left holding once the caller has its memory back.
  const Array result = graph::copy_of(a);
  Node* const node = &graph::node_of(result);
  evaluate(std::span(&node, 1), Goal::deliver, {},
           std::make_shared<jit::Memory>(out.data(), std::ssize(out)));
  const jit::Memory& memory = *node->buffer.memory();
  if (memory.host() != out.data()) backend_of(a.device()).download(memory, out);
}

void save(const Array& a, std::shared_ptr<storage::Sink> sink, const RunOptions& run) {
  save(a, Buffer(std::move(sink)), run);
}

void save(const Array& a, const Buffer& sink, const RunOptions& run) {
  const Array result = graph::copy_of(a);
  Node* const node = &graph::node_of(result);
  evaluate(std::span(&node, 1), Goal::save, run, sink);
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

}  // namespace ingot::evaluator

void ingot::eval(std::span<const Array> arrays, const RunOptions& run) {
  exec::check_options("eval", run);
  if (arrays.size() == 1) {  // spares small arrays two allocations
    graph::Node* const node = &graph::node_of(arrays[0]);
    if (evaluator::needs_evaluating(*node)) evaluator::evaluate_and_wait(std::span(&node, 1), run);
    return;
  }
  for (auto& roots : evaluator::roots_by_device(arrays)) {
    std::erase_if(roots, [](const auto* node) { return !evaluator::needs_evaluating(*node); });
    if (!roots.empty()) evaluator::evaluate_and_wait(roots, run);
  }
}
