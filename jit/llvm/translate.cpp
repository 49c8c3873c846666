#include "jit/llvm/translate.hpp"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <optional>
#include <span>

#include "jit/ir/demands.hpp"
#include "jit/ir/pairs.hpp"
#include "jit/ir/scalar.hpp"
#include "jit/llvm/loops.hpp"
#include "jit/llvm/pipeline.hpp"
#include "jit/llvm/progressions.hpp"
#include "jit/llvm/stages.hpp"
#include "jit/support/integers.hpp"

namespace ingot::orc {
namespace {

using ir::Id;
using ir::Instr;
using ir::no_id;
using ir::Op;

llvm::Function* declare(llvm::Module& module) {
  llvm::IRBuilder<> b(module.getContext());
  auto* type = llvm::FunctionType::get(
      b.getVoidTy(), {b.getPtrTy(), b.getPtrTy(), b.getInt64Ty(), b.getInt64Ty()}, false);
  return llvm::Function::Create(type, llvm::Function::ExternalLinkage, entry_name, module);
}

class Translator {
 public:
  Translator(const ir::Program& routine, const Target& target, llvm::Function& function)
      : routine_(routine),
        code_(routine.code),
        function_(function),
        layout_(choose_layout(routine, target)),
        e_(function.getContext(), target, layout_),
        scalars_(code_.size()),
        vectors_(code_.size()),
        progressions_(e_, routine, scalars_) {}

  void run() {
    if (layout_.aligns_spills) {
      function_.addFnAttr("stackrealign");
      function_.addFnAttr(
          llvm::Attribute::getWithStackAlignment(e_.getContext(), llvm::Align(cache_line)));
    }
    e_.SetInsertPoint(llvm::BasicBlock::Create(e_.getContext(), "entry", &function_));
    load_invariants();
    emit_range(0, routine_.row_start);
    count(e_, e_.index(0), function_.getArg(2), 1, [&](Value* row) {
      row_ = row;
      emit_range(routine_.row_start, routine_.lane_start);
      const auto cover = [&](const Span& span) {
        span_ = span;
        emit_range(routine_.lane_start, static_cast<Id>(code_.size()));
      };
      if (is_scalar(routine_)) {
        cover({});
      } else {
        const auto pipeline = [&](Value* from, Value* to) {
          return emit_pipeline(e_, routine_, vectors_, from, to,
                               [&](Stage& stage, Id id) { emit_in(stage, id); });
        };
        Row whole{function_.getArg(3), store_to_align(), routine_.hints.streaming};
        if (!layout_.stages.empty()) whole.main_loop = pipeline;
        walk_row(e_, whole, cover);
      }
      return nullptr;
    });
    if (routine_.hints.streaming) emit_store_fence(e_);
    e_.CreateRetVoid();
  }

 private:
  llvm::GlobalVariable* global(llvm::Constant* contents) {
    auto* variable = llvm::cast<llvm::GlobalVariable>(function_.getParent()->getOrInsertGlobal(
        "constant" + std::to_string(function_.getParent()->global_size()), contents->getType()));
    variable->setInitializer(contents);
    variable->setConstant(true);
    variable->setLinkage(llvm::GlobalValue::PrivateLinkage);
    return variable;
  }

  // Volatile, or LLVM would turn the multiply-add back into an addition. Where registers are short
  // it stays in memory, or LLVM would rather spill a state.
  Value* one(ir::Type type) {
    Value* held = ones_[bit_width(type)];
    if (!held->getType()->isPointerTy()) return held;
    return e_.CreateLoad(e_.vector_type(type), held, true);
  }

  void load_invariants() {
    for (Id id = 0; id < code_.size(); ++id) {
      const Instr& instr = code_[id];
      if (layout_.on_multiplier[id] && !ones_.contains(bit_width(instr.type))) {
        ones_[bit_width(instr.type)] = global(llvm::ConstantFP::get(e_.vector_type(instr.type), 1));
        if (!layout_.in_turns) ones_[bit_width(instr.type)] = one(instr.type);
      }
      if (info(instr.op).rule != ir::Rule::memory || instr.op == Op::lookup) continue;
      if (buffers_.contains(instr.imm)) continue;
      buffers_[instr.imm] = e_.CreateLoad(
          e_.getPtrTy(), e_.CreateConstGEP1_64(e_.getPtrTy(), function_.getArg(1), instr.imm));
    }
  }

