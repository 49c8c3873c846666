// Statistics and normalisations at both ends of each type's range, against MPFR.
#include "test/support/arrange.hpp"
#include "test/support/exact.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(range)

namespace {

using Row = std::vector<Exact>;
using Formula = std::function<Row(const Row&)>;

long double greatest(DType type) { return decode(type, encode(type, infinity) - 1); }
long double least(DType type) { return decode(type, 1); }

// Between these multiples of `unit`.
Host data_in(DType type, const Shape& shape, long double unit, double low, double high) {
  const Host draws = uniform_data(f64, shape, 1, low, high);
  Host data{type, shape, {}};
  for (dim_t i = 0; i < draws.size(); ++i) data.bits.push_back(encode(type, draws.value(i) * unit));
  return data;
}

Row exact_mean(const Row& row) {
  Exact total;
  long double count = 0;
  for (const Exact& x : row) {
    if (mpfr_nan_p(x.get()) != 0) continue;
    total += x;
    ++count;
  }
  return {total / Exact(count)};
}

Exact mean_square(const Row& row) {
  Exact squares;
  for (const Exact& x : row) squares += x * x;
  return squares / Exact(row.size());
}

Row centred(Row row) {
  const Exact centre = exact_mean(row)[0];
  for (Exact& x : row) x = x - centre;
  return row;
}

Formula exact_rms_norm(double eps) {
  return [=](Row row) {
    const Exact factor = Exact(1) / sqrt(mean_square(row) + Exact(eps));
    for (Exact& x : row) x = x * factor;
    return row;
  };
}

Formula exact_layer_norm(double eps) {
  return [=](const Row& row) { return exact_rms_norm(eps)(centred(row)); };
}

// The largest error over the rows of a matrix, in ulps. A result that is less than `floor` times
// the greatest of its row is measured in ulps of that.
double worst_error(const Host& input, const Array& output, const Formula& formula,
                   long double floor = 0) {
  const Host got = to_host(output);
  double worst = 0;
  dim_t next = 0;
  for (dim_t start = 0; start < input.size(); start += input.shape[1]) {
    Row row;
    for (dim_t i = 0; i < input.shape[1]; ++i) row.emplace_back(input.value(start + i));
    const Row results = formula(row);
    const auto value = [](const Exact& x) { return mpfr_get_ld(x.get(), MPFR_RNDN); };
    long double small = 0;
    for (const Exact& x : results) small = std::max(small, floor * std::abs(value(x)));
    const long double small_ulp =
        std::max(std::ldexp(small, 1 - format_of(got.dtype).precision), least(got.dtype));
    for (const Exact& exact : results) {
      const bool is_small = std::abs(value(exact)) < small && std::isfinite(got.value(next));
      worst =
          std::max(worst, is_small ? double(std::abs(got.value(next) - value(exact)) / small_ulp)
                                   : ulp_error(got.dtype, got[next], exact));
      ++next;
    }
  }
  BOOST_TEST(next == got.size());
  return worst;
}

void check_normalisations(const Host& data, double eps) {
  const Array x = to_array(data);
  const double bound = size_of(data.dtype) == 2 ? 0.505 : 4;
  BOOST_TEST(worst_error(data, rms_norm(x, eps), exact_rms_norm(eps)) <= bound);
  BOOST_TEST(worst_error(data, layer_norm(x, eps), exact_layer_norm(eps), 0.5) <= bound);
}

// Rows take turns: huge, subnormal, ordinary, and huge only in their second block.
Host mixed_rows(DType type, dim_t rows, dim_t length) {
  const Host draws = uniform_data(f64, {rows, length}, 2, -0.4, 1);
  return tabulate(type, draws.shape, [&](const Shape& at) {
    const std::array units{greatest(type), 99 * least(type), 1.L,
                           at[1] / 1024 == 1 ? greatest(type) : 1};
    const long double unit = units[static_cast<std::size_t>(at[0] % 4)];
    return encode(type, decode(f64, element(draws, at)) * unit);
  });
}

}  // namespace

