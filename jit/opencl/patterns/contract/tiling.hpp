// How a contraction is cut into tiles of results, one for each work-group.
//
// A kept axis along which only one factor varies belongs to that factor's *side*. The others are
// the batch. A *line* is one position of a side, and a *step* one position along the inner axes.
#pragma once

#include <optional>

#include "jit/kernel/contraction.hpp"
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl::contract {

struct Side {
  const jit::Factor* factor = nullptr;
  AxisSet axes;
  dim_t extent = 1;
  /// Whether the factor's neighbouring steps are closer in memory than its neighbouring lines.
  bool runs_along_steps = false;
  /// A tile has this many work-items along the side, with `each` lines.
  dim_t items = 1;
  dim_t each = 1;

  dim_t lines() const { return items * each; }
  dim_t tiles() const { return ceil_div(extent, lines()); }
};

struct Tiling {
  ir::Type type = ir::Type::f32;
  AxisSet batch;
  dim_t batches = 1;
  AxisSet inner;
  Side rows;
  Side columns;
  /// Whether the columns have the first factor.
  bool is_swapped = false;
  /// Chains that a group works on at once: one, or all those of a block.
  dim_t slices = 1;
  /// Steps of each chain that are held at once.
  dim_t depth = 1;
  /// Whether a group is one work-item, whose loops a CPU's compiler turns into vectors.
  bool is_for_cpu = false;

  dim_t group_size() const { return rows.items * columns.items * slices; }
  dim_t results() const { return rows.lines() * columns.lines(); }
  dim_t tiles() const { return batches * rows.tiles() * columns.tiles(); }
  dim_t steps() const { return slices * depth; }

  /// How many of a work-item's lines are adjacent in a side's panel, to be read at once.
  dim_t run(const Side& side) const;
  /// Elements between the steps of a side's panel, and between its slices. The padding spreads
  /// them over the banks of local memory, and keeps each work-item's lines aligned.
  dim_t step_pitch(const Side& side) const;
  dim_t slice_pitch(const Side& side) const;
};

/// What a panel is aligned to, so that a work-item can read several lines in one instruction.
inline constexpr dim_t panel_alignment = 16;

/// None if tiles gain nothing, or if the device has no room for them.
std::optional<Tiling> tiling_for(const Problem& problem);

/// The scratch bytes that one result's summary takes.
dim_t summary_bytes(const jit::Kernel& kernel);

}  // namespace ingot::opencl::contract
