// Indented OpenCL C, and the typed variables that hold IR values in it.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "jit/ir/program.hpp"

namespace ingot::opencl {

/// C expressions, one for each value of a state, a summary or an argument list.
using Names = std::vector<std::string>;
using Types = std::vector<ir::Type>;
using Writer = std::function<void()>;

/// Integers are unsigned, so that they wrap.
std::string_view c_type(ir::Type type);
/// The unsigned type as wide as an element. Memory is only ever accessed as one of these.
std::string_view c_type(ir::Storage storage);

/// `bits`, an integer expression, as a value of `type`.
std::string from_bits(ir::Type type, std::string_view bits);
std::string to_bits(ir::Type type, std::string_view value);
/// The value of an element in memory.
std::string loaded(ir::Storage storage, std::string_view element);

Names operator+(Names first, const Names& second);
/// Each array's element at `index`.
Names at(const Names& arrays, std::string_view index);
dim_t bytes_of(const Types& types);

class Text {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    append(fmt::format(format, std::forward<Args>(args)...));
  }
  void open(std::string_view heading);
  void close();
  void block(std::string_view heading, const Writer& inside);
  void barrier() { append("barrier(CLK_LOCAL_MEM_FENCE);"); }

  std::string fresh(std::string_view stem);
  /// Variables that start as `values`.
  Names variables(std::string_view stem, const Types& types, const Names& values);
  /// One array per type; `space` is `__local` or `__private`.
  Names arrays(std::string_view space, std::string_view stem, const Types& types, dim_t length);
  void assign(const Names& places, const Names& values);

  const std::string& str() const { return text_; }

 private:
  void append(std::string_view content);

  std::string text_;
  std::size_t depth_ = 0;
  int names_ = 0;
};

}  // namespace ingot::opencl
