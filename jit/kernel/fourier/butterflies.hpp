// The arithmetic of a transform's steps, as functions that emit IR. plan.hpp says how they combine.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "jit/ir/builder.hpp"

namespace ingot::jit::fourier {

struct Complex {
  ir::Value re;
  ir::Value im;
};

inline Complex swapped(Complex a) { return {a.im, a.re}; }

/// The product, whose rounding depends on which factor comes first.
Complex times(Complex a, Complex b);

/// The forward transform of `radix` numbers, at most `largest_butterfly`. It asks for each number
/// when it first needs it, and gives each result once it has it, which keeps few values alive.
void butterfly(dim_t radix, const std::function<Complex(dim_t)>& input,
               const std::function<void(dim_t, Complex)>& output);
std::vector<Complex> butterfly(std::span<const Complex> inputs);

inline constexpr dim_t terms_at_once = 4;

/// `total` plus the sum of each real factor times its term.
Complex add_terms(Complex total, const std::array<ir::Value, terms_at_once>& factors,
                  const std::array<Complex, terms_at_once>& terms);

/// s + u and the conjugate of s - u, where s = a + conj(b) and u = -i w (a - conj(b)).
std::array<Complex, 2> untangle(Complex a, Complex b, Complex w);

}  // namespace ingot::jit::fourier
