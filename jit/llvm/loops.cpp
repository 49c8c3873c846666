#include "jit/llvm/loops.hpp"

namespace ingot::orc {
namespace {

// In a shorter row, one more partial vector costs more than aligned stores gain.
constexpr dim_t fewest_aligned_lanes = 384;
// Whole vectors of narrow elements cost less, so that partial one counts for more.
constexpr dim_t fewest_aligned_narrow_lanes = 8192;

Value* least(Emitter& e, Value* a, Value* b) {
  return e.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b);
}

void walk_masked(Emitter& e, Value* from, Value* to, SpanBody body) {
  count(e, from, to, e.layout.lanes, [&](Value* first) {
    Value* left = e.CreateSub(e.CreateSub(to, first), e.index(1));
    body({.first = first, .last = least(e, left, e.index(e.layout.lanes - 1))});
    return nullptr;
  });
}

void walk_lanes(Emitter& e, Value* from, Value* to, const Row& row, SpanBody body) {
  const VectorLayout& layout = e.layout;
  const auto take_whole_spans = [&](int vectors, bool streams) {
    const dim_t step = dim_t{vectors} * layout.lanes;
    from = count(e, from, e.CreateNSWSub(to, e.index(step - 1)), step, [&](Value* first) {
      body({.first = first, .vectors = vectors, .streaming = streams});
      return nullptr;
    });
  };
  if (layout.narrowing.bits != 0 && layout.compact && !e.target.predicates) {
    // A tail of narrow elements would move lane by lane, so a whole vector steps back. It goes
    // first, since it reads what it leaves unchanged, and would wait for stores that it straddles.
    Value* rest = e.CreateAnd(e.CreateSub(to, from), e.index(layout.lanes - 1));
    Value* first = e.CreateSub(to, e.index(layout.lanes));
    Value* steps_back = e.CreateAnd(e.CreateIsNotNull(rest), e.CreateIsNotNeg(first));
    const auto step_back = [&] {
      body({.first = first, .done = e.CreateSub(e.index(layout.lanes), rest)});
    };
    e.branch(steps_back, step_back, [] {});
    to = e.CreateSelect(steps_back, e.CreateSub(to, rest), to);
  }
  if (row.main_loop) {
    from = row.main_loop(from, to);
  } else {
    take_whole_spans(layout.vectors, row.streaming);
  }
  if (layout.compact && layout.vectors > 1) take_whole_spans(1, false);
  if (layout.lanes * layout.vectors == 1) return;
  walk_masked(e, from, to, body);
}

Value* lanes_before_line(Emitter& e, const Access& store) {
  Value* origin = e.CreatePtrToInt(store.origin, e.getInt64Ty());
  return e.CreateUDiv(e.CreateAnd(e.CreateNeg(origin), cache_line - 1),
                      e.CreateMul(store.stride, e.index(size_of(store.storage))));
}

}  // namespace

llvm::AllocaInst* variable(Emitter& e, Value* initial) {
  llvm::BasicBlock& entry = e.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::AllocaInst* slot =
      llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(initial->getType());
  e.CreateStore(initial, slot);
  return slot;
}

Value* read(Emitter& e, llvm::AllocaInst* slot) {
  return e.CreateLoad(slot->getAllocatedType(), slot);
}

Value* count(Emitter& e, Value* from, Value* limit, dim_t step,
             llvm::function_ref<Value*(Value*)> body) {
  llvm::AllocaInst* counter = variable(e, from);
  llvm::BasicBlock* top = e.new_block("loop");
  llvm::BasicBlock* after = e.new_block("done");
  e.CreateCondBr(e.CreateICmpSLT(from, limit), top, after);
  e.SetInsertPoint(top);
  Value* i = read(e, counter);
  Value* unfinished = body(i);
  Value* next = e.CreateNSWAdd(i, e.index(step));
  e.CreateStore(next, counter);
  Value* more = e.CreateICmpSLT(next, limit);
  e.CreateCondBr(unfinished != nullptr ? e.CreateAnd(more, unfinished) : more, top, after);
  e.SetInsertPoint(after);
  return read(e, counter);
}

void walk_row(Emitter& e, const Row& row, SpanBody body) {
  if (!row.aligned) return walk_lanes(e, e.index(0), row.lanes, row, body);
  Value* boundary = least(e, lanes_before_line(e, *row.aligned), row.lanes);
  if (!row.streaming) {
    const bool is_narrow = e.layout.narrowing.bits != 0;
    Value* is_long = e.CreateICmpSGE(
        row.lanes, e.index(is_narrow ? fewest_aligned_narrow_lanes : fewest_aligned_lanes));
    boundary = e.CreateSelect(is_long, boundary, e.index(0));
  }
  // One more copy of a short body spares each row the choice of its bounds.
  if (e.layout.compact && e.layout.narrowing.bits == 0) {
    walk_masked(e, e.index(0), boundary, body);
    return walk_lanes(e, boundary, row.lanes, row, body);
  }
  // The same loops serve the lanes before the boundary and those after it.
  Value* first_part = e.CreateZExt(e.CreateIsNull(boundary), e.getInt64Ty());
  count(e, first_part, e.index(2), 1, [&](Value* part) {
    Value* early = e.CreateIsNull(part);
    Value* from = e.CreateSelect(early, e.index(0), boundary);
    walk_lanes(e, from, e.CreateSelect(early, boundary, row.lanes), row, body);
    return nullptr;
  });
}

}  // namespace ingot::orc
