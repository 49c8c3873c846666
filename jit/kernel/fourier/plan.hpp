// The arithmetic of a `Pattern::transform`. It depends on the kind and the length alone. A device
// may take the operations in any order, and gets the same bits.
//
// `times`, `butterfly`, `add_terms` and `untangle` are in butterflies.hpp. `Roots(n)(k)` is
// exp(-2πik/n), from roots.hpp, with each part rounded to the transform's type. To *swap* a number
// is to exchange its parts.
#pragma once

#include <vector>

#include "jit/kernel/kernel.hpp"

namespace ingot::jit::fourier {

/// Up to this, a radix has a `butterfly`. Larger ones are primes.
inline constexpr dim_t largest_butterfly = 16;

/// Makes transforms of length `done * radix` of those of length `done`. Y[j][k] is element k of the
/// transform of x[j], x[j + d], x[j + 2d] ..., where d is `radix * rest` before the pass and `rest`
/// after it. For each j < rest and k < done:
///
///     a[0] = Y[j][k]
///     a[p] = times(Y[j + p * rest][k], w(p, k))       for 0 < p < radix
///     Y'[j][k + q * done] = butterfly(a)[q]           for q < radix
///
/// The first pass has no `times`. Others have it even where w is 1. With r = Roots(Dft::length) and
/// s = Dft::split:
///
///     w(p, k) = r(p * rest * k)                                          if done <= s
///     w(p, k) = times(r(p * rest * (k % s)), r(p * rest * (k - k % s)))   otherwise
///
/// In place of `butterfly`, a larger prime has, for 0 < p <= radix / 2 and q <= radix / 2:
///
///     sum[p] = a[p] + a[radix - p], difference[p] = a[p] - a[radix - p]
///     c[p] = r(p * q % radix * rest * done)
///     A = a[0], B = +0
///     A = add_terms(A, the real parts of c, sum)                for p from 1, 5, 9 ... in turn
///     B = add_terms(B, the imaginary parts of c, difference)    likewise
///     result[radix - q] = (A.re + B.im, A.im - B.re), unless q is 0
///     result[q] = (A.re - B.im, A.im + B.re)
///
/// `add_terms` takes four at a time, and past the last p, the terms and their factors are +0.
struct Pass {
  dim_t radix;
  dim_t done;
  dim_t rest;
};

/// A forward transform by passes. One of length 1 has none.
struct Dft {
  dim_t length = 1;
  std::vector<Pass> passes;
  /// The length itself, unless tables of that size would be a burden. It is then the `done` of some
  /// pass, near the square root.
  dim_t split = 1;
};

/// A transform of length n has a *core*: a forward transform of complex numbers, from z to Z.
///
/// - forward: z is the line, and Z the result.
/// - inverse: the same, with each element of both swapped.
/// - from_real, packed: z[j] = (x[2j], x[2j + 1]). With h = n / 2, Z[h] = Z[0] and each k <= h / 2,
///   (X[k], X[h - k]) = untangle(Z[k], Z[h - k], Roots(n)(k)).
/// - to_real, packed: the imaginary parts of X[0] and X[h] are +0. For each k <= h / 2,
///   (u[h - k], u[k]) = untangle(X[h - k], X[k], Roots(n)(k)). z[j] is u[j] swapped, and
///   (x[2j], x[2j + 1]) is Z[j] swapped.
/// - from_real, not packed: z[j] = (x[j], +0) and X[k] = Z[k], but the imaginary part of X[0]
///   is +0, and of X[n / 2] if n is even.
/// - to_real, not packed: z[k] is X[k] + X[k] swapped for 0 < k < n - k. It is (+0, X[k].re) for
///   k = 0 and k = n - k, and (+0, +0) for the others. x[j] is the imaginary part of Z[j].
///
/// Where k = h - k, the result that is written with k counts. Last, each part of each result is
/// multiplied by `scale_of`, rounded to the type, and given to `Transform::finish`.
///
/// The core is `dft` itself, unless its length has a large prime factor. It is then a convolution
/// (Bluestein's), with m = dft.length and the tables of roots.hpp:
///
///     u[j] = times(z[j], chirp[j]) for j < inputs, and (+0, +0) up to m
///     v[k] = times(dft(u)[k], dft(taps)[k]), swapped
///     Z[k] = times(dft(v)[k] swapped, chirp[k]) for k < outputs
struct Plan {
  Transform::Kind kind;
  dim_t length;
  bool is_packed;
  /// The core's length, how many leading z may be other than 0, and how many leading Z are used.
  dim_t core;
  dim_t inputs;
  dim_t outputs;
  Dft dft;

  bool convolves() const { return dft.length != core; }
};

Plan plan_for(Transform::Kind kind, dim_t length);
/// The inner axis may be shorter than the line that the plan takes, which then goes on with +0.
Plan plan_for(const Kernel& kernel, const Geometry& geometry);

double scale_of(const Plan& plan, Transform::Scale scale);

}  // namespace ingot::jit::fourier
