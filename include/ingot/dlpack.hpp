// Exchange with DLPack, on the CPU and without copying. Needs <dlpack/dlpack.h>.
#pragma once

#include <dlpack/dlpack.h>

#include <algorithm>
#include <string>

#include "ingot/data.hpp"
#include "ingot/error.hpp"
#include "ingot/exchange.hpp"

namespace ingot {
namespace detail {

inline DLDataType dlpack_type(DType dtype) {
  constexpr int bool_code = 6;  // kDLBool, which headers before 0.8 lack
  int code = 0;
  switch (kind_of(dtype)) {
    case TypeKind::boolean: code = bool_code; break;
    case TypeKind::unsigned_integer: code = kDLUInt; break;
    case TypeKind::signed_integer: code = kDLInt; break;
    case TypeKind::floating: code = dtype == bf16 ? kDLBfloat : kDLFloat; break;
    case TypeKind::complex: code = kDLComplex; break;
  }
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

inline DType dtype_for(DLDataType type) {
  for (const TypeInfo& row : type_table) {
    const DLDataType own = dlpack_type(row.type);
    if (own.code == type.code && own.bits == type.bits && own.lanes == type.lanes) return row.type;
  }
  throw UsageError("from_dlpack: Ingot has no type of code " + std::to_string(type.code) + ", " +
                   std::to_string(type.bits) + " bits and " + std::to_string(type.lanes) +
                   " lanes");
}

// The tensor points into `view`.
inline DLTensor dlpack_tensor(const HostView& view) {
  return {.data = const_cast<void*>(view.data),
          .device = {kDLCPU, 0},
          .ndim = static_cast<int>(view.shape.size()),
          .dtype = dlpack_type(view.dtype),
          .shape = const_cast<dim_t*>(view.shape.begin()),
          .strides = const_cast<dim_t*>(view.strides.begin()),
          .byte_offset = 0};
}

// `Managed` is DLPack's older or newer structure.
template <class Managed>
Managed* export_tensor(const Array& a) {
  auto view = std::make_unique<HostView>(lend(a));
  auto* const managed = new Managed{};  // NOLINT(bugprone-invalid-enum-default-initialization)
  managed->dl_tensor = dlpack_tensor(*view);
  managed->manager_ctx = view.release();
  managed->deleter = [](Managed* self) {
    delete static_cast<HostView*>(self->manager_ctx);
    delete self;
  };
  return managed;
}

template <class Managed>
Array import_tensor(Managed* managed) {
  if (managed == nullptr) throw UsageError("from_dlpack: expected a tensor, got a null pointer");
  const DLTensor& tensor = managed->dl_tensor;
  if (tensor.device.device_type != kDLCPU) {
    throw UsageError("from_dlpack: expected a tensor on the CPU, got device type " +
                     std::to_string(tensor.device.device_type));
  }
  if (tensor.ndim < 0 || tensor.ndim > max_rank)
    throw UsageError("from_dlpack: expected 0 to 16 axes, got " + std::to_string(tensor.ndim));
  struct Owner {
    Managed* managed = nullptr;
    ~Owner() {
      if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
    }
  };
  const auto owner = std::make_shared<Owner>();
  HostView view{.dtype = dtype_for(tensor.dtype), .owner = owner};
  if (tensor.data != nullptr)
    view.data = static_cast<const char*>(tensor.data) + tensor.byte_offset;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    view.shape.push_back(tensor.shape[axis]);
    if (tensor.strides != nullptr) view.strides.push_back(tensor.strides[axis]);
  }
  Array result = ingot::borrow(view);
  owner->managed = managed;
  return result;
}

}  // namespace detail

/// What `lend` gives, as a tensor. The consumer must not write, and calls the deleter when done.
[[nodiscard]] inline DLManagedTensor* to_dlpack(const Array& a) {
  return detail::export_tensor<DLManagedTensor>(a);
}

/// Borrows a tensor on the CPU, and calls its deleter once no array needs it. If this throws, the
/// tensor is still the caller's.
inline Array from_dlpack(DLManagedTensor* managed) { return detail::import_tensor(managed); }

// Argument-dependent lookup does not find these, so a program may have its own of the same names.
namespace functions {

/// The same values on the CPU, copied only if an export would have a negative stride, which
/// PyTorch cannot take.
[[nodiscard]] inline Array without_negative_strides(const Array& a) {
  const Array host = a.to(Device::cpu());
  const auto is_negative = [](dim_t stride) { return stride < 0; };
  return std::ranges::any_of(lend(host).strides, is_negative) ? copy(host) : host;
}

#ifdef DLPACK_MAJOR_VERSION  // headers before 1.0 lack the versioned tensor

/// As `to_dlpack`, and marked as read-only.
[[nodiscard]] inline DLManagedTensorVersioned* to_dlpack_versioned(const Array& a) {
  auto* const managed = detail::export_tensor<DLManagedTensorVersioned>(a);
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  return managed;
}

/// As `from_dlpack`. The tensor may be read-only, and must have the header's major version.
[[nodiscard]] inline Array from_dlpack_versioned(DLManagedTensorVersioned* managed) {
  // Another major version may lay the other fields out differently.
  if (managed != nullptr && managed->version.major != DLPACK_MAJOR_VERSION) {
    throw UsageError("from_dlpack_versioned: expected major version " +
                     std::to_string(DLPACK_MAJOR_VERSION) + ", got " +
                     std::to_string(managed->version.major));
  }
  return detail::import_tensor(managed);
}

#endif

}  // namespace functions

using namespace functions;

}  // namespace ingot