BOOST_AUTO_TEST_CASE(known_results) {
  BOOST_TEST(holds(mean(array({3e38F, -3e38F, 3e38F, -3e38F})), f32, {0}));
  BOOST_TEST(holds(mean(array({3e38F, -3e38F, 3e38F, -3e38F, 5 * 0x1p-100F})), f32, {0x1p-100}));
  BOOST_TEST(holds(layer_norm(array({2e38F, 3e38F})), f32, {-1, 1}));
  BOOST_TEST(holds(layer_norm(full({5}, 3e38)), f32, {0, 0, 0, 0, 0}));
  BOOST_TEST(holds(rms_norm(array({3e38F, -3e38F, 3e38F, 3e38F})), f32, {1, -1, 1, 1}));
  BOOST_TEST(holds(layer_norm(array({0.F, 0x1p-149F}), 0.0), f32, {-1, 1}));
  BOOST_TEST(holds(rms_norm(array({0.F, 0.F, 0.F, 0x1p-149F}), 0.0), f32, {0, 0, 0, 2}));
  BOOST_TEST(holds(sum(array({3e38F, 3e38F, 1.F})), f32, {infinity}));
}

BOOST_AUTO_TEST_CASE(means_overflow_at_no_level) {
  for (const DType type : floating_types) {
    // These overflow in a lane, where lanes merge, where blocks do, and only at the root.
    for (const auto& [length, share] :
         {std::pair{1100, 1.0}, {1100, 0x1p-7}, {9000, 0x1p-10}, {16'384, 0x1.8p-14}}) {
      BOOST_TEST_INFO_SCOPE(type << " of length " << length << " up to " << share);
      Host data = data_in(type, {1, length}, greatest(type) * share, -1, -0.5);
      BOOST_TEST(worst_error(data, mean(to_array(data)), exact_mean) <= 1);
      for (dim_t i = 0; i < length; i += 37) data[i] = encode(type, not_a_number);
      BOOST_TEST(worst_error(data, nanmean(to_array(data)), exact_mean) <= 1);
    }
    for (const dim_t length : {2, 3, 1025, 100'003}) {
      BOOST_TEST(holds(mean(eval(full({length}, static_cast<double>(greatest(type)), type))), type,
                       {greatest(type)}));
    }
  }
}

BOOST_AUTO_TEST_CASE(means_whose_compensation_overflows) {
  for (const DType type : {f32, f64}) {
    const long double top = greatest(type);
    const long double ulp = top - decode(type, encode(type, top) - 1);
    // In the first the pair is finite and its sum is not. In the second only TwoSum's error is not.
    const Host data =
        host_of(type, {2, 4}, {top, ulp * 0.375, 0, ulp * 0.375, -1.5 * ulp, -top, top, 0});
    BOOST_TEST(worst_error(data, mean(to_array(data), {.axis = 1}), exact_mean) <= 0.5);
  }
}

// Scaled down, these would lose their small elements.
BOOST_AUTO_TEST_CASE(means_that_do_not_overflow_keep_every_bit) {
  for (const DType type : {bf16, f32, f64}) {
    const long double top = greatest(type) / 2;
    const Array rows = to_array(host_of(type, {2, 3}, {top, 3 * least(type), -top, top, top, top}));
    BOOST_TEST(holds(mean(rows, {.axis = 1}), type, {least(type), top}));
    const Host data = tabulate(type, {4096}, [&](const Shape& at) {
      return encode(type, at[0] == 0      ? top
                          : at[0] == 1024 ? -top
                          : at[0] < 2048  ? 0
                                          : 6 * least(type));
    });
    BOOST_TEST(holds(mean(to_array(data)), type, {3 * least(type)}));
  }
}

BOOST_AUTO_TEST_CASE(infinities_and_nans_still_show) {
  const long double inf = infinity;
  const long double nan = not_a_number;
  const Array a =
      to_array(host_of(f32, {4, 3}, {1, inf, 2, inf, -inf, 1, 3e38, nan, 3e38, -inf, 3e38, 1}));
  BOOST_TEST(holds(mean(a, {.axis = 1}), f32, {inf, nan, nan, -inf}));
  // The overflow of the others is no infinity, and does not cancel one.
  BOOST_TEST(holds(mean(array_of(f32, {3e38, -inf, 3e38})), f32, {-inf}));
  BOOST_TEST(holds(nanmean(a, {.axis = 1}), f32, {inf, nan, 3e38, -inf}));
  for (const double eps : {0.0, default_norm_eps}) {
    BOOST_TEST(holds(rms_norm(a, eps), f32, {0, nan, 0, nan, nan, 0, nan, nan, nan, nan, 0, 0}));
    BOOST_TEST(holds(layer_norm(a, eps), f32, std::vector(12, nan)));
  }
}

BOOST_AUTO_TEST_CASE(huge_rows_are_normalised) {
  for (const DType type : floating_types) {
    for (const dim_t length : {3, 1100}) {
      // Of both signs, with deviations beyond the greatest number, and under an offset.
      for (const auto& [low, high] : {std::pair{-1.0, 1.0}, {-1.0, 0.3}, {0.97, 1.0}}) {
        BOOST_TEST_INFO_SCOPE(type << " of length " << length << " from " << low << " to " << high);
        Host data = data_in(type, {2, length}, greatest(type), low, high);
        data[0] = encode(type, greatest(type));
        check_normalisations(data, default_norm_eps);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(tiny_rows_are_normalised) {
  for (const DType type : {bf16, f32, f64}) {
    const int precision = format_of(type).precision;
    for (const int bits : {2, precision / 3, precision / 2, precision - 1, precision + 4}) {
      BOOST_TEST_INFO_SCOPE(type << " of " << bits << " bits");
      const long double unit = std::ldexp(least(type), bits);
      check_normalisations(data_in(type, {2, 1100}, unit, -0.5, 1), 0);
      // Rounding errors do not average out over equal elements.
      Host level{type, {1, 1100}, std::vector(1100, encode(type, unit * 0.7L))};
      ++level[7];
      check_normalisations(level, 0);
    }
  }
}

BOOST_AUTO_TEST_CASE(eps_need_not_fit_the_type) {
  for (const double eps : {1e60, 1e76, 1e80, 1e160, 1e308}) {
    BOOST_TEST_INFO_SCOPE(eps);
    check_normalisations(data_in(f32, {2, 9}, greatest(f32), -1, 1), eps);
  }
  for (const double eps : {1e-77, 1e-80, 1e-88, 1e-300}) {
    BOOST_TEST_INFO_SCOPE(eps);
    check_normalisations(data_in(f32, {2, 9}, 50 * least(f32), -1, 1), eps);
    BOOST_TEST(holds(rms_norm(zeros({2}), eps), f32, {0, 0}));
    BOOST_TEST(holds(layer_norm(full({2}, 3e38), eps), f32, {0, 0}));
  }
}

// Such a row is not lifted. Its mean is rounded to a subnormal, which is under an ulp of the
// divisor.
BOOST_AUTO_TEST_CASE(tiny_rows_under_a_normal_divisor_are_within_an_ulp_of_one) {
  constexpr double eps = 1e-75;
  const Host data = data_in(f32, {1, 9}, 50 * least(f32), -1, 1);
  Row row;
  for (dim_t i = 0; i < data.size(); ++i) row.emplace_back(data.value(i));
  const Row exact = exact_layer_norm(eps)(row);
  const Host got = to_host(layer_norm(to_array(data), eps));
  for (dim_t i = 0; i < got.size(); ++i) {
    const long double value = mpfr_get_ld(exact[static_cast<std::size_t>(i)].get(), MPFR_RNDN);
    BOOST_TEST(std::abs(got.value(i) - value) <= 0x1p-24);
  }
}

BOOST_AUTO_TEST_CASE(a_bias_can_bring_a_product_back) {
  const Array x = array({0.F, 0.F, 0.F, 1.F});
  const Array top = full({}, 3e38);
  BOOST_TEST(holds(rms_norm(x, {.eps = 0, .weight = top, .bias = -top}), f32,
                   {-3e38, -3e38, -3e38, 3e38}));
}

BOOST_AUTO_TEST_CASE(spreads_and_logarithms_of_huge_rows) {
  for (const DType type : floating_types) {
    BOOST_TEST_INFO_SCOPE(type);
    const long double top = greatest(type);
    // Blocks of one sign each, and blocks of both.
    const Host data = tabulate(type, {2, 2100}, [&](const Shape& at) {
      return encode(type, (at[0] == 0 ? at[1] / 1024 : at[1]) % 2 == 0 ? top : -top);
    });
    const Array a = to_array(data);
    const auto exact = [](const Row& row) { return Row{sqrt(mean_square(centred(row)))}; };
    BOOST_TEST(worst_error(data, stddev(a, {.axis = 1}), exact) <= 2);
    BOOST_TEST(holds(var(abs(a), {.axis = 1}), type, {0, 0}));
    const Array b = array_of(type, {top, -top, 0});
    BOOST_TEST(holds(norm(b({1, 3})), type, {top}));
    BOOST_TEST(holds(logsumexp(b), type, {top}));
    BOOST_TEST(holds(softmax(b), type, {1, 0, 0}));
    BOOST_TEST(holds(log_softmax(b), type, {0, -infinity, -top}));
  }
}

// A row's bits must not depend on whether its neighbours overflow, or on how it is walked.
BOOST_AUTO_TEST_CASE(any_layout_gives_the_same_bits) {
  const auto results = [](const Array& a, dim_t axis) {
    const auto in_rows = [&](const Array& b) { return axis == 0 ? transpose(b) : b; };
    const std::vector<Array> all{mean(a, {.axis = axis}), nanmean(a, {.axis = axis}),
                                 in_rows(rms_norm(a, {.axis = axis})),
                                 in_rows(layer_norm(a, {.axis = axis, .eps = 0}))};
    eval(all);
    Host hashes{u64, {std::ssize(all)}, {}};
    for (const Array& result : all) hashes.bits.push_back(hash_of(to_host(result)));
    return hashes;
  };
  for (const Shape& shape : {Shape{1100, 5}, {300, 20}, {36, 2100}, {4, 70'001}}) {
    BOOST_TEST_INFO_SCOPE(shape);
    const Host data = mixed_rows(f32, shape[0], shape[1]);
    const Array a = to_array(data);
    Host expected;
    {
      const DeviceScope on_cpu(Device::cpu());
      const ScopedThreads alone(1);
      const Array own = to_array(data);
      expected = results(own, 1);
      const Host means = to_host(mean(own, {.axis = 1}));
      BOOST_TEST(worst_error(data, mean(own, {.axis = 1}), exact_mean) <= 1);
      for (dim_t row = 0; row < 4; ++row) BOOST_TEST(to_host(mean(own(row)))[0] == means[row]);
    }
    const ScopedThreads shared(3);
    BOOST_TEST(same_bits(results(a, 1), expected));
    BOOST_TEST(same_bits(results(to_array(naive::permute_dims(data, {1, 0})), 0), expected));
  }
}

BOOST_AUTO_TEST_CASE(a_retried_pass_may_store_and_stage) {
  const Host data = mixed_rows(f32, 8, 2100);
  const Array a = to_array(data);
  const Array negated = -a;
  const Array centre = mean(negated, {.axis = 1});
  eval({negated, centre});
  BOOST_TEST(same_bits(-negated, data));
  BOOST_TEST(worst_error(data, -centre, exact_mean) <= 1);
  const Array across = transpose(a);
  BOOST_TEST(same_bits(mean(across), mean(to_array(to_host(across)))));
}

BOOST_AUTO_TEST_CASE(tiles_give_the_same_bits) {
  const Host data = mixed_rows(f32, 4, 70'001);
  const auto results = [](const Array& a) {
    return std::vector{mean(a), nanmean(a, {.axis = 1}), rms_norm(a), layer_norm(a, 0.0)};
  };
  const std::vector<Array> expected = results(to_array(data));
  const std::vector<Array> streamed = results(in_file(data));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    BOOST_TEST(all(isfinite(expected[i])).item<bool>());
    BOOST_TEST(same_bits(saved_within(streamed[i], dim_t{128} << 10), to_host(expected[i])));
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
