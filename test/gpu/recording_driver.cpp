#include "test/gpu/recording_driver.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

namespace ingot::test {

Recording recording;

namespace {

// Every handle points to one of these, or to a `Gpu`. None is ever freed.
struct Object {
  std::string source{};
  std::string kernel{};
  std::map<cl_uint, std::vector<unsigned char>> arguments{};
};

template <class Handle>
Handle make(cl_int* status, Object object = {}) {
  static auto& objects = *new std::deque<Object>;
  if (status != nullptr) *status = CL_SUCCESS;
  return reinterpret_cast<Handle>(&objects.emplace_back(std::move(object)));
}

Object& object_of(void* handle) { return *static_cast<Object*>(handle); }
const Gpu& gpu_of(cl_device_id device) { return *reinterpret_cast<const Gpu*>(device); }

// Where the answer to a query goes.
struct Reply {
  std::size_t capacity;
  void* place;
  std::size_t* needed;

  cl_int bytes(const void* value, std::size_t size) const {
    if (needed != nullptr) *needed = size;
    if (place == nullptr) return CL_SUCCESS;
    if (capacity < size) return CL_INVALID_VALUE;
    std::memcpy(place, value, size);
    return CL_SUCCESS;
  }
  cl_int text(const char* value) const { return bytes(value, std::strlen(value) + 1); }
  template <class T>
  cl_int as(T value) const {
    return bytes(&value, sizeof value);
  }
};

cl_int queued(cl_event* event) {
  if (event != nullptr) *event = make<cl_event>(nullptr);
  return CL_SUCCESS;
}

cl_int other_command(cl_event* event) {
  ++recording.other_commands;
  return queued(event);
}

}  // namespace
}  // namespace ingot::test

using namespace ingot::test;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
cl_int clGetPlatformIDs(cl_uint, cl_platform_id* platforms, cl_uint* count) {
  if (platforms != nullptr) *platforms = make<cl_platform_id>(nullptr);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id, cl_platform_info, size_t size, void* to, size_t* needed) {
  return Reply{size, to, needed}.text("Recorder");
}

