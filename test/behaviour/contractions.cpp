// `einsum`, `tensordot` and their kin pair axes as NumPy does, and sum in a product's order.
#include "test/support/naive/products.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(contractions)

namespace {

Array counting(const Shape& shape) {
  return to_array(to_host(reshape(arange(count_of(shape)), shape)));
}

constexpr const char* only_views = "these are views of kernels that other cases run";

}  // namespace

BOOST_AUTO_TEST_CASE(several_axes_are_summed_in_the_first_operands_order) {
  const Host x = uniform_data(f32, {37, 5, 31}, 1), y = uniform_data(f32, {31, 19, 37}, 2);
  const Array a = to_array(x), b = to_array(y);
  const Host expected = naive::einsum("piq,qjp->ij", x, y);
  BOOST_TEST(same_bits(einsum("piq,qjp->ij", {a, b}), expected));
  BOOST_TEST(same_bits(tensordot(a, b, {{0, 2}, {2, 0}}), expected));
  BOOST_TEST(same_bits(tensordot(a, b, {{-1, 0}, {0, -1}}), expected));
  BOOST_TEST(!same_bits(naive::einsum("qjp,piq->ij", y, x), expected));
}

BOOST_AUTO_TEST_CASE(batches_diagonals_and_lone_labels, *skip_if(on_opencl, only_views)) {
  using Case = std::tuple<const char*, Shape, Shape>;
  for (const auto& [subscripts, left, right] :
       {Case{"bqhd,bkhd->bhqk", {2, 7, 3, 65}, {2, 18, 3, 65}},
        Case{"ik,ik->i", {33, 70}, {33, 70}}, Case{"ikk,kj->ji", {5, 67, 67}, {67, 3}},
        Case{"ij,k->i", {5, 9}, {11}}, Case{"ik,kj->ij", {5, 1}, {70, 3}},
        Case{"i,j->ji", {5}, {3}}}) {
    const Host a = uniform_data(f32, left, 1), b = uniform_data(f32, right, 2);
    BOOST_TEST(
        same_bits(einsum(subscripts, {to_array(a), to_array(b)}), naive::einsum(subscripts, a, b)),
        subscripts);
  }
}

BOOST_AUTO_TEST_CASE(three_operands_go_left_to_right_and_are_rounded_once,
                     *skip_if(on_opencl, only_views)) {
  for (const DType type : {f32, bf16}) {
    // From the right would be cheaper.
    const Host a = uniform_data(type, {5, 70}, 1), b = uniform_data(type, {70, 67}, 2),
               c = uniform_data(type, {67}, 3);
    BOOST_TEST(same_bits(einsum("ij,jk,k", {to_array(a), to_array(b), to_array(c)}),
                         naive::matmul(naive::matmul(a, b, f32), c, type)));
  }
}

BOOST_AUTO_TEST_CASE(implicit_results_and_ellipses, *skip_if(on_opencl, only_views)) {
  const Array a = counting({2, 3}), square = counting({3, 3});
  BOOST_TEST(holds(einsum("ji", {a}), i64, {3, 2}, {0, 3, 1, 4, 2, 5}));
  BOOST_TEST(holds(einsum("aZ", {a}), i64, {3, 2}, {0, 3, 1, 4, 2, 5}));
  BOOST_TEST(holds(einsum("ii", {square}), i64, Shape(), {12}));
  BOOST_TEST(holds(einsum("ii->i", {square}), i64, {3}, {0, 4, 8}));
  BOOST_TEST(holds(einsum("i...->...", {a}), i64, {3}, {3, 5, 7}));
  BOOST_TEST(holds(einsum(" i j , j k ", {a, square}), i64, {2, 3}, {15, 18, 21, 42, 54, 66}));
  BOOST_TEST(holds(einsum("...j,...j", {a, counting({3})}), i64, {2}, {5, 14}));
  BOOST_TEST(holds(einsum(",", {full({}, 2), full({}, 3)}), f32, Shape(), {6}));
}

BOOST_AUTO_TEST_CASE(terms_may_have_more_axes_than_an_array, *skip_if(on_opencl, only_views)) {
  const Shape twos = std::vector<dim_t>(12, 2);
  const Host a = uniform_data(f32, twos, 1), b = uniform_data(f32, twos, 2);
  const Host product = naive::matmul(naive::reshape(a, {64, 64}), naive::reshape(b, {64, 64}));
  const Host expected = naive::reshape(product, twos);
  BOOST_TEST(same_bits(tensordot(to_array(a), to_array(b), 6), expected));
  BOOST_TEST(
      same_bits(einsum("abcdefghijkl,ghijklmnopqr->manbocpdqerf", {to_array(a), to_array(b)}),
                naive::permute_dims(expected, {6, 0, 7, 1, 8, 2, 9, 3, 10, 4, 11, 5})));
}

