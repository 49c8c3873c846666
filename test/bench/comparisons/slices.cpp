// Whole programs as a user of NumPy would write them. slices.py has the same lines.
#include <algorithm>
#include <utility>

#include "ingot/ingot.hpp"
#include "jit/support/integers.hpp"
#include "test/bench/comparisons/comparison.hpp"

namespace ingot::bench {
namespace {

constexpr Index mid{1, -1}, lo{0, -2}, hi{2, end};

Array normal(const Shape& shape) { return random::Generator(1).normal(shape, f64); }

// Solves the system whose right side is the last column, with partial pivoting.
Arrays gaussian_elimination(const Arrays& in) {
  Array a = in[0];
  const dim_t n = a.dim(0);
  for (dim_t k = 0; k < n - 1; ++k) {
    const dim_t p = k + argmax(abs(a({k, end}, k))).item<dim_t>();
    const Array swapped = take(a, {p, k}, 0);
    a(k) = swapped(0);
    a(p) = swapped(1);
    const Array factors = a({k + 1, end}, k) / a(k, k);
    a({k + 1, end}, {k, end}) -= factors({}, newaxis) * a(k, {k, end});
  }
  Array x = zeros(n, f64);
  for (dim_t i = n - 1; i >= 0; --i) {
    x(i) = (a(i, n) - dot(a(i, {i + 1, n}), x({i + 1, end}))) / a(i, i);
  }
  return {x};
}

// The QR factors, by the modified method: each new direction leaves all later columns at once.
Arrays gram_schmidt(const Arrays& in) {
  Array q = in[0];
  const dim_t n = q.dim(1);
  Array r = zeros({n, n}, f64);
  for (dim_t k = 0; k < n; ++k) {
    r(k, k) = norm(q({}, k));
    q({}, k) /= r(k, k);
    r(k, {k + 1, end}) = dot(q({}, k), transpose(q({}, {k + 1, end})));
    q({}, {k + 1, end}) -= q({}, k, newaxis) * r(k, {k + 1, end});
  }
  return {q, r};
}

// A symmetric matrix in compressed rows, as values, columns and row starts, and a right side. Each
// row has a dominant diagonal, and the same scattered distances to 19 other columns.
Arrays sparse_system() {
  constexpr dim_t n = 200'000, per_row = 20;
  const Array reach = pow(arange(1, 10), 5);
  const Array distances = concat({array<dim_t>({0, n / 2}), reach, n - reach});
  const Array columns = (arange(n)({}, newaxis) + distances) % n;
  const Array weights = 0.5 + 0.5 * random::Generator(2).uniform(n, f64);
  Array values = -weights({}, newaxis) * take(weights, columns);
  values({}, 0) = 4 - sum(values({}, {1, end}), {.axis = 1});
  return {flatten(values), flatten(columns), arange(n + 1) * per_row, normal(n)};
}

// NumPy sums the rows from their starts, and Ingot from the row of each value.
Arrays conjugate_gradients(const Arrays& in) {
  constexpr double residual = 1e-8;
  const Array &values = in[0], &columns = in[1], &starts = in[2], &b = in[3];
  const Array rows = repeat(arange(b.size()), starts({1, end}) - starts({0, -1}));
  Array x = zeros_like(b), r = b, p = b, squared = dot(r, r);
  const double enough = residual * residual * squared.item<double>();
  dim_t steps = 0;
  while (squared.item<double>() > enough) {
    const Array product = segment_sum(values * take(p, columns), rows, b.size());
    const Array alpha = squared / dot(p, product);
    x += alpha * p;
    r -= alpha * product;
    const Array before = std::exchange(squared, dot(r, r));
    p = r + squared / before * p;
    ++steps;
  }
  return {x, full({}, steps, i64)};
}

// The heat equation on a square with cold edges, by alternating directions. Each half step solves
// its tridiagonal systems by Thomas's algorithm, for which `g` has the reciprocals of the pivots.
Arrays crank_nicolson(const Arrays& in) {
  constexpr int steps = 20;
  constexpr double r = 0.8;
  Array u = in[0];
  const dim_t n = u.dim(0) - 2;
  std::vector g{1 / (1 + 2 * r)};
  while (std::ssize(g) < n) g.push_back(1 / (1 + 2 * r - r * r * g.back()));
  for (int step = 0; step < steps; ++step) {
    Array d = (1 - 2 * r) * u(mid, mid) + r * (u(mid, lo) + u(mid, hi));
    d(0) *= g[0];
    for (dim_t i = 1; i < n; ++i) d(i) = (d(i) + r * d(i - 1)) * g[as_size(i)];
    for (dim_t i = n - 2; i >= 0; --i) d(i) += r * g[as_size(i)] * d(i + 1);
    u(mid, mid) = d;
    d = (1 - 2 * r) * u(mid, mid) + r * (u(lo, mid) + u(hi, mid));
    d({}, 0) *= g[0];
    for (dim_t j = 1; j < n; ++j) d({}, j) = (d({}, j) + r * d({}, j - 1)) * g[as_size(j)];
    for (dim_t j = n - 2; j >= 0; --j) d({}, j) += r * g[as_size(j)] * d({}, j + 1);
    u(mid, mid) = d;
  }
  return {u};
}

// The depth of still water with a low hump, and a number of steps.
Arrays hump(dim_t side, dim_t steps) {
  const Array x = linspace(-4, 4, side, f64);
  return {1 + 0.01 * exp(-square(x) - square(x({}, newaxis) - 0.5)), full({}, steps, i64)};
}

// Central differences on a periodic grid. The depth moves with the new velocities.
Arrays shallow_water(const Arrays& in) {
  constexpr double gravity = 9.81, half_step = 0.05;
  const auto across = [](const Array& f) { return roll(f, -1, 1) - roll(f, 1, 1); };
  const auto up = [](const Array& f) { return roll(f, -1, 0) - roll(f, 1, 0); };
  Array h = in[0], u = zeros_like(h), v = zeros_like(h);
  const dim_t centre = h.dim(0) / 2, steps = in[1].item<dim_t>();
  Arrays probes, energies;
  for (dim_t step = 0; step < steps; ++step) {
    const Array du = u * across(u) + v * up(u) + gravity * across(h);
    const Array dv = u * across(v) + v * up(v) + gravity * up(h);
    u -= half_step * du;
    v -= half_step * dv;
    h = h - half_step * (across(h * u) + up(h * v));
    probes.push_back(h(centre, centre));
    energies.push_back(0.5 * sum(h * (u * u + v * v + gravity * h)));
  }
  return {h, u, v, stack(probes), stack(energies)};
}

Arrays two_texts() {
  random::Generator letters(1);
  return {letters.integers(0, 4, 4000).astype(f64), letters.integers(0, 4, 4000).astype(f64)};
}

// Element i of diagonal d is the distance between i letters of `a` and d - i letters of `b`.
Arrays edit_distance(const Arrays& in) {
  const Array &a = in[0], &b = in[1];
  const dim_t n = a.size(), m = b.size();
  const Array backwards = flip(b);
  Array before = zeros(n + 1, f64), last = ones(n + 1, f64);
  for (dim_t d = 2; d <= n + m; ++d) {
    const dim_t i = std::max<dim_t>(1, d - m), j = std::min(n + 1, d);
    const Array differ = a({i - 1, j - 1}) != backwards({m - d + i, m - d + j});
    const Array gap = minimum(last({i - 1, j - 1}), last({i, j})) + 1;
    Array now = full(n + 1, d, f64);
    now({i, j}) = minimum(gap, before({i - 1, j - 1}) + differ);
    before = std::exchange(last, now);
  }
  return {last(n)};
}

Arrays image_and_new_size() {
  return {random::Generator(1).integers(0, 256, {2160, 3840, 3}, u8), full({}, 1440, i64),
          full({}, 2560, i64)};
}

Arrays bilinear_resize(const Arrays& in) {
  const auto resized = [](const Array& a, dim_t axis, dim_t count) {
    const dim_t extent = a.dim(axis);
    const double scale = static_cast<double>(extent) / static_cast<double>(count);
    const Array places = clip((arange(count, f64) + 0.5) * scale - 0.5, 0, extent - 1);
    const Array below = places.astype(i64);
    const Array above = minimum(below + 1, extent - 1);
    const Array weight = reshape(places - below, axis == 0 ? Shape{-1, 1, 1} : Shape{-1, 1});
    return take(a, below, axis) * (1 - weight) + take(a, above, axis) * weight;
  };
  const dim_t height = in[1].item<dim_t>(), width = in[2].item<dim_t>();
  return {round(resized(resized(in[0], 0, height), 1, width)).astype(u8)};
}

}  // namespace

const std::vector<Comparison>& slice_programs() {
  static const std::vector<Comparison> all{
      {"slices/gaussian_elimination", [] { return Arrays{normal({600, 601})}; },
       gaussian_elimination},
      {"slices/gram_schmidt", [] { return Arrays{normal({1000, 300})}; }, gram_schmidt},
      {"slices/conjugate_gradients", sparse_system, conjugate_gradients},
      {"slices/crank_nicolson", [] { return Arrays{pad(normal({298, 298}), 1)}; }, crank_nicolson},
      {"slices/shallow_water_64", [] { return hump(64, 500); }, shallow_water},
      {"slices/shallow_water_1024", [] { return hump(1024, 20); }, shallow_water},
      {"slices/edit_distance", two_texts, edit_distance},
      {"slices/bilinear_resize", image_and_new_size, bilinear_resize},
  };
  return all;
}

}  // namespace ingot::bench
