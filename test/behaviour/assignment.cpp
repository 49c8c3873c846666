// Writes to slices and masks, and the value semantics around them.
#include <optional>
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(assignment)

namespace {

template <class T>
concept Subscriptable = requires(T a) { a[0]; };
template <class T>
concept CompoundAssignable = requires { std::declval<T>() += 1; };

using SliceOfVariable = decltype(std::declval<Array&>()(0));
using MaskOfVariable = decltype(std::declval<Array&>()(Array()));

static_assert(std::is_assignable_v<SliceOfVariable, Array> && CompoundAssignable<SliceOfVariable>);
static_assert(std::is_assignable_v<MaskOfVariable, int> && CompoundAssignable<MaskOfVariable>);
static_assert(!std::is_constructible_v<bool, Array> && !Subscriptable<Array>);

/// A write to a `T` would be lost, and so must not compile.
template <class T>
constexpr bool is_read_only = !std::is_assignable_v<T, Array> && !std::is_assignable_v<T, int> &&
                              !std::is_assignable_v<T, Slice> && !CompoundAssignable<T>;

static_assert(is_read_only<SliceOfVariable&>);
static_assert(is_read_only<MaskOfVariable&>);
static_assert(is_read_only<decltype(std::declval<Array&>()(0)(0))>);
static_assert(is_read_only<decltype(std::declval<Array&>()(0)(Array()))>);
static_assert(is_read_only<decltype(std::declval<Slice&>()(0))>);
static_assert(is_read_only<decltype((Array() + Array())(0))>);
static_assert(is_read_only<decltype(std::declval<const Array&>()(0))>);
static_assert(is_read_only<decltype(transpose(Array()))>);

}  // namespace

BOOST_AUTO_TEST_CASE(the_right_side_is_broadcast_and_converted) {
  Array a = zeros({3, 4}, i32);
  a(0) = 7;
  a({1, end}, {{}, {}, -2}) = array({1.9, -2.9});
  a(-1, 0) = array({{true}});
  a({}, {2, 2}) = 99;
  BOOST_TEST(holds(a, i32, {3, 4}, {7, 7, 7, 7, 0, -2, 0, 1, 1, -2, 0, 1}));
  a(ellipsis) = arange(4);
  BOOST_TEST(holds(a(2), i32, {0, 1, 2, 3}));
  Array scalar = zeros({});
  scalar(ellipsis) = 2;
  BOOST_TEST(holds(scalar, f32, {}, {2}));
}

BOOST_AUTO_TEST_CASE(strided_writes_touch_nothing_else) {
  for (const DType type : {boolean, u8, bf16, f32, i64}) {
    Host host = random_bits(type, {37, 71}, 1);
    Array a = to_array(host);
    const std::vector<std::vector<Index>> places{
        {{1, -1}, {3, -2}}, {{{}, {}, -3}, {1, end, 2}}, {{}, 70}};
    for (const auto& indices : places) {
      const Host x = random_bits(type, naive::slice(host, indices).shape, 2);
      a.slice(indices) = to_array(x);
      host = naive::assign(host, indices, x);
    }
    BOOST_TEST(same_bits(a, host));
  }
}

BOOST_AUTO_TEST_CASE(snapshots_and_pending_expressions_keep_their_values) {
  Array a = array({1, 2});
  const Array b = a;
  const Array c = a + 1;
  const Array total = sum(a);
  const auto head = a({0, 1});
  a(0) = 50;
  a += 1;
  BOOST_TEST(holds(a, i32, {51, 3}));
  BOOST_TEST(holds(b, i32, {1, 2}));
  BOOST_TEST(holds(c, i32, {2, 3}));
  BOOST_TEST(holds(total, i64, {3}));
  BOOST_TEST(holds(head, i32, {1}));
  Array copy_of_slice = a({0, 2});
  copy_of_slice(0) = 0;
  BOOST_TEST(holds(copy_of_slice, i32, {0, 3}));
  BOOST_TEST(holds(a, i32, {51, 3}));
}

BOOST_AUTO_TEST_CASE(writing_one_element_of_a_broadcast_changes_only_that_one) {
  Array a = broadcast_to(array({1, 2}), {2, 2});
  a(0, 0) = 9;
  BOOST_TEST(holds(a, i32, {9, 2, 1, 2}));
}

BOOST_AUTO_TEST_CASE(overlap_sees_the_old_contents) {
  Array m = array({{1, 2}, {3, 4}});
  m += transpose(m);
  BOOST_TEST(holds(m, i32, {2, 5, 5, 8}));
  Array x = array({1, 2, 3, 4});
  x({1, end}) = x({0, -1});
  BOOST_TEST(holds(x, i32, {1, 1, 2, 3}));
  x -= x(2);
  BOOST_TEST(holds(x, i32, {-1, -1, 0, 1}));
  x({0, 2}) = x({2, 4}) + sum(x);
  BOOST_TEST(holds(x, i32, {-1, 0, 0, 1}));
}

