#include "jit/cpu/sorting/shared_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "jit/cpu/sorting/routines.hpp"
#include "jit/cpu/threads.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu::sorting {
namespace {

// A part that one thread sorts takes some milliseconds at most, and there are enough to end
// together.
constexpr dim_t longest_part = dim_t{1} << 20;
constexpr dim_t parts_per_worker = 8;

template <class Key>
struct Part {
  std::span<Key> keys;
  Bounds<Key> range;
};

// Below the greatest of the range, so that each side's range is smaller.
template <class Key>
Key pivot_for(const Part<Key>& part) {
  std::array<Key, 255> samples;
  const std::size_t step = (part.keys.size() / samples.size() - 1) | 1;
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = part.keys[i * step];
  routines<Key>().sort(samples.data(), std::ssize(samples), 1);
  return std::min<Key>(samples[samples.size() / 2], part.range.greatest - 1);
}

// Each worker partitions a slice. Then the keys that lie on the wrong side trade places.
template <class Key>
dim_t partition_shared(std::span<Key> keys, Key pivot, const Workers& workers) {
  const auto start = [&](dim_t slice) { return std::ssize(keys) * slice / workers.count; };
  std::vector<dim_t> lows(as_size(workers.count));
  workers.each(workers.count, [&](dim_t i) {
    lows[as_size(i)] =
        routines<Key>().partition(&keys[as_size(start(i))], start(i + 1) - start(i), pivot);
  });
  const dim_t border = std::reduce(lows.begin(), lows.end());
  std::vector<std::span<Key>> early, late;
  for (dim_t i = 0; i < workers.count; ++i) {
    const dim_t middle = start(i) + lows[as_size(i)];
    const auto add = [&](auto& runs, dim_t first, dim_t end) {
      if (first < end) runs.push_back(keys.subspan(as_size(first), as_size(end - first)));
    };
    add(early, middle, std::min(start(i + 1), border));
    add(late, std::max(start(i), border), middle);
  }
  std::vector<std::pair<std::span<Key>, Key*>> trades;
  while (!early.empty()) {
    const std::size_t count =
        std::min({early.back().size(), late.back().size(), as_size(run_length)});
    trades.emplace_back(early.back().first(count), late.back().data());
    for (auto* runs : {&early, &late}) {
      runs->back() = runs->back().subspan(count);
      if (runs->back().empty()) runs->pop_back();
    }
  }
  workers.each(std::ssize(trades), [&](dim_t i) {
    const auto [these, those] = trades[as_size(i)];
    std::swap_ranges(these.begin(), these.end(), those);
  });
  return border;
}

// Splits each part in two: together those that would keep the others waiting.
template <class Key>
std::vector<Part<Key>> halves_of(const std::vector<Part<Key>>& parts, const Workers& workers) {
  std::vector<Part<Key>> halves(2 * parts.size());
  const auto split = [&](std::size_t i, const Workers& sharing) {
    const auto& [keys, range] = parts[i];
    const Key pivot = pivot_for(parts[i]);
    const std::size_t low = as_size(partition_shared(keys, pivot, sharing));
    halves[2 * i] = {keys.first(low), {range.least, pivot}};
    halves[2 * i + 1] = {keys.subspan(low), {pivot + 1, range.greatest}};
  };
  std::size_t total = 0;
  for (const Part<Key>& part : parts) total += part.keys.size();
  const auto is_large = [&](std::size_t i) {
    return parts[i].keys.size() > total / as_size(workers.count) / 4 * 5;
  };
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (is_large(i)) split(i, workers);
  }
  workers.each(std::ssize(parts), [&](dim_t i) {
    if (!is_large(as_size(i))) split(as_size(i), {});
  });
  return halves;
}

}  // namespace

void Workers::each(dim_t tasks, const std::function<void(dim_t)>& run) const {
  const auto work = [&](Tasks& left) {
    while (const auto task = left.next()) {
      if (watcher != nullptr) watcher->poll();
      run(*task);
    }
  };
  share(tasks, count, std::cref(work));
}

void Workers::each_run(dim_t total, const std::function<void(dim_t, dim_t)>& run) const {
  each(ceil_div(total, run_length), [&](dim_t task) {
    run(task * run_length, std::min(run_length, total - task * run_length));
  });
}

template <class Key>
void sort_shared(std::span<Key> keys, const Workers& workers,
                 const std::function<void(std::span<Key>)>& finish) {
  using Limits = std::numeric_limits<Key>;
  const std::size_t longest = as_size(
      std::clamp(std::ssize(keys) / (workers.count > 1 ? workers.count * parts_per_worker : 1),
                 dim_t{4096}, longest_part));
  std::vector<Part<Key>> open{{keys, {Limits::min(), Limits::max()}}}, ready;
  const auto is_constant = [](const Part<Key>& part) {
    return part.range.least == part.range.greatest;
  };
  // What bad pivots leave too long goes to one thread, whose sort has a bound on its time.
  for (auto rounds = 2 * std::bit_width(keys.size() / longest);; --rounds) {
    std::erase_if(open, [&](const Part<Key>& part) {
      const bool is_ready = rounds == 0 || part.keys.size() <= longest || is_constant(part);
      if (is_ready && !part.keys.empty()) ready.push_back(part);
      return is_ready;
    });
    if (open.empty()) break;
    open = halves_of(open, workers);
  }
  workers.each(std::ssize(ready), [&](dim_t i) {
    const Part<Key>& part = ready[as_size(i)];
    if (!is_constant(part)) routines<Key>().sort(part.keys.data(), std::ssize(part.keys), 1);
    if (finish) finish(part.keys);
  });
}

template void sort_shared(std::span<std::int32_t>, const Workers&,
                          const std::function<void(std::span<std::int32_t>)>&);
template void sort_shared(std::span<std::int64_t>, const Workers&,
                          const std::function<void(std::span<std::int64_t>)>&);

}  // namespace ingot::cpu::sorting
