// Extremes of lines that lie in memory as they are. The element that decides a line is found first,
// and the reducer is given that one alone.
#include "jit/cpu/finders.hpp"
#include "jit/cpu/schedules/finish.hpp"
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/threads.hpp"
#include "jit/cpu/tiling.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/math/formats.hpp"

namespace ingot::cpu {
namespace {

using ir::Values;
using jit::Kernel;

// A task reads about this much: a piece of one line, or a tile of whole ones.
constexpr dim_t task_bytes = dim_t{1} << 18;
constexpr dim_t most_tile_lines = 1024;
// Shorter lines are better taken many at a time, one in each lane.
constexpr dim_t shortest_line = 32;
// Reading a byte takes about as long as this many instructions of one lane.
constexpr double work_per_byte = 2;

// Null unless the body only hands on its one input, or whether that is zero.
Finder finder_of(const Kernel& kernel) {
  const auto& selection = kernel.reducer.selection;
  if (!selection || kernel.first_output() != 1 || kernel.inputs.empty()) return nullptr;
  const std::optional<ir::Storage> storage = kernel.inputs[0];
  if (!storage) return nullptr;
  ir::Builder b;
  const ir::Value x = b.param(loaded_type(*storage));
  const ir::Value plain = selection->dtype == boolean ? math::encode(boolean, x != 0) : x;
  const Values feeds = b.call(kernel.body, {x});
  return feeds.size() == 1 && feeds[0].id == plain.id ? finder_for(*selection, *storage) : nullptr;
}

// Ports: the elements, their positions, and the summaries of blocks that hold nothing else.
Sweep build_summary(const Kernel& kernel, const Ports& elements) {
  const jit::Pass& pass = kernel.reducer.passes[0];
  SweepBuilder b(kernel.scalars);
  Values step = b.call(pass.start, {});
  step.push_back(b.call(kernel.body, {b.read(b.add(elements[0]))})[0]);
  step.push_back(b.integer(ir::Type::i32, 0));
  Values block = b.call(pass.update, step);
  block.push_back(b.read(b.add({ir::Storage::i64, 1})));
  block.push_back(b.integer(ir::Type::i32, 1));
  b.write_all(b.add(pass.conclude.result_types(), 1), b.call(pass.conclude, block));
  return b.build("select");
}

Fields summary_fields(const Kernel& kernel) { return kernel.reducer.merge.result_types(); }

// An element and its position for each of some lines or pieces.
struct Candidates {
  explicit Candidates(dim_t count) : elements(count * 8), positions(count * 8) {}

  dim_t& position(dim_t i) const { return reinterpret_cast<dim_t*>(positions.data())[i]; }

  Scratch elements;
  Scratch positions;
};

class SelectionLaunch final : public jit::Launch {
 public:
  SelectionLaunch(const Kernel& kernel, const jit::Geometry& geometry, Finder find,
                  ir::Storage storage)
      : kernel_(kernel),
        find_(find),
        unit_(size_of(storage)),
        length_(geometry.inner[0].extent),
        items_(geometry.kept, longest(geometry.kept),
               std::clamp<dim_t>(task_bytes / unit_ / length_, 1, most_tile_lines)),
        fields_(memoised(kernel, summary_fields)),
        summary_(memoised(kernel, build_summary, Ports{Port{storage, 1}})),
        finisher_(kernel, items_.axis(), true, length_) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    summary_.routine->prepare(run.executor, items_.total());
    finisher_.routine().prepare(run.executor, items_.total());
    const Cursor origin(kernel_, arguments);
    const int workers =
        workers_for(static_cast<double>(items_.total() * length_ * unit_) * work_per_byte);
    const bool shares_lines = length_ * unit_ > task_bytes && items_.tiles() < 4 * dim_t{workers};
    if (shares_lines || items_.tiles() == 1) {
      for (dim_t tile = 0; tile < items_.tiles(); ++tile)
        select(run, origin, tile, shares_lines ? workers : 1);
    } else {
      const auto work = [&](Tasks& tasks) {
        while (const auto tile = tasks.next()) select(run, origin, *tile, 1);
      };
      share(items_.tiles(), workers, std::cref(work));
    }
    return summary_.routine->executor_name(run.executor);
  }

 private:
  static std::size_t longest(const jit::Axes& axes) {
    return as_size(std::ranges::max_element(axes, {}, &jit::Axis::extent) - axes.begin());
  }

  void select(const RunArguments& run, Cursor cursor, dim_t tile, int workers) const {
    const dim_t items = items_.seek(tile, cursor);
    const Candidates found(items);
    const dim_t pitch = items_.axis().strides[0] * unit_;
    for (dim_t i = 0; i < items; ++i) {
      const auto* line = std::bit_cast<const std::byte*>(cursor[0] + i * pitch);
      std::byte* const element = found.elements.data() + i * unit_;
      found.position(i) = workers > 1 ? find_together(line, element, workers)
                                      : find_(line, length_, element).position;
    }
    const States summaries(fields_, items);
    Invocation call(summary_, run);
    call.bind(place_of(found.elements.data())).bind(place_of(found.positions.data()));
    summaries.bind(call, 0, {});
    call.run(1, items);
    finisher_.run(run, {summaries, 0, 0, 1}, cursor, items);
  }

  // The winners of the pieces are a line too.
  dim_t find_together(const std::byte* line, std::byte* element, int workers) const {
    const dim_t piece_length = task_bytes / unit_;
    const dim_t pieces = ceil_div(length_, piece_length);
    const Candidates found(pieces);
    std::atomic<dim_t> needed = pieces;
    const auto take = [&](dim_t piece) {
      if (piece >= needed) return;
      const dim_t first = piece * piece_length;
      const Finding best = find_(line + first * unit_, std::min(piece_length, length_ - first),
                                 found.elements.data() + piece * unit_);
      found.position(piece) = first + best.position;
      if (best.is_final) lower(needed, piece + 1);
    };
    const auto work = [&](Tasks& tasks) {
      while (const auto task = tasks.next()) take(*task + 1);
    };
    take(0);  // which may spare the waking of threads
    if (needed > 1) share(pieces - 1, workers, std::cref(work));
    return found.position(find_(found.elements.data(), needed, element).position);
  }

  const Kernel& kernel_;
  Finder find_;
  dim_t unit_;
  dim_t length_;
  Items items_;
  const Fields& fields_;
  const Sweep& summary_;
  Finisher finisher_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_selection(const Kernel& kernel,
                                                const jit::Geometry& geometry) {
  if (!kernel.reducer.selection || geometry.inner.size() != 1) return nullptr;
  const Finder find = memoised(kernel, finder_of);
  const auto storage = find != nullptr ? kernel.inputs[0] : std::nullopt;
  const jit::Axis& along = geometry.inner[0];
  if (!storage || along.strides[0] != 1 || along.extent < shortest_line) return nullptr;
  return std::make_unique<SelectionLaunch>(kernel, geometry, find, *storage);
}

}  // namespace ingot::cpu
