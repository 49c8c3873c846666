#include "runtime/plan/rereads.hpp"

#include <algorithm>

namespace ingot::plan {

std::optional<dim_t> near_offset(const Pass& pass, std::size_t input,
                                 const std::vector<Entry>& entries) {
  if (pass.kernel->pattern != jit::Pattern::map) return std::nullopt;
  const std::size_t store = pass.kernel->first_store();
  const Entry& read = entries[*pass.operands[input].buffer];
  const Entry& written = entries[*pass.operands[store].buffer];
  const dim_t offset = pass.operands[input].offset - pass.operands[store].offset;
  const bool follows = read.size == written.size && read.bytes() == written.bytes() &&
                       walk_of(pass, input).strides == walk_of(pass, store).strides;
  return follows && std::abs(offset) <= read.size / 16 ? std::optional(offset) : std::nullopt;
}

void widen(std::vector<Halo>& halos, std::size_t buffer, Range offsets) {
  const auto known = std::ranges::find(halos, buffer, &Halo::buffer);
  if (known == halos.end()) {
    halos.push_back({buffer, offsets});
    return;
  }
  known->offsets = {std::min(known->offsets.low, offsets.low),
                    std::max(known->offsets.high, offsets.high)};
}

dim_t sweeps_over(const Pass& pass, std::size_t input) {
  const Extents extents = extents_of(pass);
  const Affine walk = walk_of(pass, input);
  dim_t sweeps = 1;
  dim_t outside = 1;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    if (walk.strides[i] == 0) {
      outside *= extents[i];
    } else {
      sweeps = outside;
    }
  }
  return sweeps;
}

}  // namespace ingot::plan
