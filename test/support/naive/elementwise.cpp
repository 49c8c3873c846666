#include "test/support/naive/elementwise.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "ingot/elementwise.hpp"
#include "test/support/exact.hpp"
#include "test/support/naive/complex.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test::naive {
namespace {

using Whole = __int128;
using Model = std::optional<Host>;

Whole whole(DType type, Bits bits) {
  const bool is_negative = is_signed_integer(type) && (bits & sign_bit(type)) != 0;
  return Whole{bits} - (is_negative ? Whole{all_bits(type)} + 1 : 0);
}

Bits wrap(DType type, Whole value) {
  return type == boolean ? static_cast<Bits>(value != 0)
                         : static_cast<Bits>(value) & all_bits(type);
}

DType as_floating(DType type) { return is_floating(type) ? type : f64; }
DType as_counting(DType type) { return type == boolean ? i8 : type; }
DType promoted(const Host& a, const Host& b) { return naive::result_type(a.dtype, b.dtype); }

Host map(const Host& a, DType result, const std::function<Bits(Bits)>& function) {
  Host out{result, a.shape, a.bits};
  for (Bits& bits : out.bits) bits = function(bits);
  return out;
}

Host zip(const Host& a, const Host& b, DType result,
         const std::function<Bits(Bits, Bits)>& function) {
  Host out = broadcast_to(a, broadcast_shapes(a.shape, b.shape));
  const Host second = broadcast_to(b, out.shape);
  out.dtype = result;
  for (dim_t i = 0; i < out.size(); ++i) out[i] = function(out[i], second[i]);
  return out;
}

Host zip_as(DType type, const Host& a, const Host& b,
            const std::function<Bits(Bits, Bits)>& function) {
  return zip(astype(a, type), astype(b, type), type, function);
}

/// A formula for `float`, in which f16 and bf16 are computed too, and for `double`.
struct Formula {
  template <class Generic>
  Formula(Generic generic) : narrow(generic), wide(generic) {}

