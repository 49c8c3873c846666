// Loads, stores, gathers and look-ups. None reaches beyond the first or last element it names.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <optional>

#include "jit/llvm/emitter.hpp"
#include "jit/support/integers.hpp"

namespace ingot::orc {
namespace {

using ir::Storage;

// Up to this stride, whole vectors and shuffles beat a load for each lane.
constexpr dim_t widest_shuffled_stride = 4;
// Up to this many registers, permuting a table beats a load for each lane.
constexpr unsigned most_table_registers = 4;

llvm::Align alignment(Storage storage) { return llvm::Align(as_size(size_of(storage))); }

unsigned count_of(Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

std::optional<dim_t> known_stride(const Access& access) {
  const auto* stride = llvm::dyn_cast<llvm::ConstantInt>(access.stride);
  return stride != nullptr ? std::optional(stride->getSExtValue()) : std::nullopt;
}

Value* extended(Emitter& e, Storage storage, Value* stored) {
  if (size_of(storage) >= 4) return stored;
  const int narrow = stored->getType()->isVectorTy() ? e.layout.narrowing.bits : 0;
  const auto bits = static_cast<unsigned>(narrow != 0 ? narrow : 32);
  return e.CreateIntCast(stored, stored->getType()->getWithNewBitWidth(bits),
                         storage == Storage::i8 || storage == Storage::i16);
}

Value* narrowed(Emitter& e, Storage storage, Value* held) {
  return e.CreateTrunc(held, held->getType()->getWithNewType(element_type(e, storage)));
}

Value* iota(Emitter& e, llvm::Type* element) {
  return e.CreateStepVector(llvm::FixedVectorType::get(element, e.lanes()));
}

Value* joined(Emitter& e, const Vectors& vectors) {
  return vectors.size() == 1 ? vectors.front() : llvm::concatenateVectors(e, vectors);
}

// The lanes of one access within one span.
class Walk {
 public:
  Walk(Emitter& e, const Span& span, const Access& access)
      : e_(e),
        span_(span),
        access_(access),
        element_(element_type(e, access.storage)),
        vector_(llvm::FixedVectorType::get(element_, e.lanes())),
        start_(e.CreateGEP(element_, access.origin, e.CreateMul(span.first, access.stride))) {}

  // Of a lane counted from the span's first.
  Value* address(dim_t lane) const {
    Value* existing = e_.index(lane);
    if (span_.last != nullptr && lane > 0) {
      existing = e_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, existing, span_.last);
    }
    return e_.CreateGEP(element_, start_, e_.CreateMul(existing, access_.stride));
  }

  Value* load(dim_t lane) const {
    const dim_t stride = known_stride(access_).value_or(0);
    if (can_mask()) {
      Value* filler =
          e_.layout.fills_with_zeros
              ? llvm::Constant::getNullValue(vector_)
              : e_.CreateVectorSplat(e_.lanes(), e_.CreateLoad(element_, address(e_.layout.lanes)));
      return ascending(e_.CreateMaskedLoad(vector_, lowest(), aligned(), existing(), filler));
    }
    if (span_.last == nullptr && stride != 0 && stride >= -widest_shuffled_stride &&
        stride <= widest_shuffled_stride) {
      return load_and_shuffle(lane, stride);
    }
    Value* result = llvm::PoisonValue::get(vector_);
    for (unsigned i = 0; i < e_.lanes(); ++i) {
      result = e_.CreateInsertElement(result, e_.CreateLoad(element_, address(lane + i)), i);
    }
    return result;
  }

  void store(dim_t lane, Value* values) const {
    const unsigned count = count_of(values);
    const bool whole = span_.last == nullptr;
    if (span_.done != nullptr) {
      Value* done = e_.CreateVectorSplat(count, e_.CreateTrunc(span_.done, element_));
      values = e_.CreateSelect(e_.CreateICmpSLT(iota(e_, element_), done), load(lane), values);
    }
    if (can_mask()) {
      e_.CreateMaskedStore(ascending(values), lowest(), aligned(), existing());
    } else if (whole && known_stride(access_) == 1) {
      e_.CreateAlignedStore(values, address(lane), aligned());
    } else if (whole && known_stride(access_) == -1) {
      e_.CreateAlignedStore(e_.CreateVectorReverse(values), address(lane + count - 1), aligned());
    } else if (const dim_t stride = known_stride(access_).value_or(0);
               whole && e_.target.predicates && size_of(access_.storage) >= 4 && stride > 1 &&
               stride <= widest_shuffled_stride) {
      spread_and_store(lane, stride, values);
    } else {
      for (unsigned i = 0; i < count; ++i) {
        Value* value = e_.CreateExtractElement(values, i);
        e_.CreateStore(value, address(lane + i));
      }
    }
  }

 private:
  llvm::Align aligned() const { return alignment(access_.storage); }

  bool goes_back() const { return known_stride(access_) == -1; }

  // For a masked access: from the order of the lanes to that of memory, or back.
  Value* ascending(Value* vector) const {
    return goes_back() ? e_.CreateVectorReverse(vector) : vector;
  }
  Value* lowest() const {
    return goes_back() ? e_.CreateGEP(element_, start_, e_.index(1 - e_.layout.lanes)) : start_;
  }

  bool can_mask() const {
    return span_.last != nullptr && (known_stride(access_) == 1 || goes_back()) &&
           (size_of(access_.storage) >= 4 ? e_.target.masked_accesses : e_.target.predicates);
  }

  Value* existing() const {
    llvm::Type* counter = e_.getIntNTy(size_of(access_.storage) == 8 ? 64 : 32);
    Value* last = e_.CreateVectorSplat(e_.lanes(), e_.CreateTrunc(span_.last, counter));
    return e_.CreateICmpSLE(ascending(iota(e_, counter)), last);
  }

  // Covers the lanes with whole vectors, the last of which steps back to end on the last element.
  Value* load_and_shuffle(dim_t lane, dim_t stride) const {
    const dim_t lanes = e_.layout.lanes;
    const dim_t extent = (lanes - 1) * std::abs(stride) + 1;
    Value* least = address(stride > 0 ? lane : lane + lanes - 1);
    Vectors pieces;
    for (dim_t at = 0; at < extent; at += lanes) {
      Value* from = e_.CreateGEP(element_, least, e_.index(std::min(at, extent - lanes)));
      pieces.push_back(e_.CreateAlignedLoad(vector_, from, aligned()));
    }
    if (stride == 1) return pieces.front();
    const dim_t last_piece = round_up(extent, lanes) - lanes;
    llvm::SmallVector<int, 16> order;
    for (dim_t i = 0; i < lanes; ++i) {
      const dim_t at = stride > 0 ? i * stride : extent - 1 + i * stride;
      order.push_back(static_cast<int>(at < last_piece ? at : at + last_piece + lanes - extent));
    }
    return e_.CreateShuffleVector(joined(e_, pieces), order);
  }

  // Masks leave the elements between the lanes untouched.
  void spread_and_store(dim_t lane, dim_t stride, Value* values) const {
    const dim_t lanes = e_.layout.lanes;
    for (dim_t at = 0; at <= (lanes - 1) * stride; at += lanes) {
      llvm::SmallVector<int, 16> order;
      llvm::SmallVector<llvm::Constant*, 16> mask;
      for (dim_t i = at; i < at + lanes; ++i) {
        order.push_back(static_cast<int>(i / stride));
        mask.push_back(e_.getInt1(i % stride == 0));
      }
      e_.CreateMaskedStore(e_.CreateShuffleVector(values, order),
                           e_.CreateGEP(element_, address(lane), e_.index(at)), aligned(),
                           llvm::ConstantVector::get(mask));
    }
  }

  Emitter& e_;
  const Span& span_;
  const Access& access_;
  llvm::Type* element_;
  llvm::Type* vector_;
  Value* start_;
};

void store_past_the_cache(Emitter& e, Value* values, Value* address, std::uint64_t alignment) {
  llvm::MDNode* yes =
      llvm::MDNode::get(e.getContext(), llvm::ConstantAsMetadata::get(e.getInt32(1)));
  e.CreateAlignedStore(values, address, llvm::Align(alignment))
      ->setMetadata(llvm::LLVMContext::MD_nontemporal, yes);
}

// The row was peeled to align one of its stores. Each of the others may or may not be aligned.
void stream(Emitter& e, const Walk& walk, const Vectors& pieces, std::uint64_t bytes,
            llvm::function_ref<void()> store_plainly) {
  Value* misalignment = e.CreateAnd(e.CreatePtrToInt(walk.address(0), e.getInt64Ty()), bytes - 1);
  const auto store_aligned = [&] {
    dim_t lane = 0;
    for (Value* piece : pieces) {
      store_past_the_cache(e, piece, walk.address(lane), bytes);
      lane += count_of(piece);
    }
  };
  e.branch(e.CreateIsNull(misalignment), store_aligned, store_plainly);
}

// The second of two interleaved accesses.
Access partner_of(Emitter& e, const Access& first) {
  return {first.storage, e.CreateGEP(element_type(e, first.storage), first.origin, e.index(1)),
          first.stride};
}

// The elements of two interleaved accesses in one span, as twice as many adjacent ones.
struct Run {
  Run(Emitter& e, const Span& lanes, const Access& first)
      : span{.first = e.CreateNSWAdd(lanes.first, lanes.first),
             .vectors = 2 * lanes.vectors,
             .streaming = lanes.streaming},
        access{first.storage, first.origin, e.index(1)} {}

