// Scatter and compact.
#include <numeric>

#include "jit/cpu/schedules/chunks.hpp"
#include "jit/cpu/schedules/schedules.hpp"

namespace ingot::cpu {
namespace {

using Chunk = Chunks::Chunk;

// Calls `use` with a stored element's type, and that of the feed it is cut from.
template <class Use>
void by_size(ir::Storage storage, Use use) {
  switch (size_of(storage)) {
    case 1: return use(std::uint8_t{}, std::uint32_t{});
    case 2: return use(std::uint16_t{}, std::uint32_t{});
    case 4: return use(std::uint32_t{}, std::uint32_t{});
    default: return use(std::uint64_t{}, std::uint64_t{});
  }
}

template <jit::Pattern pattern>
class IndexedLaunch final : public jit::Launch {
 public:
  IndexedLaunch(KernelPtr kernel, const jit::Geometry& geometry)
      : kernel_(std::move(kernel)), length_(geometry.output_end), chunks_(*kernel_, geometry) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    chunks_.routine().prepare(run.executor, chunks_.elements());
    const Cursor origin(*kernel_, arguments);
    void* const out = std::bit_cast<void*>(origin[kernel_->first_output()]);
    by_size(kernel_->outputs[0], [&]<class Stored, class Fed>(Stored, Fed) {
      if constexpr (pattern == jit::Pattern::scatter) {
        scatter<Fed>(run, origin, static_cast<Stored*>(out));
      } else {
        static_assert(pattern == jit::Pattern::compact);
        compact<Fed>(run, origin, static_cast<Stored*>(out));
      }
    });
    return chunks_.routine().executor_name(run.executor);
  }

 private:
  // One thread, so that the last duplicate wins.
  template <class Fed, class Stored>
  void scatter(const RunArguments& run, const Cursor& origin, Stored* out) const {
    chunks_.for_each(run, origin, 1, [out](const Chunk& chunk) {
      const auto* at = chunk.feed<dim_t>(0);
      const auto* values = chunk.feed<Fed>(1);
      const dim_t count = chunk.count;
      for (dim_t i = 0; i < count; ++i) out[at[i]] = static_cast<Stored>(values[i]);
    });
  }

  template <class Fed, class Stored>
  void compact(const RunArguments& run, const Cursor& origin, Stored* out) const {
    std::vector<dim_t> next(as_size(chunks_.tasks()));
    chunks_.for_each(run, origin, chunks_.workers(), [&](const Chunk& chunk) {
      const auto* keep = chunk.feed<std::int32_t>(0);
      next[as_size(chunk.task)] += std::reduce(keep, keep + chunk.count);
    });
    // Borrowed memory may have changed since the elements were counted, either way.
    const dim_t found = std::min(std::reduce(next.begin(), next.end()), length_);
    std::fill(out + found, out + length_, Stored{});
    std::exclusive_scan(next.begin(), next.end(), next.begin(), dim_t{0});
    chunks_.for_each(run, origin, chunks_.workers(), [&](const Chunk& chunk) {
      const auto* keep = chunk.feed<std::int32_t>(0);
      const auto* values = chunk.feed<Fed>(1);
      const dim_t count = chunk.count;
      std::array<Stored, Chunks::length> packed;
      dim_t kept = 0;
      for (dim_t i = 0; i < count; ++i) {
        packed[as_size(kept)] = static_cast<Stored>(values[i]);
        kept += keep[i];
      }
      dim_t& place = next[as_size(chunk.task)];
      kept = std::min(kept, length_ - place);
      if (kept <= 0) return;
      std::copy_n(packed.begin(), kept, out + place);
      place += kept;
    });
  }

  KernelPtr kernel_;
  dim_t length_;
  Chunks chunks_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_scatter(const KernelPtr& kernel,
                                              const jit::Geometry& geometry) {
  return std::make_unique<IndexedLaunch<jit::Pattern::scatter>>(kernel, geometry);
}

std::unique_ptr<jit::Launch> schedule_compact(const KernelPtr& kernel,
                                              const jit::Geometry& geometry) {
  return std::make_unique<IndexedLaunch<jit::Pattern::compact>>(kernel, geometry);
}

}  // namespace ingot::cpu
