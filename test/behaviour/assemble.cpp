// concat, stack, tile, repeat, roll, pad, triangles and differences, against loops over
// coordinates.
#include "test/support/naive/assemble.hpp"
#include "test/support/arrange.hpp"
#include "test/support/test.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

constexpr dim_t huge = dim_t{1} << 32;

}  // namespace

BOOST_AUTO_TEST_SUITE(assemble)

BOOST_AUTO_TEST_CASE(concat_and_stack_move_bits_along_every_axis) {
  Batch batch;
  for (const bool lazily : {false, true}) {
    for (dim_t axis = 0; axis < 3; ++axis) {
      Shape shape{3, 4, 5};
      const Host a = random_bits(f32, shape, 1);
      const Host c = random_bits(f32, shape, 3);
      shape[axis] = 2;
      const Host b = random_bits(f32, shape, 2);
      shape[axis] = 0;
      const std::vector<Array> parts{to_array(a), zeros(shape), to_array(b), to_array(c)};
      const auto scope = unstorable_if(lazily);
      shape[axis] = 2 + 2 * a.shape[axis];
      batch.expect("concat", concat(parts, axis - 3), tabulate(f32, shape, [&](Shape at) {
                     if (at[axis] < a.shape[axis]) return element(a, at);
                     at[axis] -= a.shape[axis];
                     if (at[axis] < 2) return element(b, at);
                     at[axis] -= 2;
                     return element(c, at);
                   }));
    }
    const Host a = random_bits(f32, {3, 4}, 4);
    const Host b = random_bits(f32, {3, 4}, 5);
    const std::vector<Array> layers{to_array(a), to_array(b)};
    const auto scope = unstorable_if(lazily);
    batch.expect("stack", stack(layers, 1), tabulate(f32, {3, 2, 4}, [&](const Shape& at) {
                   return element(at[1] == 0 ? a : b, {at[0], at[2]});
                 }));
  }
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(joins_promote_flatten_and_come_apart) {
  const Array a = array({{1, 2}, {3, 4}});
  BOOST_TEST(holds(concat({a(0), array({0.5F})}), f64, {3}, {1, 2, 0.5}));
  BOOST_TEST(holds(concat({a, a(1)}, std::nullopt), i32, {6}, {1, 2, 3, 4, 3, 4}));
  BOOST_TEST(holds(stack({a(0, 1), a(1, 0)}), i32, {2}, {2, 3}));
  BOOST_TEST(holds(unstack(a, -1).at(1), i32, {2}, {2, 4}));
  BOOST_TEST(holds(concat({zeros({0, 2}), zeros({0, 3})}, 1), f32, {0, 5}, {}));
}

BOOST_AUTO_TEST_CASE(tile_and_repeat_match_their_definitions) {
  const Host a = random_bits(i16, {2, 3}, 6);
  const Array x = to_array(a);
  Batch batch;
  batch.expect("tile", tile(x, {2, 3, 2}), tabulate(i16, {2, 6, 6}, [&](const Shape& at) {
                 return element(a, {at[1] % 2, at[2] % 3});
               }));
  batch.expect("tile last", tile(x, 2), tabulate(i16, {2, 6}, [&](const Shape& at) {
                 return element(a, {at[0], at[1] % 3});
               }));
  batch.expect("repeat", repeat(x, 3, 0), tabulate(i16, {6, 3}, [&](const Shape& at) {
                 return element(a, {at[0] / 3, at[1]});
               }));
  batch.expect("repeat flat", repeat(x, 2),
               tabulate(i16, {12}, [&](const Shape& at) { return a[at[0] / 2]; }));
  batch.expect("counts", repeat(x, {2, 0, 3}, -1), tabulate(i16, {2, 5}, [&](const Shape& at) {
                 return element(a, {at[0], at[1] < 2 ? 0 : 2});
               }));
  BOOST_TEST(batch.check());
  BOOST_TEST(holds(repeat(arange(2), array({2})), i64, {0, 0, 1, 1}));
  BOOST_TEST(holds(tile(x, {0, 2}), i16, {0, 6}, {}));
  BOOST_TEST(holds(repeat(x, 0, 1), i16, {2, 0}, {}));
}

BOOST_AUTO_TEST_CASE(the_highest_rank_works) {
  const Shape shape{2, 1, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 1, 3};
  const Shape counts{2, 1, 2, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 2, 2};
  const Host a = random_bits(u8, shape, 7);
  const auto wrapped = [&](Shape at) {
    for (dim_t i = 0; i < at.size(); ++i) at[i] %= shape[i];
    return element(a, at);
  };
  const Array tiled = tile(to_array(a), counts);
  BOOST_TEST(tiled.size() == 12 * 128);
  BOOST_TEST(same_bits(tiled, tabulate(u8, tiled.shape(), wrapped)));
  const Array repeated = repeat(to_array(a), 4, 3);
  BOOST_TEST(repeated.dim(3) == 4);
  BOOST_TEST(same_bits(repeated, tabulate(u8, repeated.shape(), wrapped)));
  CHECK_REJECTS((stack({tiled, tiled})), "stack", "16");
}

BOOST_AUTO_TEST_CASE(roll_wraps_round) {
  const Host a = random_bits(f32, {4, 5}, 8);
  const Array x = to_array(a);
  const auto rolled = [&](dim_t down, dim_t across) {
    return naive::roll(naive::roll(a, down, 0), across, 1);
  };
  Batch batch;
  for (const bool lazily : {false, true}) {
    const auto scope = unstorable_if(lazily);
    batch.expect("one axis", roll(x, -7, -1), rolled(0, -7));
    batch.expect("two shifts", roll(x, {1, 13}, {0, 1}), rolled(1, 13));
    batch.expect("one shift", roll(x, 2, {0, 1}), rolled(2, 2));
    batch.expect("an axis twice", roll(x, {1, 3}, {0, 0}), a);
    batch.expect("flat", roll(x, 3), tabulate(f32, a.shape, [&](const Shape& at) {
                   return a[(at[0] * 5 + at[1] + 17) % 20];
                 }));
  }
  BOOST_TEST(batch.check());
  BOOST_TEST(holds(roll(zeros({0, 2}), 1, 0), f32, {0, 2}, {}));
}

BOOST_AUTO_TEST_CASE(pad_continues_in_every_mode_and_to_any_width) {
  using Widths = std::vector<PadWidths::Sides>;
  const Host a = random_bits(f32, {3, 1, 4}, 9);
  const Array x = to_array(a);
  Batch batch;
  for (const char* mode : {"constant", "edge", "reflect", "symmetric", "wrap"}) {
    for (const Widths& widths : {Widths{{1, 2}, {0, 0}, {3, 0}}, Widths{{9, 7}, {2, 1}, {4, 11}}}) {
      for (const bool lazily : {false, true}) {
        const auto scope = unstorable_if(lazily);
        batch.expect(mode, pad(x, widths, mode, 7),
                     naive::pad(a, widths, mode, host_of(i64, {}, {7})));
      }
    }
  }
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(pad_takes_the_short_forms) {
  const Array a = array({1, 2, 3});
  BOOST_TEST(holds(pad(a, 1), i32, {0, 1, 2, 3, 0}));
  BOOST_TEST(holds(pad(a, {0, 2}, 9), i32, {1, 2, 3, 9, 9}));
  BOOST_TEST(holds(pad(a, {{2, 2}}, "reflect"), i32, {3, 2, 1, 2, 3, 2, 1}));
  BOOST_TEST(holds(pad(a, {2, 2}, "symmetric"), i32, {2, 1, 1, 2, 3, 3, 2}));
  BOOST_TEST(holds(pad(zeros({0, 1}, i32), {{1, 0}, {0, 1}}, 5), i32, {1, 2}, {5, 5}));
  BOOST_TEST(holds(pad(array({true}), 1), boolean, {0, 1, 0}));
}

BOOST_AUTO_TEST_CASE(triangles_zero_the_other_side) {
  const Host a = random_bits(f32, {2, 3, 4}, 10);
  Batch batch;
  for (const dim_t k : {-9, -1, 0, 2}) {
    batch.expect("tril", tril(to_array(a), k), tabulate(f32, a.shape, [&](const Shape& at) {
                   return at[2] <= at[1] + k ? element(a, at) : 0;
                 }));
    batch.expect("triu", triu(to_array(a), k), tabulate(f32, a.shape, [&](const Shape& at) {
                   return at[2] >= at[1] + k ? element(a, at) : 0;
                 }));
  }
  BOOST_TEST(batch.check());
  BOOST_TEST(holds(triu(ones({2}, boolean)), boolean, {2, 2}, {1, 1, 0, 1}));
}

BOOST_AUTO_TEST_CASE(diff_subtracts_neighbours) {
  const Array a = array({{1, 4, 9, 16}, {2, 3, 5, 7}});
  BOOST_TEST(holds(diff(a), i32, {2, 3}, {3, 5, 7, 1, 2, 2}));
  BOOST_TEST(holds(diff(a, 2), i32, {2, 2}, {2, 2, 1, 0}));
  BOOST_TEST(holds(diff(a, 1, 0), i32, {1, 4}, {1, -1, -4, -9}));
  BOOST_TEST(holds(diff(a, huge), i32, {2, 0}, {}));
  BOOST_TEST(holds(diff(a(1), {.prepend = zeros({}, i32)}), i32, {2, 1, 2, 2}));
  BOOST_TEST(holds(diff(array({true, true, false})), boolean, {0, 1}));
}

BOOST_AUTO_TEST_CASE(results_too_large_to_store_can_be_sliced) {
  const Array line = arange(64 * huge);
  const long double n = 64 * huge;
  const Index last{-3, end};
  BOOST_TEST(holds(concat({line, arange(2)})(last), i64, {n - 1, 0, 1}));
  BOOST_TEST(holds(stack({line, -line}, 1)(-1), i64, {n - 1, 1 - n}));
  BOOST_TEST(holds(roll(line, -1)(last), i64, {n - 2, n - 1, 0}));
  BOOST_TEST(holds(pad(line, 2, "reflect")(last), i64, {n - 1, n - 2, n - 3}));
  BOOST_TEST(holds(pad(line, 2, -5)(last), i64, {n - 1, -5, -5}));
  BOOST_TEST(holds(tile(arange(5), huge)(last), i64, {2, 3, 4}));
  BOOST_TEST(holds(repeat(line, 2)(last), i64, {n - 2, n - 1, n - 1}));
  BOOST_TEST(holds(repeat(arange(3), {huge, huge, 1})(last), i64, {1, 1, 2}));
}

BOOST_AUTO_TEST_CASE(strided_forms_store_nothing) {
  const Array a = eval(ones({256, 256}) + 1);
  for (const Array& form : {tile(a, {4, 4}), repeat(a, 8, 0), tril(a), diff(a)}) {
    BOOST_TEST(explain(max(form)).peak_bytes < 4096);
  }
  BOOST_TEST(explain(concat({a, a, a})).peak_bytes == 3 * a.size() * 4);
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
  const Array a = zeros({2, 3});
  CHECK_REJECTS(concat({}), "concat", "none");
  CHECK_REJECTS((concat({a, zeros({2, 4})})), "concat", "(2, 3)", "(2, 4)");
  CHECK_REJECTS((concat({a, zeros({6})})), "concat", "(2, 3)");
  CHECK_REJECTS((concat({a, a}, 2)), "concat", "2");
  CHECK_REJECTS((stack({a, transpose(a)})), "stack", "(2, 3)", "(3, 2)");
  CHECK_REJECTS(tile(a, -1), "tile", "-1");
  CHECK_REJECTS((tile(a, {huge, huge})), "tile", "overflows");
  CHECK_REJECTS(repeat(a, std::numeric_limits<dim_t>::max()), "repeat", "overflows");
  CHECK_REJECTS((repeat(a, {1, -4}, 0)), "repeat", "-4");
  CHECK_REJECTS((repeat(a, {1, 2}, 1)), "repeat", "3");
  CHECK_REJECTS(repeat(arange(64), (huge << 26) + arange(64)), "repeat", "2^59");
  CHECK_REJECTS((roll(a, {1, 2, 3}, {0, 1})), "roll", "(1, 2, 3)");
  CHECK_REJECTS(pad(a, -1), "pad", "-1");
  CHECK_REJECTS(pad(a, 1, "mirror"), "pad", "mirror", "reflect");
  CHECK_REJECTS((pad(a, {{1, 1}, {1, 1}, {1, 1}})), "pad", "(2, 3)");
  CHECK_REJECTS(pad(zeros({0}), 1, "edge"), "pad", "empty");
  CHECK_REJECTS(pad(zeros({1}, u8), 1, 300), "pad", "300");
  CHECK_REJECTS(tril(zeros({})), "tril", "axis");
  CHECK_REJECTS(diff(a, -1), "diff", "-1");
}

BOOST_AUTO_TEST_SUITE_END()
