// The OpenCL program of one kernel: what every pattern needs to write its part of it.
#pragma once

#include <initializer_list>

#include "jit/opencl/source/signature.hpp"
#include "jit/opencl/source/translate.hpp"

namespace ingot::opencl {

/// One `__kernel`. It takes `scratch` buffers of `ulong`, `words`, and the operands if it wants
/// them.
struct EntryPoint {
  std::string_view name;
  std::vector<std::string_view> scratch;
  std::vector<std::string_view> words;
  dim_t group_size = 1;
  bool has_operands = true;
  /// The words that it divides by. Their reciprocals follow the words, without being named.
  std::vector<std::string_view> divisors = {};
};

/// Some of the kept (`k`) or inner (`i`) axes, outermost first.
struct AxisSet {
  char letter = 'k';
  std::vector<std::size_t> numbers;

  static AxisSet leading(char letter, std::size_t count);
  /// The expression for the number of positions that they span.
  std::string extent() const;
};

class SourceWriter : public Text {
 public:
  SourceWriter(const jit::Kernel& kernel, const jit::Geometry& geometry,
               const Signature& signature);

  /// Inside, `lid` is the local id, `group` the group's and `item` the global one.
  void entry_point(const EntryPoint& entry, const Writer& inside);

  /// Defines `name` as the remainder of a non-negative `long`, and returns the quotient. The
  /// divisor is one of the entry point's `divisors`, or the extent of one of several axes.
  std::string divide(std::string_view name, std::string_view position, std::string_view divisor);

  /// Define the coordinates of a row-major position along the kept or the inner axes.
  void locate_kept(std::string_view position);
  void locate_inner(std::string_view position);
  /// The same for the kept axes, given the position along the last and along the others.
  void locate_kept(std::string_view row, std::string_view column);
  void locate(const AxisSet& axes, std::string position);
  /// What the coordinates along those axes add to an operand's index: nothing, or " + ...".
  std::string terms(std::size_t operand, const AxisSet& axes) const;
  /// The same for all the axes.
  std::string terms(std::size_t operand) const;
  /// An operand's index at the coordinates defined.
  std::string index_of(std::size_t operand) const;
  /// An operand's element at an index, as a place for its bits.
  std::string element(std::size_t operand, ir::Storage storage, std::string_view index) const;

  const jit::Kernel& kernel() const { return kernel_; }
  const jit::Axes& axes(char letter) const {
    return letter == 'k' ? geometry_.kept : geometry_.inner;
  }

  Names call(const ir::Program& function, const Names& arguments);
  std::string input(std::size_t number, const std::string& index) const;
  /// The inputs from `first` on, at the coordinates defined.
  Names inputs(std::size_t first = 0) const;
  /// Runs the body at the coordinates defined, writes its stores if asked, and returns the feeds.
  Names feeds(bool with_stores = true);
  /// Writes the stores at the coordinates defined.
  void write_stores(const Names& values);
  /// Asks a CPU to fetch what lies ahead of the inputs that are contiguous along the inner axes.
  void prefetch_inputs();
  /// Spares a CPU a stall. Call it first in an entry point whose work-items need not be vectors.
  /// One whose groups have a single work-item does so by itself.
  void touch_constants();
  /// Writes the outputs from `first` on, at the coordinates defined.
  void write_outputs(const Names& values, std::size_t first = 0);
  /// An output's element at an index, as a place for its bits.
  std::string output_element(std::string_view index, std::size_t output = 0);

  /// The whole program.
  std::string finish() const;

 private:
  void write(std::size_t operand, ir::Storage storage, std::string_view value);
  Names parameters(const EntryPoint& entry) const;

  const jit::Kernel& kernel_;
  const jit::Geometry& geometry_;
  const Signature& signature_;
  ConstantTables constants_;
};

/// The body, and those of the reducer, the loop, the transform and the steps of a row.
std::vector<const ir::Program*> functions_of(const jit::Kernel& kernel);
/// Whether any of the kernel's functions holds an f64.
bool uses_f64(const jit::Kernel& kernel);

}  // namespace ingot::opencl
