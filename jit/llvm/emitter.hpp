// Writes LLVM IR for single instructions. Values are scalars if uniform, else vectors.
//
// Without predicate registers, a vector mask is all ones or zeros, as wide as what was compared.
// LLVM would otherwise pack it into narrow lanes wherever it crosses a branch.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "jit/llvm/layout.hpp"

namespace ingot::orc {

using llvm::Value;
/// One value in each of the vectors that are computed side by side.
using Vectors = llvm::SmallVector<Value*, 4>;

struct Emitter : llvm::IRBuilder<> {
  Emitter(llvm::LLVMContext& context, const Target& processor, const VectorLayout& shape)
      : IRBuilder(context), target(processor), layout(shape) {}

  unsigned lanes() const { return static_cast<unsigned>(layout.lanes); }
  Value* index(dim_t value) { return getInt64(static_cast<std::uint64_t>(value)); }

  llvm::Type* scalar_type(ir::Type type);
  /// For masks, the form that carries and splats have.
  llvm::Type* vector_type(ir::Type type);
  llvm::Constant* constant(ir::Type type, std::uint64_t bits);
  Value* splat(Value* scalar);

  /// A mask as the i1s that LLVM selects by.
  Value* condition(Value* mask);
  /// Whether any lane is set.
  Value* any(const Vectors& masks);

  /// Runs `then`, which is the usual case, or `otherwise`, and continues after both.
  void branch(Value* test, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise);
  /// A select of scalars whose test seldom holds, so that a branch may stand for it.
  Value* seldom(Value* test, Value* yes, Value* no);
  llvm::BasicBlock* new_block(const char* name);

  const Target& target;
  const VectorLayout& layout;
};

/// Any instruction of a rule from `number` to `cast`.
Value* emit_arithmetic(Emitter& e, const ir::Instr& instr, std::array<Value*, 3> in);

/// In narrow lanes, an instruction that depends on its operands' signs: an order or a right shift.
/// Also a left shift, whose count may exceed the lanes. A shift's `b` is a scalar.
Value* emit_narrow(Emitter& e, ir::Op op, Value* a, Value* b, bool is_signed);

/// i64 to f32 for a processor without `narrowing_conversions`.
Vectors emit_i64_to_f32(Emitter& e, const Vectors& values);

/// The high halves of a vector of i64, in one shuffle. LLVM would shift, and then narrow.
Value* emit_high_halves(Emitter& e, Value* wholes);

/// The lanes that one copy of the body covers.
struct Span {
  /// The first lane's number.
  Value* first = nullptr;
  int vectors = 1;
  /// In a tail, the last lane that exists, counted from `first`. The lanes after it repeat it, so
  /// they read no other memory, divide by nothing new and prolong no loop.
  Value* last = nullptr;
  bool streaming = false;
  /// In a whole vector that steps back to end on the row's last lane, how many of its lanes are
  /// left to other spans. Their inputs may be their outputs, so their stores keep what is there.
  Value* done = nullptr;
};

/// Where a load, store or prefetch finds lane 0 of the row, and how far apart its lanes are.
struct Access {
  ir::Storage storage;
  Value* origin;
  Value* stride;
};

llvm::Type* element_type(Emitter& e, ir::Storage storage);
Vectors emit_lane_numbers(Emitter& e, const Span& span);
Vectors emit_load(Emitter& e, const Span& span, const Access& access);
void emit_store(Emitter& e, const Span& span, const Access& access, const Vectors& values);
/// Two accesses that cover a run together, as ir/pairs.hpp says, given the first of them.
std::array<Vectors, 2> emit_interleaved_load(Emitter& e, const Span& span, const Access& first);
void emit_interleaved_store(Emitter& e, const Span& span, const Access& first,
                            const std::array<Vectors, 2>& values);
/// One whole vector of an access, and of the same access at each of the next few elements.
Vectors emit_transposed_load(Emitter& e, const Span& span, const Access& access);
void emit_transposed_store(Emitter& e, const Span& span, const Access& access,
                           const Vectors& steps);
/// The same for the steps that fill a cache line of each lane, which bypass the cache if aligned.
void emit_transposed_stream(Emitter& e, const Span& span, const Access& access,
                            const Vectors& steps);
void emit_prefetch(Emitter& e, const Span& span, const Access& access);
/// `indices` is one scalar or vector, and so is the result.
Value* emit_gather(Emitter& e, ir::Storage storage, Value* base, Value* indices);
Value* emit_lookup(Emitter& e, llvm::GlobalVariable* table, ir::Type type, Value* indices);
/// Orders streaming stores before whatever follows the call.
void emit_store_fence(Emitter& e);

inline constexpr int cache_line = 64;

}  // namespace ingot::orc
