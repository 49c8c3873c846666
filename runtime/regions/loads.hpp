// The elements of an array that a box of a kernel touches, and where they lie once packed.
#pragma once

#include <optional>
#include <span>

#include "runtime/regions/box.hpp"
#include "runtime/storage/footprint.hpp"

namespace ingot::regions {

using storage::Footprint;

/// Some elements of an array, and the operands that they serve.
struct Load {
  struct Reader {
    std::size_t operand;
    /// Into the packed runs, for positions in the box.
    Affine walk;
  };

  Footprint footprint;
  std::vector<Reader> readers;
};

/// The loads for some operands that walk one array. Gaps of up to `gap` elements are taken
/// along, and neighbouring operands, as those of a stencil are, share a load.
std::vector<Load> loads_for(std::span<const std::size_t> operands, std::span<const Affine> walks,
                            const Box& box, dim_t gap);

/// The same for one walk, without gaps.
Load load_for(const Affine& walk, const Box& box);

}  // namespace ingot::regions
