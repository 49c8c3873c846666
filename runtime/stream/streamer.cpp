#include "runtime/stream/streamer.hpp"

#include <algorithm>
#include <set>

#include "jit/support/integers.hpp"
#include "runtime/stream/transfer.hpp"

namespace ingot::stream {
namespace {

const Source* source_of(const Access& access) {
  return dynamic_cast<const Source*>(access.buffer.memory.get());
}

}  // namespace

Streamer::Streamer(const plan::Schedule& schedule, graph::Snapshot& snapshot, jit::Backend& backend,
                   Watch& watch, dim_t share)
    : schedule_(schedule),
      snapshot_(snapshot),
      backend_(backend),
      watch_(watch),
      share_(share),
      reader_(watch.options(), share > schedule.least_share ? share : 0) {
  for (const plan::Step& step : schedule.on_demand) {
    for (const plan::Output& output : step.outputs) producers_[output.buffer] = &step;
  }
}

dim_t Streamer::run(const plan::Step& step) {
  for (const plan::Pass& pass : step.passes) {
    Job& job = job_for(pass);
    job.reports = true;
    Box box = job.whole();
    if (job.pattern() == jit::Pattern::scan)
      box = box.leading(job.kept).with({pass.geometry.window_begin, pass.geometry.window_end - 1});
    run_box(*this, job, box, job.results());
  }
  return step.elements;
}

std::vector<const plan::Step*> Streamer::demanded() const {
  std::vector<const plan::Step*> steps;
  for (const plan::Step& step : schedule_.on_demand) {
    if (jobs_.contains(&step.passes.back())) steps.push_back(&step);
  }
  return steps;
}

Buffer Streamer::buffer(std::size_t number) const {
  const auto producer = producers_.find(number);
  if (producer == producers_.end()) return {snapshot_.memory(number), schedule_.streamed[number]};
  const plan::Demand& demand = *producer->second->demand;
  return {snapshot_.memory(number), schedule_.streamed[number], demand.work, demand.scan_pitch};
}

Job& Streamer::job_for(const plan::Pass& pass) {
  const auto [found, is_new] =
      jobs_.try_emplace(&pass, pass, [&](std::size_t number) { return buffer(number); }, share_);
  Job& job = found->second;
  if (!is_new) return job;
  for (const plan::Word& word : pass.scalars) job.scalars.push_back(value_of(word, snapshot_));
  for (const std::size_t table : pass.tables) {
    const Buffer whole = buffer(table);
    if (whole.streamed && !unread_table_) unread_table_ = backend_.allocate(sizeof(dim_t));
    job.tables.push_back((whole.streamed ? unread_table_ : whole.memory).get());
  }
  return job;
}

void Streamer::launch(const Job& job, const Call& call) {
  executor_ = stream::launch(backend_, call, job.scalars, job.tables);
}

void Streamer::window(Job& job, const Box& box,
                      const std::function<void(const Box&, const Places&)>& use) {
  using Clock = std::chrono::steady_clock;
  // Reading is left out, since shorter windows would only make a slow disk slower.
  Clock::duration computing{};
  for (const Box& piece : job.pieces(box)) {
    const Places places = inputs(job, piece);
    if (!upcoming_.empty() && schedule_.has_sources && upcoming_.back() != expected_) {
      expected_ = upcoming_.back();
      reader_.expect(first_reads(*expected_.first, expected_.second));
    }
    const Clock::time_point start = Clock::now();
    use(piece, places);
    if (watch_.is_active()) backend_.wait();
    computing += Clock::now() - start;
  }
  if (!watch_.is_active()) return;
  const auto is_computed = [](const Access& access) { return access.buffer.work > 0; };
  if (std::ranges::none_of(job.reads, is_computed)) watch_.pace(job.work(box), computing);
  watch_.advance(job.reports ? box.volume() : 0);
}

Places Streamer::inputs(const Job& job, const Box& piece) {
  Places places(job.pass.kernel->first_store());
  for (std::size_t i = 0; i < places.size(); ++i) places[i].walk = job.walks[i];
  for (const Access& access : job.reads) {
    if (!access.buffer.streamed) {
      for (const std::size_t operand : access.operands)
        places[operand].memory = access.buffer.memory;
      continue;
    }
    for (const Load& window : job.loads(access, piece)) {
      const auto range = held(access.number, window.footprint);
      const MemoryPtr memory = range ? range->first : load(access, window.footprint);
      for (const auto& [operand, walk] : window.readers) {
        const Affine& own = job.walks[operand];
        places[operand] = {memory, range ? Affine{own.offset - range->second, own.strides} : walk};
      }
    }
  }
  for (const Fetch& each : job.fetches) places.push_back(fetch(job, each, piece, places));
  return places;
}

MemoryPtr Streamer::load(const Access& access, const Footprint& footprint) {
  const Source* const source = source_of(access);
  if (source == nullptr) return computed(access.number, footprint);
  return to_device(backend_, reader_.take({source, footprint, access.element_bytes}));
}

Place Streamer::fetch(const Job& job, const Fetch& fetch, const Box& piece, const Places& inputs) {
  const Access& access = fetch.access;
  const Places located = allocate_over(backend_, fetch.locate->stores, piece);
  launch(job, {fetch.locate, piece, inputs + located});
  const MemoryPtr positions = to_host(backend_, located[0].memory);
  const auto read = [&](Range range) {
    const Footprint footprint{range.low, range.count()};
    const Source* const source = source_of(access);
    return source != nullptr ? reader_.take({source, footprint, access.element_bytes})
                             : to_host(backend_, computed(access.number, footprint));
  };
  const MemoryPtr elements =
      read_elements({reinterpret_cast<const dim_t*>(positions->host()), as_size(piece.volume())},
                    access.element_bytes, job.gap(access), read);
  return {to_device(backend_, elements), packed(piece)};
}

// What the first window of the box will read, itself or through the steps that it runs on demand.
// It is only a guess, so each job is followed once, however many ways lead to it.
std::vector<SourceWindow> Streamer::first_reads(const Job& reader, const Box& whole) {
  std::vector<SourceWindow> reads;
  std::vector<std::pair<const Job*, Box>> jobs{{&reader, whole}};
  std::set<const plan::Step*> followed;
  const auto follow = [&](const plan::Step& step, const Footprint& part) {
    if (!followed.insert(&step).second) return;
    const Extents& extents = step.demand->extents;
    const Box first = part.as_box(extents).value_or(
        boxes_of({part.start, part.start + part.run - 1}, extents)[0]);
    for (const Layer& layer : layers(step, first)) jobs.emplace_back(layer.job, layer.box);
  };
  while (!jobs.empty()) {
    auto [job, box] = std::move(jobs.back());
    jobs.pop_back();
    while (const auto axis = split_axis(*job, box)) box = box.halves(*axis).first;
    for (const Box& piece : job->pieces(box)) {
      for (const Access& access : job->reads) {
        if (!access.buffer.streamed) continue;
        for (const Load& window : job->loads(access, piece)) {
          if (const Source* const source = source_of(access)) {
            reads.push_back({source, window.footprint, access.element_bytes});
          } else {
            follow(*producers_.at(access.number), window.footprint);
          }
        }
      }
    }
  }
  return reads;
}

}  // namespace ingot::stream
