// Contractions: threads share tiles of the results or, if those are few, parts of the sums.
#include <bit>

#include "jit/cpu/schedules/contract/conclusion.hpp"
#include "jit/cpu/schedules/contract/microkernel.hpp"
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/scratch.hpp"
#include "jit/cpu/threads.hpp"
#include "jit/cpu/transpose.hpp"

namespace ingot::cpu {
namespace contract {
namespace {

// Room for the summaries of so many results.
class SummaryArray {
 public:
  SummaryArray(dim_t fields, dim_t field_bytes)
      : pitch_(padded_pitch(field_bytes)), scratch_(fields * pitch_) {}

  Summaries all() const { return {scratch_.data(), pitch_}; }

 private:
  dim_t pitch_;
  Scratch scratch_;
};

// Visits the strips of one group of a tile, each with how many results come before it.
template <class Visit>
void each_strip(const Blocking& b, const Triple& tile, dim_t first_lane, Visit visit) {
  const dim_t lanes = std::min(b.group_lanes, tile.lanes - first_lane);
  dim_t before = first_lane * tile.sheets * tile.rows;
  for (dim_t sheet = 0; sheet < tile.sheets; sheet += b.strip.sheets) {
    for (dim_t row = 0; row < tile.rows;) {
      const dim_t rest = tile.rows - row;
      const Triple count{std::min(b.strip.sheets, tile.sheets - sheet),
                         rest < b.strip.rows + b.register_rows ? rest : b.strip.rows, lanes};
      visit(Box{{sheet, row, first_lane}, count}, before);
      before += count.volume();
      row += count.rows;
    }
  }
}

class ContractLaunch final : public jit::Launch {
 public:
  ContractLaunch(const jit::Kernel& kernel, const jit::Geometry& geometry)
      : kernel_(kernel),
        results_(volume(geometry.kept)),
        blocking_(kernel, geometry),
        sources_{Source(blocking_, left), Source(blocking_, right)},
        microkernel_(kernel, blocking_, sources_),
        conclusion_(kernel, blocking_, results_ * geometry.pieces) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    const Blocking& b = blocking_;
    const double terms = static_cast<double>(results_) * static_cast<double>(b.length);
    const double loaded = terms / static_cast<double>(b.row.extent);
    microkernel_.prepare(run.executor, terms);
    conclusion_.prepare(run.executor, results_);
    sources_[left].prepare(run.executor, results_ / b.lane.extent * b.length);
    sources_[right].prepare(run.executor, results_ / b.row.extent * b.length);

    // In the instructions of an ordinary kernel, of which a multiply-add in a tile is a fraction.
    const double parts = b.unit == b.part_unit ? 1 : 2;
    const double work = (terms / 3 * parts + 2 * loaded + 4 * static_cast<double>(results_)) *
                        static_cast<double>(b.unit) / 4;
    const int workers = workers_for(work);
    const Division division(b, workers);
    const Cursor origin(kernel_, arguments);
    if (division.blocks_per_task) {
      share_blocks(run, origin, *division.blocks_per_task, workers);
    } else if (division.shares_chains) {
      share_chains(run, origin, workers);
    } else {
      share_tiles(run, origin, division, workers);
    }
    return microkernel_.routine().executor_name(run.executor);
  }

 private:
  class Worker;

  dim_t blocks() const { return ceil_div(blocking_.length, jit::block_length); }
  void share_tiles(const RunArguments& run, const Cursor& origin, const Division& division,
                   int workers) const;
  void share_blocks(const RunArguments& run, const Cursor& origin, dim_t each, int workers) const;
  void share_chains(const RunArguments& run, const Cursor& origin, int workers) const;

  const jit::Kernel& kernel_;
  dim_t results_;
  Blocking blocking_;
  std::array<Source, 2> sources_;
  Microkernel microkernel_;
  Conclusion conclusion_;
};

// One thread's scratch memory, and its walk through a tile.
class ContractLaunch::Worker {
 public:
  Worker(const ContractLaunch& launch, const RunArguments& run, dim_t most_blocks)
      : launch_(launch),
        b_(launch.blocking_),
        conclusion_(launch.conclusion_),
        run_(run),
        strip_pitch_(padded_pitch(with_spare_rows(b_.strip) * b_.unit)),
        strips_(strip_pitch_ * (1 + conclusion_.fields())),
        packed_{Scratch(launch.sources_[left].scratch_bytes()),
                Scratch(launch.sources_[right].scratch_bytes())} {
    for (dim_t blocks = 1; blocks < most_blocks; blocks *= 2)
      stack_.emplace_back(conclusion_.fields(), with_spare_rows(b_.tile) * b_.part_unit);
  }

  // Adds up a subtree of blocks. It finishes the results, unless it is told where their summaries
  // go.
  void add_up(const Cursor& origin, const Box& tile, dim_t first_block, dim_t blocks,
              std::optional<Summaries> to, int workers = 1) {
    for (dim_t block = 0; block < blocks; ++block) {
      const dim_t first = (first_block + block) * jit::block_length;
      const Terms terms{first, std::min(jit::block_length, b_.length - first)};
      Group group{
          .places = {load(left, origin, tile, terms)}, .rows = tile.count.rows, .workers = workers};
      for (dim_t lane = 0; lane < tile.count.lanes; lane += b_.group_lanes) {
        Box part{tile.first + Triple{.lanes = lane}, tile.count};
        part.count.lanes = std::min(b_.group_lanes, tile.count.lanes - lane);
        load_group(group, origin, part, lane, terms);
        each_strip(b_, tile.count, lane, [&](const Box& strip, dim_t before) {
          launch_.microkernel_.run(run_, group, strip, terms.count, totals(), spare().origin);
          const bool is_last = block + 1 == blocks;
          const Summaries merged =
              merge(strip.count.volume(), before * b_.part_unit, block, is_last, to);
          if (is_last && !to)
            conclusion_.finish(run_, merged, origin, {tile.first + strip.first, strip.count});
        });
      }
    }
  }

