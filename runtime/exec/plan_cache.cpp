#include "runtime/exec/plan_cache.hpp"

#include <algorithm>
#include <sstream>

#include "ingot/settings.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/lru_cache.hpp"
#include "jit/support/small_buffer.hpp"
#include "runtime/device/launches.hpp"
#include "runtime/exec/history.hpp"
#include "runtime/exec/tiled_stage.hpp"
#include "runtime/plan/explain.hpp"
#include "runtime/plan/form.hpp"

namespace ingot::exec {
namespace {

// A structure needs another form where sizes pass a threshold, or two slices happen to coincide.
constexpr std::size_t most_forms_alike = 8;

std::array<dim_t, 6> words_of(const plan::Options& options) {
  const dim_t flags = (options.on_host ? 1 : 0) + (options.interruptible ? 2 : 0) +
                      (options.low_memory ? 4 : 0) + (options.computes_parts ? 8 : 0) +
                      (options.tiles_time ? 16 : 0) + (options.joins_rows ? 32 : 0) +
                      (options.tiles_rows ? 64 : 0);
  return {static_cast<dim_t>(options.goal) * 128 + flags,
          options.capacity,
          options.parts,
          options.room,
          options.second_cache,
          options.third_cache};
}

std::string_view bytes_of(std::span<const dim_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

void log_plan(const plan::Executable& executable, const graph::Function& function) {
  std::ostringstream text;
  text << describe(executable, function);
  log_line(2, text.str());
}

void log_planning(std::string_view what, const graph::Function& function, Clock::time_point start) {
  if (log_level() < 2) return;
  const std::chrono::duration<double, std::milli> taken = Clock::now() - start;
  log_line(2, fmt::format("{} {} values in {:.3f} ms", what, function.size(), taken.count()));
}

plan::Executable planned(const graph::Function& function, const plan::Options& options) {
  const Clock::time_point start = log_level() >= 2 ? Clock::now() : Clock::time_point();
  // The newest first.
  using Forms = std::vector<std::shared_ptr<const plan::Form>>;
  static auto* const cache = new LruCache<const Forms>(256);
  const std::string key = plan::structure_of(function).append(bytes_of(words_of(options)));
  const std::shared_ptr<const Forms> known = cache->get(key);
  const std::span alike =
      known != nullptr ? std::span(*known) : std::span<const Forms::value_type>();
  for (const auto& form : alike) {
    if (auto executable = plan::bind(*form, function, options)) {
      executable->form = form;
      log_planning("bound", function, start);
      return std::move(*executable);
    }
  }
  auto [form, executable] = plan::make_plan(function, options);
  record_plan();
  log_planning("planned", function, start);
  if (log_level() >= 2) log_plan(executable, function);
  executable.form = std::make_shared<const plan::Form>(std::move(form));
  Forms forms{executable.form};
  std::ranges::copy(alike.first(std::min(alike.size(), most_forms_alike - 1)),
                    std::back_inserter(forms));
  cache->put(key, std::make_shared<const Forms>(std::move(forms)));
  return std::move(executable);
}

}  // namespace

void prepare_launches(plan::Executable& executable, jit::Backend& backend) {
  const auto prepare = [&](plan::Dispatch& dispatch) {
    if (dispatch.launch != nullptr) return;
    dispatch.launch = launch_for(backend, dispatch.kernel, dispatch.geometry);
    executable.scratch_bytes = std::max(executable.scratch_bytes, dispatch.launch->scratch_bytes());
  };
  // A tile's budget covers its scratch, unless the tile is one line and so cannot be halved.
  const auto count_line = [&](const plan::Step& step) {
    if (!step.primitive->writes_lines() || step.primitive->merge == primitives::Merge::best) return;
    jit::Geometry line = step.dispatches[0].geometry;
    line.kept.clear();
    const auto launch = launch_for(backend, step.dispatches[0].kernel, line);
    executable.scratch_bytes = std::max(executable.scratch_bytes, launch->scratch_bytes());
  };
  std::ranges::for_each(executable.on_demand, count_line);
  for (plan::Stage& stage : executable.stages) {
    if (stage.joined) {
      prepare(*stage.joined);
    } else if (stage.has_row_tiles()) {
      if (stage.steps[0].dispatches[0].launch == nullptr) prepare_row_tiles(stage, backend);
    } else if (!stage.steps[0].streams) {
      std::ranges::for_each(stage.steps[0].dispatches, prepare);
    } else {
      count_line(stage.steps[0]);
    }
  }
}

std::shared_ptr<const plan::Executable> executable_for(graph::Encoding function,
                                                       const plan::Options& options,
                                                       jit::Backend& backend) {
  static auto* const cache = new LruCache<const plan::Executable>(256);
  const auto head = words_of(options);
  SmallBuffer<dim_t, 256> key(1 + head.size() + function.size());
  key[0] = reinterpret_cast<std::intptr_t>(&backend);
  std::ranges::copy(function, std::ranges::copy(head, key.data() + 1).out);
  return cache->get(bytes_of(key.span()), [&] {
    const graph::Function decoded(function);
    // Ranks must reach the same plan, whatever each has planned before.
    auto executable = std::make_shared<plan::Executable>(
        options.parts > 0 ? plan::make_plan(decoded, options).second : planned(decoded, options));
    prepare_launches(*executable, backend);
    return executable;
  });
}

}  // namespace ingot::exec
