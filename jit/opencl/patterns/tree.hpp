// The tree of summaries that reductions and scans share, in bounded memory.
//
// A *row* is one kept position, and a *leaf* one block or segment of it. Launches take a few rows
// and a *chunk* of their leaves: an aligned power of two of them, and so a subtree. Within a chunk,
// `totals` is a Fenwick tree: entry i ends up as the largest whole subtree that ends with leaf i.
// Across chunks, `stack` is a binary counter: while bit j of the chunk's number is set, entry j is
// the subtree of 2^j earlier chunks. Either way, the subtrees before a leaf are its number's bits.
#pragma once

#include "jit/kernel/derived.hpp"
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl {

/// The leaves that one launch works on.
struct Chunk {
  dim_t first_row;
  dim_t rows;
  dim_t number;
  dim_t first_leaf;
  dim_t leaves;
  bool is_last;
  cl_mem totals;
  cl_mem stack;
};

/// How work is cut into *tasks*, each of which summarises one leaf of a *band* of adjacent rows.
struct Tasks {
  dim_t bands;
  dim_t rows_per_band;
  dim_t leaves;
  /// What one of them counts against `launch_elements`.
  dim_t elements;
  /// Whether neighbouring rows read neighbouring memory.
  bool is_column_like;
  /// How many run at once. A launch takes a multiple, so that none ends on a half-idle device.
  dim_t wave = 1;
  /// The scratch memory that one takes beside its summaries.
  dim_t own_bytes = 0;
};

/// Merges a power of two of adjacent subtrees as the tree does. Each of them then is the largest
/// whole subtree that ends with it, which changes only every second one.
void merge_run(SourceWriter& source, const jit::Reducer& reducer, std::vector<Names>& run);

class Tree {
 public:
  Tree(const Problem& problem, const Tasks& tasks);
  /// Over the first `elements` of each row, with one row to a band.
  Tree(const Problem& problem, dim_t elements, dim_t leaf_length);

  const Types& types() const { return types_; }
  /// Whether a row is one leaf, whose summary need not be stored.
  bool is_trivial() const { return leaves_ == 1 && !jit::continues(problem_.kernel); }

  /// Defines `row` and `leaf` for a task below `rows * leaves`, so that neighbouring tasks read
  /// neighbouring memory.
  void write_task(SourceWriter& source, std::string_view task) const;
  /// The summary at an index of `totals` or `stack`.
  Names load(std::string_view buffer, std::string_view index) const;
  void store(SourceWriter& source, std::string_view buffer, std::string_view index,
             const Names& summary) const;
  /// Merges into `state` all that comes before `leaf` of `row` in a swept chunk, as a scan does.
  void write_carry(SourceWriter& source, const Names& state) const;
  /// Merges into `state` one subtree for each bit of `number`, largest first. The expressions of
  /// `subtree` may use the bit's `level`, and the `rest` of the number below it.
  void write_earlier(SourceWriter& source, const Names& state, std::string_view type,
                     std::string_view number, const Names& subtree) const;
  /// For `row`, merges a swept chunk with the earlier ones and returns the result. Unless the
  /// entry point's word `is_last` is set, that stops at a whole subtree, which is pushed on the
  /// stack.
  Names write_total(SourceWriter& source) const;
  /// Writes the entry points that `finish` launches. `each_row` is what follows the sweep for one
  /// `row`: it calls `write_total`, and writes the result if `is_last`.
  void write_finish(SourceWriter& source, const Writer& each_row) const;

  /// The rows of the largest chunk, times its leaves.
  dim_t most_summaries() const { return chunk_rows_ * chunk_leaves_; }
  dim_t scratch_words() const { return totals_words() + stack_words(); }
  void each_chunk(Enqueuer& enqueuer, const std::function<void(const Chunk&)>& visit) const;
  /// Unless the tree is trivial, sweeps a chunk, which turns the leaves' summaries in `totals` into
  /// the Fenwick tree, and finishes each row. What comes before the chunk stays on the stack.
  void finish(Enqueuer& enqueuer, const Chunk& chunk) const;

 private:
  void write_sweep(SourceWriter& source) const;
  Names write_run(SourceWriter& source) const;
  std::string place_in_run(std::string_view count) const;
  dim_t totals_words() const;
  dim_t stack_words() const;

  Problem problem_;
  Types types_;
  dim_t rows_;
  dim_t leaves_;
  dim_t run_;
  dim_t chunk_rows_;
  dim_t chunk_leaves_;
  EntryPoint sweep_;
  EntryPoint finish_;
};

}  // namespace ingot::opencl
