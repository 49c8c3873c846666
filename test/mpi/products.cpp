// Products whose rows, or whose contracted axis, the ranks share.
#include "test/support/naive/products.hpp"

#include "test/mpi/ranks.hpp"
#include "test/support/counted.hpp"
#include "test/support/factors.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test {
namespace {

// The terms that this rank multiplies.
dim_t own_terms_of(const Array& product) {
  const dim_t before = stats().launches;
  team().eval(product);
  const auto launches = history();
  dim_t terms = 0;
  for (const LaunchRecord& launch :
       std::span(launches).last(static_cast<std::size_t>(stats().launches - before)))
    terms += launch.name.starts_with("matmul") ? launch.elements : 0;
  return terms;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(products)

BOOST_AUTO_TEST_CASE(ranks_split_k_along_the_tree) {
  // With fewer blocks than ranks, some shares are empty.
  for (const dim_t k : {1025, 37 * 1024 + 5}) {
    BOOST_TEST_INFO_SCOPE(k);
    const auto [a, b] = cancelling_blocks(f32, {3, k}, {k, 5});
    const Host columns = naive::permute_dims(a, {1, 0}), expected = naive::matmul(a, b);
    const Array left = in_uneven_parts(columns), right = in_uneven_parts(b);
    BOOST_TEST(same_bits(team().eval(matmul(transpose(left), right)), expected));
    const Array file = in_common_file("left.npy", columns);
    BOOST_TEST(same_bits(team().eval(matmul(transpose(file), to_array(b))), expected));
  }
}

BOOST_AUTO_TEST_CASE(ranks_split_rows) {
  const auto [a, b] = cancelling_terms(f32, {301, 1100}, {1100, 35});
  const Host expected = naive::matmul(a, b);
  const Array rows = in_uneven_parts(a), weights = to_array(b);
  BOOST_TEST(same_bits(team().eval(matmul(rows, weights)), expected));
  const dim_t terms = own_terms_of(matmul(rows, weights)), total = sum_over_ranks(terms);
  BOOST_TEST(total == 301 * 1100 * 35);
  BOOST_TEST((is_alone() || terms < total));
  BOOST_TEST(same_bits(team().eval(team().distribute(matmul(rows, weights))), expected));
  BOOST_TEST(same_bits(team().eval(matmul(rows, in_uneven_parts(b))), expected));
}

BOOST_AUTO_TEST_CASE(each_rank_reads_and_multiplies_only_its_share_of_a_file) {
  constexpr dim_t k = 100'000;
  const Array x = in_common_file("gram.npy", uniform_data(f32, {k, 4}, 1));
  const dim_t bytes = bytes_read_by([&] { team().eval(matmul(transpose(x), x)); });
  BOOST_TEST(std::abs(bytes / 16 - k / team().size()) <= 2048);
  BOOST_TEST(std::abs(own_terms_of(matmul(transpose(x), x)) / 16 - k / team().size()) <= 1024);
}

BOOST_AUTO_TEST_CASE(covariances_and_windows_cross_the_parts) {
  const Host data = uniform_data(f32, {3001, 6}, 2);
  check_bits(
      [](const Array& a) {
        const Array weights = reshape(arange(36, f32), {3, 3, 2, 2});
        return std::vector{cov(a, {.rowvar = false}), convolve(a, arange(9, f32), {.axis = 0}),
                           conv2d(reshape(a, {1, -1, 3, 2}), weights, {.padding = 1})};
      },
      in_uneven_parts(data), data);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
