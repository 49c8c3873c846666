// The forms that maps, reductions and rows take on a GPU, against the CPU's bits. Sizes are just
// large enough to fill a device of a few compute units, and end in partial strips, tiles and
// groups.
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

using Arrays = std::vector<Array>;

Array stored(const Shape& shape, DType dtype = f32, std::uint64_t seed = 1) {
  const Host host =
      is_floating(dtype) ? cancelling_data(dtype, shape, seed) : random_bits(dtype, shape, seed);
  return eval(to_array(host));
}

Array moderate(const Shape& shape, DType dtype = f32, std::uint64_t seed = 1) {
  return eval(to_array(uniform_data(dtype, shape, seed, -9, 9)));
}

Arrays apart(const Arrays& results) {
  for (const Array& result : results) static_cast<void>(eval(result));
  return results;
}

// `scale` multiplies the number of elements, of which there are at least 9,000.
Arrays strips(dim_t scale) {
  const dim_t n = 9000 * scale;
  const Array line = stored({n + 3}), bytes = stored({n + 13}, i8),
              grid = stored({5 * scale, 2100});
  const Index mid{1, -1}, lo{0, -2}, hi{2, end};
  Array updated = stored({30 * scale, 304});
  updated({}, {4, 303}) *= 3;
  return apart(
      {line * 2 + 1, line({1, end}) - line({0, -1}), flip(line) + arange(n + 3).astype(f32),
       bytes * 3 + 1, bytes.astype(f64) / 3, updated,
       grid(lo, mid) + grid(hi, mid) + grid(mid, lo) + grid(mid, hi),
       stored({n / 3, 3}) * stored({3}), stored({n / 100, 20, 5}, i64) + stored({20, 1}, i64),
       take(line, stored({n + 1}, u8)), take(line({7, end}), stored({n / 3, 4}, u8)({}, {0, 3}))});
}

Arrays tiles(dim_t scale) {
  const Array wide = stored({70 * scale, 131}), tall = stored({131, 70 * scale}, f32, 2);
  Array updated = stored({131, 70 * scale}, f32, 3), turned = stored({131, 70 * scale}, f32, 4);
  updated += transpose(wide);
  turned({1, end}, {}) = transpose(wide)({0, -1}, {}) * 2;
  return apart(
      {transpose(wide) + tall, updated, turned,
       transpose(stored({20 * scale, 45}, i16)) * transpose(flip(stored({20 * scale, 45}, f64))),
       permute_dims(stored({3, 33, 5 * scale, 17}), {2, 0, 3, 1}) + 1,
       transpose(stored({3000 * scale, 3})) + 1, transpose(stored({3, 3000 * scale})) + 1,
       take(wide(0, {}), transpose(abs(stored({70 * scale, 131}, i8) % 100)))});
}

