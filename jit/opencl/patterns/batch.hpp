// A work-item's *batch* of elements, whose inputs are all asked for before the first one is used.
// A GPU reaches its bandwidth only with several loads of each work-item in flight, and a compiler
// moves no load across a store, an atomic or a branch. Unlike a strip's, its elements may lie
// anywhere.
#pragma once

#include "jit/opencl/patterns/occupancy.hpp"

namespace ingot::opencl {

class Batch {
 public:
  /// The longest up to `most`, a power of two, that suits the problem's size and its body.
  Batch(const Problem& problem, dim_t most);

  dim_t length() const { return length_; }
  /// Runs `inside` for each element's number `n`.
  void each(SourceWriter& source, const Writer& inside) const;
  /// `locate` defines the coordinates of element `n`, which must exist. Then `use` gets its feeds.
  void write(SourceWriter& source, const Writer& locate,
             const std::function<void(const Names&)>& use) const;

 private:
  const jit::Kernel& kernel_;
  dim_t length_;
};

}  // namespace ingot::opencl
