#include "runtime/plan/row_tiles.hpp"

#include <algorithm>
#include <numeric>

#include "jit/cpu/caches.hpp"
#include "runtime/plan/access.hpp"
#include "runtime/plan/joined_rows.hpp"

namespace ingot::plan {
namespace {

// Beyond this, one row no longer fits any cache.
constexpr dim_t longest_row = dim_t{1} << 21;
constexpr dim_t longest_written_line = dim_t{1} << 16;
// Below this, everything is in cache anyway, and tiles would be too few to share out.
constexpr dim_t fewest_tiles = 8;
constexpr dim_t most_size_ratio = 16;
constexpr std::size_t most_steps = 16;

// The dispatch with its first axis split in two, the outer of which has `rows` rows.
Dispatch by_rows(Dispatch dispatch, dim_t rows) {
  auto& kept = dispatch.geometry.kept;
  jit::Axis outer{rows, kept[0].strides};
  kept[0].extent /= rows;
  for (dim_t& stride : outer.strides) stride *= kept[0].extent;
  kept.insert(kept.begin(), outer);
  return dispatch;
}

// Whether it writes whole lines whose scratch, which each thread would take, outgrows the cache.
bool writes_long_lines(const Step& step) {
  const jit::Geometry& geometry = step.dispatches[0].geometry;
  return step.primitive->writes_lines() &&
         std::max(volume(geometry.inner), geometry.output_end) > longest_written_line;
}

bool can_join(const Step& step) {
  return step.primitive->dependence != Dependence::data && !step.primitive->has_base() &&
         !step.primitive->reuses_operands && !step.primitive->is_unbounded &&
         !writes_long_lines(step) && !step.in_boxes && !step.streams &&
         step.outputs[0].residence == Residence::committed;
}

bool produces(std::span<const Step> steps, std::size_t buffer) {
  return std::ranges::any_of(steps, [&](const Step& step) {
    return std::ranges::count(step.outputs, buffer, &Output::buffer) > 0;
  });
}

bool reads(const Step& step, std::size_t buffer) {
  return std::ranges::count(buffers_read(step.dispatches[0]), buffer) > 0;
}

dim_t largest(std::span<const Step> steps) {
  return std::ranges::max_element(steps, {}, &Step::elements)->elements;
}

dim_t tile_rows_for(std::span<const Step> steps, dim_t rows) {
  const dim_t fitting = std::max<dim_t>(cpu::cached_tile_elements() / (largest(steps) / rows), 1);
  return fitting > 16 ? fitting / 16 * 16 : fitting;
}

// Whether each row of the operand stays within the same row of what the stage produces, and whether
// rows of other large operands lie apart in memory, so that tiling them costs nothing.
bool follows_rows(const Dispatch& dispatch, std::size_t operand, const Value& value,
                  bool produced) {
  Box first_row = Box::whole(extents_of(dispatch, operand));
  const dim_t rows = std::exchange(first_row.count[0], 1);
  const dim_t row_stride = dispatch.geometry.kept[0].strides[operand];
  const Range row = reach(dispatch, operand, first_row);
  if (produced) return row_stride * rows == value.size && row.low >= 0 && row.high < row_stride;
  return row_stride == 0 || value.bytes() <= small_bytes || row.count() <= 2 * std::abs(row_stride);
}

// The number of rows by which the steps can run together, or 0.
dim_t common_rows(std::span<const Step> steps, const Function& function) {
  dim_t rows = 0;
  for (const Step& step : steps) {
    if (!can_join(step) || step.dispatches[0].geometry.kept.empty()) return 0;
    rows = std::gcd(rows, step.dispatches[0].geometry.kept[0].extent);
  }
  if (largest(steps) / rows > longest_row || rows / tile_rows_for(steps, rows) < fewest_tiles)
    return 0;
  for (const Step& step : steps) {
    const Dispatch dispatch = by_rows(step.dispatches[0], rows);
    if (std::ranges::any_of(dispatch.tables,
                            [&](std::size_t table) { return produces(steps, table); }))
      return 0;
    for (std::size_t i = 0; i < dispatch.operands.size(); ++i) {
      const auto buffer = dispatch.operands[i].buffer;
      if (buffer && !follows_rows(dispatch, i, function[*buffer], produces(steps, *buffer)))
        return 0;
    }
  }
  return rows;
}

// Whether a step reads what the stage made, or shares an input with it. A step that reads little of
// that input saves nothing, and would keep the other from overwriting it.
bool continues(std::span<const Step> earlier, const Step& step) {
  const auto [fewer, more] = std::minmax(earlier.back().elements, step.elements);
  return std::ranges::any_of(buffers_read(step.dispatches[0]), [&](std::size_t buffer) {
    return produces(earlier, buffer) ||
           (reads(earlier.back(), buffer) && fewer > more / most_size_ratio);
  });
}

// Whether the first `count` steps may be followed by one more.
bool may_grow(std::span<const Step> steps, std::size_t count) {
  return count < std::min(steps.size(), most_steps) && continues(steps.first(count), steps[count]);
}

// Takes the leading steps that the CPU runs a tile at a time, or else the first.
Stage tiled_stage(std::span<Step> steps, const Function& function) {
  Stage stage;
  std::size_t count = 1;
  for (; may_grow(steps, count); ++count) {
    const dim_t rows = common_rows(steps.first(count + 1), function);
    if (rows == 0) break;
    stage.rows = rows;
  }
  std::ranges::move(steps.first(count), std::back_inserter(stage.steps));
  if (!stage.has_row_tiles()) return stage;
  stage.tile_rows = tile_rows_for(stage.steps, stage.rows);
  for (Step& step : stage.steps)
    step.dispatches[0] = by_rows(std::move(step.dispatches[0]), stage.rows);
  return stage;
}

// The same for those that a device runs as one kernel.
Stage joined_stage(std::span<Step> steps) {
  std::size_t joined = 1;
  for (std::size_t count = 1;
       can_join(steps[0]) && may_grow(steps, count) && can_join(steps[count]); ++count) {
    if (join_rows(steps.first(count + 1))) {
      joined = count + 1;
    } else if (joined > 1) {
      break;
    }
  }
  Stage stage;
  std::ranges::move(steps.first(joined), std::back_inserter(stage.steps));
  return stage;
}

// `last_need` has, for each buffer, the last step that needs it; the stage ends before step `stop`.
void tile_temporaries(Stage& stage, const std::vector<std::size_t>& last_need, std::size_t stop,
                      const Function& function, const Fusion& fusion) {
  for (Step& step : stage.steps) {
    for (Output& output : step.outputs) {
      if (output.residence == Residence::consumed) continue;
      const graph::Usage usage = function[output.buffer].usage;
      const bool worth_keeping =
          usage.escapes && (usage.keep_if_whole || output.bytes <= small_bytes);
      const bool needed_later = last_need[output.buffer] >= stop;
      if (fusion.placements[output.buffer].wanted || worth_keeping || needed_later) continue;
      output.bytes = stage.rows == 0 ? 0 : output.bytes / stage.rows * stage.tile_rows;
      output.residence = Residence::row_tile;
    }
  }
}

}  // namespace

std::vector<Stage> tile_by_rows(std::vector<Step> steps, std::span<const Step> on_demand,
                                const Function& function, const Fusion& fusion,
                                const Options& options) {
  std::vector<std::size_t> last_need(function.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const std::size_t buffer : buffers_needed(steps[i], function)) last_need[buffer] = i;
  }
  for (const Step& step : on_demand) {
    for (const std::size_t buffer : buffers_needed(step, function))
      last_need[buffer] = steps.size();
  }
  std::vector<Stage> stages;
  stages.reserve(steps.size());
  for (std::span<Step> rest = steps; !rest.empty();
       rest = rest.subspan(stages.back().steps.size())) {
    Stage& stage =
        stages.emplace_back(options.joins_rows ? joined_stage(rest) : tiled_stage(rest, function));
    if (!stage.has_row_tiles()) continue;
    tile_temporaries(stage, last_need, steps.size() - rest.size() + stage.steps.size(), function,
                     fusion);
    if (options.joins_rows) stage.joined = join_rows(stage.steps);
  }
  return stages;
}

}  // namespace ingot::plan
