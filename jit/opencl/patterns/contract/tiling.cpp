#include "jit/opencl/patterns/contract/tiling.hpp"

#include <cstdlib>

namespace ingot::opencl::contract {
namespace {

constexpr dim_t chains_per_block = jit::block_length / jit::chain_length;
// Smaller products take no longer than their launch, and all share the quickest program to build.
constexpr dim_t least_tiled_terms = 1 << 14;
// With fewer steps, only a wide tile repays its panels.
constexpr dim_t least_tiled_steps = 9;
constexpr dim_t most_thin_rows = 4;
constexpr dim_t most_narrow_lines = 32;
// With fewer steps, most chains of a block are empty.
constexpr dim_t least_sliced_steps = jit::block_length / 4 + 1;
// What neighbouring work-items should read together.
constexpr dim_t transaction_bytes = 64;
constexpr dim_t least_depth = 4;
// Drivers keep arguments and the like in local memory.
constexpr dim_t reserved_local_bytes = 1024;

// The work-items along a side, and the lines of each.
struct Span {
  dim_t items;
  dim_t each;
};

struct Form {
  Span rows;
  Span columns;
  dim_t depth;
  dim_t slices = 1;
};

dim_t unit_of(const Tiling& tiling) { return bit_width(tiling.type) / 8; }

// How far apart a factor's neighbours along an axis are. All that share no transaction are alike.
dim_t gap_along(const jit::Factor& factor, const jit::Axis& axis) {
  dim_t gap = 0;
  for (std::size_t i = 0; i < factor.inputs.size(); ++i) {
    if (factor.map.inputs[i])
      gap += std::min(std::abs(axis.strides[factor.inputs[i]]), transaction_bytes);
  }
  return gap;
}

// Sorts the axes. The columns are the longer side of a thin product, and otherwise the later one.
Tiling untiled(const Problem& problem) {
  const jit::Factors& factors = jit::memoised(problem.kernel, jit::factors_of);
  const auto& kept = problem.geometry.kept;
  Tiling tiling{.type = problem.kernel.body.result_types()[0],
                .inner = AxisSet::leading('i', problem.geometry.inner.size()),
                .rows = {.factor = &factors.front()},
                .columns = {.factor = &factors.back()},
                .is_for_cpu = problem.suits_cpu()};
  Side &rows = tiling.rows, &columns = tiling.columns;
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    const bool is_row = rows.factor->varies_along(kept[axis]);
    if (is_row == columns.factor->varies_along(kept[axis])) {
      tiling.batch.numbers.push_back(axis);
      tiling.batches *= kept[axis].extent;
      continue;
    }
    Side& side = is_row ? rows : columns;
    side.axes.numbers.push_back(axis);
    side.extent *= kept[axis].extent;
  }
  for (Side* side : {&rows, &columns}) {
    side->runs_along_steps =
        side->extent == 1 || gap_along(*side->factor, problem.geometry.inner.back()) <
                                 gap_along(*side->factor, kept[side->axes.numbers.back()]);
  }
  const bool is_thin = std::min(rows.extent, columns.extent) <= most_thin_rows;
  if (is_thin ? rows.extent > columns.extent
              : rows.axes.numbers.back() > columns.axes.numbers.back()) {
    std::swap(rows, columns);
    tiling.is_swapped = true;
  }
  return tiling;
}

// Whether a work-item for each result would read along the inner axes, far from its neighbours.
bool reads_apart(const Problem& problem, const Tiling& tiling) {
  const jit::Axis &kept = problem.geometry.kept.back(), &inner = problem.geometry.inner.back();
  const auto is_apart = [&](const Side& side) {
    return gap_along(*side.factor, inner) < gap_along(*side.factor, kept);
  };
  return kept.extent == 1 || is_apart(tiling.rows) || is_apart(tiling.columns);
}

// Memory bounds these. A work-item takes a chain, so that even a few results fill the device.
std::vector<Form> thin_gpu_forms(const Problem& problem, const Tiling& tiling) {
  const dim_t m = tiling.rows.extent, n = tiling.columns.extent;
  const dim_t k = volume(problem.geometry.inner);
  const dim_t run = transaction_bytes / unit_of(tiling);
  const Span rows{1, m == 1 ? 1 : most_thin_rows};
  const bool is_apart = reads_apart(problem, tiling);
  if (k < least_sliced_steps) {
    if (k < least_tiled_steps || n < most_narrow_lines || (m == 1 && !is_apart)) return {};
    return {{rows, {64, 1}, run}};
  }
  if (n > most_thin_rows) {
    if (tiling.columns.runs_along_steps) return {{rows, {16, 1}, run, chains_per_block}};
    return {{rows, {16, 2}, std::max(run / 2, least_depth), chains_per_block}};
  }
  if (n > 1) return {{{1, most_thin_rows}, {most_thin_rows, 1}, run, chains_per_block}};
  if (is_apart) return {{rows, {1, 1}, 2 * run, chains_per_block}};
  return {};
}

// The forms that suit the product, best first. Large tiles read least, but must fill the device.
std::vector<Form> gpu_forms(const Problem& problem, const Tiling& tiling) {
  const dim_t m = tiling.rows.extent, n = tiling.columns.extent;
  if (m <= most_thin_rows) return thin_gpu_forms(problem, tiling);
  const dim_t k = volume(problem.geometry.inner);
  const dim_t run = transaction_bytes / unit_of(tiling);
  const dim_t units = problem.hardware.compute_units;
  const auto tiles = [&](const Form& form) {
    return tiling.batches * ceil_div(m, form.rows.items * form.rows.each) *
           ceil_div(n, form.columns.items * form.columns.each);
  };
  const auto has_work = [&](const Form& form) {
    return 2 * tiles(form) * ceil_div(k, jit::block_length) >= units;
  };
  const Form large{{8, 8}, {16, run / 2}, 16}, medium{{8, 8}, {16, run / 4}, 16};
  const dim_t low_items = m <= 8 ? 2 : 4;
  const Form low{{low_items, 4}, {32, 2}, low_items * run / 2}, small{{8, 2}, {8, 2}, 2 * run};
  // A work-item keeps a chain and a total for each result, and must have registers to spare.
  const dim_t state_bytes = 2 * large.rows.each * large.columns.each * unit_of(tiling);
  const bool suits_large = state_bytes < problem.hardware.register_bytes &&
                           4 * n > 3 * large.columns.items * large.columns.each;
  std::vector<Form> forms;
  if (m > most_narrow_lines && n > most_narrow_lines) {
    if (suits_large && tiles(large) >= 2 * units) forms.push_back(large);
    if (has_work(medium)) forms.push_back(medium);
  } else if (k < least_tiled_steps) {
    return {};
  } else if (n > most_narrow_lines && has_work(low)) {
    forms.push_back(low);
  }
  if (m * n > 64 || k >= least_sliced_steps) forms.push_back(small);
  return forms;
}

std::vector<Form> cpu_forms(const Problem& problem, const Tiling& tiling) {
  const dim_t m = tiling.rows.extent, n = tiling.columns.extent;
  const dim_t depth = 16;
  if (n < 8) return {};
  if (m > most_narrow_lines && n > most_narrow_lines)
    return {{{1, 64}, {1, 64}, depth}, {{1, 16}, {1, 16}, depth}};
  if (volume(problem.geometry.inner) < least_tiled_steps) return {};
  const dim_t thin_rows = m == 1 ? 1 : most_thin_rows;
  const Span rows{1, m > most_thin_rows ? 16 : thin_rows};
  const Form narrow{rows, {1, 16}, depth}, wide{rows, {1, 256}, depth};
  if (tiling.columns.runs_along_steps || n < wide.columns.each) return {narrow};
  return {wide, narrow};
}

// The panels, the chains' totals, and at most an offset for each input at each line and step.
dim_t local_bytes_of(const Tiling& tiling) {
  dim_t elements = tiling.slices > 1 ? tiling.slices * tiling.results() : 0;
  dim_t offsets = 0;
  for (const Side* side : {&tiling.rows, &tiling.columns}) {
    elements += tiling.slices * tiling.slice_pitch(*side);
    offsets +=
        std::ssize(side->factor->inputs) * ((side->axes.numbers.size() > 1 ? side->lines() : 0) +
                                            (tiling.inner.numbers.size() > 1 ? tiling.steps() : 0));
  }
  return elements * unit_of(tiling) + offsets * word_bytes;
}

// The form, shrunk to what the device has.
std::optional<Tiling> fitted(const Problem& problem, Tiling tiling, const Form& form) {
  Side &rows = tiling.rows, &columns = tiling.columns;
  rows.items = form.rows.items;
  rows.each = form.rows.each;
  columns.items = form.columns.items;
  columns.each = form.columns.each;
  tiling.slices = form.slices;
  tiling.depth = form.depth;
  if (tiling.slices > problem.hardware.group_size) return std::nullopt;
  while (tiling.group_size() > problem.hardware.group_size) {
    (rows.items >= columns.items ? rows : columns).items /= 2;
  }
  const bool may_split = volume(problem.geometry.inner) > jit::block_length;
  if (may_split && tiling.results() * summary_bytes(problem.kernel) > problem.scratch_budget())
    return std::nullopt;
  for (; tiling.depth >= least_depth; tiling.depth /= 2) {
    if (local_bytes_of(tiling) + reserved_local_bytes <= problem.hardware.local_bytes)
      return tiling;
  }
  return std::nullopt;
}

}  // namespace

dim_t Tiling::run(const Side& side) const {
  return is_for_cpu ? side.each : std::min(side.each, panel_alignment / unit_of(*this));
}

dim_t Tiling::step_pitch(const Side& side) const {
  return side.lines() + (is_for_cpu || side.lines() == 1 ? 0 : run(side));
}

dim_t Tiling::slice_pitch(const Side& side) const {
  return depth * step_pitch(side) + (side.lines() == 1 ? 1 : 0);
}

std::optional<Tiling> tiling_for(const Problem& problem) {
  const dim_t steps = volume(problem.geometry.inner);
  const bool is_small = problem.limits.cpu_tuning
                            ? !problem.suits_cpu()
                            : volume(problem.geometry.kept) * steps < least_tiled_terms;
  if (is_small) return std::nullopt;
  const Tiling whole = untiled(problem);
  for (const Form& form : (whole.is_for_cpu ? cpu_forms : gpu_forms)(problem, whole)) {
    if (auto tiling = fitted(problem, whole, form)) return tiling;
  }
  return std::nullopt;
}

dim_t summary_bytes(const jit::Kernel& kernel) {
  return std::ssize(kernel.reducer.merge.results) * word_bytes;
}

}  // namespace ingot::opencl::contract
