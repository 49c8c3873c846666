// Which masks an array's values came through. In `a(m) = x`, an x that could also broadcast to `a`
// has one value per chosen element if its first axis runs over values that came from `a(m)`.
#pragma once

#include <cstdint>
#include <span>

#include "ingot/array.hpp"

namespace ingot::ops {

/// A choice by a mask, as seen from an array that was computed from it.
struct Selection {
  Shape parent;
  dim_t mask_size = 0;
  dim_t count = 0;
  /// The array's axes that run over such values, one bit each. A single value has none, and is
  /// forgotten when it is broadcast: `row - mean(a(m))` is still a row.
  std::uint32_t axes = 0;

  bool operator==(const Selection&) const = default;
};

/// Gives a new node that of its operands.
void inherit_provenance(graph::Node& node);

/// The selection by a mask of this size that the first axis of `a` runs over, or null.
const Selection* first_axis_selection(const Array& a, dim_t mask_size);

// These amend an array that was just built, where its nodes do not show what the operation means.
// They leave one that is shared as it is.

/// Its first axis runs over the elements of `parent` that a mask of this size chose.
Array selected(Array values, const Shape& parent, dim_t mask_size);
/// It stands for `model`, axis by axis.
Array in_place_of(Array a, const Array& model);
/// It was assembled from `parts`.
Array assembled_from(Array a, std::span<const Array> parts);
/// It was assigned to. In an array of their parent's shape, chosen values are no longer a list.
Array written_back(Array a);

}  // namespace ingot::ops
