#include "jit/cpu/schedules/transform/dft.hpp"

#include "jit/cpu/transpose.hpp"

namespace ingot::cpu::transforms {
namespace {

// In passes: what a transposition costs, or a copy with the kernel's body.
constexpr double cost_of_moving = 0.6;

// The lanes for a block of so many rows: enough to be worth a call, in a part of the first level.
dim_t fitting_lanes(dim_t rows, ir::Type type) {
  return std::max<dim_t>(caches().first / 4 / (2 * cache_line * rows), 1) * lanes_of(type);
}

// For blocks of about one width, which is at most `most`.
dim_t width_for(dim_t columns, dim_t most, ir::Type type) {
  return round_up(ceil_div(columns, ceil_div(columns, most)), lanes_of(type));
}

// Memory is slow to give or take short runs, so its rows are worth a block in the second level.
dim_t lanes_across(dim_t length, dim_t lines, ir::Type type, bool are_adjacent) {
  constexpr dim_t most_vectors = 8, fewest_blocks = 16;
  const dim_t usual = fitting_lanes(length, type), vector = lanes_of(type);
  if (!are_adjacent || 2 * length * lines * unit_of(type) <= caches().second) return usual;
  const dim_t fitting = caches().second / 2 / (2 * cache_line * length);
  return std::max(usual,
                  vector * std::min({most_vectors, fitting, lines / vector / fewest_blocks}));
}

Columns::Options early_options(const fourier::Dft& plan, ir::Type type, Layout layout, Form source,
                               Target target, Fetch fetch) {
  if (layout.is_across()) return {type, 0, plan.passes.size(), layout.lines, source, target, fetch};
  const dim_t rows = plan.passes[layout.early].done;
  const dim_t width = width_for(plan.length / rows, fitting_lanes(rows, type), type);
  return {type, 0, layout.early, width, source, std::nullopt, fetch};
}

}  // namespace

Layout layout_for(const fourier::Dft& plan, ir::Type type, dim_t lines, bool are_adjacent) {
  const std::size_t count = plan.passes.size();
  if (plan.split < plan.length)
    return {as_size(std::ranges::find(plan.passes, plan.split, &fourier::Pass::done) -
                    plan.passes.begin()),
            1};
  const auto waste = [&](dim_t used) {
    return static_cast<double>(round_up(used, lanes_of(type))) / static_cast<double>(used);
  };
  // Lanes that go against the memory's order pay for copies and transpositions at both ends.
  const double against = (2 * cache_line * plan.length <= caches().first ? 3 : 4) * cost_of_moving;
  constexpr double tolerance = 1e-9;
  Layout best{0, width_for(lines, lanes_across(plan.length, lines, type, are_adjacent), type)};
  double least = (static_cast<double>(count) + (are_adjacent ? 0 : against)) * waste(lines);
  for (std::size_t early = 1; early < count; ++early) {
    const dim_t rows = plan.passes[early].done;
    const double first = waste(plan.length / rows), second = waste(rows);
    const double cost = static_cast<double>(early) * first + cost_of_moving * first * second +
                        static_cast<double>(count - early) * second +
                        (are_adjacent ? 4 * against : 0);
    // Of equals the last is best, as its results are written in the longest runs.
    if (cost > least + tolerance) continue;
    least = cost;
    const dim_t fitting = caches().first / (2 * unit_of(type) * plan.length);
    best = {early, std::clamp<dim_t>(fitting, 1, lines)};
  }
  return best;
}

Dft::Dft(const jit::Kernel& kernel, const fourier::Dft& plan, ir::Type type, Layout layout,
         Form source, Target target, Fetch fetch)
    : type_(type),
      length_(plan.length),
      layout_(layout),
      early_(kernel, plan, early_options(plan, type, layout, source, target, fetch)),
      spares_matrix_(plan.split < plan.length),
      early_plane_(early_.plane()),
      prime_bytes_(early_.scratch_bytes()) {
  if (!layout.is_across()) {
    late_.emplace(
        kernel, plan,
        Columns::Options{
            type, layout.early, plan.passes.size(),
            width_for(early_.rows(), fitting_lanes(plan.length / early_.rows(), type), type),
            Form::planes, target, fetch});
    late_plane_ = late_->plane();
    prime_bytes_ = std::max(prime_bytes_, late_->scratch_bytes());
  }
  const dim_t plane = std::max(early_plane_, spares_matrix_ ? late_plane_ : 0);
  block_bytes_ = (late_ ? layout.lines : 1) * 2 * plane * unit_of(type);
}

dim_t Dft::matrix_bytes() const {
  if (!late_) return 0;
  return ceil_div(early_.rows(), late_->width()) * layout_.lines * 2 * late_plane_ * unit_of(type_);
}

dim_t Dft::table_bytes() const {
  if (!late_) return early_.table_bytes();
  return early_.table_bytes() + late_->table_bytes() +
         (early_.rows() + late_->rows()) * dim_t{sizeof(dim_t)};
}

Dft::Tables Dft::make_tables() const {
  const fourier::Roots roots(length_);
  Tables tables{early_.make_tables(roots)};
  if (!late_) return tables;
  tables.late = late_->make_tables(roots);
  for (dim_t k = 0; k < round_up(early_.rows(), lanes_of(type_)); ++k)
    tables.early_results.push_back(early_.place_of_result(k % early_.rows()));
  for (dim_t j = 0; j < round_up(late_->rows(), lanes_of(type_)); ++j)
    tables.late_rows.push_back(late_->place_of_row(j));
  return tables;
}

void Dft::list_routines(std::vector<const Routine*>& routines) const {
  early_.list_routines(routines);
  if (late_) late_->list_routines(routines);
}

Lines Dft::block_of(const Columns& columns, const Worker& worker) const {
  const dim_t plane = &columns == &early_ ? early_plane_ : late_plane_;
  const Place start = worker.scratch + prime_bytes_;
  return {start, start + plane * unit_of(type_), 0, 2 * plane};
}

Lines Dft::late_block(const Crew& crew, dim_t number) const {
  const dim_t plane_bytes = late_plane_ * unit_of(type_);
  const Place start = crew.matrix + number * layout_.lines * 2 * plane_bytes;
  return {start, start + plane_bytes, 0, 2 * late_plane_};
}

template <class Run>
void Dft::each_block(dim_t count, const Crew& crew, Run run) const {
  const auto run_block = [&](dim_t number, Worker& worker) {
    if (spares_matrix_ && crew.watcher != nullptr) crew.watcher->poll();
    run(number, worker);
  };
  if (crew.workers == 1) {
    for (dim_t number = 0; number < count; ++number) run_block(number, crew.leader);
    return;
  }
  const auto work = [&](Tasks& tasks) {
    const Scratch scratch(worker_bytes());
    Worker worker{crew.leader.executor, crew.leader.scale, place_of(scratch.data())};
    while (const auto number = tasks.next()) run_block(*number, worker);
  };
  share(count, crew.workers, std::cref(work));
}

// Stores would wait for memory one after another.
void Dft::fetch_rows(const Lines& block, std::span<const dim_t> rows) const {
  for (const dim_t start : rows) {
    for (dim_t lane = 0; lane < late_->width(); lane += lanes_of(type_)) {
      const Lines row = block.moved((start + lane) * unit_of(type_));
      for (const Place plane : {row.re, row.im}) __builtin_prefetch(bytes_at(plane), 1, 2);
    }
  }
}

void Dft::run(const Tables& tables, const Lines& from, const Lines& to, dim_t lines,
              const Crew& crew) const {
  if (!late_) {
    return early_.run(tables.early, {from, block_of(early_, crew.leader), to, 1, lines},
                      crew.leader);
  }
  const dim_t unit = unit_of(type_), lanes = late_->width();
  const dim_t rows = early_.rows(), columns = late_->rows(), width = early_.width();
  each_block(ceil_div(columns, width), crew, [&](dim_t number, Worker& worker) {
    const dim_t first = number * width, count = std::min(width, columns - first);
    const Lines block = block_of(early_, worker);
    early_.run(tables.early,
               {from.moved(first * from.step * unit).spaced(columns), block, {}, lines, count},
               worker);
    for (dim_t k = 0; k < rows; k += lanes) {
      const Lines turned = late_block(crew, k / lanes);
      if (spares_matrix_ && k + lanes < rows)
        fetch_rows(late_block(crew, k / lanes + 1),
                   std::span(tables.late_rows).subspan(as_size(first), as_size(count)));
      // The planes of all lines are evenly spaced.
      transpose_listed({bytes_at(turned.re), late_plane_, &tables.late_rows[as_size(first)]},
                       {bytes_at(block.re), early_plane_, &tables.early_results[as_size(k)]},
                       2 * lines, std::min(lanes, rows - k), count, unit);
    }
  });
  each_block(ceil_div(rows, lanes), crew, [&](dim_t number, Worker& worker) {
    const dim_t first = number * lanes;
    const Lines turned = late_block(crew, number);
    late_->run(tables.late,
               {turned, spares_matrix_ ? block_of(*late_, worker) : turned,
                to.moved(first * to.step * unit).spaced(rows), lines, std::min(lanes, rows - first),
                number},
               worker);
  });
}

}  // namespace ingot::cpu::transforms
