// Data on its way in and out: copied, borrowed and read back.
#include "test/support/naive/elementwise.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(transfer)

BOOST_AUTO_TEST_CASE(every_type_round_trips_every_bit) {
  for (const DType type : real_types) {
    const Host data = random_bits(type, {7, 143}, 1);
    BOOST_TEST(same_bits(to_array(data), data));
  }
}

BOOST_AUTO_TEST_CASE(braces_give_the_shape_and_type) {
  BOOST_TEST(holds(array({1, 2, 3}), i32, {3}, {1, 2, 3}));
  BOOST_TEST(holds(array({{1.5, 2.0}, {3.0, 4.0}}), f64, {2, 2}, {1.5, 2, 3, 4}));
  BOOST_TEST(holds(array({{{1.F}, {2.F}}}), f32, {1, 2, 1}, {1, 2}));
  BOOST_TEST(holds(array({true, false}), boolean, {2}, {1, 0}));
  BOOST_TEST(holds(array(std::vector<std::uint8_t>{9}, {}), u8, {}, {9}));
  BOOST_TEST(holds(array(std::vector<float>{}), f32, {0}, {}));
  CHECK_REJECTS(array({{1, 2}, {3}}), "array");
  CHECK_REJECTS(array(std::vector{1, 2, 3}, {2, 2}), "array", "(2, 2)", "3");
}

BOOST_AUTO_TEST_CASE(an_array_keeps_its_own_copy) {
  std::vector values{1, 2};
  const Array a = array(values);
  values[0] = 9;
  BOOST_TEST(holds(a, i32, {1, 2}));
}

BOOST_AUTO_TEST_CASE(reading_converts_as_astype_does) {
  const Array a = array({-1.9, 300.0, not_a_number});
  BOOST_TEST(a.to_vector<std::int8_t>() == (std::vector<std::int8_t>{-1, 127, 0}));
  BOOST_TEST(a.to_vector<bool>() == (std::vector{true, true, true}));
  BOOST_TEST(a(0).item<int>() == -1);
  BOOST_TEST(a({1, 2}).item<float16>().bits == 0x5cb0);
  CHECK_REJECTS(a.item<double>(), "item", "3");
  CHECK_REJECTS(zeros({0}).item<double>(), "item", "0");
}

BOOST_AUTO_TEST_CASE(copy_to_writes_its_span_and_nothing_else) {
  for (const int length : {0, 1, 7, 8, 9, 33, 100'003}) {
    std::vector<std::int16_t> out(static_cast<std::size_t>(length) + 66, -1);
    std::vector<std::int16_t> expected = out;
    std::iota(expected.begin() + 1, expected.begin() + 1 + length, std::int16_t{5});
    (arange(length) + 5).copy_to(std::span(out).subspan(1, static_cast<std::size_t>(length)));
    BOOST_TEST(out == expected);
  }
  std::vector<float> three(3);
  CHECK_REJECTS(ones({2}).copy_to(std::span(three)), "copy_to", "2", "3");
}

BOOST_AUTO_TEST_CASE(copy_to_needs_no_array_of_its_own,
                     *skip_if(on_opencl, "a device needs somewhere to put the result")) {
  std::vector<float> out(1 << 22);
  BOOST_TEST(peak_bytes_of([&] { (arange(1 << 22) * 2).copy_to(std::span(out)); }) < 1 << 20);
  BOOST_TEST(out.back() == (1 << 23) - 2);
}

BOOST_AUTO_TEST_CASE(a_copy_no_longer_reads_borrowed_memory) {
  std::vector<int> values{1, 2, 3};
  const Array borrowed = borrow<int>(values, {3});
  const Array whole = copy(borrowed), part = copy(borrowed({0, 2}));
  values[0] = 9;
  BOOST_TEST(holds(whole, i32, {1, 2, 3}));
  BOOST_TEST(holds(part, i32, {1, 2}));
}

BOOST_AUTO_TEST_CASE(copy_to_may_overwrite_borrowed_input) {
  constexpr int length = 300'000;
  std::vector<int> values(length);
  std::iota(values.begin(), values.end(), 0);
  const std::vector<int> reversed(values.rbegin(), values.rend());
  flip(borrow(std::span(values))).copy_to(std::span(values));
  BOOST_TEST(values == reversed);
}

BOOST_AUTO_TEST_CASE(borrowed_memory_is_read_in_place) {
  std::vector values{1, 2, 3, 4, 5, 6};
  const std::span<const int> span(values);
  BOOST_TEST(holds(borrow(span, {2, 3}), i32, {2, 3}, {1, 2, 3, 4, 5, 6}));
  BOOST_TEST(holds(borrow(span, {3, 2}, {1, 3}), i32, {3, 2}, {1, 4, 2, 5, 3, 6}));
  BOOST_TEST(holds(borrow(span, {2, 2}, {0, -5}), i32, {6, 1, 6, 1}));
  BOOST_TEST(holds(borrow(span.subspan(1)) + 1, i32, {3, 4, 5, 6, 7}));
  const Array pending = borrow(span.first(2)) * 2;
  values[0] = 50;
  // A device takes its copy when the memory is borrowed.
  BOOST_TEST(holds(pending, i32, {on_opencl() ? 2.0L : 100.0L, 4}));
  CHECK_REJECTS(borrow(span, {7}), "borrow", "6", "7");
  CHECK_REJECTS(borrow(span, {2, 3}, {4, 1}), "borrow", "6");
  CHECK_REJECTS(borrow(span, {2, 3}, Shape{1}), "borrow", "(2, 3)");
  CHECK_REJECTS(borrow(span, {3, 3}, {INT64_MAX, INT64_MAX}), "borrow");
}

BOOST_AUTO_TEST_CASE(borrowed_memory_is_never_written) {
  std::vector values{1, 2, 3};
  Array a = borrow(std::span(values));
  a(0) = 7;
  Array b = borrow(std::span(values));
  b += 1;
  BOOST_TEST(holds(a, i32, {7, 2, 3}));
  BOOST_TEST(holds(b, i32, {2, 3, 4}));
  BOOST_TEST(values == (std::vector{1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(the_owner_lives_as_long_as_it_is_needed) {
  auto owner = std::make_shared<std::vector<int>>(std::vector{1, 2});
  const std::weak_ptr<const void> watch = owner;
  const Array doubled = borrow(std::span(*owner), {2}, owner) * 2;
  owner.reset();
  BOOST_TEST(watch.expired() == on_opencl());
  eval(doubled);
  BOOST_TEST(watch.expired());
  BOOST_TEST(holds(doubled, i32, {2, 4}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
