// Arrays whose elements are not on a device, and so are read or written a window at a time.
#pragma once

#include "jit/kernel/backend.hpp"

namespace ingot::stream {

/// Stands in the graph as a stored node's memory, and is never bound to a kernel.
class Source : public jit::Memory {
 public:
  explicit Source(dim_t bytes) : Memory(nullptr, bytes) {}

  /// Whole elements from byte `offset` on, as a kernel reads them. Any threads may call it at once.
  virtual void read(dim_t offset, std::span<std::byte> into) const = 0;
  /// Says that these bytes are read soon, and does not wait for them.
  virtual void expect(dim_t offset, dim_t bytes) const = 0;
  /// Whether a read is dear enough to take along the bytes between close runs.
  virtual bool prefers_long_reads() const { return false; }
  /// Whether it is a file too large for the system's cache, so that reads wait for the disk.
  virtual bool exceeds_cache() const { return false; }
  /// Says that these bytes are not read again soon.
  virtual void forget(dim_t /*offset*/, dim_t /*bytes*/) const {}
};

struct Footprint;

/// A source that other processes hold parts of. It is asked for whole windows instead, only when
/// they are needed and on the evaluating thread.
class RemoteSource : public Source {
 public:
  using Source::Source;

  /// The footprint's elements, packed in host memory.
  virtual std::shared_ptr<const Memory> window(const Footprint& footprint) const = 0;
};

/// Stands in an evaluation as its result's memory.
class Sink : public jit::Memory {
 public:
  explicit Sink(dim_t bytes) : Memory(nullptr, bytes) {}

  virtual void write(dim_t offset, std::span<const std::byte> bytes) const = 0;
  /// Whether each write must follow the previous one, as in a pipe.
  virtual bool is_sequential() const = 0;
};

}  // namespace ingot::stream
