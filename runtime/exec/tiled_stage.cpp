#include "runtime/exec/tiled_stage.hpp"

#include <algorithm>
#include <set>

#include "runtime/exec/chunks/chunk_tiles.hpp"
#include "runtime/exec/chunks/chunked_pass.hpp"
#include "runtime/exec/transfer.hpp"

namespace ingot::exec {

TiledStage::TiledStage(Invocation& invocation, const plan::Stage& stage)
    : invocation_(invocation),
      stage_(stage),
      prefetcher_(
          invocation.monitor.options(),
          shared_for_one() / 2 +
              (invocation.budget > invocation.executable.least_budget ? invocation.budget : 0)),
      chunks_(invocation.chunk_room > 0 ? std::make_unique<ChunkedPass>(invocation) : nullptr),
      supply_(*this, 6 * shared_for_one()) {
  for (const plan::Step& step : invocation.executable.on_demand) {
    for (const plan::Output& output : step.outputs) producers_[output.buffer] = &step;
  }
  if (step().chain) chain_.emplace(step(), invocation, prefetcher_, chunks());
}

TiledStage::~TiledStage() = default;

void TiledStage::run() {
  if (stage_.joined) return run_joined(*stage_.joined);
  if (stage_.has_row_tiles()) return run_row_tiles();
  if (const auto& chain = step().chain)
    return chain_->run({0, chain->tiles.period[chain->tiles.axis] - 1});
  for (const plan::Dispatch& dispatch : step().dispatches) {
    TiledDispatch& each = tiled(dispatch);
    each.runs_once = true;
    each.run(written_box(each.dispatch), each.results());
  }
}

void TiledStage::finish() {
  if (chunks_ != nullptr && chunks_->writer) chunks_->writer->finish();
}

std::vector<TiledStage::Run> TiledStage::steps_run() const {
  std::vector<Run> steps;
  if (chain_) {
    for (const plan::Step& link : step().chain->steps)
      steps.push_back({&link, chain_->executor_name(), chain_->share_of(link.elements)});
    return steps;
  }
  steps.reserve(stage_.steps.size() + invocation_.executable.on_demand.size());
  for (std::size_t i = 0; i < executors_.size(); ++i)
    steps.push_back({&stage_.steps[i], executors_[i]});
  const auto add = [&](const plan::Step& ran) {
    Run run{&ran};
    for (const plan::Dispatch& dispatch : ran.dispatches) {
      const auto found = dispatches_.find(&dispatch);
      if (found == dispatches_.end() || found->second.executor.empty()) continue;
      run.executor = found->second.executor;
      if (&ran != &step()) run.elements = run.elements.value_or(0) + found->second.elements_run;
    }
    if (!run.executor.empty()) steps.push_back(run);
  };
  for (const plan::Step& step : invocation_.executable.on_demand) add(step);
  add(step());
  return steps;
}

TiledDispatch& TiledStage::tiled(const plan::Dispatch& dispatch) {
  if (const auto known = dispatches_.find(&dispatch); known != dispatches_.end())
    return known->second;
  const plan::Step* const owner = producer(dispatch.operands.back().buffer.value_or(0));
  dim_t budget = invocation_.budget;
  if (owner == nullptr || !owner->on_demand->is_supplied)
    budget = std::max(budget, invocation_.executable.least_budget);
  if (owner == nullptr) budget += shared_for_one();
  const plan::Dispatch* used = &dispatch;
  if (chunks_ != nullptr && owner == nullptr && !step().on_demand)
    used = &(chunks_->dispatches[&dispatch] = with_axes_apart(dispatch, *this));
  return dispatches_.try_emplace(&dispatch, *this, *used, budget, owner == nullptr).first->second;
}

const plan::Step* TiledStage::producer(std::size_t buffer) const {
  const auto found = producers_.find(buffer);
  return found != producers_.end() ? found->second : nullptr;
}

MemoryPtr TiledStage::on_device(const Access& access, const Footprint& footprint) {
  if (!access.buffer.is_external()) return computed(access, footprint);
  return to_device(invocation_.backend, on_host(access, footprint));
}

MemoryPtr TiledStage::on_host(const Access& access, const Footprint& footprint) {
  if (const storage::Source* const source = access.buffer.source())
    return prefetcher_.take({source, footprint, access.element_bytes});
  if (const storage::ChunkSource* const source = access.buffer.chunk_source())
    return chunks_->reader.read(*source, footprint);
  if (const storage::Distributed* const shards = access.buffer.distributed())
    return shards->fetch(footprint);
  return to_host(invocation_.backend, computed(access, footprint));
}

void TiledStage::read_ahead() {
  if (upcoming.empty() || !invocation_.executable.reads_external || upcoming.back() == expected_)
    return;
  if (chunks_ != nullptr &&
      std::ranges::none_of(invocation_.arguments.buffers, &storage::Buffer::source))
    return;
  expected_ = upcoming.back();
  prefetcher_.expect(first_reads(*expected_.first, expected_.second));
}

// What the first tile of the box will read, itself or through the steps that it runs on demand. It
// is only a guess, so each step is followed once, however many ways lead to it.
std::vector<SourceTile> TiledStage::first_reads(const TiledDispatch& reader, const Box& whole) {
  std::vector<SourceTile> reads;
  std::vector<std::pair<const TiledDispatch*, Box>> pending{
      {&reader, reader.first_tile(whole, false)}};
  std::set<const plan::Step*> followed;
  const auto follow = [&](const plan::Step& step, const Footprint& part, bool is_supplied) {
    // Where it will read depends on the data, and it reads ahead for itself.
    if (step.primitive->packs) return;
    const Extents& extents = step.on_demand->extents;
    const Box first =
        regions::as_box(part, extents)
            .value_or(regions::boxes_of({part.start, part.start + part.run - 1}, extents)[0]);
    for (const Layer& layer : layers(step, first, packed(first)))
      pending.emplace_back(layer.tiled, layer.tiled->first_tile(layer.writers.box, is_supplied));
  };
  const auto add = [&](const TiledDispatch& dispatch, const Box& piece) {
    if (dispatch.is_root && step().shares_tiles) {
      for (const auto& [step, need] : supply_.schedule_of(dispatch, piece).needs) {
        followed.insert(step);
        for (const Footprint& part : need.parts) follow(*step, part, true);
      }
    }
    for (const Access& access : dispatch.reads) {
      if (!access.streamed) continue;
      for (const regions::Load& load : dispatch.loads(access, piece)) {
        if (const storage::Source* const source = access.buffer.source())
          reads.push_back({source, load.footprint, access.element_bytes});
        if (access.producer != nullptr && followed.insert(access.producer).second)
          follow(*access.producer, load.footprint, false);
      }
    }
  };
  while (!pending.empty()) {
    const auto [dispatch, box] = std::move(pending.back());
    pending.pop_back();
    for (const Box& piece : dispatch->pieces(box)) add(*dispatch, piece);
  }
  return reads;
}

}  // namespace ingot::exec
