#include "test/support/naive/products.hpp"

#include <algorithm>
#include <span>

#include "test/support/arrange.hpp"
#include "test/support/naive/complex.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/pairs.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test::naive {
namespace {

constexpr std::size_t terms_in_chain = 64;
constexpr std::size_t terms_in_block = 16 * terms_in_chain;

// A term is `steps` of these products.
template <class T>
Bits sum_of_products(std::span<const T> a, std::span<const T> b, DType result,
                     [[maybe_unused]] std::size_t steps) {
  if constexpr (std::is_integral_v<T>) {
    Bits total = 0;
    for (std::size_t i = 0; i < a.size(); ++i) total += a[i] * b[i];
    return result == boolean ? Bits{total != 0} : total & all_bits(result);
  } else {
    const std::size_t in_block = steps * terms_in_block, in_chain = steps * terms_in_chain;
    std::vector<Pair<T>> level;
    for (std::size_t block = 0; block < a.size(); block += in_block) {
      const std::size_t past = std::min(block + in_block, a.size());
      T total = 0;
      for (std::size_t first = block; first < past; first += in_chain) {
        T chain = 0;
        for (std::size_t i = first; i < std::min(first + in_chain, past); ++i)
          chain = std::fma(a[i], b[i], chain);
        total += chain;
      }
      level.push_back({total, 0});
    }
    while (level.size() > 1) level = next_level(level);
    return level.empty() ? 0 : level[0].rounded(result);
  }
}

template <class T>
std::vector<T> numbers_of(const Host& a) {
  std::vector<T> numbers;
  numbers.reserve(a.bits.size());
  for (dim_t i = 0; i < a.size(); ++i)
    numbers.push_back(std::is_integral_v<T> ? static_cast<T>(a[i]) : static_cast<T>(a.value(i)));
  return numbers;
}

// Each row of (batch, m, k) with each of (batch, n, k).
template <class T>
Host rows_with_rows(const Host& a, const Host& b, DType result, std::size_t steps) {
  const std::vector<T> left = numbers_of<T>(a), right = numbers_of<T>(b);
  const dim_t m = a.shape[1], n = b.shape[1];
  const auto row = [k = static_cast<std::size_t>(a.shape[2])](std::span<const T> all, dim_t i) {
    return all.subspan(static_cast<std::size_t>(i) * k, k);
  };
  return tabulate(result, {a.shape[0], m, n}, [&](const Shape& at) {
    return sum_of_products(row(left, at[0] * m + at[1]), row(right, at[0] * n + at[2]), result,
                           steps);
  });
}

// The elements of two arrays in turn, along the last axis.
Host interleaved(const Host& first, const Host& second) {
  Host both{first.dtype, first.shape, {}};
  both.shape[-1] *= 2;
  for (dim_t i = 0; i < first.size(); ++i) both.bits.insert(both.bits.end(), {first[i], second[i]});
  return both;
}

// Like `gather`, with zeros where there is no source.
Host gather_or_zero(const Host& a, const Shape& shape,
                    const std::function<std::optional<Shape>(const Shape&)>& source) {
  if (is_complex(a.dtype))
    return by_parts([&](const Host& x) { return gather_or_zero(x, shape, source); }, a);
  return tabulate(a.dtype, shape, [&](const Shape& at) {
    const std::optional<Shape> from = source(at);
    return from ? element(a, *from) : 0;
  });
}

bool is_at_most_f32(DType type) { return is_floating(type) && type != f64; }

DType input_type(const Host& a, const Host& b, std::optional<DType> dtype) {
  const DType promoted = naive::result_type(a.dtype, b.dtype);
  return !dtype || (is_at_most_f32(promoted) && is_at_most_f32(*dtype)) ? promoted : *dtype;
}

Shape joined(const Shape& leading, const Shape& trailing) {
  Shape shape = leading;
  for (const dim_t extent : trailing) shape.push_back(extent);
  return shape;
}

Shape leading_axes(const Shape& shape, dim_t dropped) {
  return Shape(std::span(shape.begin(), shape.end() - std::min(dropped, shape.size())));
}

// `count` results along the axis, of which the first has `before` zeros under its first taps.
Host correlation(const Host& a, const Host& taps, dim_t axis, dim_t before, dim_t count) {
  Shape shape = a.shape;
  shape[axis] = count;
  return matmul(gather_or_zero(a, joined(shape, taps.shape),
                               [&](const Shape& at) {
                                 Shape from = leading_axes(at, 1);
                                 from[axis] += at[-1] - before;
                                 return from[axis] < 0 || from[axis] >= a.shape[axis]
                                            ? std::nullopt
                                            : std::optional(from);
                               }),
                taps);
}

// The same with the parts changed: each line, backwards, slides along the reversed taps.
Host correlation_with_lines(const Host& a, const Host& taps, dim_t axis, dim_t before,
                            dim_t count) {
  Shape shape = a.shape;
  shape[axis] = count;
  const dim_t n = a.shape[axis], m = taps.size();
  const Host windows = gather_or_zero(taps, joined(shape, {n}), [&](const Shape& at) {
    const dim_t from = m - 1 - (at[axis] + at[-1] - before);
    return from < 0 || from >= m ? std::nullopt : std::optional(Shape{from});
  });
  const Host lines = gather(a, windows.shape, [&](const Shape& at) {
    Shape from = leading_axes(at, 1);
    from[axis] = n - 1 - at[-1];
    return from;
  });
  const dim_t results = count_of(shape);
  return reshape(matmul(reshape(windows, {results, 1, n}), reshape(lines, {results, n, 1})), shape);
}

// NumPy slides the shorter operand along the longer. This is its overhang at the start and the end.
std::pair<dim_t, dim_t> overhang(std::string_view mode, dim_t shorter) {
  if (mode == "valid") return {0, 0};
  if (mode == "full") return {shorter - 1, shorter - 1};
  return {shorter / 2, shorter - shorter / 2 - 1};
}

Host slid(const Host& a, const Host& taps, std::string_view mode, dim_t axis, bool from_the_end) {
  const dim_t n = a.shape[axis], m = taps.size();
  const auto [start, stop] = overhang(mode, std::min(n, m));
  return (m > n ? correlation_with_lines : correlation)(a, taps, axis, from_the_end ? stop : start,
                                                        std::abs(n - m) + 1 + start + stop);
}

}  // namespace

