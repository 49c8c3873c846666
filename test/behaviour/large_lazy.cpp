// Billions of elements that are never stored.
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(large_lazy)

namespace {
constexpr dim_t two_to_32 = dim_t{1} << 32;
}

BOOST_AUTO_TEST_CASE(a_billion_ones, *boost::unit_test::label("long")) {
  const Array a = ones({1'000'000'000});
  BOOST_TEST(holds(sum(a), f32, {1e9}));
  BOOST_TEST(holds(norm(a), f32, {31622.777}));
}

BOOST_AUTO_TEST_CASE(counts_pass_two_to_the_31_and_32, *boost::unit_test::label("long")) {
  BOOST_TEST(holds(sum(ones({(dim_t{1} << 31) + 5}, u8)), u64, {2'147'483'653}));
  BOOST_TEST(holds(norm(ones({two_to_32})), f32, {65536}));
}

BOOST_AUTO_TEST_CASE(five_billion_elements_take_no_memory, *boost::unit_test::label("long")) {
  constexpr dim_t count = 5'000'000'000;
  const Array marked = arange(count) == two_to_32 + 7;
  const Array x = where(marked, full({}, 513), 1);
  const std::vector<Array> results{sum(x), count_nonzero(x), max(x), argmax(marked)};
  BOOST_TEST(peak_bytes_of([&] { eval(results); }) < 16 << 20);
  BOOST_TEST(holds(results[0], f32, {count + 512}));
  BOOST_TEST(holds(results[1], i64, {count}));
  BOOST_TEST(holds(results[2], f32, {513}));
  BOOST_TEST(holds(results[3], i64, {4'294'967'303}));
}

BOOST_AUTO_TEST_CASE(the_end_of_a_long_scan_takes_no_memory, *boost::unit_test::label("long")) {
  const Array last = cumsum(ones({two_to_32 + 2}, i64))(-1);
  BOOST_TEST(peak_bytes_of([&] { eval(last); }) < 64 << 20);
  BOOST_TEST(holds(last, i64, {4'294'967'298}));
}

BOOST_AUTO_TEST_CASE(a_product_past_two_to_the_32_is_reduced_without_being_stored,
                     *boost::unit_test::label("long") * boost::unit_test::label("long_on_opencl")) {
  // Element (i, j) is its own position, modulo 2^32.
  constexpr dim_t side = 65'601, count = side * side;
  const Array places = arange(side, u32), unit = ones({side}, u32);
  const Array table = matmul(eval(stack({places * side, unit}, 1)), eval(stack({unit, places})));
  const Array total = sum(table);
  BOOST_TEST(peak_bytes_of([&] { eval(total, {.memory_limit = 64 << 20}); }) <= 64 << 20);
  const auto sum_below = [](std::uint64_t n) { return n * (n - 1) / 2; };
  BOOST_TEST(total.item<std::uint64_t>() == sum_below(two_to_32) + sum_below(count - two_to_32));
}

BOOST_AUTO_TEST_CASE(a_product_sums_over_two_to_the_32_terms,
                     *boost::unit_test::label("long") * boost::unit_test::label("long_on_opencl")) {
  const Array marks = where(arange(two_to_32 + 1024) == two_to_32 + 7, full({}, 1025), 1);
  const Array total = matmul(marks, ones(marks.shape()));
  BOOST_TEST(peak_bytes_of([&] { eval(total); }) < 16 << 20);
  BOOST_TEST(holds(total, f32, {two_to_32 + 2048}));
}

BOOST_AUTO_TEST_CASE(part_of_a_huge_product_computes_only_that) {
  const Array column = reshape(arange(two_to_32 / 64), {-1, 1});
  const Array table = matmul(column, transpose(column));
  constexpr dim_t last = two_to_32 / 64 - 1;
  BOOST_TEST(holds(table(-1, {-2, end}), i64, {last * (last - 1), last * last}));
}

BOOST_AUTO_TEST_CASE(views_compute_only_what_they_show) {
  BOOST_TEST(
      holds(arange(two_to_32 + 3)({-3, end}), i64, {4'294'967'296, 4'294'967'297, 4'294'967'298}));
  const Array grid = reshape(arange(15 * two_to_32), {3, 5 * two_to_32});
  BOOST_TEST(holds(flatten(transpose(grid * 2))({-2, end}), i64,
                   {20 * two_to_32 - 2, 30 * two_to_32 - 2}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
