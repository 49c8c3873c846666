#include "jit/kernel/fourier/butterflies.hpp"

#include <cmath>
#include <numeric>

#include "jit/ir/arithmetic.hpp"
#include "jit/kernel/fourier/roots.hpp"
#include "jit/support/integers.hpp"

namespace ingot::jit::fourier {
namespace {

using ir::Value;

// A value times a constant. The multiplication waits for an addition to fuse with.
struct Scaled {
  Value value;
  double factor = 1;
};

Scaled operator*(double factor, Scaled a) { return {a.value, factor * a.factor}; }

Scaled operator+(Scaled a, Scaled b) {
  if (a.factor == 0 || b.factor == 0) return a.factor == 0 ? b : a;
  if (a.factor != 1 && (b.factor == 1 || std::abs(b.factor) > std::abs(a.factor))) std::swap(a, b);
  const double ratio = b.factor / a.factor;
  if (std::abs(ratio) != 1) return {fma(ratio, b.value, a.value), a.factor};
  return {ratio > 0 ? a.value + b.value : a.value - b.value, a.factor};
}

Scaled operator-(Scaled a, Scaled b) { return a + -1 * b; }

Value settled(Scaled a) { return a.factor == 1 ? a.value : a.value * a.factor; }

struct Number {
  Scaled re;
  Scaled im;
};

Number operator+(Number a, Number b) { return {a.re + b.re, a.im + b.im}; }
Number operator-(Number a, Number b) { return {a.re - b.re, a.im - b.im}; }
Number operator*(double factor, Number a) { return {factor * a.re, factor * a.im}; }
Number operator*(Root w, Number a) {
  return {w.re * a.re - w.im * a.im, w.re * a.im + w.im * a.re};
}

using Input = std::function<Number(dim_t)>;
using Output = std::function<void(dim_t, Number)>;

void transform(dim_t n, const Input& input, const Output& output);

void transform_two(const Input& input, const Output& output) {
  const Number a = input(0), b = input(1);
  output(0, a + b);
  output(1, a - b);
}

void transform_odd(dim_t n, const Input& input, const Output& output) {
  const Roots roots(n);
  const Number first = input(0);
  std::vector<Number> sums, differences;
  for (dim_t p = 1; p <= n / 2; ++p) {
    const Number a = input(p), b = input(n - p);
    sums.push_back(a + b);
    differences.push_back(a - b);
  }
  output(0, std::accumulate(sums.begin(), sums.end(), first));
  for (dim_t q = 1; q <= n / 2; ++q) {
    Number even = first, odd = 0 * first;
    for (dim_t p = 1; p <= n / 2; ++p) {
      const Root w = roots(p * q % n);
      even = even + w.re * sums[as_size(p - 1)];
      odd = odd + Root{0, w.im} * differences[as_size(p - 1)];
    }
    output(q, even + odd);
    output(n - q, even - odd);
  }
}

// Columns and then rows. If their lengths are coprime, an order of the elements spares the twiddles
// between the two (Good and Thomas).
void transform_matrix(dim_t rows, dim_t columns, const Input& input, const Output& output) {
  const dim_t n = rows * columns;
  const bool is_coprime = std::gcd(rows, columns) == 1;
  const Roots roots(n);
  std::vector<Number> matrix(as_size(n));
  for (dim_t j = 0; j < columns; ++j) {
    transform(
        rows, [&](dim_t i) { return input((i * columns + (is_coprime ? j * rows : j)) % n); },
        [&](dim_t k, Number a) { matrix[as_size(k * columns + j)] = a; });
  }
  for (dim_t k = 0; k < rows; ++k) {
    transform(
        columns,
        [&](dim_t j) { return roots(is_coprime ? 0 : j * k) * matrix[as_size(k * columns + j)]; },
        [&](dim_t q, Number a) {
          dim_t place = is_coprime ? k : k + q * rows;
          while (is_coprime && place % columns != q) place += rows;
          output(place, a);
        });
  }
}

void transform(dim_t n, const Input& input, const Output& output) {
  if (n == 2) return transform_two(input, output);
  for (const dim_t rows : {4, 2, 3}) {
    if (n % rows == 0 && n > rows) return transform_matrix(rows, n / rows, input, output);
  }
  transform_odd(n, input, output);
}

}  // namespace

Complex times(Complex a, Complex b) {
  const Value of_imaginary = a.im * b.im, crossed = a.im * b.re;
  return {fma(a.re, b.re, -of_imaginary), fma(a.re, b.im, crossed)};
}

void butterfly(dim_t radix, const std::function<Complex(dim_t)>& input,
               const std::function<void(dim_t, Complex)>& output) {
  transform(
      radix,
      [&](dim_t p) {
        const auto [re, im] = input(p);
        return Number{{re}, {im}};
      },
      [&](dim_t q, Number a) { output(q, {settled(a.re), settled(a.im)}); });
}

std::vector<Complex> butterfly(std::span<const Complex> inputs) {
  std::vector<Complex> results(inputs.size());
  butterfly(
      std::ssize(inputs), [&](dim_t p) { return inputs[as_size(p)]; },
      [&](dim_t q, Complex a) { results[as_size(q)] = a; });
  return results;
}

Complex add_terms(Complex total, const std::array<Value, terms_at_once>& factors,
                  const std::array<Complex, terms_at_once>& terms) {
  Complex sum{factors[0] * terms[0].re, factors[0] * terms[0].im};
  for (std::size_t i = 1; i < terms.size(); ++i)
    sum = {fma(factors[i], terms[i].re, sum.re), fma(factors[i], terms[i].im, sum.im)};
  return {total.re + sum.re, total.im + sum.im};
}

std::array<Complex, 2> untangle(Complex a, Complex b, Complex w) {
  // The difference is negated so that equal numbers give imaginary parts of +0.
  const Complex sum{a.re + b.re, a.im - b.im};
  const Complex turned = times({a.im + b.im, b.re - a.re}, w);
  return {Complex{sum.re + turned.re, sum.im + turned.im},
          Complex{sum.re - turned.re, turned.im - sum.im}};
}

}  // namespace ingot::jit::fourier
