// IR functions as scalar OpenCL C statements.
#pragma once

#include <map>
#include <set>

#include "jit/opencl/source/text.hpp"

namespace ingot::opencl {

/// The constant tables and helpers of one OpenCL program. Tables share one array per width, because
/// every `__constant` variable counts against a limit that may be as low as eight.
class ConstantTables {
 public:
  /// The expression for `table[index]`.
  std::string lookup(ir::Type type, const std::vector<std::uint64_t>& table,
                     std::string_view index);
  /// The expression for a correctly rounded f32: a `div`, a `sqrt`, or a `convert` of an i64.
  std::string rounded(ir::Op op, std::string_view operands);
  std::string definitions() const;

 private:
  struct Array {
    std::vector<std::uint64_t> entries;
    std::map<std::vector<std::uint64_t>, std::size_t> starts;
  };

  std::map<ir::Type, Array> arrays_;
  std::set<ir::Op> rounded_;
};

/// How a function reaches what is outside it.
struct Environment {
  ConstantTables& constants;
  /// The `long` that holds a scalar.
  std::function<std::string(std::size_t)> scalar;
  /// The element of a table at an index.
  std::function<std::string(std::size_t, ir::Storage, std::string_view)> table;
};

/// Writes the function's statements, and returns its results. These never refer to `arguments`, so
/// they may be assigned to those in any order.
Names translate(Text& text, const ir::Program& function, const Names& arguments,
                const Environment& environment);

}  // namespace ingot::opencl
