#include "jit/asmjit/lower.hpp"

#include <bit>

#include "jit/asmjit/translator.hpp"
#include "jit/ir/executor.hpp"
#include "jit/ir/pairs.hpp"
#include "jit/ir/scalar.hpp"

namespace ingot::x86 {
namespace {

// Guesses for the register allocator, relative to the surrounding code.
constexpr float row_frequency = 4;
constexpr float whole_trip_frequency = 64;

// The first store that can bypass the cache, if the routine asks for that.
const ir::Instr* streamed_store(const ir::Program& routine) {
  if (!routine.hints.streaming) return nullptr;
  for (ir::Id id = 0; id < routine.code.size(); ++id) {
    const ir::Instr& instr = routine.code[id];
    if (instr.op == ir::Op::store && size_of(instr.storage) >= 4 && covers_run(routine, id))
      return &instr;
  }
  return nullptr;
}

class Lowering {
 public:
  Lowering(const ir::Program& routine, std::size_t groups, bool is_wide, Listing spare)
      : code_(routine.code),
        groups_(groups),
        is_scalar_(is_scalar(routine)),
        streamed_(streamed_store(routine)),
        m_(std::move(spare), is_wide),
        translator_(m_, routine, call_) {}

  Listing run() && {
    const Reg rows = m_.load_scalar(kIdMov, at(call_) + offsetof(cpu::Call, rows));
    translator_.call_section();
    const Reg row = m_.variable(m_.number(0));
    const Label next_row = m_.new_label();
    m_.begin(InstructionKind::begin_loop, row_frequency);
    m_.bind(next_row);
    translator_.row_section(row);
    cover_lanes();
    m_.advance(row, 1);
    m_.compare(kIdCmp, row, rows);
    m_.jump(kIdJl, next_row);
    m_.end();
    // Non-temporal stores are otherwise not ordered before the thread reports that it is done.
    if (streamed_ != nullptr) m_.effect({.opcode = kIdSfence});
    return std::move(m_).finish();
  }

 private:
  // The lanes before the streamed store reaches a cache line. A line that ordinary and
  // non-temporal stores share is written to memory in pieces.
  Reg peeled_lanes() {
    const Reg address = m_.address_of(translator_.row_address(*streamed_));
    const Reg gap =
        m_.scalar(kIdAnd, m_.scalar(kIdSub, m_.number(0), address), m_.number(cache_line - 1));
    const int shift = shift_of(streamed_->storage) + std::countr_zero(code_[streamed_->in[1]].imm);
    return m_.scalar_min(m_.scalar(kIdShr, gap, m_.number(shift)), lanes_);
  }

  // Whole trips while they fit before `limit`, then partial ones. A streaming routine goes round
  // twice, so that one copy of the partial body serves both the peeled lanes and the tail.
  void cover_lanes() {
    if (is_scalar_) return translator_.lane_section(Trip::whole(m_, m_.number(0), 1));
    const Reg limit = streamed_ != nullptr ? m_.variable(peeled_lanes()) : lanes_;
    const Reg lane = m_.variable(m_.number(0));
    const Label again = m_.new_label();
    m_.begin(InstructionKind::begin_loop, 1);
    m_.bind(again);
    if (groups_ != 0) whole_trips(lane, limit);
    partial_trip(lane, limit, again);
    if (streamed_ != nullptr) {
      m_.compare(kIdCmp, limit, lanes_);
      m_.assign(limit, lanes_);
      m_.jump(kIdJl, again);
    }
    m_.end();
  }

  void partial_trip(Reg lane, Reg limit, Label afterwards) {
    const Label none_left = m_.new_label();
    m_.compare(kIdCmp, lane, limit);
    m_.jump(kIdJge, none_left);
    m_.begin(InstructionKind::begin_branch, 1);
    const Reg count = m_.scalar_min(m_.scalar(kIdSub, limit, lane), m_.number(group_lanes));
    const bool is_wide = m_.is_wide();
    m_.set_wide(false);
    translator_.lane_section(Trip::partial(m_, lane, count));
    m_.set_wide(is_wide);
    m_.assign(lane, m_.scalar(kIdAdd, lane, count));
    m_.jump(kIdJmp, afterwards);
    m_.end();
    m_.bind(none_left);
  }

  void whole_trips(Reg lane, Reg limit) {
    const auto width = static_cast<dim_t>(groups_ * lanes_per_group(m_.is_wide()));
    const Reg last = m_.scalar(kIdSub, limit, m_.number(width));
    const Label top = m_.new_label();
    const Label done = m_.new_label();
    m_.compare(kIdCmp, lane, last);
    m_.jump(kIdJg, done);
    m_.begin(InstructionKind::begin_loop, whole_trip_frequency);
    m_.bind(top);
    translator_.lane_section(Trip::whole(m_, lane, groups_));
    m_.advance(lane, width);
    m_.compare(kIdCmp, lane, last);
    m_.jump(kIdJle, top);
    m_.end();
    m_.bind(done);
  }

  const std::vector<ir::Instr>& code_;
  std::size_t groups_;
  bool is_scalar_;
  const ir::Instr* streamed_;
  Machine m_;
  Reg call_ = m_.emit({.kind = InstructionKind::parameter}, Bank::scalar);
  Reg lanes_ = m_.load_scalar(kIdMov, at(call_) + offsetof(cpu::Call, lanes));
  Translator translator_;
};

}  // namespace

Listing lower(const ir::Program& routine, std::size_t groups, bool is_wide, Listing spare) {
  const std::optional<ir::Program> scalar = as_scalar(routine);
  return Lowering(scalar ? *scalar : routine, groups, is_wide, std::move(spare)).run();
}

}  // namespace ingot::x86
