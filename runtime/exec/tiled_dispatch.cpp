#include "runtime/exec/tiled_dispatch.hpp"

#include <algorithm>

#include "jit/kernel/derived.hpp"
#include "runtime/exec/chunks/chunk_tiles.hpp"
#include "runtime/exec/chunks/chunked_pass.hpp"
#include "runtime/exec/tiled_stage.hpp"
#include "runtime/exec/transfer.hpp"
#include "runtime/plan/access.hpp"
#include "runtime/plan/tile_memory.hpp"

namespace ingot::exec {

TiledDispatch::TiledDispatch(TiledStage& stage, const plan::Dispatch& planned, dim_t bytes,
                             bool of_stage)
    : TiledKernel(planned.kernel, planned.geometry, bytes),
      dispatch(planned),
      is_root(of_stage),
      leaf_bytes(of_stage ? 0 : stage.shared_for_one() / 2),
      stage_(stage),
      invocation_(stage.invocation()) {
  for (std::size_t i = 0; i < dispatch.operands.size(); ++i) {
    walks.push_back(walk_of(dispatch, i));
    const auto number = dispatch.operands[i].buffer;
    if (!number) continue;
    auto& accesses = i < whole->first_store() ? reads : writes;
    auto access = std::ranges::find(accesses, *number, &Access::number);
    if (access == accesses.end())
      access = accesses.insert(access, access_to(*number, *jit::storage_of(*whole, i)));
    access->operands.push_back(i);
  }
  // What is computed on demand is written to its reader's tile.
  for (Access& access : writes) access.streamed = access.buffer.is_sink();

  for (const plan::ScalarRef& scalar : dispatch.scalars)
    scalars_.push_back(scalar.in(invocation_.arguments.words));
  std::vector<bool> streamed;
  for (const std::size_t table : dispatch.tables) {
    streamed.push_back(invocation_.executable.streamed[table]);
    if (streamed.back() && !unread_table_) unread_table_ = backend().allocate(sizeof(dim_t));
    tables_.push_back(streamed.back() ? unread_table_.get() : invocation_.buffer(table).memory());
  }
  while (const ir::Instr* gather = first_gather(*whole, streamed)) {
    fetches.push_back({access_to(dispatch.tables[gather->imm], gather->storage),
                       primitives::derived(whole, jit::locating, *gather)});
    whole = primitives::derived(whole, jit::without_gather, *gather);
  }

  splitting = dispatch.primitive->splitting(*whole, geometry);
  splitting.in_order |= std::ranges::any_of(writes, [](const Access& access) {
    return access.buffer.sink() != nullptr && access.buffer.sink()->is_sequential();
  });
  costs_.emplace(*this);
}

Access TiledDispatch::access_to(std::size_t number, ir::Storage storage) const {
  Access access{number, invocation_.buffer(number), invocation_.executable.streamed[number],
                size_of(storage)};
  if (const plan::Step* const producer = stage_.producer(number)) {
    access.producer = producer;
    access.work = producer->on_demand->work;
    access.prefix_pitch = producer->on_demand->prefix_pitch;
    const plan::Dispatch& lines = producer->dispatches[0];
    for (std::size_t i = 0; producer->primitive->writes_lines() && i < lines.kernel->first_store();
         ++i) {
      const auto buffer = lines.operands[i].buffer;
      if (buffer && invocation_.executable.streamed[*buffer] &&
          std::abs(lines.geometry.inner.back().strides[i]) > 1)
        access.crossed_runs += volume(lines.geometry.inner);
    }
  }
  return access;
}

BufferViews TiledDispatch::results() const {
  BufferViews views;
  for (const Access& access : writes)
    views.push_back({access.buffer.shared(), walks[access.operands[0]],
                     access.streamed ? &access.buffer : nullptr});
  return views;
}

std::pair<Box, Box> TiledDispatch::halves(const Box& box, std::size_t axis) const {
  auto both = box.halves(axis);
  if (stage_.chunks() == nullptr || axis >= kept) return both;
  if (const auto length = length_to_edge(*this, box, axis)) {
    both.first.count[axis] = *length;
    both.second.first[axis] = box.first[axis] + *length;
    both.second.count[axis] = box.count[axis] - *length;
  }
  return both;
}

std::vector<Box> TiledDispatch::pieces(const Box& box) const { return pieces_of(dispatch, box); }

dim_t TiledDispatch::gap(const Access& access) const {
  if (!access.streamed) return plan::line_bytes / access.element_bytes;
  // A gap could lie in a chunk that nothing else touches.
  if (access.buffer.is_chunked()) return 0;
  // With these gaps, one block of every operand still fits, or one line if those are never cut. A
  // map's tiles may be shorter, which is better than computing each run apart.
  const bool may_shrink = !has_inner() && access.producer != nullptr;
  const dim_t least =
      std::max(jit::block_length, dispatch.primitive->writes_lines() ? volume(geometry.inner) : 0);
  const dim_t each = may_shrink ? (budget + leaf_bytes) / 32 : budget / 8 / least;
  return std::min(plan::gap_for(access.element_bytes, access.work),
                  each / std::ssize(dispatch.operands) / access.element_bytes);
}

std::vector<regions::Load> TiledDispatch::loads(const Access& access, const Box& piece) const {
  return loads_for(access.operands, walks, piece, gap(access));
}

bool TiledDispatch::is_held(const Access& access, const Box& piece) const {
  return access.producer != nullptr && std::ranges::all_of(access.operands, [&](std::size_t i) {
           return stage_.held(access, walks[i], piece).has_value();
         });
}

std::optional<std::size_t> TiledDispatch::split_axis(const Box& box) const {
  if (const auto axis = costs_->split_axis(box, invocation_.monitor.work_limit(), false))
    return axis;
  const bool must =
      is_root && stage_.step().shares_tiles && stage_.supply().needs_halving(*this, box);
  return must ? cheapest_axis(box, box.rank()) : std::nullopt;
}

Box TiledDispatch::first_tile(Box box, bool is_supplied) const {
  const double work_limit = invocation_.monitor.work_limit();
  while (const auto axis =
             is_supplied ? costs_->split_axis(box, work_limit, true) : split_axis(box))
    box = halves(box, *axis).first;
  return box;
}

void TiledDispatch::in_halves(const Box& box, std::size_t axis, const Visit& visit) {
  const auto [first, second] = halves(box, axis);
  ChunkedPass* const chunks = stage_.chunks();
  stage_.upcoming.emplace_back(this, second);
  if (chunks != nullptr) chunks->agenda.push_half(*this, second);
  visit(first);
  if (chunks != nullptr) chunks->agenda.pop();
  stage_.upcoming.pop_back();
  visit(second);
}

void TiledDispatch::load(const Box& tile, const Use& use) {
  using Clock = std::chrono::steady_clock;
  Monitor& monitor = invocation_.monitor;
  // Reading is left out, since shorter tiles would only make a slow disk slower.
  Clock::duration computing{};
  ChunkedPass* const chunks = stage_.chunks();
  if (chunks != nullptr) chunks->agenda.push_tile(*this, tile);
  for (const Box& piece : pieces(tile)) {
    const BufferViews views = inputs(piece);
    stage_.read_ahead();
    const Clock::time_point start = Clock::now();
    use(piece, views);
    if (monitor.is_active()) backend().wait();
    computing += Clock::now() - start;
  }
  if (chunks != nullptr) chunks->agenda.pop();
  elements_run += tile.volume();
  if (!monitor.is_active()) return;
  const auto is_computed = [](const Access& access) { return access.work > 0; };
  if (std::ranges::none_of(reads, is_computed)) monitor.pace(costs_->work(tile), computing);
  monitor.advance(runs_once ? tile.volume() : 0);
}

bool TiledDispatch::take_held(const Access& access, const Box& piece, BufferViews& views) const {
  if (access.producer == nullptr) return false;
  for (const std::size_t operand : access.operands) {
    auto view = stage_.held(access, walks[operand], piece);
    if (!view) return false;
    views[operand] = std::move(*view);
  }
  return true;
}

void TiledDispatch::take_loaded(const Access& access, const Box& piece, BufferViews& views) {
  for (const std::size_t operand : access.operands) views[operand].memory = nullptr;
  for (const auto& [footprint, readers] : loads(access, piece)) {
    const MemoryPtr memory = stage_.on_device(access, footprint);
    for (const auto& [operand, walk] : readers) views[operand] = {memory, walk};
  }
}

BufferViews TiledDispatch::inputs(const Box& piece) {
  BufferViews views(dispatch.kernel->first_store());
  for (std::size_t i = 0; i < views.size(); ++i) views[i].walk = walks[i];
  std::vector<const Access*> missing;
  for (const Access& access : reads) {
    if (!access.streamed) {
      for (const std::size_t operand : access.operands)
        views[operand].memory = access.buffer.shared();
    } else if (!take_held(access, piece, views)) {
      missing.push_back(&access);
    }
  }
  const auto take_missing = [&] {
    for (const Access* access : missing) {
      if (!take_held(*access, piece, views)) take_loaded(*access, piece, views);
    }
  };
  const auto is_computed = [](const Access* access) { return access->producer != nullptr; };
  if (stage_.step().shares_tiles && std::ranges::any_of(missing, is_computed)) {
    stage_.supply().provide(*this, piece, take_missing);
  } else {
    take_missing();
  }
  for (const Fetch& fetch : fetches) views.push_back(fetched(fetch, piece, views));
  return views;
}

BufferView TiledDispatch::fetched(const Fetch& fetch, const Box& piece, const BufferViews& inputs) {
  const BufferViews located = primitives::allocate_over(backend(), fetch.locate->stores, piece);
  launch({fetch.locate, piece, inputs + located});
  const MemoryPtr positions = to_host(backend(), located[0].memory);
  const std::span wanted(reinterpret_cast<const dim_t*>(positions->host()),
                         as_size(piece.volume()));
  const storage::ChunkSource* const chunks = fetch.access.buffer.chunk_source();
  const MemoryPtr elements =
      chunks != nullptr
          ? stage_.chunks()->reader.gather(*chunks, wanted)
          : read_elements(wanted, fetch.access.element_bytes, gap(fetch.access), [&](Range range) {
              return stage_.on_host(fetch.access, {range.low, range.count()});
            });
  return {to_device(backend(), elements), packed(piece)};
}

void TiledDispatch::launch(const primitives::Call& call) {
  const auto leaving = std::ranges::find_if(call.operands, &BufferView::sink);
  if (leaving == call.operands.end()) {
    executor =
        primitives::launch(backend(), call, scalars_, tables_, invocation_.monitor.watcher());
    return;
  }
  const std::size_t operand = as_size(leaving - call.operands.begin());
  const dim_t element_bytes = size_of(*jit::storage_of(*call.kernel, operand));
  const bool resizes = dispatch.primitive->resizes_inner && call.inner > 0;
  const regions::Load packing =
      load_for(leaving->walk, resizes ? call.box.leading(kept).with(call.written) : call.box);
  primitives::Call buffered = call;
  buffered.pieces = 1;
  buffered.operands[operand] = {backend().allocate(packing.footprint.size() * element_bytes),
                                packing.readers[0].walk};
  launch(buffered);
  const MemoryPtr host = to_host(backend(), buffered.operands[operand].memory);
  if (const storage::Sink* const sink = leaving->sink->sink()) {
    write_tile(*sink, packing.footprint, element_bytes, *host, invocation_.monitor.options());
  } else {
    stage_.chunks()->writer->write(packing.footprint, *host);
  }
}

}  // namespace ingot::exec
