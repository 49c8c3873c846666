// Assignment through a mask: when the right side broadcasts, and when it is a list of values.
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(masks)

BOOST_AUTO_TEST_CASE(masks_select) {
  Array a = array({{1, -2, 3}, {-4, 5, -6}});
  a(a < 0) = 0;
  BOOST_TEST(holds(a, i32, {1, 0, 3, 0, 5, 0}));
  a(a == 0) = array({7.5, 8.5, 9.5});
  BOOST_TEST(holds(a, i32, {1, 8, 3, 7, 5, 9}));
  const Array large = a > 6;
  Array b = -a;
  a(large) = b(large);
  BOOST_TEST(holds(a, i32, {2, 3}, {1, -8, 3, -7, 5, -9}));
}

// Whole vectors and the rest, in one task and in many, with the mask and the values stored or not.
BOOST_AUTO_TEST_CASE(the_chosen_are_packed_in_order) {
  for (const DType dtype : {u8, f16, f32, i64}) {
    for (const auto& [length, share] :
         {std::pair{dim_t{77}, 0.5}, {5000, 0.99}, {5000, 0.01}, {100'003, 0.5}}) {
      if (on_opencl() && length != 77) continue;
      BOOST_TEST_INFO_SCOPE(dtype << ", " << share << " of " << length);
      const Host data = random_bits(dtype, {length}, 1),
                 draws = uniform_data(f32, {length}, 2, 0, 1);
      const auto bound = static_cast<float>(share);
      Host expected{dtype};
      for (dim_t i = 0; i < length; ++i) {
        if (draws.value(i) < bound) expected.bits.push_back(data[i]);
      }
      expected.shape = {expected.size()};
      const Array drawn = to_array(draws), stored = eval(drawn < bound);
      for (const Array& values : {to_array(data), borrowed(data, 2)}) {
        BOOST_TEST(same_bits(values(stored), expected));
        BOOST_TEST(same_bits(values(drawn < bound), expected));
      }
    }
  }
}

// Two are chosen from rows of two, so a broadcast would go unnoticed.
BOOST_AUTO_TEST_CASE(what_is_computed_from_chosen_elements_goes_back_to_their_places) {
  const Array start = array({{1, -2}, {-3, 4}});
  const Array m = start < 0;
  const auto gives = [&](auto change, const std::vector<int>& expected) {
    Array a = start;
    change(a);
    return a.to_vector<int>() == expected;
  };
  BOOST_TEST(gives([&](Array& a) { a(m) = a(m) * 10; }, {1, -20, -30, 4}));
  BOOST_TEST(gives([&](Array& a) { a(m) = (start * 100)(m); }, {1, -200, -300, 4}));
  BOOST_TEST(gives([&](Array& a) { a(m) += eval(flip(start(m))); }, {1, -5, -5, 4}));
  BOOST_TEST(gives([&](Array& a) { a(m) = a(a > 0); }, {1, 1, 4, 4}));
  BOOST_TEST(gives([&](Array& a) { a(m) = compress(m, a) - max(a(m)); }, {1, 0, -1, 4}));
  BOOST_TEST(gives([&](Array& a) { a(a > 9) *= a(a > 9) + 1; }, {1, -2, -3, 4}));
  BOOST_TEST(gives([&](Array& a) { a(m) = array({10, 20}) + max(a(m)); }, {1, 18, 8, 4}));
  const Array row = compress({true, false, true}, array({7, 8, 9}));
  BOOST_TEST(gives([&](Array& a) { a(m) = row; }, {1, 9, 7, 4}));

  Array rows = reshape(arange(6), {3, 2});
  const Array outer = array({true, false, true});
  rows(outer) = cumsum(rows(outer), {.axis = 0});
  BOOST_TEST(holds(rows, i64, {3, 2}, {0, 1, 2, 3, 4, 6}));
  CHECK_REJECTS(rows(rows > 2) = rows(rows < 2), "3 chosen", "(2");
  BOOST_TEST((rows(outer).shape() == Shape{2, 2} && rows(rows > 5).item<int>() == 6));
}

BOOST_AUTO_TEST_CASE(no_operation_makes_chosen_values_broadcast) {
  const Array m = array({{true, false}, {true, false}});
  using Values = std::function<Array(const Array&)>;
  const auto check = [&](const char* name, int first, int second, const Values& values) {
    Array x = array({{1, 2}, {3, 4}});
    x(m) = values(x(m));
    BOOST_TEST((x.to_vector<int>() == std::vector{first, 2, second, 4}), name);
  };
#define CHECK_LIST(first, second, ...) \
  check(#__VA_ARGS__, first, second, [](const Array& v) -> Array { return __VA_ARGS__; })
  CHECK_LIST(3, 1, roll(v, 1));
  CHECK_LIST(3, 1, concat({v({1, end}), v({0, 1})}));
  CHECK_LIST(3, 1, stack({v(1), v(0)}));
  CHECK_LIST(3, 1, stack({max(v), min(v)}));
  CHECK_LIST(0, 1, pad(v, {1, 0})({0, 2}));
  CHECK_LIST(3, 0, pad(v({1, end}), {0, 1}));
  CHECK_LIST(1, 2, diff(v, {.prepend = zeros({}, i32)}));
  CHECK_LIST(3, 1, tile(v, 2)({1, 3}));
  CHECK_LIST(1, 3, repeat(v, {2, 3})({1, 3}));
  CHECK_LIST(3, 1, take(v, {1, 0}));
  CHECK_LIST(3, 1, concat({v(v > 2), v(v <= 2)}));
  CHECK_LIST(-2, 2, sum(v({}, newaxis) - v, 1));
  CHECK_LIST(2, -2, sum(v({}, newaxis) - v, 0));
  CHECK_LIST(2, 6, sum(stack({v, v}), 0));
  CHECK_LIST(1, 9, diagonal(v({}, newaxis) * v));
  CHECK_LIST(1, 2, cumsum(ones_like(v)));
  CHECK_LIST(1, 3, bincount(array({0, 1}), 2, v));
  CHECK_LIST(1, 3, expand_dims(v));
  CHECK_LIST(1, 3, copy(v).to(Device::cpu()).to(v.device()));
  check("filled in a loop", 3, 1, [](const Array& v) {
    Array reversed = zeros(2, i32);
    for (int i = 0; i < 2; ++i) reversed(i) = v(1 - i);
    return reversed;
  });
}

BOOST_AUTO_TEST_CASE(chosen_rows_that_are_taken_one_by_one_stay_a_list) {
  const Array m = array({{true, false}, {true, false}});
  const Array start = reshape(arange(12), {2, 2, 3});
  const Array v = start(m);
  const Array taken = take(reshape(start, {4, 3}), flatnonzero(m), 0);
  Array filled = zeros({2, 3}, i64);
  for (int i = 0; i < 2; ++i) filled(i) = v(1 - i);
  for (const Array& swapped : {roll(v, 1, 0), roll(taken, 1, 0), stack({v(1), v(0)}),
                               stack({max(v, 0), min(v, 0)}), filled}) {
    Array image = start;
    image(m) = swapped;
    BOOST_TEST(holds(image, i64, {6, 7, 8, 3, 4, 5, 0, 1, 2, 9, 10, 11}));
  }
  Array image = start;
  image(m) = array({{0}, {100}}) + v({1, 2});
  BOOST_TEST(holds(image, i64, {6, 7, 8, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
}

BOOST_AUTO_TEST_CASE(a_row_still_broadcasts_after_the_mask_was_used) {
  const Array m = array({{true, false}, {true, false}});
  Array x = array({{1, 2}, {3, 4}});
  x(m) = roll(x(m), 1);
  x(0, 1) = sum(x(m));
  put(x, flatnonzero(m), x(m) * 10);
  x = x - min(x(m));
  BOOST_TEST(holds(x, i32, {20, -6, 0, -6}));
  x(m) = x(0);
  BOOST_TEST(holds(x, i32, {20, -6, 20, -6}));

  // Two rows of three channels are chosen, and the mean over them is one value for each channel.
  Array image = reshape(arange(12), {2, 2, 3});
  image(m) = array({{0}, {100}}) + max(image(m), 0);
  BOOST_TEST(holds(image, i64, {6, 7, 8, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
}

BOOST_AUTO_TEST_CASE(what_another_mask_chose_broadcasts_once_it_has_the_arrays_shape) {
  Array a = array({{1, 2, 3}});
  const Array whole = reshape(a(a > 0) * 10, {1, 3});
  a(a > 1) = whole;
  a(a > 20) += whole;
  BOOST_TEST(holds(a, i32, {1, 3}, {1, 20, 60}));
}

BOOST_AUTO_TEST_CASE(what_cannot_broadcast_has_a_value_for_each_true_element) {
  Array a = array({1, 2, 3, 4});
  a(a > 2) = array({10, 20});
  a(a < 3) += array({5, 6});
  BOOST_TEST(holds(a, i32, {6, 8, 10, 20}));
  CHECK_REJECTS(a(a > 7) = array({1, 2}), "3 chosen", "(2)", "broadcasts to (4)");
  CHECK_REJECTS(a(a > 99) = array({1, 2}), "0 chosen");
  BOOST_TEST(holds(a, i32, {6, 8, 10, 20}));

  Array rows = zeros({3, 2}, i32);
  const Array outer = array({true, false, true});
  rows(outer) = array({{1}, {2}});
  rows(outer) *= array({{1, 2}, {3, 4}});
  BOOST_TEST(holds(rows, i32, {1, 2, 0, 0, 6, 8}));
}

BOOST_AUTO_TEST_CASE(place_never_broadcasts_to_the_array) {
  const Array m = array({{true, false}, {true, false}});
  Array x = array({{1, 2}, {3, 4}});
  ig::place(x, m, {7.5, 8.5});
  BOOST_TEST(holds(x, i32, {7, 2, 8, 4}));
  ig::place(x, !m, x(m));
  BOOST_TEST(holds(x, i32, {7, 7, 8, 8}));
  ig::place(x, m, 0);
  ig::place(x, array({false, true}), {5, 6});
  ig::place(x, x > 99, zeros(0));
  BOOST_TEST(holds(x, i32, {0, 7, 5, 6}));
  CHECK_REJECTS(ig::place(x, m, x), "place", "2 chosen", "(2, 2)");
  CHECK_REJECTS(ig::place(x, m, {1, 2, 3}), "place", "2 chosen", "(3)");
  CHECK_REJECTS(ig::place(x, x, 1), "boolean");
  BOOST_TEST(holds(x, i32, {0, 7, 5, 6}));
}

BOOST_AUTO_TEST_CASE(a_list_needs_only_a_narrow_count_for_each_element) {
  constexpr dim_t length = 1 << 20;
  Array a = eval(zeros(length));
  const Array m = eval(arange(length) % 1024 == 0);
  const Array values = eval(arange(1024, f32));
  const dim_t peak = peak_bytes_of([&] {
    a(m) = values;
    eval(a);
  });
  BOOST_TEST(peak < 5 * length);
  BOOST_TEST(all(a({0, end, 1024}) == values).item<bool>());
  BOOST_TEST(sum(a).item<dim_t>() == 1023 * 512);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
