#include "test/host/mock_devices.hpp"

#include <algorithm>
#include <cstring>

#include "test/host/real_driver.hpp"

namespace ingot::test {

MockDriver mock;

namespace {

cl_device_id installed = nullptr;

// A mock device's handle is its address.
const MockDevice* mock_of(cl_device_id id) {
  for (const MockDevice& each : mock.devices) {
    if (static_cast<const void*>(&each) == id) return &each;
  }
  return nullptr;
}

cl_device_id real(cl_device_id id) { return mock_of(id) != nullptr ? installed : id; }

// Where a query wants its answer.
struct Reply {
  size_t room;
  void* place;
  size_t* size;

  cl_int with_bytes(const void* bytes, size_t count) const {
    if (size != nullptr) *size = count;
    if (place == nullptr) return CL_SUCCESS;
    if (room < count) return CL_INVALID_VALUE;
    std::memcpy(place, bytes, count);
    return CL_SUCCESS;
  }
  cl_int with_text(const std::string& text) const {
    return with_bytes(text.c_str(), text.size() + 1);
  }
  template <class T>
  cl_int with(T value) const {
    return with_bytes(&value, sizeof value);
  }
};

}  // namespace

bool allows_group(cl_command_queue queue, cl_kernel kernel, size_t items) {
  if (mock.kernel_group_size != 0 && items > mock.kernel_group_size) return false;
  if (mock.local_bytes_factor == 0) return true;
  cl_device_id id = nullptr;
  cl_ulong taken = 0;
  cl_ulong room = 0;
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), static_cast<void*>(&id),
                        nullptr);
  clGetKernelWorkGroupInfo(kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof taken, &taken, nullptr);
  clGetDeviceInfo(id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof room, &room, nullptr);
  mock.most_local_bytes = std::max<size_t>(mock.most_local_bytes, taken);
  return taken <= room;
}

}  // namespace ingot::test

using namespace ingot::test;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void* place,
                         size_t* size) {
  if (name == CL_PLATFORM_NAME && !mock.name.empty())
    return Reply{room, place, size}.with_text(mock.name);
  return REAL(clGetPlatformInfo)(platform, name, room, place, size);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* ids,
                      cl_uint* count) {
  if (!mock.finds_devices) return CL_DEVICE_NOT_FOUND;
  if (mock.devices.empty()) return REAL(clGetDeviceIDs)(platform, type, room, ids, count);
  static const cl_platform_id first = platform;  // NOLINT(misc-misplaced-const)
  if (platform != first) return CL_DEVICE_NOT_FOUND;
  if (count != nullptr) *count = static_cast<cl_uint>(mock.devices.size());
  for (cl_uint i = 0; i < room; ++i) ids[i] = reinterpret_cast<cl_device_id>(&mock.devices.at(i));
  return REAL(clGetDeviceIDs)(platform, type, 1, &installed, nullptr);
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info name, size_t room, void* place,
                       size_t* size) {
  const Reply reply{room, place, size};
  if (name == CL_DRIVER_VERSION && !mock.version.empty()) return reply.with_text(mock.version);
  if (name == CL_DEVICE_LOCAL_MEM_SIZE && mock.local_bytes_factor != 0)
    return reply.with(cl_ulong{mock_local_bytes});
  if (const MockDevice* const device = mock_of(id)) {
    switch (name) {
      case CL_DEVICE_NAME: return reply.with_text(device->name);
      case CL_DEVICE_TYPE:
        return reply.with<cl_device_type>(device->is_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
      case CL_DEVICE_HOST_UNIFIED_MEMORY: return reply.with<cl_bool>(device->is_discrete ? 0 : 1);
      case CL_DEVICE_MAX_COMPUTE_UNITS: return reply.with<cl_uint>(device->compute_units);
      case CL_DEVICE_MAX_CLOCK_FREQUENCY: return reply.with<cl_uint>(1000);
      case CL_DEVICE_MAX_PARAMETER_SIZE: return reply.with(device->argument_bytes);
      case CL_DEVICE_SINGLE_FP_CONFIG:
        if (device->promises_rounding) break;
        return reply.with<cl_device_fp_config>(CL_FP_DENORM | CL_FP_INF_NAN |
                                               CL_FP_ROUND_TO_NEAREST);
      default: break;
    }
  }
  return REAL(clGetDeviceInfo)(real(id), name, room, place, size);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint,
                           const cl_device_id* ids,
                           void (*notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* status) {
  ++mock.contexts;
  if (const MockDevice* const device = mock_of(*ids); device != nullptr && !device->opens) {
    *status = CL_DEVICE_NOT_AVAILABLE;
    return nullptr;
  }
  cl_device_id id = real(*ids);
  return REAL(clCreateContext)(properties, 1, &id, notify, data, status);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id id,
                                      cl_command_queue_properties properties, cl_int* status) {
  if ((properties & CL_QUEUE_PROFILING_ENABLE) != 0) ++mock.timed_queues;
  return REAL(clCreateCommandQueue)(context, real(id), properties, status);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* status) {
  ++mock.source_builds;
  return REAL(clCreateProgramWithSource)(context, count, texts, lengths, status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint, const cl_device_id* ids,
                                     const size_t* sizes, const unsigned char** binaries,
                                     cl_int* statuses, cl_int* status) {
  ++mock.binary_loads;
  if (!mock.takes_binaries) {
    *status = CL_INVALID_BINARY;
    return nullptr;
  }
  cl_device_id id = real(*ids);
  return REAL(clCreateProgramWithBinary)(context, 1, &id, sizes, binaries, statuses, status);
}

cl_int clBuildProgram(cl_program program, cl_uint, const cl_device_id* ids, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  mock.latest_options = options;
  if (const MockDevice* const device = mock_of(*ids)) mock.latest_options += " " + device->options;
  cl_device_id id = real(*ids);
  return REAL(clBuildProgram)(program, 1, &id, mock.latest_options.c_str(), notify, data);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id id, cl_program_build_info name,
                             size_t room, void* place, size_t* size) {
  return REAL(clGetProgramBuildInfo)(program, real(id), name, room, place, size);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info name,
                                size_t room, void* place, size_t* size) {
  if (name == CL_KERNEL_WORK_GROUP_SIZE && mock.kernel_group_size != 0)
    return Reply{room, place, size}.with(mock.kernel_group_size);
  const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, real(id), name, room, place, size);
  if (name == CL_KERNEL_LOCAL_MEM_SIZE && mock.local_bytes_factor != 0)
    *static_cast<cl_ulong*>(place) *= mock.local_bytes_factor;
  return status;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint number, size_t size, const void* value) {
  mock.most_arguments = std::max<size_t>(mock.most_arguments, number + 1);
  return REAL(clSetKernelArg)(kernel, number, size, value);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
