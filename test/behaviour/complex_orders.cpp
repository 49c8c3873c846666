// The bits of complex sums, products and sorts, in memory and through files.
#include "test/support/counted.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/products.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/naive/sets.hpp"
#include "test/support/naive/sort.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(complex_orders)

namespace {

using namespace std::complex_literals;

const auto long_on_opencl = boost::unit_test::label("long_on_opencl");

Array vector_of(DType dtype, const ComplexValues& values) {
  return to_array(complex_host(dtype, {std::ssize(values)}, values));
}

}  // namespace

BOOST_AUTO_TEST_CASE(each_part_is_a_real_sum) {
  for (const auto& [dtype, axis] : {std::pair{c64, 1}, {c128, 0}}) {
    const Host host = cancelling_data(dtype, {19, 2100}, 1), keep = random_bits(boolean, {2100}, 2);
    const Array z = to_array(host);
    Batch batch;
    batch.expect("sum", sum(z, axis), naive::reduction("sum")(host, axis));
    batch.expect("mean", mean(z, {.axis = axis, .where = to_array(keep)}),
                 naive::reduction("mean").under(keep, host, axis));
    batch.expect("cumsum", cumsum(z, axis), naive::scan("cumsum")(host, axis));
    BOOST_TEST(batch.check());
  }
}

