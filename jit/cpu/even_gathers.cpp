#include "jit/cpu/even_gathers.hpp"

#include <algorithm>
#include <optional>

#include "jit/ir/builder.hpp"

namespace ingot::cpu {
namespace {

using ir::Id;
using ir::Instr;
using ir::Op;

// Copies a routine, and follows which of its values are `offset + lane * stride`.
class Rewriter {
 public:
  explicit Rewriter(const ir::Program& routine) : copy_{.tables = routine.tables} {
    zero_ = add({.op = Op::constant, .type = ir::Type::i64});
    one_ = add({.op = Op::constant, .type = ir::Type::i64, .imm = 1});
    for (const Instr& instr : routine.code) take(instr);
  }

  bool has_changed() const { return has_changed_; }
  const ir::Program& copy() const { return copy_; }

 private:
  struct Linear {
    Id offset;
    Id stride;
  };

  Id add(const Instr& instr) {
    copy_.code.push_back(instr);
    return static_cast<Id>(copy_.code.size() - 1);
  }

  Id add(Op op, Id a, Id b) {
    return add({.op = op, .type = ir::Type::i64, .in = {a, b, ir::no_id}});
  }

  std::optional<Linear> linear_form(const Instr& instr, Id copied) {
    if (instr.type != ir::Type::i64) return std::nullopt;
    if (instr.uniform()) return Linear{copied, zero_};
    if (instr.op == Op::lane) return Linear{zero_, one_};
    if (instr.op != Op::add && instr.op != Op::mul) return std::nullopt;
    std::optional<Linear> a = forms_[instr.in[0]], b = forms_[instr.in[1]];
    if (!a || !b) return std::nullopt;
    if (instr.op == Op::add)
      return Linear{add(Op::add, a->offset, b->offset), add(Op::add, a->stride, b->stride)};
    if (a->stride == zero_) std::swap(a, b);
    if (b->stride != zero_) return std::nullopt;
    return Linear{add(Op::mul, a->offset, b->offset), add(Op::mul, a->stride, b->offset)};
  }

  void take(const Instr& original) {
    Instr instr = original;
    for (Id& id : instr.in) {
      if (id != ir::no_id) id = copies_[id];
    }
    if (instr.op == Op::gather && !instr.uniform()) {
      if (const std::optional<Linear> at = forms_[original.in[0]]) {
        instr.op = Op::load;
        instr.in = {at->offset, at->stride, ir::no_id};
        has_changed_ = true;
      }
    }
    copies_.push_back(add(instr));
    forms_.push_back(linear_form(original, copies_.back()));
  }

  ir::Program copy_;
  // By the original's instructions.
  std::vector<Id> copies_;
  std::vector<std::optional<Linear>> forms_;
  Id zero_ = 0;
  Id one_ = 0;
  bool has_changed_ = false;
};

}  // namespace

ir::Program load_even_gathers(ir::Program routine) {
  if (std::ranges::count(routine.code, Op::gather, &Instr::op) == 0) return routine;
  const Rewriter rewriter(routine);
  if (!rewriter.has_changed()) return routine;
  // Inlining the copy simplifies it, finds its rates and drops the forms that nothing uses.
  ir::Builder b;
  return b.finish(b.call(rewriter.copy(), {}), routine.hints);
}

}  // namespace ingot::cpu
