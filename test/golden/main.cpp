// Hashes the bits of every function, reduction and random draw, and compares them with a record.
// Users store such hashes, so a line of hashes.txt may be added and never changed.
//
// Usage: ingot_golden [RECORD]. Without one it prints the hashes. It needs nothing but Ingot, and
// computes only with integers itself, so any compiler, flags or processor can build it.
#include <fstream>
#include <functional>
#include <ingot/ingot.hpp>
#include <iostream>
#include <set>
#include <sstream>

using namespace ingot;

namespace {

constexpr dim_t row_count = 3, row_length = 2500;
constexpr std::initializer_list<DType> reals{f16, bf16, f32, f64};
constexpr std::initializer_list<DType> integers{i8, i16, i32, i64, u8, u16, u32, u64};
constexpr std::initializer_list<DType> complexes{c64, c128};

DType bits_type(DType dtype) {
  const dim_t bytes = size_of(dtype);
  return bytes == 1 ? u8 : bytes == 2 ? u16 : bytes == 4 ? u32 : u64;
}

std::uint64_t mixed(std::uint64_t word) {
  word = (word ^ word >> 31) * 0x9e3779b97f4a7c15;
  return (word ^ word >> 29) * 0xbf58476d1ce4e5b9;
}

Array words(std::uint64_t seed) {
  std::vector<std::uint64_t> all(row_count * row_length);
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = mixed(mixed(seed) + i);
  return array(all, {row_count, row_length});
}

// Finite values of both signs whose exponents span `binades` below 2^top.
Array spread(DType dtype, std::uint64_t seed, int top, int binades) {
  const Array digits = bitcast(words(seed), i64) >> 11;
  const Array exponents = top - 52 - (words(seed + 1) % binades).astype(i32);
  return eval(ldexp(digits.astype(f64), exponents).astype(dtype));
}

// One row of any bits at all, and two of the magnitudes that most functions care for.
Array sample(DType dtype, std::uint64_t seed) {
  Array x = spread(dtype, seed, 7, 14);
  x(0) = bitcast(words(seed + 2)(0).astype(bits_type(dtype)), dtype);
  // Each seed spaces its zeros and infinities differently, so that they meet in every way.
  const auto step = static_cast<dim_t>(seed / 10 + 1);
  x(0, {0, 120, step}) = 0;
  x(0, {60, 120, 2 * step}) = 1 / zeros({}, dtype);
  x(0, {0, 120, 7 * step}) = -x(0, {0, 120, 7 * step});
  return eval(x);
}

struct Operands {
  Array a, b, c;
  // Sums of these are all rounding error, and so show their order.
  Array cancelling;
  Array near_one;
  // Sums of these overflow, and those are subnormal.
  Array huge, tiny;
};

Operands operands_of(DType dtype) {
  if (is_complex(dtype)) {
    const Operands x = operands_of(real_type(dtype));
    const auto turned = [](const Array& re, const Array& im) {
      return eval(complex(re, roll(im, 61, 1)));
    };
    return {turned(x.a, x.b),
            turned(x.b, x.c),
            turned(x.c, x.a),
            turned(x.cancelling, x.cancelling),
            turned(x.near_one, x.near_one - 1),
            turned(x.huge, x.huge),
            turned(x.tiny, x.tiny)};
  }
  const Array wide = spread(dtype, 40, dtype == f16 ? 8 : 60, dtype == f16 ? 20 : 90);
  const int top = dtype == f16 ? 15 : dtype == f64 ? 1023 : 127;
  return {sample(dtype, 10),
          sample(dtype, 20),
          sample(dtype, 30),
          eval(wide - roll(wide, 777, 1)),
          eval((1 + spread(f64, 50, -5, 4)).astype(dtype)),
          eval(spread(dtype, 60, top, 2) * 1.99),
          spread(dtype, 70, -top, 12)};
}

struct Entry {
  const char* name;
  std::initializer_list<DType> types;
  std::function<Array(const Operands&)> of;
};

#define ENTRY(name, types, ...) {name, types, [](const Operands& x) { return __VA_ARGS__; }}
#define UNARY(f) ENTRY(#f, reals, f(x.a))
#define BINARY(f) ENTRY(#f, reals, f(x.a, x.b))
#define INTEGER(f) ENTRY("integer_" #f, integers, f(x.a, x.b))
#define INTEGER_UNARY(f) ENTRY("integer_" #f, integers, f(x.a))
#define CAST(dtype) ENTRY("astype_" #dtype, reals, x.a.astype(dtype))
#define INTEGER_CAST(dtype) ENTRY("integer_astype_" #dtype, integers, x.a.astype(dtype))
#define WHOLE(f, data) ENTRY("whole_" #f, reals, f(x.data))
#define BOTH_WAYS(name, f, data, ...)                       \
  ENTRY(name, reals,                                        \
        concat({flatten(f(data, {.axis = 1, __VA_ARGS__})), \
                flatten(f(data, {.axis = 0, __VA_ARGS__}))}))
#define ALONG(f, data) BOTH_WAYS(#f, f, x.data, )
#define HUGE_ROWS(f) BOTH_WAYS("huge_" #f, f, x.huge, )
#define TINY_ROWS(f) BOTH_WAYS("tiny_" #f, f, x.tiny, .eps = 0)
#define SKIPPING(f) \
  ENTRY(#f, reals, f(where(x.a > 9, sqrt(-1 - abs(x.a)), x.cancelling), {.axis = 1}))
#define MASKED(f, data) BOTH_WAYS("masked_" #f, f, x.data, .where = x.b > 0)
#define SEGMENTS(f, data) ENTRY(#f, reals, f(flatten(x.data), arange(x.a.size()) % 701, 702))
#define COMPLEX(name, ...) ENTRY("complex_" name, complexes, __VA_ARGS__)
#define COMPLEX_UNARY(f) COMPLEX(#f, f(x.a))
#define COMPLEX_ROWS(f, data) COMPLEX(#f, f(x.data, {.axis = 1}))
#define TRANSFORM(f, ...) ENTRY(#f, complexes, fft::f(__VA_ARGS__))
#define SPECTRA(f, data) ENTRY(#f, complexes, spectra(fft::f, data))
#define DRAW(name, types, ...)                                    \
  ENTRY(name, types, random::Generator(7, ~0U - 99).__VA_ARGS__), \
      ENTRY("fast_" name, types, random::Generator(7, ~0U - 99, random::Engine::fast).__VA_ARGS__)

Array filtered(const Operands& x, const LoopOptions& options) {
  const auto step = [](const Array& c, const std::pair<Array, Array>& row) {
    return std::pair{c * row.first + row.second, c - row.second};
  };
  return scan(step, ones({}, x.a.dtype()), std::pair{x.near_one, x.cancelling}, options).second;
}

Array centred(const Operands& x) {
  const auto step = [](const Array& c, const Array& row) {
    const Array next = c - mean(c) + row;
    return std::pair{next, next};
  };
  return scan(step, x.near_one(0), x.cancelling).second;
}

Array shrunk(const Operands& x, const std::function<Array(const Array&)>& size) {
  return while_loop([&](const Array& s) { return size(s) > 1; },
                    [&](const Array& s) { return s * 0.3 * x.near_one; }, x.a, 20);
}

Array stirred(const Operands& x) {
  const auto g = compile([](const Array& a, Operand k, random::Generator& rng) {
    return a * k + rng.uniform(a.shape(), a.dtype());
  });
  random::Generator rng(7);
  return g(g(x.a, 0.1, rng), -3.0, rng);
}

// Each way to transform: unpacked, by butterflies, by a prime's pass, by a convolution, and with
// twiddles that are products.
Array spectra(Array (*transform)(const Array&, const fft::Options&), const Array& x) {
  const Array lines = eval(tile(x({1, end}), 100));
  std::vector<Array> results;
  for (const dim_t n : {30, 2 * 19 * 27, 1024, 2477, 16 * 3 * 5 * 7 * 11 * 13})
    results.push_back(flatten(transform(lines, {.n = n})));
  return concat(results);
}

std::vector<Entry> entries() {
  // clang-format off
  return {
      BINARY(add), BINARY(subtract), BINARY(multiply), BINARY(divide), BINARY(floor_divide),
      BINARY(remainder), BINARY(fmod), BINARY(copysign), BINARY(minimum), BINARY(maximum),
      BINARY(nextafter), BINARY(pow), BINARY(hypot), BINARY(atan2), BINARY(logaddexp),
      BINARY(equal), BINARY(not_equal), BINARY(less), BINARY(less_equal), BINARY(greater),
      BINARY(greater_equal), BINARY(logical_and), BINARY(logical_or), BINARY(logical_xor),
      UNARY(logical_not), UNARY(square), UNARY(reciprocal), UNARY(sqrt), UNARY(negative),
      UNARY(positive), UNARY(abs), UNARY(sign), UNARY(floor), UNARY(ceil), UNARY(trunc),
      UNARY(round), UNARY(isnan), UNARY(isinf), UNARY(isfinite), UNARY(signbit), UNARY(exp),
      UNARY(exp2), UNARY(expm1), UNARY(log), UNARY(log2), UNARY(log10), UNARY(log1p), UNARY(cbrt),
      UNARY(rsqrt), UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan),
      UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh), UNARY(atanh), UNARY(erf),
      UNARY(erfc), UNARY(erfinv), UNARY(lgamma), UNARY(tgamma), UNARY(sigmoid),
      ENTRY("fma", reals, fma(x.a, x.b, x.c)),
      ENTRY("clip", reals, clip(x.a, x.b, x.c)),
      ENTRY("ldexp", reals, ldexp(x.a, x.b.astype(i16))),
      ENTRY("frexp_mantissa", reals, frexp(x.a).mantissa),
      ENTRY("frexp_exponent", reals, frexp(x.a).exponent),
      CAST(boolean), CAST(i8), CAST(i16), CAST(i32), CAST(i64), CAST(u8), CAST(u16), CAST(u32),
      CAST(u64), CAST(f16), CAST(bf16), CAST(f32), CAST(f64),
      ENTRY("bitcast", reals, bitcast(bitcast(x.a, bits_type(x.a.dtype())) >> 1, x.a.dtype())),
      ENTRY("where", reals, where(x.a > x.b, x.c, x.a)),
      ENTRY("diff", reals, diff(x.a, 2)),
      ENTRY("full", reals, full({2}, 0.1, x.a.dtype())),
      ENTRY("linspace", reals, linspace(-3, 7, row_length, x.a.dtype())),
      ENTRY("arange", reals, arange(-3, 7, 0.01, x.a.dtype())),
      INTEGER(multiply), INTEGER(divide), INTEGER(floor_divide), INTEGER(remainder),
      INTEGER(bitwise_and), INTEGER(bitwise_or), INTEGER(bitwise_xor),
      INTEGER(bitwise_left_shift), INTEGER(bitwise_right_shift),
      INTEGER(add), INTEGER(subtract), INTEGER(fmod), INTEGER(minimum), INTEGER(maximum),
      INTEGER(less), INTEGER(dot), INTEGER_UNARY(negative), INTEGER_UNARY(abs), INTEGER_UNARY(sign),
      INTEGER_UNARY(sum), INTEGER_UNARY(max), INTEGER_UNARY(argmin), INTEGER_UNARY(cumsum),
      INTEGER_CAST(f16), INTEGER_CAST(bf16), INTEGER_CAST(f32), INTEGER_CAST(f64),
      ENTRY("integer_just_past_a_tie", integers,
            ((x.a.astype(i64) & 0x7fffff) << 38 | 0x2000'0020'0000'0001).astype(f32)),
      ENTRY("integer_prod", integers, prod(x.a | 1)),
      ENTRY("integer_bitwise_invert", integers, bitwise_invert(x.a)),
      ENTRY("integer_pow", integers, pow(x.a, x.b & 63)),
      ALONG(sum, cancelling), ALONG(mean, cancelling), ALONG(exact_sum, cancelling),
      ALONG(var, near_one), ALONG(stddev, cancelling), ALONG(norm, cancelling),
      ALONG(prod, near_one), ALONG(min, a), ALONG(max, a), ALONG(argmin, a), ALONG(argmax, a),
      ALONG(all, a), ALONG(any, a), ALONG(count_nonzero, a), ALONG(logsumexp, a),
      SKIPPING(nansum), SKIPPING(nanmean), SKIPPING(nanvar), SKIPPING(nanstd), SKIPPING(nanmin),
      SKIPPING(nanmax),
      ALONG(cumsum, cancelling), ALONG(cumprod, near_one), ALONG(cummin, a), ALONG(cummax, a),
      ALONG(softmax, a), ALONG(log_softmax, a), ALONG(rms_norm, a), ALONG(layer_norm, a),
      WHOLE(sum, cancelling), WHOLE(var, near_one), WHOLE(cumsum, cancelling),
      HUGE_ROWS(mean), HUGE_ROWS(rms_norm), HUGE_ROWS(layer_norm),
      TINY_ROWS(rms_norm), TINY_ROWS(layer_norm),
      ENTRY("huge_nanmean", reals, nanmean(where(x.a > 9, sqrt(-1 - abs(x.a)), x.huge))),
      ENTRY("huge_whole_mean", reals, mean(abs(x.huge) / 1024)),
      ENTRY("sample_var", reals, var(x.near_one, {.axis = 1, .correction = 1})),
      ENTRY("weighted_layer_norm", reals, layer_norm(x.cancelling, x.near_one, x.b, 0.25)),
      ENTRY("histogram_counts", reals, histogram(x.near_one, 37)),
      ENTRY("histogram_bin_edges", reals, histogram_bin_edges(x.near_one, {.bins = 37})),
      ENTRY("bincount", reals, bincount(arange(row_length) % 7, 7, x.cancelling(0))),
      ENTRY("searchsorted", reals, searchsorted(linspace(-3, 7, 37, x.a.dtype()), x.a)),
      ENTRY("dot", reals, dot(x.cancelling, x.near_one)),
      ENTRY("histogram", reals, histogram(x.a, {.bins = 37, .lo = -3, .hi = 5, .weights = x.cancelling})),
      ENTRY("segment_sum", reals, segment_sum(flatten(x.cancelling), arange(x.a.size()) % 7, 7)),
      SEGMENTS(segment_mean, cancelling), SEGMENTS(segment_var, near_one), SEGMENTS(segment_min, a),
      SEGMENTS(segment_max, a),
      ENTRY("huge_segment_mean", reals, segment_mean(abs(flatten(x.huge)), arange(x.a.size()) % 7, 7)),
      ENTRY("histogram2d", reals, histogram2d(x.a, x.b, {.bins = {7, 5}, .lo = -3, .hi = 5, .weights = x.cancelling})),
      MASKED(sum, cancelling), MASKED(mean, cancelling), MASKED(var, near_one), MASKED(argmax, a),
      ENTRY("unique_values", reals, unique_values(x.a)),
      ENTRY("unique_counts", reals, unique_counts(x.a).counts),
      ENTRY("unique_inverse", reals, unique_inverse(x.a).inverse_indices),
      ENTRY("unique_all", reals, unique_all(x.a).indices),
      ENTRY("isin", reals, isin(x.a, x.b)),
      ENTRY("median", reals, median(x.cancelling, 1)),
      ENTRY("nanmedian", reals, nanmedian(x.a, 0)),
      ENTRY("quantile", reals, quantile(x.huge, 0.3, 0)),
      ENTRY("nanquantile", reals, nanquantile(tile(x.a, 10), 0.37)),
      ENTRY("integer_quantile", integers, quantile(x.a, {0.1, 0.8}, {.axis = 1, .method = "midpoint"})),
      ENTRY("segment_median", reals, segment_median(flatten(x.cancelling), arange(x.a.size()) % 7, 7)),
      ENTRY("matmul", reals, matmul(x.cancelling, transpose(x.near_one))),
      ENTRY("matmul_of_any_bits", reals, matmul(transpose(x.a({}, {0, 130})), x.b({}, {0, 70}))),
      ENTRY("matmul_in_f32", reals, matmul(flatten(x.cancelling), flatten(x.near_one), {f32})),
      ENTRY("integer_matmul", integers, matmul(x.a, transpose(x.b))),
      ENTRY("einsum", reals, einsum("ik,jk,jl->il", {x.cancelling, x.near_one, x.near_one})),
      ENTRY("tensordot", reals, tensordot(transpose(x.cancelling), x.near_one, {{1, 0}, {0, 1}})),
      ENTRY("outer", reals, outer(x.a(0, {0, 130}), x.b(0, {0, 70}))),
      ENTRY("vecdot", reals, vecdot(x.cancelling, x.near_one, 0)),
      ENTRY("matrix_transpose", reals, matrix_transpose(x.a)),
      ENTRY("trace", reals, trace(reshape(x.cancelling, {3, 50, 50}), {.offset = 1})),
      ENTRY("cov", reals, cov(x.near_one)),
      ENTRY("corrcoef", reals, corrcoef(reshape(x.cancelling, {-1, 5}), {.rowvar = false})),
      ENTRY("sliding_window", reals, sum(sliding_window(x.cancelling, 20), -1)),
      ENTRY("convolve", reals, convolve(x.cancelling, x.near_one(0, {0, 70}))),
      ENTRY("correlate", reals, correlate(x.cancelling, x.near_one(0, {0, 2400}))),
      ENTRY("conv2d", reals, conv2d(reshape(x.cancelling, {3, 10, 25, 10}),
                                    reshape(x.near_one(0, {0, 450}), {3, 3, 10, 5}),
                                    {.stride = {1, 2}, .padding = 1})),
      ENTRY("sort", reals, sort(x.a)), ENTRY("argsort", reals, argsort(x.a, {.descending = true})),
      ENTRY("top_k", reals, top_k(x.a, 40).indices), ENTRY("integer_sort", integers, sort(x.a, {0})),
      ENTRY("scan", reals, filtered(x, {.axis = 1})),
      ENTRY("scan_reversed", reals, filtered(x, {.reverse = true})),
      ENTRY("scan_replayed", reals, centred(x)),
      ENTRY("while_loop", reals, shrunk(x, [](const Array& s) { return abs(s); })),
      ENTRY("while_loop_replayed", reals, shrunk(x, [](const Array& s) { return max(s(1)); })),
      ENTRY("compile", reals, stirred(x)),
      COMPLEX("add", x.a + x.b), COMPLEX("subtract", x.a - x.b), COMPLEX("multiply", x.a * x.b),
      COMPLEX("negative", -x.a), COMPLEX("conj", conj(x.a)), COMPLEX("angle", angle(x.a)),
      COMPLEX("parts", complex(imag(x.a), real(x.b))), COMPLEX("equal", x.a == conj(x.a)),
      COMPLEX("where", where(x.a != conj(x.a), x.b, std::complex(0.1, -0.3))),
      COMPLEX("astype", concat({x.a.astype(c64), real(x.b), x.c.astype(boolean)})),
      COMPLEX("linspace", linspace(std::complex(-3.0, 0.1), 7, row_length, x.a.dtype())),
      COMPLEX_UNARY(square), COMPLEX_UNARY(reciprocal), COMPLEX_UNARY(sqrt),
      COMPLEX_UNARY(abs), COMPLEX_UNARY(sign), COMPLEX_UNARY(round),
      COMPLEX_UNARY(isnan), COMPLEX_UNARY(isinf), COMPLEX_UNARY(isfinite),
      COMPLEX_UNARY(exp), COMPLEX_UNARY(exp2), COMPLEX_UNARY(expm1),
      COMPLEX_UNARY(log), COMPLEX_UNARY(log2), COMPLEX_UNARY(log10),
      COMPLEX_UNARY(log1p), COMPLEX_UNARY(sin), COMPLEX_UNARY(cos),
      COMPLEX_UNARY(tan), COMPLEX_UNARY(asin), COMPLEX_UNARY(acos),
      COMPLEX_UNARY(atan), COMPLEX_UNARY(sinh), COMPLEX_UNARY(cosh),
      COMPLEX_UNARY(tanh), COMPLEX_UNARY(asinh), COMPLEX_UNARY(acosh),
      COMPLEX_UNARY(atanh),
      COMPLEX("divide", x.a / x.b), COMPLEX("divide_by_real", x.a / real(x.b)),
      COMPLEX("pow", pow(x.a, x.b)), COMPLEX("whole_pow", pow(x.a, round(real(x.b)))),
      COMPLEX("fma", fma(x.a, x.b, x.c)),
      COMPLEX_ROWS(sum, cancelling), COMPLEX_ROWS(exact_sum, cancelling), COMPLEX_ROWS(mean, huge),
      COMPLEX_ROWS(var, near_one), COMPLEX_ROWS(stddev, cancelling), COMPLEX_ROWS(norm, tiny),
      COMPLEX_ROWS(prod, near_one), COMPLEX_ROWS(cumsum, cancelling), COMPLEX_ROWS(cumprod, near_one),
      COMPLEX("prod_of_any_bits", prod(x.a, 0)), COMPLEX("nanmean", nanmean(x.a, 0)),
      COMPLEX("segment_var", segment_var(flatten(x.near_one), arange(x.a.size()) % 7, 7)),
      COMPLEX("vecdot", vecdot(x.cancelling, x.near_one)),
      COMPLEX("matmul", matmul(x.cancelling, transpose(x.near_one))),
      COMPLEX("matmul_of_any_bits", matmul(transpose(x.a({}, {0, 130})), x.b({}, {0, 70}))),
      COMPLEX("correlate", correlate(x.cancelling, x.near_one(0, {0, 2400}))),
      COMPLEX("cov", cov(x.near_one)), COMPLEX("sort", sort(x.a)),
      COMPLEX("top_k", top_k(x.a, 40).indices), COMPLEX("unique_values", unique_values(x.a)),
      COMPLEX("scan", filtered(x, {.axis = 1})),
      SPECTRA(fft, x.a), SPECTRA(irfft, x.a), SPECTRA(rfft, real(x.a)),
      TRANSFORM(ifft, x.a, {.n = 60}), TRANSFORM(hfft, x.a, {.n = 30, .norm = "forward"}),
      TRANSFORM(ihfft, real(x.a), {.n = 30, .norm = "ortho"}),
      TRANSFORM(fftn, x.cancelling, {.s = {3, 60}}), TRANSFORM(ifftn, x.cancelling, {.s = {3, 60}}),
      TRANSFORM(rfftn, real(x.cancelling), {.s = {3, 60}}), TRANSFORM(irfftn, x.cancelling, {.s = {3, 60}}),
      ENTRY("fftfreq", reals, fft::fftshift(fft::fftfreq(row_length, 0.3, x.a.dtype()))),
      ENTRY("rfftfreq", reals, fft::ifftshift(fft::rfftfreq(row_length, 0.3, x.a.dtype()))),
      DRAW("uniform", reals, uniform({row_length}, x.a.dtype())),
      DRAW("normal", reals, normal({row_length}, x.a.dtype())),
      DRAW("integers", integers, integers(3, 100, {row_length}, x.a.dtype())),
      DRAW("wide_integers", integers, integers(INT64_MIN + 5, INT64_MAX / 3, x.a.shape())),
      DRAW("bernoulli", reals, bernoulli(0.3, x.a.shape())),
      {"dropout", reals, [](const Operands& x) {
         random::Generator rng(7);
         return dropout(x.a, 0.3, rng);
       }},
      {"fast_dropout", reals, [](const Operands& x) {
         random::Generator rng(7, 0, random::Engine::fast);
         return dropout(x.a, 0.3, rng);
       }},
  };
  // clang-format on
}

std::uint64_t hash_into(std::uint64_t hash, const Array& a) {
  if (is_complex(a.dtype())) return hash_into(hash_into(hash, real(a)), imag(a));
  const Array bits = a.dtype() == boolean ? a : bitcast(a, bits_type(a.dtype()));
  for (const std::uint64_t word : bits.to_vector<std::uint64_t>()) hash = mixed(hash + word + 1);
  return hash;
}

std::vector<std::string> hash_lines() {
  const std::vector<Entry> all = entries();
  std::vector<std::uint64_t> hashes(all.size());
  for (const auto& types : {reals, integers, complexes}) {
    for (const DType dtype : types) {
      const Operands operands = operands_of(dtype);
      std::vector<Array> results;
      results.reserve(all.size());
      for (const Entry& entry : all)
        results.push_back(*entry.types.begin() == *types.begin() ? entry.of(operands) : Array());
      eval(results);
      for (std::size_t i = 0; i < all.size(); ++i) hashes[i] = hash_into(hashes[i], results[i]);
    }
  }
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::ostringstream line;
    line << all[i].name << ' ' << std::hex << hashes[i];
    lines.push_back(line.str());
  }
  return lines;
}

}  // namespace

int main(int argc, char** argv) try {
  std::set<std::string> record;
  std::ifstream file(argc > 1 ? argv[1] : "");
  for (std::string line; std::getline(file, line);) record.insert(line);
  bool differs = false;
  for (const std::string& line : hash_lines()) {
    if (record.erase(line) == 1) continue;
    std::cout << line << '\n';
    differs = true;
  }
  for (const std::string& line : record) std::cout << "recorded: " << line << '\n';
  if (argc == 1) return 0;
  if (differs || !record.empty()) return 1;
  std::cout << "every hash is as recorded\n";
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
