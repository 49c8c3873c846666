// Complex numbers as elements: their types, scalars, casts and exact arithmetic, and all that only
// moves them, which must treat each part as it treats a real array.
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

using namespace std::complex_literals;
using C64 = std::complex<float>;
using C128 = std::complex<double>;
using Move = std::function<Array(const Array&)>;

// One complex type, with operands whose parts are known.
struct Sample {
  Sample(DType dtype, const Shape& shape, std::uint64_t seed, bool is_special = true)
      : re(to_array(is_special ? special_data(real_type(dtype), shape, seed)
                               : uniform_data(real_type(dtype), shape, seed))),
        im(to_array(is_special ? random_bits(real_type(dtype), shape, seed + 100)
                               : uniform_data(real_type(dtype), shape, seed + 100))),
        z(to_array(from_parts(to_host(re), to_host(im)))) {}

  Array re;
  Array im;
  Array z;
};

// The parts are joined on the host, so that no complex operation checks itself.
Verdict has_parts(const Array& z, const Array& re, const Array& im) {
  return same_bits(z, from_parts(to_host(re), to_host(im)));
}

// An OpenCL device also runs it with the kernels that a GPU would get.
void each_type(const std::function<void(DType)>& check) {
  for (const DType dtype : {c64, c128}) check(dtype);
  if (default_device().is_cpu()) return;
  const ScopedDeviceLimits as_on_gpu({.cpu_tuning = false});
  for (const DType dtype : {c64, c128}) check(dtype);
}

void check_moves(const Shape& shape, std::initializer_list<std::pair<const char*, Move>> moves) {
  each_type([&](DType dtype) {
    const auto [re, im, z] = Sample(dtype, shape, 1);
    for (const auto& [name, move] : moves)
      BOOST_TEST(has_parts(move(z), move(re), move(im)), name << " of " << dtype);
  });
}