  Span span;
  Access access;
};

// Which of the elements of a tail's run exist.
Value* existing_in_run(Emitter& e, const Span& tail, Storage storage) {
  llvm::Type* counter = e.getIntNTy(static_cast<unsigned>(8 * size_of(storage)));
  Value* steps = e.CreateStepVector(llvm::FixedVectorType::get(counter, 2 * e.lanes()));
  return e.CreateICmpSLE(e.CreateLShr(steps, 1),
                         e.CreateVectorSplat(2 * e.lanes(), e.CreateTrunc(tail.last, counter)));
}

// Transposes the square that the same 16 bytes of each of the vectors form.
Vectors transpose_pieces(Emitter& e, Vectors rows) {
  const auto side = static_cast<int>(rows.size());
  const auto zip = [&](Value* a, Value* b, int from) {
    llvm::SmallVector<int, 16> order;
    for (int i = 0; i < e.layout.lanes; ++i) {
      order.push_back(i % 2 * e.layout.lanes + i / side * side + from + i % side / 2);
    }
    return e.CreateShuffleVector(a, b, order);
  };
  for (int round = 1; round < side; round *= 2) {
    Vectors zipped;
    for (std::size_t i = 0; i < rows.size() / 2; ++i) {
      for (const int from : {0, side / 2}) {
        zipped.push_back(zip(rows[i], rows[i + rows.size() / 2], from));
      }
    }
    rows = zipped;
  }
  return rows;
}

// Transposes the square that the pieces of 16 bytes of the vectors form.
Vectors transpose_vectors(Emitter& e, Vectors rows) {
  const auto pieces = static_cast<int>(rows.size());
  const int side = e.layout.lanes / pieces;
  for (int round = 1; round < pieces; round *= 2) {
    Vectors unzipped;
    for (const int odd : {0, 1}) {
      llvm::SmallVector<int, 16> order;
      for (int i = 0; i < e.layout.lanes; ++i)
        order.push_back((i / side * 2 + odd) * side + i % side);
      for (std::size_t i = 0; i < rows.size(); i += 2)
        unzipped.push_back(e.CreateShuffleVector(rows[i], rows[i + 1], order));
    }
    rows = unzipped;
  }
  return rows;
}

// `table[words]` for one register of indices, by a permutation of each register of the table.
Value* permute_words(Emitter& e, llvm::ArrayRef<std::uint32_t> table, Value* words) {
  const unsigned width = count_of(words);
  if (table.size() <= width) {
    llvm::SmallVector<std::uint32_t, 16> padded(table);
    padded.resize(width);
    const auto permute =
        width == 16 ? llvm::Intrinsic::x86_avx512_permvar_si_512 : llvm::Intrinsic::x86_avx2_permd;
    return e.CreateIntrinsic(permute, {},
                             {llvm::ConstantDataVector::get(e.getContext(), padded), words});
  }
  const std::size_t half = std::bit_ceil(table.size()) / 2;
  Value* low = permute_words(e, table.take_front(half), words);
  Value* high = permute_words(e, table.drop_front(half), words);
  const auto to_sign = static_cast<std::uint64_t>(31 - std::countr_zero(half));
  return e.CreateSelect(e.CreateIsNeg(e.CreateShl(words, to_sign)), high, low);
}

// A 64-bit entry is two words, at 2i and 2i + 1.
Value* permute_table(Emitter& e, llvm::StringRef bytes, ir::Type type, Value* indices) {
  llvm::SmallVector<std::uint32_t, 64> table(bytes.size() / 4);
  std::memcpy(table.data(), bytes.data(), bytes.size());
  Value* words = indices;
  if (bit_width(type) == 64) {
    Value* even = e.CreateShl(indices, 1);
    words =
        e.CreateShuffleVector(even, e.CreateOr(even, 1), llvm::createInterleaveMask(e.lanes(), 2));
  }
  const unsigned count = count_of(words);
  const auto width = static_cast<unsigned>(e.target.register_bits / 32);
  Vectors found;
  for (unsigned at = 0; at < count; at += width) {
    llvm::SmallVector<int, 16> slice;
    for (unsigned i = 0; i < width; ++i) slice.push_back(static_cast<int>((at + i) % count));
    found.push_back(permute_words(e, table, e.CreateShuffleVector(words, slice)));
  }
  Value* all = e.CreateShuffleVector(joined(e, found), llvm::createSequentialMask(0, count, 0));
  return e.CreateBitCast(all, e.vector_type(type));
}

}  // namespace

llvm::Type* element_type(Emitter& e, Storage storage) {
  return size_of(storage) < 4 ? e.getIntNTy(static_cast<unsigned>(size_of(storage)) * 8)
                              : e.scalar_type(loaded_type(storage));
}

Vectors emit_lane_numbers(Emitter& e, const Span& span) {
  Value* steps = iota(e, e.getInt64Ty());
  if (span.last != nullptr) {
    steps = e.CreateBinaryIntrinsic(llvm::Intrinsic::smin, steps, e.splat(span.last));
  }
  Vectors numbers;
  Value* first = e.splat(span.first);
  for (dim_t i = 0; i < span.vectors; ++i) {
    numbers.push_back(e.CreateAdd(first, e.CreateAdd(steps, e.splat(e.index(i * e.lanes())))));
  }
  return numbers;
}

Vectors emit_load(Emitter& e, const Span& span, const Access& access) {
  const Walk walk(e, span, access);
  Vectors values;
  for (dim_t i = 0; i < span.vectors; ++i) {
    values.push_back(extended(e, access.storage, walk.load(i * e.lanes())));
  }
  return values;
}

void emit_store(Emitter& e, const Span& span, const Access& access, const Vectors& values) {
  const Walk walk(e, span, access);
  // Narrow elements pack best from several registers at once.
  const Vectors pieces = size_of(access.storage) < 4
                             ? Vectors{narrowed(e, access.storage, joined(e, values))}
                             : values;
  const dim_t count = count_of(pieces.front());
  const auto store_plainly = [&] {
    for (dim_t i = 0; i < std::ssize(pieces); ++i) walk.store(i * count, pieces[as_size(i)]);
  };
  const dim_t bytes = std::min<dim_t>(count * size_of(access.storage), e.target.register_bits / 8);
  if (span.streaming && known_stride(access) == 1 && bytes >= 16) {
    stream(e, walk, pieces, as_size(bytes), store_plainly);
  } else {
    store_plainly();
  }
}

std::array<Vectors, 2> emit_interleaved_load(Emitter& e, const Span& span, const Access& first) {
  if (span.last != nullptr && !e.target.masked_accesses)
    return {emit_load(e, span, first), emit_load(e, span, partner_of(e, first))};
  Vectors runs;
  if (span.last != nullptr) {
    const Walk walk(e, span, first);
    auto* both = llvm::FixedVectorType::get(element_type(e, first.storage), 2);
    Value* last = e.CreateAlignedLoad(both, walk.address(e.layout.lanes), alignment(first.storage));
    llvm::SmallVector<int, 32> in_turn;
    for (int i = 0; i < 2 * e.layout.lanes; ++i) in_turn.push_back(i % 2);
    Value* filler = e.CreateShuffleVector(last, in_turn);
    if (e.layout.fills_with_zeros) filler = llvm::Constant::getNullValue(filler->getType());
    runs.push_back(e.CreateMaskedLoad(filler->getType(), walk.address(0), alignment(first.storage),
                                      existing_in_run(e, span, first.storage), filler));
  } else {
    const Run run(e, span, first);
    const Vectors halves = emit_load(e, run.span, run.access);
    for (std::size_t i = 0; i < halves.size(); i += 2)
      runs.push_back(joined(e, {halves[i], halves[i + 1]}));
  }
  std::array<Vectors, 2> values;
  for (Value* run : runs) {
    for (const unsigned part : {0U, 1U})
      values[part].push_back(
          e.CreateShuffleVector(run, llvm::createStrideMask(part, 2, e.lanes())));
  }
  return values;
}

void emit_interleaved_store(Emitter& e, const Span& span, const Access& first,
                            const std::array<Vectors, 2>& values) {
  const auto order = llvm::createInterleaveMask(e.lanes(), 2);
  if (span.last == nullptr) {
    Vectors halves;
    for (std::size_t i = 0; i < values[0].size(); ++i) {
      for (const unsigned from : {0U, e.lanes()}) {
        halves.push_back(e.CreateShuffleVector(values[0][i], values[1][i],
                                               llvm::ArrayRef(order).slice(from, e.lanes())));
      }
    }
    const Run run(e, span, first);
    emit_store(e, run.span, run.access, halves);
  } else if (e.target.masked_accesses) {
    e.CreateMaskedStore(e.CreateShuffleVector(values[0][0], values[1][0], order),
                        Walk(e, span, first).address(0), alignment(first.storage),
                        existing_in_run(e, span, first.storage));
  } else {
    emit_store(e, span, first, values[0]);
    emit_store(e, span, partner_of(e, first), values[1]);
  }
}

Vectors emit_transposed_load(Emitter& e, const Span& span, const Access& access) {
  const Walk walk(e, span, access);
  const int side = steps_per_transpose(access.storage);
  auto* piece =
      llvm::FixedVectorType::get(element_type(e, access.storage), static_cast<unsigned>(side));
  Vectors rows;
  for (int row = 0; row < side; ++row) {
    Vectors pieces;
    for (int lane = row; lane < e.layout.lanes; lane += side) {
      pieces.push_back(e.CreateAlignedLoad(piece, walk.address(lane), alignment(access.storage)));
    }
    rows.push_back(joined(e, pieces));
  }
  Vectors steps = transpose_pieces(e, rows);
  for (Value*& step : steps) step = extended(e, access.storage, step);
  return steps;
}

void emit_transposed_store(Emitter& e, const Span& span, const Access& access,
                           const Vectors& steps) {
  const Walk walk(e, span, access);
  const Vectors rows = transpose_pieces(e, steps);
  const auto side = static_cast<unsigned>(rows.size());
  for (unsigned lane = 0; lane < e.lanes(); ++lane) {
    const auto piece = llvm::createSequentialMask(lane - lane % side, side, 0);
    e.CreateAlignedStore(e.CreateShuffleVector(rows[lane % side], piece), walk.address(lane),
                         alignment(access.storage));
  }
}

void emit_transposed_stream(Emitter& e, const Span& span, const Access& access,
                            const Vectors& steps) {
  const Walk walk(e, span, access);
  const auto side = as_size(steps_per_transpose(access.storage));
  const std::size_t lanes = e.lanes();
  // Each square of as many steps as lanes gives every lane one vector of its line.
  std::vector<Vectors> lines(lanes);
  for (std::size_t first = 0; first < steps.size(); first += lanes) {
    std::vector<Vectors> rows(side);
    for (std::size_t step = first; step < first + lanes; step += side) {
      const Vectors pieces = transpose_pieces(e, Vectors(llvm::ArrayRef(steps).slice(step, side)));
      for (std::size_t row = 0; row < side; ++row) rows[row].push_back(pieces[row]);
    }
    for (std::size_t row = 0; row < side; ++row) {
      const Vectors whole = transpose_vectors(e, rows[row]);
      for (std::size_t i = 0; i < whole.size(); ++i) lines[row + i * side].push_back(whole[i]);
    }
  }
  const auto each_vector = [&](auto store) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      for (std::size_t i = 0; i < lines[lane].size(); ++i) {
        Value* part = lines[lane][i];
        store(part,
              e.CreateConstGEP1_64(part->getType(), walk.address(static_cast<dim_t>(lane)), i));
      }
    }
  };
  const auto number = [&](dim_t lane) {
    return e.CreatePtrToInt(walk.address(lane), e.getInt64Ty());
  };
  const auto bytes = lanes * as_size(size_of(access.storage));
  e.branch(
      e.CreateIsNull(e.CreateAnd(e.CreateOr(number(0), number(1)), cache_line - 1)),
      [&] {
        each_vector([&](Value* part, Value* to) { store_past_the_cache(e, part, to, bytes); });
      },
      [&] {
        each_vector([&](Value* part, Value* to) {
          e.CreateAlignedStore(part, to, alignment(access.storage));
        });
      });
}