Arrays blocks(dim_t scale) {
  const Array line = stored({131'100 * scale}), rows = stored({130 * scale, 300});
  const Array view = stored({8 * scale, 1100})({}, {4, 1092});
  // Some of its columns overflow, and take the mean's retry.
  const Array huge = eval(to_array(uniform_data(f32, {100, 130 * scale}, 6, 0, 6.8e36)));
  return apart(
      {sum(line({0, -3})), sum(line({1, end})), var(rows, {.axis = 1}), argmax(rows, {.axis = 1}),
       sum(stored({1100, 70 * scale}) * stored({1101, 1})({1, end}, {}), {.axis = 0}),
       mean(huge, {.axis = 0}), var(line), var(stored({700, 70 * scale}, f64), {.axis = 0}),
       sum(stored({9000 * scale, 3}), {.axis = 0}), sum(view), argmin(view({}, {0, -1})),
       sum(stored({130 * scale, 2, 260}, f64)({}, {}, {0, 258}), {.axis = {1, 2}}),
       sum(stored({130 * scale, 200}, u8), {.axis = 1})});
}

Arrays short_rows(dim_t scale) {
  const dim_t rows = 600 * scale;
  const Array huge = eval(to_array(uniform_data(f32, {rows, 20}, 6, 0, 3e37)));
  return apart({sum(stored({rows, 3}), {.axis = 1}), var(stored({rows, 19}), {.axis = 1}),
                mean(huge, {.axis = 1}), argmax(stored({32, rows}, i16), {.axis = 0}),
                sum(stored({rows / 10, 3, 10, 2}), {.axis = {1, 3}})});
}

Arrays normalised(const Shape& shape, DType dtype = f32) {
  const Array x = moderate(shape, dtype);
  const Array weight = moderate({x.dim(-1)}, dtype, 2);
  return apart({softmax(x), layer_norm(x, {.weight = weight, .bias = weight})});
}

Arrays rows_by_hand() {
  const ReduceOptions each{.axis = -1, .keepdims = true};
  const Array x = stored({37, 90}), bytes = stored({37, 90}, i8);
  const Array scores = moderate({3, 5, 7, 41}), mask = moderate({3, 1, 7, 41}, f32, 2);
  const Array huge = eval(to_array(uniform_data(f32, {9, 1100}, 6, 0, 6.2e35)));
  const Array square = stored({40, 40}), total = sum(x, each);
  Arrays results = apart({
      softmax(where(mask > 0, scores, -1e30)),
      log_softmax(scores({}, {}, {}, {1, end})),
      huge - mean(huge, each),
      (bytes - max(bytes, each)) * argmin(bytes, each),
      take(x(0, {}), argmax(x, each) + zeros({37, 90}, i64)) + x,
      softmax(eval(to_array(special_data(f32, {50, 6}, 1)))),
      // Each of these reads a row's result at another row, and so must wait for all of them.
      square / sum(square, {.axis = 1}),
      square / flip(sum(square, each), 0),
  });
  // A row's result and its elements are both wanted.
  results.insert(results.end(), {total, x / total, sqrt(abs(total)) + 1});
  return results;
}

void check_every_form(dim_t scale) {
  BOOST_TEST(same_as_on_cpu([=] { return strips(scale); }));
  BOOST_TEST(same_as_on_cpu([=] { return tiles(scale); }));
  BOOST_TEST(same_as_on_cpu([=] { return blocks(scale); }));
  BOOST_TEST(same_as_on_cpu([=] { return short_rows(scale); }));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(opencl_forms)

BOOST_AUTO_TEST_CASE(maps_and_reductions) {
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  check_every_form(16);
}

BOOST_AUTO_TEST_CASE(maps_and_reductions_in_capped_launches) {
  const ScopedDeviceLimits limits({.launch_elements = 5000, .cpu_tuning = false});
  check_every_form(16);
}

BOOST_AUTO_TEST_CASE(vectors_in_split_arrays) {
  const ScopedDeviceLimits limits({.buffer_bytes = 1 << 18, .cpu_tuning = false});
  BOOST_TEST(same_as_on_cpu([] {
    const Array x = moderate({400, 500});
    return apart({x * 2, transpose(x) + 1, sum(x, {.axis = 1}), softmax(x)});
  }));
}

BOOST_AUTO_TEST_CASE(rows_of_every_layout) {
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  for (const Shape& shape :
       {Shape{300, 2}, {70, 10}, {9001, 10}, {5000, 40}, {700, 768}, {1025}, {3, 5000}, {2, 8193}})
    BOOST_TEST(same_as_on_cpu([&] { return normalised(shape); }), shape);
  BOOST_TEST(same_as_on_cpu([] { return normalised({9, 3070}, f64); }));
  BOOST_TEST(same_as_on_cpu([] { return normalised({40, 100}, f16); }));
}

BOOST_AUTO_TEST_CASE(rows_written_by_hand) {
  const ScopedDeviceLimits limits({.launch_elements = 1024, .cpu_tuning = false});
  BOOST_TEST(same_as_on_cpu(rows_by_hand));
}

BOOST_AUTO_TEST_CASE(a_softmax_stores_only_its_result) {
  const Array x = moderate({256, 4096});
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  const Plan plan = explain(softmax(x) * 2);
  BOOST_TEST(plan.kernels.size() == 3U);
  BOOST_TEST(plan.peak_bytes == x.size() * 4);
}

BOOST_AUTO_TEST_CASE(rows_are_written_in_place_where_no_copy_fits) {
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  BOOST_TEST(same_as_on_cpu([] {
    Array x = eval(moderate({2000, 1000}) + 1);
    x -= mean(x, {.axis = -1, .keepdims = true});
    static_cast<void>(eval(x, {.memory_limit = 4 << 20}));
    return Arrays{x + 0};
  }));
}

BOOST_AUTO_TEST_CASE(rows_that_are_watched_or_compiled) {
  const ScopedDeviceLimits limits({.cpu_tuning = false});
  BOOST_TEST(same_as_on_cpu([] {
    const Array x = moderate({3000, 1000});
    int reports = 0;
    const Array watched = eval(softmax(x), {.progress = [&](const Progress&) { ++reports; }});
    BOOST_TEST(reports > 2);
    auto step = compile([](const Array& a, const Operand& heat) { return softmax(a * heat); });
    return Arrays{watched, step(step(x, 2.0), 300.0) + 1};
  }));
}

BOOST_AUTO_TEST_SUITE_END()

// CTest runs this under Oclgrind, also with too little local memory for a row.
BOOST_AUTO_TEST_CASE(oclgrind_forms, *boost::unit_test::disabled()) {
  BOOST_TEST(device_under_test().name.starts_with("Oclgrind"));
  check_every_form(1);
  BOOST_TEST(same_as_on_cpu(rows_by_hand));
  for (const Shape& shape : {Shape{70, 10}, {600, 6}, {2, 2052}})
    BOOST_TEST(same_as_on_cpu([&] { return normalised(shape); }), shape);
}

}  // namespace ingot::test