  // The first store whose lanes are contiguous, if it is worth aligning. Streamed stores must be,
  // and a cheap body waits for stores that cross cache lines.
  std::optional<Access> store_to_align() {
    if (routine_.hints.lanes != 0 || routine_.hints.recurrent ||
        !(routine_.hints.streaming || layout_.compact))
      return {};
    for (Id id = 0; id < code_.size(); ++id) {
      const Instr& instr = code_[id];
      if (instr.op == Op::store && instr.in[0] < routine_.lane_start && covers_run(routine_, id))
        return access(instr);
    }
    return {};
  }

  void emit_range(Id id, Id stop) {
    for (; id < stop; ++id) {
      const Instr& instr = code_[id];
      if (instr.op == Op::loop || instr.op == Op::region) {
        id = emit_block(id);
      } else if (instr.op == Op::next) {
        set_carry(instr);
      } else if (instr.op == Op::store && instr.uniform()) {
        e_.CreateStore(e_.CreateTrunc(scalar(instr.in[2]), element_type(e_, instr.storage)),
                       access(instr).origin);
      } else if (instr.uniform()) {
        define_uniform(id, uniform(instr));
      } else if (half_of(routine_, id) == ir::Half::first) {
        emit_interleaved(id++);
      } else if (layout_.transposed[id] > 0 && round_step_) {
        const int parts = layout_.transposed[id];
        for (int part = 0; part < parts; ++part)
          vectors_[id + static_cast<Id>(part)] =
              transposed_access(id, part, *round_step_ * parts + part);
        id += static_cast<Id>(parts - 1);
      } else {
        vectors_[id] = varying(id);
      }
    }
  }

  Span span_for(const Instr& store) const {
    Span span = span_;
    span.streaming = span.streaming && is_streamed(routine_, store);
    return span;
  }

  void emit_interleaved(Id id) {
    const Instr &first = code_[id], &second = code_[id + 1];
    if (first.op == Op::load) {
      const auto values = emit_interleaved_load(e_, span_, access(first));
      std::ranges::copy(values, &vectors_[id]);
    } else {
      emit_interleaved_store(e_, span_for(first), access(first),
                             {vectors(first.in[2]), vectors(second.in[2])});
    }
  }

  // One instruction of a stage, or a whole region, on that stage's own values.
  void emit_in(Stage& stage, Id id) {
    vectors_.swap(stage.vectors);
    span_ = stage.span;
    emit_range(id, after(routine_, id));
    vectors_.swap(stage.vectors);
  }

  // The splat is made here, outside any inner loop, and dropped if nothing uses it.
  void define_uniform(Id id, Value* scalar) {
    scalars_[id] = scalar;
    vectors_[id] = {e_.splat(scalar)};
  }

  Value* scalar(Id id) const { return id == no_id ? nullptr : scalars_[id]; }
  Value* vector(Id id, std::size_t i) const {
    if (id == no_id) return nullptr;
    return vectors_[id][code_[id].uniform() ? 0 : i + (id < turn_.body ? turn_.vector : 0)];
  }

  Vectors each_vector(llvm::function_ref<Value*(std::size_t)> make) const {
    Vectors made;
    for (std::size_t i = 0; i < as_size(span_.vectors); ++i) made.push_back(make(i));
    return made;
  }

  Vectors vectors(Id id) const {
    return each_vector([&](std::size_t i) { return vector(id, i); });
  }

  Access access(const Instr& instr) {
    return {instr.storage,
            e_.CreateGEP(element_type(e_, instr.storage), buffers_[instr.imm], scalar(instr.in[0])),
            scalar(instr.in[1])};
  }

  llvm::GlobalVariable* table(const Instr& instr) {
    llvm::GlobalVariable*& made = tables_[{instr.imm, bit_width(instr.type)}];
    if (made != nullptr) return made;
    const std::vector<std::uint64_t>& entries = routine_.tables[instr.imm];
    const std::vector<std::uint32_t> low_halves(entries.begin(), entries.end());
    made = global(bit_width(instr.type) == 64
                      ? llvm::ConstantDataArray::get(e_.getContext(), entries)
                      : llvm::ConstantDataArray::get(e_.getContext(), low_halves));
    return made;
  }

