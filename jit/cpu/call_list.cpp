#include "jit/cpu/call_list.hpp"

#include <algorithm>
#include <chrono>

#include "jit/cpu/threads.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

// About a microsecond, which is several times what handing a part over costs.
constexpr double least_part_work = 40'000;
// Parts of one row start where a whole trip of vectors does.
constexpr dim_t lanes_per_trip = 64;

}  // namespace

void CallList::add(const SingleCall& call, std::span<const dim_t> offsets, double work,
                   const std::function<void(const Part&)>& bind) {
  const bool by_rows = call.rows > 1;
  const dim_t length = by_rows ? call.rows : call.lanes;
  const double wanted =
      std::min<double>(std::min(threads(), Relay::most_threads), work / least_part_work);
  const dim_t each = round_up(ceil_div(length, std::max<dim_t>(static_cast<dim_t>(wanted), 1)),
                              by_rows ? 1 : lanes_per_trip);
  const Sweep& sweep = *call.sweep;
  std::pmr::polymorphic_allocator<> allocator(&arena_);
  const std::size_t count = as_size(ceil_div(length, each));
  Call* const parts = allocator.allocate_object<Call>(count);
  for (std::size_t part = 0; part < count; ++part) {
    const dim_t first = static_cast<dim_t>(part) * each, own = std::min(each, length - first);
    auto* const words = allocator.allocate_object<std::uint64_t>(
        sweep.scalars + Invocation::words_per_port * sweep.ports);
    auto* const buffers = allocator.allocate_object<void*>(sweep.tables + sweep.ports);
    std::fill_n(buffers, sweep.tables + sweep.ports, nullptr);
    std::vector<dim_t> origins;
    std::uint64_t* next = words + sweep.scalars;
    for (const auto& [strides, origin] : call.ports) {
      const std::size_t port = origins.size();
      origins.push_back((port < offsets.size() ? offsets[port] : origin) +
                        first * (by_rows ? strides.row : strides.lane));
      next = Invocation::put_port(next, origins.back(), strides);
    }
    bind({words, buffers, buffers + sweep.tables, origins});
    std::construct_at(parts + part, words, buffers, by_rows ? own : 1, by_rows ? call.lanes : own);
  }
  entries_.push_back({sweep.routine.get(), call.lane_steps, {parts, count}});
  most_parts_ = std::max(most_parts_, static_cast<int>(count));
  if (count > 1) shared_work_ += work;
}

void CallList::prepare(Executor choice) const {
  for (const Entry& entry : entries_) entry.routine->prepare(choice, entry.lane_steps);
}

void CallList::run(Executor choice, Relay* relay) {
  finished_ = 0;
  for (const auto& [routine, lane_steps, parts] : entries_) {
    routine->prepare(choice, lane_steps);
    if (relay != nullptr && parts.size() > 1) {
      relay->share(static_cast<dim_t>(finished_), static_cast<int>(parts.size()));
    } else {
      for (const Call& part : parts) routine->run(choice, part);
    }
    ++finished_;
  }
}

// Cores that share a cache halve the time, and distant or busy ones double it. Which this thread
// has changes as the system moves it, so the faster way is taken and the other is tried now and
// then.
void CallList::run_the_faster_way(Executor choice) {
  constexpr dim_t runs_between_trials = 32;
  // One slow run may only have been interrupted.
  constexpr double most_rise = 1.25;
  const int workers = std::min(workers_for(shared_work_), most_parts_);
  if (workers == 1) return run(choice, nullptr);
  const bool is_trial = ++runs_ % runs_between_trials == 0;
  const bool relays = (seconds_relayed_ < seconds_alone_) != is_trial;
  const auto start = std::chrono::steady_clock::now();
  relays ? run_relayed(choice, workers) : run(choice, nullptr);
  const double taken =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  double& known = relays ? seconds_relayed_ : seconds_alone_;
  known = known == 0 ? taken : std::min(taken, known * most_rise);
}

void CallList::run_relayed(Executor choice, int workers) {
  finished_ = 0;
  const auto run_part = [entries = entries_.data(), choice](dim_t job, int part) {
    entries[job].routine->run(choice, entries[job].parts[as_size(part)]);
  };
  Relay::run(workers, run_part, [&](Relay& relay) { run(choice, &relay); });
}

}  // namespace ingot::cpu
