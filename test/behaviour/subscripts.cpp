// Indexing with arrays. NumPy and the fuzzer try many more combinations.
#include "test/support/files.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

Array counted(const Shape& shape) { return eval(reshape(arange(count_of(shape)), shape)); }

}  // namespace

BOOST_AUTO_TEST_SUITE(subscripts)

BOOST_AUTO_TEST_CASE(reading) {
  Array a = counted({3, 4});
  const Array rows = array({2, 0}), columns = array({-1, 1});
  BOOST_TEST(holds(a(rows, columns), i64, {2}, {11, 1}));
  BOOST_TEST(holds(a(rows({}, newaxis), columns), i64, {2, 2}, {11, 9, 3, 1}));
  BOOST_TEST(holds(a(rows), i64, {2, 4}, {8, 9, 10, 11, 0, 1, 2, 3}));
  BOOST_TEST(holds(a({1, end}, columns), i64, {2, 2}, {7, 5, 11, 9}));
  BOOST_TEST(holds((a * 2)(rows, end - 2), i64, {2}, {20, 4}));
  BOOST_TEST(holds(a({{}, {}, -1})(rows(rows > 0), columns), i64, {2}, {3, 1}));
  BOOST_TEST(holds(a(array({true, false, true}), columns), i64, {2}, {3, 9}));
  BOOST_TEST(holds(a(zeros(0, i32), {}), i64, {0, 4}, {}));
}

BOOST_AUTO_TEST_CASE(the_chosen_axes_come_first_unless_they_are_neighbours) {
  const Array a = zeros({5, 6, 7, 8});
  const Array i = zeros(2, i32);
  BOOST_TEST(a({}, i, i).shape() == (Shape{5, 2, 8}));
  BOOST_TEST(a({}, i, {}, i).shape() == (Shape{2, 5, 7}));
  BOOST_TEST(a({}, 0, i).shape() == (Shape{5, 2, 8}));
  BOOST_TEST(a(0, {}, i).shape() == (Shape{2, 6, 8}));
  BOOST_TEST(a({}, i, newaxis, i).shape() == (Shape{2, 5, 1, 8}));
  BOOST_TEST(a({}, {}, i, ellipsis, i).shape() == (Shape{2, 5, 6}));
  BOOST_TEST(a(ellipsis, i).shape() == (Shape{5, 6, 7, 2}));
  BOOST_TEST(
      holds(counted({2, 2, 3})(array({1, 0}), {}, array({2, 0})), i64, {2, 2}, {8, 11, 0, 3}));
}

BOOST_AUTO_TEST_CASE(the_last_duplicate_wins) {
  Array a = counted({2, 3});
  const Array before = a;
  const Array rows = array({1, 0, -1}), columns = array({2, 0, 2});
  a(rows, columns) = array({10.5, 20.5, 30.5});
  BOOST_TEST(holds(a, i64, {20, 1, 2, 3, 4, 30}));
  a(rows, columns) += 1;
  BOOST_TEST(holds(a, i64, {21, 1, 2, 3, 4, 31}));
  a(array({1, 0})) = a;
  BOOST_TEST(holds(a, i64, {3, 4, 31, 21, 1, 2}));
  a({}, array({0, 1})) = a({}, array({1, 0}));
  a(array({0, 0})) *= 2;
  BOOST_TEST(holds(a, i64, {8, 6, 62, 1, 21, 2}));
  BOOST_TEST(holds(before, i64, {0, 1, 2, 3, 4, 5}));
}

BOOST_AUTO_TEST_CASE(whole_slices_are_written_whether_few_or_most) {
  const Host data = special_data(f32, {20, 3, 4}, 2);
  for (const dim_t count : {2, 15}) {
    const Host values = special_data(f32, {count, 20}, 3);
    const Array i = arange(count) % 3, j = arange(count) * 2 % 4;
    const Host at = to_host((i * 4 + j)({}, newaxis) + arange(20) * 12);
    Array a = to_array(data);
    a({}, i, j) = transpose(to_array(values));
    BOOST_TEST(same_bits(a, naive::put(data, at, values)));
  }
}

BOOST_AUTO_TEST_CASE(only_the_chosen_elements_are_needed) {
  const dim_t side = dim_t{1} << 20;
  const Array huge = reshape(arange(side * side), {side, side});
  BOOST_TEST(holds(huge(array({-1, 1}), array({0, 5})), i64, {0x1p40 - 0x1p20, 0x1p20 + 5}));

  const Host data = special_data(f32, {600, 500}, 1);
  const Array rows = arange(3000) * 7 % 600, columns = arange(3000) * 11 % 500;
  const Host flat{f32, {data.size()}, data.bits};
  BOOST_TEST(same_bits(saved_within(in_file(data)(rows, columns), 512 << 10),
                       naive::take(flat, to_host(rows * 500 + columns), 0)));
}

BOOST_AUTO_TEST_CASE(traced_indices_are_checked_in_each_call) {
  const auto bump = compile([](Array a, const Array& i) {
    a(i, i) += 10;
    return a;
  });
  BOOST_TEST(holds(bump(counted({2, 2}), array({-1})), i64, {0, 1, 2, 13}));
  CHECK_REJECTS(eval(bump(counted({2, 2}), array({2}))), "index", "2");
}

BOOST_AUTO_TEST_CASE(refusals_change_nothing) {
  Array a = counted({2, 3});
  const Array i = array({0, 2});
  CHECK_REJECTS(a(i, i), "index", "[-2, 1]", "2");
  CHECK_REJECTS(a(i), "index", "[-2, 1]");
  CHECK_REJECTS(a(0, -2 * i) = 1, "index", "-4");
  CHECK_REJECTS(a(0, i, i), "at most 2");
  CHECK_REJECTS(a(zeros(3, i8), i), "(3)", "(2)");
  CHECK_REJECTS(a(0, ones(2)), "integers or booleans", "f32");
  CHECK_REJECTS(a(0, i > 0), "mask", "(3)", "(2)");
  CHECK_REJECTS(a(0, i) = ones(3), "assignment", "(3)");
  CHECK_REJECTS(a(0, i) += 0.5, "+=");
  BOOST_TEST(holds(a, i64, {0, 1, 2, 3, 4, 5}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
