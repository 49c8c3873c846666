// Slices and other views, of stored arrays and of pending expressions.
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(views)

namespace {

/// 0, 1, 2, ... in `shape`: stored, computed from positions, and computed from a transposed array.
std::vector<Array> numbered(const Shape& shape) {
  const Array lazy = reshape(arange(count_of(shape)), shape);
  return {to_array(to_host(lazy)), reshape(arange(count_of(shape)), shape),
          transpose(to_array(to_host(transpose(lazy)))) + 0};
}

}  // namespace

BOOST_AUTO_TEST_CASE(every_range_of_a_short_axis_follows_python) {
  const Host host = host_of(i32, {10, 11, 12, 13, 14});
  const Array a = to_array(host);
  std::vector<Position> bounds{Position{}, end,     end - 1,   end - 5,
                               end - 6,    end + 1, INT64_MAX, INT64_MIN};
  for (int i = -7; i <= 7; ++i) bounds.emplace_back(i);
  for (const Position start : bounds) {
    for (const Position stop : bounds) {
      for (const dim_t step : {1, 2, 3, 9, -1, -2, -9}) {
        BOOST_TEST_INFO(start.value() << ":" << stop.value() << ":" << step);
        BOOST_TEST(same_bits(a({start, stop, step}), naive::slice(host, {{start, stop, step}})));
      }
    }
  }
  BOOST_TEST(holds(a({1, end, INT64_MAX}), i32, {11}));
  BOOST_TEST(holds(a({{}, {}, INT64_MIN}), i32, {14}));
}

BOOST_AUTO_TEST_CASE(indices_drop_add_and_skip_axes) {
  for (const Array& a : numbered({2, 3, 4})) {
    BOOST_TEST(holds(a(1, 2, 3), i64, {}, {23}));
    BOOST_TEST(holds(a(-1, end - 2), i64, {4}, {16, 17, 18, 19}));
    BOOST_TEST(holds(a({}, 0, {1, -1}), i64, {2, 2}, {1, 2, 13, 14}));
    BOOST_TEST(holds(a(ellipsis, 1), i64, {2, 3}, {1, 5, 9, 13, 17, 21}));
    BOOST_TEST(holds(a(0, ellipsis, 0, newaxis), i64, {3, 1}, {0, 4, 8}));
    BOOST_TEST(holds(a(newaxis, 1, ellipsis, {{}, {}, -2}, 0), i64, {1, 2}, {20, 12}));
    BOOST_TEST(holds(a(1)({1, end})({}, {{}, {}, -3}), i64, {2, 2}, {19, 16, 23, 20}));
    BOOST_TEST(holds(a({}, {2, 2}), i64, {2, 0, 4}, {}));
  }
}

BOOST_AUTO_TEST_CASE(axes_are_rearranged) {
  for (const Array& a : numbered({2, 3, 4})) {
    const Host host = to_host(a + 0);
    const Index back{{}, {}, -1};
    Batch batch;
    batch.expect("transpose", transpose(a), naive::permute_dims(host, {2, 1, 0}));
    batch.expect("permute_dims", permute_dims(a, {1, -1, 0}), naive::permute_dims(host, {1, 2, 0}));
    batch.expect("moveaxis", moveaxis(a, -1, 0), naive::permute_dims(host, {2, 0, 1}));
    batch.expect("moveaxis of two", moveaxis(a, {0, 1}, {2, 0}),
                 naive::permute_dims(host, {1, 2, 0}));
    batch.expect("flip", flip(a), naive::slice(host, {back, back, back}));
    batch.expect("flip of one axis", flip(a, -2), naive::slice(host, {{}, back}));
    batch.expect("expand_dims", expand_dims(a, {0, -1}), naive::reshape(host, {1, 2, 3, 4, 1}));
    batch.expect("squeeze", squeeze(expand_dims(a, {1, 3})), host);
    batch.expect("squeeze of one axis", squeeze(expand_dims(a, {0, 4}), -1),
                 naive::reshape(host, {1, 2, 3, 4}));
    batch.expect("broadcast_to", broadcast_to(a({}, {0, 1}), {2, 2, 5, 4}),
                 naive::broadcast_to(naive::slice(host, {{}, {0, 1}}), {2, 2, 5, 4}));
    for (const dim_t offset : {-5, -1, 0, 1, 3, 4}) {
      batch.expect("diagonal", diagonal(a, offset, 2, 0), naive::diagonal(host, offset, 2, 0));
    }
    BOOST_TEST(batch.check());
  }
  BOOST_TEST(holds(diagonal(array({{1, 2, 3}, {4, 5, 6}}), 1), i32, {2}, {2, 6}));
}

BOOST_AUTO_TEST_CASE(reshapes_keep_row_major_order_where_strides_cannot) {
  for (const Array& a : numbered({4, 6})) {
    const Host turned = naive::permute_dims(to_host(a + 0), {1, 0});
    const Host twice = naive::permute_dims(naive::reshape(turned, {8, 3}), {1, 0});
    BOOST_TEST(same_bits(flatten(transpose(a)), naive::reshape(turned, {24})));
    BOOST_TEST(same_bits(reshape(transpose(reshape(transpose(a), {-1, 3})), {2, 12}),
                         naive::reshape(twice, {2, 12})));
    BOOST_TEST(holds(flatten(a({}, {1, 3}))({5, 0, -2}), i64, {14, 8, 2}));
    BOOST_TEST(holds(flatten(a + a(0))({4, 9}), i64, {8, 10, 6, 8, 10}));
  }
  BOOST_TEST(holds(reshape(zeros({0, 3}), {5, 0}), f32, {5, 0}, {}));
  BOOST_TEST(holds(reshape(ones({}), {-1, 1}), f32, {1, 1}, {1}));
}

