// The steps of kernel/fourier/butterflies.hpp on OpenCL expressions of the type `number`, a vector
// of two parts.
#pragma once

#include "jit/opencl/source/source.hpp"

namespace ingot::opencl::transforms {

inline constexpr std::string_view zero = "(number)(0)";

inline std::string swapped(std::string_view a) { return fmt::format("({}).yx", a); }

/// Each function writes its statements, and returns its results.
class Arithmetic {
 public:
  Arithmetic(SourceWriter& writer, ir::Type parts) : source(writer), parts_(parts) {}

  /// A name for an expression's value.
  std::string named(std::string_view value) const;
  std::string times(const std::string& a, const std::string& b) const;
  Names butterfly(const Names& inputs) const;
  /// Takes the real parts of the factors if `part` is 0, and otherwise the imaginary ones.
  std::string add_terms(const std::string& total, const Names& factors, int part,
                        const Names& terms) const;
  Names untangle(const std::string& a, const std::string& b, const std::string& w) const;
  /// A real times `factor`, which is first rounded to its type.
  std::string scaled(const std::string& real, double factor) const;

  SourceWriter& source;

 private:
  template <class Emit>
  Names call(const Names& arguments, Emit emit) const;

  ir::Type parts_;
};

}  // namespace ingot::opencl::transforms