Host matmul(const Host& a, const Host& b, std::optional<DType> dtype) {
  const DType input = input_type(a, b, dtype), result = dtype.value_or(input);
  const bool has_rows = a.shape.size() > 1, has_columns = b.shape.size() > 1;
  const dim_t m = has_rows ? a.shape[-2] : 1, k = a.shape[-1], n = has_columns ? b.shape[-1] : 1;
  Shape shape = broadcast_shapes(leading_axes(a.shape, 2), leading_axes(b.shape, 2));
  const auto batch_of = [&](const Host& x, dim_t height, dim_t width) {
    const Host matrices = reshape(x, joined(leading_axes(x.shape, 2), {height, width}));
    return reshape(broadcast_to(astype(matrices, input), joined(shape, {height, width})),
                   {count_of(shape), height, width});
  };
  const Host rows = batch_of(a, m, k), columns = permute_dims(batch_of(b, k, n), {0, 2, 1});
  if (has_rows) shape.push_back(m);
  if (has_columns) shape.push_back(n);
  if (!is_floating(real_type(input)))
    return reshape(rows_with_rows<Bits>(rows, columns, result, 1), shape);
  const auto product = real_type(input) == f64 ? rows_with_rows<double> : rows_with_rows<float>;
  if (!is_complex(input)) return reshape(product(rows, columns, result, 1), shape);
  const Host ar = real_parts(rows), ai = imag_parts(rows);
  const Host br = real_parts(columns), bi = imag_parts(columns);
  const Host re = product(interleaved(ar, apply("negative", ai)), interleaved(br, bi), ar.dtype, 2);
  const Host im = product(interleaved(ar, ai), interleaved(bi, br), ar.dtype, 2);
  return reshape(from_parts(re, im), shape);
}

