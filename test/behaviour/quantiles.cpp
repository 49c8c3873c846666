// Medians and quantiles, by each way of selecting, against a stable sort.
#include "test/support/counted.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/products.hpp"
#include "test/support/naive/quantile.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(quantiles)

namespace {

using naive::Levels;

constexpr std::array methods{"linear", "lower", "higher", "nearest", "midpoint"};
constexpr dim_t mebibyte = dim_t{1} << 20;

Array same_call(const Array& a, const Levels& how) {
  QuantileOptions options{how.axis, how.keepdims, how.method};
  if (how.where) options.where = to_array(*how.where);
  const Array levels = to_array(how.q);
  const Operand q = how.is_number ? Operand(static_cast<double>(how.q.value(0))) : Operand(levels);
  return how.skips_nans ? nanquantile(a, q, options) : quantile(a, q, options);
}

Verdict agrees(const Host& data, const Levels& how) {
  return same_bits(same_call(to_array(data), how), naive::quantile(data, how));
}

Host level(double q) { return host_of(f64, {}, {q}); }
Host quartiles() { return host_of(f64, {0.25, 0.5, 0.75}); }

// Shapes whose rows take a network, a sort and counting.
std::vector<Shape> shapes_of_each_way() { return {{300, 10}, {7, 101}, {2, 66'000}}; }

// The name of the way that a result's plan takes.
std::string way_of(const Array& result) {
  for (const Plan::Kernel& kernel : explain(result).kernels) {
    if (kernel.name.starts_with("sort") || kernel.name.starts_with("argsort")) return "sort";
  }
  return explain(result).kernels.size() == 1 ? "network" : "counting";
}

Host without_nans(Host data) {
  for (dim_t i = 0; i < data.size(); ++i) {
    if (std::isnan(data.value(i))) data[i] = 0;
  }
  return data;
}

// Random, sorted, reversed, constant, few-valued, zeros alone, and special values with and without
// NaNs.
std::vector<Host> patterns(DType dtype, const Shape& shape) {
  const Host random = without_nans(random_bits(dtype, shape, 1));
  Host ascending = random;
  std::ranges::sort(ascending.bits, {}, [&](Bits bits) { return decode(dtype, bits); });
  Host descending = ascending, constant = random, few = random, zeros = random;
  std::ranges::reverse(descending.bits);
  std::ranges::fill(constant.bits, random[0]);
  for (Bits& bits : few.bits) bits = random[static_cast<dim_t>(bits % 3)];
  for (Bits& bits : zeros.bits) bits &= sign_bit(dtype);
  const Host special = special_data(dtype, shape, 2);
  return {random, ascending, descending, constant, few, zeros, special, without_nans(special)};
}

void check_patterns(DType dtype) {
  for (const Shape& shape : shapes_of_each_way()) {
    int number = 0;
    for (const Host& data : patterns(dtype, shape)) {
      BOOST_TEST_INFO_SCOPE(dtype << ' ' << shape << ", pattern " << number++);
      BOOST_TEST(agrees(data, {.axis = 1}));
      BOOST_TEST(agrees(data, {.q = level(0.3), .skips_nans = true, .axis = 1}));
    }
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_shapes_take_each_way) {
  std::string ways;
  for (const Shape& shape : shapes_of_each_way())
    ways += way_of(median(eval(ones(shape)), 1)) + ' ';
  BOOST_TEST(ways == "network sort counting ");
}

BOOST_AUTO_TEST_CASE(every_way_gives_the_bits_of_a_sort) { check_patterns(f32); }

BOOST_AUTO_TEST_CASE(so_it_does_in_every_type, *boost::unit_test::label("long_on_opencl")) {
  for (const DType dtype : real_types) check_patterns(dtype);
}

BOOST_AUTO_TEST_CASE(each_method_with_masks_and_levels,
                     *boost::unit_test::label("long_on_opencl")) {
  const Host levels = host_of(f64, {3, 1}, {1, 0.125, 0});
  for (const Shape& shape : shapes_of_each_way()) {
    // The first line is left without elements.
    Host mask = random_bits(boolean, shape, 3);
    std::fill_n(mask.bits.begin(), shape[1], 0);
    for (const Host& data : {special_data(f64, shape, 4), random_bits(i16, shape, 5)}) {
      for (const std::string method : methods) {
        BOOST_TEST_INFO_SCOPE(data.dtype << ' ' << shape << ' ' << method);
        BOOST_TEST(agrees(data, {level(0.5), true, method, true, 1, false, mask}));
        BOOST_TEST(agrees(data, {level(0.9), true, method, false, 1, true, mask}));
        BOOST_TEST(agrees(data, {levels, false, method, true, -1, true}));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_network_of_each_length_selects, *boost::unit_test::label("long_on_opencl")) {
  for (dim_t length = 1; length <= 50; ++length) {
    BOOST_TEST_INFO_SCOPE(length);
    const Host data = random_bits(i8, {length, 1000}, 6);
    BOOST_TEST(agrees(data, {.axis = 0}));
    BOOST_TEST(agrees(data, {.q = level(0.2), .method = "lower", .axis = 0}));
  }
}

BOOST_AUTO_TEST_CASE(any_axes_make_a_line, *boost::unit_test::label("long_on_opencl")) {
  const Host data = uniform_data(f32, {3, 300, 2, 77}, 7);
  for (const Axes& axes :
       {Axes(), Axes{0, 2}, Axes{3, 1}, Axes{1}, Axes{0, 1, 3}, Axes(std::vector<dim_t>())}) {
    BOOST_TEST(agrees(data, {.axis = axes}));
    BOOST_TEST(agrees(data, {quartiles(), false, "linear", false, axes, true}));
  }
  BOOST_TEST(agrees(host_of(f32, {}, {2}), {}));
}

BOOST_AUTO_TEST_CASE(many_levels_in_any_order_share_the_passes) {
  const Host data = uniform_data(f32, {200'000}, 8);
  const Levels how{.q = uniform_data(f64, {40}, 9, 0, 1), .is_number = false};
  const Array result = same_call(to_array(data), how);
  BOOST_TEST(std::ranges::count(explain(result).kernels, data.size(), &Plan::Kernel::elements) <=
             4);
  BOOST_TEST(same_bits(result, naive::quantile(data, how)));
}

BOOST_AUTO_TEST_CASE(many_levels_of_short_lines_are_gathered) {
  const Host data = special_data(f32, {33, 70}, 21);
  BOOST_TEST(agrees(data, {uniform_data(f64, {20}, 22, 0, 1), false, "linear", true, 1}));
}

BOOST_AUTO_TEST_CASE(cases_that_other_libraries_miss) {
  const long double huge = 3e38F, most = std::numeric_limits<double>::max();
  BOOST_TEST(holds(median(array_of(f32, {huge, huge})), f32, {huge}));
  BOOST_TEST(holds(median(array_of(f32, {1, not_a_number, 3})), f32, {not_a_number}));
  BOOST_TEST(holds(nanmedian(array_of(f32, {1, not_a_number, 3})), f32, {2}));
  BOOST_TEST(holds(median(array_of(i8, {-128, 127})), f64, {-0.5}));
  const Array levels = eval(linspace(0, 1, 5, f64));
  const auto between = [&](long double a, long double b) {
    return quantile(array_of(f64, {a, b}), levels);
  };
  BOOST_TEST(holds(between(0.9, 0.9), f64, {0.9, 0.9, 0.9, 0.9, 0.9}));
  BOOST_TEST(holds(between(most, -most), f64, {-most, -most / 2, 0, most / 2, most}));
  BOOST_TEST(holds(between(1, infinity), f64, {1, infinity, infinity, infinity, infinity}));
  BOOST_TEST(holds(between(1, -infinity), f64, {-infinity, -infinity, -infinity, -infinity, 1}));
  BOOST_TEST(holds(between(0.0, -0.0), f64, {-0.0, 0, 0, 0, 0}));
}

BOOST_AUTO_TEST_CASE(interpolation_is_monotonic_and_accurate) {
  std::vector<long double> levels{0, 0x1p-1074, 0x1p-60, 0.1, 0.3};
  for (int step = -4; step <= 4; ++step) levels.push_back(0.5 + step * 0x1p-53);
  levels.insert(levels.end(), {0.7, 1 - 0x1p-53, 1});
  constexpr dim_t pairs = 2000;
  for (const Host& data : {uniform_data(f64, {pairs, 2}, 10), random_bits(f64, {pairs, 2}, 11),
                           special_data(f64, {pairs, 2}, 12)}) {
    const Host got = to_host(quantile(to_array(data), array_of(f64, levels), 1));
    dim_t falls = 0, errors = 0;
    for (dim_t i = 0; i < got.size(); ++i) {
      const long double a = data.value(i % pairs * 2), b = data.value(i % pairs * 2 + 1);
      if (!std::isfinite(a + b)) continue;
      const long double t = levels[static_cast<std::size_t>(i / pairs)];
      const long double low = std::min(a, b) * (1 - t), high = std::max(a, b) * t;
      const long double bound = 0x1p-51L * (std::abs(low) + std::abs(high)) + 0x1p-1074L;
      errors += std::abs(got.value(i) - (low + high)) <= bound ? 0 : 1;
      falls += i >= pairs && got.value(i) < got.value(i - pairs) ? 1 : 0;
    }
    BOOST_TEST(falls == 0);
    BOOST_TEST(errors == 0);
  }
}

BOOST_AUTO_TEST_CASE(types_and_shapes_follow_numpy) {
  const Array reals = ones({4, 5}), bytes = ones({4, 5}, u8);
  BOOST_TEST(quantile(reals, 0.3).dtype() == f32);
  BOOST_TEST(quantile(reals, {0.3}).dtype() == f64);
  BOOST_TEST(quantile(reals, {0.3F}).dtype() == f32);
  BOOST_TEST(quantile(bytes, 0.3).dtype() == f64);
  BOOST_TEST(quantile(bytes, 0.3, {.method = "nearest"}).dtype() == u8);
  BOOST_TEST(quantile(reals, {0.1, 0.2}, 0).shape() == (Shape{2, 5}));
  BOOST_TEST(nanquantile(reals, {0.1}, {.axis = 1, .keepdims = true}).shape() == (Shape{1, 4, 1}));
  BOOST_TEST(quantile(reals, zeros({0}), 0).shape() == (Shape{0, 5}));
  BOOST_TEST(holds(median(zeros({2, 0}, i32), 1), f64, {not_a_number, not_a_number}));
}

BOOST_AUTO_TEST_CASE(mistakes_are_refused) {
  const Array a = ones({4, 5});
  for (const double wrong : {-1e-300, 1 + 0x1p-52, not_a_number, -infinity}) {
    CHECK_REJECTS(quantile(a, wrong), "quantile", "level in [0, 1]");
    CHECK_REJECTS((nanquantile(a, {0.5, wrong})), "nanquantile", "level in [0, 1]");
  }
  CHECK_REJECTS(quantile(a, 50), "got 50");
  CHECK_REJECTS((quantile(a, 0.5, {.method = "mean"})), "midpoint", "\"mean\"");
  CHECK_REJECTS(median(a, 2), "median", "axis");
  CHECK_REJECTS((median(a, {.where = ones({3}, boolean)})), "median", "(3)");
  CHECK_REJECTS((quantile(zeros({0}, i32), 0.5, {.method = "lower"})), "empty axis");
  CHECK_REJECTS((segment_median(a, {0, 1, 2, 3}, 3)), "segment_median", "[0, 2]");
  CHECK_REJECTS((segment_median(a, {0, 1}, 3)), "segment_median", "first axes");
}

BOOST_AUTO_TEST_CASE(a_median_filter_is_one_kernel) {
  for (const auto& [dtype, side] : {std::pair{f32, 3}, {u8, 5}, {f32, 7}}) {
    const Host image = uniform_data(dtype, {40, 45}, 13, 0, 255);
    const Array windows = sliding_window(sliding_window(to_array(image), side, 0), side, 1);
    const Array filtered = median(windows, {2, 3});
    BOOST_TEST(way_of(filtered) == "network");
    const Host copies = naive::sliding_window(naive::sliding_window(image, side, 0), side, 1);
    BOOST_TEST(same_bits(filtered, naive::quantile(copies, {.axis = {2, 3}})));
  }
}

BOOST_AUTO_TEST_CASE(a_file_takes_few_passes_in_little_memory) {
  const Host data = uniform_data(f32, {1'000'000, 2}, 14);
  const Array file = in_file(data);
  const Levels how{quartiles(), false, "linear", true, 0};
  Array result;
  const auto run = [&] { result = eval(same_call(file, how), {.memory_limit = 4 * mebibyte}); };
  BOOST_TEST(bytes_read_by(run) < 3 * 4 * data.size() + mebibyte);
  BOOST_TEST(peak_bytes_of(run) <= 4 * mebibyte);
  BOOST_TEST(same_bits(result, naive::quantile(data, how)));
}

BOOST_AUTO_TEST_CASE(many_lines_of_a_file_are_sorted_a_tile_at_a_time) {
  const Host data = uniform_data(f32, {4000, 500}, 15);
  const Array file = in_file(data);
  for (const dim_t axis : {0, 1}) {
    const Levels how{.q = quartiles(), .is_number = false, .axis = axis};
    const Array result = eval(same_call(file, how), {.memory_limit = 4 * mebibyte});
    BOOST_TEST(same_bits(result, naive::quantile(data, how)));
  }
}

BOOST_AUTO_TEST_CASE(columns_of_a_file_are_read_many_at_a_time) {
  const Host data = uniform_data(f32, {10'000, 700}, 16);
  const Array file = in_file(data);
  Array result;
  BOOST_TEST(bytes_read_by([&] { result = eval(median(file, 0)); }) < 2 * 4 * data.size());
  BOOST_TEST(same_bits(result, median(to_array(data), 0)));
  // Under this limit a whole row's gap is too long to read along with each element of a line.
  const RunOptions limited{.memory_limit = 96 * mebibyte};
  BOOST_TEST(bytes_read_by([&] { eval(median(file, 0), limited); }) < 2 * 4 * data.size());
}

BOOST_AUTO_TEST_CASE(sorted_lines_are_not_kept,
                     *skip_if(on_opencl, "a device sorts all the lines that fit")) {
  const Array a = eval(arange(4000 * 500, f32)), rows = reshape(a, {4000, 500});
  for (const Array& result : {median(rows, 1), nanquantile(rows, {0.25, 0.5, 0.75}, 1),
                              median(rows, {.axis = 1, .where = rows > 7})})
    BOOST_TEST(explain(result).peak_bytes < a.size());
}

BOOST_AUTO_TEST_CASE(a_lazy_array_is_not_stored) {
  // A permutation of 0 ... length - 1, as the factor is odd.
  constexpr dim_t length = dim_t{1} << 22;
  const Array shuffled = (arange(length) * 1'234'567 % length).astype(f32);
  const dim_t launches = stats().launches;
  const Array middle = median(shuffled);
  BOOST_TEST(stats().launches == launches);
  BOOST_TEST(peak_bytes_of([&] { eval(middle); }) < length);
  BOOST_TEST(holds(middle, f32, {(length - 1) / 2.0}));
}

BOOST_AUTO_TEST_CASE(nor_is_a_costly_one,
                     *boost::unit_test::label("long") * boost::unit_test::label("long_on_opencl")) {
  const Array draws = flip(random::Generator(1).normal({9'000'001}, f64));
  const Array middle = median(draws);
  BOOST_TEST(peak_bytes_of([&] { eval(middle); }) < 2 * draws.size());
  BOOST_TEST(holds(count_nonzero(draws < middle), i64, {4'500'000}));
  BOOST_TEST(holds(count_nonzero(draws > middle), i64, {4'500'000}));
}

BOOST_AUTO_TEST_CASE(many_passes_wait_until_they_are_asked_for) {
  const Array a = eval(arange(100'000, f64)), ids = eval(arange(100'000) % 3);
  const Array levels = eval(linspace(0, 1, 3, f64));
  const auto counts_made = [&](const std::function<Array()>& call) {
    return elements_run_by([&] { (void)call(); }) / a.size();
  };
  BOOST_TEST(counts_made([&] { return median(a); }) == 0);
  BOOST_TEST(counts_made([&] { return nanquantile(a, levels); }) == 0);
  // One pass checks the ids.
  BOOST_TEST(counts_made([&] { return segment_median(a, ids, 3); }) == 1);
}

BOOST_AUTO_TEST_CASE(ranks_pass_2_to_the_32,
                     *boost::unit_test::label("long") * boost::unit_test::label("long_on_opencl")) {
  constexpr dim_t length = (dim_t{1} << 32) + 9;
  const Array ends_with_ones = arange(length) >= length - 4;
  const double last_zero = static_cast<double>(length - 5) + 0.5;
  const Array around =
      quantile(ends_with_ones, last_zero / static_cast<double>(length - 1), {.method = "midpoint"});
  BOOST_TEST(holds(around, f64, {0.5}));
}

BOOST_AUTO_TEST_CASE(a_compiled_function_takes_any_level) {
  int traces = 0;
  const auto at = compile([&](const Array& a, Operand q) {
    ++traces;
    return quantile(a, q, 1);
  });
  for (const Shape& shape : shapes_of_each_way()) {
    const Host data = uniform_data(f32, shape, 16);
    for (const double q : {0.5, 0.1, 1.0})
      BOOST_TEST(
          same_bits(at(to_array(data), q), naive::quantile(data, {.q = level(q), .axis = 1})));
    CHECK_REJECTS(eval(at(to_array(data), 1.5)), "level in [0, 1], got 1.5");
  }
  BOOST_TEST(traces == 3);
}

namespace {

void check_segments(DType dtype) {
  // Few groups are counted, and many sorted. The last is empty.
  for (const auto& [rows, segments] : {std::pair<dim_t, dim_t>{40'000, 4}, {900, 300}}) {
    BOOST_TEST_INFO_SCOPE(dtype << ' ' << segments);
    const Host ids = uniform_data(i32, {rows}, 17, 0, static_cast<double>(segments - 1));
    Host data = without_nans(random_bits(dtype, {rows, 2}, 18));
    if (is_floating(dtype)) data[5] = encode(dtype, not_a_number);
    const Array result = segment_median(to_array(data), to_array(ids), segments);
    BOOST_TEST(way_of(result) == (segments == 4 ? "counting" : "sort"));
    BOOST_TEST(same_bits(result, naive::segment_median(data, ids, segments)));
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(each_segment_has_its_median) {
  check_segments(f32);
  BOOST_TEST(holds(segment_median(array_of(i64, {5, 1, 9, 2, 7}), {2, 0, 2, 0, 2}), f64,
                   {1.5, not_a_number, 7}));
}

BOOST_AUTO_TEST_CASE(so_it_has_in_every_type, *boost::unit_test::label("long_on_opencl")) {
  for (const DType dtype : real_types) check_segments(dtype);
}

BOOST_AUTO_TEST_CASE(few_segments_of_a_file_take_little_memory) {
  const Host data = uniform_data(f32, {2'000'000}, 19);
  const Host ids = uniform_data(u8, data.shape, 20, 0, 5);
  const Array result = segment_median(in_file(data), in_file(ids), 5);
  BOOST_TEST(
      same_bits(eval(result, {.memory_limit = 4 * mebibyte}), naive::segment_median(data, ids, 5)));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
