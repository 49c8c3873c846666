// The limits of the OpenCL device as it is, with none of them lowered.
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(large_opencl)

namespace {

// A CPU driver's buffers are the machine's memory.
bool has_room() {
  const DeviceLimits limits = device_under_test().limits;
  const dim_t room = limits.cpu_tuning ? available_memory() : limits.memory_bytes;
  return room > limits.buffer_bytes + (dim_t{1} << 30);
}

}  // namespace

BOOST_AUTO_TEST_CASE(an_array_just_over_the_largest_buffer,
                     *skip_unless(has_room, "needs more memory than the largest buffer")) {
  const dim_t count = device_under_test().limits.buffer_bytes / size_of(i64) + 1;
  Array a = eval(arange(count) * 3);
  a({-2, end}) += 1;
  const std::vector<dim_t> last{3 * count - 9, 3 * count - 5, 3 * count - 2};
  BOOST_TEST(a({-3, end}).to_vector<dim_t>() == last, boost::test_tools::per_element());
  BOOST_TEST(count_nonzero(a != arange(count) * 3).item<dim_t>() == 2);
}

// So few indices share a small hash table, in which they keep meeting.
BOOST_AUTO_TEST_CASE(put_tells_apart_indices_with_the_same_low_bits,
                     *skip_unless(has_room, "needs more memory than the largest buffer")) {
  constexpr dim_t far = dim_t{1} << 31;
  Array a = eval(arange(far + 100).astype(u8));
  for (dim_t low = 0; low < 100; low += 2) {
    const Array indices = array<dim_t>({low, low + 1, far + low, far + low + 1});
    put(a, indices, {201, 202, 203, 204});
    eval(a);
    BOOST_TEST(
        take(a, indices).astype(i64).to_vector<dim_t>() == (std::vector<dim_t>{201, 202, 203, 204}),
        boost::test_tools::per_element());
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
