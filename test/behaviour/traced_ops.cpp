// Every kind of operation inside traced functions, against the same call untraced.
#include <filesystem>

#include "ingot/exchange.hpp"
#include "test/support/files.hpp"
#include "test/support/test.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

using Arrays = std::vector<Array>;
using In = const Array&;
using Unary = std::function<Array(In)>;

Array drawn(DType dtype, const Shape& shape, std::uint64_t seed, double low = -1, double high = 1) {
  return to_array(uniform_data(dtype, shape, seed, low, high));
}

void check_same(const Arrays& got, const Arrays& expected) {
  BOOST_TEST_REQUIRE(got.size() == expected.size());
  eval(got);
  eval(expected);
  for (std::size_t i = 0; i < got.size(); ++i)
    BOOST_TEST_CONTEXT("result " << i) BOOST_TEST(same_bits(got[i], expected[i]));
}

// One trace must serve the arguments for each seed.
void check_traced(const std::function<Arrays(const Arrays&)>& f,
                  const std::function<Arrays(std::uint64_t)>& arguments) {
  int traces = 0;
  const auto g = compile([&](const Arrays& in) {
    ++traces;
    return f(in);
  });
  for (const std::uint64_t seed : {10U, 20U}) {
    const Arrays in = arguments(seed);
    check_same(g(in), f(in));
  }
  BOOST_TEST(traces == 1);
}

Array traced(const Unary& f, In a) { return eval(compile(f)(a)); }

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "";
}

// A trace that has served good data gives the untraced error for bad data, and then works again.
void check_refuses_later(const Unary& f, In good, In bad) {
  const auto g = compile(f);
  const std::string expected = refusal([&] { f(bad); });
  BOOST_TEST(!expected.empty());
  BOOST_TEST(same_bits(g(good), f(good)));
  BOOST_TEST(refusal([&] { eval(g(bad)); }) == expected);
  BOOST_TEST(same_bits(g(good), f(good)));
}

bool has_kernel(In a, std::string_view word) {
  return std::ranges::any_of(explain(a).kernels, [&](const Plan::Kernel& kernel) {
    return kernel.name.starts_with(word);
  });
}

// Whether Ingot knows that `f` gives integers from `least` to `greatest`.
bool is_proven(const Unary& f, In a, dim_t least, dim_t greatest) {
  const auto counts =
      compile([&](In x) { return bincount(f(x).astype(i64) - least, greatest - least + 1); });
  return !has_kernel(counts.lazy(a), "check");
}

// What to do with integers of any type.
Array random_integers(Dice& dice, In x, int depth) {
  const DType dtype = dice.pick(integer_types);
  const auto operand = [&] { return random_integers(dice, x, depth - 1).astype(dtype); };
  if (depth == 0) {
    return dice.one_in(2) ? x.astype(dtype) : full_like(x, dice.between(-3, 70), i64).astype(dtype);
  }
  const Array a = operand(), b = operand();
  using Binary = Array (*)(const Operand&, const Operand&);
  static constexpr std::array<Binary, 12> binary{
      add,        subtract,    multiply,           ig::remainder,       floor_divide, bitwise_and,
      bitwise_or, bitwise_xor, bitwise_left_shift, bitwise_right_shift, minimum,      maximum};
  switch (dice.below(16)) {
    case 0: return -a;
    case 1: return abs(a);
    case 2: return where(x > 0, a, b);
    case 3: return clip(x.astype(f32) / 3, a.astype(f32), 40.5).astype(dtype);
    default: return dice.pick(binary)(a, b);
  }
}

constexpr const char* for_any_device = "the graph is the same for every device";

}  // namespace

BOOST_AUTO_TEST_SUITE(traced_ops)

BOOST_AUTO_TEST_CASE(indices_read_and_write) {
  const Array table = drawn(f32, {6}, 1);
  check_traced(
      [&](const Arrays& in) -> Arrays {
        const Array &a = in[0], &i = in[1];
        Array flat = a, lines = a;
        put(flat, i, a(0));
        put_along_axis(lines, i, 7, 1);
        return {take(table, i), take(a, i(0), 1), take_along_axis(a, i, 1), take(a, {3, -1}), flat,
                lines};
      },
      [](std::uint64_t seed) {
        return Arrays{drawn(f32, {5, 6}, seed), drawn(i32, {5, 4}, seed + 1, -6, 6)};
      });
}

