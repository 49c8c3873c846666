// An *assembly* is an array that a chain of assignments, its *links*, puts together from parts, as
// `roll`, `pad` and `concat` do. A kernel can read the parts directly, if it runs in boxes that
// each meet only one of them, or tests at each position which of them holds it.
#pragma once

#include <variant>
#include <vector>

#include "runtime/graph/function.hpp"
#include "runtime/regions/affine.hpp"

namespace ingot::plan {

/// Enough for the faces, edges and corners of a stencil in three dimensions.
inline constexpr std::size_t most_boxes = 32;

/// The links of each assembly that nothing needs as a buffer, from the last, which is the assembly.
std::vector<std::vector<std::size_t>> fusable_assemblies(const graph::Function& function);

/// Whether all that the function reads of each value is what gathers pick from it, or from values
/// that it can be fused into.
std::vector<bool> only_gathered(const graph::Function& function);

/// The coordinates that a link writes along each axis.
std::vector<regions::Range> region_of(const graph::Value& link);

/// A walk that stays within the part of one link, as a walk through that part.
struct InPart {
  std::size_t link;
  regions::Affine walk;
};

/// A walk that meets several parts, and is better cut after `count` positions of an axis.
struct Cut {
  std::size_t axis;
  dim_t count;
};

/// Neither, if the walk does not follow the assembly's axes.
std::variant<std::monostate, InPart, Cut> locate(const graph::Function& function,
                                                 std::size_t assembly, const regions::Affine& walk,
                                                 const regions::Extents& extents);

}  // namespace ingot::plan