BOOST_AUTO_TEST_CASE(overlap_is_safe_across_threads) {
  const ScopedThreads scoped(3);
  constexpr int count = 1 << 21;
  std::vector<int> expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  Array x = array(expected);
  x({1, end}) = x({0, -1});
  std::shift_right(expected.begin(), expected.end(), 1);
  BOOST_TEST(x.to_vector<int>() == expected);
  x({}) = flip(x);
  std::ranges::reverse(expected);
  BOOST_TEST(x.to_vector<int>() == expected);

  constexpr dim_t side = 1449;
  Array m = eval(reshape(arange(side * side), {side, side}));
  m += transpose(m);
  const Array index_sums = arange(side)({}, newaxis) + arange(side);
  BOOST_TEST(all(m == index_sums * (side + 1)).item<bool>());
}

BOOST_AUTO_TEST_CASE(every_compound_operator_in_every_form) {
#define CHECK_COMPOUND(op, expected)                              \
  {                                                               \
    Array whole = array({13, 13});                                \
    Array sliced = whole;                                         \
    Array masked = whole;                                         \
    whole op 3;                                                   \
    sliced(1) op 3;                                               \
    masked(array({true, false})) op 3;                            \
    batch.expect(#op, whole, host_of(i32, {expected, expected})); \
    batch.expect(#op, sliced, host_of(i32, {13, expected}));      \
    batch.expect(#op, masked, host_of(i32, {expected, 13}));      \
  }
  Batch batch;
  CHECK_COMPOUND(+=, 16)
  CHECK_COMPOUND(-=, 10)
  CHECK_COMPOUND(*=, 39)
  CHECK_COMPOUND(%=, 1)
  CHECK_COMPOUND(&=, 1)
  CHECK_COMPOUND(|=, 15)
  CHECK_COMPOUND(^=, 14)
  CHECK_COMPOUND(<<=, 104)
  CHECK_COMPOUND(>>=, 1)
#undef CHECK_COMPOUND
  BOOST_TEST(batch.check());
  Array a = array({8.F, 8.F});
  a /= 2;
  a(0) /= 2;
  a(a > 3) /= 8;
  BOOST_TEST(holds(a, f32, {2, 0.5}));
}

BOOST_AUTO_TEST_CASE(compound_assignment_computes_wide_and_keeps_the_type) {
  Array a = array({1.F});
  a += array({0x1p-24 + 0x1p-50});
  BOOST_TEST(holds(a, f32, {1 + 0x1p-23}));
  Array bytes = array_of(i8, {100});
  bytes += array({100});
  BOOST_TEST(holds(bytes, i8, {-56}));
}

BOOST_AUTO_TEST_CASE(a_slice_may_outlive_its_parent) {
  std::optional<Array> parent = array({1, 2, 3});
  auto tail = (*parent)({1, end});
  auto negative = (*parent)(*parent < 0);
  parent.reset();
  const Array neighbour = array({7, 8, 9});
  BOOST_TEST(holds(tail, i32, {2, 3}));
  CHECK_REJECTS(Slice(tail) = 0);
  CHECK_REJECTS(Masked(negative) = 0);
  BOOST_TEST(holds(neighbour, i32, {7, 8, 9}));
}

BOOST_AUTO_TEST_CASE(moves_and_self_assignment_leave_valid_arrays) {
  Array a = array({1, 2});
  const Array& alias = a;
  a = alias;
  a({}) = alias;
  std::vector<Array> grown;
  for (int i = 0; i < 20; ++i) {
    grown.push_back(a);
    grown.front()(0) += 1;
  }
  std::swap(grown.front(), grown.back());
  BOOST_TEST(holds(grown.back(), i32, {21, 2}));
  BOOST_TEST(holds(grown.front(), i32, {1, 2}));
}

BOOST_AUTO_TEST_CASE(a_refused_write_leaves_its_target_unchanged) {
  Array a = array({{1, 2, 3}, {4, 5, 6}});
  CHECK_REJECTS(a(0) = ones({2}), "(2", "(3");
  CHECK_REJECTS(a(0) = a, "(2, 3)", "(3");
  CHECK_REJECTS(a(2) = 0, "2");
  CHECK_REJECTS(a(0) = dim_t{1} << 40, "1099511627776", "i32");
  CHECK_REJECTS(a += ones({4, 2, 3}, i32), "(4, 2, 3)", "(2, 3)");
  CHECK_REJECTS(a += 0.5, "i32", "f64");
  CHECK_REJECTS(a(0) /= 2, "i32", "f64");
  CHECK_REJECTS(a(ones({2, 3})) = 0, "boolean", "f32");
  CHECK_REJECTS(a(ones({5}, boolean)) = 0, "(5", "(2, 3)");
  CHECK_REJECTS(a(a > 2) = ones({5}), "(5", "(2, 3)");
  BOOST_TEST(holds(a, i32, {2, 3}, {1, 2, 3, 4, 5, 6}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
