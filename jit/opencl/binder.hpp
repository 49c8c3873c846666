// Fits the arrays of one run into a kernel's arguments.
#pragma once

#include "jit/opencl/driver/memory.hpp"
#include "jit/opencl/source/signature.hpp"

namespace ingot::opencl {

/// Each operand has its own pointers while those fit. Past that, operands in the same array share
/// them. OpenCL 1.2 cannot put pointers in a buffer, so if there are still too many, the smallest
/// arrays are copied into one *bundle* on the device, and those that are written are copied back.
class Binder {
 public:
  Binder(const jit::Kernel& kernel, const jit::Arguments& arguments, Pool& pool,
         const DeviceLimits& limits);

  const ArgumentLayout& layout() const { return layout_; }
  /// In the order of the layout's slots.
  const std::vector<const DeviceMemory*>& arrays() const { return arrays_; }
  /// Of each operand and table within its slot, in elements.
  const std::vector<dim_t>& offsets() const { return offsets_; }
  /// Whether an operand in memory starts on a vector's boundary.
  bool starts_vector(std::size_t operand, dim_t element_bytes) const;

  /// Queues the copies out of the bundle.
  void write_back() const;

 private:
  struct Bundled {
    const DeviceMemory* array;
    dim_t start;
    bool written = false;
  };

  std::size_t add_slot(const DeviceMemory* array);
  void share_slots(const jit::Kernel& kernel, const std::vector<const DeviceMemory*>& operands,
                   dim_t room, const DeviceLimits& limits);

  Pool& pool_;
  ArgumentLayout layout_;
  std::vector<const DeviceMemory*> arrays_;
  std::vector<dim_t> offsets_;
  std::unique_ptr<DeviceMemory> bundle_;
  std::vector<Bundled> bundled_;
};

}  // namespace ingot::opencl
