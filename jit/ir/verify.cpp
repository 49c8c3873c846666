#include "jit/ir/verify.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ingot/error.hpp"
#include "jit/ir/print.hpp"

namespace ingot::ir {
namespace {

bool is_number(Type type) { return is_real(type) || is_integer(type); }

class Verifier {
 public:
  explicit Verifier(const Program& program) : program_(program), visible_(program.code.size()) {}

  void run() {
    for (; id_ < program_.code.size(); ++id_) {
      const Instr& instr = program_.code[id_];
      check_operands(instr);
      check_rate(instr);
      require(well_typed(instr), "its types do not fit the operation");
      check_structure(instr);
      visible_[id_] = true;
    }
    require(open_.empty(), "a block is never closed");
    for (const Id result : program_.results)
      require(is_visible(result), "a result is out of scope");
  }

 private:
  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    throw Error(fmt::format("internal error: invalid kernel IR at v{}: {}\n{}", id_, rule,
                            print(program_)));
  }

  bool is_visible(Id id) const { return id < visible_.size() && visible_[id]; }
  const Instr& operand(const Instr& instr, std::size_t i) const {
    return program_.code[instr.in[i]];
  }
  Type type_of(Id id) const { return id == no_id ? Type::none : program_.code[id].type; }

  void check_operands(const Instr& instr) const {
    for (std::size_t i = 0; i < instr.in.size(); ++i) {
      const bool expected = static_cast<int>(i) < info(instr.op).operands;
      if (instr.in[i] == no_id) {
        require(!expected || (instr.op == Op::end && i == 1), "an operand is missing");
      } else {
        require(expected, "it has too many operands");
        require(is_visible(instr.in[i]), "an operand is undefined or out of scope");
      }
    }
  }

  void check_rate(const Instr& instr) const {
    require((id_ < program_.row_start) == (instr.rate == Rate::call) &&
                (id_ < program_.lane_start) == (instr.rate <= Rate::row),
            "it is in the wrong section for its rate");
    for (const Id id : instr.in) {
      require(id == no_id || program_.code[id].rate <= instr.rate,
              "an operand changes more often than it does");
    }
  }

  bool well_typed(const Instr& instr) const {
    const Type type = instr.type;
    const Type a = type_of(instr.in[0]);
    const Type b = type_of(instr.in[1]);
    const bool alike =
        std::ranges::all_of(instr.in, [&](Id id) { return id == no_id || type_of(id) == type; });
    switch (info(instr.op).rule) {
      case Rule::leaf: return leaf_well_typed(instr);
      case Rule::number: return alike && is_number(type);
      case Rule::integer: return alike && is_integer(type);
      case Rule::wide: return alike && type == Type::i64;
      case Rule::real: return alike && is_real(type);
      case Rule::logic: return alike && (is_integer(type) || type == Type::mask);
      case Rule::compare: return type == Type::mask && a == b && is_number(a);
      case Rule::choose: return a == Type::mask && b == type && type_of(instr.in[2]) == type;
      case Rule::cast:
        return is_number(a) && is_number(type) && a != type &&
               (instr.op == Op::convert || bit_width(a) == bit_width(type));
      case Rule::pairing:
        return instr.op == Op::pair ? is_real(a) && b == a && type == pair_type(a)
                                    : is_pair(a) && type == part_type(a) && instr.imm < 2;
      case Rule::memory: return access_well_typed(instr);
      case Rule::control: return control_well_typed(instr);
    }
    return false;
  }

  bool leaf_well_typed(const Instr& instr) const {
    switch (instr.op) {
      case Op::constant:
        return is_number(instr.type) || (instr.type == Type::mask && instr.imm < 2);
      case Op::argument: return is_number(instr.type);
      case Op::param:
        return instr.imm < program_.params.size() && program_.params[instr.imm] == instr.type;
      default: return instr.type == Type::i64;
    }
  }

  bool access_well_typed(const Instr& instr) const {
    const Type element = loaded_type(instr.storage);
    const Instr& a = operand(instr, 0);
    if (instr.op == Op::lookup) {
      return a.type == Type::i32 && is_number(instr.type) && instr.imm < program_.tables.size();
    }
    if (a.type != Type::i64) return false;
    if (instr.op == Op::gather) return instr.type == element;
    const Instr& stride = operand(instr, 1);
    if (stride.type != Type::i64 || !a.uniform() || !stride.uniform()) return false;
    if (instr.op == Op::load) return instr.type == element;
    return instr.op == Op::prefetch || operand(instr, 2).type == element;
  }

  bool control_well_typed(const Instr& instr) const {
    const Instr& a = operand(instr, 0);
    const Type b = type_of(instr.in[1]);
    switch (instr.op) {
      case Op::loop: return a.type == Type::i64 && instr.type == Type::i64;
      case Op::region: return a.type == Type::mask;
      case Op::carry: return a.type == instr.type;
      case Op::next: return a.op == Op::carry && a.type == b;
      default: return b == Type::none || (b == Type::mask && a.op == Op::loop);
    }
  }

  // The first instruction after the carries of the innermost open block.
  Id body_start() const {
    Id id = open_.back() + 1;
    while (id < id_ && program_.code[id].op == Op::carry) ++id;
    return id;
  }

  void check_structure(const Instr& instr) {
    const bool after_next = id_ > 0 && program_.code[id_ - 1].op == Op::next;
    require(!after_next || instr.op == Op::next || instr.op == Op::end, "`end` must follow `next`");
    if (instr.op == Op::loop || instr.op == Op::region) {
      open_.push_back(id_);
    } else if (instr.op == Op::carry) {
      require(!open_.empty() && body_start() == id_ && instr.in[0] < open_.back(),
              "a carry must follow its opener and start from outside the block");
    } else if (instr.op == Op::next) {
      require(!open_.empty() && instr.in[0] > open_.back() && instr.in[0] < body_start(),
              "it sets a carry of another block");
    } else if (instr.op == Op::end) {
      require(!open_.empty() && instr.in[0] == open_.back(), "it closes the wrong block");
      std::fill(visible_.begin() + body_start(), visible_.begin() + id_, false);
      visible_[open_.back()] = false;
      open_.pop_back();
    }
  }

  const Program& program_;
  std::vector<bool> visible_;
  std::vector<Id> open_;
  Id id_ = 0;
};

}  // namespace

void verify(const Program& program) { Verifier(program).run(); }

}  // namespace ingot::ir
