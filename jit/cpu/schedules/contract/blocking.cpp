#include "jit/cpu/schedules/contract/blocking.hpp"

#include <bit>
#include <cstdlib>

#include "jit/cpu/caches.hpp"
#include "jit/cpu/cursor.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu::contract {
namespace {

using jit::Axes;
using jit::Axis;
using jit::Factor;

// What a register tile takes of each row of the right factor, at most.
constexpr dim_t span_bytes = 4 * vector_bytes;
// Four vectors of these rows fit in 32 registers, and two in the 14 that asmjit allocates.
constexpr dim_t usual_register_rows = 5;
constexpr dim_t most_register_rows = 8;
// A longer body is packed even if it is used once, since the microkernel holds many copies of it.
constexpr std::size_t longest_inlined_body = 48;
// Rows this close together are as good as packed.
constexpr dim_t compact_pitch_bytes = 1024;
constexpr dim_t widest_group_bytes = 4096;
constexpr dim_t widest_streamed_bytes = 16 << 10;
// Of one packed factor or one level of summaries. Threads keep scratch of this size.
constexpr dim_t most_scratch_bytes = (4 << 20) - (64 << 10);
constexpr dim_t most_stack_bytes = 8 << 20;

// Rough cycles for each element: in a vector, through a transposition, and on its own.
constexpr double adjacent_cost = 0.06;
constexpr double transposed_cost = 0.3;
constexpr double scattered_cost = 1;

double real(dim_t n) { return static_cast<double>(n); }

// The largest stride along the axis among a factor's inputs in memory.
dim_t gap_along(const Factor& factor, const Axis& axis) {
  dim_t gap = 0;
  for (std::size_t i = 0; i < factor.inputs.size(); ++i) {
    if (factor.map.inputs[i]) gap = std::max(gap, std::abs(axis.strides[factor.inputs[i]]));
  }
  return gap;
}

double cost_of_lanes(const Factor& factor, const Axis& lane, const Axis& step) {
  if (gap_along(factor, lane) <= 1) return adjacent_cost;
  return gap_along(factor, step) == 1 ? transposed_cost : scattered_cost;
}

struct Roles {
  std::size_t right;
  std::size_t lane;
  std::optional<std::size_t> row;
};

std::optional<std::size_t> longest_shared_axis(const Factor& factor, const Axes& axes,
                                               std::optional<std::size_t> except) {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (i == except || factor.varies_along(axes[i])) continue;
    if (!best || axes[i].extent >= axes[*best].extent) best = i;
  }
  return best;
}

// Rough cycles for each term.
double cost_of(const Roles& roles, const jit::Kernel& kernel, const jit::Factors& factors,
               const jit::Geometry& geometry, dim_t unit) {
  const Axis &lane = geometry.kept[roles.lane], &step = geometry.inner.back();
  const Factor &wide = factors[roles.right], &other = factors[1 - roles.right];
  const double rows = roles.row ? real(geometry.kept[*roles.row].extent) : 1;
  const double vectors = real(ceil_div(lane.extent * unit, vector_bytes)) / real(lane.extent);
  const double other_cost =
      other.varies_along(lane)
          ? cost_of_lanes(other, lane, step)
          : (gap_along(other, step) * unit > span_bytes ? transposed_cost / real(lane.extent) : 0);
  const bool writes_vectors = std::abs(lane.strides[kernel.first_output()]) == 1;
  return vectors / 2 * (1 + 1 / rows) + cost_of_lanes(wide, lane, step) / rows + other_cost +
         (writes_vectors ? adjacent_cost : 2 * scattered_cost) / real(volume(geometry.inner));
}

Roles choose_roles(const jit::Kernel& kernel, const jit::Factors& factors,
                   const jit::Geometry& geometry, dim_t unit) {
  std::optional<std::pair<double, Roles>> best;
  for (std::size_t lane = 0; lane < geometry.kept.size(); ++lane) {
    for (const std::size_t wide : {0U, 1U}) {
      const Axis& axis = geometry.kept[lane];
      if (!factors[wide].varies_along(axis) && factors[1 - wide].varies_along(axis)) continue;
      const Roles roles{wide, lane, longest_shared_axis(factors[wide], geometry.kept, lane)};
      const double cost = cost_of(roles, kernel, factors, geometry, unit);
      if (!best || cost <= best->first) best = {cost, roles};
    }
  }
  return best->second;
}

// The last register tile steps back over rows that are done, so its height should nearly divide.
dim_t register_rows_for(dim_t rows, dim_t lane_bytes) {
  if (rows <= most_register_rows) return rows;
  const dim_t tallest = lane_bytes <= span_bytes / 2 ? most_register_rows : usual_register_rows;
  dim_t best = tallest;
  for (dim_t height = tallest - 1; height >= 4; --height) {
    if (real(round_up(rows, height)) < 0.93 * real(round_up(rows, best))) best = height;
  }
  return best;
}

