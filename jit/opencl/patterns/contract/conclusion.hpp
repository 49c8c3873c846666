// What becomes of the totals of a contraction's blocks.
//
// A task takes one leaf of the tree in tree.hpp: `length` steps from `begin`, in an aligned power
// of two of blocks. It merges those on a stack of its own, so most products need no second kernel.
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

/// Takes the totals of the block that starts at step `block` of the leaf, for `width` results `c`.
/// `stack` has each one's places at a `level`. Defines `ends_leaf`, and returns arrays that then
/// hold the leaf's summaries.
Names write_summaries(SourceWriter& source, const Problem& problem, const std::string& total,
                      dim_t width, const Names& stack);
/// Hands on a leaf's summary for `row` of the tree, at the coordinates defined.
void write_conclusion(SourceWriter& source, const Problem& problem, const Tree& tree,
                      const Names& summary);
/// Declares the stacks of this many results, and returns the places of the one with that number.
Names private_stack(SourceWriter& source, const Problem& problem, dim_t results,
                    std::string_view number);

}  // namespace ingot::opencl::contract