  // What has the same form for scalars and for vectors.
  Value* compute(const Instr& instr, std::array<Value*, 3> in) {
    if (instr.op == Op::lookup) return emit_lookup(e_, table(instr), instr.type, in[0]);
    if (instr.op == Op::gather) return emit_gather(e_, instr.storage, buffers_[instr.imm], in[0]);
    return emit_arithmetic(e_, instr, in);
  }

  Value* uniform(const Instr& instr) {
    if (const Instr* division = division_with_remainder(routine_, instr)) {
      return e_.CreateBinOp(
          division->op == Op::div ? llvm::Instruction::SRem : llvm::Instruction::URem,
          scalar(division->in[0]), scalar(division->in[1]));
    }
    switch (instr.op) {
      case Op::constant: return e_.constant(instr.type, instr.imm);
      case Op::row: return row_;
      case Op::neg: {
        // LLVM would take what was just made of bits to an integer register and back.
        Value* a = scalar(instr.in[0]);
        const bool is_bits = instr.rate == ir::Rate::step && code_[instr.in[0]].op == Op::bitcast;
        return compute(instr, {is_bits ? e_.CreateArithmeticFence(a, a->getType()) : a});
      }
      case Op::select: {
        const auto [mask, yes, no] = instr.in;
        const Instr& test = code_[mask];
        const bool seeks_nan = test.op == Op::ne && test.in[0] == test.in[1];
        return seeks_nan && instr.rate == ir::Rate::step
                   ? e_.seldom(scalar(mask), scalar(yes), scalar(no))
                   : compute(instr, {scalar(mask), scalar(yes), scalar(no)});
      }
      case Op::argument: {
        Value* word =
            e_.CreateLoad(e_.getInt64Ty(),
                          e_.CreateConstGEP1_64(e_.getInt64Ty(), function_.getArg(0), instr.imm));
        return e_.CreateBitCast(e_.CreateTrunc(word, e_.scalar_type(bits_type(instr.type))),
                                e_.scalar_type(instr.type));
      }
      case Op::load:
        return emit_gather(e_, instr.storage, buffers_[instr.imm], scalar(instr.in[0]));
      default:
        return compute(instr, {scalar(instr.in[0]), scalar(instr.in[1]), scalar(instr.in[2])});
    }
  }

  // A transposed access covers several steps: it loads at the first, and stores at the last. The
  // two parts of a pair count as two steps of its first.
  Vectors transposed_access(Id id, int part, int step) {
    const Instr& instr = code_[id + static_cast<Id>(part)];
    const bool streams = instr.op == Op::store && layout_.streams_lines;
    const auto side = static_cast<int>(streams ? cache_line / size_of(instr.storage)
                                               : steps_per_transpose(instr.storage));
    TransposedGroup& group = transposed_groups_[id];
    if (step % side == 0) group = {access(instr), {}};
    if (instr.op == Op::load) {
      if (step % side == 0) group.steps = emit_transposed_load(e_, span_, group.access);
      return {group.steps[as_size(step % side)]};
    }
    group.steps.push_back(vector(instr.in[2], 0));
    if (step % side == side - 1)
      (streams ? emit_transposed_stream : emit_transposed_store)(e_, span_, group.access,
                                                                 group.steps);
    return {};
  }

  Value* high_product(Value* a, Value* b) {
    // LLVM would widen a uniform factor outside the loop, and then miss this instruction.
    if (e_.target.x86 && e_.target.register_bits == 256)
      return e_.CreateIntrinsic(llvm::Intrinsic::x86_avx2_pmulhu_w, {}, {a, b});
    llvm::Type* wide = a->getType()->getWithNewBitWidth(32);
    Value* product = e_.CreateMul(e_.CreateZExt(a, wide), e_.CreateZExt(b, wide));
    return e_.CreateTrunc(e_.CreateLShr(product, 16), a->getType());
  }

  Value* in_narrow_lanes(const Instr& instr, std::size_t i) {
    const auto& [bits, widths] = layout_.narrowing;
    const auto [a, b, c] = instr.in;
    if (const int kept = sign_extended_bits(routine_, instr); kept > 0) {
      const auto spare = static_cast<std::uint64_t>(bits - kept);
      return e_.CreateAShr(e_.CreateShl(vector(code_[a].in[0], i), spare), spare);
    }
    if (is_high_product(routine_, instr, widths)) {
      return high_product(vector(code_[a].in[0], i), vector(code_[a].in[1], i));
    }
    const bool is_signed = widths[a].fits_signed(bits);
    switch (instr.op) {
      case Op::shl:
      case Op::shr_s:
      case Op::shr_u: return emit_narrow(e_, instr.op, vector(a, i), scalar(b), is_signed);
      case Op::min:
      case Op::max:
      case Op::lt:
      case Op::le:
        return emit_narrow(e_, instr.op, vector(a, i), vector(b, i),
                           is_signed && widths[b].fits_signed(bits));
      default: return compute(instr, {vector(a, i), vector(b, i), vector(c, i)});
    }
  }

