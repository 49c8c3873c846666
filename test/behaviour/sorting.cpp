// `sort`, `argsort` and `top_k` in memory, against `std::stable_sort`.
#include "test/support/counted.hpp"
#include "test/support/naive/sort.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(sorting)

namespace {

void check_sorts(const Array& a, const Host& host, dim_t axis, bool descending) {
  BOOST_TEST_INFO_SCOPE(host.dtype << " " << host.shape << " along " << axis
                                   << (descending ? ", descending" : ""));
  const SortOptions options{axis, descending};
  BOOST_TEST(same_bits(ig::sort(a, options), naive::sort(host, axis, descending)));
  BOOST_TEST(same_bits(ig::argsort(a, options), naive::argsort(host, axis, descending)));
}

void check_top(const Array& a, const Host& host, dim_t k, dim_t axis, bool smallest) {
  BOOST_TEST_INFO_SCOPE(k << " of " << host.dtype << " " << host.shape << " along " << axis
                          << (smallest ? ", smallest" : ""));
  const auto [values, indices] = ig::top_k(a, k, {axis, smallest});
  BOOST_TEST(same_bits(values, naive::sort(host, axis, !smallest, k)));
  BOOST_TEST(same_bits(indices, naive::argsort(host, axis, !smallest, k)));
}

void check_all(const Host& host, dim_t axis, bool descending, dim_t k) {
  const Array a = to_array(host);
  check_sorts(a, host, axis, descending);
  check_top(a, host, k, axis, !descending);
}

// Random, sorted, reversed, constant and few-valued lines. The last have NaNs and both zeros.
std::vector<Host> usual_patterns(DType dtype, const Shape& shape) {
  const Host random = uniform_data(dtype, shape, 1, -100, 100);
  Host constant = random;
  std::ranges::fill(constant.bits, random[0]);
  const dim_t last = shape.size() - 1;
  return {random,   naive::sort(random, last),    naive::sort(random, last, true),
          constant, random_bits(dtype, shape, 2), special_data(dtype, shape, 3)};
}

}  // namespace

BOOST_AUTO_TEST_CASE(nans_come_last_and_zeros_are_equal) {
  const Array a = ig::array({-not_a_number, 0.0, -0.0, -infinity, not_a_number, 1.0});
  BOOST_TEST(holds(ig::argsort(a), i64, {3, 1, 2, 5, 0, 4}));
  BOOST_TEST(holds(ig::argsort(a, {.descending = true}), i64, {5, 1, 2, 3, 0, 4}));
  BOOST_TEST(same_bits(ig::sort(a), take(a, {3, 1, 2, 5, 0, 4})));
  BOOST_TEST(holds(ig::top_k(a, 5).indices, i64, {5, 1, 2, 3, 0}));
  BOOST_TEST(same_bits(ig::argsort(eval(full({17}, not_a_number, f64))), arange(17)));
}

