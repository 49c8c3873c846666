// From arrays to their buffers: capture the pending graph, look up its plan, run it and commit.
#pragma once

#include <functional>

#include "ingot/run.hpp"
#include "runtime/graph/node.hpp"
#include "runtime/plan/options.hpp"

namespace ingot::evaluator {

using Roots = std::span<graph::Node* const>;

/// The array's elements, contiguous, on its device. It must not be empty.
std::shared_ptr<jit::Memory> stored_memory(const Array& a);

/// Computes a non-empty array on the CPU straight into the caller's memory, and keeps no copy.
void deliver(const Array& a, std::span<std::byte> out);

/// Computes a non-empty array into the sink, a tile at a time.
void save(const Array& a, std::shared_ptr<storage::Sink> sink, const RunOptions& run);
void save(const Array& a, const storage::Buffer& sink, const RunOptions& run);

/// Evaluates roots on one device that nobody asked for, in this process alone. Does nothing, and
/// gives false, if there is no room for them or they need other ranks.
bool evaluate_unasked(Roots roots, plan::Goal goal);

/// The non-empty arrays' nodes, in one list per device.
std::vector<std::vector<graph::Node*>> roots_by_device(std::span<const Array> arrays);

plan::Options options_for(Device device, plan::Goal goal);

/// The bytes that may go to arrays that nobody asked for, so that half the memory stays free.
dim_t room_to_keep(Device device);

/// Evaluates in this thread's stead, as a team of ranks does. The buffer is the one root's sink, or
/// empty.
using Delegate = std::function<void(Roots, plan::Goal, const RunOptions&, const storage::Buffer&)>;

/// Whether a delegate evaluates what this thread asks for.
bool is_delegated();

/// Gives what this thread asks for to a delegate, or to none, until the end of the scope.
class DelegateScope {
 public:
  explicit DelegateScope(const Delegate* delegate);
  DelegateScope(const DelegateScope&) = delete;
  DelegateScope& operator=(const DelegateScope&) = delete;
  ~DelegateScope();

 private:
  const Delegate* outer_;
};

}  // namespace ingot::evaluator
