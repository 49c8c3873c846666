// How a contraction is cut to suit the registers and the caches.
//
// Three kept axes get roles. Vector lanes lie along one, which the *right* factor varies along. A
// register tile has a few *rows*, which share the right factor. *Sheets* are one more axis, such as
// a batch of small matrices or the lines of an image. Then, from the largest part to the smallest:
//
//   A task takes a *tile* of the results, a block of the inner axes at a time. The left factor's
//   part of that block stays in the last-level cache.
//   A *group* of the tile's lanes has the right factor's part in the second-level cache.
//   A *strip* of the group has its sums in the first-level cache, until they are merged or
//   finished.
#pragma once

#include "jit/cpu/sweep.hpp"
#include "jit/kernel/contraction.hpp"

namespace ingot::cpu::contract {

/// A number for each role.
struct Triple {
  dim_t sheets = 0;
  dim_t rows = 0;
  dim_t lanes = 0;

  dim_t volume() const { return sheets * rows * lanes; }
  dim_t dot(const Triple& strides) const {
    return sheets * strides.sheets + rows * strides.rows + lanes * strides.lanes;
  }
  Triple operator+(const Triple& other) const {
    return {sheets + other.sheets, rows + other.rows, lanes + other.lanes};
  }
};

struct Box {
  Triple first;
  Triple count;
};

/// Results that lie one after another.
inline Triple dense_strides(const Triple& count) {
  return {count.rows * count.lanes, count.lanes, 1};
}

enum Side : std::uint8_t { left, right };

inline constexpr dim_t vector_bytes = 64;

/// A sweep of a wide matrix follows this many of its rows at once, as prefetchers can.
inline constexpr dim_t streamed_steps = 8;

struct Blocking {
  Blocking(const jit::Kernel& kernel, const jit::Geometry& geometry);

  const jit::Factor& factor(Side side) const { return *factors[side]; }
  Triple extents() const { return {sheet.extent, row.extent, lane.extent}; }
  Triple strides(std::size_t operand) const {
    return {sheet.strides[operand], row.strides[operand], lane.strides[operand]};
  }

  std::array<const jit::Factor*, 2> factors;
  jit::Axes outer;
  jit::Axis sheet;
  jit::Axis row;
  jit::Axis lane;
  jit::Axes inner;
  /// The number of terms in a sum, and the most in one block.
  dim_t length;
  dim_t depth;
  /// The bytes of a factor, and of a sum.
  dim_t unit;
  /// The same for one part of a complex number, and so for a field of a summary.
  dim_t part_unit;

  /// Whether a factor is computed into scratch memory first. Otherwise the microkernel computes it.
  std::array<bool, 2> packs{};
  /// Whether the right factor is wide and used once, and is best read a few whole rows at a time.
  bool streams = false;
  /// Whether it is read straight through instead, which is faster still for short rows. There is
  /// then one row of results.
  bool is_sequential = false;
  /// The rows of a register tile. Tiles and strips have at least these, and fewer than this many
  /// more than it says below.
  dim_t register_rows = 1;
  /// The most of each role.
  Triple tile;
  dim_t group_lanes = 1;
  Triple strip;
};

/// The tasks of one run.
class Division {
 public:
  Division(const Blocking& blocking, int workers);

  dim_t tiles() const { return parts_.volume(); }
  Box tile(dim_t number) const;
  /// If there are few results, tasks share the inner axes instead, and take this many blocks each.
  std::optional<dim_t> blocks_per_task;
  /// Or there is one tile, and they share the chains of each block.
  bool shares_chains = false;

 private:
  Triple extents_;
  // Tiles start at multiples of these.
  Triple grain_;
  Triple parts_;
};

}  // namespace ingot::cpu::contract
