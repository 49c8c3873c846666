// The exact element-wise functions and casts in every type, compared bit for bit.
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(exact_functions)

namespace {

/// The special values, then random bit patterns, then ordinary numbers.
Host hard_values(DType type, std::uint64_t seed) {
  Host values = special_values(type);
  for (const Host& more :
       {random_bits(type, {31}, seed), uniform_data(type, {22}, seed, -50, 50)}) {
    values.bits.insert(values.bits.end(), more.bits.begin(), more.bits.end());
  }
  return naive::reshape(values, {values.size()});
}

Host as_column(const Host& a) { return naive::reshape(a, {a.size(), 1}); }

Host every_pattern(DType type) {
  Host values{type, {1 << 16}, std::vector<Bits>(1 << 16)};
  std::iota(values.bits.begin(), values.bits.end(), 0);
  return values;
}

void expect_unary_functions(Batch& batch, const Host& x) {
  const Array a = to_array(x);
  for (const naive::Unary& unary : naive::unary_functions()) {
    if (auto expected = unary.model(x))
      batch.expect(std::string(unary.name), unary.function(a), *expected);
  }
}

Verdict binary_functions_agree(DType left, DType right) {
  const Host x = as_column(hard_values(left, 1));
  const Host y = hard_values(right, 2);
  const Array a = to_array(x);
  const Array b = to_array(y);
  Batch batch;
  for (const naive::Binary& binary : naive::binary_functions()) {
    if (auto expected = binary.model(x, y)) {
      batch.expect(fmt::format("{}({}, {})", binary.name, name_of(left), name_of(right)),
                   binary.function(a, b), *expected);
    }
  }
  batch.expect("where", where(a, a, b), naive::where(x, x, y));
  return batch.check();
}

/// Values at and beside the ties of every narrower floating type and the ends of integer types.
Host rounding_edges(DType type) {
  Host values = hard_values(type, 3);
  for (const int exponent : {-150, -149, -134, -133, -127, -25, -24, -15, 0,  7,  8,  11,
                             15,   16,   24,   31,   32,   40,  53,  62,  63, 64, 127}) {
    for (const long double fraction :
         {0.0L, 0x1p-8L, 0x3p-8L, 0x1p-11L, 0x3p-11L, 0x1p-24L, 0x3p-24L, 0x1p-53L, 1 - 0x1p-8L,
          1 - 0x1p-11L, 1 - 0x1p-24L}) {
      for (const int sign : {1, -1}) {
        const Bits edge = encode(type, sign * std::ldexp(1 + fraction, exponent));
        for (const Bits bits : {edge - 1, edge, edge + 1})
          values.bits.push_back(bits & all_bits(type));
      }
    }
  }
  return naive::reshape(values, {values.size()});
}

}  // namespace

BOOST_AUTO_TEST_CASE(one_operand_and_casts) {
  for (const DType type : real_types) {
    BOOST_TEST_INFO_SCOPE("from " << type);
    const Host x = size_of(type) == 2 ? every_pattern(type) : rounding_edges(type);
    const Array a = to_array(x);
    Batch batch;
    expect_unary_functions(batch, x);
    for (const DType to : real_types) {
      batch.expect("astype", a.astype(to), naive::astype(x, to));
      if (size_of(to) == size_of(type) && to != boolean && type != boolean) {
        batch.expect("bitcast", bitcast(a, to), {to, x.shape, x.bits});
      }
    }
    BOOST_TEST(batch.check());
  }
}

BOOST_AUTO_TEST_CASE(two_operands_of_one_type) {
  for (const DType type : real_types) BOOST_TEST(binary_functions_agree(type, type));
}

BOOST_AUTO_TEST_CASE(two_operands_of_different_types) {
  const std::vector<std::pair<DType, DType>> pairs{{i64, u64},  {u64, i8},  {i32, u32},    {u8, i8},
                                                   {f16, bf16}, {i64, f32}, {boolean, f16}};
  for (const auto& [left, right] : pairs) BOOST_TEST(binary_functions_agree(left, right));
}

