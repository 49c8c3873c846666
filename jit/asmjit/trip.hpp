// A trip is one iteration of the loop over a routine's lanes. This says which lanes it covers,
// and emits their loads and stores.
#pragma once

#include <functional>

#include "jit/asmjit/machine.hpp"
#include "jit/ir/pairs.hpp"

namespace ingot::x86 {

/// A trip covers a whole number of groups, each of which fills a register with 32-bit lanes.
inline constexpr std::size_t group_lanes = 8;
inline constexpr std::size_t max_groups = 4;

constexpr std::size_t lanes_per_group(bool is_wide) {
  return is_wide ? 2 * group_lanes : group_lanes;
}

inline constexpr dim_t cache_line = 64;

/// The registers that hold one value over a trip. A uniform value has just one.
class Parts {
 public:
  Parts() = default;
  explicit Parts(Reg only) { push_back(only); }

  void push_back(Reg reg) { regs_[count_++] = reg; }
  Reg operator[](std::size_t i) const { return regs_[count_ == 1 ? 0 : i]; }
  std::size_t size() const { return count_; }

 private:
  std::array<Reg, 2 * max_groups> regs_{};
  std::size_t count_ = 0;
};

/// The elements that a load or store names.
struct Elements {
  ir::Storage storage;
  Memory first;
  Reg stride;  // a scalar, in elements
};

/// log2 of an element's size.
int shift_of(ir::Storage storage);

class Trip {
 public:
  /// `groups` full groups, starting at the scalar lane `first`.
  static Trip whole(Machine& m, Reg first, std::size_t groups) { return {m, first, groups}; }

  /// One group of which only `count` lanes exist. The others copy the first lane, so they index,
  /// divide and branch as safely as it does.
  static Trip partial(Machine& m, Reg first, Reg count);

  Reg first() const { return first_; }
  std::size_t groups() const { return groups_; }

  /// Each lane's number, as i64.
  Parts lanes();

  Parts load(const Elements& from, ir::Half half);
  void store(const Elements& to, const Parts& value, bool streaming);
  /// Two stores that cover a run together, given the first one's elements.
  void store_interleaved(const Elements& to, const Parts& first, const Parts& second,
                         bool streaming);
  void prefetch(const Elements& soon);

 private:
  Trip(Machine& m, Reg first, std::size_t groups) : m_(m), first_(first), groups_(groups) {}

  bool is_partial() const { return existing_ != no_reg; }
  Reg existing(ir::Storage storage, std::size_t part);
  std::size_t parts_of(ir::Storage storage) const;
  dim_t part_bytes(ir::Storage storage) const;
  std::function<Memory(std::size_t)> addresses(const Elements& elements);
  Reg load_adjacent(ir::Storage storage, Memory first, std::size_t part);
  void store_adjacent(ir::Storage storage, Memory first, std::size_t part, Reg value);
  Reg load_alternate(ir::Storage storage, Memory first, std::size_t part, ir::Half half);
  void stream(Memory first, std::span<const Reg> values);

  Machine& m_;
  Reg first_;
  std::size_t groups_;
  // In a partial trip, 32-bit vectors: the mask of lanes that exist, and the lane each stands for.
  Reg existing_ = no_reg;
  Reg lane_numbers_ = no_reg;
};

/// One element in every lane.
Reg load_uniform(Machine& m, ir::Storage storage, Memory from);

/// Stores one lane of the low 128 bits of `value`.
void store_lane(Machine& m, ir::Storage storage, Memory to, Reg value, std::size_t lane);

/// The elements at the i64 `indices` from the scalar `base`.
Parts gather(Machine& m, ir::Storage storage, Reg base, const Parts& indices, std::size_t groups);

/// The entries at the i32 `indices`. `stored` remembers where in the pool a large table was put.
Parts lookup(Machine& m, ir::Type type, std::span<const std::uint64_t> table,
             std::optional<Memory>& stored, const Parts& indices);

}  // namespace ingot::x86