// As many as fit, in multiples of `grain` and at least one of those, but no more than there are.
dim_t fitting(dim_t room, dim_t each, dim_t extent, dim_t grain = 1) {
  return std::min(std::max(room / each / grain, dim_t{1}) * grain, extent);
}

void choose_packing(Blocking& b) {
  const Factor &narrow = b.factor(left), &wide = b.factor(right);
  const Axis& step = b.inner.back();
  const auto can_inline = [&](const Factor& factor) {
    return b.inner.size() == 1 && factor.map.body.code.size() <= longest_inlined_body;
  };
  const bool is_near = gap_along(narrow, step) * b.unit <= span_bytes;
  b.packs[left] =
      !can_inline(narrow) || !(narrow.varies_along(b.lane) || (narrow.is_stored && is_near));

  const bool is_used_once =
      b.row.extent == b.register_rows && (b.sheet.extent == 1 || wide.varies_along(b.sheet));
  const bool is_adjacent = gap_along(wide, b.lane) <= 1;
  const bool is_compact = gap_along(wide, step) * b.unit <= compact_pitch_bytes;
  b.packs[right] =
      !can_inline(wide) || !(is_used_once || (wide.is_stored && is_adjacent && is_compact));
  b.streams = !b.packs[right] && is_used_once && is_adjacent && !is_compact &&
              b.lane.extent * b.unit > compact_pitch_bytes && b.length > streamed_steps;
}

// Threads share the chains of a block, so there must be several.
bool can_read_straight_through(const Blocking& b) {
  const dim_t lanes = b.lane.extent;
  return b.streams && volume(b.outer) * b.extents().volume() == lanes && b.group_lanes == lanes &&
         b.tile.lanes == lanes && b.length >= jit::block_length / 2 &&
         gap_along(b.factor(right), b.inner.back()) <= lanes + lanes / 8;
}

void choose_sizes(Blocking& b) {
  const Caches& cache = caches();
  const dim_t line = b.depth * b.unit;
  const dim_t span = span_bytes / b.unit;
  const dim_t widest = b.streams ? widest_streamed_bytes : widest_group_bytes;
  const bool is_reused = b.packs[right] || b.row.extent > b.register_rows;
  b.group_lanes = std::min(widest / b.unit, b.lane.extent);
  if (is_reused) b.group_lanes = fitting(cache.second / 2, line, b.group_lanes, span);

  const dim_t left_room = std::clamp(cache.third / 8, cache.second / 2, most_scratch_bytes);
  const bool is_paired = b.factor(left).varies_along(b.lane);
  if (is_paired && b.packs[left]) b.group_lanes = std::min(b.group_lanes, span);
  const dim_t left_row = line * (is_paired ? b.group_lanes : 1);
  b.tile = {1, fitting(left_room, left_row, b.row.extent, b.register_rows),
            is_paired && b.packs[left] ? b.group_lanes : b.lane.extent};
  b.tile.sheets = fitting(left_room, left_row * b.tile.rows, b.sheet.extent);
  if (b.packs[right] && b.factor(right).varies_along(b.sheet))
    b.tile.sheets = fitting(cache.second / 2, line * b.group_lanes, b.tile.sheets);

  // Each level of the tree holds a pair for each result.
  const auto levels =
      static_cast<dim_t>(std::bit_width(as_size((b.length - 1) / jit::block_length)));
  if (levels > 0) {
    const dim_t results = std::min(most_scratch_bytes, most_stack_bytes / levels) / (2 * b.unit);
    const dim_t side = dim_t{1} << (std::bit_width(as_size(results)) - 1) / 2;
    const dim_t lanes = std::min(b.tile.lanes, std::max(side, b.group_lanes));
    b.tile.rows = fitting(results, lanes, b.tile.rows, b.register_rows);
    b.tile.sheets = fitting(results, lanes * b.tile.rows, b.tile.sheets);
    b.tile.lanes = fitting(results, b.tile.sheets * (b.tile.rows + b.register_rows), b.tile.lanes,
                           b.group_lanes);
  }

  // The left factor's rows of a strip share the second-level cache with the group.
  const dim_t rows = std::min(cache.first / 2 / (b.group_lanes * b.unit), cache.second / 16 / line);
  b.strip = {1, fitting(rows, 1, b.tile.rows, b.register_rows), b.group_lanes};
  if (!b.streams) b.strip.sheets = fitting(rows, b.strip.rows, b.tile.sheets);
}

