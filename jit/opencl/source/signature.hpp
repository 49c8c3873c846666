// How a kernel's operands reach OpenCL: which buffers it takes, and which 64-bit words.
#pragma once

#include <string>
#include <vector>

#include "jit/kernel/kernel.hpp"

namespace ingot::opencl {

/// The arguments that a pattern may add to one kernel, and the buffer of spilled words.
inline constexpr dim_t reserved_arguments = 12;
inline constexpr dim_t word_bytes = 8;
/// The most that one instruction loads or stores.
inline constexpr dim_t vector_bytes = 16;

/// What a kernel multiplies by in place of dividing by this positive number, which GPUs emulate.
dim_t reciprocal_of(dim_t divisor);

/// One array among the arguments: a pointer for each piece.
struct ArraySlot {
  std::size_t pieces = 1;
  int shift = 0;

  bool operator==(const ArraySlot&) const = default;
};

/// Which array holds each operand, and then each table.
struct ArgumentLayout {
  static constexpr std::size_t no_slot = ~std::size_t{0};

  std::vector<ArraySlot> slots;
  std::vector<std::size_t> slot_of;

  dim_t pointers() const;
  bool operator==(const ArgumentLayout&) const = default;
};

/// Names the words. They come in the order: geometry, offsets of operands and tables, scalars.
class Signature {
 public:
  Signature(const jit::Kernel& kernel, const jit::Geometry& geometry, ArgumentLayout layout,
            dim_t argument_bytes);

  const ArgumentLayout& layout() const { return layout_; }
  const std::vector<std::string>& words() const { return words_; }
  /// How many words are arguments. The rest come in a buffer.
  std::size_t direct_words() const { return direct_words_; }
  /// The values of the first words.
  const std::vector<dim_t>& geometry_words() const { return geometry_words_; }

  /// An axis is named by its letter, `k` for kept or `i` for inner, and its number.
  static std::string extent(char letter, std::size_t axis);
  /// The word that holds `reciprocal_of` another. Extents have one, if there are several.
  static std::string reciprocal(std::string_view divisor);
  static std::string offset(std::size_t operand);
  static std::string scalar(std::size_t number);
  /// What an axis adds to an operand's index, such as " + k0 * k0_stride2". Strides of 0 and 1 are
  /// part of the source, so that the compiler sees broadcast and contiguous access.
  static std::string term(char letter, std::size_t axis, std::size_t operand, dim_t stride);
  /// The expression for that stride.
  static std::string stride(char letter, std::size_t axis, std::size_t operand, dim_t stride);

 private:
  void add_axes(char letter, const jit::Axes& axes);

  ArgumentLayout layout_;
  std::vector<std::string> words_;
  std::vector<dim_t> geometry_words_;
  std::size_t direct_words_ = 0;
};

}  // namespace ingot::opencl
