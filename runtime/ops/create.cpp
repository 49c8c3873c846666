#include "ingot/create.hpp"

#include "ingot/operators.hpp"
#include "ingot/views.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/provenance.hpp"

namespace ingot {
namespace {

Array filled(std::string_view operation, const Shape& shape, Scalar value, DType dtype,
             Device device) {
  graph::checked_volume(operation, shape);
  return ops::conform(operation, value, dtype, shape, device);
}

}  // namespace

Array zeros(const Shape& shape, DType dtype) {
  return filled("zeros", shape, 0, dtype, default_device());
}
Array ones(const Shape& shape, DType dtype) {
  return filled("ones", shape, 1, dtype, default_device());
}
Array full(const Shape& shape, Scalar value, DType dtype) {
  return filled("full", shape, value, dtype, default_device());
}

Array zeros_like(const Array& a, std::optional<DType> dtype) { return full_like(a, 0, dtype); }
Array ones_like(const Array& a, std::optional<DType> dtype) { return full_like(a, 1, dtype); }
Array full_like(const Array& a, Scalar value, std::optional<DType> dtype) {
  return ops::in_place_of(
      filled("full_like", a.shape(), value, dtype.value_or(a.dtype()), a.device()), a);
}

Array eye(dim_t n, DType dtype) { return eye(n, n, 0, dtype); }
Array eye(dim_t rows, dim_t columns, DType dtype) { return eye(rows, columns, 0, dtype); }

Array eye(dim_t rows, dim_t columns, dim_t k, DType dtype) {
  graph::checked_volume("eye", {rows, columns});
  const Array column = graph::positions({columns}, default_device());
  const Array row = reshape(graph::positions({rows}, default_device()), {rows, 1});
  return (column - row == k).astype(dtype);
}

std::vector<Array> meshgrid(const std::vector<Array>& vectors, std::string_view indexing) {
  if (indexing != "xy" && indexing != "ij")
    reject("meshgrid", R"(expected indexing "xy" or "ij", got "{}")", indexing);
  const bool swaps = indexing == "xy" && vectors.size() > 1;
  Shape grid;
  for (const Array& vector : vectors) grid.push_back(vector.size());
  if (swaps) std::swap(grid[0], grid[1]);
  graph::checked_volume("meshgrid", grid);
  std::vector<Array> grids;
  for (const Array& vector : vectors) {
    const dim_t place = std::ssize(grids);
    graph::Strided view;
    for (dim_t axis = 0; axis < grid.size(); ++axis) {
      view.add_axis(grid[axis], axis == (swaps && place < 2 ? 1 - place : place) ? 1 : 0);
    }
    grids.push_back(nodes::view(vector, view));
  }
  return grids;
}

}  // namespace ingot