cl_int clGetDeviceIDs(cl_platform_id, cl_device_type, cl_uint capacity, cl_device_id* devices,
                      cl_uint* count) {
  for (std::size_t i = 0; i < std::min<std::size_t>(capacity, gpus.size()); ++i) {
    devices[i] = reinterpret_cast<cl_device_id>(const_cast<Gpu*>(&gpus[i]));
  }
  if (count != nullptr) *count = gpus.size();
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* to,
                       size_t* needed) {
  const Reply reply{size, to, needed};
  const Gpu& gpu = gpu_of(device);
  constexpr cl_device_fp_config ieee =
      CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
  switch (name) {
    case CL_DEVICE_NAME: return reply.text(gpu.name);
    case CL_DEVICE_VENDOR: return reply.text(gpu.vendor);
    case CL_DEVICE_VERSION: return reply.text("OpenCL 1.2");
    case CL_DRIVER_VERSION: return reply.text("1");
    case CL_DEVICE_VENDOR_ID: return reply.as(gpu.vendor_id);
    case CL_DEVICE_TYPE: return reply.as<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE: return reply.as<cl_bool>(CL_TRUE);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return reply.as(gpu.compute_units);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return reply.as<cl_uint>(3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return reply.as(std::array<size_t, 3>{1024, 1024, 64});
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return reply.as(gpu.group_size);
    case CL_DEVICE_LOCAL_MEM_SIZE: return reply.as(gpu.local_bytes);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return reply.as(gpu.argument_bytes);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return reply.as(gpu.memory_bytes);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return reply.as(gpu.buffer_bytes);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return reply.as<cl_uint>(1024);
    case CL_DEVICE_DOUBLE_FP_CONFIG: return reply.as(ieee);
    case CL_DEVICE_SINGLE_FP_CONFIG: return reply.as(ieee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    default: return CL_INVALID_VALUE;
  }
}

cl_context clCreateContext(const cl_context_properties*, cl_uint, const cl_device_id*,
                           void (*)(const char*, const void*, size_t, void*), void*,
                           cl_int* status) {
  return make<cl_context>(status);
}

cl_command_queue clCreateCommandQueue(cl_context, cl_device_id, cl_command_queue_properties,
                                      cl_int* status) {
  return make<cl_command_queue>(status);
}

// A handle stands for the buffer's address among a kernel's arguments, and so is aligned like one.
cl_mem clCreateBuffer(cl_context, cl_mem_flags, size_t, void*, cl_int* status) {
  static std::uintptr_t buffers = 0;
  *status = CL_SUCCESS;
  return reinterpret_cast<cl_mem>(++buffers << 36);  // NOLINT(performance-no-int-to-ptr)
}

cl_program clCreateProgramWithSource(cl_context, cl_uint, const char** texts, const size_t*,
                                     cl_int* status) {
  return make<cl_program>(status, {.source = *texts});
}

cl_int clBuildProgram(cl_program, cl_uint, const cl_device_id*, const char*,
                      void (*)(cl_program, void*), void*) {
  return CL_SUCCESS;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint, cl_kernel* kernels, cl_uint* count) {
  const std::string& source = object_of(program).source;
  cl_uint found = 0;
  for (std::size_t at = 0; (at = source.find("__kernel ", at)) != std::string::npos; ++found) {
    at = source.find(' ', source.find("void", at)) + 1;
    const std::string name = source.substr(at, source.find('(', at) - at);
    if (kernels != nullptr) kernels[found] = make<cl_kernel>(nullptr, {source, name});
  }
  if (count != nullptr) *count = found;
  return CL_SUCCESS;
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info, size_t size, void* to, size_t* needed) {
  return Reply{size, to, needed}.text(object_of(kernel).kernel.c_str());
}

cl_int clGetKernelWorkGroupInfo(cl_kernel, cl_device_id device, cl_kernel_work_group_info name,
                                size_t size, void* to, size_t* needed) {
  const Reply reply{size, to, needed};
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return reply.as(gpu_of(device).group_size);
    // Nothing is built here. Each target's compiler refuses a kernel that does not fit.
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return reply.as(std::array<size_t, 3>{});
    case CL_KERNEL_LOCAL_MEM_SIZE: return reply.as<cl_ulong>(0);
    default: return CL_INVALID_VALUE;
  }
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint number, size_t size, const void* value) {
  const auto* bytes = static_cast<const unsigned char*>(value);
  object_of(kernel).arguments[number].assign(bytes, bytes + size);
  return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel kernel, cl_uint axes, const size_t*,
                              const size_t* global, const size_t* local, cl_uint, const cl_event*,
                              cl_event* event) {
  const Object& object = object_of(kernel);
  Launch& launch = recording.launches.emplace_back();
  launch.source = object.source;
  launch.kernel = object.kernel;
  for (cl_uint axis = 0; axis < axes; ++axis) {
    launch.groups[axis] = global[axis] / local[axis];
    launch.group_size[axis] = local[axis];
  }
  for (const auto& [number, bytes] : object.arguments) {
    while (launch.arguments.size() % bytes.size() != 0) launch.arguments.push_back(0);
    launch.arguments.insert(launch.arguments.end(), bytes.begin(), bytes.end());
  }
  return queued(event);
}

cl_int clEnqueueReadBuffer(cl_command_queue, cl_mem, cl_bool, size_t, size_t size, void* to,
                           cl_uint, const cl_event*, cl_event* event) {
  constexpr std::size_t word = sizeof recording.answer;
  for (std::size_t done = 0; done < size; done += word) {
    std::memcpy(static_cast<char*>(to) + done, &recording.answer, std::min(word, size - done));
  }
  return other_command(event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue, cl_mem, cl_bool, size_t, size_t, const void*, cl_uint,
                            const cl_event*, cl_event* event) {
  return other_command(event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, cl_uint,
                           const cl_event*, cl_event* event) {
  return other_command(event);
}

cl_int clEnqueueFillBuffer(cl_command_queue, cl_mem, const void*, size_t, size_t, size_t, cl_uint,
                           const cl_event*, cl_event* event) {
  return other_command(event);
}

cl_int clGetEventInfo(cl_event, cl_event_info, size_t size, void* to, size_t* needed) {
  return Reply{size, to, needed}.as<cl_int>(CL_COMPLETE);
}

cl_int clGetEventProfilingInfo(cl_event, cl_profiling_info, size_t size, void* to, size_t* needed) {
  return Reply{size, to, needed}.as<cl_ulong>(0);
}

cl_int clGetProgramInfo(cl_program, cl_program_info, size_t, void*, size_t*) {
  return CL_INVALID_VALUE;
}

cl_int clWaitForEvents(cl_uint, const cl_event*) { return CL_SUCCESS; }
cl_int clFlush(cl_command_queue) { return CL_SUCCESS; }
cl_int clFinish(cl_command_queue) { return CL_SUCCESS; }
cl_int clRetainEvent(cl_event) { return CL_SUCCESS; }
cl_int clReleaseEvent(cl_event) { return CL_SUCCESS; }
cl_int clReleaseKernel(cl_kernel) { return CL_SUCCESS; }
cl_int clReleaseProgram(cl_program) { return CL_SUCCESS; }
cl_int clReleaseMemObject(cl_mem) { return CL_SUCCESS; }
cl_int clReleaseCommandQueue(cl_command_queue) { return CL_SUCCESS; }
cl_int clReleaseContext(cl_context) { return CL_SUCCESS; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