  // The i64 whose high half the instruction gives as an i32, if any.
  Id whose_high_half(const Instr& instr) const {
    if (instr.op != Op::convert || instr.type != ir::Type::i32) return no_id;
    const Instr& shift = code_[instr.in[0]];
    if (shift.op != Op::shr_u && shift.op != Op::shr_s) return no_id;
    const Instr& count = code_[shift.in[1]];
    return count.op == Op::constant && count.imm == 32 ? shift.in[0] : no_id;
  }

  // Stages leave no registers for constants. One that is an operand in memory costs nothing, where
  // LLVM would broadcast it first. A volatile load is not moved, and so becomes such an operand.
  Value* fma_from_memory(const Instr& instr, std::size_t i) {
    std::array in{vector(instr.in[0], i), vector(instr.in[1], i), vector(instr.in[2], i)};
    for (std::size_t k = in.size(); k-- > 0;) {
      const Id id = instr.in[k];
      if (code_[id].op != Op::constant) continue;
      llvm::GlobalVariable*& stored = constants_[id];
      if (stored == nullptr) stored = global(e_.constant(instr.type, code_[id].imm));
      in[k] = e_.splat(e_.CreateLoad(e_.scalar_type(instr.type), stored, true));
      break;
    }
    return compute(instr, in);
  }

  Vectors varying(Id id) {
    const Instr& instr = code_[id];
    // A stage has an instruction's operands, but not what those were made of.
    const bool looks_back = layout_.stages.empty();
    if (auto sums = looks_back ? progressions_.follow(id, span_) : std::nullopt) return *sums;
    switch (instr.op) {
      case Op::lane: return emit_lane_numbers(e_, span_);
      case Op::load: return emit_load(e_, span_, access(instr));
      case Op::store:
        emit_store(e_, span_for(instr), access(instr), vectors(instr.in[2]));
        return {};
      case Op::prefetch:
        if (turn_.vector * e_.lanes() * as_size(size_of(instr.storage)) % cache_line == 0) {
          emit_prefetch(e_, span_, access(instr));
        }
        return {};
      default: break;
    }
    if (instr.op == Op::convert && instr.type == ir::Type::f32 &&
        code_[instr.in[0]].type == ir::Type::i64 && !e_.target.narrowing_conversions) {
      return emit_i64_to_f32(e_, vectors(instr.in[0]));
    }
    if (const Id whole = whose_high_half(instr); looks_back && whole != no_id)
      return each_vector([&](std::size_t i) { return emit_high_halves(e_, vector(whole, i)); });
    return each_vector([&](std::size_t i) {
      if (layout_.narrowing.bits != 0) return in_narrow_lanes(instr, i);
      Value* a = vector(instr.in[0], i);
      Value* b = vector(instr.in[1], i);
      if (instr.op == Op::fma && !layout_.stages.empty()) return fma_from_memory(instr, i);
      if (!layout_.on_multiplier[id]) return compute(instr, {a, b, vector(instr.in[2], i)});
      return compute({.op = Op::fma},
                     {instr.op == Op::sub ? e_.CreateFNeg(b) : b, one(instr.type), a});
    });
  }

  void set_carry(const Instr& next) {
    const auto [carry, value, unused] = next.in;
    std::size_t i = carry < turn_.body ? turn_.vector : 0;
    for (Value* part : as_carried(carry, value)) e_.CreateStore(part, carries_[carry][i++]);
  }

  Vectors as_carried(Id carry, Id id) {
    if (code_[carry].uniform()) return {scalar(id)};
    if (code_[id].type != ir::Type::mask) return vectors(id);
    return each_vector([&](std::size_t i) {
      return e_.CreateSExtOrTrunc(vector(id, i), e_.vector_type(ir::Type::mask));
    });
  }

  Value* any(Id mask) { return code_[mask].uniform() ? scalar(mask) : e_.any(vectors(mask)); }

  // The instructions of a block: its carries lie between `opener` and `body`.
  struct Block {
    Id opener;
    Id body;
    Id end;
  };