Array assigned(Array a, const std::function<void(Array&)>& write) {
  write(a);
  return a;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(complex_elements)

BOOST_AUTO_TEST_CASE(types_promote_as_in_numpy) {
  for (const DType small : {boolean, i8, i16, u8, u16, f16, bf16, f32, c64})
    BOOST_TEST(result_type(small, c64) == c64);
  for (const DType large : {i32, i64, u32, u64, f64, c128}) {
    BOOST_TEST(result_type(large, c64) == c128);
    BOOST_TEST(result_type(c128, large) == c128);
  }
  BOOST_TEST(result_type(i64, u64) == f64);
  BOOST_TEST(concat({ones({1}, i8), ones({1}, u16), ones({1}, c64)}).dtype() == c64);
}

BOOST_AUTO_TEST_CASE(numbers_are_weak) {
  BOOST_TEST((ones({2}, f32) * 1.0i).dtype() == c64);
  BOOST_TEST((ones({2}, f16) + 1.0i).dtype() == c64);
  BOOST_TEST((ones({2}, f64) * 1.0if).dtype() == c128);
  BOOST_TEST((ones({2}, i8) * 1.0if).dtype() == c128);
  BOOST_TEST((ones({2}, c64) * 0.1 + 1.0i - 3).dtype() == c64);
  BOOST_TEST(add(1.0if, 2).item<C64>() == C64(2, 1));
  BOOST_TEST(add(1.0if, 0.1).item<C128>() == C128(0.1, 1));
  BOOST_TEST((ones({}, f32) * C128(0.1, -0.2)).item<C64>() == C64(0.1F, -0.2F));
  BOOST_TEST(full({}, C128(0.1, 3)).item<C128>() == C128(0.1, 3));
  BOOST_TEST(holds(where(1.0i, ones({1}), 2), f32, {1}));
  BOOST_TEST(holds(where(C64(-0.0F, 0), ones({1}), 2), f32, {2}));
}

BOOST_AUTO_TEST_CASE(parts_keep_their_bits) {
  for (const DType dtype : {c64, c128}) {
    const auto [re, im, z] = Sample(dtype, {203}, 2);
    BOOST_TEST(has_parts(complex(re, im), re, im));
    BOOST_TEST(same_bits(real(z), re));
    BOOST_TEST(same_bits(imag(z), im));
    BOOST_TEST(has_parts(conj(z), re, -im));
    BOOST_TEST(has_parts(-z, -re, -im));
    BOOST_TEST(same_bits(angle(z), atan2(im, re)));
    BOOST_TEST(same_bits(real(re), re));
    BOOST_TEST(same_bits(conj(re), re));
    BOOST_TEST(same_bits(imag(re), zeros_like(re)));
  }
  BOOST_TEST(complex(ones({1}, f16), 2).item<C64>() == C64(1, 2));
  BOOST_TEST(complex(ones({1}, i8), 2).dtype() == c128);
  const Array bits = bitcast(array({C64(1, -2)}), u64);
  BOOST_TEST(bits.item<std::uint64_t>() == 0xC0000000'3F800000U);
  BOOST_TEST(bitcast(bits, c64).item<C64>() == C64(1, -2));
}

BOOST_AUTO_TEST_CASE(arithmetic_rounds_each_real_step) {
  for (const DType dtype : {c64, c128}) {
    for (const bool is_special : {false, true}) {
      const auto [a, b, z] = Sample(dtype, {331}, 3, is_special);
      const auto [c, d, w] = Sample(dtype, {331}, 4, is_special);
      const Array zero = zeros_like(a);
      BOOST_TEST(has_parts(z + w, a + c, b + d));
      BOOST_TEST(has_parts(c - z, c - a, zero - b));
      BOOST_TEST(has_parts(z * w, a * c - b * d, a * d + b * c));
      BOOST_TEST(has_parts(z * c, a * c - b * zero, a * zero + b * c));
      BOOST_TEST(has_parts(square(z), a * a - b * b, a * b + b * a));
      const Array mixed = complex(a, where(c > 0, b, d));
      BOOST_TEST(same_bits(z == mixed, a == a && b == where(c > 0, b, d)));
      BOOST_TEST(same_bits(z != mixed, !(z == mixed)));
    }
  }
}

BOOST_AUTO_TEST_CASE(casts_round_each_part) {
  const auto [re, im, z] = Sample(c128, {77}, 5);
  BOOST_TEST(has_parts(z.astype(c64), re.astype(f32), im.astype(f32)));
  BOOST_TEST(has_parts(re.astype(c64), re.astype(f32), zeros({77})));
  BOOST_TEST(same_bits(complex(re, flip(re)).astype(boolean), re != 0 || flip(re) != 0));
  BOOST_TEST(array({7}).item<C128>() == C128(7, 0));
  BOOST_TEST(array({C128(0.1, 0.2)}).item<C64>() == C64(0.1F, 0.2F));
  BOOST_TEST(
      (array({C64(1, 2), C64(3, 4)}).to_vector<C128>() == std::vector<C128>{{1, 2}, {3, 4}}));
}

BOOST_AUTO_TEST_CASE(no_imaginary_part_is_dropped) {
  const Array z = ones({3}, c64);
  Array x = zeros({3});
  CHECK_REJECTS(z.astype(f32), "c64", "f32", "real", "abs");
  CHECK_REJECTS(z.astype(i32), "real", "abs");
  CHECK_REJECTS(z(0).item<double>(), "item", "real", "abs");
  CHECK_REJECTS(z.to_vector<float>(), "to_vector", "real", "abs");
  CHECK_REJECTS(full({2}, 1.0i, f64), "full", "real", "abs");
  CHECK_REJECTS(x(ellipsis) = z, "assignment", "real", "abs");
  CHECK_REJECTS(x(x == 0) = 1.0i, "real", "abs");
  CHECK_REJECTS(x *= 1.0i, "c64", "f32");
  CHECK_REJECTS(complex(z, 1), "complex", "real parts");
  CHECK_REJECTS(z < 1, "less", "complex");
  CHECK_REJECTS(x >= 1.0i, "greater_equal", "complex");
  CHECK_REJECTS(floor(z), "floor", "complex");
  const auto turn = [](const Array& s, const Array& y) { return std::pair{s * y, s}; };
  CHECK_REJECTS(scan(turn, ones({}), z), "from f32 to c64", "real or abs");
  BOOST_TEST(holds(x, f32, {0, 0, 0}));
}

BOOST_AUTO_TEST_CASE(views) {
  check_moves({70, 301},
              {{"transpose", [](const Array& a) { return transpose(a); }},
               {"steps", [](const Array& a) { return a({1, end, 2}, {{}, {}, -1}); }},
               {"columns", [](const Array& a) { return a({}, {2, end, 3}); }},
               {"reshape", [](const Array& a) { return reshape(transpose(a), {-1, 35}); }},
               {"broadcast", [](const Array& a) { return broadcast_to(a(3, 5), {9}); }},
               {"element", [](const Array& a) { return a(69, 300); }}});
}

BOOST_AUTO_TEST_CASE(assembling_and_assignment) {
  const auto shift = [](Array& a) { a({}, {1, end}) = a({}, {0, -1}); };
  const auto clear = [](Array& a) { a({0, end, 2}, 3) = 0; };
  check_moves({9, 41}, {{"roll", [](const Array& a) { return roll(a, 3, 1); }},
                        {"concat", [](const Array& a) { return concat({a, a({0, 2})}); }},
                        {"pad", [](const Array& a) { return pad(a, 2); }},
                        {"triu", [](const Array& a) { return triu(a); }},
                        {"shift", [&](const Array& a) { return assigned(a, shift); }},
                        {"clear", [&](const Array& a) { return assigned(a, clear); }}});
}

BOOST_AUTO_TEST_CASE(gathers_scatters_and_masks) {
  const Array at = arange(3000) * 7919 % 5000, mask = arange(5001) * 31 % 7 < 3;
  const auto scatter = [&](Array& a) { a(at % 2000, ellipsis) = a({0, 3000}); };
  const auto fill = [&](Array& a) { a(mask) = flip(a); };
  check_moves({5001}, {{"take", [&](const Array& a) { return take(a, at); }},
                       {"put", [&](const Array& a) { return assigned(a, scatter); }},
                       {"mask", [&](const Array& a) { return a(mask); }},
                       {"fused mask", [&](const Array& a) { return flip(a)(mask); }},
                       {"where", [&](const Array& a) { return assigned(a, fill); }}});
}

BOOST_AUTO_TEST_CASE(borrowed_memory_is_aligned_to_a_part) {
  struct alignas(16) {
    float before = 0;
    std::array<C64, 40> values;
  } memory;
  for (float next = 0; C64 & value : memory.values) {
    value = {next, 0.5F - next};
    ++next;
  }
  const Array z = borrow(std::span(memory.values));
  BOOST_TEST(std::ranges::equal((z + 0).to_vector<C64>(), memory.values));
  BOOST_TEST(z(arange(40) == 39).item<C64>() == memory.values[39]);
}

BOOST_AUTO_TEST_CASE(loops_give_the_bits_of_plain_ones) {
  each_type([](DType dtype) {
    for (const dim_t lines : {1, 37}) {
      const Array xs = Sample(dtype, {lines, 12}, 6, false).z;
      const auto filter = [](const Array& before, const Array& x) {
        const Array now = x + C128(0.5, -0.25) * before;
        return std::pair{now, now};
      };
      const auto [last, ys] = scan(filter, zeros({}, dtype), xs, {.axis = -1});
      std::vector<Array> steps{zeros({lines}, dtype)};
      for (dim_t i = 0; i < 12; ++i) steps.push_back(eval(filter(steps.back(), xs({}, i)).first));
      steps.erase(steps.begin());
      const Array expected = stack(steps, -1);
      BOOST_TEST(has_parts(ys, real(expected), imag(expected)));
      BOOST_TEST(has_parts(last, real(steps.back()), imag(steps.back())));
    }
    // One long line, whose costly feeds are computed beforehand.
    const Array waves = exp(Sample(dtype, {1200}, 8, false).z);
    const auto echo = [](const Array& before, const Array& x) { return std::pair{x, before}; };
    const Array delayed = scan(echo, zeros({}, dtype), waves).second;
    BOOST_TEST(same_bits(delayed({1, end}), waves({0, -1})));
    const Array c = Sample(dtype, {150}, 7).z;
    const auto is_small = [](const Array& z) { return real(z * conj(z)) <= 4; };
    const auto step = [&](const Array& z) { return z * z + c; };
    Array plain = flip(c);
    for (int i = 0; i < 9; ++i) plain = eval(where(is_small(plain), step(plain), plain));
    BOOST_TEST(has_parts(while_loop(is_small, step, flip(c), 9), real(plain), imag(plain)));
  });
}

BOOST_AUTO_TEST_CASE(a_replayed_loop_may_have_no_limit) {
  const auto is_small = [](const Array& z) { return sum(abs(z)) < 10; };
  const auto step = [](const Array& z) { return flip(z) * 2i; };
  const Array z = while_loop(is_small, step, array({C128(1, 0), C128(0, 2)}),
                             std::numeric_limits<dim_t>::max());
  BOOST_TEST((z.to_vector<C128>() == std::vector<C128>{{-4, 0}, {0, -8}}));
}

BOOST_AUTO_TEST_CASE(a_compiled_function_takes_complex_numbers) {
  int traces = 0;
  const auto by_operand = compile([&](const Array& z, const Operand& w) {
    ++traces;
    return z * w;
  });
  const auto by_value = compile([](const Array& z, C128 w) { return z * std::conj(w); });
  const auto derived = compile([](const Array& z, auto w, auto dt) { return z * (w * dt + 1.0i); });
  const Array z = array({C64(1, 2)});
  for (const C128 w : {C128(2, 1), C128(2, -3), C128(0.5, -3)}) {
    BOOST_TEST(by_operand(z, w).item<C128>() == C128(1, 2) * w);
    BOOST_TEST(by_value(z, w).item<C128>() == C128(1, 2) * std::conj(w));
    BOOST_TEST(derived(z, w, 0.5).item<C128>() == C128(1, 2) * (w * 0.5 + 1.0i));
  }
  BOOST_TEST(traces == 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
