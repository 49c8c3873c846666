// Footprints in an array of known extents: as boxes, and merged with each other.
#pragma once

#include <functional>

#include "runtime/regions/loads.hpp"

namespace ingot::regions {

/// The same positions as one box, if they are one.
std::optional<Box> as_box(const Footprint& footprint, const Extents& extents);

/// About how many boxes hold just the footprint's positions.
dim_t box_count(const Footprint& footprint, const Extents& extents);

/// Visits those boxes, each with the walk that says where its elements lie once packed.
void each_box(const Footprint& footprint, const Extents& extents,
              const std::function<void(const Box&, const Affine&)>& visit);

/// A range that spans many rows, grown to whole rows so that it is fewer boxes.
Footprint rounded_to_rows(Footprint footprint, const Extents& extents);

/// Replaces any two by a range or a box that holds both, if that is no larger than the two
/// together.
void unite(std::vector<Footprint>& footprints, const Extents& extents);

dim_t total_size(std::span<const Footprint> footprints);

}  // namespace ingot::regions