BOOST_AUTO_TEST_CASE(groups_of_a_known_number) {
  const Array ids = drawn(i32, {300}, 1, 0, 7);
  check_traced(
      [&](const Arrays& in) -> Arrays {
        const Array &a = in[0], &own = in[1];
        return {bincount(own, 7), segment_sum(a, own, 7), segment_sum(own, ids),
                histogram(a, {.bins = 7, .lo = -1, .hi = 0.5})};
      },
      [](std::uint64_t seed) {
        return Arrays{drawn(f32, {300}, seed), drawn(i32, {300}, seed + 1, 0, 7)};
      });
}

BOOST_AUTO_TEST_CASE(many_real_sums) {
  const Array ids = drawn(i64, {60'000}, 1, 0, 30'000);
  check_traced(
      [&](const Arrays& in) { return Arrays{segment_sum(in[0], ids, 30'000)}; },
      [](std::uint64_t seed) { return Arrays{to_array(random_bits(f64, {60'000}, seed))}; });
}

BOOST_AUTO_TEST_CASE(many_real_sums_are_watched_or_read_a_file,
                     *skip_if(on_opencl, "only the CPU rounds sums at once")) {
  const dim_t terms = 1'500'000, groups = 200'000;
  const Array ids = drawn(i32, {terms}, 1, 0, groups);
  const auto f = [&](In a) { return segment_sum(a, ids, groups); };
  const auto g = compile(f);
  const Host values = uniform_data(f32, {terms}, 2);
  const Array expected = f(to_array(values));
  const std::stop_source source;
  BOOST_TEST(same_bits(eval(g.lazy(to_array(values)), {.stop = source.get_token()}), expected));
  BOOST_TEST(same_bits(g(in_file(values)), expected));
  CHECK_THROWS(ResourceError, (eval(g(in_file(values)), {.memory_limit = 5 << 20})), "memory");
}

BOOST_AUTO_TEST_CASE(masks_that_keep_the_shape) {
  const Array fixed = drawn(f32, {12}, 1) > 0;
  check_traced(
      [&](const Arrays& in) -> Arrays {
        const Array& x = in[0];
        Array a = x, b = x, c = x, other = x * 3;
        const Array positive = x > 0;
        a(positive) = 2 * x;
        a(positive) += other(positive);
        b(fixed) = exp(b(fixed));
        place(c, x >= max(x), x(0));
        return {a, b, c, x(fixed)};
      },
      [](std::uint64_t seed) { return Arrays{drawn(f32, {12}, seed)}; });
}

BOOST_AUTO_TEST_CASE(the_other_operations, *skip_if(on_opencl, for_any_device)) {
  const Array sorted = eval(linspace(-1, 1, 9));
  const Array counts = array({2, 0, 1, 3, 1, 1});
  check_traced(
      [&](const Arrays& in) -> Arrays {
        const Array &a = in[0], &b = in[1];
        const Array rising = cumsum(abs(b(0)));
        Array assigned = a;
        assigned({1, 3}, {0, end, 2}) += b(0, 0);
        return {assigned,
                copy(a),
                eval(a + 1),
                a.to(a.device()),
                concat({a, b}, 1),
                stack(unstack(flatten(concat({a, b})))),
                roll(a, {2}, 1),
                pad(a, 2, "reflect"),
                pad(a, 1),
                tile(a, {2, 1}),
                repeat(a, counts, 1),
                compress(counts, a, 1),
                diff(a),
                tril(a),
                searchsorted(sorted, a),
                searchsorted(rising, a, "right"),
                histogram(a, {.bins = sorted, .weights = b}),
                histogram(a, {.bins = rising}),
                histogram(sorted, {.weights = a(0, 0)}),
                histogram_bin_edges(a, {.lo = 0, .hi = 1}),
                bincount(a > 0, 2),
                exact_sum(a, {.axis = 0}),
                segment_sum(transpose(a), counts),
                var(a, {.axis = 1, .correction = 1}),
                argmax(a),
                softmax(a),
                layer_norm(a, {.weight = b(0)}),
                matmul(a, transpose(b)),
                einsum("ij,kj,kl->il", {a, b, a}),
                convolve(a, b(0, {0, 3})),
                cov(a),
                full_like(a, 2)};
      },
      [](std::uint64_t seed) {
        return Arrays{drawn(f32, {5, 6}, seed), drawn(f32, {5, 6}, seed + 1)};
      });
}

BOOST_AUTO_TEST_CASE(bad_indices_throw_as_untraced) {
  const Array table = drawn(f32, {6}, 1);
  const Array good = array({0, 5, 2});
  check_refuses_later([&](In i) { return take(table, i); }, good, array({0, 6, 2}));
  check_refuses_later([&](In i) { return take(table, i); }, good, array({0, -7, 2}));
  check_refuses_later([&](In i) { return bincount(i, 6); }, good, array({0, -1, 2}));
  CHECK_REJECTS(traced([](In i) { return take(zeros({0}), i); }, good), "take", "extent of 0");
  CHECK_REJECTS(traced([&](In i) { return take(table, i); }, table), "expected an integer index");
}

BOOST_AUTO_TEST_CASE(other_bad_data_throws_as_untraced, *skip_if(on_opencl, for_any_device)) {
  const Array table = drawn(f32, {6}, 1);
  const Array good = array({0, 5, 2}), bad = array({0, 6, -1});
  const auto changed = [&](auto change) {
    return [&table, change](In i) {
      Array a = table;
      change(a, i);
      return a;
    };
  };
  check_refuses_later([&](In i) { return take(table, i.astype(u64)); }, good, bad);
  check_refuses_later([&](In i) { return take_along_axis(table, i); }, good, bad);
  check_refuses_later([&](In i) { return segment_sum(table({0, 3}), i, 6); }, good, bad);
  check_refuses_later([&](In i) { return bincount(i < 0, 1); }, good, bad);
  check_refuses_later(changed([](Array& a, In i) { put(a, i, 1); }), good, bad);
  check_refuses_later(changed([](Array& a, In i) { put_along_axis(a, i, 1); }), good, bad);
  check_refuses_later([&](In edges) { return histogram(table, {.bins = edges}); },
                      array({-1, 0, 1}), bad);

  const Array two = array({1, 0, 0, 1, 0, 0}) > 0, three = array({1, 0, 0, 1, 0, 1}) > 0;
  check_refuses_later(changed([](Array& a, In m) { place(a, m, {8, 9}); }), two, three);
  check_refuses_later(changed([](Array& a, In m) { a(m) = array({8, 9}); }), two, three);
  check_refuses_later(changed([](Array& a, In m) { place(a, m, zeros({0})); }), two && false, two);
  CHECK_REJECTS(traced(changed([](Array& a, In m) { place(a, m, zeros({2, 2})); }), two), "place",
                "for each chosen element", "(2, 2)");
}

BOOST_AUTO_TEST_CASE(ranges_are_proven_exactly, *skip_if(on_opencl, for_any_device)) {
  struct Case {
    Unary f;
    dim_t least;
    dim_t greatest;
  };
  const Array table = eval(array({4, -2, 9}) * 2), sorted = array({-5, 0, 5});
  const std::vector<Case> cases{
      {[](In x) { return x.astype(i8); }, -128, 127},
      {[](In x) { return x % 10; }, 0, 9},
      {[](In x) { return (x & 12) | 1; }, 0, 15},
      {[](In x) { return (x.astype(u32) >> 29) ^ 2; }, 0, 7},
      {[](In x) { return ((x & 3) << 2) - (x < 0); }, -1, 12},
      {[](In x) { return floor_divide(x.astype(i8), 100); }, -2, 1},
      {[](In x) { return clip(x, -3, 4) * -(x % 3); }, -8, 6},
      {[](In x) { return minimum(maximum(x, 2), 6); }, 2, 6},
      {[](In x) { return abs(x % 5 - 3); }, 0, 3},
      {[](In x) { return where(x > 0, 7, x & 1); }, 0, 7},
      {[](In x) { return clip(x / 7, 2.5, 8.5).astype(i32); }, 0, 8},
      {[](In x) { return flip(x % 4 + arange(6)); }, 0, 8},
      {[](In x) { return argmax(x, {.axis = 1}); }, 0, 5},
      {[](In x) { return count_nonzero(x, {.axis = 0}) + max(x % 3); }, 0, 52},
      {[&](In x) { return searchsorted(sorted, x) - 1; }, -1, 2},
      {[&](In x) { return take(table, x % 3); }, -4, 18},
      // Bounds that wrap say no more than the type.
      {[](In x) { return (x % 200).astype(u8) + 100; }, 0, 255}};
  const Array data = to_array(special_data(i32, {50, 6}, 1));
  for (const Case& each : cases) {
    BOOST_TEST_CONTEXT("case " << &each - cases.data()) {
      const auto& [f, least, greatest] = each;
      BOOST_TEST(is_proven(f, data, least, greatest));
      BOOST_TEST(!is_proven(f, data, least + 1, greatest));
      BOOST_TEST(!is_proven(f, data, least, greatest - 1));
    }
  }
}

BOOST_AUTO_TEST_CASE(no_proof_leaves_out_a_value, *skip_if(on_opencl, for_any_device)) {
  const Array data = concat({to_array(special_values(i64)), arange(-130, 260)});
  constexpr dim_t wide = dim_t{1} << 20;
  int proven = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const Unary f = [seed](In x) {
      Dice dice(seed);
      // The last term makes even a constant traced.
      return random_integers(dice, x, 2).astype(i64) + (x & 0);
    };
    if (!is_proven(f, data, -wide, wide)) continue;
    ++proven;
    const auto [least, greatest] = std::ranges::minmax(f(data).to_vector<dim_t>());
    BOOST_TEST_CONTEXT("seed " << seed) {
      BOOST_TEST_REQUIRE((least > -wide && greatest < wide));
      BOOST_TEST(!is_proven(f, data, least + 1, wide));
      BOOST_TEST(!is_proven(f, data, -wide, greatest - 1));
    }
  }
  BOOST_TEST(proven > 150);
}

BOOST_AUTO_TEST_CASE(new_numbers_trace_only_where_types_differ) {
  const Array a = array_of(u8, {0, 3, 100, 255});
  const auto f = [](In x, const Operand& n) {
    Array written = x.astype(i32);
    written(0) = n;
    put(written, 2, n);
    return Arrays{
        x < n,   x == n,     clip(x, n, 200 + 0 * x), searchsorted(x, n), x.astype(f32) * n,
        written, ldexp(x, n)};
  };
  int traces = 0;
  const auto g = compile([&](In x, const Operand& n) {
    ++traces;
    return f(x, n);
  });
  for (const int n : {3, 100, 0, -1, -70, 7}) check_same(g(a, n), f(a, n));
  BOOST_TEST(traces == 2);

  const auto capped = compile([](In x, const Operand& n) { return clip(x, 1, n); });
  for (const int n : {50, 300, 4, 1000}) BOOST_TEST(same_bits(capped(a, n), clip(a, 1, n)));
  CHECK_REJECTS(capped(a, -1), "-1 is out of range for u8");

  const auto raised = compile([](In x, const Operand& n) { return pow(x.astype(i64), n); });
  for (const int n : {2, 5}) BOOST_TEST(same_bits(raised(a, n), pow(a.astype(i64), n)));
  CHECK_REJECTS(raised(a, -1), "pow", "at least 0");
}

BOOST_AUTO_TEST_CASE(draws_follow_the_generator) {
  const Array a = drawn(f32, {8}, 1);
  const auto f = [](In x, random::Generator& rng) {
    random::Generator again = rng;
    const Array first = dropout(x, 0.25, rng);
    rng.skip(5);
    return Arrays{first, again.bernoulli(0.25, {8}), rng.normal({3}),
                  take(x, rng.integers(0, 8, {4})), random::Generator(9).uniform({2})};
  };
  int traces = 0;
  const auto g = compile([&](In x, random::Generator& rng) {
    ++traces;
    return f(x, rng);
  });
  for (const std::uint64_t seed : {1UL, ~0UL}) {
    random::Generator inside(seed, seed - 9), outside = inside;
    for (int call = 0; call < 2; ++call) check_same(g(a, inside), f(a, outside));
    BOOST_TEST(inside.offset() == outside.offset());
    BOOST_TEST(!has_kernel(g.lazy(a, inside)[3], "check"));
  }
  BOOST_TEST(traces == 1);

  random::Generator captured(1);
  CHECK_REJECTS(traced([&](In x) { return dropout(x, 0.5, captured); }, a), "as an argument");
  BOOST_TEST(captured.offset() == 0U);
}

BOOST_AUTO_TEST_CASE(a_table_stays_in_a_scans_kernel) {
  std::vector<std::uint32_t> entries(256);
  for (std::uint32_t i = 0; i < 256; ++i) {
    entries[i] = i;
    for (int bit = 0; bit < 8; ++bit)
      entries[i] = (entries[i] >> 1) ^ (entries[i] % 2 * 0xEDB88320);
  }
  const Array table = array(entries);
  const Array digits =
      array(std::vector<std::uint8_t>{'1', '2', '3', '4', '5', '6', '7', '8', '9'});
  const auto step = [&](In crc, In byte) {
    return std::pair{take(table, (crc ^ byte) & 255) ^ (crc >> 8), byte};
  };
  const Array crc = scan(step, full({}, 0xFFFFFFFF, u32), digits).first;
  BOOST_TEST(explain(crc).kernels.size() == 1U);
  // The published check value of CRC-32.
  BOOST_TEST(~crc.item<std::uint32_t>() == 0xCBF43926);
}

BOOST_AUTO_TEST_CASE(a_loops_ranges_follow_by_induction, *skip_if(on_opencl, for_any_device)) {
  // The remainder by 3 of a binary number. The state waits at a digit of 2.
  const Array moves = array({0, 1, 2, 0, 1, 2});
  const auto remainder_of = [&](int start, In digits) {
    const auto step = [&](In state, In digit) {
      return std::pair{where(digit > 1, state, take(moves, 2 * state + minimum(digit, 1))), state};
    };
    return scan(step, full({}, start, i32), digits).first;
  };
  const Array digits = array({1, 0, 2, 1, 1});
  BOOST_TEST(explain(remainder_of(0, digits)).kernels.size() == 1U);
  BOOST_TEST(remainder_of(0, digits).item<int>() == 0b1011 % 3);
  CHECK_REJECTS(eval(remainder_of(3, digits)), "take", "got 7");
  CHECK_REJECTS(eval(remainder_of(0, array({0, -7}))), "take", "got -7");

  // The bounds of `at` would grow for six rounds, and those of `count` for ever.
  const auto walk = [&](int period) {
    const auto step = [&](const Arrays& s) {
      return Arrays{(s[0] + 1) % period, s[1] + 1, s[2] + take(moves, s[0])};
    };
    return while_loop([](const Arrays& s) { return s[1] < 8; }, step, Arrays(3, zeros({}, i32)),
                      99)[2];
  };
  BOOST_TEST(explain(walk(6)).kernels.size() == 1U);
  BOOST_TEST(walk(6).item<int>() == 7);
  CHECK_REJECTS(eval(walk(7)), "take", "got 6");
}

BOOST_AUTO_TEST_CASE(loops_check_indices_at_each_step) {
  const auto follow = [](In next) {
    return while_loop([](In at) { return at != 0; }, [&](In at) { return take(next, at); },
                      full({}, 1, i32), 10);
  };
  BOOST_TEST(follow(array({9, 3, 0, -2})).item<int>() == 0);
  CHECK_REJECTS(eval(follow(array({0, 3, 0, 4}))), "take: expected each index in [-4, 3], got 4");
}

BOOST_AUTO_TEST_CASE(a_sparse_product_in_a_loop, *skip_if(on_opencl, "many_real_sums covers it")) {
  const dim_t n = 25'000;
  const Array rows = eval(floor_divide(arange(3 * n), 3)), columns = drawn(i32, {3 * n}, 1, 0, n);
  const Array values = drawn(f64, {3 * n}, 2);
  const auto times = [&](In x) { return segment_sum(values * take(x, columns), rows, n); };
  const Array start = drawn(f64, {n}, 3);
  const Array looped = while_loop([](In x) { return norm(x) > 0; }, times, start, 3);
  BOOST_TEST(same_bits(looped, times(times(times(start)))));
}

BOOST_AUTO_TEST_CASE(shapes_that_depend_on_the_data_are_refused) {
  const Array a = array({1, 0, 2});
  const auto refuses = [&](const Unary& f, std::string_view operation, std::string_view advice) {
    CHECK_REJECTS(traced(f, a), operation, "given to compile", advice);
  };
  refuses([](In x) { return x(x > 0); }, "a(mask):", "a(mask) = f(a)");
  refuses([](In x) { return nonzero(x)[0]; }, "nonzero:", "where");
  refuses([](In x) { return flatnonzero(x); }, "flatnonzero:", "where");
  refuses([](In x) { return compress(x, x); }, "compress:", "where");
  refuses([](In x) { return compress(x, zeros({2, 2}), 0); }, "compress:", "where");
  refuses([](In x) { return repeat(x, x); }, "repeat:", "capture");
  refuses([](In x) { return bincount(x); }, "bincount:", "number of groups");
  refuses([](In x) { return segment_sum(x, x); }, "segment_sum:", "number of groups");
  refuses([](In x) { return histogram(x, {.lo = 0}); }, "histogram:", ".lo and .hi");
}

BOOST_AUTO_TEST_CASE(reading_is_refused) {
  const Array a = array({1.0F});
  const auto path = std::filesystem::temp_directory_path() / "ingot-no-such-folder" / "a.npy";
  std::vector<float> out(1);
  std::ostringstream text;
  const std::vector<std::pair<std::string_view, std::function<void(In)>>> reads{
      {"item:", [](In x) { x.item<float>(); }},
      {"to_vector:", [](In x) { x.to_vector<float>(); }},
      {"copy_to:", [&](In x) { x.copy_to<float>(out); }},
      {"printing:", [&](In x) { text << x; }},
      {"save_npy:", [&](In x) { save_npy(path, x); }},
      {"save_raw:", [&](In x) { save_raw(path, x); }},
      {"lend:", [](In x) { (void)lend(x); }},
      {"lend_buffer:", [](In x) { (void)lend_buffer(x); }}};
  Array escaped;
  traced([&](In x) { return escaped = x + 1; }, a);
  for (const auto& each : reads) {
    const auto& read = each.second;
    CHECK_REJECTS(traced([&](In x) { return read(x), x; }, a), each.first, "cannot be read");
    CHECK_REJECTS(traced([&](In x) { return read(a), x; }, a), each.first, "cannot be read");
    CHECK_REJECTS(read(escaped), each.first, "has no elements outside");
  }
}

BOOST_AUTO_TEST_CASE(only_captured_arrays_change_device,
                     *skip_unless(on_opencl, "it takes two devices")) {
  const Array a = array({1.0F, 2.0F});
  const Array on_cpu = a.to(Device::cpu());
  CHECK_REJECTS(traced([](In x) { return x.to(Device::cpu()); }, a), "to:", "move the arguments");
  BOOST_TEST(same_bits(traced([&](In x) { return x + on_cpu.to(x.device()); }, a), a + a));

  // The device cannot run this plan, so the CPU does.
  const Host values = uniform_data(f32, {5000}, 1);
  const auto f = [](In x) { return exact_sum(reshape(x, {-1, 2}), {.axis = 1}); };
  const Array sums = compile(f)(in_file(values).to(Device::cpu()));
  BOOST_TEST(same_bits(sums.to(a.device()), f(to_array(values))));
}

BOOST_AUTO_TEST_SUITE_END()