  float (*narrow)(float, float);
  double (*wide)(double, double);
};

Host floating(const Host& a, const Host& b, Formula formula) {
  const DType type = as_floating(promoted(a, b));
  return zip_as(type, a, b, [&](Bits first, Bits second) {
    const auto x = static_cast<double>(decode(type, first));
    const auto y = static_cast<double>(decode(type, second));
    if (type == f64) return encode(type, formula.wide(x, y));
    return encode(type, formula.narrow(static_cast<float>(x), static_cast<float>(y)));
  });
}

Host integral(DType type, const Host& a, const Host& b,
              const std::function<Whole(Whole, Whole)>& function) {
  return zip_as(type, a, b, [&](Bits x, Bits y) {
    return wrap(type, function(whole(type, x), whole(type, y)));
  });
}

Host arithmetic(DType type, const Host& a, const Host& b, Whole (*on_integers)(Whole, Whole),
                Formula formula) {
  return is_floating(type) ? floating(a, b, formula) : integral(type, a, b, on_integers);
}

Model bitwise(DType type, const Host& a, const Host& b, Whole (*function)(Whole, Whole)) {
  if (is_floating(type)) return {};
  return integral(type, a, b, function);
}

Host compare(const Host& a, const Host& b,
             const std::function<bool(long double, long double)>& test) {
  const std::pair<Host, Host> both = comparable(a, b);
  const Host& x = both.first;
  const Host& y = both.second;
  return zip(x, y, boolean, [&](Bits p, Bits q) -> Bits {
    return test(decode(x.dtype, p), decode(y.dtype, q)) ? 1 : 0;
  });
}

template <class Relation>
Model relation(const Host& a, const Host& b) {
  return compare(a, b, Relation{});
}

template <class Connective>
Model logical(const Host& a, const Host& b) {
  return compare(astype(a, boolean), astype(b, boolean), Connective{});
}

/// For functions whose result is exact in `long double`.
Host exactly(const Host& a, DType result, long double (*function)(long double)) {
  return map(a, result, [&](Bits x) { return encode(result, function(decode(a.dtype, x))); });
}

Host classify(const Host& a, bool (*test)(long double)) {
  return map(a, boolean, [&](Bits x) -> Bits { return test(decode(a.dtype, x)) ? 1 : 0; });
}

Whole product(Whole x, Whole y) { return static_cast<Bits>(x) * static_cast<Bits>(y); }
Whole truncated_remainder(Whole x, Whole y) { return y == 0 ? 0 : x % y; }
Whole floored_remainder(Whole x, Whole y) { return y == 0 ? 0 : (x % y + y) % y; }
Whole floored_quotient(Whole x, Whole y) { return y == 0 ? 0 : (x - floored_remainder(x, y)) / y; }

// These two follow Python's float divmod, as NumPy does.
constexpr auto floating_remainder = []<class T>(T x, T y) {
  const T rest = std::fmod(x, y);
  if (rest == 0) return std::copysign(T{0}, y);
  return (rest < 0) != (y < 0) ? rest + y : rest;
};

constexpr auto floating_quotient = []<class T>(T x, T y) {
  if (y == 0) return x / y;
  const T rest = std::fmod(x, y);
  T quotient = (x - rest) / y;
  if (rest != 0 && (rest < 0) != (y < 0)) quotient -= 1;
  if (quotient == 0) return std::copysign(T{0}, x / y);
  const T below = std::floor(quotient);
  return quotient - below > T{0.5} ? below + 1 : below;
};

template <bool greatest>
Model extreme(const Host& a, const Host& b) {
  const DType type = promoted(a, b);
  return zip_as(type, a, b, [&](Bits p, Bits q) {
    const long double x = decode(type, p);
    const long double y = decode(type, q);
    if (std::isnan(x) || std::isnan(y)) return encode(type, not_a_number);
    const bool below = x < y || (x == y && std::signbit(x));
    return below == greatest ? q : p;
  });
}

Model next_after(const Host& a, const Host& b) {
  const DType type = as_floating(promoted(a, b));
  return zip_as(type, a, b, [&](Bits p, Bits q) {
    const long double x = decode(type, p);
    const long double y = decode(type, q);
    if (std::isnan(x) || std::isnan(y)) return encode(type, not_a_number);
    if (x == y) return q;
    if (x == 0) return (q & sign_bit(type)) | 1;
    return (x < y) == (x > 0) ? p + 1 : p - 1;
  });
}

Model copy_sign(const Host& a, const Host& b) {
  const DType type = as_floating(promoted(a, b));
  const Bits sign = sign_bit(type);
  return zip_as(type, a, b, [&](Bits x, Bits y) { return (x & ~sign) | (y & sign); });
}

Model negate(const Host& a) {
  if (a.dtype == boolean) return {};
  return map(a, a.dtype, [&](Bits x) {
    return is_floating(a.dtype) ? x ^ sign_bit(a.dtype) : -x & all_bits(a.dtype);
  });
}

Model magnitude(const Host& a) {
  return map(a, a.dtype, [&](Bits x) {
    if (is_floating(a.dtype)) return x & ~sign_bit(a.dtype);
    return whole(a.dtype, x) < 0 ? -x & all_bits(a.dtype) : x;
  });
}

#define UNARY(name, ...)                                                 \
  Unary {                                                                \
    #name, ingot::name, [](const Host& a) -> Model {                     \
      if (is_complex(a.dtype)) return of_complex(#name, ingot::name, a); \
      return __VA_ARGS__;                                                \
    }                                                                    \
  }
#define BINARY(name, ...)                                                          \
  Binary {                                                                         \
    #name, ingot::name, [](const Host& a, const Host& b) -> Model {                \
      if (is_complex(promoted(a, b))) return of_complex(#name, ingot::name, a, b); \
      return __VA_ARGS__;                                                          \
    }                                                                              \
  }
#define OF_X(...) [](long double x) { return __VA_ARGS__; }
#define OF_XY(...) [](auto x, [[maybe_unused]] auto y) { return __VA_ARGS__; }

// clang-format off
constexpr std::array unary_table{
    UNARY(negative, negate(a)),
    UNARY(positive, a.dtype == boolean ? Model{} : a),
    UNARY(abs, magnitude(a)),
    UNARY(sign, a.dtype == boolean ? Model{} : exactly(a, a.dtype, OF_X(
        std::isnan(x) ? x : x == 0 ? 0 : std::copysign(1.0L, x)))),
    UNARY(square, arithmetic(as_counting(a.dtype), a, a, product, OF_XY(x * y))),
    UNARY(reciprocal, floating(a, a, OF_XY(1 / x))),
    UNARY(sqrt, floating(a, a, OF_XY(std::sqrt(x)))),
    UNARY(floor, exactly(a, a.dtype, OF_X(std::floor(x)))),
    UNARY(ceil, exactly(a, a.dtype, OF_X(std::ceil(x)))),
    UNARY(trunc, exactly(a, a.dtype, OF_X(std::trunc(x)))),
    UNARY(round, exactly(a, a.dtype, OF_X(std::rint(x)))),
    UNARY(isnan, classify(a, OF_X(std::isnan(x)))),
    UNARY(isinf, classify(a, OF_X(std::isinf(x)))),
    UNARY(isfinite, classify(a, OF_X(std::isfinite(x)))),
    UNARY(signbit, classify(a, OF_X(std::signbit(x)))),
    UNARY(logical_not, classify(a, OF_X(x == 0))),
    UNARY(bitwise_invert, is_floating(a.dtype) ? Model{} : map(a, a.dtype, [&](Bits x) {
        return x ^ all_bits(a.dtype); })),
};

constexpr std::array binary_table{
    BINARY(add, arithmetic(promoted(a, b), a, b, OF_XY(x + y), OF_XY(x + y))),
    BINARY(subtract, promoted(a, b) == boolean ? Model{} :
        arithmetic(promoted(a, b), a, b, OF_XY(x - y), OF_XY(x - y))),
    BINARY(multiply, arithmetic(promoted(a, b), a, b, product, OF_XY(x * y))),
    BINARY(divide, floating(a, b, OF_XY(x / y))),
    BINARY(floor_divide,
        arithmetic(as_counting(promoted(a, b)), a, b, floored_quotient, floating_quotient)),
    BINARY(remainder,
        arithmetic(as_counting(promoted(a, b)), a, b, floored_remainder, floating_remainder)),
    BINARY(fmod,
        arithmetic(as_counting(promoted(a, b)), a, b, truncated_remainder, OF_XY(std::fmod(x, y)))),
    BINARY(minimum, extreme<false>(a, b)),
    BINARY(maximum, extreme<true>(a, b)),
    BINARY(copysign, copy_sign(a, b)),
    BINARY(nextafter, next_after(a, b)),
    BINARY(equal, relation<std::equal_to<>>(a, b)),
    BINARY(not_equal, relation<std::not_equal_to<>>(a, b)),
    BINARY(less, relation<std::less<>>(a, b)),
    BINARY(less_equal, relation<std::less_equal<>>(a, b)),
    BINARY(greater, relation<std::greater<>>(a, b)),
    BINARY(greater_equal, relation<std::greater_equal<>>(a, b)),
    BINARY(logical_and, logical<std::logical_and<>>(a, b)),
    BINARY(logical_or, logical<std::logical_or<>>(a, b)),
    BINARY(logical_xor, logical<std::not_equal_to<>>(a, b)),
    BINARY(bitwise_and, bitwise(promoted(a, b), a, b, OF_XY(x & y))),
    BINARY(bitwise_or, bitwise(promoted(a, b), a, b, OF_XY(x | y))),
    BINARY(bitwise_xor, bitwise(promoted(a, b), a, b, OF_XY(x ^ y))),
    // With 128 bits to work in, a count of 64 shifts everything out of any type.
    BINARY(bitwise_left_shift,
        bitwise(as_counting(promoted(a, b)), a, b, OF_XY(x << (y < 0 || y > 64 ? 64 : y)))),
    BINARY(bitwise_right_shift,
        bitwise(as_counting(promoted(a, b)), a, b, OF_XY(x >> (y < 0 || y > 64 ? 64 : y)))),
};
// clang-format on

}  // namespace

