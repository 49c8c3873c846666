// The parts of complex numbers. Other element-wise functions take c64 and c128 where that has a
// meaning, and otherwise throw UsageError.
#pragma once

#include "ingot/array.hpp"

namespace ingot {
// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// re + i im, with the bits of both. It is c64 if they promote to f32 or less, and else c128.
[[nodiscard]] INGOT_API Array complex(const Operand& re, const Operand& im);

/// The parts. A real array is its own real part, and has an imaginary part of zeros.
[[nodiscard]] INGOT_API Array real(const Array& a);
[[nodiscard]] INGOT_API Array imag(const Array& a);
/// With the sign of the imaginary part flipped.
[[nodiscard]] INGOT_API Array conj(const Array& a);
/// atan2(imag(a), real(a)).
[[nodiscard]] INGOT_API Array angle(const Array& a);

}  // namespace functions

using namespace functions;

}  // namespace ingot
