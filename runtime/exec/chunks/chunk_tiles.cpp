#include "runtime/exec/chunks/chunk_tiles.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/exec/chunks/reach.hpp"
#include "runtime/exec/tiled_stage.hpp"

namespace ingot::exec {
namespace {

// So many edges of one grid are tried, for one that the other grids have too.
constexpr int most_tries = 32;

// Cuts one axis along which the operand crosses a multiple of `unit`, if that keeps it affine.
void cut_at(jit::Axes& axes, std::size_t operand, dim_t unit) {
  for (auto axis = axes.begin(); axis != axes.end() && std::ssize(axes) < max_rank; ++axis) {
    const dim_t stride = std::abs(axis->strides[operand]);
    if (stride == 0 || stride >= unit || unit % stride != 0) continue;
    const dim_t length = unit / stride;
    if (axis->extent <= length || axis->extent % length != 0) continue;
    jit::Axis outer = *axis;
    outer.extent /= length;
    for (dim_t& each : outer.strides) each *= length;
    axis->extent = length;
    axes.insert(axis, std::move(outer));
    return;
  }
}

// The coordinates that one axis of a box takes along one axis of a grid, mirrored to rise.
struct Line {
  dim_t first;
  dim_t step;
  dim_t chunk;

  dim_t chunk_at(dim_t i) const { return (first + i * step) / chunk; }
  // The first position in that chunk or a later one.
  dim_t start_of(dim_t number) const {
    return ceil_div(std::max<dim_t>(number * chunk - first, 0), step);
  }
  bool has_edge_before(dim_t i) const { return chunk_at(i) != chunk_at(i - 1); }
};

std::optional<Line> line_of(const storage::ChunkGrid& grid, const Affine& walk, const Box& kept,
                            std::size_t axis) {
  const dim_t stride = walk.strides[axis];
  if (stride == 0) return std::nullopt;
  std::size_t along = grid.rank() - 1;
  dim_t unit = 1;
  while (along > 0 && unit * grid.extents[along] <= std::abs(stride)) unit *= grid.extents[along--];
  const dim_t first = offset_at(walk, kept) / unit % grid.extents[along];
  const dim_t step = stride / unit, last = first + (kept.count[axis] - 1) * step;
  const dim_t chunk = grid.chunk[along];
  if (stride % unit != 0 || last < 0 || last >= grid.extents[along] ||
      first / chunk == last / chunk)
    return std::nullopt;
  return Line{step > 0 ? first : grid.count(along) * chunk - 1 - first, std::abs(step), chunk};
}

}  // namespace

plan::Dispatch with_axes_apart(plan::Dispatch dispatch, const TiledStage& stage) {
  for (std::size_t i = 0; i < dispatch.operands.size(); ++i) {
    const auto buffer = dispatch.operands[i].buffer;
    if (!buffer) continue;
    const storage::Chunked* const chunks = chunks_in(stage.invocation().buffer(*buffer));
    const plan::Step* const producer = stage.producer(*buffer);
    if (chunks == nullptr && producer == nullptr) continue;
    const Extents& extents =
        chunks != nullptr ? chunks->grid.extents : producer->on_demand->extents;
    for (const dim_t unit : packed(Box::whole(extents)).strides)
      cut_at(dispatch.geometry.kept, i, unit);
  }
  return dispatch;
}

std::optional<dim_t> length_to_edge(const TiledDispatch& tiled, const Box& box, std::size_t axis) {
  const Box kept = box.leading(tiled.kept);
  std::vector<Line> lines;
  for (const auto* accesses : {&tiled.writes, &tiled.reads}) {
    for (const Access& access : *accesses) {
      const storage::Chunked* const chunks = chunks_in(access.buffer);
      if (chunks == nullptr) continue;
      if (const auto line = line_of(chunks->grid, tiled.walks[access.operands[0]], kept, axis))
        lines.push_back(*line);
    }
  }
  if (lines.empty()) return std::nullopt;
  const Line longest =
      std::ranges::max(lines, {}, [](Line line) { return line.chunk / line.step; });
  const dim_t count = box.count[axis];
  const dim_t low = longest.chunk_at(0) + 1, high = longest.chunk_at(count - 1);
  const dim_t middle = (low + high) / 2;
  for (int tries = 0; tries < most_tries; ++tries) {
    const dim_t number = middle + (tries % 2 == 0 ? -tries / 2 : tries / 2 + 1);
    if (number < low || number > high) break;
    const dim_t length = longest.start_of(number);
    if (std::ranges::all_of(lines, [&](Line line) { return line.has_edge_before(length); }))
      return length;
  }
  return longest.start_of(middle);
}

SharedChunks shared_chunks(const TiledDispatch& tiled, const Box& first, const Box& second) {
  SharedChunks shared;
  const Reach later = reach_of(tiled, second);
  for (const auto& [chunks, touched] : reach_of(tiled, first)) {
    const auto other = later.find(chunks);
    if (other == later.end()) continue;
    const double bytes = static_cast<double>(touched.chunks.count_shared(other->second.chunks)) *
                         static_cast<double>(chunks->grid.chunk_bytes());
    const double elements = touched.elements + other->second.elements;
    shared.bytes += bytes;
    shared.bytes_used +=
        std::min(bytes, elements * static_cast<double>(chunks->grid.element_bytes));
  }
  return shared;
}

}  // namespace ingot::exec
