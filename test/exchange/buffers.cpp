// OpenCL buffers in both directions, through the OpenCL API itself.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "ingot/exchange.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

using Numbers = std::array<std::int32_t, 4>;

cl_mem buffer_of(cl_context context, Numbers numbers, cl_mem_flags flags = CL_MEM_READ_ONLY) {
  return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers.data(),
                        nullptr);
}

Numbers contents(cl_mem buffer) {
  Numbers numbers{};
  BOOST_TEST(clEnqueueReadBuffer(opencl_queue(Device::opencl()), buffer, CL_TRUE, 0, sizeof numbers,
                                 numbers.data(), 0, nullptr, nullptr) == CL_SUCCESS);
  return numbers;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(buffers)

BOOST_AUTO_TEST_CASE(a_buffer_is_retained_and_never_written) {
  const Device device = Device::opencl();
  cl_mem mine = buffer_of(opencl_context(device), {1, 2, 3, 4});
  Array a = borrow_buffer(mine, {2, 2}, i32, device);
  const DeviceView same = lend_buffer(a);
  BOOST_TEST(same.buffer == mine);
  clReleaseMemObject(mine);
  a += 1;
  const DeviceView result = lend_buffer(a);
  a = eval(a + 1);
  BOOST_TEST((contents(same.buffer) == Numbers{1, 2, 3, 4}));
  BOOST_TEST((contents(result.buffer) == Numbers{2, 3, 4, 5}));
  BOOST_TEST((contents(lend_buffer(transpose(a)).buffer) == Numbers{3, 5, 4, 6}));
}

BOOST_AUTO_TEST_CASE(an_owner_keeps_a_lent_buffer_from_being_used_again) {
  const DeviceScope scope(Device::opencl());
  DeviceView lent = lend_buffer(arange(4, i32));
  const Array back = borrow_buffer(lent.buffer, {4}, i32, Device::opencl(), std::move(lent.owner));
  eval(full({4}, 9, i32));
  BOOST_TEST(holds(back, i32, {0, 1, 2, 3}));
  BOOST_TEST(static_cast<const int*>(lend(back + 1).data)[3] == 4);
}

BOOST_AUTO_TEST_CASE(what_cannot_be_shared_is_named) {
  const Device device = Device::opencl();
  cl_mem small = buffer_of(opencl_context(device), {});
  CHECK_REJECTS(borrow_buffer(small, {5}, i32, device), "borrow_buffer", "20 bytes", "16");
  CHECK_REJECTS(borrow_buffer(small, {4}, i32, Device::cpu()), "OpenCL device");
  CHECK_REJECTS(borrow_buffer(nullptr, {4}, i32, device), "borrow_buffer");
  cl_mem unreadable = buffer_of(opencl_context(device), {}, CL_MEM_WRITE_ONLY);
  CHECK_REJECTS(borrow_buffer(unreadable, {4}, i32, device), "write-only");

  cl_device_id id = nullptr;
  clGetCommandQueueInfo(opencl_queue(device), CL_QUEUE_DEVICE, sizeof(cl_device_id),
                        static_cast<void*>(&id), nullptr);
  cl_context other = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  cl_mem foreign = buffer_of(other, {});
  CHECK_REJECTS(borrow_buffer(foreign, {4}, i32, device), "opencl_context");
  for (cl_mem buffer : {small, unreadable, foreign}) clReleaseMemObject(buffer);
  clReleaseContext(other);

  const DeviceScope scope(device);
  set_device_limits(device, {.buffer_bytes = 4096});
  CHECK_THROWS(ResourceError, lend_buffer(array(std::vector<float>(2000))), "2 buffers");
  set_device_limits(device, {});
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
