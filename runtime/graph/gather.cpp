#include "runtime/graph/gather.hpp"

#include "runtime/graph/build.hpp"

namespace ingot::graph {

Array gather_along(const Array& base, const Array& at, dim_t axis) {
  if (base.ndim() == 1) return gather(base, at);
  return make({"take", {.axes = 1U << axis, .kind = Kind::gather}, node_of(at).shape, base.dtype()},
              std::array{base, at});
}

Strided line_starts(const Shape& base, const Shape& result, dim_t axis) {
  const Strided whole = Strided::whole(base);
  Strided starts;
  for (const dim_t extent : result) starts.add_axis(extent, 0);
  for (dim_t i = 0; i < base.size(); ++i) {
    if (i == axis || base[i] == 1) continue;
    starts.strides[i < axis ? i : i + result.size() - base.size()] = whole.strides[i];
  }
  return starts;
}

}  // namespace ingot::graph
