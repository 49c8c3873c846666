// Integer division by a divisor that many elements share, which multiplies by a reciprocal.
#include "test/support/naive/elementwise.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(division)

namespace {

// The neighbours of every power of two and of its negative, and random numbers of every length.
Host divisors_of(DType type) {
  const dim_t width = size_of(type) * 8;
  const Host random = random_bits(type, {8 * width}, 1);
  Host divisors{type};
  for (dim_t bit = 0; bit < width; ++bit) {
    for (const Bits near : {(Bits{1} << bit) - 1, Bits{1} << bit, (Bits{1} << bit) + 1})
      divisors.bits.insert(divisors.bits.end(), {near, -near & all_bits(type)});
  }
  for (dim_t i = 0; i < random.size(); ++i) divisors.bits.push_back(random[i] >> (i % width));
  divisors.shape = {divisors.size(), 1};
  return divisors;
}

// A wrong reciprocal shows first beside the largest multiples of its divisor.
Host dividends_for(const Host& divisors) {
  constexpr dim_t count = 100;
  const Bits all = all_bits(divisors.dtype);
  Host dividends = random_bits(divisors.dtype, {divisors.size(), count}, 2);
  for (dim_t row = 0; row < divisors.size(); ++row) {
    dim_t at = row * count;
    for (const Bits d : {divisors[row], -divisors[row] & all}) {
      for (const Bits limit : {Bits{0}, d, all / 2 + 1, all}) {
        const Bits multiple = limit - limit % std::max<Bits>(d, 1);
        for (const Bits x : {multiple - 1, multiple, multiple + 1, limit}) {
          dividends[at++] = x & all;
          dividends[at++] = -x & all;
        }
      }
    }
  }
  return dividends;
}

}  // namespace

BOOST_AUTO_TEST_CASE(by_a_divisor_for_each_row) {
  for (const DType type : integer_types) {
    BOOST_TEST_INFO_SCOPE(type);
    const Host y = divisors_of(type);
    const Host x = dividends_for(y);
    const Array a = to_array(x);
    const Array b = to_array(y);
    Batch batch;
    batch.expect("floor_divide", floor_divide(a, b), naive::apply("floor_divide", x, y));
    batch.expect("remainder", remainder(a, b), naive::apply("remainder", x, y));
    batch.expect("fmod", fmod(a, b), naive::apply("fmod", x, y));
    BOOST_TEST(batch.check());
  }
}

BOOST_AUTO_TEST_CASE(narrow_integers_by_a_number) {
  for (const DType type : {i8, u8, i16}) {
    const Host divisors = divisors_of(type);
    const Host x = dividends_for(divisors);
    const Array a = to_array(x);
    const Array b = to_array(divisors);
    for (dim_t row = 0; row < divisors.size(); row += type == i16 ? 3 : 1) {
      const auto divisor = b(row, 0).item<int>();
      BOOST_TEST_INFO_SCOPE(type << " by " << divisor);
      const Host own = to_host(a(row));
      const Host y = host_of(type, {1.0L * divisor});
      BOOST_TEST(same_bits(floor_divide(a(row), divisor), naive::apply("floor_divide", own, y)));
      BOOST_TEST(same_bits(remainder(a(row), divisor), naive::apply("remainder", own, y)));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_new_number_compiles_nothing) {
  for (const DType type : {i16, i32, i64}) {
    const Host x = random_bits(type, {100}, 3);
    const Array a = to_array(x);
    eval(floor_divide(a, 5));
    const dim_t before = stats().compilations;
    for (const int divisor : {-32768, -7, -1, 0, 1, 2, 3, 7, 641, 32767}) {
      BOOST_TEST(same_bits(floor_divide(a, divisor),
                           naive::apply("floor_divide", x, host_of(type, {1.0L * divisor}))));
    }
    BOOST_TEST(stats().compilations == before);
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
