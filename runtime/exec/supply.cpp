#include "runtime/exec/supply.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "jit/support/stack.hpp"
#include "runtime/exec/tiled_stage.hpp"

namespace ingot::exec {
namespace {

using plan::Step;

// Finding a part among more than these would take longer than computing it.
constexpr std::size_t most_parts = 1024;

dim_t element_bytes(const Step& step) {
  return primitives::bytes_of(plan::fields_of(*step.dispatches.back().kernel));
}

}  // namespace

// Follows a schedule's steps down, and counts the bytes that are held while each of them runs.
class Supply::Scheduler {
 public:
  Scheduler(const Supply& supply, const TiledDispatch& reader, const Box& piece)
      : supply_(supply), skips_held_(!reader.is_root), widest_(piece.volume()) {
    add_reads(reader, piece);
    settle();
  }
  Scheduler(const Supply& supply, const Step& step, const Footprint& part, bool skips_held)
      : supply_(supply),
        skips_held_(skips_held),
        widest_(part.size()),
        waiting_(part.size() * element_bytes(step)),
        live_{waiting_},
        peak_(waiting_) {
    schedule.needs[&step] = {{part}, waiting_};
  }

  dim_t peak() const { return peak_; }
  dim_t waiting() const { return waiting_; }

  void follow_next() {
    const auto& [step, need] =
        *(latest_ != nullptr ? schedule.needs.upper_bound(latest_) : schedule.needs.begin());
    latest_ = step;
    ++schedule.followed;
    live_.push_back(waiting_);
    for (const Footprint& part : need.parts) {
      widest_ = std::max(widest_, part.size());
      if (!reads_little(*step, part)) continue;
      regions::each_box(part, step->on_demand->extents, [&](const Box& box, const Affine& layout) {
        for (const auto& [tiled, writers] : supply_.stage_.layers(*latest_, box, layout)) {
          for (const Box& piece : plan::pieces_read(tiled->dispatch, writers.box))
            add_reads(*tiled, piece);
        }
      });
    }
    settle();
    waiting_ -= need.bytes;
  }

  Schedule schedule;

 private:
  // A long reduction is left to its reader, whose next tile is likely to need the same.
  bool is_scheduled(const Step& step, const Footprint& part) const {
    return regions::box_count(part, step.on_demand->extents) == 1 &&
           (!step.primitive->removes_inner || reads_little(step, part));
  }

  // What a step reads much more of than the tile has, it takes in tiles of its own.
  bool reads_little(const Step& step, const Footprint& part) const {
    const Extents& extents = step.on_demand->extents;
    if (step.primitive->packs) return false;
    if (step.primitive->dependence == plan::Dependence::pointwise) return true;
    dim_t read = 0;
    regions::each_box(part, extents, [&](const Box& box, const Affine& layout) {
      for (const auto& [tiled, writers] : supply_.stage_.layers(step, box, layout))
        read += step.primitive->needed(tiled->geometry, writers.box).volume();
    });
    return read <= widest_ + widest_ / 2;
  }

  bool is_held(const Step& step, const Footprint& part) const {
    return skips_held_ && std::ranges::any_of(supply_.tiles_of(step), [&](const Tile& tile) {
             return tile.footprint == part ||
                    (tile.footprint.outer.empty() && tile.footprint.start <= part.start &&
                     part.last() <= tile.footprint.last());
           });
  }

  void add_reads(const TiledDispatch& reader, const Box& piece) {
    for (const Access& access : reader.reads) {
      const Step* const step = access.producer;
      if (step == nullptr) continue;
      for (const auto& [part, readers] : reader.loads(access, piece)) {
        if (is_held(*step, part) || !is_scheduled(*step, part)) continue;
        Need& need =
            schedule.needs.try_emplace(step, Need{.reader = schedule.followed}).first->second;
        need.parts.push_back(regions::rounded_to_rows(part, step->on_demand->extents));
        grown_.insert(step);
      }
    }
  }

  void settle() {
    for (const Step* step : std::exchange(grown_, {})) {
      Need& need = schedule.needs[step];
      regions::unite(need.parts, step->on_demand->extents);
      const dim_t more = regions::total_size(need.parts) * element_bytes(*step) - need.bytes;
      need.bytes += more;
      waiting_ += more;
      for (dim_t& bytes : live_ | std::views::drop(need.reader))
        peak_ = std::max(peak_, bytes += more);
      if (need.parts.size() > most_parts) peak_ = graph::max_elements;
    }
  }

