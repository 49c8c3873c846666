// Sorts take whole lines through files and tiles, and `top_k` any part of a line.
#include "test/support/counted.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/sort.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_FIXTURE_TEST_SUITE(streamed_sorting, TempFolder)

namespace {

constexpr dim_t limit = 512 << 10;

}  // namespace

BOOST_AUTO_TEST_CASE(lines_stream_from_file_to_file) {
  const Host data = random_bits(f32, {601, 503}, 1);
  const Array source = in_file(data);
  for (const dim_t axis : {0, 1}) {
    BOOST_TEST_INFO_SCOPE(axis);
    BOOST_TEST(same_bits(saved_within(ig::sort(source, {axis}), limit), naive::sort(data, axis)));
    BOOST_TEST(same_bits(saved_within(ig::argsort(source, {axis, true}), limit),
                         naive::argsort(data, axis, true)));
  }
}

BOOST_AUTO_TEST_CASE(a_line_needs_little_more_than_its_own_size) {
  const Host data = random_bits(f32, {100'001}, 7);
  BOOST_TEST(same_bits(saved_within(ig::sort(in_file(data)), 4 << 20), naive::sort(data, 0)));
}

BOOST_AUTO_TEST_CASE(a_long_line_is_sorted_once_for_all_its_readers_tiles,
                     *boost::unit_test::label("long_on_opencl")) {
  constexpr dim_t length = 700'001;
  const Array shuffled =
      ((expand_dims(arange(12), 1) + 7919) * arange(length) % length).astype(i32);
  const RunOptions watched{.progress = [](const Progress&) {}};
  BOOST_TEST(elements_run_by([&] { save_npy(file("out.npy"), ig::sort(shuffled), watched); }) <=
             2 * shuffled.size());
  BOOST_TEST(all(open_npy(file("out.npy")) == arange(length)).item<bool>());
}

BOOST_AUTO_TEST_CASE(long_columns_are_sorted_once_too) {
  constexpr dim_t length = 700'001;
  const Array shuffled = (expand_dims(arange(length), 1) * (arange(4) + 7919) % length).astype(i32);
  BOOST_TEST(elements_run_by([&] { save_npy(file("out.npy"), ig::sort(shuffled, {0})); }) <=
             2 * shuffled.size());
  BOOST_TEST(all(open_npy(file("out.npy")) == expand_dims(arange(length), 1)).item<bool>());
}

BOOST_AUTO_TEST_CASE(a_line_that_cannot_fit_is_refused_before_it_starts) {
  const Array lazy = sin(arange(dim_t{1} << 40, f32));
  const Array source = in_file(random_bits(f64, {200'000}, 2));
  const Array stored = eval(source + 0);
  const dim_t before = stats().launches;
  CHECK_THROWS(ResourceError, eval(ig::sort(lazy)), "quantile", "top_k");
  CHECK_THROWS(ResourceError, eval(sum(ig::argsort(lazy))), "quantile", "top_k");
  CHECK_THROWS(ResourceError, saved_within(ig::sort(source), limit), "quantile", "top_k");
  // The result fits, but not the scratch beside it.
  CHECK_THROWS(ResourceError, (eval(ig::argsort(stored), {.memory_limit = 2 << 20})), "quantile");
  BOOST_TEST(stats().launches == before);
}

BOOST_AUTO_TEST_CASE(top_k_merges_its_tiles) {
  for (const auto& [shape, axis, k] : {std::tuple<Shape, dim_t, dim_t>{{400'003}, 0, 10},
                                       {{400'003}, 0, 700},
                                       {{100'001, 3}, 0, 33},
                                       {{3, 100'001}, 1, 1},
                                       {{601, 503}, 1, 2}}) {
    for (const Host& data : {special_data(f32, shape, 3), random_bits(f32, shape, 4)}) {
      BOOST_TEST_INFO_SCOPE(k << " of " << shape);
      const Array source = in_file(data);
      BOOST_TEST(same_bits(saved_within(ig::top_k(source, k, {axis}).indices, limit),
                           naive::argsort(data, axis, true, k)));
      BOOST_TEST(same_bits(saved_within(ig::top_k(source, k, {axis, true}).values, limit),
                           naive::sort(data, axis, false, k)));
    }
  }
}

BOOST_AUTO_TEST_CASE(top_k_reads_a_file_once, *skip_if(on_opencl, "its driver reads files too")) {
  const Array source = in_file(uniform_data(f32, {600'000}, 5));
  const dim_t bytes = bytes_read_by([&] {
    const auto [values, indices] = ig::top_k(source, 10);
    eval(values, {.memory_limit = limit});
    eval(indices, {.memory_limit = limit});
  });
  BOOST_TEST(std::abs(bytes - source.size() * 4) < 4096);
}

BOOST_AUTO_TEST_CASE(watched_tiles_give_the_same_bits) {
  for (const Shape& shape : {Shape{300'001}, Shape{301, 1003}}) {
    const Host data = random_bits(f32, shape, 6);
    const Array a = to_array(data), order = ig::argsort(a), best = ig::top_k(a, 7).values;
    eval({order, best}, {.progress = [](const Progress&) {}});
    BOOST_TEST(same_bits(order, naive::argsort(data, shape.size() - 1)));
    BOOST_TEST(same_bits(best, naive::sort(data, shape.size() - 1, true, 7)));
  }
}

BOOST_AUTO_TEST_CASE(indices_pass_32_bits,
                     *boost::unit_test::label("long") * boost::unit_test::label("long_on_opencl")) {
  constexpr dim_t last = (dim_t{1} << 32) + 7;
  const auto [values, indices] = ig::top_k(arange(last + 1) == last, 1);
  BOOST_TEST(eval(indices, {.memory_limit = 64 << 20}).item<dim_t>() == 4294967303);
  BOOST_TEST(values.item<bool>());
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
