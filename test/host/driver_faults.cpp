// An OpenCL driver whose commands fail or find no memory. A lost device stays lost, so each case
// has a process of its own.
#include "ingot/exchange.hpp"
#include "test/host/child.hpp"
#include "test/host/faulty_driver.hpp"
#include "test/support/opencl.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(driver_faults)

namespace {

constexpr dim_t length = 4096;

Array filled(int value) { return array(std::vector<int>(length, value)); }

bool is_all(const Array& a, int value) {
  return a.to_vector<int>() == std::vector<int>(length, value);
}

// So many operands that they are copied into one buffer, and their strides passed in another.
Array crowded_sum() {
  set_device_limits(default_device(), {.argument_bytes = 256});
  Array total = filled(1);
  for (int i = 1; i < 30; ++i) total = total + filled(1);
  return total;
}

// Pending work whose evaluation and reading make that call. All its elements are 30.
Array work_with(Call call) {
  if (call == Call::fill) return bincount(array(std::vector<int>(30, 0))) + filled(0);
  return call == Call::copy || call == Call::constant_buffer ? crowded_sum() : filled(15) * 2;
}

// Writes happen at once, and so cannot be left pending.
bool gives_30(Call call, const Array& work) {
  return is_all(call == Call::write ? filled(30) : work, 30);
}

void check_lost(const Array& result) {
  BOOST_TEST(fault.struck > 0);
  fault = {};
  const TempFolder folder;
  CHECK_THROWS(ResourceError, result.to_vector<int>(), "opencl:", "lost");
  CHECK_THROWS(ResourceError, eval(result), "lost");
  CHECK_THROWS(ResourceError, result.to(Device::cpu()), "lost");
  CHECK_THROWS(ResourceError, lend_buffer(result), "lost");
  CHECK_THROWS(ResourceError, save_npy(folder.file("result.npy"), result), "lost");
  BOOST_TEST(std::filesystem::is_empty(folder.path()));
  BOOST_TEST(!device_under_test().usable);
  const DeviceScope scope(Device::cpu());
  BOOST_TEST(is_all(filled(1) + 1, 2));
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_command_that_fails_after_it_was_queued_gives_an_error_at_every_read) {
  for (const Call call : {Call::launch, Call::copy, Call::fill, Call::write, Call::read}) {
    BOOST_TEST_CONTEXT("call " << static_cast<int>(call))
    check_in_child([&] {
      const Array result = work_with(call);
      static_cast<void>(filled(7));  // leaves a buffer to recycle
      fault = {call, Failure::in_event};
      CHECK_THROWS(ResourceError, gives_30(call, result), "lost", "OpenCL error -5");
      check_lost(result);
    });
  }
}

BOOST_AUTO_TEST_CASE(a_failure_that_the_driver_reports_only_once_is_remembered) {
  for (const Call call : {Call::flush, Call::finish, Call::read}) {
    BOOST_TEST_CONTEXT("call " << static_cast<int>(call))
    check_in_child([&] {
      Array x = filled(1);
      x += 1;
      fault = {call, Failure::in_status};
      CHECK_THROWS(ResourceError, is_all(eval(x), 2), "OpenCL error -5");
      check_lost(x);
    });
  }
}

BOOST_AUTO_TEST_CASE(a_failure_shows_after_thousands_of_launches_that_nothing_waited_for) {
  check_in_child([] {
    const Array x = ones({3000 * 1024}, i32) * 2;
    set_device_limits(default_device(), {.launch_elements = 1024});
    BOOST_TEST(copy(x).to_vector<int>().back() == 2);
    fault = {Call::launch, Failure::in_event, 5};
    CHECK_THROWS(ResourceError, eval(x), "lost");
    check_lost(x);
  });
}

BOOST_AUTO_TEST_CASE(a_write_in_place_that_stops_half_way_is_not_applied_twice) {
  check_in_child([] {
    set_device_limits(default_device(), {.launch_elements = 1024});
    Array x = filled(1);
    x += 1;
    fault = {Call::launch, Failure::memory, 1};
    CHECK_THROWS(ResourceError, eval(x), "out of memory");
    check_lost(x);
  });
}

BOOST_AUTO_TEST_CASE(a_command_without_memory_frees_the_idle_buffers_and_then_loses_nothing) {
  check_in_child([] {
    for (const Call call :
         {Call::launch, Call::write, Call::read, Call::fill, Call::copy, Call::constant_buffer}) {
      for (const Failure failure : {Failure::memory_until_release, Failure::memory}) {
        BOOST_TEST_INFO_SCOPE("call " << static_cast<int>(call));
        const Array result = work_with(call);
        static_cast<void>(array(std::vector<int>(100'000)));  // leaves an idle buffer
        fault = {call, failure};
        if (failure == Failure::memory) {
          CHECK_THROWS(ResourceError, gives_30(call, result), "opencl:", "out of memory");
          fault.call = Call::none;
        }
        BOOST_CHECK_NO_THROW(BOOST_TEST(gives_30(call, result)));
        BOOST_TEST(fault.struck == (failure == Failure::memory ? 2 : 1));
        fault = {};
      }
    }
  });
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