  const Supply& supply_;
  bool skips_held_;
  // The elements of the largest part so far.
  dim_t widest_;
  // The bytes of the steps that are still to be followed.
  dim_t waiting_ = 0;
  // For each reader, numbered as in `Need`.
  std::vector<dim_t> live_{0};
  dim_t peak_ = 0;
  const Step* latest_ = nullptr;
  std::set<const Step*> grown_;
};

// One that cannot be complete leaves most of the room to the schedules below it.
Supply::Schedule Supply::schedule_within(const Scheduler& start, dim_t room) {
  if (start.peak() > room) return {.is_refused = true};
  Scheduler all = start;
  std::size_t frugal = 0;
  while (all.peak() <= room) {
    if (all.schedule.is_complete()) return std::move(all.schedule);
    if (all.waiting() <= room / 4) frugal = all.schedule.followed;
    all.follow_next();
  }
  Scheduler some = start;
  while (some.schedule.followed < frugal) some.follow_next();
  return std::move(some.schedule);
}

// Judges by the two outermost parts of the first step that is left to schedules of its own.
bool Supply::has_room_below(const Schedule& schedule, dim_t room) const {
  if (schedule.is_complete() || schedule.is_refused) return !schedule.is_refused;
  for (const auto& [step, need] : schedule.needs | std::views::drop(schedule.followed))
    room -= need.bytes;
  const auto& [step, need] =
      *std::next(schedule.needs.begin(), static_cast<dim_t>(schedule.followed));
  const auto has_room = [&, first = step](const Footprint& part) {
    const dim_t own = room + part.size() * element_bytes(*first);
    const Schedule below = schedule_within({*this, *first, part, false}, own);
    return below.followed > 0 && has_room_below(below, room);
  };
  return has_room(need.parts.front()) && (need.parts.size() == 1 || has_room(need.parts.back()));
}

const Supply::Schedule& Supply::schedule_of(const TiledDispatch& root, const Box& piece) {
  if (scheduled_ != std::pair(&root, piece)) {
    schedule_ = schedule_within({*this, root, piece}, capacity_);
    scheduled_ = {&root, piece};
  }
  return schedule_;
}

bool Supply::needs_halving(const TiledDispatch& root, const Box& box) {
  if (box.volume() >= too_large_) return true;
  const auto is_complete = [&](const Box& piece) { return schedule_of(root, piece).is_complete(); };
  if (std::ranges::all_of(root.pieces(box), is_complete)) return false;
  Box least = box;
  while (least.volume() > root.splitting.least_tile) {
    const auto axis = root.cheapest_axis(least, least.rank());
    if (!axis) break;
    least = least.halves(*axis).first;
  }
  const auto is_easy = [&](const Box& piece) {
    return schedule_within({*this, root, piece}, capacity_ / 2).is_complete();
  };
  const auto has_room = [&](const Box& piece) {
    return has_room_below(schedule_within({*this, root, piece}, capacity_), capacity_);
  };
  // Where even the least tile needs too much, the longest that can be supplied repeats least.
  const bool helps = std::ranges::all_of(root.pieces(least), is_easy) ||
                     (!std::ranges::all_of(root.pieces(box), has_room) &&
                      std::ranges::all_of(root.pieces(least), has_room));
  if (helps) too_large_ = box.volume();
  return helps;
}

void Supply::provide(const TiledDispatch& reader, const Box& piece,
                     const std::function<void()>& use) {
  const Schedule schedule =
      reader.is_root ? schedule_of(reader, piece) : schedule_within({*this, reader, piece}, room_);
  const Owner owner = ++latest_owner_;
  run(schedule, owner);
  use();
  for (const auto& [step, need] : schedule.needs) release(*step, owner);
}

std::span<const Tile> Supply::tiles_of(const Step& step) const {
  const auto found = held_.find(&step);
  return found != held_.end() ? std::span(found->second.tiles) : std::span<const Tile>();
}

void Supply::run(const Schedule& schedule, Owner asker) {
  const Owner own = ++latest_owner_;
  std::vector<std::vector<const Step*>> last_read_by(schedule.needs.size() + 1);
  std::size_t number = schedule.needs.size();
  for (const auto& [step, need] : schedule.needs | std::views::reverse) {
    const Owner owner = need.reader == 0 ? asker : own;
    for (const Footprint& part : need.parts)
      number <= schedule.followed ? compute(*step, part, owner) : compute_alone(*step, part, owner);
    last_read_by[need.reader].push_back(step);
    for (const Step* input : last_read_by[number--]) release(*input, own);
  }
}

void Supply::compute_alone(const Step& step, const Footprint& part, Owner owner) {
  const Schedule schedule = schedule_within({*this, step, part, true}, room_);
  if (schedule.followed == 0) return compute(step, part, owner);
  with_stack_room(stack_for_a_step, [&] { run(schedule, owner); });
}

void Supply::compute(const Step& step, const Footprint& part, Owner owner) {
  room_ -= part.size() * element_bytes(step);
  Tile tile = stage_.tile_of(step, part);
  Held& held = held_[&step];
  held.tiles.push_back(std::move(tile));
  held.owners.push_back(owner);
}

// Schedules end in the reverse of the order in which they began.
void Supply::release(const Step& step, Owner owner) {
  for (auto& [tiles, owners] = held_[&step]; !owners.empty() && owners.back() == owner;) {
    room_ += tiles.back().footprint.size() * element_bytes(step);
    tiles.pop_back();
    owners.pop_back();
  }
}

}  // namespace ingot::exec
