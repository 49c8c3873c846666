// From arrays to their buffers: take a snapshot, find or make its plan, and run it.
#pragma once

#include "ingot/run.hpp"
#include "runtime/plan/fusion.hpp"
#include "runtime/stream/external.hpp"

namespace ingot::plan {

/// The array's elements, contiguous, on its device. It must not be empty.
std::shared_ptr<jit::Memory> stored_memory(const Array& a, Purpose purpose = Purpose::store);

/// Computes a non-empty array on the CPU straight into the caller's memory, and keeps no copy.
void deliver(const Array& a, std::span<std::byte> out);

/// Computes a non-empty array into the sink, a window at a time.
void save(const Array& a, std::shared_ptr<stream::Sink> sink, const RunOptions& run);

/// The non-empty arrays' nodes, in one list per device.
std::vector<std::vector<graph::Node*>> roots_by_device(std::span<const Array> arrays);

Conditions conditions_for(Device device, Purpose purpose);

}  // namespace ingot::plan
