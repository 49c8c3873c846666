// Scatter, bins and compact, whose write positions depend on data. The body is staged a chunk at a
// time with vector code, and plain loops, which no executor could improve on, do the writing.
#include <numeric>

#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/scratch.hpp"
#include "jit/cpu/stager.hpp"
#include "jit/cpu/threads.hpp"

namespace ingot::cpu {
namespace {

constexpr dim_t chunk = 1024;
constexpr dim_t least_task = 16 * chunk;
constexpr dim_t most_tasks = 4096;
constexpr dim_t most_private_bins = dim_t{1} << 23;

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
      : kernel_(std::move(kernel)),
        elements_(volume(geometry.kept)),
        length_(geometry.output_end),
        task_length_(std::max(least_task, round_up(ceil_div(elements_, most_tasks), chunk))),
        stager_(*kernel_, unit_axis(*kernel_), geometry.kept, 0, 1, chunk) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    stager_.routine().prepare(run.executor, elements_);
    const Cursor origin(*kernel_, arguments);
    void* const out = std::bit_cast<void*>(origin[kernel_->first_output()]);
    if constexpr (pattern == jit::Pattern::bins) {
      add_to_bins(run, origin, static_cast<std::uint64_t*>(out));
    } else {
      by_size(kernel_->outputs[0], [&]<class Stored, class Fed>(Stored, Fed) {
        if constexpr (pattern == jit::Pattern::scatter) {
          scatter<Fed>(run, origin, static_cast<Stored*>(out));
        } else {
          static_assert(pattern == jit::Pattern::compact);
          compact<Fed>(run, origin, static_cast<Stored*>(out));
        }
      });
    }
    return stager_.routine().executor_name(run.executor);
  }

 private:
  template <class T>
  const T* feed(const Scratch& scratch, std::size_t i) const {
    return reinterpret_cast<const T*>(stager_.feed(scratch.data(), i));
  }

  dim_t tasks() const { return ceil_div(elements_, task_length_); }
  int workers() const {
    return workers_for(static_cast<double>(elements_) * (work_per_element(*kernel_) + 16));
  }

  // Calls `use(worker, task, scratch, count)` for each staged chunk; a task's chunks come in order.
  template <class Use>
  void for_each_chunk(const RunArguments& run, const Cursor& origin, int workers, Use use) const {
    const auto work = [&](Tasks& tasks) {
      const Scratch scratch(stager_.scratch_bytes());
      while (const auto task = tasks.next()) {
        const dim_t end = std::min(elements_, (*task + 1) * task_length_);
        for (dim_t first = *task * task_length_; first < end; first += chunk) {
          const dim_t count = std::min(chunk, end - first);
          stager_.stage(run, origin, 1, first, count, scratch.data());
          use(tasks.worker(), as_size(*task), scratch, count);
        }
      }
    };
    share(tasks(), workers, std::cref(work));
  }

  // One thread, so that the last duplicate wins.
  template <class Fed, class Stored>
  void scatter(const RunArguments& run, const Cursor& origin, Stored* out) const {
    for_each_chunk(run, origin, 1, [&](int, std::size_t, const Scratch& scratch, dim_t count) {
      const auto* at = feed<dim_t>(scratch, 0);
      const auto* values = feed<Fed>(scratch, 1);
      for (dim_t i = 0; i < count; ++i) out[at[i]] = static_cast<Stored>(values[i]);
    });
  }

  // Each further worker fills bins of its own, as far as clearing and adding those is cheap.
  void add_to_bins(const RunArguments& run, const Cursor& origin, std::uint64_t* out) const {
    const dim_t affordable = std::min(most_private_bins, elements_ / 4) / length_;
    const auto helpers = static_cast<int>(std::min<dim_t>(workers() - 1, affordable));
    const dim_t pitch = length_ + 8;  // keeps workers off each other's cache lines
    std::vector<std::uint64_t> theirs(as_size(helpers * pitch));
    std::fill_n(out, length_, 0);
    const auto add = [&](int worker, std::size_t, const Scratch& scratch, dim_t count) {
      std::uint64_t* bins = worker == 0 ? out : theirs.data() + (worker - 1) * pitch;
      for (std::size_t pair = 0; pair < stager_.feeds().size(); pair += 2) {
        const auto* at = feed<dim_t>(scratch, pair);
        const auto* amounts = feed<std::uint64_t>(scratch, pair + 1);
        for (dim_t i = 0; i < count; ++i) bins[at[i]] += amounts[i];
      }
    };
    for_each_chunk(run, origin, helpers + 1, add);
    for (int helper = 0; helper < helpers; ++helper) {
      std::transform(out, out + length_, theirs.data() + helper * pitch, out, std::plus{});
    }
  }

  template <class Fed, class Stored>
  void compact(const RunArguments& run, const Cursor& origin, Stored* out) const {
    std::vector<dim_t> next(as_size(tasks()));
    for_each_chunk(run, origin, workers(),
                   [&](int, std::size_t task, const Scratch& scratch, dim_t count) {
                     const auto* keep = feed<std::int32_t>(scratch, 0);
                     next[task] += std::reduce(keep, keep + count);
                   });
    // Borrowed memory may have changed since the elements were counted, either way.
    const dim_t found = std::min(std::reduce(next.begin(), next.end()), length_);
    std::fill(out + found, out + length_, Stored{});
    std::exclusive_scan(next.begin(), next.end(), next.begin(), dim_t{0});
    for_each_chunk(run, origin, workers(),
                   [&](int, std::size_t task, const Scratch& scratch, dim_t count) {
                     const auto* keep = feed<std::int32_t>(scratch, 0);
                     const auto* values = feed<Fed>(scratch, 1);
                     std::array<Stored, chunk> packed;
                     dim_t kept = 0;
                     for (dim_t i = 0; i < count; ++i) {
                       packed[as_size(kept)] = static_cast<Stored>(values[i]);
                       kept += keep[i];
                     }
                     kept = std::min(kept, length_ - next[task]);
                     if (kept <= 0) return;
                     std::copy_n(packed.begin(), kept, out + next[task]);
                     next[task] += kept;
                   });
  }

  KernelPtr kernel_;
  dim_t elements_;
  dim_t length_;
  dim_t task_length_;
  Stager stager_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_scatter(const KernelPtr& kernel,
                                              const jit::Geometry& geometry) {
  return std::make_unique<IndexedLaunch<jit::Pattern::scatter>>(kernel, geometry);
}

std::unique_ptr<jit::Launch> schedule_bins(const KernelPtr& kernel, const jit::Geometry& geometry) {
  return std::make_unique<IndexedLaunch<jit::Pattern::bins>>(kernel, geometry);
}

std::unique_ptr<jit::Launch> schedule_compact(const KernelPtr& kernel,
                                              const jit::Geometry& geometry) {
  return std::make_unique<IndexedLaunch<jit::Pattern::compact>>(kernel, geometry);
}

}  // namespace ingot::cpu