BOOST_AUTO_TEST_CASE(a_file_is_read_once_for_both_parts, *long_on_opencl) {
  const Array z = in_file(uniform_data(c64, {100'000}, 1));
  using Reduce = Array (*)(const Array&, const ReduceOptions&);
  for (const Reduce reduce : std::array<Reduce, 3>{sum, var, exact_sum})
    BOOST_TEST(bytes_read_by([&] { eval(reduce(z, {})); }) < 9 * z.size());
}

BOOST_AUTO_TEST_CASE(nothing_overflows_on_the_way) {
  const double big = 0x1p127, small = 0x1p-140;
  const Array wide = vector_of(c64, {{big, small}, {big, small}, {big, small}});
  BOOST_TEST(holds_complex(mean(wide), c64, {{big, small}}));
  const Array both = vector_of(c64, {{0x3p100, 0x4p100}, {-0x3p100, -0x4p100}});
  BOOST_TEST(holds(stddev(both), f32, {0x5p100}));
  BOOST_TEST(holds(norm(both({0, 1})), f32, {0x5p100}));
  const Array factors = vector_of(c64, {{big, big}, {big, -big}, {0, small}, {small, 0}});
  BOOST_TEST(holds_complex(prod(factors), c64, {{0, 0x1p-25}}));
}

BOOST_AUTO_TEST_CASE(a_product_leaves_out_factors_of_one) {
  BOOST_TEST(
      holds_complex(prod(vector_of(c64, {1, {infinity, -0.0}, 1})), c64, {{infinity, -0.0}}));
  // Gaussian integers multiply exactly, in any order.
  ComplexValues factors(3000, 1i), running{1i};
  for (std::size_t i = 1; i < factors.size(); ++i) {
    if (i % 200 == 0) factors[i] = 2.0 - 1i;
    if (i % 7 == 0) factors[i] = 1;
    running.push_back(running.back() * factors[i]);
  }
  const Array z = vector_of(c128, factors), expected = vector_of(c128, running);
  BOOST_TEST(all(cumprod(z) == expected).item<bool>());
  BOOST_TEST((prod(z) == expected(-1)).item<bool>());
}

BOOST_AUTO_TEST_CASE(a_dot_product_is_exact_until_it_is_rounded) {
  const double e = 0x1p-20;
  const Array a = vector_of(c64, {{1 + e, 1}}), b = vector_of(c64, {{1 - e, 1}});
  BOOST_TEST(holds_complex(dot(a, b), c64, {{-e * e, 2}}));
  BOOST_TEST(holds_complex(vecdot(a, b), c64, {{2, 2 * e}}));
}

// Between them, these pack either factor or none, stream, and give the lanes to either side.
BOOST_AUTO_TEST_CASE(products_take_two_fused_steps_for_each_part, *long_on_opencl) {
  using Case = std::tuple<DType, Shape, Shape>;
  for (const auto& [dtype, left, right] :
       {Case{c64, {13, 1100}, {1100, 150}}, Case{c128, {70, 130}, {130, 37}},
        Case{c64, {150, 70}, {70, 3}}, Case{c128, {2, 700}, {700, 300}},
        Case{c64, {600}, {600, 300}}, Case{c128, {40, 2100}, {2100}}, Case{c128, {9000}, {9000}},
        Case{c64, {3, 70'000}, {70'000, 2}}, Case{c64, {50, 3, 3}, {50, 3, 3}}}) {
    BOOST_TEST_INFO_SCOPE(left << " by " << right);
    const Host a = uniform_data(dtype, left, 1), b = uniform_data(dtype, right, 2);
    BOOST_TEST(same_bits(matmul(to_array(a), to_array(b)), naive::matmul(a, b)));
  }
}

BOOST_AUTO_TEST_CASE(covariances_are_hermitian, *long_on_opencl) {
  const Array z = to_array(uniform_data(c64, {5, 300}, 1)) + 1e4;
  BOOST_TEST(all(cov(z) == conj(transpose(cov(z)))).item<bool>());
  BOOST_TEST(all(diagonal(corrcoef(z)) == 1).item<bool>());
}

BOOST_AUTO_TEST_CASE(nans_sort_by_where_they_are) {
  const double nan = not_a_number;
  for (const DType dtype : complex_types) {
    const Array z = vector_of(dtype, {{1, nan}, 2, {nan, 0}, {1, 1}, {nan, nan}});
    BOOST_TEST(holds(argsort(z), i64, {3, 1, 0, 2, 4}));
    BOOST_TEST(holds(argsort(z, {.descending = true}), i64, {1, 3, 0, 2, 4}));
  }
}

BOOST_AUTO_TEST_CASE(sorts_are_stable_and_keep_bits, *long_on_opencl) {
  for (const DType dtype : complex_types) {
    const Host host = special_data(dtype, {3, 1500}, 1);
    const Array z = to_array(host);
    for (const bool descending : {false, true}) {
      BOOST_TEST(same_bits(sort(z, {1, descending}), naive::sort(host, 1, descending)));
      BOOST_TEST(same_bits(argsort(z, {0, descending}), naive::argsort(host, 0, descending)));
      for (const dim_t k : {0, 100, 1499}) {
        BOOST_TEST(same_bits(top_k(z, k, {1, !descending}).indices,
                             naive::argsort(host, 1, descending, k)));
      }
    }
    const Host line = special_data(dtype, {20'000}, 2);
    BOOST_TEST(same_bits(sort(to_array(line)), naive::sort(line, 0)));
    BOOST_TEST(same_bits(argsort(to_array(line)), naive::argsort(line, 0)));
    const Host table = naive::sort(special_values(dtype), 0);
    BOOST_TEST(
        same_bits(searchsorted(to_array(table), z), naive::searchsorted(table, host, false)));
  }
}

BOOST_AUTO_TEST_CASE(distinct_values_are_found_in_pieces, *long_on_opencl) {
  Host host = special_data(c128, {40'000}, 1);
  // Each NaN is a distinct value, so most must go.
  for (std::size_t i = 0; i < host.bits.size(); ++i) {
    if (i % 50 != 0) host.bits[i] = host.imag[i] = encode(c128, static_cast<long double>(i % 9));
  }
  const naive::Distinct expected = naive::unique_all(host);
  const Array z = in_file(host);
  const ScopedMemoryLimit limit(stats().live_bytes + (2 << 20));
  const UniqueAll found = unique_all(z);
  BOOST_TEST(same_bits(found.values, expected.values));
  BOOST_TEST(same_bits(found.indices, expected.indices));
  BOOST_TEST(same_bits(found.counts, expected.counts));
  BOOST_TEST(same_bits(found.inverse_indices, expected.inverse_indices));
}

BOOST_AUTO_TEST_CASE(they_stream_under_a_memory_limit, *long_on_opencl) {
  for (const DType dtype : complex_types) {
    const Host host = uniform_data(dtype, {111, 1100}, 1), weights = uniform_data(dtype, {1100}, 2);
    const auto results = [&](const Array& z) {
      return std::vector{
          sum(z, 0),  var(z),        cumprod(z / abs(z)),        matmul(z, to_array(weights)),
          sort(z, 1), argsort(z, 1), top_k(flatten(z), 5).values};
    };
    const std::vector<Array> streamed = results(in_file(host)), stored = results(to_array(host));
    for (std::size_t i = 0; i < stored.size(); ++i) {
      BOOST_TEST_INFO_SCOPE(dtype << " " << i);
      BOOST_TEST(same_bits(stored[i], saved_within(streamed[i], host.size() * size_of(dtype) / 2)));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
