// The numbers of a kernel. A *route* is one way from the kernel's position down through views and
// gathers; route 0 passes none.
#pragma once

#include <optional>
#include <vector>

#include "runtime/graph/function.hpp"
#include "runtime/plan/space.hpp"

namespace ingot::plan {

/// Where a route leads: to the walk's element, moved by the indices that the kernel computes.
struct Route {
  /// It lies in [0, extent). Views treat it as one more axis.
  struct Index {
    dim_t extent;
    dim_t stride;

    auto operator<=>(const Index&) const = default;
  };

  Affine walk;
  std::vector<Index> indices;

  /// Whether the walk stays at element 0.
  bool stands() const;
  /// The walk and the space's extents, with an axis for each index.
  std::pair<Affine, Extents> with_indices(const Space& space) const;
  /// The opposite, less the indices that move nothing. `kept` has a bit for each of the others.
  std::pair<Route, std::uint32_t> along(Affine with_indices) const;

  auto operator<=>(const Route&) const = default;
};

/// Route `to` is route `from` and then one more step. If an earlier hop has the same `to`, the
/// kernel relies on both leading alike.
struct Hop {
  enum class Through : std::uint8_t {
    view,
    /// To the buffer of a prefix result, which holds only `part` of its axis.
    part,
    /// A gather along an axis passes both, and any other only the second.
    line_starts,
    index,
  };

  std::size_t from;
  /// The view, prefix result or gather.
  std::size_t view;
  std::size_t to = 0;
  Through through = Through::view;
  regions::Range part{};
  /// If no strides can follow it, the kernel divides, and the result is the only index.
  bool divides = false;
  /// A bit for each index that remains.
  std::uint32_t kept = 0;
};

/// The route that one index leads, to any of so many elements.
Route at_index(dim_t extent, const Space& space);

/// The simplified map of a hop that does not add an index.
graph::Strided map_of(const Hop& hop, const graph::Function& function);

/// Where a hop leads from `route`. Sets its `divides` and `kept`.
Route advance(Hop& hop, const Route& route, const graph::Function& function, const Space& space);

/// Where the elements of a prefix result that is stored only in part are, in its buffer.
graph::Strided part_layout(const graph::Value& value, regions::Range part);

}  // namespace ingot::plan
