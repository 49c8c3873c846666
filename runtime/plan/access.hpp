// The region analysis: which positions of a dispatch write a box of its result, and which elements
// those read. Row tiles, tiles on demand, writes in place and ranks' shares all rest on it.
#pragma once

#include "runtime/plan/executable.hpp"

namespace ingot::plan {

/// The walk of one operand through a dispatch's own axes, kept ones first.
Affine walk_of(const Dispatch& dispatch, std::size_t operand);
Extents extents_of(const Dispatch& dispatch);
/// Those that one operand walks, since a result's lines may have a length of their own.
Extents extents_of(const Dispatch& dispatch, std::size_t operand);

/// All of a dispatch's positions. Its inner axes count as one, as in primitives::TiledKernel.
Box whole_box(const Dispatch& dispatch);

/// The same with the part of the inner axis that it writes, if it writes along that.
Box written_box(const Dispatch& dispatch);

/// Such a box as boxes of the dispatch's own axes.
std::vector<Box> pieces_of(const Dispatch& dispatch, const Box& box);
/// Those of the positions that it reads to write the box.
std::vector<Box> pieces_read(const Dispatch& dispatch, const Box& box);

/// The lowest and highest element that an operand touches in a box of the dispatch's own axes.
Range reach(const Dispatch& dispatch, std::size_t operand, const Box& piece);

/// The coordinates that a dispatch writes in an array of these extents, if each follows one axis.
std::optional<std::vector<Affine>> written_coordinates(const Dispatch& dispatch,
                                                       const Extents& extents);

/// Some positions of a dispatch, and where they write.
struct Writers {
  Box box;
  Affine walk;
};

/// How a dispatch that has written coordinates writes an array of these extents.
class Writing {
 public:
  Writing(const Dispatch& dispatch, const Extents& extents);

  /// The positions that write a box of the array, if any do. `layout` walks the array, and says
  /// where its elements are to go.
  std::optional<Writers> writers_of(const Box& target, const Affine& layout) const;

 private:
  Box all_;
  std::size_t rank_;
  std::vector<Affine> coordinates_;
  // What it reaches along each axis of the array.
  std::vector<Range> reach_;
};

/// The types of what a kernel that runs on demand writes.
std::span<const ir::Storage> fields_of(const jit::Kernel& kernel);

/// Whether no position reads an element of `buffer` that another overwrites through `store`.
bool can_overwrite(const Dispatch& dispatch, std::size_t store, std::size_t buffer,
                   const Shape& shape);
/// The same for all of a step's dispatches, and one of its outputs.
bool can_overwrite(const Step& step, std::size_t output, std::size_t buffer, const Shape& shape);

/// How many times a walk through the piece passes over an input, which it does again for each
/// position of an outer axis that the input is broadcast along.
dim_t sweeps_over(const Dispatch& dispatch, std::size_t input, const Box& piece);

}  // namespace ingot::plan
