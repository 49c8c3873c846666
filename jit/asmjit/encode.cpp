#include "jit/asmjit/encode.hpp"

#include <asmjit/x86.h>

#include <new>
#include <ranges>

#include "ingot/error.hpp"

namespace ingot::x86 {
namespace {

namespace as = asmjit::x86;
using asmjit::Operand;

constexpr as::Gp frame_register = as::rsi;
constexpr std::array<as::Gp, 6> callee_saved{as::rbx, as::rbp, as::r12, as::r13, as::r14, as::r15};

class ThrowingHandler final : public asmjit::ErrorHandler {
 public:
  void handleError(asmjit::Error error, const char* message,
                   asmjit::BaseEmitter* /*origin*/) override {
    if (error == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
    throw Error(std::string("internal error: asmjit: ") + message);
  }
};

// The three operand orders of a fused multiply-add. The digits name the factors, then the addend.
struct FusedForms {
  Opcode form132, form213, form231;
};

constexpr std::array<FusedForms, 8> fused_forms{{
    {kIdVfmadd132ps, kIdVfmadd213ps, kIdVfmadd231ps},
    {kIdVfmadd132pd, kIdVfmadd213pd, kIdVfmadd231pd},
    {kIdVfmsub132ps, kIdVfmsub213ps, kIdVfmsub231ps},
    {kIdVfmsub132pd, kIdVfmsub213pd, kIdVfmsub231pd},
    {kIdVfnmadd132ps, kIdVfnmadd213ps, kIdVfnmadd231ps},
    {kIdVfnmadd132pd, kIdVfnmadd213pd, kIdVfnmadd231pd},
    {kIdVfnmsub132ps, kIdVfnmsub213ps, kIdVfnmsub231ps},
    {kIdVfnmsub132pd, kIdVfnmsub213pd, kIdVfnmsub231pd},
}};

// Operands that live in memory pass through scratch registers by plain moves, which keep the flags.
class Encoder {
 public:
  Encoder(asmjit::CodeHolder& holder, const Listing& listing, const Allocation& allocation)
      : assembler_(&holder), listing_(listing), allocation_(allocation) {}

  // Returns the offset of the entry point.
  std::size_t run() {
    for (std::size_t i = 0; i < listing_.labels; ++i) labels_.push_back(assembler_.newLabel());
    assembler_.bind(pool_);
    assembler_.embedDataArray(asmjit::TypeId::kUInt32, listing_.pool.data(), listing_.pool.size());
    assembler_.align(asmjit::AlignMode::kZero, 64);
    const std::size_t entry = assembler_.offset();
    enter();
    for (; position_ < listing_.code.size(); ++position_) {
      const Instruction& instruction = listing_.code[position_];
      scratch_taken_ = {};
      is_wide_ = instruction.is_wide;
      encode(instruction);
      if (instruction.out != no_reg && allocation_.locations[instruction.out].slot) {
        move(home(instruction.out), place(instruction.out));
      }
    }
    leave();
    return entry;
  }

 private:
  bool is_used(const as::Gp& reg) const { return (allocation_.scalars_used >> reg.id() & 1) != 0; }

  void enter() {
    assembler_.addEncodingOptions(asmjit::EncodingOptions::kOptimizedAlign);
    for (const as::Gp& reg : callee_saved) {
      if (is_used(reg)) assembler_.push(reg);
    }
    for (Reg reg = 0; reg < listing_.registers.size(); ++reg) {
      if (listing_.registers[reg].pooled && in_register(reg)) move(place(reg), home(reg));
    }
  }

  void leave() {
    assembler_.vzeroupper();
    for (const as::Gp& reg : std::views::reverse(callee_saved)) {
      if (is_used(reg)) assembler_.pop(reg);
    }
    assembler_.ret();
  }

  bool is_vector(Reg reg) const { return listing_.registers[reg].bank == Bank::vector; }

  bool in_register(Reg reg) const {
    const Location& location = allocation_.locations[reg];
    return location.physical && position_ <= location.last;
  }