DType result_type(DType a, DType b) {
  if (is_complex(a) || is_complex(b))
    return naive::result_type(real_type(a), real_type(b)) == f32 ? c64 : c128;
  // numpy.promote_types in the order of DType, with a row and a column added for bf16.
  // clang-format off
  constexpr std::array<std::array<DType, real_types.size()>, real_types.size()> table{{
      {boolean, i8, i16, i32, i64, u8,  u16, u32, u64, f16, bf16, f32, f64},
      {i8,   i8,   i16, i32, i64, i16,  i32, i64, f64, f16, bf16, f32, f64},
      {i16,  i16,  i16, i32, i64, i16,  i32, i64, f64, f32, f32,  f32, f64},
      {i32,  i32,  i32, i32, i64, i32,  i32, i64, f64, f64, f64,  f64, f64},
      {i64,  i64,  i64, i64, i64, i64,  i64, i64, f64, f64, f64,  f64, f64},
      {u8,   i16,  i16, i32, i64, u8,   u16, u32, u64, f16, bf16, f32, f64},
      {u16,  i32,  i32, i32, i64, u16,  u16, u32, u64, f32, f32,  f32, f64},
      {u32,  i64,  i64, i64, i64, u32,  u32, u32, u64, f64, f64,  f64, f64},
      {u64,  f64,  f64, f64, f64, u64,  u64, u64, u64, f64, f64,  f64, f64},
      {f16,  f16,  f32, f64, f64, f16,  f32, f64, f64, f16, f32,  f32, f64},
      {bf16, bf16, f32, f64, f64, bf16, f32, f64, f64, f32, bf16, f32, f64},
      {f32,  f32,  f32, f64, f64, f32,  f32, f64, f64, f32, f32,  f32, f64},
      {f64,  f64,  f64, f64, f64, f64,  f64, f64, f64, f64, f64,  f64, f64},
  }};
  // clang-format on
  return table[static_cast<std::size_t>(a)][static_cast<std::size_t>(b)];
}

