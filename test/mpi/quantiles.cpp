// Quantiles, whose counts the ranks share.
#include "test/mpi/ranks.hpp"
#include "test/support/counted.hpp"
#include "test/support/naive/quantile.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(quantiles)

BOOST_AUTO_TEST_CASE(every_way_of_selecting_crosses_the_parts) {
  const Host data = special_data(f64, {70'015, 3}, 1);
  check_bits(
      [](const Array& a) {
        const Array ids = arange(a.dim(0));
        return std::vector{nanquantile(a, {0.1, 0.5}, 0),
                           median(a, {.where = isfinite(a)}),
                           nanmedian(a, 1),
                           nanmedian(reshape(a, {19, -1}), 1),
                           segment_median(where(isnan(a), 0, a), ids % 2, 2),
                           segment_median(a, floor_divide(ids, 3))};
      },
      in_uneven_parts(data), data);
}

BOOST_AUTO_TEST_CASE(each_rank_reads_only_its_share_of_a_file_in_each_pass) {
  constexpr dim_t length = 1'200'000, passes = 2;
  const Host data = uniform_data(f32, {length}, 2);
  const Array file = in_common_file("levels.npy", data);
  Array middle;
  const dim_t bytes = bytes_read_by([&] { middle = team().eval(median(file)); });
  BOOST_TEST(std::abs(bytes / (4 * passes) - length / team().size()) <= 4096);
  BOOST_TEST(same_bits(middle, naive::quantile(data)));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
