#include "jit/cpu/schedules/retry.hpp"

#include <algorithm>
#include <utility>

namespace ingot::cpu {
namespace {

// Ports: the summaries, which take the result, and the retry's conclusions.
Sweep build_mend(const ir::Program& mend) {
  SweepBuilder b;
  const int summaries = b.add(mend.params, 1);
  b.write_all(summaries, b.call(mend, b.read_all(summaries, mend.params.size())));
  return b.build("mend");
}

}  // namespace

struct Retrier::Routines {
  BlockSummariser summariser;
  Sweep mend;
};

Retrier::Retrier(const jit::Kernel& kernel, std::vector<jit::Axis> inner, jit::Axis items,
                 BlockForm form, dim_t most)
    : kernel_(kernel),
      inner_(std::move(inner)),
      items_(std::move(items)),
      form_(form),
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
      BlockSummariser(again, inner_, items_, form_, most_), build_mend(retry.mend));
  return routines_.compare_exchange_strong(known, built.get()) ? *built.release() : *known;
}

void Retrier::mend(const Run& run, const Cursor& origin, dim_t first, dim_t length, dim_t count,
                   const States& out, dim_t index) const {
  const std::optional<jit::Retry>& retry = kernel_.reducer.retry;
  const auto stands = [&](std::size_t field) { return out.all_finite(field, index, count); };
  if (!retry || std::ranges::all_of(retry->watched, stands)) return;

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