DType result_type(const std::vector<DType>& types) {
  for (const DType wide :
       {boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64}) {
    const auto is_held = [&](DType type) { return naive::result_type(type, wide) == wide; };
    if (std::ranges::all_of(types, is_held)) return wide;
  }
  return c128;
}

std::pair<Host, Host> comparable(const Host& a, const Host& b) {
  if (!is_floating(real_type(a.dtype)) && !is_floating(real_type(b.dtype))) return {a, b};
  return {astype(a, promoted(a, b)), astype(b, promoted(a, b))};
}

Host astype(const Host& a, DType dtype) {
  if (a.dtype == dtype) return a;
  if (is_complex(dtype)) {
    // A NaN loses its payload even where the parts keep their type.
    const auto part = [type = real_type(dtype)](const Host& x) {
      return map(x, type, [&](Bits bits) { return encode(type, decode(x.dtype, bits)); });
    };
    return by_parts(part, a);
  }
  if (is_complex(a.dtype)) {
    if (dtype != boolean) throw std::invalid_argument("astype");
    return apply("logical_or", real_parts(a), imag_parts(a));
  }
  const bool wraps = !is_floating(a.dtype) && !is_floating(dtype);
  return map(a, dtype, [&](Bits x) {
    return wraps ? wrap(dtype, whole(a.dtype, x)) : encode(dtype, decode(a.dtype, x));
  });
}

