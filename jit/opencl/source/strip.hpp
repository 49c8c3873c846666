// The positions that one work-item takes together. It loads them all before it uses the first, so
// that a GPU has several loads in flight, and it works out each operand's address once.
#pragma once

#include "jit/opencl/source/source.hpp"

namespace ingot::opencl {

/// `count` vectors of `width` positions each along one axis, from the coordinates defined.
struct Strip {
  char letter = 'k';
  std::size_t axis = 0;
  dim_t count = 1;
  /// The expression for the distance from one vector's start to the next one's.
  std::string spacing;
  /// A vector exists whole or not at all.
  dim_t width = 1;
  /// Whether one access takes a vector of an operand whose stride is 1. Those are then aligned.
  bool is_aligned = true;
  /// The expression for the number of positions from the first to the end of the axis, which is at
  /// least `width`. Empty if all of the strip exists.
  std::string room = {};
  /// So many positions are known to exist, or the first vector if that has more.
  dim_t certain = 0;
  /// So many vectors lie between those coordinates and its own first. `room` counts them too.
  dim_t skipped = 0;

  dim_t size() const { return count * width; }
};

/// An input at each position. Where a position does not exist, it is harmless to the body.
Names load_strip(SourceWriter& source, const Strip& strip, std::size_t input);
/// Writes a store or an output at each position that exists.
void store_strip(SourceWriter& source, const Strip& strip, std::size_t operand,
                 const Names& values);

/// Runs a kernel's body at `size` positions, on inputs that have a list for each. Gives each
/// store's number and values to `store`, and returns the feeds of each position.
std::vector<Names> run_body(SourceWriter& source, const jit::Kernel& kernel,
                            const std::vector<Names>& inputs, dim_t size,
                            const std::function<void(std::size_t, const Names&)>& store);

/// Runs the body on the inputs, which have a list for each, and writes its stores if asked. Returns
/// the feeds of each position.
std::vector<Names> run_strip(SourceWriter& source, const Strip& strip,
                             const std::vector<Names>& inputs, bool with_stores = true);
/// The same with the inputs in memory.
std::vector<Names> run_strip(SourceWriter& source, const Strip& strip, bool with_stores = true);

}  // namespace ingot::opencl
