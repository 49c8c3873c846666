// A bare axis and a bare extent, and that programs which wrote their own keep them.
#include "test/support/test.hpp"

namespace released {
namespace {

int sum(const ig::Array& /*a*/, ig::dim_t /*axis*/) { return 1; }
int mean(const ig::Array& /*a*/, const ig::Axes& /*axes*/) { return 2; }
int max(const ig::Operand& /*a*/, const ig::Operand& /*b*/) { return 3; }
int place(ig::Array& /*a*/, const ig::Array& /*mask*/, const ig::Operand& /*values*/) { return 4; }

// Each would be ambiguous with Ingot's, or lose to it, if the arguments brought that one in.
using Parameter = const ig::Array&;
int matmul(Parameter /*a*/, Parameter /*b*/) { return 1; }
int einsum(const std::string& /*subscripts*/, const std::vector<ig::Array>& /*all*/) { return 1; }
int tensordot(Parameter /*a*/, Parameter /*b*/) { return 1; }
int outer(const ig::Operand& /*a*/, const ig::Operand& /*b*/) { return 1; }
int vecdot(Parameter /*a*/, Parameter /*b*/) { return 1; }
int matrix_transpose(Parameter /*a*/) { return 1; }
int trace(Parameter /*a*/) { return 1; }
int cov(Parameter /*a*/) { return 1; }
int corrcoef(Parameter /*a*/) { return 1; }
int sliding_window(Parameter /*a*/, ig::dim_t /*size*/) { return 1; }
int convolve(Parameter /*a*/, Parameter /*taps*/) { return 1; }
int correlate(Parameter /*a*/, Parameter /*taps*/) { return 1; }
int conv2d(Parameter /*images*/, Parameter /*weights*/) { return 1; }

std::vector<int> own_products(const ig::Array& a) {
  return {matmul(a, a), einsum("i", std::vector{a}), tensordot(a, a), outer(a, a),
          vecdot(a, a), matrix_transpose(a),         trace(a),        cov(a),
          corrcoef(a),  sliding_window(a, 1),        convolve(a, a),  correlate(a, a),
          conv2d(a, a)};
}

int segment_mean(Parameter /*a*/, Parameter /*ids*/) { return 1; }
int segment_var(Parameter /*a*/, const ig::Integers& /*ids*/) { return 1; }
int segment_min(Parameter /*a*/, const ig::Integers& /*ids*/) { return 1; }
int segment_max(Parameter /*a*/, const ig::Integers& /*ids*/) { return 1; }
int histogram2d(Parameter /*x*/, Parameter /*y*/) { return 1; }
int unique_values(Parameter /*a*/) { return 1; }
int isin(const ig::Operand& /*a*/, const ig::Operand& /*set*/) { return 1; }
// An array is no Index, though it can stand beside one.
int select(const ig::Index& /*index*/) { return 0; }
int select(const ig::Operand& /*a*/) { return 1; }

std::vector<int> own_groupings(const ig::Array& a) {
  return {
      segment_mean(a, a), segment_var(a, a), segment_min(a, a), segment_max(a, a),
      histogram2d(a, a),  unique_values(a),  isin(a, a),        select(a) + select(ig::newaxis)};
}

int sort(Parameter /*a*/) { return 1; }
int argsort(Parameter /*a*/, int /*axis*/) { return 1; }
int top_k(Parameter /*a*/, ig::dim_t /*k*/) { return 1; }
int median(Parameter /*a*/) { return 1; }
int quantile(Parameter /*a*/, const ig::Operand& /*q*/) { return 1; }

std::vector<int> own_orders(const ig::Array& a) {
  return {sort(a), argsort(a, 0), top_k(a, 1), median(a), quantile(a, a)};
}

std::vector<int> own_overloads(ig::Array a) {
  return {sum(a, 0), mean(a, 0), max(a, 0), max(a, a), place(a, a, 0)};
}

}  // namespace
}  // namespace released

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(short_forms)

BOOST_AUTO_TEST_CASE(an_axis_or_an_extent_needs_no_braces) {
  Array a = reshape(arange(6), {2, 3});
  BOOST_TEST(holds(ig::sum(a, 0), i64, {3, 5, 7}));
  BOOST_TEST(holds(ig::sum(a, {0}), i64, {3, 5, 7}));
  BOOST_TEST(holds(ig::sum(a, {0, 1}), i64, Shape(), {15}));
  BOOST_TEST(holds(ig::sum(a, {0, true}), i64, {1, 3}, {3, 5, 7}));
  BOOST_TEST(holds(ig::sum(a, {}), i64, {15}));
  BOOST_TEST(holds(ig::argmax(a, -1), i64, {2, 2}));
  BOOST_TEST(holds(ig::max(a(a < 4), std::size_t{0}), i64, {3}));
  BOOST_TEST(holds(ig::cumsum(a, 1), i64, {2, 3}, {0, 1, 3, 3, 7, 12}));
  BOOST_TEST(holds(ig::zeros(2), f32, {2}, {0, 0}));
  BOOST_TEST(holds(ig::full(std::size_t{2}, 7, u8), u8, {2}, {7, 7}));
  BOOST_TEST(ig::reshape(a, -1).shape() == Shape{6});
  BOOST_TEST(random::Generator(1).normal(5).shape() == Shape{5});
  CHECK_REJECTS(ig::sum(a, 2), "sum", "2");
  CHECK_REJECTS(ig::zeros(-1), "negative");
}

BOOST_AUTO_TEST_CASE(a_programs_own_overloads_win) {
  BOOST_TEST(released::own_overloads(ones(2)) == (std::vector{1, 2, 3, 3, 4}));
  BOOST_TEST(released::own_products(ones(2)) == std::vector(13, 1));
  BOOST_TEST(released::own_groupings(ones(2)) == std::vector(8, 1));
  BOOST_TEST(released::own_orders(ones(2)) == std::vector(5, 1));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
