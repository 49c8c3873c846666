// Finds the routines on narrow integers that need not widen them to 32 bits.
#pragma once

#include <vector>

#include "jit/ir/program.hpp"

namespace ingot::orc {

/// How many bits an i32 value needs.
struct Width {
  int signed_bits = 32;
  bool is_natural = false;  // it is never negative

  bool fits_signed(int bits) const { return signed_bits <= bits; }
  bool fits_unsigned(int bits) const { return is_natural && signed_bits <= bits + 1; }
};

/// Each lane holds only the low `bits` of a value. Sums, products and logic need no more. Whatever
/// else the routine does, such as comparing, is done to values that are known to fit.
struct Narrowing {
  /// 8 or 16, or 0 if the routine needs whole values.
  int bits = 0;
  /// By instruction.
  std::vector<Width> widths;
};

Narrowing narrowing_of(const ir::Program& routine);

/// For a right shift that undoes a left one, and so extends a sign: how many low bits it keeps.
/// Otherwise 0.
int sign_extended_bits(const ir::Program& routine, const ir::Instr& instr);

/// Whether it shifts out the low half of a product of two unsigned 16-bit values.
bool is_high_product(const ir::Program& routine, const ir::Instr& instr,
                     const std::vector<Width>& widths);

}  // namespace ingot::orc
