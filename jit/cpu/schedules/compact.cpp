// Packs the values that a mask keeps. Either is staged only if it is not an input as it lies in
// memory. Threads first count, so that each task knows where its values go.
#include <bit>
#include <cstring>
#include <numeric>

#include "jit/cpu/schedules/chunks.hpp"
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/kernel/derived.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace ingot::cpu {
namespace {

using Chunk = Chunks::Chunk;

// How far packing has read, and written.
struct Progress {
  dim_t seen = 0;
  dim_t kept = 0;
};

#ifdef __x86_64__
// For each choice among the elements of a vector, the 32-bit words that hold the chosen ones.
template <std::size_t words>
constexpr auto chosen_words = [] {
  std::array<std::array<std::int32_t, 8>, 1U << (8 / words)> table{};
  for (std::size_t choice = 0; choice < table.size(); ++choice) {
    for (std::size_t word = 0, next = 0; word < 8; ++word) {
      if (((choice >> (word / words)) & 1U) != 0)
        table[choice][next++] = static_cast<std::int32_t>(word);
    }
  }
  return table;
}();

// A bit for each of 32 flags.
[[gnu::target("avx2")]] std::uint32_t bits_of(const std::uint8_t* flags) {
  const __m256i all = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(flags));
  return ~static_cast<std::uint32_t>(
      _mm256_movemask_epi8(_mm256_cmpeq_epi8(all, _mm256_setzero_si256())));
}

[[gnu::target("avx2")]] std::uint32_t bits_of(const std::int32_t* flags) {
  std::uint32_t bits = 0;
#pragma GCC unroll 4
  for (unsigned first = 0; first < 32; first += 8) {
    const __m256i some = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(flags + first));
    const int signs = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(some, 31)));
    bits |= static_cast<std::uint32_t>(signs) << first;
  }
  return bits;
}

template <class Flag, class Word>
[[gnu::target("avx2,popcnt"), gnu::flatten]] Progress pack_vectors(const Chunk& chunk,
                                                                   const Flag* keep,
                                                                   const Word* values, Word* to) {
  constexpr dim_t group = 32;
  constexpr unsigned lanes = 32 / sizeof(Word);
  constexpr dim_t unit = sizeof(Word);
  // An input that is as wide as the values is most likely theirs.
  const auto stream = std::ranges::find(chunk.ahead, unit, &Chunks::Stream::unit);
  const Place ahead = stream != chunk.ahead.end() ? stream->start : std::bit_cast<Place>(values);
  Progress done;
  for (const dim_t count = chunk.count; done.seen + group <= count; done.seen += group) {
    // Memory would otherwise be idle while this loop runs.
#pragma GCC unroll 4
    for (dim_t byte = 0; byte < group * unit; byte += 64) {
      __builtin_prefetch(std::bit_cast<const void*>(ahead + done.seen * unit + byte));
    }
    const std::uint32_t bits = bits_of(keep + done.seen);
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < group; lane += lanes) {
      const unsigned choice = (bits >> lane) & ((1U << lanes) - 1);
      const auto& words = chosen_words<sizeof(Word) / 4>[choice];
      const __m256i packed = _mm256_permutevar8x32_epi32(
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values + done.seen + lane)),
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words.data())));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + done.kept), packed);
      done.kept += std::popcount(choice);
    }
  }
  return done;
}
#endif

// Counts the kept values and writes them to `to`, which must have room for the whole chunk.
template <class Flag, class Word>
dim_t pack(const Chunk& chunk, const Flag* keep, const Word* values, Word* to) {
  Progress done;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) done = pack_vectors(chunk, keep, values, to);
#endif
  for (const dim_t count = chunk.count; done.seen < count; ++done.seen) {
    std::memcpy(to + done.kept, values + done.seen, sizeof(Word));
    done.kept += keep[done.seen] != 0 ? 1 : 0;
  }
  return done.kept;
}

// The compiler makes vector code of a fixed length.
template <class Flag>
dim_t count_kept(const Chunk& chunk, const Flag* keep) {
  const auto add = [](std::uint16_t total, Flag flag) {
    return static_cast<std::uint16_t>(total + (flag != 0 ? 1 : 0));
  };
  return chunk.count == Chunks::length
             ? std::accumulate(keep, keep + Chunks::length, std::uint16_t{0}, add)
             : std::accumulate(keep, keep + chunk.count, std::uint16_t{0}, add);
}

// What the kernel's flags test for being other than zero, if that is all they do.
ir::Id tested_value(const ir::Program& body) {
  const auto is_constant = [&](ir::Id id, std::uint64_t value) {
    return body.code[id].op == ir::Op::constant && body.code[id].imm == value;
  };
  const ir::Instr& flag = body.code[body.results[0]];
  if (flag.op != ir::Op::select || !is_constant(flag.in[1], 1) || !is_constant(flag.in[2], 0))
    return body.results[0];
  const ir::Instr& test = body.code[flag.in[0]];
  return test.op == ir::Op::ne && is_constant(test.in[1], 0) ? test.in[0] : body.results[0];
}

