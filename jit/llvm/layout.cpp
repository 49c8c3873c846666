#include "jit/llvm/layout.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "jit/ir/demands.hpp"
#include "jit/ir/pairs.hpp"
#include "jit/ir/scalar.hpp"
#include "jit/llvm/stages.hpp"

namespace ingot::orc {
namespace {

using ir::Instr;
using ir::Op;

// Beyond these numbers of instructions, more copies of a body cost more to compile than they gain.
constexpr int longest_in_pairs = 600;
constexpr int longest_in_fours = 150;
constexpr int longest_recurrent_in_fours = 1000;
constexpr int longest_unrolled = 160;
constexpr int longest_transposing = 80;
constexpr int longest_search = 40;
constexpr int longest_compact = 24;

// Whether the value is `pace` times the loop's counter, plus values from before the loop.
bool moves_by(const ir::Program& routine, ir::Id value, ir::Id loop, std::uint64_t pace) {
  const Instr& term = routine.code[value];
  if (term.op == Op::add) return term.in[0] < loop && moves_by(routine, term.in[1], loop, pace);
  if (pace == 1 || term.op != Op::mul) return pace == 1 && value == loop;
  const Instr& factor = routine.code[term.in[1]];
  return factor.op == Op::constant && factor.imm == pace && moves_by(routine, term.in[0], loop, 1);
}

// Whether the access is to the element after that of the step before, in lanes that are far apart.
// If so, this gives its number of parts: 2 if it is the first half of a pair. Else it gives 0.
int parts_that_follow_steps(const ir::Program& routine, ir::Id id, ir::Id loop) {
  const Instr& access = routine.code[id];
  if (access.op != Op::load && access.op != Op::store) return 0;
  const Instr& stride = routine.code[access.in[1]];
  const bool is_close = stride.op == Op::constant && stride.imm + 4 <= 8;  // from -4 to 4
  if (stride.rate >= ir::Rate::step || is_close) return 0;
  if (moves_by(routine, access.in[0], loop, 1)) return 1;
  return is_first_of_pair(routine, id) && moves_by(routine, access.in[0], loop, 2) ? 2 : 0;
}

void transpose(VectorLayout& layout, const Instr& access, ir::Id id, int parts) {
  layout.transposed[id] = parts;
  layout.steps = std::max({layout.steps, steps_per_transpose(access.storage) / parts, 2});
}

// Whether i64 values end as i32, as those of a hash do, and nothing else is 64 bits wide.
bool ends_in_halves(const ir::Program& routine) {
  bool halves = false;
  for (const Instr& instr : routine.code) {
    if (instr.uniform()) continue;
    const bool is_access = instr.op == Op::load || instr.op == Op::store;
    if (instr.type == ir::Type::f64 || instr.op == Op::gather ||
        (is_access && size_of(instr.storage) == 8))
      return false;
    halves = halves || (instr.op == Op::convert && instr.type == ir::Type::i32 &&
                        routine.code[instr.in[0]].type == ir::Type::i64);
  }
  return halves;
}

// Whether a tail's missing lanes cannot fault, steer or be stored. A store without a mask would put
// them where the last lane goes.
bool ignores_missing_lanes(const ir::Program& routine) {
  for (ir::Id id = 0; id < routine.code.size(); ++id) {
    const Instr& instr = routine.code[id];
    const bool steers = instr.op == Op::region || (instr.op == Op::end && instr.in[1] != ir::no_id);
    if (steers || (!instr.uniform() && is_integer(instr.type))) return false;
    if (instr.op == Op::store &&
        (size_of(instr.storage) < 4 ||
         !(covers_run(routine, id) || half_of(routine, id) == ir::Half::second)))
      return false;
  }
  return true;
}

bool interleaves(const ir::Program& routine) {
  for (ir::Id id = routine.lane_start; id < routine.code.size(); ++id) {
    if (half_of(routine, id) == ir::Half::first) return true;
  }
  return false;
}

VectorLayout register_tile_layout(const ir::Program& routine, const Target& target) {
  VectorLayout layout{.lane_bits = common_bits(routine)};
  layout.lanes = target.register_bits / layout.lane_bits;
  layout.vectors = std::min(tile_vectors(routine, target.registers), 4);
  if (routine.hints.lanes > 0) {
    layout.lanes = std::min(layout.lanes, routine.hints.lanes);
    layout.vectors = std::min(layout.vectors, routine.hints.lanes / layout.lanes);
  }
  layout.on_multiplier.resize(routine.code.size());
  layout.transposed.resize(routine.code.size());
  for (const auto [opener, end] : innermost_loops(routine)) {
    for (ir::Id id = opener; id < end; ++id) {
      const Instr& access = routine.code[id];
      const int parts = parts_that_follow_steps(routine, id, opener);
      if (access.op != Op::load || parts == 0 || steps_per_transpose(access.storage) > layout.lanes)
        continue;
      transpose(layout, access, id, parts);
      layout.vectors = 1;
    }
  }
  return layout;
}

// Chooses how the steps of a routine's only loop are taken, if it always takes them all.
void shape_loop(VectorLayout& layout, const ir::Program& routine, dim_t length,
                bool is_short_of_registers) {
  const auto& code = routine.code;
  if (std::ranges::count(code, Op::loop, &Instr::op) != 1) return;
  const auto loop =
      static_cast<ir::Id>(std::ranges::find(code, Op::loop, &Instr::op) - code.begin());
  const ir::Id end = end_of(routine, loop);
  if (code[end].in[1] != ir::no_id) return;
  layout.in_turns = is_short_of_registers;
  // Two steps a round halve the counting, and need not copy each state back to its register.
  if (length * layout.vectors <= longest_unrolled) layout.steps = 2;

  // An access may move to another step if nothing else in the loop could notice.
  const std::span body(&code[loop], end - loop);
  const ir::Id store =
      loop + static_cast<ir::Id>(std::ranges::find(body, Op::store, &Instr::op) - body.begin());
  const bool stores_pair = half_of(routine, store) == ir::Half::first ||
                           parts_that_follow_steps(routine, store, loop) == 2;
  const int most_stores = stores_pair ? 2 : 1;
  if (length > most_stores * longest_transposing ||
      std::ranges::count(body, Op::store, &Instr::op) > most_stores ||
      std::ranges::count(body, Op::region, &Instr::op) > 0) {
    return;
  }
  for (ir::Id id = loop; id < end; ++id) {
    const Instr& access = code[id];
    const int parts = parts_that_follow_steps(routine, id, loop);
    if (parts == 0 || size_of(access.storage) < 4 ||
        steps_per_transpose(access.storage) > layout.lanes)
      continue;
    const auto shares_buffer = [&](const Instr& other) {
      return info(other.op).rule == ir::Rule::memory && other.op != Op::prefetch &&
             other.imm == access.imm && (other.op == Op::store) != (access.op == Op::store);
    };
    if (std::ranges::any_of(body, shares_buffer)) continue;
    transpose(layout, access, id, parts);
    layout.in_turns = true;
    const auto line_steps = 4 * steps_per_transpose(access.storage);
    if (access.op == Op::store && routine.hints.streaming && layout.lanes <= line_steps) {
      layout.streams_lines = true;
      layout.steps = std::max(layout.steps, line_steps / parts);
      continue;
    }
    // Each lane writes a stream of its own, and all may fall into one set of the cache. Integers
    // are ready soon enough to follow only as many as fill a register.
    if (access.op == Op::store && routine.hints.lanes == 0 &&
        is_integer(loaded_type(access.storage))) {
      layout.vectors = 1;
      layout.lanes = std::min(layout.lanes, 2 * steps_per_transpose(access.storage));
    }
  }
}

}  // namespace

VectorLayout choose_layout(const ir::Program& routine, const Target& target) {
  if (is_scalar(routine)) {
    const std::vector<bool> none(routine.code.size());
    // Fewer branches let the processor see the end of a short loop coming, and start what follows.
    const bool is_short = std::ssize(routine.code) - routine.lane_start <= longest_unrolled / 4;
    const bool only_counts = std::ranges::none_of(routine.code, [](const Instr& instr) {
      return instr.op == Op::region || (instr.op == Op::end && instr.in[1] != ir::no_id);
    });
    return {.steps = is_short && only_counts ? 4 : 1,
            .transposed = std::vector<int>(none.size()),
            .on_multiplier = none};
  }
  if (routine.hints.register_tile) return register_tile_layout(routine, target);
  VectorLayout layout{.lane_bits = common_bits(routine)};
  layout.lanes = target.register_bits / layout.lane_bits;

  const auto length = std::ranges::count_if(routine.code, [](auto& i) { return !i.uniform(); });
  layout.compact = length <= longest_compact;
  layout.vectors = length <= longest_in_fours ? 4 : length <= longest_in_pairs ? 2 : 1;
  // A few spills cost less than waiting for results, unless they lie on a loop's carried path.
  const int live = live_registers(routine, layout.lane_bits);
  const bool loops = std::ranges::count(routine.code, Op::loop, &Instr::op) > 0;
  if (live > (loops ? target.registers / 4 : target.registers * 2 / 3))
    layout.vectors = std::min(layout.vectors, 2);
  // Integer results are ready soon, so there is less waiting to trade for spills.
  const auto reals = std::ranges::count_if(
      routine.code, [](const Instr& i) { return !i.uniform() && is_real(i.type); });
  if (reals < length / 4 && live > target.registers / 4) {
    layout.vectors = std::min(layout.vectors, 2);
  }
  // Short loops of neighbouring lanes overlap anyway, so they need not spill to run side by side.
  const bool short_loops = loops && routine.hints.lanes == 0;
  if (live > target.registers / (short_loops ? 2 : 1)) layout.vectors = 1;

  // A short body waits for memory, which serves long bursts worse. Interleaving doubles them.
  if (routine.hints.streaming && layout.compact && !loops && interleaves(routine))
    layout.vectors = 1;

  const bool recurrent = routine.hints.recurrent;
  if (recurrent) {
    const int worth = length <= longest_recurrent_in_fours       ? 4
                      : length <= 2 * longest_recurrent_in_fours ? 2
                                                                 : 1;
    layout.vectors = std::min(worth, recurrent_vectors(routine, target.registers));
  }

  // Each step of a search waits for the loads of the one before, and only more lanes hide that.
  const bool searches = short_loops && std::ranges::count(routine.code, Op::gather, &Instr::op) > 0;
  if (searches && length <= longest_search) layout.vectors = 8;

  if (routine.hints.lanes > 0) {
    const int fitting =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(routine.hints.lanes)));
    layout.lanes = std::min(layout.lanes, fitting);
    // A loop that took only some of the lanes would skip through memory, and come back for the
    // rest.
    if (loops && !recurrent && length <= longest_in_fours) layout.vectors = 4;
    layout.vectors = std::min(layout.vectors, fitting / layout.lanes);
    if (routine.hints.lanes % (layout.lanes * layout.vectors) == 0) layout.compact = false;
  }

  // The same lanes at a time, but two registers of i64 narrow into one full register.
  if (layout.lane_bits == 64 && layout.vectors > 1 && !recurrent && ends_in_halves(routine)) {
    layout.lane_bits = 32;
    layout.lanes *= 2;
    layout.vectors /= 2;
  }

  layout.narrowing = narrowing_of(routine);
  if (layout.narrowing.bits != 0) {
    // Bytes fill only half a register: a row's last vector moves lane by lane, and memory limits
    // such short bodies anyway.
    layout.lane_bits = layout.narrowing.bits;
    layout.lanes = std::max(target.register_bits / 16, 16);
  }

  // Filling a pipeline takes a few trips, which only the long rows of a streamed result repay.
  if (routine.hints.streaming && target.predicates && layout.narrowing.bits == 0 &&
      reals >= length / 4) {
    layout.stages = cut_into_stages(routine, target.registers - live);
    if (!layout.stages.empty()) layout.vectors = 1;
  }

  layout.aligns_spills = !layout.stages.empty() || (loops && live >= target.registers * 3 / 4) ||
                         (recurrent && live * layout.vectors > target.registers / 2);
  layout.fills_with_zeros = target.masked_accesses && ignores_missing_lanes(routine);
  layout.transposed.resize(routine.code.size());
  if (!searches)
    shape_loop(layout, routine, length,
               !recurrent && live > target.registers * 3 / 4 / layout.vectors);

  layout.on_multiplier =
      target.separate_adders ? additions_to_move(routine) : std::vector<bool>(routine.code.size());
  return layout;
}

}  // namespace ingot::orc