BOOST_AUTO_TEST_CASE(transposes_of_awkward_sizes) {
  for (const DType type : {u8, f16, f32, f64}) {
    for (const Shape& shape : {Shape{131, 257}, Shape{3, 5001}, Shape{5001, 3}}) {
      const Host host = random_bits(type, shape, 1);
      BOOST_TEST(same_bits(transpose(to_array(host)), naive::permute_dims(host, {1, 0})));
    }
  }
}

BOOST_AUTO_TEST_CASE(sixteen_axes) {
  const Host host = random_bits(i32, std::vector<dim_t>(16, 2), 1);
  const Array a = to_array(host);
  BOOST_TEST(same_bits(transpose(a), naive::permute_dims(host, {15, 14, 13, 12, 11, 10, 9, 8, 7, 6,
                                                                5, 4, 3, 2, 1, 0})));
  BOOST_TEST(a(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1).item<std::uint32_t>() == host[3]);
  CHECK_REJECTS(a(newaxis), "16");
  CHECK_REJECTS(expand_dims(a), "16");
}

BOOST_AUTO_TEST_CASE(transposes_span_whole_and_partial_tiles) {
  for (const DType type : {u16, f32, i64}) {
    for (const Shape& shape : {Shape{531, 263}, Shape{17, 2051}}) {
      BOOST_TEST_INFO_SCOPE(type << shape);
      const Host host = random_bits(type, shape, 1);
      const Host turned = naive::permute_dims(host, {1, 0});
      const Array a = to_array(host);
      BOOST_TEST(same_bits(transpose(a), turned));
      BOOST_TEST(same_bits(transpose(flip(a, 0)), naive::slice(turned, {{}, {{}, {}, -1}})));
    }
  }
  // Two inputs of different sizes are transposed, beside one that is not.
  const Array narrow = eval(reshape(arange(300 * 200, i32), {300, 200}));
  const Array wide = eval(narrow.astype(i64) << 20);
  const Array positions = eval(arange(300) * 200 + reshape(arange(200), {200, 1}));
  BOOST_TEST(same_bits(transpose(narrow) + transpose(wide) - positions, positions << 20));
}

BOOST_AUTO_TEST_CASE(views_copy_nothing) {
  const Array a = eval(ones({1024, 1024}) + arange(1024, f32));
  const dim_t launches = stats().launches;
  const dim_t bytes = peak_bytes_of([&] {
    const Array view = flatten(flip(transpose(a({0, end, 2}))));
    BOOST_TEST(stats().launches == launches);
    BOOST_TEST(sum(view).item<double>() == 512.0 * 512 * 1025);
  });
  BOOST_TEST(bytes < 1 << 18);
}

BOOST_AUTO_TEST_CASE(bad_views_name_their_values) {
  const Array a = zeros({3, 5});
  CHECK_REJECTS(a(3), "3");
  CHECK_REJECTS(a(0, -6), "-6", "5");
  CHECK_REJECTS(a(0, end), "5");
  CHECK_REJECTS(a(0, 0, 0), "3", "(3, 5)");
  CHECK_REJECTS(a({0, 2, 0}), "step");
  CHECK_REJECTS(a(ellipsis, ellipsis), "ellipsis");
  CHECK_REJECTS(reshape(a, {4, 4}), "reshape", "(3, 5)", "(4, 4)");
  CHECK_REJECTS(reshape(a, {-1, 2}), "reshape", "(3, 5)");
  CHECK_REJECTS(reshape(a, {-1, -1}), "reshape", "-1");
  CHECK_REJECTS(reshape(a, {-3, -5}), "reshape", "-3");
  CHECK_REJECTS(reshape(zeros({0}), {0, -1}), "reshape");
  CHECK_REJECTS(reshape(zeros({0}), {dim_t{1} << 32, dim_t{1} << 32}), "reshape");
  CHECK_REJECTS(permute_dims(a, {0, 0}), "permute_dims");
  CHECK_REJECTS(permute_dims(a, {0}), "permute_dims");
  CHECK_REJECTS(moveaxis(a, 2, 0), "moveaxis", "2");
  CHECK_REJECTS(moveaxis(a, {0, 1}, 0), "moveaxis");
  CHECK_REJECTS(broadcast_to(a, {3, 4}), "broadcast_to", "(3, 5)", "(3, 4)");
  CHECK_REJECTS(broadcast_to(a, {5}), "broadcast_to", "(3, 5)");
  CHECK_REJECTS(broadcast_to(a, {-1, 3, 5}), "broadcast_to", "-1");
  CHECK_REJECTS(expand_dims(a, 3), "expand_dims", "3");
  CHECK_REJECTS(squeeze(a, 1), "squeeze", "5");
  CHECK_REJECTS(flip(a, -3), "flip", "-3");
  CHECK_REJECTS(diagonal(a(0)), "diagonal");
  CHECK_REJECTS(diagonal(a, 0, 1, -1), "diagonal");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
