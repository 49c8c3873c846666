#include "jit/opencl/patterns/scan/tiling.hpp"

#include "jit/kernel/derived.hpp"
#include "jit/opencl/patterns/batch.hpp"

namespace ingot::opencl::scan {
namespace {

using jit::segment_length;

// Three such tiles fit the smallest local memory of a current compute unit, 64 KiB.
constexpr dim_t most_tile_bytes = dim_t{20} << 10;
// All of a group's work-items move the tile, but only one for each slot folds it.
constexpr dim_t most_group_size = 128;
// Neighbouring columns that fill a memory transaction.
constexpr dim_t least_columns = 32;
// With this many bands for each compute unit, a work-group takes all of one and reads it once.
constexpr dim_t busy_bands = 3;
// So it does with this many tiles, which take less time than two more launches.
constexpr dim_t few_tiles = 4;
// Enough for the last leaves to leave little of the device idle, and few enough for one sweep.
constexpr dim_t leaves_per_unit = 32;
// Positions in a leaf then fit an `int`.
constexpr dim_t most_stack_levels = 16;

// A pair takes a cell for each part.
Types cells_of(const jit::Kernel& kernel) {
  Types cells;
  for (const Types& types : {kernel.body.result_types(), kernel.reducer.finish.result_types()}) {
    std::size_t next = 0;
    for (const ir::Type type : types) {
      for (int part = 0; part < (is_pair(type) ? 2 : 1); ++part, ++next) {
        if (next == cells.size()) cells.push_back(ir::Type::i32);
        if (bit_width(part_type(type)) == 64) cells[next] = ir::Type::i64;
      }
    }
  }
  return cells;
}

// How much further apart these operands' neighbours are along a row than across rows.
dim_t gain_across(const Problem& problem, std::size_t first, std::size_t count) {
  const jit::Axis& kept = problem.geometry.kept.back();
  const auto distance = [](dim_t stride) {
    return std::clamp<dim_t>(std::abs(stride), 1, least_columns);
  };
  dim_t gain = 0;
  for (std::size_t i = first; kept.extent > 1 && i < first + count; ++i) {
    if (!storage_of(problem.kernel, i)) continue;
    gain += distance(problem.geometry.inner.back().strides[i]) - distance(kept.strides[i]);
  }
  return gain;
}

// A side that has no preference follows the other.
void choose_order(const Problem& problem, Tiling& tiling) {
  const jit::Kernel& kernel = problem.kernel;
  const dim_t reading = gain_across(problem, 0, kernel.inputs.size());
  const dim_t writing = gain_across(problem, kernel.first_output(), kernel.outputs.size());
  tiling.reads_across = (reading != 0 ? reading : writing) > 0;
  tiling.writes_across = (writing != 0 ? writing : reading) > 0;
}

// Along rows, slots stay aligned for vectors. Across them, that would crowd a few banks.
dim_t padding_for(const Tiling& tiling) {
  return tiling.is_column_like() ? 1 : std::max<dim_t>(vector_bytes / bytes_of(tiling.cells), 1);
}

dim_t slots_for(const Problem& problem, const Tiling& tiling) {
  const dim_t bytes = bytes_of(tiling.cells) * (segment_length + tiling.padding) +
                      bytes_of(problem.kernel.reducer.merge.result_types()) * (1 + stack_per_slot);
  return floor_power_of_two(std::min({problem.group_size(bytes), most_tile_bytes / bytes,
                                      problem.units_per_launch(segment_length)}));
}

void choose_sides(const Problem& problem, Tiling& tiling) {
  const dim_t neighbours = tiling.is_column_like() ? problem.geometry.kept.back().extent : 1;
  const dim_t least = std::min({neighbours, least_columns, tiling.slots});
  tiling.along = std::min(ceil_power_of_two(problem.geometry.output_end),
                          tiling.size() / ceil_power_of_two(least));
  tiling.rows_per_band = std::min(volume(problem.geometry.kept), tiling.across() / least * least);
}

dim_t tiles_per_leaf(const Problem& problem, const Tiling& tiling) {
  const dim_t units = problem.hardware.compute_units;
  const dim_t tiles = ceil_div(problem.geometry.output_end, tiling.along);
  const dim_t bands = ceil_div(volume(problem.geometry.kept), tiling.rows_per_band);
  const dim_t per_launch = problem.units_per_launch(tiling.rows_per_band * tiling.along);
  const dim_t levels = std::min(tiling.slots * stack_per_slot / tiling.across(), most_stack_levels);
  const dim_t most = std::min(dim_t{1} << levels, floor_power_of_two(per_launch));
  const bool takes_band =
      tiles <= few_tiles || std::min(bands, per_launch / tiles) >= busy_bands * units;
  const dim_t wanted =
      takes_band ? tiles : ceil_div(std::min(bands * tiles, per_launch), leaves_per_unit * units);
  return std::min(most, ceil_power_of_two(wanted));
}

}  // namespace

std::optional<Tiling> tiling_for(const Problem& problem) {
  Tiling tiling{};
  tiling.cells = cells_of(problem.kernel);
  choose_order(problem, tiling);
  tiling.padding = padding_for(tiling);
  tiling.slots = slots_for(problem, tiling);
  if (problem.suits_cpu() || tiling.slots < 2) return std::nullopt;
  if (problem.geometry.output_end <= segment_length &&
      (!is_worth_batching(problem) || jit::continues(problem.kernel)))
    return std::nullopt;
  tiling.group_size = std::min(problem.group_size(), most_group_size);
  choose_sides(problem, tiling);
  tiling.tiles_per_leaf = tiles_per_leaf(problem, tiling);
  return tiling;
}

}  // namespace ingot::opencl::scan
