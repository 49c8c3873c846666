// Device memory: arrays in one or several buffers, and the pool that recycles those.
#pragma once

#include <algorithm>
#include <atomic>
#include <list>
#include <vector>

#include "jit/opencl/driver/queue.hpp"
#include "jit/opencl/driver/table_cache.hpp"

namespace ingot::opencl {

class Pool;

struct DeviceBuffer {
  Owned<cl_mem> handle;
  dim_t bytes = 0;
};

/// Byte i is in piece i >> shift. Pieces are a power of two long, so no element straddles two.
class DeviceMemory final : public jit::Memory {
 public:
  DeviceMemory(Pool& pool, dim_t bytes, const DeviceLimits& limits);
  /// A caller's buffer, which the pool neither counts nor takes.
  DeviceMemory(Pool& pool, DeviceBuffer borrowed);
  ~DeviceMemory() override;

  bool is_borrowed() const { return borrowed_; }
  int shift() const { return shift_; }
  std::size_t pieces() const { return pieces_.size(); }
  cl_mem piece(std::size_t i) const { return pieces_[i].handle.get(); }

  /// Calls `visit(buffer, offset in it, bytes already visited, length)` for each part of a range.
  template <class Visit>
  void each_part(dim_t offset, dim_t length, Visit visit) const {
    for (dim_t done = 0; done < length;) {
      const dim_t inside = (offset + done) & ((dim_t{1} << shift_) - 1);
      const dim_t part = std::min(length - done, (dim_t{1} << shift_) - inside);
      visit(piece(static_cast<std::size_t>((offset + done) >> shift_)), inside, done, part);
      done += part;
    }
  }

 private:
  void release() noexcept;

  Pool& pool_;
  int shift_;
  bool borrowed_ = false;
  std::vector<DeviceBuffer> pieces_;
};

/// The planner never hands a backend another's memory.
inline const DeviceMemory& on_device(const jit::Memory& memory) {
  return static_cast<const DeviceMemory&>(memory);
}

/// A buffer may be handed out again while kernels that use it are still queued, since whatever its
/// next owner queues runs after them.
class Pool {
 public:
  explicit Pool(Queue& queue) : queue_(queue) {}

  Queue& queue() const { return queue_; }
  TableCache& tables() { return tables_; }

  /// A buffer of at least `bytes`, or `ResourceError`.
  DeviceBuffer take(dim_t bytes, const DeviceLimits& limits);
  void give(DeviceBuffer buffer) noexcept;
  /// Returns every idle buffer and every table to the driver.
  void drain();
  dim_t live_bytes() const { return live_bytes_; }

  /// Memory counts in the program's statistics only from here on, so that the probe's does not.
  void start_recording() { is_recording_ = true; }
  void record(dim_t bytes) const {
    if (is_recording_) queue_.host().record_memory(bytes);
  }

  /// Calls `attempt(queue)`, which returns false if memory is short. It is then called again once
  /// the pool is drained, and if that fails too this throws `ResourceError` about `what`.
  template <class Attempt>
  void with_room_for(std::string_view what, const Attempt& attempt) {
    if (attempt(queue_)) return;
    drain();
    if (!attempt(queue_)) refuse(what);
  }

 private:
  [[noreturn]] void refuse(std::string_view what) const;
  void evict_to(dim_t idle_bytes) noexcept;
  void make_room(dim_t idle_bytes);

  Queue& queue_;
  TableCache tables_;
  bool is_recording_ = false;
  std::mutex mutex_;
  std::list<DeviceBuffer> idle_;  // most recently used first
  dim_t idle_bytes_ = 0;
  std::atomic<dim_t> live_bytes_ = 0;
  // While these differ, queued kernels may still hold buffers that the pool has released.
  dim_t evictions_ = 0;
  dim_t awaited_evictions_ = 0;
};

/// Queues a copy between any two ranges.
void copy(Pool& pool, const DeviceMemory& from, dim_t from_offset, const DeviceMemory& to,
          dim_t to_offset, dim_t bytes);

}  // namespace ingot::opencl
