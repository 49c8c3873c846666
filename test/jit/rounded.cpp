// Division and square root from estimates, against the processor's own instructions.
#include "jit/ir/rounded.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numeric>

#include "jit/ir/arithmetic.hpp"
#include "jit/support/integers.hpp"
#include "test/jit/executors.hpp"
#include "test/jit/scenario.hpp"

namespace ingot::test {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;
using Words = std::vector<std::uint32_t>;

// How many ulp the reciprocal and the root are off.
using Errors = std::array<int, 2>;
constexpr std::array<Errors, 7> some_errors{
    {{0, 0}, {1, -1}, {-3, 4}, {16, 16}, {-16, 16}, {16, -16}, {-16, -16}}};

// Anything but a normal result of a normal operand is nonsense.
Value estimate(Value operand, Value exact, int error_word) {
  const auto is_normal = [](Value x) { return (abs(x) >= 0x1p-126) & (abs(x) <= 0x1.fffffep127); };
  const Value off = to_bits(exact) + exact.builder->argument(Type::i32, error_word);
  return select(is_normal(operand) & is_normal(exact), bitcast(off, Type::f32), 42);
}

// Stores whether each lane is wrong.
ir::Program checker_of(Op op) {
  ir::Builder builder;
  const auto at = [&](int buffer, ir::Storage storage) {
    return ir::Address{buffer, storage, builder.index(0), builder.index(1)};
  };
  const Value a = builder.load(at(0, ir::Storage::f32));
  const Value b = builder.load(at(1, ir::Storage::f32));
  const ir::Estimates estimates{[](Value x) { return estimate(x, 1 / x, 0); },
                                [](Value x) { return estimate(x, sqrt(x), 1); }};
  const Value got = op == Op::div ? rounded_quotient(a, b, estimates) : rounded_root(a, estimates);
  const Value right = op == Op::div ? a / b : sqrt(a);
  const Value differs = (to_bits(got) != to_bits(right)) & ((got == got) | (right == right));
  builder.store(at(2, ir::Storage::u8), from_mask(differs, Type::i32));
  return builder.finish();
}

class Checker {
 public:
  explicit Checker(Op op) {
    const auto& all = executors();
    const auto llvm = std::ranges::find(all, "llvm", &NamedExecutor::name);
    code_ = (llvm != all.end() ? *llvm : all.back()).compile(checker_of(op));
  }

  void check(Words& a, Words& b, std::span<const Errors> all_errors = some_errors) {
    wrong_.resize(a.size());
    const std::array<void*, 3> buffers{a.data(), b.data(), wrong_.data()};
    for (const auto [reciprocal, root] : all_errors) {
      const std::array arguments{static_cast<Bits>(reciprocal), static_cast<Bits>(root)};
      code_->run({arguments.data(), buffers.data(), 1, std::ssize(a)});
      if (const std::size_t i = wrong_.find('\1'); i != std::string::npos) {
        BOOST_FAIL(fmt::format("wrong for {:#x} and {:#x}, with estimates {} and {} ulp off", a[i],
                               b[i], reciprocal, root));
      }
    }
    checked_ += std::ssize(a);
  }

  dim_t checked() const { return checked_; }

