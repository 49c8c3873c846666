// What each statement means in Ingot.
#include <map>
#include <stdexcept>

#include "test/numpy/statement.hpp"

namespace ingot::test {
namespace {

// `target` is an array, or an unnamed slice or mask of one.
template <class Target>
void update(Target&& target, const std::string& sign, const Operand& x) {
#define INGOT_TRY(op) \
  if (sign == #op "=") return void(std::forward<Target>(target) op## = x);
  INGOT_COMPOUND_OPERATORS(INGOT_TRY)
#undef INGOT_TRY
  if constexpr (!std::is_reference_v<Target>) {
    if (sign == "=") std::forward<Target>(target) = x;
  }
}

HistogramOptions histogram_options(const Statement& s) {
  return {.bins = s.is_array(1) ? Bins(s.array(1)) : Bins(s.integer(1)),
          .lo = s.optional_double(2),
          .hi = s.optional_double(3),
          .weights = s.optional_array(4),
          .where = s.optional_array(5)};
}

ReduceOptions reduce_options(const Statement& s) {
  return {.axis = s.axes(1),
          .keepdims = s.flag(2),
          .dtype = s.optional_dtype(3),
          .correction = s.optional_double(4).value_or(0),
          .where = s.optional_array(5)};
}

PadWidths pad_widths(const Shape& flat) {
  std::vector<PadWidths::Sides> sides;
  for (dim_t i = 0; i < flat.size(); i += 2) sides.emplace_back(flat[i], flat[i + 1]);
  return sides;
}

std::vector<dim_t> listed(const Shape& axes) { return {axes.begin(), axes.end()}; }
PerImageAxis both(const Shape& pair) { return {pair[0], pair[1]}; }

template <class T>
T nth(const std::vector<T>& list, dim_t i) {
  return list.at(static_cast<std::size_t>(i));
}

// clang-format off
#define GIVES(name, ...) {#name, [](const Statement& s) -> Array { return __VA_ARGS__; }}
#define WRITES(name, ...) {#name, [](const Statement& s) { Array a = s.array(0); __VA_ARGS__; return a; }}
#define CALLS(name, ...) GIVES(name, ingot::name(__VA_ARGS__))
#define UNARY(name) CALLS(name, s.array(0))
#define BINARY(name) CALLS(name, s.operand(0), s.operand(1))
#define TERNARY(name) CALLS(name, s.operand(0), s.operand(1), s.operand(2))
#define REDUCES(name) CALLS(name, s.array(0), reduce_options(s))
#define SCANS(name) CALLS(name, s.array(0), {s.optional_integer(1), s.optional_dtype(2)})
#define TRANSFORMS(name) GIVES(name, fft::name(s.array(0), {s.optional_integer(1), s.integer(2), s.word(3)}))
#define TRANSFORMS_SEVERAL(name) GIVES(name, fft::name(s.array(0), {s.has(1) ? s.shape(1) : Shape(), s.axes(2), s.word(3)}))

const std::map<std::string_view, Array (*)(const Statement&)>& functions() {
  static const std::map<std::string_view, Array (*)(const Statement&)> table{
    UNARY(square), UNARY(reciprocal), UNARY(sqrt), UNARY(negative), UNARY(positive), UNARY(abs),
    UNARY(sign), UNARY(floor), UNARY(ceil), UNARY(trunc), UNARY(round), UNARY(isnan), UNARY(isinf),
    UNARY(isfinite), UNARY(signbit), UNARY(logical_not), UNARY(bitwise_invert), UNARY(exp),
    UNARY(exp2), UNARY(expm1), UNARY(log), UNARY(log2), UNARY(log10), UNARY(log1p), UNARY(cbrt),
    UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan), UNARY(sinh),
    UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh), UNARY(atanh), UNARY(flatten),
    UNARY(transpose), UNARY(flatnonzero), UNARY(eval),
    BINARY(add), BINARY(subtract), BINARY(multiply), BINARY(divide), BINARY(floor_divide),
    BINARY(remainder), BINARY(fmod), BINARY(copysign), BINARY(minimum), BINARY(maximum),
    BINARY(equal), BINARY(not_equal), BINARY(less), BINARY(less_equal), BINARY(greater),
    BINARY(greater_equal), BINARY(logical_and), BINARY(logical_or), BINARY(logical_xor),
    BINARY(bitwise_and), BINARY(bitwise_or), BINARY(bitwise_xor), BINARY(bitwise_left_shift),
    BINARY(bitwise_right_shift), BINARY(nextafter), BINARY(ldexp), BINARY(pow), BINARY(hypot),
    BINARY(atan2), BINARY(logaddexp),
    TERNARY(where), TERNARY(clip), TERNARY(fma),
    REDUCES(sum), REDUCES(prod), REDUCES(mean), REDUCES(var), REDUCES(stddev), REDUCES(norm),
    REDUCES(min), REDUCES(max), REDUCES(argmin), REDUCES(argmax), REDUCES(all), REDUCES(any),
    REDUCES(count_nonzero), REDUCES(nansum), REDUCES(nanmean), REDUCES(nanvar), REDUCES(nanstd),
    REDUCES(nanmin), REDUCES(nanmax), REDUCES(exact_sum),
    SCANS(cumsum), SCANS(cumprod), SCANS(cummin), SCANS(cummax),
    GIVES(array, from_hex(s.dtype(0), s.shape(1), s.word(2).substr(1))),
    CALLS(zeros, s.shape(0), s.dtype(1)),
    CALLS(ones, s.shape(0), s.dtype(1)),
    CALLS(full, s.shape(0), s.number(1), s.dtype(2)),
    CALLS(full_like, s.array(0), s.number(1), s.optional_dtype(2)),
    CALLS(arange, s.number(0), s.number(1), s.number(2), s.optional_dtype(3)),
    CALLS(linspace, s.number(0), s.number(1), s.integer(2), s.dtype(3), s.flag(4)),
    CALLS(eye, s.integer(0), s.integer(1), s.integer(2), s.dtype(3)),
    GIVES(meshgrid, nth(meshgrid(s.arrays(0), s.word(1)), s.integer(2))),
    CALLS(astype, s.array(0), s.dtype(1)),
    CALLS(bitcast, s.array(0), s.dtype(1)),
    GIVES(frexp, s.flag(1) ? frexp(s.array(0)).exponent : frexp(s.array(0)).mantissa),
    GIVES(slice, s.array(0).slice(s.indices(1))),
    CALLS(reshape, s.array(0), s.shape(1)),
    CALLS(permute_dims, s.array(0), s.shape(1)),
    CALLS(moveaxis, s.array(0), s.axes(1), s.axes(2)),
    CALLS(broadcast_to, s.array(0), s.shape(1)),
    CALLS(expand_dims, s.array(0), s.axes(1)),
    CALLS(squeeze, s.array(0), s.axes(1)),
    CALLS(flip, s.array(0), s.axes(1)),
    CALLS(diagonal, s.array(0), s.integer(1), s.integer(2), s.integer(3)),
    CALLS(concat, s.arrays(0), s.optional_integer(1)),
    CALLS(stack, s.arrays(0), s.integer(1)),
    CALLS(tile, s.array(0), s.shape(1)),
    GIVES(repeat, s.is_array(1) ? repeat(s.array(0), s.array(1), s.optional_integer(2))
                                : repeat(s.array(0), s.integer(1), s.optional_integer(2))),
    CALLS(roll, s.array(0), s.shape(1), s.axes(2)),
    CALLS(pad, s.array(0), pad_widths(s.shape(1)), s.word(2), s.number(3)),
    CALLS(tril, s.array(0), s.integer(1)),
    CALLS(triu, s.array(0), s.integer(1)),
    CALLS(diff, s.array(0), {s.integer(1), s.integer(2), s.optional_array(3), s.optional_array(4)}),
    CALLS(median, s.array(0), MedianOptions{s.axes(1), s.flag(2)}),
    CALLS(nanmedian, s.array(0), MedianOptions{s.axes(1), s.flag(2)}),
    CALLS(quantile, s.array(0), s.operand(1), {s.axes(2), s.flag(3), s.word(4)}),
    CALLS(nanquantile, s.array(0), s.operand(1), {s.axes(2), s.flag(3), s.word(4)}),
    CALLS(segment_median, s.array(0), s.array(1), s.integer(2)),
    CALLS(dot, s.array(0), s.array(1)),
    CALLS(matmul, s.array(0), s.array(1), {s.optional_dtype(2)}),
    CALLS(einsum, s.word(0).substr(1), s.arrays(1)),
    GIVES(tensordot, s.has(3) ? tensordot(s.array(0), s.array(1), {listed(s.shape(2)), listed(s.shape(3))})
                              : tensordot(s.array(0), s.array(1), s.integer(2))),
    CALLS(outer, s.array(0), s.array(1)),
    CALLS(vecdot, s.array(0), s.array(1), s.integer(2)),
    UNARY(matrix_transpose),
    CALLS(trace, s.array(0), {s.integer(1), s.optional_dtype(2)}),
    CALLS(cov, s.array(0), {s.flag(1), *s.optional_double(2)}),
    CALLS(corrcoef, s.array(0), {s.flag(1)}),
    CALLS(sliding_window, s.array(0), s.integer(1), s.integer(2)),
    CALLS(convolve, s.array(0), s.array(1), {s.has(2) ? s.word(2) : "", s.integer(3)}),
    CALLS(correlate, s.array(0), s.array(1), {s.has(2) ? s.word(2) : "", s.integer(3)}),
    CALLS(conv2d, s.array(0), s.array(1), {both(s.shape(2)), both(s.shape(3)), both(s.shape(4))}),
    CALLS(sort, s.array(0), {s.integer(1), s.flag(2)}),
    CALLS(argsort, s.array(0), {s.integer(1), s.flag(2)}),
    GIVES(top_k_values, top_k(s.array(0), s.integer(1), {s.integer(2), s.flag(3)}).values),
    GIVES(top_k_indices, top_k(s.array(0), s.integer(1), {s.integer(2), s.flag(3)}).indices),
    TRANSFORMS(fft), TRANSFORMS(ifft), TRANSFORMS(rfft), TRANSFORMS(irfft), TRANSFORMS(hfft),
    TRANSFORMS(ihfft), TRANSFORMS_SEVERAL(fftn), TRANSFORMS_SEVERAL(ifftn), TRANSFORMS_SEVERAL(rfftn),
    TRANSFORMS_SEVERAL(irfftn), TRANSFORMS_SEVERAL(fft2), TRANSFORMS_SEVERAL(ifft2),
    TRANSFORMS_SEVERAL(rfft2), TRANSFORMS_SEVERAL(irfft2),
    GIVES(fftfreq, fft::fftfreq(s.integer(0), *s.optional_double(1))),
    GIVES(rfftfreq, fft::rfftfreq(s.integer(0), *s.optional_double(1))),
    GIVES(fftshift, fft::fftshift(s.array(0), s.axes(1))),
    GIVES(ifftshift, fft::ifftshift(s.array(0), s.axes(1))),
    CALLS(take, s.array(0), s.array(1), s.optional_integer(2)),
    CALLS(take_along_axis, s.array(0), s.array(1), s.integer(2)),
    GIVES(nonzero, nth(nonzero(s.array(0)), s.integer(1))),
    CALLS(compress, s.array(0), s.array(1), s.optional_integer(2)),
    GIVES(mask, s.array(0)(s.array(1))),
    CALLS(searchsorted, s.array(0), s.operand(1), s.word(2)),
    CALLS(histogram, s.array(0), histogram_options(s)),
    CALLS(histogram_bin_edges, s.array(0), histogram_options(s)),
    GIVES(bincount, s.has(2) ? bincount(s.array(0), s.optional_integer(1), s.array(2))
                             : bincount(s.array(0), s.optional_integer(1))),
    CALLS(segment_sum, s.array(0), s.array(1), s.integer(2)),
    CALLS(segment_mean, s.array(0), s.array(1), s.integer(2)),
    CALLS(segment_var, s.array(0), s.array(1), s.integer(2), *s.optional_double(3)),
    CALLS(segment_min, s.array(0), s.array(1), s.integer(2)),
    CALLS(segment_max, s.array(0), s.array(1), s.integer(2)),
    CALLS(histogram2d, s.array(0), s.array(1), {{s.integer(2), s.integer(3)}, s.optional_double(4), s.optional_double(5)}),
    UNARY(unique_values),
    GIVES(unique_counts, unique_counts(s.array(0)).counts),
    GIVES(unique_inverse, unique_inverse(s.array(0)).inverse_indices),
    GIVES(unique_all, unique_all(s.array(0)).indices),
    CALLS(isin, s.array(0), s.array(1), {s.flag(2)}),
    GIVES(at, s.array(0).at(s.subscripts(1))),
    WRITES(update_at, update(a.at(s.subscripts(1)), s.word(2), s.operand(3))),
    WRITES(update, update(a, s.word(1), s.operand(2))),
    WRITES(update_slice, update(a.slice(s.indices(1)), s.word(2), s.operand(3))),
    WRITES(update_mask, update(a(s.array(1)), s.word(2), s.operand(3))),
    WRITES(place, place(a, s.array(1), s.operand(2))),
    WRITES(put, put(a, s.array(1), s.operand(2))),
    WRITES(put_along_axis, put_along_axis(a, s.array(1), s.operand(2), s.integer(3))),
  };
  return table;
}
// clang-format on

}  // namespace

Array call(const Statement& statement) {
  const auto found = functions().find(statement.name());
  if (found == functions().end()) throw std::logic_error("no function " + statement.name());
  return found->second(statement);
}

}  // namespace ingot::test
