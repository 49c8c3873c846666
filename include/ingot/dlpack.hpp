// Exchange with DLPack, on the CPU and without copying. Needs <dlpack/dlpack.h>.
#pragma once

#include <dlpack/dlpack.h>

#include <string>

#include "ingot/error.hpp"
#include "ingot/exchange.hpp"

namespace ingot {
namespace detail {

inline DLDataType dlpack_type(DType dtype) {
  constexpr int bool_code = 6;  // kDLBool, which headers before 0.8 lack
  int code = is_unsigned_integer(dtype) ? kDLUInt : kDLInt;
  if (is_floating(dtype)) code = dtype == bf16 ? kDLBfloat : kDLFloat;
  if (dtype == boolean) code = bool_code;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

inline DType dtype_for(DLDataType type) {
  for (const DType dtype : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64}) {
    const DLDataType own = dlpack_type(dtype);
    if (own.code == type.code && own.bits == type.bits && own.lanes == type.lanes) return dtype;
  }
  throw UsageError("from_dlpack: Ingot has no type of code " + std::to_string(type.code) + ", " +
                   std::to_string(type.bits) + " bits and " + std::to_string(type.lanes) +
                   " lanes");
}

}  // namespace detail

/// What `lend` gives, as a tensor. The consumer must not write, and calls the deleter when done.
[[nodiscard]] inline DLManagedTensor* to_dlpack(const Array& a) {
  auto view = std::make_unique<HostView>(lend(a));
  const DLTensor tensor{.data = const_cast<void*>(view->data),
                        .device = {kDLCPU, 0},
                        .ndim = static_cast<int>(a.ndim()),
                        .dtype = detail::dlpack_type(a.dtype()),
                        .shape = const_cast<dim_t*>(view->shape.begin()),
                        .strides = const_cast<dim_t*>(view->strides.begin()),
                        .byte_offset = 0};
  return new DLManagedTensor{tensor, view.release(), [](DLManagedTensor* self) {
                               delete static_cast<HostView*>(self->manager_ctx);
                               delete self;
                             }};
}

/// Borrows a tensor on the CPU, and calls its deleter once no array needs it. If this throws, the
/// tensor is still the caller's.
inline Array from_dlpack(DLManagedTensor* managed) {
  if (managed == nullptr) throw UsageError("from_dlpack: expected a tensor, got a null pointer");
  const DLTensor& tensor = managed->dl_tensor;
  if (tensor.device.device_type != kDLCPU) {
    throw UsageError("from_dlpack: expected a tensor on the CPU, got device type " +
                     std::to_string(tensor.device.device_type));
  }
  if (tensor.ndim < 0 || tensor.ndim > max_rank)
    throw UsageError("from_dlpack: expected 0 to 16 axes, got " + std::to_string(tensor.ndim));
  struct Owner {
    DLManagedTensor* managed = nullptr;
    ~Owner() {
      if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
    }
  };
  const auto owner = std::make_shared<Owner>();
  HostView view{.dtype = detail::dtype_for(tensor.dtype), .owner = owner};
  if (tensor.data != nullptr)
    view.data = static_cast<const char*>(tensor.data) + tensor.byte_offset;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    view.shape.push_back(tensor.shape[axis]);
    if (tensor.strides != nullptr) view.strides.push_back(tensor.strides[axis]);
  }
  Array result = borrow(view);
  owner->managed = managed;
  return result;
}

}  // namespace ingot