 private:
  std::unique_ptr<cpu::Code> code_;
  std::string wrong_;
  dim_t checked_ = 0;
};

constexpr dim_t block = 1 << 14;
constexpr dim_t binade = 1 << 23;

// Every `step`th block of the bit patterns from `first` to `last`.
dim_t check_roots(dim_t first, dim_t last, dim_t step = 1) {
  Checker checker(Op::sqrt);
  Words squares(block);
  for (dim_t start = first; start < last; start += block * step) {
    std::iota(squares.begin(), squares.end(), static_cast<std::uint32_t>(start));
    checker.check(squares, squares);
  }
  return checker.checked();
}

struct Quotients {
  void add(float a, float b, Random& random) {
    const auto signs = static_cast<std::uint32_t>(random());
    tops.push_back(std::bit_cast<std::uint32_t>(a) ^ (signs << 31));
    bottoms.push_back(std::bit_cast<std::uint32_t>(b) ^ (signs & 0x8000'0000));
  }

  // a / b * 2^exponent, where a random share of the power goes to each.
  void add_scaled(Bits a, Bits b, int exponent, Random& random) {
    const int least = std::max(-149, -149 - exponent);
    const int most = std::min(104, 104 - exponent);
    const int share = least + static_cast<int>(random() % as_size(most - least + 1));
    add(std::ldexp(static_cast<float>(a), share + exponent),
        std::ldexp(static_cast<float>(b), share), random);
  }

  Words tops;
  Words bottoms;
};

// Of an odd number, modulo 2^64. Each of Newton's steps doubles the bits that are right.
Bits inverse_of(Bits odd) {
  Bits inverse = odd;
  for (int step = 0; step < 5; ++step) inverse *= 2 - odd * inverse;
  return inverse;
}

// The a for which b * m - a * 2^n = miss, with some m below 2^n. So a / b is as near to m / 2^n as
// a quotient can be, and an odd m of 25 bits is a midpoint of two f32.
Bits dividend_near(Bits b, int n, std::int64_t miss) {
  const Bits m = static_cast<Bits>(miss) * inverse_of(b) & ((Bits{1} << n) - 1);
  return (b * m - static_cast<Bits>(miss)) >> n;
}

Quotients hard_quotients(Bits first_divisor, Random& random) {
  Quotients all;
  for (Bits b = first_divisor | 1; b < first_divisor + block; b += 2) {
    for (const int miss : {-3, -2, -1, 1, 2, 3}) {
      const Bits near_half = dividend_near(b, 25, miss);
      all.add(static_cast<float>(near_half), static_cast<float>(b), random);
      all.add_scaled(near_half, b, static_cast<int>(random() % 262) - 131, random);
      // Past 1, the midpoints have one bit less after the point.
      all.add(static_cast<float>(dividend_near(b, 24, miss) + b), static_cast<float>(b), random);
      // The midpoints of subnormals are the odd multiples of 2^-150.
      const int n = 1 + static_cast<int>(random() % 24);
      all.add_scaled(dividend_near(b, n, miss), b, n - 150, random);
    }
    const Bits small = 1 + random() % 4095;
    all.add_scaled(small * (random() % 4096), small, -150, random);  // ties
    // Around the largest number, the least normal one, and half the least of all.
    for (const int exponent : {128, -126, -150})
      all.add_scaled(std::min(b + random() % 5 - 2, Bits{1} << 24), b, exponent, random);
  }
  return all;
}

// With every `step`th block of the odd 24-bit divisors, counted from the last.
dim_t check_hard_quotients(dim_t step) {
  Checker checker(Op::div);
  Random random(1);
  for (dim_t first = 2 * binade - block; first >= binade; first -= block * step) {
    Quotients all = hard_quotients(static_cast<Bits>(first), random);
    checker.check(all.tops, all.bottoms);
  }
  return checker.checked();
}

dim_t check_random_quotients(dim_t count) {
  Checker checker(Op::div);
  Random random(2);
  Words a(block);
  Words b(block);
  for (std::size_t round = 0; checker.checked() < count; ++round) {
    for (std::size_t i = 0; i < a.size(); ++i) {
      const Bits bits = random();
      a[i] = static_cast<std::uint32_t>(bits);
      b[i] = static_cast<std::uint32_t>(bits >> 32);
    }
    checker.check(a, b, std::span(some_errors).subspan(round % some_errors.size(), 1));
  }
  return checker.checked();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(rounded)

BOOST_AUTO_TEST_CASE(special_values_in_every_pair) {
  std::vector<Bits> values = special_values(Type::f32);
  for (std::uint32_t field = 0; field < 512; ++field)
    values.insert(values.end(), {field << 23, (field << 23) - 1});
  for (int bit = 0; bit < 23; ++bit) values.push_back(Bits{1} << bit);
  Words a;
  Words b;
  for (const Bits top : values) {
    a.insert(a.end(), values.size(), static_cast<std::uint32_t>(top));
    b.insert(b.end(), values.begin(), values.end());
  }
  Checker quotients(Op::div);
  quotients.check(a, b);
  Checker(Op::sqrt).check(b, b);
  BOOST_TEST(quotients.checked() > 1'000'000);
}

BOOST_AUTO_TEST_CASE(roots_of_every_significand_and_subnormal) {
  BOOST_TEST(check_roots(0, binade) == binade);
  BOOST_TEST(check_roots(127 * binade, 129 * binade) == 2 * binade);
  BOOST_TEST(check_roots(0, dim_t{1} << 32, 509) > binade);
}

BOOST_AUTO_TEST_CASE(hard_and_random_quotients) {
  BOOST_TEST(check_hard_quotients(32) > 3'000'000);
  BOOST_TEST(check_random_quotients(binade) == binade);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(every_root_and_every_hard_divisor, *boost::unit_test::disabled()) {
  BOOST_TEST(check_roots(0, dim_t{1} << 32) == dim_t{1} << 32);
  BOOST_TEST(check_hard_quotients(1) == 14 * binade);
  BOOST_TEST(check_random_quotients(dim_t{1} << 31) == dim_t{1} << 31);
}

}  // namespace ingot::test
