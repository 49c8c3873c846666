// What becomes of the totals of a contraction's blocks.
//
// A task takes one leaf of the tree in tree.hpp: `length` steps from `begin`, in an aligned power
// of two of blocks. It merges those on a private stack, so most products need no scratch memory.
#pragma once

#include "jit/opencl/patterns/tree.hpp"

namespace ingot::opencl::contract {

inline constexpr dim_t stack_levels = 3;
inline constexpr dim_t longest_leaf = jit::block_length << stack_levels;

/// Such a product has no stack and no tree, and so a program that is quicker to build and run.
bool is_one_block(const Problem& problem);
/// Defines `begin` and `length`, given `leaf`.
void write_leaf(SourceWriter& source);
/// Writes the outputs for a whole row's summary, at the coordinates defined.
void write_result(SourceWriter& source, const jit::Kernel& kernel, const Names& summary);

class Conclusion {
 public:
  /// Declares the stack of a work-item with this many results.
  Conclusion(SourceWriter& source, const Problem& problem, const Tree& tree, dim_t results);

  /// Takes the total of the block that starts at step `block` of the leaf, for the work-item's
  /// result `number`. That is `row` of the tree, at the coordinates defined.
  void write(const std::string& total, std::string_view number) const;

 private:
  SourceWriter& source_;
  const Problem& problem_;
  const Tree& tree_;
  Names stack_;
};

}  // namespace ingot::opencl::contract
