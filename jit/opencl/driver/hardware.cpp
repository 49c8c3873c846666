#include "jit/opencl/driver/hardware.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace ingot::opencl {
namespace {

// Far below 2^31, where some drivers' work-item ids wrap, and short enough for display watchdogs.
constexpr dim_t launch_elements = dim_t{1} << 28;
// Intel's GPUs address more than 4 GiB of one buffer only under special build options.
constexpr dim_t gpu_buffer_bytes = dim_t{1} << 32;
constexpr cl_uint intel = 0x8086;
constexpr std::size_t usual_group_size = 256;
constexpr dim_t usual_register_bytes = 1024;
constexpr dim_t intel_register_bytes = 512;

// Zero if the driver does not know the property.
template <class T>
T property(cl_device_id device, cl_device_info name) {
  T value{};
  return clGetDeviceInfo(device, name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
}

dim_t bytes_property(cl_device_id device, cl_device_info name) {
  return static_cast<dim_t>(property<cl_ulong>(device, name));
}

std::string text_property(cl_device_id device, cl_device_info name) {
  return query_text([&](auto... rest) { return clGetDeviceInfo(device, name, rest...); });
}

// The list that `query(capacity, entries, count)` gives. Drivers report an empty one as an error.
template <class T, class Query>
std::vector<T> query_list(Query query) {
  cl_uint count = 0;
  if (query(0U, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<T> list(count);
  return query(count, list.data(), nullptr) == CL_SUCCESS ? list : std::vector<T>{};
}

bool is_cpu(cl_device_id id) {
  const auto type = property<cl_device_type>(id, CL_DEVICE_TYPE);
  return (type & CL_DEVICE_TYPE_CPU) != 0 && (type & CL_DEVICE_TYPE_GPU) == 0;
}

bool is_intel_gpu(cl_device_id id) {
  return !is_cpu(id) && property<cl_uint>(id, CL_DEVICE_VENDOR_ID) == intel;
}

DeviceLimits limits_of(cl_device_id id) {
  dim_t buffer_bytes = bytes_property(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  if (is_intel_gpu(id)) buffer_bytes = std::min(buffer_bytes, gpu_buffer_bytes - 1);
  return {
      .memory_bytes = bytes_property(id, CL_DEVICE_GLOBAL_MEM_SIZE),
      .buffer_bytes = buffer_bytes,
      .argument_bytes = static_cast<dim_t>(property<std::size_t>(id, CL_DEVICE_MAX_PARAMETER_SIZE)),
      .launch_elements = launch_elements,
      .f64 = property<cl_device_fp_config>(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
      .cpu_tuning = is_cpu(id)};
}

dim_t group_size_of(cl_device_id id) {
  std::vector<std::size_t> sizes(
      std::max(1U, property<cl_uint>(id, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)), 1);
  clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof(std::size_t),
                  sizes.data(), nullptr);
  const auto most = std::min(sizes[0], property<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  return static_cast<dim_t>(std::bit_floor(std::clamp<std::size_t>(most, 1, usual_group_size)));
}

Hardware examine(cl_platform_id platform, cl_device_id id, int number) {
  const std::string platform_name = query_text(
      [&](auto... rest) { return clGetPlatformInfo(platform, CL_PLATFORM_NAME, rest...); });
  Hardware hardware{
      .platform = platform,
      .id = id,
      .info = DeviceInfo{.device = Device::opencl(number),
                         .name = text_property(id, CL_DEVICE_NAME),
                         .driver = fmt::format("{} {}", platform_name,
                                               text_property(id, CL_DRIVER_VERSION)),
                         .limits = limits_of(id)},
      .build_options = "-cl-std=CL1.2 -w",
      .group_size = group_size_of(id),
      .local_bytes = bytes_property(id, CL_DEVICE_LOCAL_MEM_SIZE),
      .compute_units = std::max(1U, property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS)),
      .register_bytes = is_intel_gpu(id) ? intel_register_bytes : usual_register_bytes};
  DeviceInfo& info = hardware.info;
  hardware.label = fmt::format("opencl:{} ({})", number, info.name);

  // The option fails the build on a device that does not claim the ability.
  const auto single = property<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  if ((single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
    hardware.build_options += " -cl-fp32-correctly-rounded-divide-sqrt";
  } else {
    info.exact = false;
    info.reason = "the driver does not promise correctly rounded f32 division and square root";
  }
  if (property<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) {
    info.usable = info.exact = false;
    info.reason = "it is big-endian";
  }
  return hardware;
}

}  // namespace

std::vector<Hardware> find_hardware() {
  std::vector<Hardware> found;
  for (cl_platform_id platform : query_list<cl_platform_id>(clGetPlatformIDs)) {
    const auto ids = query_list<cl_device_id>(
        [&](auto... rest) { return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, rest...); });
    for (cl_device_id id : ids) {
      found.push_back(examine(platform, id, static_cast<int>(found.size())));
    }
  }
  return found;
}

DeviceLimits lowered(const DeviceLimits& own, const DeviceLimits& wanted) {
  const auto lower = [&](dim_t DeviceLimits::* size) {
    return wanted.*size == 0 ? own.*size : std::min(own.*size, wanted.*size);
  };
  return {.memory_bytes = lower(&DeviceLimits::memory_bytes),
          .buffer_bytes = lower(&DeviceLimits::buffer_bytes),
          .argument_bytes = lower(&DeviceLimits::argument_bytes),
          .launch_elements = lower(&DeviceLimits::launch_elements),
          .f64 = own.f64 && wanted.f64,
          .cpu_tuning = own.cpu_tuning && wanted.cpu_tuning};
}

}  // namespace ingot::opencl