BOOST_AUTO_TEST_CASE(operators_are_their_functions) {
  const Host x = as_column(special_values(i16));
  const Host y = special_values(i16);
  const Array a = to_array(x);
  const Array b = to_array(y);
  const std::vector<std::pair<std::string, Array>> binary{{"add", a + b},
                                                          {"subtract", a - b},
                                                          {"multiply", a * b},
                                                          {"divide", a / b},
                                                          {"remainder", a % b},
                                                          {"bitwise_and", a & b},
                                                          {"bitwise_or", a | b},
                                                          {"bitwise_xor", a ^ b},
                                                          {"bitwise_left_shift", a << b},
                                                          {"bitwise_right_shift", a >> b},
                                                          {"logical_and", a && b},
                                                          {"logical_or", a || b},
                                                          {"equal", a == b},
                                                          {"not_equal", a != b},
                                                          {"less", a < b},
                                                          {"less_equal", a <= b},
                                                          {"greater", a > b},
                                                          {"greater_equal", a >= b}};
  const std::vector<std::pair<std::string, Array>> unary{
      {"positive", +b}, {"negative", -b}, {"bitwise_invert", ~b}, {"logical_not", !b}};
  Batch batch;
  for (const auto& [name, got] : binary) batch.expect(name, got, naive::apply(name, x, y));
  for (const auto& [name, got] : unary) batch.expect(name, got, naive::apply(name, y));
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(a_ceiling_beyond_the_type_still_binds_a_wider_floor) {
  const Array bytes = array({1, 2}).astype(i8);
  BOOST_TEST(holds(clip(bytes, array({0.0F, 5000.0F}), 1000), f32, {1, 1000}));
  BOOST_TEST(holds(clip(bytes, array({0, 5000}).astype(i64), 1000), i64, {1, 1000}));
  BOOST_TEST(holds(clip(bytes, 2, 1000), i8, {2, 2}));
}

BOOST_AUTO_TEST_CASE(fma_rounds_once_and_clip_propagates_nan) {
  for (const DType type : floating_types) {
    const Host z = special_values(type);
    const Host y = as_column(z);
    const Host x = naive::reshape(z, {z.size(), 1, 1});
    Batch batch;
    batch.expect("fma", fma(to_array(x), to_array(y), to_array(z)), naive::fma(x, y, z));
    batch.expect("clip", clip(to_array(x), to_array(y), to_array(z)),
                 naive::apply("minimum", naive::apply("maximum", x, y), z));
    // Some of these products are ties in f16 and bf16, which only the tiny addend breaks.
    const Host p = uniform_data(type, {40, 1, 1}, 1, 1, 200);
    const Host q = naive::astype(uniform_data(i8, {40, 1}, 2, -9, 9), type);
    batch.expect("fma of ties", fma(to_array(p), to_array(q), to_array(z)), naive::fma(p, q, z));
    BOOST_TEST(batch.check());
  }
}

BOOST_AUTO_TEST_CASE(ldexp_rounds_once_at_any_exponent) {
  Host powers = host_of(i64, {INT64_MIN, INT32_MIN, -0x1p32, 0x1p32, INT32_MAX, INT64_MAX});
  for (dim_t n = -2150; n <= 2150; n += std::abs(n) < 300 ? 1 : 7)
    powers.bits.push_back(static_cast<Bits>(n));
  powers.shape = {powers.size()};
  for (const DType type : floating_types) {
    const Host x = as_column(hard_values(type, 4));
    BOOST_TEST(same_bits(ldexp(to_array(x), to_array(powers)), naive::ldexp(x, powers)));
  }
  BOOST_TEST(holds(ldexp(array({1.F, 0.F}), UINT64_MAX), f32, {infinity, 0}));
  BOOST_TEST(holds(ldexp(array_of(f16, {0x1p-24}), 39), f16, {32768}));
  CHECK_REJECTS(ldexp(ones({1}), ones({1})), "ldexp", "f32");
}

BOOST_AUTO_TEST_CASE(frexp_splits_exactly) {
  for (const DType type : floating_types) {
    const Host x = size_of(type) == 2 ? every_pattern(type) : rounding_edges(type);
    std::vector<long double> mantissas;
    std::vector<long double> exponents;
    for (dim_t i = 0; i < x.size(); ++i) {
      int exponent = 0;
      mantissas.push_back(std::frexp(x.value(i), &exponent));
      exponents.push_back(std::isfinite(x.value(i)) ? exponent : 0);
    }
    const auto [mantissa, exponent] = frexp(to_array(x));
    Batch batch;
    batch.expect("mantissa", mantissa, host_of(type, mantissas));
    batch.expect("exponent", exponent, host_of(i32, exponents));
    BOOST_TEST(batch.check());
  }
}

BOOST_AUTO_TEST_CASE(only_moved_nans_keep_their_payload) {
  for (const DType type : floating_types) {
    const Bits canonical = encode(type, not_a_number);
    const Bits signalling = sign_bit(type) | (encode(type, infinity) + 1);
    const Array nan = to_array({type, {1}, {signalling}});
    const Array one = array_of(type, {1});
    const Array invalid = one * 0 * infinity;
    const DType other = type == f32 ? f64 : f32;
    Batch batch;
    const auto expect = [&](const char* label, const Array& got, Bits bits) {
      batch.expect(label, got, {got.dtype(), {1}, {bits}});
    };
    expect("selected", where(one > 0, nan, one + 1), signalling);
    expect("negated twice", -(-nan), signalling);
    expect("given a sign", copysign(abs(nan), -one), signalling);
    expect("times one", nan * 1, canonical);
    expect("divided by one", nan / one, canonical);
    expect("minus zero", nan - 0, canonical);
    expect("widened and narrowed", nan.astype(other).astype(type), canonical);
    expect("computed and selected", where(one > 0, nan + one, nan), canonical);
    expect("computed and negated", -invalid, canonical | sign_bit(type));
    expect("sign of a computed one", signbit(invalid), 0);
    expect("sign taken from a computed one", copysign(one, sqrt(-one)), encode(type, 1));
    const DType integer = size_of(type) == 2 ? u16 : size_of(type) == 4 ? u32 : u64;
    expect("bits of a computed one", bitcast(invalid, integer), canonical);
    BOOST_TEST(batch.check());
  }
}

BOOST_AUTO_TEST_CASE(known_integer_results) {
  const Array a = array({7, -7, INT32_MIN, -7});
  const Array b = array({0, 0, -1, 2});
  BOOST_TEST(holds(floor_divide(a, b), i32, {0, 0, INT32_MIN, -4}));
  BOOST_TEST(holds(a % b, i32, {0, 0, 0, 1}));
  for (const dim_t length : {1, 5, 10, 20}) {
    const Array one = eval(ones({length}, i32));
    BOOST_TEST(same_bits(one << 32, zeros({length}, i32)));
    BOOST_TEST(same_bits((one * 8) >> 32, zeros({length}, i32)));
    BOOST_TEST(same_bits((one * -8) >> 40, full({length}, -1, i32)));
  }
  BOOST_TEST(holds(array_of(f32, {not_a_number, infinity, -infinity, 3e9, -1.9}).astype(i32), i32,
                   {0, INT32_MAX, INT32_MIN, INT32_MAX, -1}));
  // A narrow integer wraps after every operation, fused or not.
  BOOST_TEST(holds(floor_divide(array_of(u8, {200}) + 100, 2), u8, {22}));
  BOOST_TEST(holds(abs(array_of(i8, {-128})) < 0, boolean, {1}));
}

BOOST_AUTO_TEST_CASE(no_inexact_rewrite_is_made) {
  const Array zero = array({-0.F, 0.F});
  BOOST_TEST(holds(1 / (zero + 0.0), f32, {infinity, infinity}));
  BOOST_TEST(holds(0 - zero, f32, {0, 0}));
  BOOST_TEST(holds(minimum(zero, flip(zero)), f32, {-0.0, -0.0}));
  const Array wild = array_of(f32, {not_a_number, infinity});
  BOOST_TEST(holds(wild * zeros({2}), f32, {not_a_number, not_a_number}));
  BOOST_TEST(holds(wild * 0, f32, {not_a_number, not_a_number}));
  BOOST_TEST(holds(wild - wild, f32, {not_a_number, not_a_number}));
  BOOST_TEST(holds(sqrt(square(array({3e38F}))), f32, {infinity}));
  BOOST_TEST(
      holds(array({2396747.F}) * array({7.F}) - array({2396747.F}) * array({7.F}), f32, {0}));
  BOOST_TEST(holds(array({5.F}) / 3, f32, {5.F / 3}));
  BOOST_TEST(holds(array({0.1875F}) * 0x1p-124, f32, {8.816208e-39}));
  BOOST_TEST(holds(array({2049.F}).astype(f16).astype(f32), f32, {2048}));
  BOOST_TEST(holds((array_of(bf16, {256}) + 1) - 256, bf16, {0}));
  BOOST_TEST(holds(eval(array_of(bf16, {256}) + 1) - 256, bf16, {0}));
}

BOOST_AUTO_TEST_CASE(known_neighbours_and_mantissas) {
  BOOST_TEST(holds(nextafter(array_of(f16, {1}), 2), f16, {1.0009765625}));
  BOOST_TEST(holds(nextafter(array_of(bf16, {1}), 2), bf16, {1.0078125}));
  BOOST_TEST(holds(nextafter(array_of(f32, {0, infinity}), array({-1.F, 0.F})), f32,
                   {-0x1p-149, std::numeric_limits<float>::max()}));
  for (const DType type : floating_types) {
    const int least = size_of(type) == 2 ? -24 : -149;
    const auto [mantissa, exponent] =
        frexp(array_of(type, {8, -0.0, infinity, std::ldexp(1.0, least)}));
    Batch batch;
    batch.expect("mantissa", mantissa, host_of(type, {0.5, -0.0, infinity, 0.5}));
    batch.expect("exponent", exponent, host_of(i32, {4, 0, 0, least + 1.0L}));
    BOOST_TEST(batch.check());
  }
}

BOOST_AUTO_TEST_CASE(a_quantised_width_gives_the_same_integers_as_plain_cpp) {
  constexpr dim_t count = 2'000'000;
  const std::vector<float> centres =
      to_array(uniform_data(f32, {count}, 1, 0, 10)).to_vector<float>();
  const std::vector<float> squares =
      to_array(uniform_data(f32, {count}, 2, 700, 9000)).to_vector<float>();
  std::vector<int> expected(centres.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const float width = std::sqrt(std::fma(squares[i], 1 / 7.F, -centres[i] * centres[i]));
    expected[i] = static_cast<int>(std::floor(32 * width + 0.5F));
  }
  const Array centre = array(centres);
  const Array width = sqrt(fma(array(squares), 1 / full({}, 7), -centre * centre));
  BOOST_TEST(floor(32 * width + 0.5).to_vector<int>() == expected);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
