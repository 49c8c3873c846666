#include "test/host/faulty_driver.hpp"

#include "test/host/real_driver.hpp"

namespace ingot::test {

Fault fault;

namespace {

bool strikes(Call call) {
  if (call != fault.call || fault.spared-- > 0) return false;
  ++fault.struck;
  if (fault.failure == Failure::in_event || fault.failure == Failure::in_status)
    fault.call = Call::none;
  return true;
}

cl_int failed_status() {
  return fault.failure == Failure::in_status ? CL_OUT_OF_RESOURCES
                                             : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

cl_int fail(cl_command_queue queue, cl_event* event) {
  if (fault.failure != Failure::in_event) return failed_status();
  if (event == nullptr) return CL_SUCCESS;
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context),
                        nullptr);
  *event = clCreateUserEvent(context, nullptr);
  return clSetUserEventStatus(*event, CL_OUT_OF_RESOURCES);
}

}  // namespace
}  // namespace ingot::test

using namespace ingot::test;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* awaited, cl_event* event) {
  if (!allows_group(queue, kernel, *local)) return CL_OUT_OF_RESOURCES;
  if (strikes(Call::launch)) return fail(queue, event);
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, local, waits, awaited,
                                      event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem to, cl_bool blocks, size_t offset,
                            size_t size, const void* from, cl_uint waits, const cl_event* awaited,
                            cl_event* event) {
  if (strikes(Call::write)) return fail(queue, event);
  return REAL(clEnqueueWriteBuffer)(queue, to, blocks, offset, size, from, waits, awaited, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem from, cl_bool blocks, size_t offset,
                           size_t size, void* to, cl_uint waits, const cl_event* awaited,
                           cl_event* event) {
  if (strikes(Call::read)) return fail(queue, event);
  return REAL(clEnqueueReadBuffer)(queue, from, blocks, offset, size, to, waits, awaited, event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, cl_uint waits, const cl_event* awaited,
                           cl_event* event) {
  if (strikes(Call::copy)) return fail(queue, event);
  return REAL(clEnqueueCopyBuffer)(queue, from, to, from_offset, to_offset, size, waits, awaited,
                                   event);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem to, const void* pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint waits,
                           const cl_event* awaited, cl_event* event) {
  if (strikes(Call::fill)) return fail(queue, event);
  return REAL(clEnqueueFillBuffer)(queue, to, pattern, pattern_size, offset, size, waits, awaited,
                                   event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* contents,
                      cl_int* status) {
  if (contents == nullptr || !strikes(Call::constant_buffer))
    return REAL(clCreateBuffer)(context, flags, size, contents, status);
  *status = failed_status();
  return nullptr;
}

cl_int clReleaseMemObject(cl_mem buffer) {
  if (fault.failure == Failure::memory_until_release && fault.struck > 0) fault.call = Call::none;
  return REAL(clReleaseMemObject)(buffer);
}

cl_int clFlush(cl_command_queue queue) {
  return strikes(Call::flush) ? failed_status() : REAL(clFlush)(queue);
}

cl_int clFinish(cl_command_queue queue) {
  return strikes(Call::finish) ? failed_status() : REAL(clFinish)(queue);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