void emit_prefetch(Emitter& e, const Span& span, const Access& access) {
  // A tail asks only for whole runs, which may be all that a short row has.
  if (span.last != nullptr && known_stride(access) != 1 && known_stride(access) != 2) return;
  const Walk walk(e, span, access);
  const dim_t lanes = dim_t{span.vectors} * e.lanes();
  const dim_t stride =
      std::clamp<dim_t>(known_stride(access).value_or(cache_line), -cache_line, cache_line);
  const dim_t per_line =
      stride == 0 ? lanes
                  : std::max<dim_t>(cache_line / (std::abs(stride) * size_of(access.storage)), 1);
  // A request for the first level holds one of its few buffers until memory has answered, and the
  // processor brings a run of lanes there by itself.
  const unsigned locality = stride == 1 || stride == 2 ? 2 : 3;
  for (dim_t lane = 0; lane < lanes; lane += per_line) {
    e.CreateIntrinsic(llvm::Intrinsic::prefetch, {e.getPtrTy()},
                      {walk.address(lane), e.getInt32(0), e.getInt32(locality), e.getInt32(1)});
  }
}

Value* emit_gather(Emitter& e, Storage storage, Value* base, Value* indices) {
  llvm::Type* element = element_type(e, storage);
  const auto load_at = [&](Value* index) {
    return e.CreateLoad(element, e.CreateGEP(element, base, e.CreateZExt(index, e.getInt64Ty())));
  };
  if (!indices->getType()->isVectorTy()) return extended(e, storage, load_at(indices));
  llvm::Type* vector = indices->getType()->getWithNewType(element);
  if (e.target.predicates && size_of(storage) >= 4) {
    return e.CreateMaskedGather(vector, e.CreateGEP(element, base, indices), alignment(storage));
  }
  Value* result = llvm::PoisonValue::get(vector);
  for (unsigned i = 0; i < e.lanes(); ++i) {
    result = e.CreateInsertElement(result, load_at(e.CreateExtractElement(indices, i)), i);
  }
  return extended(e, storage, result);
}

Value* emit_lookup(Emitter& e, llvm::GlobalVariable* table, ir::Type type, Value* indices) {
  const auto* entries = llvm::dyn_cast<llvm::ConstantDataArray>(table->getInitializer());
  const auto room = most_table_registers * static_cast<unsigned>(e.target.register_bits / 8);
  if (e.target.x86 && indices->getType()->isVectorTy() && entries != nullptr &&
      entries->getRawDataValues().size() <= room) {
    return permute_table(e, entries->getRawDataValues(), type, indices);
  }
  return emit_gather(e, natural_storage(type), table, indices);
}

void emit_store_fence(Emitter& e) {
  if (e.target.x86) {
    e.CreateIntrinsic(llvm::Intrinsic::x86_sse_sfence, {}, {});
  } else {
    e.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
  }
}

}  // namespace ingot::orc
