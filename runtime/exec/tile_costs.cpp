#include "runtime/exec/tile_costs.hpp"

#include <algorithm>

#include "ingot/settings.hpp"
#include "jit/support/integers.hpp"
#include "runtime/exec/chunks/chunk_tiles.hpp"
#include "runtime/exec/chunks/chunked_pass.hpp"
#include "runtime/exec/tiled_stage.hpp"
#include "runtime/plan/tile_memory.hpp"

namespace ingot::exec {
namespace {

// A tile of this size is still in cache when its kernel runs.
constexpr double preferred_bytes = 8 << 20;
// Larger ones are used where halving would make reading this much dearer.
constexpr double tolerated_loss = 1.05;
// Costs are in bytes moved. Starting a run in a file, or in memory, costs about as much as this.
constexpr double streamed_run_cost = 16 << 10;
constexpr double resident_run_cost = 256;
constexpr double resident_byte_cost = 0.125;
// A byte of a chunk that two tiles share costs one while it is held, and this if there is no room.
constexpr double overflowing_byte_cost = 16;
// A strip of a scan's columns is so narrow that a tile holds this many of its rows.
constexpr dim_t strip_rows = 2 * jit::segment_length;

constexpr double work_of_sorting = 64;

double real(dim_t n) { return static_cast<double>(n); }

// The elements that are computed besides a footprint, by a step that computes whole lines.
double rest_of_lines(const Access& access, const Footprint& footprint) {
  if (access.producer == nullptr || !access.producer->primitive->writes_lines()) return 0;
  const jit::Geometry& geometry = access.producer->dispatches[0].geometry;
  const dim_t length = geometry.output_end, pitch = geometry.inner.back().strides.back();
  if (pitch <= 1)
    return real(footprint.runs()) * real(round_up(footprint.run, length) - footprint.run);
  // Lines lie side by side in planes. A step within a row or to another plane meets a new line.
  const auto lines_met = [&](dim_t count, dim_t stride) {
    const dim_t in_row = std::clamp<dim_t>(pitch / stride, 1, count);
    return real(std::min(count, in_row * ((count - 1) * stride / (pitch * length) + 1)));
  };
  double lines = lines_met(footprint.run, 1);
  for (const auto& [count, stride] : footprint.outer) lines *= lines_met(count, stride);
  return std::max(lines * real(length) - real(footprint.size()), 0.0);
}

}  // namespace

TileCosts::TileCosts(const TiledDispatch& tiled) : tiled_(tiled) {
  if (tiled.dispatch.primitive->dependence != plan::Dependence::pointwise) return;
  for (const Access& access : tiled.reads) {
    if (access.prefix_pitch <= 1) continue;
    for (std::size_t axis = 0; axis < tiled.kept; ++axis) {
      const auto& [extent, strides] = tiled.geometry.kept[axis];
      if (extent > 1 && std::abs(strides[access.operands[0]]) == access.prefix_pitch) down_ = axis;
    }
  }
}

void TileCosts::add_accesses(const Box& piece, bool is_supplied, Estimate& sum) const {
  double bytes = real(piece.volume()) * real(plan::fetch_bytes * std::ssize(tiled_.fetches));
  const auto add = [&](const Access& access, const Footprint& footprint) {
    const double runs = real(footprint.runs());
    const double elements = runs * real(footprint.run);
    const double moved = elements * real(access.element_bytes);
    if (access.buffer.is_chunked()) {
      bytes += moved;
      sum.cost += moved + runs * resident_run_cost * resident_byte_cost;
    } else if (access.streamed) {
      bytes += moved;
      // Lines that are wanted in part are computed a quarter of a budget at a time.
      const double rest = rest_of_lines(access, footprint);
      const double batches = 1 + 4 * rest * real(access.element_bytes) / real(tiled_.budget);
      sum.cost += moved + (runs + batches * real(access.crossed_runs)) * streamed_run_cost +
                  elements * access.work + rest * work_of_sorting;
      sum.work += elements * access.work;
    } else {
      sum.cost += (moved + runs * resident_run_cost) * resident_byte_cost;
    }
  };
  for (const Access& access : tiled_.reads) {
    if (access.producer != nullptr && (is_supplied || tiled_.is_held(access, piece))) continue;
    sum.computes |= access.producer != nullptr;
    for (const regions::Load& load : tiled_.loads(access, piece)) add(access, load.footprint);
  }
  const Box written = tiled_.dispatch.primitive->resizes_inner
                          ? piece.leading(tiled_.kept).with({0, tiled_.geometry.output_end - 1})
                          : piece;
  for (const Access& access : tiled_.writes)
    add(access, load_for(tiled_.walks[access.operands[0]], written).footprint);
  sum.bytes = std::max(sum.bytes, bytes);
}

TileCosts::Estimate TileCosts::estimate(const Box& box, bool is_supplied) const {
  const double elements = real(box.volume());
  Estimate sum{.work = elements * jit::work_per_element(*tiled_.whole),
               .computes = !tiled_.fetches.empty()};
  for (const Box& piece : tiled_.pieces(box)) add_accesses(piece, is_supplied, sum);
  if (tiled_.has_inner() && box.count[tiled_.kept] < volume(tiled_.geometry.inner))
    sum.bytes += elements * real(tiled_.splitting.staging_bytes);
  // Whole lines take their scratch one at a time on each thread.
  const double at_once = tiled_.dispatch.primitive->writes_lines()
                             ? std::min(elements, real(box.count[tiled_.kept]) * threads())
                             : elements;
  sum.bytes += at_once * real(tiled_.splitting.scratch_bytes);
  return sum;
}

bool TileCosts::holds_tree(const Box& box) const {
  const dim_t each = plan::tree_budget(tiled_.splitting, tiled_.geometry);
  return box.leading(tiled_.kept).volume() <=
         std::max<dim_t>(tiled_.budget / std::max<dim_t>(each, 1), 1);
}

double TileCosts::cost_of_split(const Box& box, std::size_t axis) const {
  const auto [first, second] = tiled_.halves(box, axis);
  const dim_t merged = axis == tiled_.kept ? box.leading(axis).volume() : 0;
  return estimate(first).cost + estimate(second).cost +
         real(merged * primitives::bytes_of(tiled_.splitting.summary));
}

double TileCosts::cost_of_cut(const Box& box, std::size_t axis, double if_held) const {
  const ChunkedPass* const chunks = tiled_.stage().chunks();
  if (chunks == nullptr) return 0;
  // A scan on demand keeps to its reader's strips, since it remembers the totals of only a few.
  if (!tiled_.is_root && tiled_.dispatch.primitive->dependence == plan::Dependence::prefix)
    return 0;
  const auto [first, second] = tiled_.halves(box, axis);
  const auto [bytes, bytes_used] = shared_chunks(tiled_, first, second);
  return bytes_used * (bytes > chunks->most_shared_bytes ? overflowing_byte_cost : if_held);
}

bool TileCosts::is_narrow_strip(Box box) const {
  if (box.volume() == box.count[*down_]) return true;
  box.count[*down_] = std::min(box.count[*down_], strip_rows);
  return estimate(box).bytes <= std::min(real(tiled_.budget) / 2, preferred_bytes);
}

std::optional<std::size_t> TileCosts::cheapest_axis(const Box& box, std::size_t axes) const {
  const primitives::Splitting& splitting = tiled_.splitting;
  if (down_ && !splitting.in_order && box.count[*down_] > strip_rows && is_narrow_strip(box))
    return down_;
  const auto can_halve = [&](std::size_t axis) {
    if (axis < tiled_.kept) return box.count[axis] > 1;
    return splitting.inner_leaf > 0 && box.count[axis] > splitting.inner_leaf && holds_tree(box);
  };
  std::optional<std::size_t> best;
  double least = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (!can_halve(axis)) continue;
    if (splitting.in_order) return axis;
    if (axis == down_ && box.volume() > box.count[axis]) continue;
    if (const double cost = cost_of_split(box, axis) + cost_of_cut(box, axis, 1);
        !best || cost < least) {
      best = axis;
      least = cost;
    }
  }
  return best;
}

std::optional<std::size_t> TileCosts::split_axis(const Box& box, double work_limit,
                                                 bool is_supplied) const {
  const Estimate all = estimate(box, is_supplied);
  const dim_t room = tiled_.budget + (all.computes ? 0 : tiled_.leaf_bytes);
  const bool must = all.bytes > real(room) / 2 || all.work > work_limit;
  // A partial result is only worth its bytes if the tile has at least as many elements.
  if (!must && (all.bytes <= preferred_bytes || box.volume() < tiled_.splitting.partial_bytes))
    return std::nullopt;
  const auto axis = cheapest_axis(box, box.rank());
  if (!axis || must) return axis;
  const double cost = cost_of_split(box, *axis) + cost_of_cut(box, *axis, 0);
  return cost < tolerated_loss * all.cost ? axis : std::nullopt;
}

}  // namespace ingot::exec
