// histogram, bincount, segment_sum and exact_sum, against searches of the edges and MPFR.
#include "test/support/arrange.hpp"
#include "test/support/exact.hpp"
#include "test/support/naive/group.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

using Numbers = std::vector<long double>;

// NumPy's edges for a given range: `linspace` in f64, rounded to f32 for f32 data.
Numbers numpy_edges(DType dtype, double lo, double hi, dim_t bins) {
  Numbers edges;
  for (dim_t i = 0; i <= bins; ++i) {
    const double edge = i == bins ? hi : double(i) * ((hi - lo) / double(bins)) + lo;
    edges.push_back(dtype == f32 ? static_cast<float>(edge) : edge);
  }
  return edges;
}

Host naive_counts(const Host& data, const Numbers& edges) {
  return naive::totals(host_of(i64, {}, {1}), naive::bins_of(data, host_of(f64, edges)),
                       std::ssize(edges) - 1);
}

// Every edge and its two neighbours in the type, then the special values.
Host around(const Numbers& edges, DType dtype) {
  Host data = special_values(dtype);
  for (const long double edge : edges) {
    const Bits bits = encode(dtype, edge);
    for (const Bits near : {bits - 1, bits, bits + 1}) data.bits.push_back(near & all_bits(dtype));
  }
  data.shape = {data.size()};
  return data;
}

Host exact_totals(const Host& values, const std::vector<dim_t>& slots, const Shape& shape) {
  const Host places{i64, values.shape, {slots.begin(), slots.end()}};
  return naive::reshape(naive::totals(values, places, count_of(shape)), shape);
}