BOOST_AUTO_TEST_CASE(every_type, *boost::unit_test::label("long_on_opencl")) {
  for (const DType dtype : real_types) {
    for (const bool descending : {false, true}) {
      check_all(special_data(dtype, {7, 45}, 1), 1, descending, 9);
      check_all(special_data(dtype, {17'001}, 2), 0, descending, 9);
      if (dtype != boolean) check_all(random_bits(dtype, {17'001}, 3), 0, descending, 2000);
    }
  }
}

BOOST_AUTO_TEST_CASE(every_pattern_of_data) {
  for (const DType dtype : {f32, f64}) {
    for (const Shape& shape : {Shape{500, 9}, Shape{9, 1000}, Shape{70'001}}) {
      for (const Host& host : usual_patterns(dtype, shape))
        check_all(host, shape.size() - 1, dtype == f64, 5);
    }
  }
}

BOOST_AUTO_TEST_CASE(every_short_length, *boost::unit_test::label("long_on_opencl")) {
  for (dim_t length = 1; length < 600; length += 1 + length / 40) {
    for (const DType dtype : {f32, i64})
      check_all(random_bits(dtype, {19, length}, 4), 1, false, (length + 2) / 3);
  }
}

BOOST_AUTO_TEST_CASE(every_axis) {
  const Host host = special_data(f32, {5, 130, 33}, 5);
  for (const dim_t axis : {0, 1, 2}) check_all(host, axis, false, 2);
  BOOST_TEST(same_bits(ig::sort(to_array(host), {.axis = -3}), naive::sort(host, 0)));
  check_all(random_bits(f32, {17'000, 3}, 6), 0, false, 2);
}

BOOST_AUTO_TEST_CASE(threads_change_nothing, *boost::unit_test::label("long_on_opencl")) {
  const int before = threads();
  for (const Host& host : {special_data(f32, {200'003}, 1), random_bits(f64, {200'003}, 2),
                           uniform_data(i16, {30, 16'500}, 3, -900, 900)}) {
    const Array a = to_array(host);
    const dim_t axis = host.shape.size() - 1;
    const Host values = naive::sort(host, axis), order = naive::argsort(host, axis);
    const Host best = naive::argsort(host, axis, true, 70);
    for (const int count : {1, 2, 3, 7}) {
      BOOST_TEST_INFO_SCOPE(host.dtype << " on " << count);
      set_threads(count);
      BOOST_TEST(same_bits(ig::sort(a), values));
      BOOST_TEST(same_bits(ig::argsort(a), order));
      BOOST_TEST(same_bits(ig::top_k(a, 70).indices, best));
    }
  }
  set_threads(before);
}

BOOST_AUTO_TEST_CASE(one_odd_zero_and_one_odd_nan_keep_their_places) {
  Host host = host_of(f32, std::vector<long double>(200'000, 0));
  for (dim_t i = 0; i < host.size(); i += 3) host[i] = encode(f32, i % 2 == 0 ? not_a_number : -1);
  host[150'001] = sign_bit(f32);
  host[70'000] = all_bits(f32);
  BOOST_TEST(same_bits(ig::sort(to_array(host)), naive::sort(host, 0)));
}

BOOST_AUTO_TEST_CASE(wide_keys_that_differ_in_few_bits) {
  for (const Shape& shape : {Shape{40, 50}, Shape{90'000}}) {
    Host host = random_bits(u64, shape, 7);
    for (Bits& bits : host.bits) bits &= 0xC000'0100'0010'0003;
    check_all(host, shape.size() - 1, false, 20);
  }
}

BOOST_AUTO_TEST_CASE(producers_and_views_fuse_in) {
  const Array a = to_array(uniform_data(f32, {300, 70}, 8));
  const auto made = [&] { return floor(sliding_window(flip(a, 0), 9) * 4); };
  const Host host = to_host(made());
  const Array sorted = ig::sort(made());
  BOOST_TEST(elements_run_by([&] { eval(sorted); }) == host.size());
  BOOST_TEST(same_bits(sorted, naive::sort(host, 2)));
  check_top(made(), host, 3, 0, false);
  const Array repeated = broadcast_to(a(0), {40, 70});
  check_sorts(repeated, to_host(repeated + 0), 0, false);
}

BOOST_AUTO_TEST_CASE(both_results_of_top_k_take_one_pass) {
  const Array a = to_array(uniform_data(f32, {50'000}, 9));
  const TopK best = ig::top_k(a * a, 4);
  BOOST_TEST(elements_run_by([&] {
               to_host(best.values);
               to_host(best.indices);
             }) < a.size() + 100);
}

BOOST_AUTO_TEST_CASE(they_run_in_compiled_functions) {
  const auto ordered = compile([](const Array& a) {
    return std::tuple{take_along_axis(a, ig::argsort(a)), ig::top_k(a, 40).values + 0};
  });
  for (const std::uint64_t seed : {1U, 2U}) {
    const Host host = random_bits(i32, {33, 130}, seed);
    const auto [all, best] = ordered(to_array(host));
    BOOST_TEST(same_bits(all, naive::sort(host, 1)));
    BOOST_TEST(same_bits(best, naive::sort(host, 1, true, 40)));
  }
}

BOOST_AUTO_TEST_CASE(empty_arrays_stay_empty) {
  BOOST_TEST(holds(ig::sort(zeros({0, 3}, i8)), i8, {0, 3}, {}));
  BOOST_TEST(holds(ig::argsort(zeros({3, 0})), i64, {3, 0}, {}));
  BOOST_TEST(holds(ig::top_k(ones({2, 3}), 0).values, f32, {2, 0}, {}));
  BOOST_TEST(holds(ig::top_k(ones({2, 0}), 1, {.axis = 0}).indices, i64, {1, 0}, {}));
}

BOOST_AUTO_TEST_CASE(axes_may_be_bare_and_lists_may_be_vectors) {
  const Array a = array({{3, 1}, {2, 4}}).astype(i64);
  BOOST_TEST(holds(ig::sort(a, 0), i64, {2, 2}, {2, 1, 3, 4}));
  BOOST_TEST(holds(ig::argsort(a, 0), i64, {2, 2}, {1, 0, 0, 1}));
  BOOST_TEST(holds(ig::top_k(a, 1, 0).values, i64, {1, 2}, {3, 4}));
  BOOST_TEST(holds(ig::quantile(a, std::vector{0.0, 0.5}), f64, {1, 2.5}));
  BOOST_TEST(holds(ig::isin(a, std::vector{1, 2}), boolean, {2, 2}, {0, 1, 1, 0}));
}

BOOST_AUTO_TEST_CASE(bad_arguments_are_rejected) {
  const Array a = zeros({2, 3});
  CHECK_REJECTS(ig::top_k(a, 4), "top_k", "0 to 3", "got 4");
  CHECK_REJECTS(ig::top_k(a, -1), "top_k", "got -1");
  CHECK_REJECTS((ig::sort(a, {.axis = 2})), "sort", "axis");
  CHECK_REJECTS(ig::argsort(zeros({})), "argsort", "axis");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
