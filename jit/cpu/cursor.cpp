#include "jit/cpu/cursor.hpp"

#include <cstdlib>

namespace ingot::cpu {
namespace {

// The output of a scan or a transform is written at every position, like a store.
std::size_t walked_operands(const jit::Kernel& kernel) {
  const bool writes_along =
      kernel.pattern == jit::Pattern::scan || kernel.pattern == jit::Pattern::transform;
  return writes_along ? kernel.operands() : kernel.first_output();
}

}  // namespace

Cursor::Cursor(const jit::Kernel& kernel, const jit::Arguments& arguments)
    : entries_(kernel.operands()) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const auto [memory, offset] = arguments.operands[i];
    const auto storage = storage_of(kernel, i);
    const dim_t unit = storage ? size_of(*storage) : 1;
    set(i, (storage ? place_of(memory->host()) : 0) + offset * unit, unit);
  }
}

Cursor::Cursor(const Cursor& other, std::size_t kept, std::size_t count) : entries_(count) {
  for (std::size_t i = 0; i < kept; ++i) entries_[i] = other.entries_[i];
}

int scattered_along(const jit::Kernel& kernel, const jit::Axis& axis) {
  int count = 0;
  for (std::size_t i = 0; i < walked_operands(kernel); ++i) {
    const bool written = i >= kernel.first_store();
    if (storage_of(kernel, i) && std::abs(axis.strides[i]) > 1) count += written ? 2 : 1;
  }
  return count;
}

dim_t distance_along(const jit::Kernel& kernel, const jit::Axis& axis) {
  dim_t sum = 0;
  for (std::size_t i = 0; i < walked_operands(kernel); ++i) {
    if (storage_of(kernel, i)) sum += std::abs(axis.strides[i]);
  }
  return sum;
}

bool is_denser(const jit::Kernel& kernel, const jit::Axis& a, const jit::Axis& b) {
  const int along_a = scattered_along(kernel, a);
  const int along_b = scattered_along(kernel, b);
  if (along_a != along_b || along_a == 0) return along_a < along_b;
  return distance_along(kernel, a) < distance_along(kernel, b);
}

bool outgrows_cache(const jit::Kernel& kernel, dim_t elements) {
  dim_t bytes = 0;
  for (const ir::Storage storage : kernel.stores) bytes += size_of(storage);
  return bytes > 0 && outgrows_cache(elements, bytes);
}

std::size_t best_lane_axis(const jit::Kernel& kernel, const jit::Axes& axes) {
  const auto score = [&](const jit::Axis& axis) {
    return std::pair(std::min(axis.extent, narrow_extent), -scattered_along(kernel, axis));
  };
  std::size_t best = 0;
  for (std::size_t i = 1; i < axes.size(); ++i) {
    if (score(axes[i]) >= score(axes[best])) best = i;
  }
  return best;
}

}  // namespace ingot::cpu