std::vector<dim_t> random_ids(dim_t count, dim_t groups, std::uint64_t seed) {
  Dice dice(seed);
  std::vector<dim_t> ids(static_cast<std::size_t>(count));
  for (dim_t& id : ids) id = dice.below(groups);
  return ids;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(groups)

BOOST_AUTO_TEST_CASE(values_on_and_beside_every_edge_fall_in_numpys_bins) {
  struct Case {
    dim_t bins;
    double lo;
    double hi;
  };
  // Exact arithmetic, rounded edges, bins narrower than the data's spacing, and a huge width.
  const std::vector<Case> cases{{256, 0, 4096}, {1000, 0, 1},           {37, -3.3, 100.7},
                                {1, 2, 3},      {700, 3e4, 3e4 + 0.25}, {5, -3e38, 3e38}};
  Batch batch;
  for (const DType dtype : {f32, f64, u16, i32}) {
    for (const auto [bins, lo, hi] : cases) {
      const Numbers edges = numpy_edges(dtype, lo, hi, bins);
      const Host data = around(edges, dtype);
      const HistogramOptions options{.bins = bins, .lo = lo, .hi = hi};
      const std::string label = fmt::format("{} in [{}, {}]", name_of(dtype), lo, hi);
      batch.expect(label, histogram(to_array(data), options), naive_counts(data, edges));
      batch.expect("edges of " + label, histogram_bin_edges(to_array(data), options),
                   host_of(dtype == f32 ? f32 : f64, edges));
    }
  }
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(the_default_range_is_that_of_the_data_that_counts) {
  const Array a = array_of(f32, {1, 2, not_a_number, 2, 5, 9});
  BOOST_TEST(holds(histogram(a, 4), i64, {3, 0, 1, 1}));
  BOOST_TEST(holds(histogram_bin_edges(a, {.bins = 2, .where = a < 9}), f32, {1, 3, 5}));
  BOOST_TEST(holds(histogram_bin_edges(a, {.bins = 2, .lo = 3}), f32, {3, 6, 9}));
  BOOST_TEST(holds(histogram_bin_edges(a, {.bins = 2, .hi = 3}), f32, {1, 2, 3}));
  BOOST_TEST(holds(histogram_bin_edges(ones({3}), {.bins = 2}), f32, {0.5, 1, 1.5}));
  BOOST_TEST(holds(histogram_bin_edges(zeros({0}), {.bins = 2}), f32, {0, 0.5, 1}));
  BOOST_TEST(holds(histogram_bin_edges(zeros({0}), {.bins = 7})(3), f32, {3 / 7.0L}));
  BOOST_TEST(holds(histogram(zeros({0}), 2), i64, {0, 0}));
  BOOST_TEST(holds(histogram(arange(10)), i64, Numbers(10, 1)));
  BOOST_TEST(holds(histogram(a > 2, 2), i64, {4, 2}));
  BOOST_TEST(holds(histogram(a.astype(bf16), 4), i64, {3, 0, 1, 1}));
}

BOOST_AUTO_TEST_CASE(edges_may_be_given) {
  const Numbers edges{-infinity, -1, 0.25, 0.25, 3, 100};
  const Host data = around(edges, f32);
  BOOST_TEST(same_bits(histogram(to_array(data), {.bins = array_of(f32, edges)}),
                       naive_counts(data, edges)));
}

BOOST_AUTO_TEST_CASE(weights_and_masks_broadcast) {
  const Host data = uniform_data(f32, {300, 400}, 1, -0.2, 1.2);
  const Host row = cancelling_data(f32, {400}, 2);
  const Host mask = random_bits(boolean, {300, 1}, 3);
  Host bins = naive::bins_of(data, host_of(f32, numpy_edges(f32, 0, 1, 7)));
  for (dim_t i = 0; i < data.size(); ++i) {
    if (mask[i / 400] == 0) bins[i] = encode(i64, -1);
  }
  const HistogramOptions options{
      .bins = 7, .lo = 0, .hi = 1, .weights = to_array(row), .where = to_array(mask)};
  BOOST_TEST(same_bits(histogram(to_array(data), options), naive::totals(row, bins, 7)));

  const Array a = array({0.5F, 1.5F, 1.5F, 9.0F});
  const auto weighted = [&](const Array& w) {
    return histogram(a, {.bins = 2, .lo = 0, .hi = 2, .weights = w});
  };
  BOOST_TEST(holds(weighted(array_of(u8, {1, 200, 200, 5})), u64, {1, 400}));
  BOOST_TEST(holds(weighted(array_of(f32, {1, 2, 3, not_a_number})), f32, {1, 5}));
}

BOOST_AUTO_TEST_CASE(floating_sums_are_exact_and_rounded_once) {
  Batch batch;
  for (const DType dtype : floating_types) {
    // About three terms a group: ties, subnormals, overflow, and infinities of both signs.
    const Host special = special_values(dtype);
    Dice dice(4);
    const Host corners =
        tabulate(dtype, {6000}, [&](const Shape&) { return special[dice.below(special.size())]; });
    for (const Host& values :
         {corners, random_bits(dtype, {6000}, 5), uniform_data(dtype, {6000}, 6)}) {
      const std::vector<dim_t> ids = random_ids(6000, 2000, 7);
      batch.expect(std::string(name_of(dtype)), bincount(array(ids), 2000, to_array(values)),
                   exact_totals(values, ids, {2000}));
    }
  }
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(a_distant_term_breaks_a_tie) {
  for (const DType dtype : floating_types) {
    const Format format = format_of(dtype);
    const long double big = std::ldexp(1.0L, format.max_exponent);
    const long double half = std::ldexp(big, -format.precision);
    const long double least = decode(dtype, 1);
    const Array terms =
        array_of(dtype, {big, half, 0, big, half, least, -big, -3 * half, least, big, least, -big});
    BOOST_TEST(holds(exact_sum(reshape(terms, {4, 3}), {.axis = 1}), dtype,
                     {big, big + 2 * half, -big - 2 * half, least}));
  }
}

BOOST_AUTO_TEST_CASE(no_permutation_changes_a_sum) {
  constexpr dim_t count = 200'000;
  for (const DType dtype : {f32, f64}) {
    const Host values = cancelling_data(dtype, {count}, 8);
    const std::vector<dim_t> ids = random_ids(count, 5, 9);
    const Host expected = exact_totals(values, ids, {5});
    const Array order = arange(count) * 77'777 % count;
    const Array x = to_array(values);
    BOOST_TEST(same_bits(segment_sum(x, ids, 5), expected));
    BOOST_TEST(same_bits(segment_sum(eval(take(x, order)), take(array(ids), order)), expected));
    BOOST_TEST(same_bits(exact_sum(x), exact_totals(values, std::vector<dim_t>(count), {})));
  }
}

BOOST_AUTO_TEST_CASE(many_segments_keep_only_the_digits_that_the_data_has) {
  constexpr dim_t segments = 40'000;
  Host values = uniform_data(f64, {3000, 2}, 10, -1e30, 1e30);
  values[0] = 0;
  values[1] = encode(f64, -infinity);
  const std::vector<dim_t> ids = random_ids(3000, 1000, 11);
  std::vector<dim_t> slots;
  for (const dim_t id : ids) slots.insert(slots.end(), {2 * id, 2 * id + 1});
  const Array x = to_array(values);
  Array sums;
  const dim_t peak = peak_bytes_of([&] { sums = eval(segment_sum(x, ids, segments)); });
  BOOST_TEST(peak < 32 * sums.size() * size_of(f64));
  BOOST_TEST(same_bits(sums, exact_totals(values, slots, {segments, 2})));
}

BOOST_AUTO_TEST_CASE(many_sums_are_exact_in_any_order_and_on_any_threads) {
  constexpr dim_t count = 60'000;
  constexpr dim_t groups = 5000;
  const ScopedThreads scoped(3);
  std::vector<dim_t> ids = random_ids(count, groups, 12);
  for (const bool is_sorted : {false, true}) {
    if (is_sorted) std::ranges::sort(ids);
    for (const Host& values : {cancelling_data(f64, {count}, 13), random_bits(f32, {count}, 14)}) {
      BOOST_TEST(same_bits(segment_sum(to_array(values), ids, groups),
                           exact_totals(values, ids, {groups})));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_sparse_product_is_one_pass, *skip_if(on_opencl, "it measures the range")) {
  constexpr dim_t rows = 30'000;
  const Array ids = eval(repeat(arange(rows), 3));
  const Array columns = eval(arange(3 * rows) * 77 % rows);
  const Array values = to_array(uniform_data(f64, {3 * rows}, 15));
  const auto product = [&](const Array& x) {
    return eval(segment_sum(values * take(x, columns), ids, rows));
  };
  const Array x = product(eval(ones({rows}, f64)));
  const dim_t launches = stats().launches;
  const Array y = product(x);
  BOOST_TEST(stats().launches == launches + 1);
  BOOST_TEST(same_bits(
      y, exact_totals(to_host(values * take(x, columns)), ids.to_vector<dim_t>(), {rows})));
}

BOOST_AUTO_TEST_CASE(sums_without_room_to_be_rounded_at_once_are_measured) {
  constexpr dim_t groups = 25'000;
  // The two terms of a group are close, but the CPU keeps a total for each.
  const Host values = tabulate(f64, {2 * groups}, [](const Shape& at) {
    return encode(f64, at[0] % 2 == 0 ? 0x1p-20L / 3 : -0x1p-19L * at[0]);
  });
  std::vector<dim_t> ids(2 * groups);
  for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<dim_t>(i / 2);
  const Array x = to_array(values);
  const Array slots = array(ids);
  const ScopedMemoryLimit limit(stats().live_bytes + 76 * groups);
  BOOST_TEST(same_bits(segment_sum(x, slots, groups), exact_totals(values, ids, {groups})));
}

BOOST_AUTO_TEST_CASE(groupings_by_the_same_ids_share_a_pass) {
  constexpr dim_t count = 50'000;
  const Host weights = cancelling_data(f64, {count}, 16);
  const Host others = uniform_data(f32, {count}, 17);
  // The totals of the first fit a device's local memory.
  for (const dim_t groups : {5, 300}) {
    const std::vector<dim_t> numbers = random_ids(count, groups, 18);
    const Array ids = eval(array(numbers).astype(i32));
    const dim_t launches = stats().launches;
    const std::vector totals{bincount(ids, groups, to_array(weights)), bincount(ids),
                             segment_sum(to_array(others), ids, groups)};
    eval(totals);
    const std::vector<LaunchRecord> all = history();
    const std::span own =
        std::span(all).last(static_cast<std::size_t>(stats().launches - launches));
    BOOST_TEST(std::ranges::count(own, count, &LaunchRecord::elements) == 2);  // one is the check
    const Host each_once{i64, {count}, std::vector<Bits>(count, 1)};
    BOOST_TEST(same_bits(totals[0], exact_totals(weights, numbers, {groups})));
    BOOST_TEST(same_bits(totals[1], exact_totals(each_once, numbers, {groups})));
    BOOST_TEST(same_bits(totals[2], exact_totals(others, numbers, {groups})));
  }
}

BOOST_AUTO_TEST_CASE(shared_totals_stream_and_gather_from_files) {
  constexpr dim_t count = 300'000;
  const TempFolder folder;
  const Host weights = uniform_data(f64, {count}, 19);
  const std::vector<dim_t> numbers = random_ids(count, 7, 20);
  save_npy(folder.file("weights.npy"), to_array(weights));
  save_npy(folder.file("ids.npy"), array(numbers));
  const Array w = open_npy(folder.file("weights.npy"));
  const Array ids = open_npy(folder.file("ids.npy"));
  const std::vector totals{bincount(ids, 7), bincount(ids, 7, w), bincount(ids, 8),
                           exact_sum(take(w, count - 1 - arange(count)))};
  eval(totals, {.memory_limit = dim_t{1} << 20});
  const Host each_once{i64, {count}, std::vector<Bits>(count, 1)};
  BOOST_TEST(same_bits(totals[0], exact_totals(each_once, numbers, {7})));
  BOOST_TEST(same_bits(totals[1], exact_totals(weights, numbers, {7})));
  BOOST_TEST(same_bits(totals[2], exact_totals(each_once, numbers, {8})));
  BOOST_TEST(same_bits(totals[3], exact_totals(weights, std::vector<dim_t>(count), {})));
}

BOOST_AUTO_TEST_CASE(integers_are_counted_and_summed_in_64_bits) {
  const Array ids = array({3, 1, 3, 0});
  BOOST_TEST(holds(bincount(ids), i64, {1, 1, 0, 2}));
  BOOST_TEST(holds(bincount(ids, 6), i64, {1, 1, 0, 2, 0, 0}));
  BOOST_TEST(holds(bincount(ids > 0), i64, {1, 3}));
  BOOST_TEST(holds(bincount(zeros({0}, i32), 2), i64, {0, 0}));
  BOOST_TEST(holds(bincount(ids, array_of(i8, {-100, 1, -100, 2})), i64, {2, 1, 0, -200}));
  const Array a = reshape(arange(8, i32), {2, 2, 2});
  BOOST_TEST(holds(segment_sum(a, {1, 1}), i64, {2, 2, 2}, {0, 0, 0, 0, 4, 6, 8, 10}));
  BOOST_TEST(holds(segment_sum(a, array({{0, 1}, {1, 1}})), i64, {2, 2}, {0, 1, 12, 15}));
  BOOST_TEST(holds(segment_sum(zeros({0, 2}), zeros({0}, i32), 1), f32, {1, 2}, {0, 0}));
  BOOST_TEST(holds(exact_sum(a, {.axis = {0, 2}, .keepdims = true, .dtype = f32}), f32, {1, 2, 1},
                   {10, 18}));
}

BOOST_AUTO_TEST_CASE(nothing_is_stored_in_proportion_to_the_input) {
  const Array x = sqrt(arange(dim_t{1} << 34, f32));
  const Plan counts = explain(histogram(x, {.bins = 64, .lo = 0, .hi = 1024, .where = x > 3}));
  BOOST_TEST(counts.kernels.size() == 1);
  BOOST_TEST(counts.peak_bytes < 4096);
  const Plan weighted = explain(histogram(x, {.bins = 50, .lo = 0, .hi = 0.3, .weights = x * x}));
  BOOST_TEST(weighted.kernels.size() == 2);
  BOOST_TEST(weighted.peak_bytes < 16384);
}

BOOST_AUTO_TEST_CASE(a_bin_counts_past_two_to_the_32,
                     *skip_unless(on_llvm,
                                  "the slower executors share the loop that adds to the bins")) {
  constexpr dim_t count = (dim_t{1} << 32) + 2048;
  const Array x = (arange(count) == count - 1).astype(f32);
  BOOST_TEST(holds(histogram(x, {.bins = 2, .lo = 0, .hi = 1}), i64, {count - 1, 1}));
}

BOOST_AUTO_TEST_CASE(short_types_need_no_f64,
                     *skip_unless(on_opencl, "only a device can lack f64")) {
  set_device_limits(default_device(), {.f64 = false});
  const Array x = array_of(f32, {0.05, 0.15, 0.15, 0.3});
  const HistogramOptions options{.bins = 3, .lo = 0, .hi = 0.3, .weights = ones({4}, bf16)};
  BOOST_TEST(holds(histogram(x, options), bf16, {1, 2, 1}));
  BOOST_TEST(holds(histogram(array_of(u16, {1, 2, 9}), 3), i64, {2, 0, 1}));
  set_device_limits(default_device(), {});
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
  const Array a = array({1.0F, 2.0F, 3.0F});
  CHECK_REJECTS(histogram(a, 0), "histogram", "bins", "0");
  CHECK_REJECTS(histogram(a, dim_t{1} << 40), "histogram", "2^30");
  CHECK_REJECTS((histogram(a, {.lo = 2, .hi = 1})), "histogram", "[2, 1]");
  CHECK_REJECTS(histogram(a, {.hi = infinity}), "histogram", "finite");
  CHECK_REJECTS(histogram(a, {.lo = not_a_number}), "histogram", "nan");
  CHECK_REJECTS(histogram(a / 0), "histogram", "inf", ".lo and .hi");
  CHECK_REJECTS(histogram(a, {.weights = ones({2})}), "histogram", "2", "3");
  CHECK_REJECTS(histogram(a, {.where = ones({2})}), "histogram", "2", "3");
  CHECK_REJECTS(histogram(a, {.bins = flip(a)}), "histogram", "ascending");
  CHECK_REJECTS((histogram(a, {.bins = a, .lo = 0})), "histogram", "both");
  CHECK_REJECTS((bincount(array({0, -1}))), "bincount", "-1");
  CHECK_REJECTS((bincount(array({0, 4}), 4)), "bincount", "[0, 3]", "got 4");
  CHECK_REJECTS(bincount(a), "bincount", "f32");
  CHECK_REJECTS(bincount(arange(2), -2), "bincount", "-2");
  CHECK_REJECTS((segment_sum(a, {0, 1})), "segment_sum", "2", "3");
  CHECK_REJECTS((segment_sum(a, {0, 1, 7}, 2)), "segment_sum", "got 7");
  CHECK_REJECTS(exact_sum(ones({(dim_t{1} << 38) + 1})), "exact_sum", "2^38");
}

BOOST_AUTO_TEST_SUITE_END()
