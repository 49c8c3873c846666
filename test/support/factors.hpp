// Operands whose product shows its order.
#pragma once

#include "test/support/host.hpp"

namespace ingot::test {

struct Factors {
  Host a, b;
};

/// Operands of `matmul` whose terms cancel in shuffled pairs, so that a result is all rounding
/// error. Their range is narrow, so each term shows too. Integers get random bits.
Factors cancelling_terms(DType dtype, const Shape& a, const Shape& b);

/// The same with whole blocks of 1,024 terms, in f32 or f64. Their range is so wide that even the
/// compensated tree above them shows its order.
Factors cancelling_blocks(DType dtype, const Shape& a, const Shape& b);

}  // namespace ingot::test
