#include "runtime/plan/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "ingot/error.hpp"
#include "ingot/settings.hpp"
#include "jit/support/bytes_text.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/lru_cache.hpp"
#include "runtime/device/cpu_backend.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/plan/execute.hpp"
#include "runtime/plan/explain.hpp"
#include "runtime/plan/key.hpp"

namespace ingot::plan {
namespace {

// Larger windows gain nothing, even where a file is read across its rows.
constexpr dim_t largest_share = dim_t{256} << 20;

// Building a plan costs tens of microseconds, and a loop asks for the same ones again and again.
std::shared_ptr<const Schedule> schedule_for(std::string_view key, const graph::Snapshot& snapshot,
                                             const Conditions& conditions, jit::Backend& backend) {
  static auto* const cache = new LruCache<const Schedule>(256);
  return cache->get(key, [&] {
    const std::vector<Entry> entries = snapshot.entries();
    auto schedule = std::make_shared<Schedule>(make_schedule(entries, conditions));
    if (log_level() >= 2) {
      std::ostringstream text;
      text << describe(*schedule, entries);
      log_line(2, text.str());
    }
    prepare_launches(*schedule, backend);
    return schedule;
  });
}

Fit fit_of(std::shared_ptr<const Schedule> schedule, const Conditions& conditions, dim_t room) {
  const dim_t peak = peak_bytes(*schedule) + schedule->scratch_bytes;
  if (schedule->least_share == 0 && schedule->on_demand.empty() && !conditions.interruptible)
    return {std::move(schedule), peak, room, 0};
  // A device's windows pass through the host.
  const dim_t shares = schedule->shares * (conditions.on_host ? 1 : 2);
  const dim_t host_room = cpu_backend().capacity() - cpu_backend().used();
  // One more is for reading ahead, and the other half for the pool, which keeps freed windows.
  const dim_t share = std::min(std::min(room - peak, host_room) / (2 * shares + 1), largest_share);
  const dim_t least = schedule->least_share;
  return {std::move(schedule), peak + least * shares, room, std::max(share, least)};
}

// The largest array that the schedule stores, and what to do about it.
std::pair<std::string, std::string_view> culprit(const Schedule& schedule,
                                                 const std::vector<Entry>& entries) {
  std::pair<std::string, std::string_view> found{
      "mostly for the smallest windows that it can run in", "Raise the limit"};
  dim_t largest = schedule.least_share * schedule.shares;
  for (const Stage& stage : schedule.stages) {
    for (const Step& step : stage.steps) {
      for (const Output& output : step.outputs) {
        const bool is_spare = output.buffer == schedule.spare;
        const bool is_sink = !is_spare && schedule.streamed[output.buffer] && output.kept;
        if (output.reuses || is_sink || output.bytes < largest) continue;
        largest = output.bytes;
        const Entry& entry = entries[is_spare ? step.outputs[0].buffer : output.buffer];
        found.first =
            fmt::format("of which {} for the {} array of shape {} from '{}' ({})",
                        bytes_text(largest), entry.dtype, entry.shape, *step.name, output.reason);
        found.second = entry.standing.root
                           ? "Reduce or slice it first, write it to a file with save_npy, free "
                             "other arrays, or raise the limit"
                           : "Work on slices, free other arrays, or raise the limit";
      }
    }
  }
  return found;
}

}  // namespace

std::array<dim_t, 3> salt_of(const Conditions& conditions, const jit::Backend& backend) {
  const dim_t flags = (conditions.interruptible ? 1 : 0) + (conditions.frugal ? 2 : 0);
  return {conditions.parts * 64 + static_cast<dim_t>(conditions.purpose) * 4 + flags,
          conditions.capacity, reinterpret_cast<std::intptr_t>(&backend)};
}

Fit fit_to_memory(const graph::Snapshot& snapshot, const Conditions& conditions,
                  jit::Backend& backend, dim_t limit) {
  dim_t room = std::max<dim_t>(backend.capacity() - backend.used(), 0);
  if (limit > 0) room = std::min(room, limit);
  Fit best = fit_of(schedule_for(snapshot.key(), snapshot, conditions, backend), conditions, room);
  if (best.need <= room) return best;

  // A power of two, so that a loop's plans repeat.
  const dim_t rounded = floor_power_of_two(room);
  for (const bool interruptible : {true, false}) {
    if (interruptible && !conditions.interruptible) continue;
    for (const dim_t capacity : {rounded * 2, rounded / 8, dim_t{0}}) {
      const Conditions frugal{conditions.purpose, capacity, conditions.on_host,
                              interruptible,      true,     conditions.parts};
      Key key;
      for (const dim_t word : salt_of(frugal, backend)) key.add(word);
      Fit fit =
          fit_of(schedule_for(key.bytes() + std::string(snapshot.key()), snapshot, frugal, backend),
                 conditions, room);
      if (fit.need <= room) return fit;
      if (fit.need < best.need) best = std::move(fit);
    }
  }
  return best;
}

void refuse(const Fit& fit, const graph::Snapshot& snapshot, Device device, dim_t limit) {
  const char* cause = device.is_cpu() ? "the limit (INGOT_MEMORY_LIMIT, or the machine's memory)"
                                      : "the device's memory";
  if (limit > 0 && fit.room == limit) cause = "the call's memory_limit";
  const auto [array, remedy] = culprit(*fit.schedule, snapshot.entries());
  throw ResourceError(fmt::format("{}: the evaluation needs {} of memory, {}, but {} leaves {}. {}",
                                  device, bytes_text(fit.need), array, cause, bytes_text(fit.room),
                                  remedy));
}

}  // namespace ingot::plan
