// The naive evaluator's element-wise functions: one at a time, in plain C++, with NumPy's types.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "test/support/host.hpp"

namespace ingot::test::naive {

DType result_type(DType a, DType b);
/// Of any number of arrays: the first type that each of them promotes to without changing it.
DType result_type(const std::vector<DType>& types);
/// Both as they are compared: promoted if either is floating, and otherwise as they are.
std::pair<Host, Host> comparable(const Host& a, const Host& b);

Host astype(const Host& a, DType dtype);
Host where(const Host& condition, const Host& a, const Host& b);
Host clip(const Host& a, const Host& low, const Host& high);
Host fma(const Host& a, const Host& b, const Host& c);
Host integer_pow(const Host& a, const Host& b);
/// For a floating `a`.
Host ldexp(const Host& a, const Host& exponent);
std::pair<Host, Host> frexp(const Host& a);

/// One of Ingot's functions beside its model, which gives nothing for types that must be refused.
struct Unary {
  std::string_view name;
  Array (*function)(const Array&);
  std::optional<Host> (*model)(const Host&);
};

struct Binary {
  std::string_view name;
  Array (*function)(const Operand&, const Operand&);
  std::optional<Host> (*model)(const Host&, const Host&);
};

/// Every exact function of one operand, and of two that promote.
std::span<const Unary> unary_functions();
std::span<const Binary> binary_functions();

/// The model of the function with this name.
Host apply(std::string_view name, const Host& a);
Host apply(std::string_view name, const Host& a, const Host& b);

}  // namespace ingot::test::naive
