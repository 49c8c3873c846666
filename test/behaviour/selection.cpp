// take, put, nonzero, compress and searchsorted, against plain loops.
#include "test/support/arrange.hpp"
#include "test/support/naive/assemble.hpp"
#include "test/support/naive/complex.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

constexpr dim_t huge = dim_t{1} << 32;

Host random_indices(DType dtype, const Shape& shape, dim_t extent, std::uint64_t seed) {
  Dice dice(seed);
  const dim_t least = is_signed_integer(dtype) ? -extent : 0;
  return tabulate(dtype, shape,
                  [&](const Shape&) { return encode(dtype, dice.between(least, extent - 1)); });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(selection)

BOOST_AUTO_TEST_CASE(take_reads_with_indices_of_any_type_and_shape) {
  const Host a = random_bits(f32, {3, 7, 5}, 1);
  Batch batch;
  for (const DType dtype : {i8, u16, i64, u64}) {
    const Host at = random_indices(dtype, {2, 19}, 7, 2);
    batch.expect("axis", take(to_array(a), to_array(at), -2), naive::take(a, at, 1));
  }
  const Host flat = random_indices(i32, {40}, a.size(), 3);
  const Host turned = naive::reshape(naive::permute_dims(a, {2, 1, 0}), {a.size()});
  batch.expect("flat", take(transpose(to_array(a)), to_array(flat)), naive::take(turned, flat, 0));
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(take_accepts_plain_integers_and_nothing) {
  const Array a = reshape(arange(6), {2, 3});
  BOOST_TEST(holds(take(a, {5, 0, -2}), i64, {3}, {5, 0, 4}));
  BOOST_TEST(holds(take(a, 1, 1), i64, {2}, {1, 4}));
  BOOST_TEST(holds(take(a, std::vector<int>{1}, 0), i64, {1, 3}, {3, 4, 5}));
  BOOST_TEST(holds(take(a, zeros({0}, i32), 1), i64, {2, 0}, {}));
}

BOOST_AUTO_TEST_CASE(take_computes_only_the_chosen_elements) {
  const Array chosen = take(3 * arange(huge << 8), {huge + 1, -1});
  BOOST_TEST(explain(chosen).peak_bytes < 4096);
  BOOST_TEST(holds(chosen, i64, {3 * (huge + 1), 3 * ((huge << 8) - 1)}));
}

BOOST_AUTO_TEST_CASE(indices_are_checked_no_more_than_needed) {
  const Array table = arange(256);
  const Array bytes = array_of(u8, {255, 3});
  const dim_t launches = stats().launches;
  const Array looked_up = take(table, bytes);
  BOOST_TEST(stats().launches == launches);
  BOOST_TEST(holds(looked_up, i64, {255, 3}));

  const Array scores = to_array(uniform_data(f32, {100, 64}, 4));
  for (const Plan::Kernel& kernel : explain(take(table, argmax(scores, {.axis = 1}))).kernels) {
    BOOST_TEST(kernel.elements <= 100);
  }
}

BOOST_AUTO_TEST_CASE(a_few_stored_indices_are_checked_without_a_launch) {
  Array a = to_array(random_bits(f32, {100, 8}, 13));
  const Array table = array<std::int16_t>({3, 100, -100, -101, 99, 0});
  const Array square = array({{0, 1}, {-9, 2}});
  const dim_t launches = stats().launches;
  const Array stepped = take(a, table({0, end, 2}), 0);
  CHECK_REJECTS((take(a, table({1, 3}), 0)), "take", "got 100");
  CHECK_REJECTS(take(a, transpose(square), 1), "take", "got -9");
  put(a, {57, -7}, 1);
  const Array written = take(a, {57, 793});
  BOOST_TEST(stats().launches == launches);
  BOOST_TEST(holds(written, f32, {1, 1}));
  BOOST_TEST(same_bits(stepped(1), to_host(a(0))));
}

BOOST_AUTO_TEST_CASE(indices_are_checked_once_unless_they_can_change) {
  constexpr dim_t count = 5000;
  const Array a = to_array(random_bits(f32, {count}, 14));
  Array stored = eval(arange(count) * 7 % count);
  for (const Array& at : {stored, stored - count}) {
    const Array first = take(a, at);
    const dim_t launches = stats().launches;
    Array b = take(a, at);
    put(b, at, 1);
    CHECK_REJECTS((take(a({1, end}), at)), "take", "[-4999, 4998]");
    BOOST_TEST(stats().launches == launches);
  }
  stored += 1;
  CHECK_REJECTS(take(a, eval(stored)), "take", "got 5000");

  if (on_opencl()) return;  // which copies what it borrows
  for (const std::size_t length : {3U, 5000U}) {
    std::vector<dim_t> mine(length);
    const Array borrowed = borrow(std::span(mine));
    for (const Array& at : {borrowed, borrowed * 1}) {
      mine[1] = 0;
      BOOST_TEST(take(a, at).size() == at.size());
      mine[1] = count;
      CHECK_REJECTS(take(a, at), "take", "got 5000");
    }
  }
}

BOOST_AUTO_TEST_CASE(gathers_compose_with_views_and_with_each_other) {
  const Host a = random_bits(u8, {12, 40, 3}, 15);
  const Host rows = random_indices(i32, {5, 2}, 12, 16);
  const Host columns = random_indices(i64, {37}, 40, 17);
  const Host channels = random_indices(i8, {4}, 3, 18);
  const Array x = to_array(a);
  const auto of_rows = [&](const Array& from) { return take(from, to_array(rows), 0); };
  const auto of_columns = [&](const Array& from, dim_t axis) {
    return take(from, to_array(columns), axis);
  };
  const Host down = naive::take(a, rows, 0);
  const Host both = naive::take(down, columns, 2);
  Batch batch;
  batch.expect("rows", of_rows(x), down);
  batch.expect("two axes", of_columns(of_rows(x), 2), both);
  batch.expect("three axes", of_columns(of_rows(take(x, to_array(channels), 2)), 2),
               naive::take(both, channels, 3));
  batch.expect("one axis twice", take(of_columns(x, 1), to_array(channels), 1),
               naive::take(naive::take(a, columns, 1), channels, 1));
  batch.expect("of a transpose", of_columns(transpose(x), 1),
               naive::take(naive::permute_dims(a, {2, 1, 0}), columns, 1));
  batch.expect("of a broadcast", of_rows(broadcast_to(x(0), a.shape)),
               naive::take(naive::broadcast_to(naive::slice(a, {0}), a.shape), rows, 0));
  // No strides follow this reshape, so it divides between the two gathers.
  batch.expect("of a reshape", of_columns(reshape(of_rows(x), {30, 40}), 1),
               naive::take(naive::reshape(down, {30, 40}), columns, 1));
  batch.expect("a view of it", flip(of_rows(x), 2), naive::slice(down, {{}, {}, {{}, {}, -1}}));
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(repeat_finds_runs_of_any_length) {
  Batch batch;
  // Shorter than a word of marks, about as long, and long enough for blocks.
  for (const auto& [runs, least, most] : {std::array<dim_t, 3>{3000, 0, 2},
                                          {300, 1, 70},
                                          {100, 31, 32},
                                          {9, 0, 9000},
                                          {60, 0, 600},
                                          {20, 255, 257}}) {
    Dice dice(19);
    Host counts{i32, {runs}};
    for (dim_t i = 0; i < runs; ++i) counts.bits.push_back(encode(i32, dice.between(least, most)));
    for (const dim_t i : {dim_t{0}, dim_t{4}, runs - 1}) counts[i] = encode(i32, least);
    counts[5] = 1;
    const Host a = random_bits(i16, {2, runs}, 20);
    batch.expect(fmt::format("{} runs", runs), repeat(to_array(a), to_array(counts), 1),
                 naive::repeat(a, counts, 1));
    batch.expect("one axis", repeat(to_array(a)(0), to_array(counts)),
                 naive::repeat(naive::slice(a, {0}), counts, 0));
  }
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(repeat_searches_for_no_element_and_stores_little) {
  const Array counts = eval(arange(20'000) % 50 + 1);
  const Plan plan = explain(max(repeat(arange(20'000), counts)));
  for (const Plan::Kernel& kernel : plan.kernels)
    BOOST_TEST(kernel.name.find("search") == std::string::npos);
  BOOST_TEST(plan.peak_bytes < 4 * counts.size() * size_of(i64));
}

BOOST_AUTO_TEST_CASE(repeat_stores_a_few_numbers_for_each_run_however_long) {
  constexpr dim_t runs = 1 << 16;
  for (const dim_t length : {120, 250, 1000, 1'000'000}) {
    const Array counts = eval(arange(runs) % 2 + length);
    const Array repeated = repeat(arange(runs), counts);
    BOOST_TEST(explain(max(repeated)).peak_bytes <= 10 * runs * size_of(i64));
    BOOST_TEST(explain(repeated({0, 100})).peak_bytes <= 10 * runs * size_of(i64));
    BOOST_TEST(holds(repeated({2 * length, 2 * length + 2}), i64, {1, 2}));
  }
}

BOOST_AUTO_TEST_CASE(take_along_axis_broadcasts_the_other_axes) {
  const Host a = random_bits(i16, {4, 6, 1}, 5);
  const Host at = random_indices(i64, {1, 9, 3}, 6, 6);
  BOOST_TEST(
      same_bits(take_along_axis(to_array(a), to_array(at), 1), naive::take_along_axis(a, at, 1)));
}

BOOST_AUTO_TEST_CASE(put_lets_the_last_duplicate_win) {
  const Host expected = random_bits(f32, {20, 50}, 7);
  const Host at = random_indices(i32, {300'000}, 1000, 8);
  const Host values = random_bits(f32, at.shape, 9);
  Array a = to_array(expected);
  const Array snapshot = a;
  put(a, to_array(at), to_array(values));
  BOOST_TEST(same_bits(snapshot, expected));
  BOOST_TEST(same_bits(a, naive::put(expected, at, values)));
}

BOOST_AUTO_TEST_CASE(put_converts_repeats_and_sees_the_old_contents) {
  Array a = arange(5, i32);
  put(a, {0, 1, 2, 3, 4}, flip(a));
  BOOST_TEST(holds(a, i32, {4, 3, 2, 1, 0}));
  put(a, {0, 2, -1}, {7.9, 8.1});
  BOOST_TEST(holds(a, i32, {7, 3, 8, 1, 7}));
  put(a, 1, -1);
  BOOST_TEST(holds(a, i32, {7, -1, 8, 1, 7}));
  Array b = zeros({2, 3}, i32);
  put_along_axis(b, array({{2}, {0}}), 1);
  BOOST_TEST(holds(b, i32, {0, 0, 1, 1, 0, 0}));
}

BOOST_AUTO_TEST_CASE(a_failed_put_changes_nothing) {
  Array a = arange(3, u8);
  CHECK_REJECTS((put(a, {0, 3}, 9)), "put", "[-3, 2]", "got 3");
  CHECK_REJECTS(put(a, 0, 256), "put", "256");
  CHECK_REJECTS(put(a, 0, zeros({0})), "put", "none");
  CHECK_REJECTS((put_along_axis(a, {0, 1}, zeros({3}))), "put_along_axis");
  BOOST_TEST(holds(a, u8, {0, 1, 2}));
}

BOOST_AUTO_TEST_CASE(nonzero_and_compress_keep_row_major_order) {
  const Host values = random_bits(f32, {70, 30, 41}, 10);
  const Host mask = uniform_data(i8, values.shape, 11, -1.3, 1.3);
  std::vector<std::vector<long double>> coordinates(3);
  Host kept{f32, {0}, {}};
  tabulate(i8, mask.shape, [&](const Shape& at) {
    if (element(mask, at) != 0) {
      for (std::size_t i = 0; i < 3; ++i) coordinates[i].push_back(at[static_cast<dim_t>(i)]);
      kept.bits.push_back(element(values, at));
      ++kept.shape[0];
    }
    return 0;
  });
  const std::vector<Array> found = nonzero(to_array(mask));
  BOOST_REQUIRE(found.size() == 3);
  eval(found);
  for (std::size_t i = 0; i < 3; ++i) BOOST_TEST(holds(found[i], i64, coordinates[i]));
  BOOST_TEST(same_bits(compress(to_array(mask), to_array(values)), kept));
}

BOOST_AUTO_TEST_CASE(masks_may_be_short_empty_or_along_an_axis) {
  const Array a = reshape(arange(6), {3, 2});
  CHECK_REJECTS(take(a, {false, true}), "take", "boolean");
  BOOST_TEST(holds(compress({false, true}, a, 0), i64, {1, 2}, {2, 3}));
  BOOST_TEST(holds(compress({false, true, false}, a, -1), i64, {3, 1}, {1, 3, 5}));
  BOOST_TEST(holds(compress({1, 0, 1}, a), i64, {2}, {0, 2}));
  BOOST_TEST(holds(compress(a > 9, a), i64, {0}, {}));
  BOOST_TEST(holds(flatnonzero(array_of(f32, {-0.0, not_a_number, 0, 1})), i64, {1, 3}));
  BOOST_TEST(holds(nonzero(zeros({2, 0})).at(1), i64, {0}, {}));
}

BOOST_AUTO_TEST_CASE(searchsorted_matches_the_standard_bounds) {
  Batch batch;
  for (const DType dtype : {boolean, i8, u32, i64, u64, bf16, f32, f64}) {
    const Host values = special_values(dtype);
    for (const dim_t length : {dim_t{1}, 2 * values.size() + 1}) {
      std::vector<long double> table;
      table.reserve(static_cast<std::size_t>(length));
      Dice dice(12);
      for (dim_t i = 0; i < length; ++i) table.push_back(values.value(dice.below(values.size())));
      std::ranges::sort(table,
                        [](long double a, long double b) { return naive::sorts_before(a, b); });
      const Host entries = host_of(dtype, table);
      const Array sorted = to_array(entries);
      const Array x = to_array(values);
      const auto scope = unstorable_if(dtype == bf16);
      batch.expect(std::string(name_of(dtype)), searchsorted(sorted, x),
                   naive::searchsorted(entries, values, false));
      batch.expect("right", searchsorted(sorted, x, "right"),
                   naive::searchsorted(entries, values, true));
    }
  }
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(searchsorted_takes_numbers_mixed_types_and_any_length) {
  const Array bytes = array_of(u8, {1, 2, 2, 200});
  BOOST_TEST(holds(searchsorted(bytes, 2, "right"), i64, {}, {3}));
  BOOST_TEST(holds(searchsorted(bytes, 300), i64, {}, {4}));
  BOOST_TEST(holds(searchsorted(bytes, {-1.0F, 1.5F}), i64, {0, 1}));
  BOOST_TEST(holds(searchsorted(zeros({0}), ones({2})), i64, {0, 0}));
  BOOST_TEST(holds(searchsorted(2 * arange(huge << 8), 2 * huge + 1), i64, {huge + 1}));
}

BOOST_AUTO_TEST_CASE(searches_compare_integers_of_either_sign_exactly) {
  constexpr dim_t base = dim_t{1} << 62;
  const Array close = arange(base, base + 100, u64);
  BOOST_TEST(holds(searchsorted(close, array({base + 25})), i64, {25}));
  BOOST_TEST(holds(searchsorted(array({INT64_MAX}), std::uint64_t{1} << 63), i64, {1}));
  BOOST_TEST(holds(histogram(close, {.bins = array({base, base + 25, base + 60})}), i64, {25, 36}));

  const Array naturals = array_of(u64, {0, 0x1p62L + 1, 0x1p63L - 1, 0x1p63L, UINT64_MAX});
  const Array longs = array_of(i64, {INT64_MIN, -1, 0, base, base + 1, INT64_MAX});
  const Array bytes = array_of(i8, {-128, -1, 0, 127});
  Batch batch;
  for (const auto& [table, keys] : {std::pair{naturals, longs}, std::pair{longs, naturals},
                                    std::pair{naturals, bytes}, std::pair{bytes, naturals}}) {
    for (const bool right : {false, true}) {
      const Host expected = naive::searchsorted(to_host(table), to_host(keys), right);
      const auto scope = unstorable_if(right);
      batch.expect("mixed", searchsorted(table, keys, right ? "right" : "left"), expected);
    }
  }
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
  const Array a = zeros({2, 3});
  CHECK_REJECTS((take(a, {0, 6})), "take", "[-6, 5]", "got 6");
  CHECK_REJECTS(take(a, arange(100'000) % 3 - 4, 1), "take", "got -4");
  CHECK_REJECTS(take(a, ~std::uint64_t{0}), "take", "18446744073709551615");
  CHECK_REJECTS(take(a, huge + 1), "take", "4294967297");
  CHECK_REJECTS(take(a, zeros({1})), "take", "integer", "f32");
  CHECK_REJECTS(take(a, a > 0), "take", "boolean");
  CHECK_REJECTS(take(a, 0, 2), "take", "axis");
  CHECK_REJECTS(take(zeros({0}), 0), "take", "extent of 0");
  CHECK_REJECTS(take(a, zeros(std::vector<dim_t>(16, 1), i32), 0), "take", "16 axes");
  CHECK_REJECTS((take_along_axis(a, zeros({3, 1}, i32))), "take_along_axis", "(2, 3)", "(3, 1)");
  CHECK_REJECTS(take_along_axis(a, {0}), "take_along_axis", "(2, 3)");
  CHECK_REJECTS(nonzero(zeros({})), "nonzero");
  CHECK_REJECTS((compress({0, 0, 1}, a, 0)), "compress", "2", "3");
  CHECK_REJECTS(compress(transpose(a) > 0, a), "compress", "(3, 2)");
  CHECK_REJECTS(searchsorted(a, 1), "searchsorted", "(2, 3)");
  CHECK_REJECTS(searchsorted(a(0), 1, "middle"), "searchsorted", "middle");
}

BOOST_AUTO_TEST_SUITE_END()
