// One line of a program, as program.py writes it: a function's name and its arguments.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ingot/ingot.hpp"

namespace ingot::test {

/// Each accessor reads the argument at a position, from 0, and throws std::logic_error if it is of
/// another kind. An optional one that is `None` gives nothing.
class Statement {
 public:
  /// `vN` names `variables[N]`.
  Statement(const std::string& line, const std::vector<Array>& variables);

  const std::string& name() const { return name_; }
  const std::string& word(std::size_t i) const { return words_.at(i); }
  bool has(std::size_t i) const { return word(i) != "None"; }
  bool is_array(std::size_t i) const { return word(i).starts_with('v'); }

  const Array& array(std::size_t i) const;
  /// `True`, `-3`, `0.1`, or `0.1f` for a float.
  Scalar number(std::size_t i) const;
  Operand operand(std::size_t i) const;
  dim_t integer(std::size_t i) const;
  bool flag(std::size_t i) const { return word(i) == "True"; }
  DType dtype(std::size_t i) const;
  /// Lists are written `[2,3]`.
  Shape shape(std::size_t i) const;
  std::vector<Array> arrays(std::size_t i) const;
  /// `None`, an axis or a list.
  Axes axes(std::size_t i) const;
  /// A list in Python's notation, such as `[0,1::2,None,...]`.
  std::vector<Index> indices(std::size_t i) const;
  /// The same with arrays among them.
  std::vector<Subscript> subscripts(std::size_t i) const;

  std::optional<Array> optional_array(std::size_t i) const;
  std::optional<dim_t> optional_integer(std::size_t i) const;
  std::optional<double> optional_double(std::size_t i) const;
  std::optional<DType> optional_dtype(std::size_t i) const;

 private:
  std::string name_;
  std::vector<std::string> words_;
  const std::vector<Array>* variables_;
};

/// Makes the call through the public interface. One that writes does so to a copy, and returns it.
Array call(const Statement& statement);

/// Elements as their bytes in hexadecimal, in row-major order.
Array from_hex(DType dtype, const Shape& shape, const std::string& hex);
std::string to_hex(const Array& a);

}  // namespace ingot::test
