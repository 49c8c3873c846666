// The type of every result, which follows NumPy 2.
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(promotion)

BOOST_AUTO_TEST_CASE(arrays_promote_by_numpy_s_table) {
  for (const DType a : real_types) {
    for (const DType b : real_types) {
      BOOST_TEST_INFO(a << " with " << b);
      BOOST_TEST(result_type(a, b) == naive::result_type(a, b));
      // An array of rank 0 is as strong as any other.
      BOOST_TEST(where(true, ones({2}, a), ones({}, b)).dtype() == naive::result_type(a, b));
    }
  }
}

BOOST_AUTO_TEST_CASE(three_arrays_promote_at_once_in_any_order) {
  BOOST_TEST(concat({ones({1}, i8), ones({1}, u16), ones({1}, f32)}).dtype() == f32);
  for (const DType a : real_types) {
    for (const DType b : real_types) {
      for (const DType c : real_types) {
        BOOST_TEST_INFO_SCOPE(a << ", " << b << " and " << c);
        const DType type = naive::result_type({a, b, c});
        const Array x = ones({1}, a);
        const Array y = ones({1}, b);
        const Array z = ones({1}, c);
        for (const Array& result : {concat({x, y, z}), stack({x, y, z}), clip(x, y, z),
                                    diff(y, {.prepend = x, .append = z})}) {
          BOOST_TEST(result.dtype() == type);
        }
        BOOST_TEST(fma(x, y, z).dtype() == (type == boolean ? i8 : type));
        BOOST_TEST(layer_norm(x, y, z).dtype() == (is_floating(type) ? type : f64));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(numbers_alone_keep_their_precision) {
  const Array m = array({true, false});
  BOOST_TEST(holds(where(m, 0.1, 0.0F), f64, {0.1, 0}));
  BOOST_TEST(holds(where(m, 0.5F, 0), f32, {0.5, 0}));
  BOOST_TEST(holds(where(m, 1, false), i64, {1, 0}));
  BOOST_TEST(add(0.1, 0.2).item<double>() == 0.1 + 0.2);
}

BOOST_AUTO_TEST_CASE(every_function_gives_its_type_or_refuses_by_name) {
  for (const DType a : real_types) {
    const Host x = host_of(a, {1});
    for (const naive::Unary& unary : naive::unary_functions()) {
      BOOST_TEST_INFO(unary.name << " of " << a);
      if (const auto expected = unary.model(x)) {
        BOOST_TEST(unary.function(ones({1}, a)).dtype() == expected->dtype);
      } else {
        CHECK_REJECTS(unary.function(ones({1}, a)), unary.name, name_of(a));
      }
    }
    for (const DType b : real_types) {
      for (const naive::Binary& binary : naive::binary_functions()) {
        BOOST_TEST_INFO(binary.name << " of " << a << " and " << b);
        if (const auto expected = binary.model(x, host_of(b, {1}))) {
          BOOST_TEST(binary.function(ones({1}, a), ones({1}, b)).dtype() == expected->dtype);
        } else {
          CHECK_REJECTS(binary.function(ones({1}, a), ones({1}, b)), binary.name);
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(numbers_are_weak) {
  for (const DType type : real_types) {
    BOOST_TEST_INFO_SCOPE(type);
    const Array a = ones({2}, type);
    BOOST_TEST((a * true).dtype() == type);
    BOOST_TEST((a + 3).dtype() == (type == boolean ? i64 : type));
    BOOST_TEST((3ULL * a).dtype() == (type == boolean ? i64 : type));
    BOOST_TEST((a * 0.5).dtype() == (is_floating(type) ? type : f64));
    BOOST_TEST((0.5F - a).dtype() == (is_floating(type) ? type : f64));
    BOOST_TEST((a / 2).dtype() == (is_floating(type) ? type : f64));
    BOOST_TEST((a < 0.5).dtype() == boolean);
  }
}

BOOST_AUTO_TEST_CASE(a_number_is_rounded_once_to_the_array_s_type) {
  // Through f32, this would become a tie and then 1.
  const double just_above_tie = 1 + 0x1p-11 + 0x1p-40;
  BOOST_TEST(holds(ones({1}, f16) * just_above_tie, f16, {1 + 0x1p-10}));
  BOOST_TEST(holds(ones({1}) * ((dim_t{1} << 60) + (dim_t{1} << 36) + 1), f32, {0x1p60 + 0x1p37}));
  BOOST_TEST(holds(array({0.1F}) == 0.1, boolean, {1}));
  BOOST_TEST(holds(ones({1}) * 1e300, f32, {infinity}));
}

BOOST_AUTO_TEST_CASE(an_integer_that_does_not_fit_throws_in_arithmetic_but_compares) {
  const Array bytes = array_of(u8, {0, 255});
  CHECK_REJECTS(bytes + 256, "add", "256", "u8");
  CHECK_REJECTS(bytes * -1, "multiply", "-1", "u8");
  CHECK_REJECTS(ones({1}, i64) + UINT64_MAX, "18446744073709551615", "i64");
  BOOST_TEST(holds(bytes + 255, u8, {255, 254}));
  BOOST_TEST(holds(bytes / 510, f64, {0, 0.5}));
  BOOST_TEST(holds(bytes < 256, boolean, {1, 1}));
  BOOST_TEST(holds(bytes == -1, boolean, {0, 0}));
  BOOST_TEST(holds(array({INT64_MIN, -1L, INT64_MAX}) < UINT64_MAX, boolean, {1, 1, 1}));
  BOOST_TEST(holds(array({UINT64_MAX}) > -1, boolean, {1}));
}

BOOST_AUTO_TEST_CASE(reductions_and_scans_have_numpy_s_types) {
  for (const DType type : real_types) {
    BOOST_TEST_INFO_SCOPE(type);
    const Array a = ones({2}, type);
    const DType counted = is_unsigned_integer(type) ? u64 : i64;
    for (const Array& total : {sum(a), nansum(a), prod(a), cumsum(a), cumprod(a)}) {
      BOOST_TEST(total.dtype() == (is_floating(type) ? type : counted));
    }
    for (const Array& real :
         {mean(a), var(a), stddev(a), norm(a), nanmean(a), nanvar(a), nanstd(a)}) {
      BOOST_TEST(real.dtype() == (is_floating(type) ? type : f64));
    }
    for (const Array& chosen : {min(a), max(a), nanmin(a), nanmax(a), cummin(a), cummax(a)}) {
      BOOST_TEST(chosen.dtype() == type);
    }
    for (const Array& index : {argmin(a), argmax(a), count_nonzero(a)})
      BOOST_TEST(index.dtype() == i64);
    for (const Array& truth : {all(a), any(a)}) BOOST_TEST(truth.dtype() == boolean);
    BOOST_TEST(sum(a, {.dtype = i8}).dtype() == i8);
    BOOST_TEST(mean(a, {.dtype = f32}).dtype() == f32);
    BOOST_TEST(cumsum(a, {.dtype = f16}).dtype() == f16);
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