Host where(const Host& condition, const Host& a, const Host& b) {
  const DType type = promoted(a, b);
  if (is_complex(type)) {
    return by_parts([&](const Host& x, const Host& y) { return where(condition, x, y); },
                    astype(a, type), astype(b, type));
  }
  const Host mask = astype(condition, boolean);
  return zip(zip(mask, astype(a, type), type, OF_XY(x != 0 ? y : 0)),
             zip(mask, astype(b, type), type, OF_XY(x != 0 ? 0 : y)), type, OF_XY(x | y));
}

Host clip(const Host& a, const Host& low, const Host& high) {
  const DType type = result_type({a.dtype, low.dtype, high.dtype});
  return apply("minimum", apply("maximum", astype(a, type), astype(low, type)), astype(high, type));
}

Host integer_pow(const Host& a, const Host& b) {
  return integral(as_counting(promoted(a, b)), a, b, [](Whole base, Whole exponent) -> Whole {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    Whole result = 1;
    for (auto left = static_cast<Bits>(exponent); left != 0; left /= 2) {
      if (left % 2 == 1) result = product(result, base);
      base = product(base, base);
    }
    return result;
  });
}

std::pair<Host, Host> frexp(const Host& a) {
  std::pair<Host, Host> parts{a, {i32, a.shape, a.bits}};
  for (dim_t i = 0; i < a.size(); ++i) {
    int exponent = 0;
    parts.first[i] = encode(a.dtype, std::frexp(a.value(i), &exponent));
    parts.second[i] = encode(i32, std::isfinite(a.value(i)) ? exponent : 0);
  }
  return parts;
}

Host fma(const Host& a, const Host& b, const Host& c) {
  const DType type = as_counting(result_type({a.dtype, b.dtype, c.dtype}));
  if (is_complex(type)) {
    const Host x = astype(a, type), y = astype(b, type), z = astype(c, type);
    const Host xr = real_parts(x), xi = imag_parts(x), yr = real_parts(y), yi = imag_parts(y);
    return from_parts(fma(apply("negative", xi), yi, fma(xr, yr, real_parts(z))),
                      fma(xi, yr, fma(xr, yi, imag_parts(z))));
  }
  if (!is_floating(type)) {
    return apply("add", apply("multiply", astype(a, type), astype(b, type)), astype(c, type));
  }
  const Shape shape = broadcast_shapes(broadcast_shapes(a.shape, b.shape), c.shape);
  Host x = broadcast_to(astype(a, type), shape);
  const Host y = broadcast_to(astype(b, type), shape);
  const Host z = broadcast_to(astype(c, type), shape);
  constexpr mpfr_prec_t enough_for_any_doubles = 4400;
  for (dim_t i = 0; i < x.size(); ++i) {
    const Exact exact = Exact(x.value(i), enough_for_any_doubles) * Exact(y.value(i), 64);
    x[i] = (exact + Exact(z.value(i), 64)).rounded(type);
  }
  return x;
}

Host ldexp(const Host& a, const Host& exponent) {
  return zip(a, exponent, a.dtype, [&](Bits x, Bits n) {
    const auto power = static_cast<int>(std::clamp(decode(exponent.dtype, n), -5000.0L, 5000.0L));
    return encode(a.dtype, std::ldexp(decode(a.dtype, x), power));
  });
}

std::span<const Unary> unary_functions() { return unary_table; }
std::span<const Binary> binary_functions() { return binary_table; }

Host apply(std::string_view name, const Host& a) {
  const Model result = std::ranges::find(unary_table, name, &Unary::name)->model(a);
  return result ? *result : throw std::invalid_argument(std::string(name));
}

Host apply(std::string_view name, const Host& a, const Host& b) {
  const Model result = std::ranges::find(binary_table, name, &Binary::name)->model(a, b);
  return result ? *result : throw std::invalid_argument(std::string(name));
}

}  // namespace ingot::test::naive
