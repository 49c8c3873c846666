#include "runtime/stream/job.hpp"

#include <algorithm>
#include <bit>

#include "jit/kernel/derived.hpp"
#include "jit/support/integers.hpp"
#include "runtime/stream/external.hpp"

namespace ingot::stream {
namespace {

using jit::Pattern;

// A window of this size is still in cache when its kernel runs.
constexpr double preferred_bytes = 8 << 20;
// Larger ones are used where halving would make reading this much dearer.
constexpr double tolerated_loss = 1.05;
// Costs are in bytes moved. Starting a run in a file, or in memory, costs about as much as this.
constexpr double streamed_run_cost = 16 << 10;
constexpr double resident_run_cost = 256;
constexpr double resident_byte_cost = 0.125;
// A disk reads whole pages anyway, and memory whole lines.
constexpr dim_t page_bytes = 4096;
constexpr dim_t line_bytes = 64;
// Per element: its position and value on the device and the host, its rank, and what is read.
constexpr dim_t fetch_bytes = 64;

// Per element, the most that a device's scatter takes to find the last of its duplicates.
constexpr dim_t scatter_bytes = 40;

// A strip of a scan's columns is so narrow that a window holds this many of its rows.
constexpr dim_t strip_rows = 2 * jit::segment_length;

// Only a reduction needs a whole block. Anything shorter than this would crawl.
constexpr dim_t shortest_window = 256;

bool accumulates(const jit::Kernel& kernel) {
  return kernel.pattern == Pattern::reduce || kernel.pattern == Pattern::scan;
}

// The summaries that are alive at once in a tree over this many elements.
dim_t tree_summaries(dim_t length) {
  return 2 * static_cast<dim_t>(std::bit_width(as_size(length / jit::segment_length))) + 4;
}

double real(dim_t n) { return static_cast<double>(n); }

}  // namespace

dim_t least_bytes(const plan::Pass& pass, const std::vector<bool>& streamed) {
  const jit::Kernel& kernel = *pass.kernel;
  dim_t per_element = 0;
  for (std::size_t i = 0; i < pass.operands.size(); ++i) {
    const auto buffer = pass.operands[i].buffer;
    if (buffer && streamed[*buffer]) per_element += size_of(*jit::storage_of(kernel, i));
  }
  for (const ir::Instr& instr : kernel.body.code) {
    if (instr.op == ir::Op::gather && streamed[pass.tables[instr.imm]]) per_element += fetch_bytes;
  }
  if (pass.geometry.inner.size() > 1) per_element += bytes_of(feed_storage(kernel));
  // Windows get half of a share, and each of the two kinds of summaries a quarter.
  const dim_t windows =
      2 * per_element * (kernel.pattern == Pattern::reduce ? jit::block_length : shortest_window);
  const bool has_bins = kernel.pattern == Pattern::bins;
  const dim_t bins = has_bins ? pass.geometry.window_end * size_of(ir::Storage::i64) : 0;
  const dim_t summaries = accumulates(kernel) ? 4 * bytes_of(summary_storage(kernel)) *
                                                    tree_summaries(volume(pass.geometry.inner))
                                              : 0;
  return std::max({windows, summaries, 2 * bins});
}

Job::Job(const plan::Pass& whole_pass, const std::function<Buffer(std::size_t)>& buffer_of,
         dim_t bytes)
    : pass(whole_pass), kernel(pass.kernel), kept(pass.geometry.kept.size()), share(bytes) {
  for (std::size_t i = 0; i < pass.operands.size(); ++i) {
    walks.push_back(walk_of(pass, i));
    const auto number = pass.operands[i].buffer;
    if (!number) continue;
    auto& accesses = i < kernel->first_store() ? reads : writes;
    auto access = std::ranges::find(accesses, *number, &Access::number);
    if (access == accesses.end()) {
      const dim_t element_bytes = size_of(*jit::storage_of(*kernel, i));
      access = accesses.insert(access, {*number, buffer_of(*number), element_bytes});
    }
    access->operands.push_back(i);
  }
  // What is computed on demand is written to its reader's window.
  for (Access& access : writes) {
    if (access.buffer.memory == nullptr) access.buffer = {};
  }
  std::vector<bool> streamed;
  streamed.reserve(pass.tables.size());
  for (const std::size_t table : pass.tables) streamed.push_back(buffer_of(table).streamed);
  while (const ir::Instr* gather = first_gather(*kernel, streamed)) {
    const std::size_t table = pass.tables[gather->imm];
    fetches.push_back({{table, buffer_of(table), size_of(gather->storage)},
                       derived(kernel, jit::locating, *gather)});
    kernel = derived(kernel, jit::without_gather, *gather);
  }
  if (accumulates(*kernel)) summary = summary_storage(*kernel);
  in_order = pattern() == Pattern::scatter || pattern() == Pattern::compact ||
             std::ranges::any_of(writes, [](const Access& access) {
               const auto* sink = dynamic_cast<const Sink*>(access.buffer.memory.get());
               return sink != nullptr && sink->is_sequential();
             });
  for (const Access& access : reads) {
    if (pattern() != Pattern::map || access.buffer.scan_pitch <= 1) continue;
    for (std::size_t axis = 0; axis < kept; ++axis) {
      const auto& [extent, strides] = pass.geometry.kept[axis];
      if (extent > 1 && std::abs(strides[access.operands[0]]) == access.buffer.scan_pitch)
        down_ = axis;
    }
  }
  // With these gaps, one block of every operand still fits.
  gap_bytes_ = std::min(page_bytes, share / (8 * jit::block_length * std::ssize(pass.operands)));
}

Box whole_box(const plan::Pass& pass) {
  const jit::Geometry& geometry = pass.geometry;
  const Box box = Box::whole(extents_of(pass)).leading(geometry.kept.size());
  return geometry.inner.empty() ? box : box.with({0, volume(geometry.inner) - 1});
}

Places Job::results() const {
  Places places;
  for (const Access& access : writes)
    places.push_back({access.buffer.memory, walks[access.operands[0]]});
  return places;
}

std::vector<Box> Job::pieces(const Box& box) const {
  if (pass.geometry.inner.size() <= 1) return {box};
  const Extents extents = extents_of(pass);
  std::vector<Box> found = boxes_of(
      box.along(kept), Extents(extents.begin() + std::ssize(box.count) - 1, extents.end()));
  for (Box& piece : found) {
    piece.first.insert(piece.first.begin(), box.first.begin(), box.first.end() - 1);
    piece.count.insert(piece.count.begin(), box.count.begin(), box.count.end() - 1);
  }
  return found;
}

dim_t Job::gap(const Access& access) const {
  return (access.buffer.streamed ? gap_bytes_ : line_bytes) / access.element_bytes;
}

std::vector<Load> Job::loads(const Access& access, const Box& piece) const {
  return loads_for(access.operands, walks, piece, gap(access));
}

void Job::add_accesses(const Box& piece, Estimate& sum) const {
  double bytes = real(piece.volume()) * real(fetch_bytes * std::ssize(fetches));
  const auto add = [&](const Access& access, const Footprint& footprint) {
    const double runs = real(footprint.runs());
    const double elements = runs * real(footprint.run);
    const double moved = elements * real(access.element_bytes);
    if (access.buffer.streamed) {
      bytes += moved;
      sum.cost += moved + runs * streamed_run_cost + elements * access.buffer.work;
      sum.work += elements * access.buffer.work;
    } else {
      sum.cost += (moved + runs * resident_run_cost) * resident_byte_cost;
    }
  };
  for (const Access& access : reads) {
    for (const Load& load : loads(access, piece)) add(access, load.footprint);
  }
  for (const Access& access : writes)
    add(access, load_for(walks[access.operands[0]], piece).footprint);
  sum.bytes = std::max(sum.bytes, bytes);
}

Job::Estimate Job::estimate(const Box& box) const {
  const double elements = real(box.volume());
  Estimate sum{.work = elements * jit::work_per_element(*kernel)};
  for (const Box& piece : pieces(box)) add_accesses(piece, sum);
  if (pass.geometry.inner.size() > 1 && box.count[kept] < volume(pass.geometry.inner))
    sum.bytes += elements * real(bytes_of(feed_storage(*kernel)));
  if (pattern() == Pattern::scatter) sum.bytes += elements * real(scatter_bytes);
  return sum;
}

double Job::work(const Box& box) const { return estimate(box).work; }

bool Job::holds_tree(const Box& box) const {
  const dim_t each = bytes_of(summary) * tree_summaries(volume(pass.geometry.inner));
  return box.leading(kept).volume() <= std::max<dim_t>(share / 4 / each, 1);
}

double Job::cost_of_split(const Box& box, std::size_t axis) const {
  const auto [first, second] = box.halves(axis);
  const double merges = axis == kept ? real(box.leading(kept).volume() * bytes_of(summary)) : 0;
  return estimate(first).cost + estimate(second).cost + merges;
}

bool Job::is_narrow_strip(Box box) const {
  if (box.volume() == box.count[*down_]) return true;
  box.count[*down_] = std::min(box.count[*down_], strip_rows);
  return estimate(box).bytes <= std::min(real(share) / 2, preferred_bytes);
}

std::optional<std::size_t> Job::cheapest_axis(const Box& box, std::size_t axes) const {
  const dim_t leaf = pattern() == Pattern::scan ? jit::segment_length : jit::block_length;
  if (down_ && !in_order && box.count[*down_] > strip_rows && is_narrow_strip(box)) return down_;
  std::optional<std::size_t> best;
  double least = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (axis == kept ? box.count[axis] <= leaf || !holds_tree(box) : box.count[axis] == 1) continue;
    if (in_order) return axis;
    if (axis == down_ && box.volume() > box.count[axis]) continue;
    if (const double cost = cost_of_split(box, axis); !best || cost < least) {
      best = axis;
      least = cost;
    }
  }
  return best;
}

std::optional<std::size_t> Job::split_axis(const Box& box, double work_limit) const {
  const Estimate all = estimate(box);
  const bool must = all.bytes > real(share) / 2 || all.work > work_limit;
  if (!must && all.bytes <= preferred_bytes) return std::nullopt;
  // Each window of bins clears and adds all of them.
  if (!must && pattern() == Pattern::bins && box.volume() < 8 * pass.geometry.window_end)
    return std::nullopt;
  const auto axis = cheapest_axis(box, box.rank());
  return axis && (must || cost_of_split(box, *axis) < tolerated_loss * all.cost) ? axis
                                                                                 : std::nullopt;
}

}  // namespace ingot::stream
