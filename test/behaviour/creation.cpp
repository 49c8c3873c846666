// Arrays that are computed from their positions.
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(creation)

BOOST_AUTO_TEST_CASE(constants_in_every_type) {
  Batch batch;
  for (const DType type : real_types) {
    batch.expect("zeros", zeros({2, 1}, type), host_of(type, {2, 1}, {0, 0}));
    batch.expect("ones", ones({2, 1}, type), host_of(type, {2, 1}, {1, 1}));
    batch.expect("full", full({2, 1}, 2.7, type), host_of(type, {2, 1}, {2.7, 2.7}));
  }
  BOOST_TEST(batch.check());
  BOOST_TEST(holds(full({}, -0.0), f32, {}, {-0.0}));
  BOOST_TEST(holds(full({1}, UINT64_MAX, u64), u64, {UINT64_MAX}));
  BOOST_TEST(holds(zeros({3, 0}), f32, {3, 0}, {}));
  CHECK_REJECTS(full({1}, 300, u8), "full", "300", "u8");
}

BOOST_AUTO_TEST_CASE(like_forms_take_the_shape_and_type) {
  const Array model = array_of(i16, {5, 6});
  BOOST_TEST(holds(zeros_like(model), i16, {2}, {0, 0}));
  BOOST_TEST(holds(ones_like(model, f64), f64, {2}, {1, 1}));
  BOOST_TEST(holds(full_like(model, -7), i16, {2}, {-7, -7}));
}

BOOST_AUTO_TEST_CASE(an_array_describes_itself) {
  const Array a = zeros({2, 3, 5}, u16);
  BOOST_TEST(a.shape() == (Shape{2, 3, 5}));
  BOOST_TEST(a.ndim() == 3);
  BOOST_TEST(a.size() == 30);
  BOOST_TEST(a.dim(0) == 2);
  BOOST_TEST(a.dim(-1) == 5);
  BOOST_TEST(a.device() == default_device());
  BOOST_TEST(holds(Array(), f32, {0}, {}));
  CHECK_REJECTS(a.dim(3), "3");
  CHECK_REJECTS(a.dim(-4), "-4");
}

BOOST_AUTO_TEST_CASE(eye_marks_a_diagonal) {
  BOOST_TEST(holds(eye(2), f32, {2, 2}, {1, 0, 0, 1}));
  BOOST_TEST(holds(eye(2, 3, boolean), boolean, {2, 3}, {1, 0, 0, 0, 1, 0}));
  BOOST_TEST(holds(eye(2, 3, 1), f32, {0, 1, 0, 0, 0, 1}));
  BOOST_TEST(holds(eye(3, 2, -2), f32, {0, 0, 0, 0, 1, 0}));
  BOOST_TEST(holds(eye(2, 2, INT64_MAX), f32, {0, 0, 0, 0}));
}

BOOST_AUTO_TEST_CASE(meshgrid_in_both_orders) {
  const auto xy = meshgrid({arange(3), arange(5, 7)});
  const auto ij = meshgrid({arange(3), arange(5, 7)}, "ij");
  BOOST_TEST(holds(xy.at(0), i64, {2, 3}, {0, 1, 2, 0, 1, 2}));
  BOOST_TEST(holds(xy.at(1), i64, {2, 3}, {5, 5, 5, 6, 6, 6}));
  BOOST_TEST(holds(ij.at(0), i64, {3, 2}, {0, 0, 1, 1, 2, 2}));
  BOOST_TEST(holds(ij.at(1), i64, {3, 2}, {5, 6, 5, 6, 5, 6}));
  CHECK_REJECTS(meshgrid({arange(3)}, "yx"), "meshgrid", "yx");
}

BOOST_AUTO_TEST_CASE(creation_takes_no_memory) {
  constexpr dim_t huge = dim_t{1} << 50;
  BOOST_TEST(peak_bytes_of([&] {
               const Array a = zeros({huge}) + arange(huge) + linspace(0, 1, huge);
               BOOST_TEST(a(-1).item<dim_t>() == huge);
             }) < 1 << 20);
}

BOOST_AUTO_TEST_CASE(impossible_shapes_and_ranges_are_refused) {
  constexpr dim_t big = dim_t{1} << 32;
  CHECK_REJECTS(zeros({big, big}), "zeros", "4294967296");
  CHECK_REJECTS(ones({2, -1}), "ones", "-1");
  CHECK_REJECTS(zeros({big, 1}) + zeros({big}), "4294967296");
  CHECK_REJECTS(Shape(std::vector<dim_t>(17, 1)), "16", "17");
  CHECK_REJECTS(arange(0, 5, 0), "arange", "step");
  CHECK_REJECTS(arange(0, infinity), "arange");
  CHECK_REJECTS(arange(not_a_number), "arange");
  CHECK_REJECTS(arange(0, 1, 1e-300), "arange");
  CHECK_REJECTS(arange(INT64_MIN, INT64_MAX), "arange");
  CHECK_REJECTS(linspace(0, 1, -1), "linspace", "-1");
  CHECK_REJECTS(eye(-1), "eye", "-1");
}

BOOST_AUTO_TEST_CASE(containers_and_their_sizes_need_no_casts) {
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  const std::size_t rows = 2;
  const Array a = borrow<float>(values, {rows, values.size() / rows});
  BOOST_TEST(a.shape()[-1] == 3);
  BOOST_TEST(same_bits(a, array({1.F, 2.F, 3.F, 4.F, 5.F, 6.F}, {rows, 3})));
  std::vector<float> ends(rows);
  a(1, {0, values.size(), rows}).copy_to<float>(ends);
  BOOST_TEST(ends == (std::vector<float>{4, 6}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
