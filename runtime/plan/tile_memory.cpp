#include "runtime/plan/tile_memory.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "jit/support/integers.hpp"
#include "runtime/plan/access.hpp"

namespace ingot::plan {

dim_t gap_for(dim_t element_bytes, double work) {
  constexpr dim_t page_bytes = 4096;  // which a disk reads anyway
  return std::min(page_bytes / element_bytes, static_cast<dim_t>(work_per_box / (work + 1)));
}

// Tiles get half of a budget. A tree has the other half, or a quarter beside remembered summaries.
dim_t tree_budget(const primitives::Splitting& splitting, const jit::Geometry& geometry) {
  const dim_t leaves = ceil_div(volume(geometry.inner), std::max<dim_t>(splitting.inner_leaf, 1));
  const auto levels = static_cast<dim_t>(std::bit_width(as_size(leaves)));
  const dim_t each = primitives::bytes_of(splitting.summary);
  return 2 * splitting.carried_bytes +
         (splitting.remembers ? 4 * each * (2 * levels + 4) : 2 * each * (levels + 1));
}

dim_t wanted_tile_bytes(const Dispatch& dispatch) {
  if (!dispatch.primitive->reuses_operands) return 0;
  const jit::Geometry& geometry = dispatch.geometry;
  if (volume(geometry.inner) <= jit::block_length) return 0;
  const dim_t each =
      tree_budget(dispatch.primitive->splitting(*dispatch.kernel, geometry), geometry);
  return each * std::min(volume(geometry.kept), std::numeric_limits<dim_t>::max() / each);
}

dim_t least_tile_bytes(const Dispatch& dispatch, const std::vector<bool>& streamed) {
  const jit::Kernel& kernel = *dispatch.kernel;
  const primitives::Splitting splitting = dispatch.primitive->splitting(kernel, dispatch.geometry);
  dim_t per_element = splitting.staging_bytes;
  for (std::size_t i = 0; i < dispatch.operands.size(); ++i) {
    const auto buffer = dispatch.operands[i].buffer;
    if (!buffer || !streamed[*buffer]) continue;
    // A result's lines may be longer than the domain's.
    const dim_t each = dispatch.primitive->resizes_inner
                           ? ceil_div(extents_of(dispatch, i).back(), extents_of(dispatch).back())
                           : 1;
    per_element += each * size_of(*jit::storage_of(kernel, i));
  }
  for (const ir::Instr& instr : kernel.body.code) {
    if (instr.op == ir::Op::gather && streamed[dispatch.tables[instr.imm]])
      per_element += fetch_bytes;
  }
  const dim_t elements = std::clamp(elements_of(dispatch), dim_t{1}, splitting.least_tile);
  return std::max({2 * per_element * elements, 2 * splitting.partial_bytes,
                   tree_budget(splitting, dispatch.geometry)});
}

}  // namespace ingot::plan
