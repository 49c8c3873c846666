#include "jit/ir/pairs.hpp"

namespace ingot::ir {
namespace {

class Splitter {
 public:
  explicit Splitter(const Program& routine) : routine_(routine), copy_{.tables = routine.tables} {
    for (const Instr& instr : routine.code) parts_.push_back(split(instr));
  }

  Program finish() && { return std::move(copy_); }

 private:
  // Both are the same for a value that is no pair.
  using Parts = std::array<Id, 2>;

  Id add(const Instr& instr) {
    copy_.code.push_back(instr);
    return static_cast<Id>(copy_.code.size() - 1);
  }
  Id index(Op op, Id a, Id b) { return add({.op = op, .type = Type::i64, .in = {a, b, no_id}}); }
  Id index(std::uint64_t value) {
    return add({.op = Op::constant, .type = Type::i64, .imm = value});
  }

  // Term by term, so that executors still see which terms of an offset a loop moves.
  Id doubled(Id id, int depth = 4) {
    const Instr term = copy_.code[id];
    if (term.op == Op::constant) return index(2 * term.imm);
    if (term.op != Op::add || depth == 0) return index(Op::mul, id, index(2));
    const Id left = doubled(term.in[0], depth - 1);
    return index(Op::add, left, doubled(term.in[1], depth - 1));
  }

  Instr part_of(Instr instr, std::size_t part) const {
    for (Id& id : instr.in) {
      if (id != no_id) id = parts_[id][part];
    }
    instr.type = part_type(instr.type);
    return instr;
  }

  Parts split_access(const Instr& access) {
    Instr first = part_of(access, 0), second = part_of(access, 1);
    first.storage = second.storage = natural_storage(part_type(loaded_type(access.storage)));
    first.in[0] = doubled(first.in[0]);
    second.in[0] = index(Op::add, first.in[0], index(1));
    if (access.op != Op::gather) first.in[1] = second.in[1] = doubled(first.in[1]);
    const Id id = add(first);
    return {id, access.op == Op::prefetch ? id : add(second)};
  }

  Parts split(const Instr& instr) {
    const auto [a, b, c] = instr.in;
    if (instr.op == Op::pair) return {parts_[a][0], parts_[b][0]};
    if (instr.op == Op::part) return {parts_[a][instr.imm], parts_[a][instr.imm]};
    if (is_pair(loaded_type(instr.storage))) return split_access(instr);
    const Id id = add(part_of(instr, 0));
    const Type moved = instr.op == Op::next ? routine_.code[a].type : instr.type;
    return {id, is_pair(moved) ? add(part_of(instr, 1)) : id};
  }

  const Program& routine_;
  Program copy_;
  std::vector<Parts> parts_;
};

bool is_constant(const Program& routine, Id value, std::uint64_t number) {
  return routine.code[value].op == Op::constant && routine.code[value].imm == number;
}

bool interleaves_with_next(const Program& routine, Id id) {
  return is_first_of_pair(routine, id) && is_constant(routine, routine.code[id].in[1], 2);
}

}  // namespace

bool is_first_of_pair(const Program& routine, Id access) {
  const auto& code = routine.code;
  if (access + 1 >= code.size()) return false;
  const Instr &first = code[access], &second = code[access + 1];
  if ((first.op != Op::load && first.op != Op::store) || second.op != first.op ||
      second.imm != first.imm || second.storage != first.storage || size_of(first.storage) < 4)
    return false;
  const Instr& stride = code[first.in[1]];
  if (second.in[1] != first.in[1] &&
      (stride.op != Op::constant || !is_constant(routine, second.in[1], stride.imm)))
    return false;
  const Instr &low = code[first.in[0]], &high = code[second.in[0]];
  return (high.op == Op::add && high.in[0] == first.in[0] && is_constant(routine, high.in[1], 1)) ||
         (low.op == Op::constant && is_constant(routine, second.in[0], low.imm + 1));
}

Program split_pairs(const Program& routine) { return Splitter(routine).finish(); }

Half half_of(const Program& routine, Id access) {
  Id start = access;
  while (start > 0 && interleaves_with_next(routine, start - 1)) --start;
  if ((access - start) % 2 == 1) return Half::second;
  return interleaves_with_next(routine, access) ? Half::first : Half::neither;
}

bool covers_run(const Program& routine, Id access) {
  const Instr& stride = routine.code[routine.code[access].in[1]];
  return (stride.op == Op::constant && stride.imm == 1) || half_of(routine, access) == Half::first;
}

}  // namespace ingot::ir
