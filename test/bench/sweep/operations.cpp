// The operations of sweep.py, behind C functions that it calls on NumPy's own arrays.
#include <chrono>
#include <cstdio>
#include <map>
#include <string>

#include "ingot/ingot.hpp"

namespace ingot::bench {
namespace {

using Operation = Array (*)(const Array&, const Array&, const Array&);

#define INGOT_SWEPT(name, expression)                  \
  {name,                                               \
   [](const Array& a, [[maybe_unused]] const Array& b, \
      [[maybe_unused]] const Array& mask) -> Array { return expression; }}

Operation operation_named(const std::string& name) {
  static const std::map<std::string, Operation> operations{
      INGOT_SWEPT("copy", copy(a)),
      INGOT_SWEPT("add", a + b),
      INGOT_SWEPT("multiply", multiply(a, b)),
      INGOT_SWEPT("add_number", a + 3),
      INGOT_SWEPT("divide", a / b),
      INGOT_SWEPT("floor_divide", floor_divide(a, b)),
      INGOT_SWEPT("floor_divide_number", floor_divide(a, 7)),
      INGOT_SWEPT("remainder_number", remainder(a, 7)),
      INGOT_SWEPT("negative", -a),
      INGOT_SWEPT("abs", abs(a)),
      INGOT_SWEPT("maximum", maximum(a, b)),
      INGOT_SWEPT("clip", clip(a, 20, 70)),
      INGOT_SWEPT("and", (a & b)),
      INGOT_SWEPT("invert", ~a),
      INGOT_SWEPT("shift", a >> 2),
      INGOT_SWEPT("less", a < b),
      INGOT_SWEPT("equal_number", a == 7),
      INGOT_SWEPT("isnan", isnan(a)),
      INGOT_SWEPT("where", where(mask, a, b)),
      INGOT_SWEPT("to_bool", a.astype(boolean)),
      INGOT_SWEPT("to_u8", a.astype(u8)),
      INGOT_SWEPT("to_i32", a.astype(i32)),
      INGOT_SWEPT("to_i64", a.astype(i64)),
      INGOT_SWEPT("to_f16", a.astype(f16)),
      INGOT_SWEPT("to_f32", a.astype(f32)),
      INGOT_SWEPT("to_f64", a.astype(f64)),
      INGOT_SWEPT("floor", floor(a)),
      INGOT_SWEPT("sqrt", sqrt(a)),
      INGOT_SWEPT("exp", exp(a)),
      INGOT_SWEPT("log", log(a)),
      INGOT_SWEPT("sin", sin(a)),
      INGOT_SWEPT("tanh", tanh(a)),
      INGOT_SWEPT("pow", pow(a, b)),
      INGOT_SWEPT("sum", sum(a)),
      INGOT_SWEPT("sum_0", sum(a, {.axis = 0})),
      INGOT_SWEPT("sum_1", sum(a, {.axis = 1})),
      INGOT_SWEPT("mean", mean(a)),
      INGOT_SWEPT("var", var(a)),
      INGOT_SWEPT("max", max(a)),
      INGOT_SWEPT("max_0", max(a, {.axis = 0})),
      INGOT_SWEPT("max_1", max(a, {.axis = 1})),
      INGOT_SWEPT("argmax", argmax(a)),
      INGOT_SWEPT("argmax_0", argmax(a, {.axis = 0})),
      INGOT_SWEPT("argmax_1", argmax(a, {.axis = 1})),
      INGOT_SWEPT("count_nonzero", count_nonzero(a)),
      INGOT_SWEPT("any", any(a)),
      INGOT_SWEPT("all", all(a)),
      INGOT_SWEPT("cumsum", cumsum(a)),
      INGOT_SWEPT("cumsum_0", cumsum(a, {.axis = 0})),
      INGOT_SWEPT("cumsum_1", cumsum(a, {.axis = 1})),
  };
  return operations.at(name);
}

DType dtype_named(const std::string& name) {
  static const std::map<std::string, DType> dtypes{{"bool", boolean}, {"u8", u8},   {"i16", i16},
                                                   {"i32", i32},      {"i64", i64}, {"f16", f16},
                                                   {"f32", f32},      {"f64", f64}};
  return dtypes.at(name);
}

struct Case {
  Operation operation = nullptr;
  std::vector<Array> operands;

  Array call() const { return eval(operation(operands[0], operands[1], operands[2])); }
};

Case& current() {
  static auto* const loaded = new Case;
  return *loaded;
}

}  // namespace

/// A matrix of NumPy's. Its strides are in elements, and `lowest` is its lowest address.
struct Matrix {
  const char* dtype;
  const void* lowest;
  dim_t rows;
  dim_t columns;
  dim_t row_stride;
  dim_t column_stride;

  Array borrowed() const {
    const Shape strides{std::abs(row_stride), std::abs(column_stride)};
    const dim_t count = (rows - 1) * strides[0] + (columns - 1) * strides[1] + 1;
    const Array forward =
        detail::borrow(lowest, count, dtype_named(dtype), {rows, columns}, &strides, {});
    const Array upright = row_stride < 0 ? flip(forward, 0) : forward;
    return column_stride < 0 ? flip(upright, 1) : upright;
  }
};

extern "C" {

/// Runs the operation once on three operands, and waits for its fastest code. Returns the number
/// of its results, or -1 after printing why it failed.
INGOT_API dim_t sweep_load(const char* operation, const Matrix* operands) try {
  current() = {operation_named(operation),
               {operands[0].borrowed(), operands[1].borrowed(), operands[2].borrowed()}};
  const dim_t size = current().call().size();
  wait_for_compiler();
  return size;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", operation, error.what());
  return -1;
}

INGOT_API void sweep_results(double* out) {
  std::ranges::copy(current().call().astype(f64).to_vector<double>(), out);
}

/// In seconds.
INGOT_API double sweep_time(dim_t calls) {
  const auto start = std::chrono::steady_clock::now();
  for (dim_t i = 0; i < calls; ++i) static_cast<void>(current().call());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
}

}  // namespace ingot::bench
