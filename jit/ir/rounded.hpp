// Correctly rounded f32 division and square root, for devices whose own are only estimates.
#pragma once

#include "jit/ir/builder.hpp"

namespace ingot::ir {

/// What stands for the device's `/` and `sqrt`. Only their normal results of normal operands are
/// used, and those may be 16 ulp off, where OpenCL allows 4.
struct Estimates {
  std::function<Value(Value)> reciprocal;
  std::function<Value(Value)> root;
};

/// These give the bits of `Op::div` and `Op::sqrt`, from `fma` and integers.
Value rounded_quotient(Value a, Value b, const Estimates& estimates);
Value rounded_root(Value a, const Estimates& estimates);
/// An i64 as an f32, even if the device converts it by way of f64, as Oclgrind does.
Value rounded_conversion(Value a);

}  // namespace ingot::ir
