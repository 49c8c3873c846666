#include "runtime/plan/bands.hpp"

#include <algorithm>
#include <numeric>

namespace ingot::plan {
namespace {

// A tile of the largest step: a few such buffers fit in the L2 cache.
constexpr dim_t tile_elements = dim_t{1} << 15;
// Beyond this, one row no longer fits any cache.
constexpr dim_t longest_row = dim_t{1} << 21;
// Below this, everything is in cache anyway, and tiles would be too few to share out.
constexpr dim_t fewest_tiles = 8;

// The pass with its first axis split in two, the outer of which has `rows` rows.
Pass by_rows(Pass pass, dim_t rows) {
  auto& kept = pass.geometry.kept;
  jit::Axis outer{rows, kept[0].strides};
  kept[0].extent /= rows;
  for (dim_t& stride : outer.strides) stride *= kept[0].extent;
  kept.insert(kept.begin(), outer);
  return pass;
}

bool can_join(const Step& step) {
  const bool plain =
      step.kind == Kind::elementwise || step.kind == Kind::reduce || step.kind == Kind::scan;
  return plain && step.outputs[0].kept && !step.passes[0].geometry.kept.empty();
}

bool produces(std::span<const Step> steps, std::size_t buffer) {
  return std::ranges::any_of(steps, [&](const Step& step) {
    return std::ranges::count(step.outputs, buffer, &Output::buffer) > 0;
  });
}

bool reads(const Step& step, std::size_t buffer) {
  return std::ranges::count(buffers_read(step.passes[0]), buffer) > 0;
}

dim_t largest(std::span<const Step> steps) {
  return std::ranges::max_element(steps, {}, &Step::elements)->elements;
}

dim_t tile_rows_for(std::span<const Step> steps, dim_t rows) {
  const dim_t fitting = std::max<dim_t>(tile_elements / (largest(steps) / rows), 1);
  return fitting > 16 ? fitting / 16 * 16 : fitting;
}

// Whether each row of the operand stays within the same row of what the band produces, and whether
// rows of other large operands lie apart in memory, so that tiling them costs nothing.
bool follows_rows(const Pass& pass, std::size_t operand, const Entry& entry, bool produced) {
  Affine walk = walk_of(pass, operand);
  const Extents extents = extents_of(pass);
  const dim_t row_stride = std::exchange(walk.strides[0], 0);
  const Range row = range_of(walk, extents);
  if (produced)
    return row_stride * extents[0] == entry.size && row.low >= 0 && row.high < row_stride;
  return row_stride == 0 || entry.bytes() <= small_bytes || row.count() <= 2 * std::abs(row_stride);
}

// The number of rows by which the steps can run together, or 0.
dim_t common_rows(std::span<const Step> steps, const std::vector<Entry>& entries) {
  dim_t rows = 0;
  for (const Step& step : steps) {
    if (!can_join(step)) return 0;
    rows = std::gcd(rows, step.passes[0].geometry.kept[0].extent);
  }
  if (largest(steps) / rows > longest_row || rows / tile_rows_for(steps, rows) < fewest_tiles)
    return 0;
  for (const Step& step : steps) {
    const Pass pass = by_rows(step.passes[0], rows);
    if (std::ranges::any_of(pass.tables, [&](std::size_t table) { return produces(steps, table); }))
      return 0;
    for (std::size_t i = 0; i < pass.operands.size(); ++i) {
      const auto buffer = pass.operands[i].buffer;
      if (buffer && !follows_rows(pass, i, entries[*buffer], produces(steps, *buffer))) return 0;
    }
  }
  return rows;
}

// Whether a step reads what the band made, or shares an input with it.
bool continues(std::span<const Step> band, const Step& step) {
  return std::ranges::any_of(buffers_read(step.passes[0]), [&](std::size_t buffer) {
    return produces(band, buffer) || reads(band.back(), buffer);
  });
}

// `last_need` has, for each buffer, the last step that needs it; the band ends before step `stop`.
void tile_temporaries(Stage& band, const std::vector<std::size_t>& last_need, std::size_t stop,
                      const std::vector<Entry>& entries, const Fusion& fusion) {
  for (Step& step : band.steps) {
    for (Output& output : step.outputs) {
      const graph::Standing standing = entries[output.buffer].standing;
      const bool worth_keeping =
          standing.held && (standing.reached || standing.variable || output.bytes <= small_bytes);
      const bool needed_later = last_need[output.buffer] >= stop;
      if (fusion.placements[output.buffer].wanted || worth_keeping || needed_later) continue;
      output.bytes = output.bytes / band.rows * band.tile_rows;
      output.kept = false;
      output.tiled = true;
      output.reason += "; only a few rows at a time, in cache";
    }
  }
}

}  // namespace

std::vector<Stage> form_bands(std::vector<Step> steps, const std::vector<Entry>& entries,
                              const Fusion& fusion) {
  constexpr std::size_t longest_band = 16;
  std::vector<std::size_t> last_need(entries.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const std::size_t buffer : buffers_needed(steps[i], entries)) last_need[buffer] = i;
  }
  std::vector<Stage> stages;
  for (std::span<Step> rest = steps; !rest.empty();
       rest = rest.subspan(stages.back().steps.size())) {
    Stage& stage = stages.emplace_back();
    std::size_t count = 1;
    for (; count < std::min(rest.size(), longest_band) && continues(rest.first(count), rest[count]);
         ++count) {
      const dim_t rows = common_rows(rest.first(count + 1), entries);
      if (rows == 0) break;
      stage.rows = rows;
    }
    std::ranges::move(rest.first(count), std::back_inserter(stage.steps));
    if (!stage.is_band()) continue;
    stage.tile_rows = tile_rows_for(stage.steps, stage.rows);
    for (Step& step : stage.steps) step.passes[0] = by_rows(std::move(step.passes[0]), stage.rows);
    tile_temporaries(stage, last_need, steps.size() - rest.size() + count, entries, fusion);
  }
  return stages;
}

}  // namespace ingot::plan
