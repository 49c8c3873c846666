#include "jit/cpu/schedules/retry.hpp"

#include <algorithm>
#include <utility>

namespace ingot::cpu {
namespace {

// Ports: the summaries, which take the result, and the retry's conclusions.
Sweep build_repair(const ir::Program& repair) {
  SweepBuilder b;
  const int summaries = b.add(repair.params, 1);
  b.write_all(summaries, b.call(repair, b.read_all(summaries, repair.params.size())));
  return b.build("repair");
}

}  // namespace

struct Retrier::Routines {
  BlockSummariser summariser;
  Sweep repair;
};

Retrier::Retrier(const jit::Kernel& kernel, std::vector<jit::Axis> inner, jit::Axis items,
                 BlockGrouping grouping, dim_t most)
    : kernel_(kernel),
      inner_(std::move(inner)),
      items_(std::move(items)),
      grouping_(grouping),
      most_(most) {}

Retrier::~Retrier() { delete routines_.load(); }

// Threads that get here together each build a set, and keep the first. A lock would not survive a
// fork.
const Retrier::Routines& Retrier::routines(const jit::Retry& retry) const {
  const Routines* known = routines_.load();
  if (known != nullptr) return *known;
  jit::Kernel again = kernel_;
  again.reducer = {.passes = {retry.pass}};
  auto built = std::make_unique<const Routines>(
      BlockSummariser(again, inner_, items_, grouping_, most_), build_repair(retry.repair));
  return routines_.compare_exchange_strong(known, built.get()) ? *built.release() : *known;
}

void Retrier::repair(const RunArguments& run, const Cursor& origin, dim_t first, dim_t length,
                     dim_t count, const States& out, dim_t index) const {
  const std::optional<jit::Retry>& retry = kernel_.reducer.retry;
  const auto is_valid = [&](std::size_t field) { return out.all_finite(field, index, count); };
  if (!retry || std::ranges::all_of(retry->watched, is_valid)) return;

  const auto& [summariser, sweep] = routines(*retry);
  summariser.prepare(run.executor, count * length, count);
  sweep.routine->prepare(run.executor, count);
  BlockSummariser::Workspace workspace(summariser);
  const States conclusions(summariser.summary_fields(), count);
  summariser.summarise(run, workspace, origin, first, length, count, conclusions, 0);
  Invocation call(sweep, run);
  out.bind(call, index, {});
  conclusions.bind(call, 0, {});
  call.run(1, count);
}

}  // namespace ingot::cpu
