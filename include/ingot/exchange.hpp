// Sharing memory with other libraries, without copying. dlpack.hpp and eigen.hpp build on this.
#pragma once

#include <memory>

#include "ingot/array.hpp"

// OpenCL's handles are pointers to these, so its headers are not needed here.
struct _cl_context;
struct _cl_command_queue;
struct _cl_mem;

namespace ingot {

/// Elements where they lie in the host's memory.
struct HostView {
  /// The element whose indices are all 0. Null if there is none.
  const void* data = nullptr;
  /// The elements' type, and the extents.
  DType dtype{};
  Shape shape{};
  /// In elements; they may be negative or 0. `borrow` takes none to mean row-major order.
  Shape strides{};
  /// Keeps the memory alive.
  std::shared_ptr<const void> owner{};
};

/// Evaluates an array, downloads it if it is on a device, and says where it is. A view of stored
/// data keeps its strides. The elements stay as they are while the owner lives, and must not be
/// written.
[[nodiscard]] INGOT_API HostView lend(const Array& a);

/// Reads the elements in place, as the other forms of `borrow` do.
[[nodiscard]] INGOT_API Array borrow(const HostView& view);

/// A `cl_mem` that holds an array's elements in row-major order, from its start.
struct DeviceView {
  _cl_mem* buffer = nullptr;
  /// Keeps Ingot from releasing, reusing or overwriting the buffer.
  std::shared_ptr<const void> owner{};
};

/// Evaluates an array on an OpenCL device and hands out its buffer, which must not be written.
[[nodiscard]] INGOT_API DeviceView lend_buffer(const Array& a);

/// Reads a buffer of the device's context in place, and retains it. Ingot never writes to it.
/// `owner` is held for as long, which a buffer from `lend_buffer` needs.
[[nodiscard]] INGOT_API Array borrow_buffer(_cl_mem* buffer, const Shape& shape, DType dtype,
                                            Device device, std::shared_ptr<const void> owner = {});

/// The `cl_context` of an OpenCL device, which lives as long as the process.
[[nodiscard]] INGOT_API _cl_context* opencl_context(Device device);

/// Its in-order `cl_command_queue`. Commands put there are ordered with Ingot's own.
[[nodiscard]] INGOT_API _cl_command_queue* opencl_queue(Device device);

}  // namespace ingot