Host einsum(std::string_view subscripts, const Host& a, const Host& b, std::optional<DType> dtype) {
  const std::size_t comma = subscripts.find(','), arrow = subscripts.find("->");
  const std::string_view left = subscripts.substr(0, comma),
                         right = subscripts.substr(comma + 1, arrow - comma - 1),
                         kept = subscripts.substr(arrow + 2);
  std::string labels(kept);
  for (const char label : subscripts.substr(0, arrow)) {
    if (label != ',' && labels.find(label) == std::string::npos) labels += label;
  }
  const auto place = [&](char label) { return static_cast<dim_t>(labels.find(label)); };
  Shape terms = std::vector<dim_t>(labels.size(), 1);
  for (const auto& [own, shape] : {std::pair{left, a.shape}, std::pair{right, b.shape}}) {
    for (dim_t axis = 0; const char label : own) {
      if (shape[axis] != 1) terms[place(label)] = shape[axis];
      ++axis;
    }
  }
  const auto spread = [&](const Host& x, std::string_view own) {
    return gather(x, terms, [&](const Shape& at) {
      Shape from;
      for (const char label : own) from.push_back(x.shape[from.size()] == 1 ? 0 : at[place(label)]);
      return from;
    });
  };
  const Host x = spread(a, left), y = spread(b, right);
  if (labels == kept) {
    const DType input = input_type(a, b, dtype), result = dtype.value_or(input);
    const DType wide = input == result ? input : f32;
    return astype(apply("multiply", astype(astype(x, input), wide), astype(astype(y, input), wide)),
                  result);
  }
  const Shape shape = leading_axes(terms, terms.size() - std::ssize(kept));
  const dim_t k = count_of(Shape(std::span(terms.begin() + kept.size(), terms.end())));
  return reshape(
      matmul(reshape(x, {count_of(shape), 1, k}), reshape(y, {count_of(shape), k, 1}), dtype),
      shape);
}

Host sliding_window(const Host& a, dim_t size, dim_t axis) {
  Shape shape = joined(a.shape, {size});
  shape[axis] += 1 - size;
  return gather(a, shape, [&](const Shape& at) {
    Shape from = leading_axes(at, 1);
    from[axis] += at[-1];
    return from;
  });
}

Host convolve(const Host& a, const Host& taps, std::string_view mode, dim_t axis) {
  return slid(a, slice(taps, {{{}, {}, -1}}), mode, axis, false);
}

Host correlate(const Host& a, const Host& taps, std::string_view mode, dim_t axis) {
  return slid(a, conj(taps), mode, axis, taps.size() > a.shape[axis]);
}

Host conv2d(const Host& images, const Host& weights, const Conv2dOptions& options) {
  const auto places = [&](dim_t axis, dim_t PerImageAxis::* side) {
    const dim_t reach = options.dilation.*side * (weights.shape[axis - 1] - 1) + 1;
    return (images.shape[axis] + 2 * options.padding.*side - reach) / options.stride.*side + 1;
  };
  const Shape results{images.shape[0], places(1, &PerImageAxis::y), places(2, &PerImageAxis::x)};
  const Shape window = leading_axes(weights.shape, 1);
  const Host windows = gather_or_zero(images, joined(results, window), [&](const Shape& at) {
    const dim_t y = at[1] * options.stride.y + at[3] * options.dilation.y - options.padding.y;
    const dim_t x = at[2] * options.stride.x + at[4] * options.dilation.x - options.padding.x;
    const bool is_inside = y >= 0 && y < images.shape[1] && x >= 0 && x < images.shape[2];
    return is_inside ? std::optional(Shape{at[0], y, x, at[5]}) : std::nullopt;
  });
  const Host product = matmul(reshape(windows, {count_of(results), count_of(window)}),
                              reshape(weights, {count_of(window), weights.shape[3]}));
  return reshape(product, joined(results, {weights.shape[3]}));
}

}  // namespace ingot::test::naive
