#include "jit/asmjit/allocate.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <queue>
#include <span>
#include <utility>

namespace ingot::x86 {
namespace {

constexpr Position never = ~Position{0};

// A variable in memory puts a store and a load on the path from one iteration to the next.
constexpr float variable_bonus = 4;

// A value is live from `start` up to `end`, whose instruction may reuse it for its result.
struct LiveRange {
  Position start = never;
  Position end = 0;
  float accesses = 0;  // weighted by how often they run
};

std::vector<LiveRange> find_live_ranges(const Listing& listing) {
  const auto& code = listing.code;
  std::vector<Position> block_end(code.size());
  std::vector<Position> open;
  for (Position at = 0; at < code.size(); ++at) {
    if (code[at].kind == InstructionKind::begin_loop ||
        code[at].kind == InstructionKind::begin_branch) {
      open.push_back(at);
    } else if (code[at].kind == InstructionKind::end_block) {
      block_end[open.back()] = at;
      open.pop_back();
    }
  }

  std::vector<LiveRange> live_ranges(listing.registers.size());
  std::vector<float> frequency{1};
  std::vector<Position> loops;
  // What comes from outside a loop is needed again by its next iteration.
  const auto touch = [&](Reg reg, Position until) {
    LiveRange& range = live_ranges[reg];
    const auto loop = std::ranges::upper_bound(loops, range.start);
    range.end = std::max(range.end, loop == loops.end() ? until : block_end[*loop]);
    range.accesses += frequency.back();
  };
  for (Position at = 0; at < code.size(); ++at) {
    const Instruction& instruction = code[at];
    if (block_end[at] != 0) frequency.push_back(frequency.back() * instruction.frequency);
    if (instruction.kind == InstructionKind::begin_loop) loops.push_back(at);
    if (instruction.kind == InstructionKind::end_block) frequency.pop_back();
    if (!loops.empty() && block_end[loops.back()] == at) loops.pop_back();
    instruction.for_each_input([&](Reg reg) {
      if (listing.registers[reg].pooled) live_ranges[reg].start = 0;
      touch(reg, at);
    });
    if (instruction.out == no_reg) continue;
    live_ranges[instruction.out].start = std::min(live_ranges[instruction.out].start, at);
    touch(instruction.out, at + 1);
  }
  return live_ranges;
}

// Decrements every count. None is zero, so eight at a time can be done without a borrow.
void decrement_all(std::span<std::uint8_t> counts) {
  for (std::uint64_t word = 0; counts.size() >= sizeof word; counts = counts.subspan(sizeof word)) {
    std::memcpy(&word, counts.data(), sizeof word);
    word -= 0x0101'0101'0101'0101;
    std::memcpy(counts.data(), &word, sizeof word);
  }
  for (std::uint8_t& count : counts) --count;
}

class Allocator {
 public:
  explicit Allocator(const Listing& listing)
      : listing_(listing), live_ranges_(find_live_ranges(listing)) {
    result_.locations.resize(live_ranges_.size());
    auto loop = static_cast<Position>(listing.code.size());
    next_loop_.resize(loop);
    for (Position at = loop; at-- > 0;) {
      next_loop_[at] = loop;
      if (listing.code[at].kind == InstructionKind::begin_loop) loop = at;
    }
    result_.frame_bytes = static_cast<std::size_t>(ScratchSlot::count) * slot_bytes();
  }

  Allocation run() && {
    select();
    for (Reg reg = 0; reg < live_ranges_.size(); ++reg) {
      if (live_ranges_[reg].start != never && listing_.registers[reg].pooled) place(reg, {});
    }
    for (Position at = 0; at < listing_.code.size(); ++at) {
      release(at);
      const Instruction& instruction = listing_.code[at];
      if (instruction.out != no_reg && live_ranges_[instruction.out].start == at) {
        place(instruction.out, instruction.in);
      }
    }
    return std::move(result_);
  }

 private:
  // Values by the position at which they free a register or stack slot, the earliest on top.
  using ExpiryQueue = std::priority_queue<std::pair<Position, Reg>,
                                          std::vector<std::pair<Position, Reg>>, std::greater<>>;

  std::size_t slot_bytes() const { return static_cast<std::size_t>(listing_.slot_bytes); }
  std::size_t bank(Reg reg) const { return static_cast<std::size_t>(listing_.registers[reg].bank); }