// Part `i` of `count` even ones. The last also takes what is less than a grain.
std::pair<dim_t, dim_t> part_of(dim_t extent, dim_t grain, dim_t count, dim_t i) {
  const dim_t grains = extent / grain;
  const auto start = [&](dim_t part) {
    return part == count ? extent
                         : (grains / count * part + std::min(part, grains % count)) * grain;
  };
  return {start(i), start(i + 1) - start(i)};
}

}  // namespace

Blocking::Blocking(const jit::Kernel& kernel, const jit::Geometry& geometry)
    : sheet(unit_axis(kernel)),
      row(sheet),
      inner(geometry.inner),
      length(volume(inner)),
      depth(std::min(length, jit::block_length)) {
  const jit::Factors& both = memoised(kernel, jit::factors_of);
  unit = size_of(both[0].map.stores[0]);
  part_unit = bit_width(part_type(loaded_type(both[0].map.stores[0]))) / 8;
  const Roles roles = choose_roles(kernel, both, geometry, unit);
  factors = {&both[1 - roles.right], &both[roles.right]};
  lane = geometry.kept[roles.lane];
  if (roles.row) row = geometry.kept[*roles.row];
  for (std::size_t i = 0; i < geometry.kept.size(); ++i) {
    if (i != roles.lane && i != roles.row) outer.push_back(geometry.kept[i]);
  }
  if (!outer.empty()) {
    const std::size_t chosen =
        longest_shared_axis(factor(right), outer, {}).value_or(outer.size() - 1);
    sheet = outer[chosen];
    outer.erase(&outer[chosen]);
  }
  register_rows = register_rows_for(row.extent, lane.extent * unit);
  choose_packing(*this);
  choose_sizes(*this);
  is_sequential = can_read_straight_through(*this);
}

Division::Division(const Blocking& b, int workers)
    : extents_(b.extents()),
      grain_{1, b.register_rows, std::min(span_bytes / b.unit, b.lane.extent)} {
  // Lanes that are less than a grain count as one, so that no tile has more than it may.
  const Triple grains{extents_.sheets, extents_.rows / grain_.rows,
                      ceil_div(extents_.lanes, grain_.lanes)};
  parts_ = {ceil_div(grains.sheets, b.tile.sheets),
            ceil_div(grains.rows, b.tile.rows / grain_.rows),
            ceil_div(grains.lanes, ceil_div(b.tile.lanes, grain_.lanes))};
  if (workers == 1) return;
  const dim_t enough = 4 * dim_t{workers};
  const dim_t blocks = ceil_div(b.length, jit::block_length);
  if (volume(b.outer) * tiles() == 1 && blocks >= enough &&
      4 * enough * extents_.volume() * b.unit <= most_scratch_bytes) {
    blocks_per_task = floor_power_of_two(blocks / enough);
    return;
  }
  shares_chains = b.is_sequential;
  if (shares_chains) return;

  // Each more part along one factor reads the other again. This is that cost, for each term.
  const auto rereading = [&](Side side, const Axis& axis, dim_t others) {
    if (b.factor(side).varies_along(axis)) return 0.0;
    return (b.packs[side] ? transposed_cost : adjacent_cost) / real(others);
  };
  const dim_t shared_rows =
      extents_.rows * (b.factor(right).varies_along(b.sheet) ? 1 : extents_.sheets);
  const std::array<std::pair<dim_t Triple::*, double>, 3> choices{
      {{&Triple::sheets, rereading(right, b.sheet, shared_rows)},
       {&Triple::rows, rereading(right, b.row, shared_rows)},
       {&Triple::lanes, rereading(left, b.lane, extents_.lanes)}}};
  const double negligible = 0.01 * real(b.unit) / vector_bytes / 2;
  for (dim_t tasks = 0; (tasks = volume(b.outer) * tiles()) < 2 * enough;) {
    std::optional<std::pair<dim_t Triple::*, double>> best;
    for (const auto& [role, each] : choices) {
      const double cost = each * real(parts_.*role);
      if (2 * parts_.*role <= grains.*role && (!best || cost < best->second)) best = {role, cost};
    }
    const bool is_even = tasks % workers == 0 || tasks >= enough;
    if (!best || (is_even && (best->second > negligible || (b.streams && tasks >= workers)))) break;
    parts_.*best->first *= 2;
  }
}

Box Division::tile(dim_t number) const {
  Box box;
  // Neighbours in this order share the left factor.
  for (dim_t Triple::* role : {&Triple::lanes, &Triple::rows, &Triple::sheets}) {
    const dim_t extent = extents_.*role, grain = grain_.*role;
    const auto [first, count] = part_of(role == &Triple::lanes ? round_up(extent, grain) : extent,
                                        grain, parts_.*role, number % parts_.*role);
    box.first.*role = first;
    box.count.*role = std::min(count, extent - first);
    number /= parts_.*role;
  }
  return box;
}

}  // namespace ingot::cpu::contract
