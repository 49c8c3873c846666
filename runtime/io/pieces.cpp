#include "runtime/io/pieces.hpp"

#include <algorithm>

#include "jit/support/integers.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/graph/snapshot.hpp"
#include "runtime/memory/usage.hpp"
#include "runtime/plan/evaluate.hpp"

namespace ingot::io {
namespace {

// Enough to keep every core busy, and likely to be still in cache when it is taken.
constexpr dim_t usual_piece_bytes = 8 << 20;
constexpr dim_t least_piece_bytes = 64 << 10;

dim_t piece_bytes(const Array& a, graph::Kind kind) {
  if (kind == graph::Kind::stored && a.device().is_cpu()) return a.size() * size_of(a.dtype());
  // A piece is computed on the array's device, and must then fit on the host too.
  const dim_t capacity =
      std::min(backend_of(a.device()).capacity(), backend_of(Device::cpu()).capacity());
  const dim_t spare = capacity - memory::live_bytes();
  const dim_t affordable = std::max(spare / 8, least_piece_bytes);
  // Each piece of a scan runs it from its start, so there should be few.
  return kind == graph::Kind::scan ? affordable : std::min(affordable, usual_piece_bytes);
}

// `rows` steps along `axis`, with all of the axes after it. A kernel can walk such a box without
// dividing, which it could not do for any run of positions.
graph::Strided box(const graph::Strided& whole, dim_t axis, dim_t rows, dim_t offset) {
  graph::Strided result{.offset = offset};
  for (dim_t i = axis; i < whole.shape.size(); ++i) {
    result.add_axis(i == axis ? rows : whole.shape[i], whole.strides[i]);
  }
  return result;
}

}  // namespace

void for_each_piece(const Array& a, const std::function<void(std::span<const std::byte>)>& take) {
  if (a.size() == 0) return;
  const dim_t element_bytes = size_of(a.dtype());
  const auto give = [&](const Array& piece) {
    const auto memory = plan::stored_memory(piece.to(Device::cpu()));
    take({memory->host(), as_size(piece.size() * element_bytes)});
  };
  const dim_t most = piece_bytes(a, graph::kind_of(graph::node_of(a))) / element_bytes;
  if (a.size() <= most) return give(a);

  // The first piece stores the reductions under `a` in their nodes, where the others find them.
  const auto whole = graph::Strided::whole(a.shape());
  dim_t axis = 0;
  while (whole.strides[axis] > most) ++axis;
  const dim_t extent = whole.shape[axis], stride = whole.strides[axis];
  for (dim_t done = 0; done < a.size();) {
    const dim_t rows = std::min(most / stride, extent - done / stride % extent);
    give(graph::view(a, box(whole, axis, rows, done)));
    done += rows * stride;
  }
}

}  // namespace ingot::io
