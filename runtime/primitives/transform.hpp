// The discrete Fourier transform along one axis.
#pragma once

#include "ingot/array.hpp"
#include "jit/kernel/kernel.hpp"

namespace ingot::primitives {

/// The transform of length `n`, at least 1, of each line along `axis`, which is not negative.
///
/// | kind             | `a`                      | The result                  |
/// | forward, inverse | n of c64 or c128         | The same                    |
/// | from_real        | n of f32 or f64          | n / 2 + 1 of c64 or c128    |
/// | to_real          | n / 2 + 1 of c64 or c128 | n of f32 or f64             |
///
/// `to_real` ignores the imaginary part of element 0, and of element n / 2 if n is even.
Array transformed(const Array& a, dim_t axis, dim_t n, jit::Transform::Kind kind,
                  jit::Transform::Scale scale);

/// Whether `a` may instead have this smaller extent, and is then continued with zeros.
bool pads_itself(jit::Transform::Kind kind, dim_t extent, dim_t n);

}  // namespace ingot::primitives