 private:
  dim_t with_spare_rows(Triple most) const {
    most.rows = std::min(most.rows + b_.register_rows, b_.row.extent);
    return most.volume();
  }
  std::byte* totals() const { return strips_.data(); }
  Summaries spare() const { return {strips_.data() + strip_pitch_, strip_pitch_}; }

  Places load(Side side, const Cursor& origin, const Box& box, Terms terms) const {
    return launch_.sources_[side].load(run_, origin, box, terms, packed_[side].data());
  }

  // The group starts at `lane` of its tile, whose coordinates the strips have.
  void load_group(Group& group, const Cursor& origin, const Box& box, dim_t lane,
                  Terms terms) const {
    const Source& source = launch_.sources_[right];
    Places& places = group.places[right] = load(right, origin, box, terms);
    for (std::size_t i = 0; i < places.size(); ++i)
      places[i] -= lane * source.walks()[i].kept.lanes * source.walks()[i].unit;
    if (source.inputs().empty()) return;
    group.upcoming =
        source.place(0, origin, box.first + Triple{.lanes = box.count.lanes}, terms.first);
  }

  // The stack is a binary counter: it holds a subtree for each bit of the number of blocks done.
  Summaries merge(dim_t count, dim_t offset, dim_t block, bool is_last,
                  std::optional<Summaries> to) const {
    if (b_.length <= jit::block_length) return {totals(), 0};
    const int held = std::popcount(as_size(block));
    const int kept = is_last ? 0 : held - std::countr_one(as_size(block));
    const auto level = [&](int depth) { return stack_[as_size(depth)].all() + offset; };
    const Summaries result = !is_last ? level(kept) : (to ? *to + offset : spare());
    conclusion_.summarise(run_, totals(), held == kept ? result : spare(), count);
    for (int depth = held; depth-- > kept;)
      conclusion_.merge(run_, level(depth), spare(), depth == kept ? result : spare(), count);
    return result;
  }

  const ContractLaunch& launch_;
  const Blocking& b_;
  const Conclusion& conclusion_;
  const RunArguments& run_;
  dim_t strip_pitch_;
  Scratch strips_;
  std::array<Scratch, 2> packed_;
  std::vector<SummaryArray> stack_;
};

void ContractLaunch::share_tiles(const RunArguments& run, const Cursor& origin,
                                 const Division& division, int workers) const {
  const jit::Axes& outer = blocking_.outer;
  const auto work = [&](Tasks& tasks) {
    Worker worker(*this, run, blocks());
    while (const auto task = tasks.next()) {
      Cursor cursor = origin;
      dim_t rest = *task / division.tiles();
      for (std::size_t i = outer.size(); i-- > 0; rest /= outer[i].extent)
        cursor.advance(outer[i], rest % outer[i].extent);
      worker.add_up(cursor, division.tile(*task % division.tiles()), 0, blocks(), {});
    }
  };
  share(volume(outer) * division.tiles(), workers, std::cref(work));
}

void ContractLaunch::share_chains(const RunArguments& run, const Cursor& origin,
                                  int workers) const {
  Worker(*this, run, blocks()).add_up(origin, {{}, blocking_.extents()}, 0, blocks(), {}, workers);
}

void ContractLaunch::share_blocks(const RunArguments& run, const Cursor& origin, dim_t each,
                                  int workers) const {
  const Box all{{}, blocking_.extents()};
  const dim_t parts = ceil_div(blocks(), each), part_bytes = results_ * blocking_.part_unit;
  const SummaryArray summaries(conclusion_.fields(), parts * part_bytes);
  const auto part = [&](dim_t number) { return summaries.all() + number * part_bytes; };
  const auto work = [&](Tasks& tasks) {
    Worker worker(*this, run, each);
    while (const auto task = tasks.next())
      worker.add_up(origin, all, *task * each, std::min(each, blocks() - *task * each),
                    part(*task));
  };
  share(parts, workers, std::cref(work));
  for (dim_t span = 1; span < parts; span *= 2) {
    for (dim_t i = 0; i + span < parts; i += 2 * span)
      conclusion_.merge(run, part(i), part(i + span), part(i), results_);
  }
  for (dim_t lane = 0; lane < all.count.lanes; lane += blocking_.group_lanes) {
    each_strip(blocking_, all.count, lane, [&](const Box& strip, dim_t before) {
      conclusion_.finish(run, part(0) + before * blocking_.part_unit, origin, strip);
    });
  }
}

}  // namespace
}  // namespace contract

std::unique_ptr<jit::Launch> schedule_contract(const jit::Kernel& kernel,
                                               const jit::Geometry& geometry) {
  return std::make_unique<contract::ContractLaunch>(kernel, geometry);
}

}  // namespace ingot::cpu
