// Eigen in both directions.
#include "ingot/eigen.hpp"

#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(eigen)

BOOST_AUTO_TEST_CASE(matrices_blocks_and_vectors_are_read_in_place) {
  Eigen::MatrixXd m{{1, 2, 3}, {4, 5, 6}};
  BOOST_TEST(lend(from_eigen(m)).data == m.data());
  BOOST_TEST(holds(from_eigen(m), f64, {2, 3}, {1, 2, 3, 4, 5, 6}));
  BOOST_TEST(holds(from_eigen(m.transpose()), f64, {3, 2}, {1, 4, 2, 5, 3, 6}));
  BOOST_TEST(holds(from_eigen(m.rightCols(2)), f64, {2, 2}, {2, 3, 5, 6}));
  BOOST_TEST(holds(from_eigen(m.row(1)), f64, {3}, {4, 5, 6}));
  BOOST_TEST(holds(from_eigen(m.col(1)), f64, {2}, {2, 5}));
}

BOOST_AUTO_TEST_CASE(complex_matrices_go_both_ways) {
  using Number = std::complex<double>;
  Eigen::Matrix2cd m{{Number(1, 2), Number(3, 4)}, {Number(5, 6), Number(7, 8)}};
  BOOST_TEST(holds_complex(from_eigen(m), c128, {{1, 2}, {3, 4}, {5, 6}, {7, 8}}));
  BOOST_TEST(to_eigen<Number>(conj(transpose(from_eigen(m))))(0, 1) == Number(5, -6));
}

BOOST_AUTO_TEST_CASE(a_temporary_is_taken_over) {
  Eigen::VectorXi v = Eigen::VectorXi::Constant(1000, 7);
  const int* const address = v.data();
  const Array a = from_eigen(std::move(v));
  v = Eigen::VectorXi::Zero(1000);
  BOOST_TEST(lend(a).data == address);
  BOOST_TEST(sum(a).item<int>() == 7000);
}

BOOST_AUTO_TEST_CASE(a_const_temporary_and_a_temporary_view_stay_alive) {
  const Eigen::VectorXi v = Eigen::VectorXi::Constant(1000, 7);
  const Array doubled = from_eigen((v + v).eval());
  const Eigen::VectorXi successor = -v;
  BOOST_TEST(sum(doubled).item<int>() == -2 * successor.sum());
  const Array back = from_eigen(to_eigen<int>(doubled + 1));
  eval(doubled * 0);
  BOOST_TEST(sum(back).item<int>() == 15'000);
}

BOOST_AUTO_TEST_CASE(a_broadcast_binds_to_a_reference) {
  using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto view = to_eigen<float>(broadcast_to(array({1.0F, 2.0F}), {2, 2}));
  const Eigen::Ref<const Rows, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>> reference = view;
  BOOST_TEST((reference == Rows{{1, 2}, {1, 2}}));
}

BOOST_AUTO_TEST_CASE(views_keep_their_strides_and_their_memory) {
  Array a = eval(reshape(arange(6, f32), {2, 3}));
  const auto whole = to_eigen<float>(a);
  const auto turned = to_eigen<float>(flip(transpose(a), 0));
  const auto column = to_eigen<float>(a({}, 1));
  a(0, 2) = -1;
  a = eval(a * 0);
  BOOST_TEST(turned.data() == whole.data() + 2);
  BOOST_TEST((turned == Eigen::MatrixXf{{2, 5}, {1, 4}, {0, 3}}));
  BOOST_TEST((column == Eigen::MatrixXf{{1}, {4}}));
  BOOST_TEST(to_eigen<float>(sum(a + 1))(0, 0) == 6);
  CHECK_REJECTS(to_eigen<double>(a), "to_eigen", "f64", "f32");
  CHECK_REJECTS(to_eigen<float>(expand_dims(a, 0)), "to_eigen", "3");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