  void read_carries(const Block& block) {
    for (Id carry = block.opener + 1; carry < block.body; ++carry) {
      vectors_[carry].clear();
      for (llvm::AllocaInst* slot : carries_[carry]) vectors_[carry].push_back(read(e_, slot));
      if (code_[carry].uniform()) define_uniform(carry, vectors_[carry][0]);
    }
  }

  // Takes `steps` steps of a loop from `first` on.
  void emit_round(const Block& loop, Value* first, int steps) {
    const Span whole = span_;
    for (int turn = 0; turn < (layout_.in_turns ? whole.vectors : 1); ++turn) {
      if (layout_.in_turns) {
        span_.first = e_.CreateNSWAdd(whole.first, e_.index(dim_t{turn} * layout_.lanes));
        span_.vectors = 1;
        turn_ = {loop.body, as_size(turn)};
      }
      for (int step = 0; step < steps; ++step) {
        round_step_ = steps > 1 ? std::optional(step) : std::nullopt;
        define_uniform(loop.opener, e_.CreateNSWAdd(first, e_.index(step)));
        read_carries(loop);
        emit_range(loop.body, loop.end);
      }
    }
    round_step_.reset();
    turn_ = {};
    span_ = whole;
  }

  void emit_loop(const Block& loop) {
    Value* steps = scalar(code_[loop.opener].in[0]);
    Value* taken = e_.index(0);
    const std::span body(&code_[loop.body], loop.end - loop.body);
    if (layout_.steps > 1 && span_.last == nullptr && span_.vectors == layout_.vectors &&
        std::ranges::count(body, Op::loop, &Instr::op) == 0) {
      Value* limit = e_.CreateNSWSub(steps, e_.index(layout_.steps - 1));
      taken = count(e_, taken, limit, layout_.steps, [&](Value* step) {
        emit_round(loop, step, layout_.steps);
        return nullptr;
      });
    }
    count(e_, taken, steps, 1, [&](Value* step) {
      emit_round(loop, step, 1);
      const Id unfinished = code_[loop.end].in[1];
      return unfinished != no_id ? any(unfinished) : nullptr;
    });
  }

  // Returns the block's `end`.
  Id emit_block(Id opener) {
    Id body = opener + 1;
    for (; code_[body].op == Op::carry; ++body) {
      carries_[body].clear();
      for (Value* initial : as_carried(body, code_[body].in[0])) {
        carries_[body].push_back(variable(e_, initial));
      }
    }
    const Block block{opener, body, end_of(routine_, opener)};
    if (code_[opener].op == Op::region) {
      const auto emit_contents = [&] {
        read_carries(block);
        emit_range(body, block.end);
      };
      e_.branch(e_.CreateNot(any(code_[opener].in[0])), [] {}, emit_contents);
    } else {
      emit_loop(block);
    }
    read_carries(block);
    return block.end;
  }

  const ir::Program& routine_;
  const std::vector<Instr>& code_;
  llvm::Function& function_;
  const VectorLayout layout_;
  Emitter e_;
  Span span_;
  // While the span is one vector of a wider one: where its values start, and which vector it is.
  struct {
    Id body = 0;
    std::size_t vector = 0;
  } turn_;
  std::optional<int> round_step_;  // within a round of several steps
  struct TransposedGroup {
    Access access;
    Vectors steps;
  };
  llvm::DenseMap<Id, TransposedGroup> transposed_groups_;
  llvm::DenseMap<Id, llvm::GlobalVariable*> constants_;
  Value* row_ = nullptr;
  std::vector<Value*> scalars_;
  std::vector<Vectors> vectors_;
  Progressions progressions_;
  llvm::DenseMap<Id, llvm::SmallVector<llvm::AllocaInst*, 4>> carries_;
  llvm::DenseMap<std::uint64_t, Value*> buffers_;
  llvm::DenseMap<std::pair<std::uint64_t, int>, llvm::GlobalVariable*> tables_;
  llvm::DenseMap<int, Value*> ones_;  // by width
};

}  // namespace

llvm::Function* translate(const ir::Program& routine, const Target& target, llvm::Module& module) {
  llvm::Function* function = declare(module);
  const std::optional<ir::Program> scalar = as_scalar(routine);
  Translator(scalar ? *scalar : routine, target, *function).run();
  return function;
}

}  // namespace ingot::orc
