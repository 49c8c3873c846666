#include "jit/opencl/driver/hardware.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>

#include "jit/opencl/driver/installed.hpp"

namespace ingot::opencl {
namespace {

// Far below 2^31, where some drivers' work-item ids wrap, and short enough for display watchdogs.
constexpr dim_t launch_elements = dim_t{1} << 28;
// Intel's GPUs address more than 4 GiB of one buffer only under special build options.
constexpr dim_t gpu_buffer_bytes = dim_t{1} << 32;
// Whatever their bytes, OpenCL allows a kernel 255 arguments, as SPIR-V does. Ours take 8 each.
constexpr dim_t most_argument_bytes = dim_t{255} * 8;
// The forms for CPUs rely on how PoCL's compiler makes vectors, and crash Intel's.
constexpr std::string_view tuned_platform = "Portable Computing Language";
// Of the variables through which drivers take further options for their compilers.
constexpr std::array driver_prefixes{"POCL_", "OCLGRIND_", "CL_CONFIG_", "IGC_",  "NEO",
                                     "AMD_",  "RUSTICL_",  "CLOVER_",    "CLVK_", "CUDA_FORCE_"};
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

bool is_cpu(cl_device_id id) {
  const auto type = property<cl_device_type>(id, CL_DEVICE_TYPE);
  return (type & CL_DEVICE_TYPE_CPU) != 0 && (type & CL_DEVICE_TYPE_GPU) == 0;
}

bool is_intel_gpu(cl_device_id id) {
  return !is_cpu(id) && property<cl_uint>(id, CL_DEVICE_VENDOR_ID) == intel;
}

DeviceLimits limits_of(cl_device_id id, std::string_view platform_name) {
  dim_t buffer_bytes = bytes_property(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  if (is_intel_gpu(id)) buffer_bytes = std::min(buffer_bytes, gpu_buffer_bytes - 1);
  return {.memory_bytes = bytes_property(id, CL_DEVICE_GLOBAL_MEM_SIZE),
          .buffer_bytes = buffer_bytes,
          .argument_bytes = std::min(most_argument_bytes, static_cast<dim_t>(property<std::size_t>(
                                                              id, CL_DEVICE_MAX_PARAMETER_SIZE))),
          .launch_elements = launch_elements,
          .f64 = property<cl_device_fp_config>(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
          .cpu_tuning = is_cpu(id) && platform_name == tuned_platform};
}

dim_t group_size_of(cl_device_id id) {
  std::vector<std::size_t> sizes(
      std::max(1U, property<cl_uint>(id, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)), 1);
  clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof(std::size_t),
                  sizes.data(), nullptr);
  const auto most = std::min(sizes[0], property<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  return static_cast<dim_t>(std::bit_floor(std::clamp<std::size_t>(most, 1, usual_group_size)));
}

// Intel counts execution units, eight of which are about what others call a compute unit.
dim_t speed_of(cl_device_id id) {
  return dim_t{property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS)} *
         property<cl_uint>(id, CL_DEVICE_MAX_CLOCK_FREQUENCY) / (is_intel_gpu(id) ? 8 : 1);
}

std::string build_options_of(cl_device_id id) {
  // The first option fails the build on a device that does not claim the ability.
  const auto single = property<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  return fmt::format("-cl-std=CL1.2 -w {}", (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0
                                                ? "-cl-fp32-correctly-rounded-divide-sqrt"
                                                : "-DINGOT_OWN_ROUNDING");
}

// Nothing if one adds build options, since those may include any file.
std::optional<std::string> driver_variables() {
  std::vector<std::string_view> found;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    const std::string_view variable = *each;
    const auto begins = [&](std::string_view prefix) { return variable.starts_with(prefix); };
    if (variable.ends_with('=') || std::ranges::none_of(driver_prefixes, begins)) continue;
    if (variable.find("_BUILD_") < variable.find('=')) return std::nullopt;
    found.push_back(variable);
  }
  std::ranges::sort(found);
  return fmt::format("{}", fmt::join(found, "\n"));
}

Hardware examine(cl_platform_id platform, cl_device_id id, int number) {
  const std::string platform_name = platform_text(platform, CL_PLATFORM_NAME);
  Hardware hardware{
      .platform = platform,
      .id = id,
      .info = DeviceInfo{.device = Device::opencl(number),
                         .name = text_property(id, CL_DEVICE_NAME),
                         .driver = fmt::format("{} {}", platform_name,
                                               text_property(id, CL_DRIVER_VERSION)),
                         .limits = limits_of(id, platform_name)},
      .build_options = build_options_of(id),
      .is_gpu = (property<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
      .is_discrete = property<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE,
      .speed = speed_of(id),
      .group_size = group_size_of(id),
      .local_bytes = bytes_property(id, CL_DEVICE_LOCAL_MEM_SIZE),
      .compute_units = std::max(1U, property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS)),
      .register_bytes = is_intel_gpu(id) ? intel_register_bytes : usual_register_bytes};
  DeviceInfo& info = hardware.info;
  hardware.label = fmt::format("opencl:{} ({}, {})", number, info.name, info.driver);
  if (const auto variables = driver_variables()) {
    hardware.fingerprint =
        fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n", info.name, info.driver,
                    platform_text(platform, CL_PLATFORM_VERSION),
                    text_property(id, CL_DEVICE_VERSION), hardware.build_options, *variables);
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
    for (cl_device_id id : devices_of(platform)) {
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