  // Admits values to registers, the most densely used first, for as long as there is room at every
  // position. Each gets one interval, so a linear scan then always finds a register free.
  void select() {
    std::vector<std::pair<float, Reg>> ranking;
    ranking.reserve(live_ranges_.size());
    for (Reg reg = 0; reg < live_ranges_.size(); ++reg) {
      const LiveRange& range = live_ranges_[reg];
      if (range.start == never) continue;
      const float bonus = listing_.registers[reg].variable ? variable_bonus : 1;
      ranking.emplace_back(bonus * range.accesses / static_cast<float>(range.end - range.start),
                           reg);
    }
    std::ranges::sort(ranking, std::greater{});
    std::array<std::vector<std::uint8_t>, 2> rooms;
    for (std::size_t i = 0; i < rooms.size(); ++i) {
      const int registers = std::popcount(allocatable[i]);
      rooms[i].assign(listing_.code.size(), static_cast<std::uint8_t>(registers));
    }
    for (const auto& [density, reg] : ranking) {
      const LiveRange& range = live_ranges_[reg];
      auto& room = rooms[bank(reg)];
      const std::span interval(room.data() + range.start, range.end - range.start);
      const auto* full =
          static_cast<std::uint8_t*>(std::memchr(interval.data(), 0, interval.size()));
      const Position last = full == nullptr
                                ? range.end
                                : last_early_use(reg, static_cast<Position>(full - room.data()));
      decrement_all(interval.first(last - range.start));
      result_.locations[reg].last = last;
    }
  }

  // A value that must go to memory still serves its first uses from a register, up to `limit`,
  // which keeps the store's latency off their path. A loop would need the register to its end.
  Position last_early_use(Reg reg, Position limit) const {
    Position last = live_ranges_[reg].start;
    if (listing_.registers[reg].variable || listing_.registers[reg].pooled) return last;
    for (Position at = std::min(limit, next_loop_[last] - 1); at > last; --at) {
      listing_.code[at].for_each_input([&](Reg input) { last = input == reg ? at : last; });
    }
    return last;
  }

  void place(Reg reg, std::span<const Reg> operands) {
    Location& location = result_.locations[reg];
    if (location.last > live_ranges_[reg].start) {
      location.physical = take_register(reg, operands);
      in_registers_.emplace(location.last, reg);
    }
    if (location.last < live_ranges_[reg].end && !listing_.registers[reg].pooled) {
      location.slot = take_slot(reg);
      in_slots_.emplace(live_ranges_[reg].end, reg);
    }
  }

  // Prefers the register of an operand that dies here, which saves a move in two-address code.
  std::uint32_t take_register(Reg reg, std::span<const Reg> operands) {
    std::uint32_t& free = free_registers_[bank(reg)];
    auto number = static_cast<std::uint32_t>(std::countr_zero(free));
    for (const Reg operand : operands) {
      if (operand == no_reg || bank(operand) != bank(reg)) continue;
      const Location& held = result_.locations[operand];
      if (!held.physical || held.last != live_ranges_[reg].start) continue;
      number = *held.physical;
      break;
    }
    free &= ~(1U << number);
    if (listing_.registers[reg].bank == Bank::scalar) result_.scalars_used |= 1U << number;
    return number;
  }

  std::int32_t take_slot(Reg reg) {
    auto& free = free_slots_[bank(reg)];
    if (free.empty()) {
      const int size = listing_.registers[reg].bank == Bank::scalar ? 8 : listing_.slot_bytes;
      for (int offset = 0; offset < listing_.slot_bytes; offset += size) {
        free.push_back(static_cast<std::int32_t>(result_.frame_bytes) + offset);
      }
      result_.frame_bytes += slot_bytes();
    }
    const std::int32_t slot = free.back();
    free.pop_back();
    return slot;
  }

  void release(Position at) {
    for (; !in_registers_.empty() && in_registers_.top().first == at; in_registers_.pop()) {
      const Reg reg = in_registers_.top().second;
      free_registers_[bank(reg)] |= 1U << *result_.locations[reg].physical;
    }
    for (; !in_slots_.empty() && in_slots_.top().first == at; in_slots_.pop()) {
      const Reg reg = in_slots_.top().second;
      free_slots_[bank(reg)].push_back(*result_.locations[reg].slot);
    }
  }

  const Listing& listing_;
  std::vector<LiveRange> live_ranges_;
  std::vector<Position> next_loop_;  // where the first loop after each position begins
  ExpiryQueue in_registers_;
  ExpiryQueue in_slots_;
  std::array<std::uint32_t, 2> free_registers_ = allocatable;
  std::array<std::vector<std::int32_t>, 2> free_slots_;
  Allocation result_;
};

}  // namespace

Allocation allocate(const Listing& listing) { return Allocator(listing).run(); }

}  // namespace ingot::x86
