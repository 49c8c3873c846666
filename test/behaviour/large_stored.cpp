// Stored arrays past 2^31 and 2^32 elements, where the machine has the memory.
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(large_stored)

namespace {

constexpr dim_t gibi = dim_t{1} << 30;

auto needs_gibibytes(dim_t count) {
  return skip_unless([count] { return available_memory() > (count + 1) * gibi; },
                     "too little memory is free");
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_view_with_a_stride_of_a_gibibyte) {
  // Pages that are never touched take no memory.
  constexpr std::size_t stride = gibi;
  const std::shared_ptr<void> memory(std::calloc(3 * stride + 1, 1), std::free);
  BOOST_TEST_REQUIRE(memory != nullptr);
  const std::span bytes(static_cast<std::uint8_t*>(memory.get()), 3 * stride + 1);
  for (std::uint8_t i = 0; i < 4; ++i) bytes[i * stride] = 10 + i;
  BOOST_TEST(holds(borrow(bytes)({0, end, gibi}), u8, {10, 11, 12, 13}));
  BOOST_TEST(holds(borrow(bytes)({{}, {}, -gibi}) + 1, u8, {14, 13, 12, 11}));
}

BOOST_AUTO_TEST_CASE(bytes_past_two_to_the_32, *needs_gibibytes(4)) {
  Array a = eval(ones({4 * gibi + 8}, u8));
  BOOST_TEST(holds(sum(a({0, 2 * gibi + 5})), u64, {2'147'483'653}));
  a(4 * gibi + 7) = 9;
  BOOST_TEST(holds(a({7, end, gibi}), u8, {1, 1, 1, 1, 9}));
  BOOST_TEST(holds(argmax(a), i64, {4'294'967'303}));
}

// As i64 this scan would take 32 GiB, so it wraps in u8.
BOOST_AUTO_TEST_CASE(a_scan_past_two_to_the_32,
                     *needs_gibibytes(5) * boost::unit_test::label("long")) {
  const Array running = cumsum(arange(4 * gibi + 2) >= 4 * gibi - 3, {.dtype = u8});
  BOOST_TEST(holds(running({-7, end}), u8, {0, 0, 1, 2, 3, 4, 5}));
}

BOOST_AUTO_TEST_CASE(nine_gigabytes_of_f32, *needs_gibibytes(9) * boost::unit_test::label("long")) {
  constexpr dim_t count = 2'200'000'000;
  Array a = eval(ones({count}));
  a(count - 2) = 257;
  const std::vector<Array> results{sum(a), count_nonzero(a), max(a), argmax(a)};
  eval(results);
  BOOST_TEST(holds(results[0], f32, {count + 256}));
  BOOST_TEST(holds(results[1], i64, {count}));
  BOOST_TEST(holds(results[2], f32, {257}));
  BOOST_TEST(holds(results[3], i64, {count - 2}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