BOOST_AUTO_TEST_CASE(the_small_kin, *skip_if(on_opencl, only_views)) {
  const Array a = counting({2, 3});
  BOOST_TEST(holds(outer(array({-1.0, 2.0}), array({{0.0, 3.0}})), f64, {2, 2}, {-0.0, -3, 0, 6}));
  BOOST_TEST(holds(tensordot(a, a), i64, Shape(), {55}));
  BOOST_TEST(tensordot(a, a, 0).shape() == (Shape{2, 3, 2, 3}));
  BOOST_TEST(holds(vecdot(a, a, 0), i64, {3}, {9, 17, 29}));
  BOOST_TEST(holds(matrix_transpose(counting({2, 1, 2})), i64, {2, 2, 1}, {0, 1, 2, 3}));
  BOOST_TEST(holds(trace(counting({2, 2, 3}), {.offset = 1}), i64, {2}, {6, 18}));
  BOOST_TEST(holds(trace(a, {.offset = 3, .dtype = f32}), f32, Shape(), {0}));

  const Array x = to_array(cancelling_data(f32, {3, 2100}, 1)), y = eval(full({2100}, 1.1));
  BOOST_TEST(same_bits(vecdot(x, y), dot(x, y)));
  BOOST_TEST(!same_bits(vecdot(x, y), matmul(x, y)));
}

BOOST_AUTO_TEST_CASE(malformed_subscripts_are_quoted) {
  const Array a = ones({2, 3}), b = ones({3, 4});
  using Case = std::pair<std::string_view, std::string_view>;
  for (const Case& each :
       {Case{"ij,jk->ix", "'x' is in no operand"}, Case{"ij,jk->ii", "repeats 'i'"},
        Case{"ij->i", "1 terms for 2 operands"}, Case{"ij,jk,kl", "more terms"},
        Case{"ijk,jk", "3 labels for shape (2, 3)"}, Case{"i,jk", "1 labels for shape (2, 3)"},
        Case{"ij,kj", "extents 3 and 4 in shapes (2, 3) and (3, 4)"},
        Case{"ii,jk", "'i' is on axes of different extents"},
        Case{"i1,jk", "'1' is unexpected at position 1"}, Case{"ij,jk-ik", "'-' is unexpected"},
        Case{"ij,jk->i->k", "'-' is unexpected"}, Case{"ij,jk->i,k", "',' is unexpected"},
        Case{"..j,jk", "'.' is unexpected"}, Case{"...j...,jk", "two ellipses"},
        Case{"...j,jk->k", "needs an ellipsis"}, Case{"...,...", "the ellipsis has extents"},
        Case{"", "0 labels"}}) {
    CHECK_REJECTS(einsum(each.first, {a, b}), "einsum", each.first, each.second);
  }
  CHECK_REJECTS(einsum("i", {}), "at least one operand");
  CHECK_REJECTS(einsum(std::string_view("i\0", 2), {a}), "i\\x00");
  CHECK_REJECTS(einsum("i\xc3\xa9", {a}), "\\xc3");
  CHECK_REJECTS(einsum(std::string(1'000'000, 'i'), {a}), "1000000 characters", "16 labels");
}

BOOST_AUTO_TEST_CASE(bad_axes_are_named) {
  const Array a = ones({2, 3}), b = ones({3, 4}), line = ones({3});
  CHECK_REJECTS(tensordot(a, b), "tensordot", "(2, 3)", "(3, 4)");
  CHECK_REJECTS(tensordot(a, b, 3), "tensordot", "3 axes");
  CHECK_REJECTS(tensordot(a, b, -1), "tensordot", "-1 axes");
  CHECK_REJECTS(tensordot(a, b, {{1}, {0, 1}}), "tensordot", "cannot pair");
  CHECK_REJECTS(tensordot(a, b, {{2}, {0}}), "tensordot", "2");
  CHECK_REJECTS(tensordot(a, b, {{1, -1}, {0, 0}}), "tensordot");
  const Array deep = ones(std::vector<dim_t>(9, 1));
  CHECK_REJECTS(tensordot(deep, deep, 0), "tensordot", "at most 16 axes");
  CHECK_REJECTS(vecdot(a, b), "vecdot", "(2, 3)", "(3, 4)");
  CHECK_REJECTS(vecdot(a, ones({4, 3})), "vecdot", "(2, 3)", "(4, 3)");
  CHECK_REJECTS(vecdot(a, line, 1), "vecdot", "1");
  CHECK_REJECTS(matrix_transpose(line), "matrix_transpose", "two axes");
  CHECK_REJECTS(trace(line), "trace", "two axes");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
