// Packs the values that a mask keeps. Each chunk is packed where it was staged. Threads first
// count, so that each task knows where its values go.
#include <bit>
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

// A store reaches no further than the vector that was just loaded.
template <class Word>
[[gnu::target("avx2,popcnt")]] void pack_eight(const std::int32_t* keep, Word* values,
                                               Progress& done) {
  constexpr unsigned lanes = 32 / sizeof(Word);
  const __m256i flags = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(keep + done.seen));
  const auto all =
      static_cast<unsigned>(_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(flags, 31))));
#pragma GCC unroll 2
  for (unsigned lane = 0; lane < 8; lane += lanes) {
    const unsigned choice = (all >> lane) & ((1U << lanes) - 1);
    const auto& words = chosen_words<sizeof(Word) / 4>[choice];
    const __m256i packed = _mm256_permutevar8x32_epi32(
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values + done.seen + lane)),
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words.data())));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(values + done.kept), packed);
    done.kept += std::popcount(choice);
  }
  done.seen += 8;
}

template <class Word>
[[gnu::target("avx2,popcnt"), gnu::flatten]] Progress pack_vectors(const Chunk& chunk,
                                                                   Word* values) {
  constexpr dim_t group = 32;
  const auto* const keep = chunk.feed<std::int32_t>(0);
  const std::span<const Chunks::Stream> streams = chunk.ahead;
  Progress done;
  for (const dim_t count = chunk.count; done.seen + group <= count;) {
    // Memory would otherwise be idle while this loop runs.
    for (const auto [start, unit] : streams) {
      for (dim_t byte = 0; byte < group * unit; byte += 64)
        __builtin_prefetch(std::bit_cast<const void*>(start + done.seen * unit + byte));
    }
#pragma GCC unroll 4
    for (dim_t i = 0; i < group / 8; ++i) pack_eight(keep, values, done);
  }
  return done;
}
#endif

// Moves the kept values to the front of their feed.
template <class Word>
std::span<const Word> packed(const Chunk& chunk) {
  const auto* const keep = chunk.feed<std::int32_t>(0);
  auto* const values = reinterpret_cast<Word*>(chunk.stager.feed(chunk.scratch, 1));
  Progress done;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) done = pack_vectors(chunk, values);
#endif
  for (const dim_t count = chunk.count; done.seen < count; ++done.seen) {
    values[done.kept] = values[done.seen];
    done.kept += keep[done.seen];
  }
  return {values, as_size(done.kept)};
}

// The compiler makes vector code of a fixed length.
dim_t count_kept(const Chunk& chunk) {
  const auto* const keep = chunk.feed<std::int32_t>(0);
  return chunk.count == Chunks::length ? std::accumulate(keep, keep + Chunks::length, 0)
                                       : std::accumulate(keep, keep + chunk.count, 0);
}

class CompactLaunch final : public jit::Launch {
 public:
  CompactLaunch(const jit::Kernel& kernel, const jit::Geometry& geometry)
      : kernel_(kernel),
        length_(geometry.output_end),
        both_(kernel, geometry),
        mask_(memoised(kernel, jit::counting), geometry) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    both_.routine().prepare(run.executor, both_.elements());
    const Cursor origin(kernel_, arguments);
    by_size(kernel_.outputs[0], [&]<class Stored, class Fed>(Stored, Fed) {
      compact<Fed>(run, origin, std::bit_cast<Stored*>(origin[kernel_.first_output()]));
    });
    return both_.routine().executor_name(run.executor);
  }

 private:
  // What is left of the output for one task to write. Tasks keep off each other's cache lines.
  struct alignas(64) Share {
    dim_t next = 0;
    dim_t end = 0;
  };

  std::vector<Share> shares_of_tasks(const RunArguments& run, const Cursor& origin,
                                     int workers) const {
    mask_.routine().prepare(run.executor, mask_.elements());
    std::vector<Share> shares(as_size(mask_.tasks()));
    mask_.for_each(run, origin, workers, [&](const Chunk& chunk) {
      shares[as_size(chunk.task)].end += count_kept(chunk);
    });
    dim_t first = 0;
    for (Share& share : shares) {
      share = {first, std::min(first + share.end, length_)};
      first = share.end;
    }
    shares.back().end = length_;
    return shares;
  }

  // Borrowed memory may have changed since the values were counted, either way.
  template <class Fed, class Stored>
  void compact(const RunArguments& run, const Cursor& origin, Stored* out) const {
    const int workers = both_.workers();
    std::vector<Share> shares =
        workers > 1 ? shares_of_tasks(run, origin, workers) : std::vector{Share{0, length_}};
    both_.for_each(run, origin, workers, [&](const Chunk& chunk) {
      Share& share = shares[workers > 1 ? as_size(chunk.task) : 0];
      const std::span<const Fed> values = packed<Fed>(chunk);
      const dim_t count = std::min(std::ssize(values), share.end - share.next);
      if constexpr (std::is_same_v<Stored, Fed>) {
        std::copy_n(values.begin(), count, out + share.next);
      } else {
        std::transform(values.begin(), values.begin() + count, out + share.next,
                       [](Fed value) { return static_cast<Stored>(value); });
      }
      share.next += count;
    });
    for (const Share& share : shares) std::fill(out + share.next, out + share.end, Stored{});
  }

  const jit::Kernel& kernel_;
  dim_t length_;
  Chunks both_;
  Chunks mask_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_compact(const KernelPtr& kernel,
                                              const jit::Geometry& geometry) {
  return std::make_unique<CompactLaunch>(*kernel, geometry);
}

}  // namespace ingot::cpu
