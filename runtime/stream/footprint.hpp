// The elements of an array that a box of a kernel touches, and where they lie once packed.
#pragma once

#include <optional>
#include <span>

#include "runtime/stream/box.hpp"

namespace ingot::stream {

/// Runs of `run` consecutive positions, one at each point of the outer axes.
struct Footprint {
  struct Outer {
    dim_t count;
    dim_t stride;

    bool operator==(const Outer&) const = default;
  };

  dim_t start = 0;
  dim_t run = 1;
  /// The longest stride first.
  std::vector<Outer> outer;

  dim_t runs() const;
  dim_t size() const { return runs() * run; }
  dim_t start_of(dim_t run_number) const;
  dim_t last() const { return start_of(runs() - 1) + run - 1; }
  /// The same positions as a box of an array of these extents, if they are one.
  std::optional<Box> as_box(const Extents& extents) const;

  bool operator==(const Footprint&) const = default;
};

/// One window of an array, and the operands that it serves.
struct Load {
  struct Reader {
    std::size_t operand;
    /// Into the packed runs, for positions in the box.
    Affine walk;
  };

  Footprint footprint;
  std::vector<Reader> readers;
};

/// The windows for some operands that walk one array. Gaps of up to `gap` elements are taken
/// along, and neighbouring operands, as those of a stencil are, share a window.
std::vector<Load> loads_for(std::span<const std::size_t> operands, std::span<const Affine> walks,
                            const Box& box, dim_t gap);

/// The same for one walk, without gaps.
Load load_for(const Affine& walk, const Box& box);

}  // namespace ingot::stream
