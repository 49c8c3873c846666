// Reductions of booleans, which read no further once they are decided.
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(early_exit)

namespace {

// Each line along `axis` is false but for one element, which is further on from line to line. The
// last line has none if the lines are `spread` widely enough.
void check_lines(const Shape& shape, dim_t axis, dim_t start, dim_t spread) {
  BOOST_TEST_INFO_SCOPE(shape << " along " << axis << " from " << start);
  std::vector<bool> marks(static_cast<std::size_t>(count_of(shape)));
  std::vector<long double> found;
  std::vector<long double> places;
  for (dim_t line = 0; line < shape[1 - axis]; ++line) {
    const dim_t at = start + line * spread;
    found.push_back(at < shape[axis] ? 1 : 0);
    places.push_back(at < shape[axis] ? at : 0);
    // The later ones would displace the first if they could.
    for (dim_t i = at; i < shape[axis]; i += 70'001)
      marks[static_cast<std::size_t>(axis == 1 ? line * shape[1] + i : i * shape[1] + line)] = true;
  }
  const Array a = array(marks, shape);
  BOOST_TEST(holds(any(a, {.axis = axis}), boolean, found));
  BOOST_TEST(holds(!all(!a, {.axis = axis}), boolean, found));
  BOOST_TEST(holds(argmax(a, {.axis = axis}), i64, places));
}

}  // namespace

BOOST_AUTO_TEST_CASE(results_do_not_depend_on_where_they_are_decided) {
  for (const dim_t at : {0, 4095, 4096, 140'000, 299'999, 300'000})
    check_lines({1, 300'000}, 1, at, 0);
  for (const dim_t spread : {1, 997, 2300}) {
    check_lines({9, 18'000}, 1, 5, spread);
    check_lines({18'000, 9}, 0, 5, spread);
  }
}

BOOST_AUTO_TEST_CASE(a_pass_goes_on_for_its_other_results) {
  constexpr dim_t count = 200'000;
  const Array x = eval(arange(count));
  const Array early = any(x == 1);
  const Array late = all(x < count - 1);
  eval({early, late});
  BOOST_TEST(holds(early, boolean, {1}));
  BOOST_TEST(holds(late, boolean, {0}));

  const Array marks = x % 2 == 1;
  const Array some = any(marks);
  const Array total = sum(marks);
  eval({some, total});
  BOOST_TEST(holds(total, i64, {100'000}));

  const Array stored = x % 3 == 1;
  eval({stored, any(stored)});
  BOOST_TEST(holds(stored(count - 1), boolean, {1}));
}

// Reading all of these would take weeks.
BOOST_AUTO_TEST_CASE(the_rest_is_not_computed,
                     *skip_if(on_opencl, "a device reads every element")) {
  const Array x = arange(dim_t{1} << 52);
  BOOST_TEST(holds(any(x == 123'456), boolean, {1}));
  BOOST_TEST(holds(all(x < 123'456), boolean, {0}));
  BOOST_TEST(holds(argmax(x > 123'456), i64, {123'457}));
  BOOST_TEST(
      holds(any(reshape(x, {-1, 8}) > 9999, {.axis = 0}), boolean, {1, 1, 1, 1, 1, 1, 1, 1}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
