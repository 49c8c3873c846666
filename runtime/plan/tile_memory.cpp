#include "runtime/plan/tile_memory.hpp"

#include <algorithm>
#include <bit>

#include "jit/support/integers.hpp"

namespace ingot::plan {

dim_t gap_for(dim_t element_bytes, double work) {
  constexpr dim_t page_bytes = 4096;  // which a disk reads anyway
  return std::min(page_bytes / element_bytes, static_cast<dim_t>(work_per_box / (work + 1)));
}

dim_t tree_bytes(const primitives::Splitting& splitting, const jit::Geometry& geometry) {
  const auto levels =
      static_cast<dim_t>(std::bit_width(as_size(volume(geometry.inner) / jit::segment_length)));
  return primitives::bytes_of(splitting.summary) * (2 * levels + 4);
}

dim_t least_tile_bytes(const Dispatch& dispatch, const std::vector<bool>& streamed) {
  const jit::Kernel& kernel = *dispatch.kernel;
  const primitives::Splitting splitting = dispatch.primitive->splitting(kernel, dispatch.geometry);
  dim_t per_element = splitting.staging_bytes;
  for (std::size_t i = 0; i < dispatch.operands.size(); ++i) {
    const auto buffer = dispatch.operands[i].buffer;
    if (buffer && streamed[*buffer]) per_element += size_of(*jit::storage_of(kernel, i));
  }
  for (const ir::Instr& instr : kernel.body.code) {
    if (instr.op == ir::Op::gather && streamed[dispatch.tables[instr.imm]])
      per_element += fetch_bytes;
  }
  // Tiles get half of a budget, and each of the two kinds of summaries a quarter.
  return std::max({2 * per_element * splitting.least_tile, 2 * splitting.partial_bytes,
                   4 * tree_bytes(splitting, dispatch.geometry)});
}

}  // namespace ingot::plan