  as::Mem home(Reg reg) const {
    if (const auto pooled = listing_.registers[reg].pooled) return as::ptr(pool_, *pooled);
    return as::ptr(frame_register, *allocation_.locations[reg].slot);
  }

  Operand vector(std::uint32_t number) const {
    return is_wide_ ? Operand(as::zmm(number)) : Operand(as::ymm(number));
  }

  Operand place(Reg reg) const {
    if (!in_register(reg)) return home(reg);
    const std::uint32_t number = *allocation_.locations[reg].physical;
    return is_vector(reg) ? vector(number) : Operand(as::gpq(number));
  }

  Operand scratch(Reg like, int which) const {
    if (is_vector(like)) return vector(which == 0 ? 15 : 14);
    return which == 0 ? as::rax : as::rdx;
  }

  // Where an instruction computes `out`.
  Operand target(Reg out) const { return in_register(out) ? place(out) : scratch(out, 0); }

  // The value in a register, which is a scratch one if it lives in memory.
  Operand fetch(Reg reg) {
    if (in_register(reg)) return place(reg);
    const Operand held = scratch(reg, scratch_taken_[is_vector(reg) ? 1 : 0]++);
    move(held, place(reg));
    return held;
  }

  void move(const Operand& to, const Operand& from) {
    if (to == from) return;
    assembler_.emit(as::Reg::isVec(to) || as::Reg::isVec(from) ? kIdVmovaps : kIdMov, to, from);
  }

  as::Mem address(const Memory& memory) {
    if (memory.space == Memory::Space::pool) return as::ptr(pool_, memory.offset);
    if (memory.space == Memory::Space::frame) return as::ptr(frame_register, memory.offset);
    const as::Gp base = fetch(memory.base).as<as::Gp>();
    if (memory.index == no_reg) return as::ptr(base, memory.offset);
    return as::ptr(base, fetch(memory.index).as<as::Gp>(), memory.shift, memory.offset);
  }

  void encode(const Instruction& instruction) {
    switch (instruction.kind) {
      case InstructionKind::parameter: move(place(instruction.out), as::rdi); break;
      case InstructionKind::compute:
      case InstructionKind::effect: encode_plain(instruction); break;
      case InstructionKind::fused: encode_fused(instruction); break;
      case InstructionKind::update: encode_update(instruction); break;
      case InstructionKind::divide:
      case InstructionKind::remainder: encode_divide(instruction); break;
      case InstructionKind::move: encode_move(instruction.out, instruction.in[0]); break;
      case InstructionKind::jump: assembler_.emit(instruction.opcode, label(instruction)); break;
      case InstructionKind::label: assembler_.bind(label(instruction)); break;
      case InstructionKind::begin_loop: assembler_.align(asmjit::AlignMode::kCode, 16); break;
      case InstructionKind::begin_branch:
      case InstructionKind::end_block: break;
    }
  }

  const asmjit::Label& label(const Instruction& instruction) const {
    return labels_[static_cast<std::size_t>(instruction.immediate.value_or(0))];
  }

  void encode_move(Reg to, Reg from) {
    if (place(to) != place(from)) move(place(to), in_register(to) ? place(from) : fetch(from));
  }

