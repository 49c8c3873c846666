// Complex numbers, whose elements and summaries are wider than any others that ranks exchange.
#include "test/mpi/ranks.hpp"

namespace ingot::test {

BOOST_AUTO_TEST_SUITE(complex_numbers)

BOOST_AUTO_TEST_CASE(ranks_give_the_bits_of_one_process) {
  const auto results = [](const Array& z) {
    return std::vector{sum(z),
                       exact_sum(z),
                       var(z, 0),
                       prod(z / abs(z), 0),
                       cumsum(z, 0),
                       matmul(transpose(z), conj(z)),
                       sort(z, 1),
                       argsort(z, 0),
                       top_k(z, 7, 0).values,
                       flip(z) * z};
  };
  const Host narrow = uniform_data(c64, {5001, 3}, 1), wide = uniform_data(c128, {5001, 3}, 2);
  check_bits(results, in_common_file("complex.npy", narrow), narrow);
  check_bits(results, in_uneven_parts(wide), wide);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
