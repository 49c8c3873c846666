#include "runtime/exec/chunks/reach.hpp"

#include <ranges>

#include "runtime/exec/tiled_stage.hpp"

namespace ingot::exec {
namespace {

// Follows each step once, after all its readers.
class Follower {
 public:
  Reach run(const TiledDispatch& tiled, const Box& box) {
    for (const Box& piece : tiled.pieces(box)) {
      add_reads(tiled, piece, {.ways = 1});
      for (const Access& access : tiled.writes) {
        if (const storage::Chunked* const sink = chunks_in(access.buffer)) {
          reach_[sink].chunks.add(load_for(tiled.walks[access.operands[0]], piece).footprint,
                                  sink->grid.extents, sink->grid.chunk);
          reach_[sink].elements += static_cast<double>(piece.volume());
        }
      }
    }
    while (!pending_.empty()) {
      const auto next = pending_.extract(pending_.begin());
      follow(tiled.stage(), *next.key(), next.mapped());
    }
    return std::move(reach_);
  }

 private:
  // A scan's earlier positions are left out, since it remembers their totals.
  void follow(TiledStage& stage, const plan::Step& step, Touched& asked) {
    if (step.primitive->packs) {
      // The data decides where it reads, and it goes on from where it last stopped.
      const TiledDispatch& tiled = stage.tiled(step.dispatches[0]);
      asked.is_certain = false;
      for (const Box& piece : tiled.pieces(whole_box(tiled.dispatch)))
        add_reads(tiled, piece, asked);
      return;
    }
    for (const Box& box : asked.chunks.boxes()) {
      for (const auto& [tiled, writers] : stage.layers(step, box, packed(box))) {
        const Box read = step.primitive->dependence == plan::Dependence::prefix
                             ? writers.box
                             : step.primitive->needed(tiled->geometry, writers.box);
        for (const Box& piece : tiled->pieces(read)) add_reads(*tiled, piece, asked);
      }
    }
  }

  void add_reads(const TiledDispatch& tiled, const Box& piece, const Touched& asked) {
    for (const Access& access : tiled.reads) {
      with_target(access, asked, [&](Touched& target, const Extents& extents, const Extents& cell) {
        for (const regions::Load& load : tiled.loads(access, piece)) {
          target.chunks.add(load.footprint, extents, cell);
          target.elements += static_cast<double>(load.footprint.size());
          target.ways = std::min(target.ways + asked.ways, several);
        }
      });
    }
    for (const Fetch& fetch : tiled.fetches) {
      with_target(fetch.access, asked,
                  [&](Touched& target, const Extents& extents, const Extents& cell) {
                    target.chunks.add_all(extents, cell);
                    target.elements += static_cast<double>(piece.volume());
                    target.ways = several;
                  });
    }
  }

  template <class Add>
  void with_target(const Access& access, const Touched& asked, Add add) {
    const storage::Chunked* const source = chunks_in(access.buffer);
    if (source == nullptr && access.producer == nullptr) return;
    Touched& target = source != nullptr ? reach_[source] : pending_[access.producer];
    if (source != nullptr) {
      add(target, source->grid.extents, source->grid.chunk);
    } else {
      const Extents& extents = access.producer->on_demand->extents;
      add(target, extents, Extents(extents.size(), 1));
    }
    target.is_certain &= asked.is_certain && target.chunks.is_exact();
  }

  static constexpr dim_t several = 2;

  Reach reach_;
  // Of steps that run on demand, with single elements for chunks. A step comes before those that
  // it reads.
  std::map<const plan::Step*, Touched, std::greater<>> pending_;
};

}  // namespace

const storage::Chunked* chunks_in(const storage::Buffer& buffer) {
  if (const storage::ChunkSource* const source = buffer.chunk_source()) return source;
  return buffer.chunk_sink();
}

Reach reach_of(const TiledDispatch& tiled, const Box& box) { return Follower().run(tiled, box); }

std::vector<const Touched*> Agenda::needs(const storage::Chunked& source) {
  std::vector<const Touched*> found;
  for (Item& item : items_ | std::views::reverse) {
    if (!item.reach) item.reach = reach_of(*item.tiled, item.box);
    const auto touched = item.reach->find(&source);
    if (touched != item.reach->end() && touched->second.ways >= item.least_ways)
      found.push_back(&touched->second);
  }
  return found;
}

}  // namespace ingot::exec