  void encode_plain(const Instruction& instruction) {
    std::array<Operand, 5> operands;
    std::size_t count = 0;
    const auto push = [&](const Operand& operand, int xmm_bit) {
      const bool narrow = (instruction.xmm & xmm_bit) != 0;
      operands[count++] = narrow && as::Reg::isYmm(operand)   ? Operand(as::xmm(operand.id()))
                          : narrow && as::Reg::isGpq(operand) ? Operand(as::gpd(operand.id()))
                                                              : operand;
    };
    const bool has_result = instruction.out != no_reg;
    const bool has_memory = instruction.memory.space != Memory::Space::none;
    if (has_result) push(target(instruction.out), xmm_out);
    if (has_memory && !has_result) push(address(instruction.memory), xmm_none);

    auto in = instruction.in;
    if (instruction.folds == Folds::either && !in_register(in[0])) std::swap(in[0], in[1]);
    const std::size_t folded = instruction.folds == Folds::first ? 0 : 1;
    for (std::size_t i = 0; i < in.size() && in[i] != no_reg; ++i) {
      const bool folds = instruction.folds != Folds::none && i == folded;
      push(folds ? place(in[i]) : fetch(in[i]), xmm_first << i);
    }

    if (has_memory && has_result) push(address(instruction.memory), xmm_none);
    if (instruction.immediate) push(asmjit::Imm(*instruction.immediate), xmm_none);
    assembler_.emitOpArray(instruction.opcode, operands.data(), count);
    if (has_result) move(place(instruction.out), target(instruction.out));
  }

  void encode_fused(const Instruction& instruction) {
    const FusedForms& forms =
        *std::ranges::find(fused_forms, instruction.opcode, &FusedForms::form213);
    const Operand out = target(instruction.out);
    scratch_taken_[1] = 1;
    auto [a, b, c] = instruction.in;
    // One operand is overwritten: that already in the result's register, else one from memory.
    if (place(b) == out || (place(a) != out && in_register(a))) std::swap(a, b);
    const bool keeps_addend = place(c) == out || (place(a) != out && !in_register(c));
    if (keeps_addend) {
      move(out, place(c));
      if (!in_register(a)) std::swap(a, b);
      assembler_.emit(forms.form231, out, fetch(a), place(b));
    } else {
      move(out, place(a));
      if (in_register(c) && !in_register(b)) {
        assembler_.emit(forms.form132, out, place(c), place(b));
      } else {
        assembler_.emit(forms.form213, out, fetch(b), place(c));
      }
    }
    move(place(instruction.out), out);
  }

  void encode_update(const Instruction& instruction) {
    const Operand operand = instruction.immediate ? Operand(asmjit::Imm(*instruction.immediate))
                                                  : place(instruction.in[1]);
    const Operand out =
        target(instruction.out) == operand ? Operand(as::rax) : target(instruction.out);
    move(out, place(instruction.in[0]));
    assembler_.emit(instruction.opcode, out, operand);
    move(place(instruction.out), out);
  }

  void encode_divide(const Instruction& instruction) {
    move(as::rax, place(instruction.in[0]));
    if (instruction.opcode == kIdIdiv) {
      assembler_.cqo();
    } else {
      assembler_.xor_(as::edx, as::edx);
    }
    Operand divisor = place(instruction.in[1]);
    if (divisor.isMem()) divisor.as<as::Mem>().setSize(8);
    assembler_.emit(instruction.opcode, as::rdx, as::rax, divisor);
    move(place(instruction.out), instruction.kind == InstructionKind::divide ? as::rax : as::rdx);
  }

  as::Assembler assembler_;
  const Listing& listing_;
  const Allocation& allocation_;
  asmjit::Label pool_ = assembler_.newLabel();
  std::vector<asmjit::Label> labels_;
  Position position_ = 0;
  bool is_wide_ = listing_.slot_bytes == wide_vector_bytes;
  std::array<int, 2> scratch_taken_{};  // by the current instruction, in each bank
};

}  // namespace

Image encode(const Listing& listing, const Allocation& allocation, std::string* assembly) {
  ThrowingHandler handler;
  asmjit::StringLogger logger;
  asmjit::CodeHolder holder;
  if (holder.init(asmjit::Environment::host()) != asmjit::kErrorOk) throw std::bad_alloc();
  holder.setErrorHandler(&handler);
  if (assembly != nullptr) holder.setLogger(&logger);
  const std::size_t entry = Encoder(holder, listing, allocation).run();
  if (assembly != nullptr) assembly->assign(logger.data(), logger.dataSize());
  const asmjit::CodeBuffer& buffer = holder.textSection()->buffer();
  return {{buffer.begin(), buffer.end()}, entry};
}

}  // namespace ingot::x86
