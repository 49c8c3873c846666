#include "jit/opencl/driver/memory.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "ingot/error.hpp"
#include "jit/support/bytes_text.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl {
namespace {

constexpr int unsplit = 62;
constexpr std::size_t most_idle_buffers = 256;
// The share of the device that idle buffers may keep from other programs.
constexpr dim_t idle_share = 4;

// Sixteen sizes per doubling, so that similar arrays share buffers and at most 6% is wasted.
dim_t size_class(dim_t bytes) {
  const dim_t step = floor_power_of_two(bytes) / 16;
  return round_up(bytes, std::max<dim_t>(step, 64));
}

constexpr std::string_view remedy =
    "free other arrays on the device, work on slices, or use the CPU";

[[noreturn]] void out_of_memory(const Queue& queue, dim_t bytes, std::string_view cause) {
  throw ResourceError(fmt::format("{}: out of memory: cannot allocate {}, {}; {}",
                                  queue.hardware().label, bytes_text(bytes), cause, remedy));
}

}  // namespace

DeviceMemory::DeviceMemory(Pool& pool, dim_t bytes, const DeviceLimits& limits)
    : Memory(nullptr, bytes),
      pool_(pool),
      shift_(bytes <= limits.buffer_bytes
                 ? unsplit
                 : std::countr_zero(std::bit_floor(as_size(limits.buffer_bytes)))) {
  if (bytes > limits.memory_bytes) {
    out_of_memory(pool.queue(), bytes,
                  fmt::format("since it has only {}", bytes_text(limits.memory_bytes)));
  }
  const dim_t piece_bytes = dim_t{1} << shift_;
  pieces_.reserve(as_size(ceil_div(bytes, piece_bytes)));
  try {
    // A buffer cannot be empty, and an empty array is still passed to kernels.
    for (dim_t left = std::max<dim_t>(bytes, 1); left > 0; left -= piece_bytes) {
      pieces_.push_back(pool.take(std::min(left, piece_bytes), limits));
    }
  } catch (...) {
    release();
    throw;
  }
  pool.record(bytes);
}

DeviceMemory::DeviceMemory(Pool& pool, DeviceBuffer borrowed)
    : Memory(nullptr, borrowed.bytes), pool_(pool), shift_(unsplit), borrowed_(true) {
  pieces_.push_back(std::move(borrowed));
}

DeviceMemory::~DeviceMemory() {
  // In a forked child the pool abandons any buffer, as the driver must not be called.
  if (borrowed_ && !pool_.queue().forked()) return;
  if (!borrowed_) pool_.record(-bytes());
  release();
}

void DeviceMemory::release() noexcept {
  for (DeviceBuffer& piece : pieces_) pool_.give(std::move(piece));
}

DeviceBuffer Pool::take(dim_t bytes, const DeviceLimits& limits) {
  std::unique_lock lock(mutex_);
  const dim_t room = limits.memory_bytes - live_bytes_;
  if (bytes > room) {
    out_of_memory(queue_, bytes,
                  fmt::format("since {} of its {} are in use", bytes_text(live_bytes()),
                              bytes_text(limits.memory_bytes)));
  }
  DeviceBuffer buffer{.bytes = std::min({size_class(bytes), limits.buffer_bytes, room})};
  // Counted before the buffer exists, so that threads cannot pass the limit together.
  live_bytes_ += buffer.bytes;
  if (const auto idle = std::ranges::find(idle_, buffer.bytes, &DeviceBuffer::bytes);
      idle != idle_.end()) {
    buffer = std::move(*idle);
    idle_.erase(idle);
    idle_bytes_ -= buffer.bytes;
    return buffer;
  }
  lock.unlock();
  try {
    make_room(room - buffer.bytes);
    buffer.handle = queue_.try_buffer(buffer.bytes);
    if (!buffer.handle) {
      make_room(0);
      buffer.handle = queue_.try_buffer(buffer.bytes);
    }
    if (!buffer.handle) out_of_memory(queue_, bytes, "since the driver has no more");
  } catch (...) {
    live_bytes_ -= buffer.bytes;
    throw;
  }
  return buffer;
}

void Pool::give(DeviceBuffer buffer) noexcept {
  if (queue_.forked()) {
    static_cast<void>(buffer.handle.release());  // NOLINT(bugprone-unused-return-value)
    return;
  }
  const std::lock_guard lock(mutex_);
  live_bytes_ -= buffer.bytes;
  try {
    idle_.push_front(std::move(buffer));
  } catch (const std::bad_alloc&) {
    return;  // the driver takes it back instead
  }
  idle_bytes_ += idle_.front().bytes;
  evict_to(queue_.hardware().info.limits.memory_bytes / idle_share);
}

void Pool::drain() {
  tables_.clear();
  make_room(0);
}

void Pool::refuse(std::string_view what) const {
  throw ResourceError(fmt::format("{}: out of memory: the driver has no room for {}; {}",
                                  queue_.hardware().label, what, remedy));
}

void Pool::evict_to(dim_t idle_bytes) noexcept {
  if (idle_bytes_ > idle_bytes) ++evictions_;
  while (idle_bytes_ > idle_bytes || idle_.size() > most_idle_buffers) {
    idle_bytes_ -= idle_.back().bytes;
    idle_.pop_back();
  }
}

// A released buffer's memory comes back only when the kernels that use it have run.
void Pool::make_room(dim_t idle_bytes) {
  std::unique_lock lock(mutex_);
  evict_to(idle_bytes);
  const dim_t evictions = evictions_;
  if (evictions == awaited_evictions_) return;
  lock.unlock();
  queue_.finish();
  lock.lock();
  awaited_evictions_ = std::max(awaited_evictions_, evictions);
}

void copy(Pool& pool, const DeviceMemory& from, dim_t from_offset, const DeviceMemory& to,
          dim_t to_offset, dim_t bytes) {
  from.each_part(from_offset, bytes, [&](cl_mem source, dim_t at, dim_t done, dim_t length) {
    to.each_part(to_offset + done, length, [&](cl_mem target, dim_t into, dim_t more, dim_t part) {
      pool.with_room_for("a copy of an array", [&](Queue& queue) {
        return queue.try_copy(source, at + more, target, into, part);
      });
    });
  });
}

}  // namespace ingot::opencl
