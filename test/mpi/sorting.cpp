// Sorts whose lines the ranks share, and `top_k` of a line that they share.
#include "test/mpi/ranks.hpp"
#include "test/support/counted.hpp"
#include "test/support/naive/sort.hpp"

namespace ingot::test {

BOOST_AUTO_TEST_SUITE(sorting)

BOOST_AUTO_TEST_CASE(lines_are_sorted_wherever_they_lie) {
  for (const Shape& shape : {Shape{301, 70}, Shape{1, 20'001}, Shape{9001, 1}}) {
    const Host data = special_data(f32, shape, 1);
    const Array parts = in_uneven_parts(data);
    for (const dim_t axis : {0, 1}) {
      BOOST_TEST_INFO_SCOPE(shape << " along " << axis);
      BOOST_TEST(same_bits(team().eval(ig::sort(parts, {axis})), naive::sort(data, axis)));
      BOOST_TEST(same_bits(team().eval(team().distribute(ig::argsort(parts, {axis}))),
                           naive::argsort(data, axis)));
    }
  }
}

BOOST_AUTO_TEST_CASE(the_first_of_equal_elements_wins_across_ranks) {
  for (const auto& [shape, axis, k] : {std::tuple<Shape, dim_t, dim_t>{{30'001}, 0, 10},
                                       {{3001}, 0, 2900},
                                       {{9001, 3}, 0, 500},
                                       {{301, 70}, 1, 4},
                                       {{301, 1}, 1, 1}}) {
    BOOST_TEST_INFO_SCOPE(k << " of " << shape);
    const Host data = special_data(f32, shape, 2);
    const Array parts = in_uneven_parts(data);
    BOOST_TEST(same_bits(team().eval(ig::top_k(parts, k, {axis}).indices),
                         naive::argsort(data, axis, true, k)));
    BOOST_TEST(same_bits(team().eval(ig::top_k(parts, k, {axis, true}).values),
                         naive::sort(data, axis, false, k)));
  }
}

BOOST_AUTO_TEST_CASE(each_rank_reads_only_its_share_of_a_file) {
  const Array x = in_common_file("best.npy", uniform_data(f32, {300'000}, 3));
  const dim_t bytes = bytes_read_by([&] { team().eval(ig::top_k(x, 10).indices); });
  BOOST_TEST(std::abs(bytes / 4 - x.size() / team().size()) <= 2048);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
