// Totals by slot. Each thread adds to totals of its own, and these are merged at the end.
#include <algorithm>
#include <limits>

#include "jit/cpu/schedules/chunks.hpp"
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/schedules/wide_sums.hpp"
#include "jit/ir/arithmetic.hpp"

namespace ingot::cpu {
namespace {

using jit::Kernel;

// What all further threads' totals may take, in words.
constexpr dim_t most_private_words = dim_t{1} << 23;
// Roughly the instructions that it takes to merge and write one exact sum.
constexpr double work_per_sum = 200;
// Sums are merged and written this many at a time.
constexpr dim_t block_slots = 256;

// The same pairs, with every real amount as an f64.
Kernel widened(const Kernel& kernel) {
  ir::Builder b;
  ir::Values feeds = b.call(kernel.body, b.params(kernel.body.params));
  for (ir::Value& feed : feeds) feed = is_real(feed.type()) ? convert(feed, ir::Type::f64) : feed;
  Kernel wide = kernel;
  wide.body = b.finish(feeds);
  return wide;
}

// One output while a launch runs.
class Totals {
 public:
  virtual ~Totals() = default;
  /// Adds the pair of feeds that starts at `feed`.
  virtual void add(Chunks::Chunk& chunk, std::size_t feed) = 0;
  virtual void finish() = 0;
};

struct Greater {
  std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const { return std::max(a, b); }
};

template <class Amount, class Combine>
class IntegerTotals final : public Totals {
 public:
  IntegerTotals(std::uint64_t* out, dim_t slots, int workers)
      : out_(out), slots_(slots), theirs_(as_size((workers - 1) * pitch())) {
    std::fill_n(out, slots, 0);
  }

  void add(Chunks::Chunk& chunk, std::size_t feed) override {
    std::uint64_t* const bins =
        chunk.worker == 0 ? out_ : &theirs_[as_size((chunk.worker - 1) * pitch())];
    const auto* const at = chunk.feed<dim_t>(feed);
    const auto* const amounts = chunk.feed<Amount>(feed + 1);
    const auto add_one = [=](dim_t i) { bins[at[i]] = Combine{}(bins[at[i]], amounts[i]); };
    if (!chunk.is_scattered(feed, slots_, sizeof *bins)) return chunk.in_any_order(add_one);
    chunk.in_any_order([=, last = chunk.count - 1](dim_t i) {
      __builtin_prefetch(bins + at[std::min(i + Chunks::slots_ahead, last)]);
      add_one(i);
    });
  }

  void finish() override {
    for (auto more = theirs_.begin(); more != theirs_.end(); more += pitch())
      std::transform(out_, out_ + slots_, more, out_, Combine{});
  }

 private:
  // Keeps workers off each other's cache lines.
  dim_t pitch() const { return slots_ + 8; }

  std::uint64_t* out_;
  dim_t slots_;
  std::vector<std::uint64_t> theirs_;
};

class RealTotals final : public Totals {
 public:
  /// With `most_bytes` for its work, `out` takes rounded sums, and without, long accumulators.
  RealTotals(void* out, dim_t slots, int workers, ir::Type type, std::optional<dim_t> most_bytes)
      : out_(out), slots_(slots), dtype_(type == ir::Type::f64 ? f64 : f32), rounds_(most_bytes) {
    sums_.reserve(as_size(workers));
    for (int worker = 0; worker < workers; ++worker)
      sums_.emplace_back(slots, most_bytes.value_or(std::numeric_limits<dim_t>::max()) / workers);
    if (!rounds_) std::fill_n(static_cast<dim_t*>(out), slots * jit::words_per_slot(type), 0);
  }

  void add(Chunks::Chunk& chunk, std::size_t feed) override {
    sums_[as_size(chunk.worker)].add(chunk, feed);
  }

  void finish() override {
    const std::span others = std::span(sums_).subspan(1);
    for (WideSums& other : others) sums_[0].adopt(other);
    const auto work = [&](Tasks& tasks) {
      while (const auto task = tasks.next()) {
        const dim_t first = *task * block_slots;
        const WideSums::Block block{first, std::min(block_slots, slots_ - first)};
        for (const WideSums& other : others) sums_[0].absorb(block, other);
        rounds_ ? sums_[0].round(block, dtype_ != f64, static_cast<double*>(out_))
                : sums_[0].add_to(block, dtype_, static_cast<dim_t*>(out_));
      }
    };
    share(ceil_div(slots_, block_slots), workers_for(static_cast<double>(slots_) * work_per_sum),
          std::cref(work));
  }

 private:
  void* out_;
  dim_t slots_;
  DType dtype_;
  bool rounds_;
  std::vector<WideSums> sums_;
};

class BinsLaunch final : public jit::Launch {
 public:
  BinsLaunch(const Kernel& kernel, const jit::Geometry& geometry)
      : kernel_(kernel),
        feeds_(memoised(kernel, jit::feed_types)),
        slots_(geometry.output_end),
        chunks_(memoised(kernel, widened), geometry) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    chunks_.routine().prepare(run.executor, chunks_.elements());
    const Cursor origin(kernel_, arguments);
    const int threads = workers();
    std::vector<std::unique_ptr<Totals>> totals;
    totals.reserve(kernel_.outputs.size());
    for (std::size_t i = 0; i < kernel_.outputs.size(); ++i)
      totals.push_back(start(i, origin[kernel_.first_output() + i], threads, arguments));
    chunks_.for_each(run, origin, threads, [&](Chunks::Chunk& chunk) {
      for (std::size_t pair = 0; 2 * pair < feeds_.size(); ++pair)
        totals[std::min(pair, totals.size() - 1)]->add(chunk, 2 * pair);
    });
    for (const auto& each : totals) each->finish();
    return chunks_.routine().executor_name(run.executor);
  }

 private:
  // As many as are cheap to clear and to merge the totals of.
  int workers() const {
    const dim_t words_per_slot =
        std::ssize(kernel_.outputs) + 3 * std::ranges::count_if(feeds_, ir::is_real);
    const dim_t affordable =
        std::min(most_private_words / words_per_slot, chunks_.elements() / 4) / slots_;
    return static_cast<int>(std::min<dim_t>(chunks_.workers(), affordable + 1));
  }

  std::unique_ptr<Totals> start(std::size_t output, Place place, int threads,
                                const jit::Arguments& arguments) const {
    const ir::Type type = feeds_[2 * output + 1];
    auto* const words = std::bit_cast<std::uint64_t*>(place);
    if (kernel_.keeps_greatest && type == ir::Type::i32)
      return std::make_unique<IntegerTotals<std::uint32_t, Greater>>(words, slots_, threads);
    if (kernel_.keeps_greatest)
      return std::make_unique<IntegerTotals<std::uint64_t, Greater>>(words, slots_, threads);
    if (!is_real(type))
      return std::make_unique<IntegerTotals<std::uint64_t, std::plus<>>>(words, slots_, threads);
    std::optional<dim_t> most_bytes;
    if (kernel_.outputs[output] == ir::Storage::f64)
      most_bytes = static_cast<dim_t>(arguments.scalars[as_size(kernel_.scalars - 1)]);
    return std::make_unique<RealTotals>(std::bit_cast<void*>(place), slots_, threads, type,
                                        most_bytes);
  }

  const Kernel& kernel_;
  const std::vector<ir::Type>& feeds_;
  dim_t slots_;
  Chunks chunks_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_bins(const Kernel& kernel, const jit::Geometry& geometry) {
  return std::make_unique<BinsLaunch>(kernel, geometry);
}

}  // namespace ingot::cpu