// The input that a value is, if that has elements of so many bytes and the chunks read it in order.
std::optional<std::size_t> plain_input(const jit::Kernel& kernel, const Chunks& chunks,
                                       ir::Id value, dim_t bytes) {
  const ir::Instr& instr = kernel.body.code[value];
  if (instr.op != ir::Op::param || !chunks.reads_in_order(instr.imm)) return std::nullopt;
  const std::optional<ir::Storage> storage = kernel.inputs[instr.imm];
  return storage && size_of(*storage) == bytes ? std::optional(instr.imm) : std::nullopt;
}

class CompactLaunch final : public jit::Launch {
 public:
  CompactLaunch(const jit::Kernel& kernel, const jit::Geometry& geometry)
      : kernel_(kernel),
        length_(geometry.output_end),
        both_(kernel, geometry),
        mask_(memoised(kernel, jit::counting), geometry),
        flags_(plain_input(kernel, both_, tested_value(kernel.body), 1)),
        values_(plain_input(kernel, both_, kernel.body.results[1],
                            std::max<dim_t>(size_of(kernel.outputs[0]), 4))) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    const Chunks& chunks = values_ ? mask_ : both_;
    chunks.routine().prepare(run.executor, chunks.elements());
    const Cursor origin(kernel_, arguments);
    by_size(kernel_.outputs[0], [&]<class Stored, class Fed>(Stored, Fed) {
      compact<Fed>(chunks, run, origin, std::bit_cast<Stored*>(origin[kernel_.first_output()]));
    });
    return chunks.routine().executor_name(run.executor);
  }

 private:
  // What is left of the output for one task to write. Tasks keep off each other's cache lines.
  struct alignas(64) Share {
    dim_t next = 0;
    dim_t end = 0;
  };

  template <class Use>
  dim_t with_flags(const Chunk& chunk, const Cursor& origin, Use use) const {
    return flags_ ? use(std::bit_cast<const std::uint8_t*>(origin[*flags_]) + chunk.first_position)
                  : use(chunk.feed<std::int32_t>(0));
  }

  std::vector<Share> shares_of_tasks(const RunArguments& run, const Cursor& origin,
                                     int workers) const {
    mask_.routine().prepare(run.executor, mask_.elements());
    std::vector<Share> shares(as_size(mask_.tasks()));
    const auto count = [&](const Chunk& chunk) {
      shares[as_size(chunk.task)].end +=
          with_flags(chunk, origin, [&](const auto* keep) { return count_kept(chunk, keep); });
    };
    mask_.for_each(run, origin, workers, count, !flags_);
    dim_t first = 0;
    for (Share& share : shares) {
      share = {first, std::min(first + share.end, length_)};
      first = share.end;
    }
    shares.back().end = length_;
    return shares;
  }

  template <class Fed, class Stored>
  void write(const Chunk& chunk, const Cursor& origin, Stored* out, Share& share) const {
    const Fed* const values =
        values_ ? std::bit_cast<const Fed*>(origin[*values_]) + chunk.first_position
                : chunk.feed<Fed>(1);
    const auto pack_to = [&](Fed* to) {
      return with_flags(chunk, origin,
                        [&](const auto* keep) { return pack(chunk, keep, values, to); });
    };
    if constexpr (std::is_same_v<Stored, Fed>) {
      if (share.end - share.next >= chunk.count) {
        share.next += pack_to(out + share.next);
        return;
      }
    }
    std::array<Fed, Chunks::length> packed;
    const dim_t count = std::min(pack_to(packed.data()), share.end - share.next);
    std::transform(packed.begin(), packed.begin() + count, out + share.next,
                   [](Fed value) { return static_cast<Stored>(value); });
    share.next += count;
  }

  // Borrowed memory may have changed since the values were counted, either way.
  template <class Fed, class Stored>
  void compact(const Chunks& chunks, const RunArguments& run, const Cursor& origin,
               Stored* out) const {
    const int workers = both_.workers();
    std::vector<Share> shares =
        workers > 1 ? shares_of_tasks(run, origin, workers) : std::vector{Share{0, length_}};
    const auto write_chunk = [&](const Chunk& chunk) {
      write<Fed>(chunk, origin, out, shares[workers > 1 ? as_size(chunk.task) : 0]);
    };
    chunks.for_each(run, origin, workers, write_chunk, !flags_ || !values_);
    for (const Share& share : shares) std::fill(out + share.next, out + share.end, Stored{});
  }

  const jit::Kernel& kernel_;
  dim_t length_;
  Chunks both_;
  Chunks mask_;
  // The inputs that need no staging.
  std::optional<std::size_t> flags_;
  std::optional<std::size_t> values_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_compact(const KernelPtr& kernel,
                                              const jit::Geometry& geometry) {
  return std::make_unique<CompactLaunch>(*kernel, geometry);
}

}  // namespace ingot::cpu
