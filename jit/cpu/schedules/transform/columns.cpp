#include "jit/cpu/schedules/transform/columns.hpp"

#include <cstring>
#include <utility>

namespace ingot::cpu::transforms {
namespace {

// A transposition may write so many rows too many.
constexpr dim_t spare_rows = 3;

}  // namespace

Columns::Columns(const jit::Kernel& kernel, const fourier::Dft& dft, const Options& options)
    : options_(options) {
  const auto passes = std::span(dft.passes).subspan(options.first, options.stop - options.first);
  if (!passes.empty()) {
    base_ = passes.front().done;
    rows_ = passes.back().done * passes.back().radix / base_;
    leg_rows_ = rows_ / passes.front().radix;
  }
  leg_pitch_ = leg_rows_ > 1 ? padded(leg_rows_ * width(), options.type) : width();
  for (const fourier::Pass& pass : passes) {
    const dim_t done = pass.done / base_;
    const Twiddles twiddles = pass.done == 1           ? Twiddles::none
                              : base_ == 1             ? Twiddles::shared
                              : pass.done <= dft.split ? Twiddles::by_lane
                                                       : Twiddles::product;
    Step step{pass, {pass.radix, done, rows_ / done / pass.radix}, twiddles, options.fetch};
    PassKind kind{.type = options.type, .twiddles = twiddles};
    if (pass.radix > fourier::largest_butterfly) {
      step.routine = memoised(kernel, build_prime_terms, kind).get();
      step.sums = memoised(kernel, build_prime_sums, options.type, false).get();
      step.narrow_sums = memoised(kernel, build_prime_sums, options.type, true).get();
    } else {
      kind.radix = pass.radix;
      if (step.fetch == Fetch::like_source && done > 1)
        step.fetch =
            writes_block(step) || options.target->streams ? Fetch::none : Fetch::like_target;
      kind.fetch = step.fetch;
      if (!reads_block(step)) kind.source = options.source;
      if (!writes_block(step)) kind.target = *options.target;
      step.routine = memoised(kernel, build_pass, kind).get();
    }
    steps_.push_back(step);
  }
}

dim_t Columns::plane() const { return padded(place_of_row(rows_ + spare_rows), options_.type); }

dim_t Columns::place_of_row(dim_t row) const {
  return row / leg_rows_ * leg_pitch_ + row % leg_rows_ * width();
}

// The row at which the transforms that are done have element k of the first.
dim_t Columns::reversed(dim_t k) const {
  dim_t row = 0;
  for (const Step& step : steps_) {
    row += k % step.own.radix * step.own.rest;
    k /= step.own.radix;
  }
  return row;
}

dim_t Columns::place_of_result(dim_t k) const { return place_of_row(reversed(k)); }

dim_t Columns::scratch_bytes() const {
  dim_t lines = 0;
  for (const Step& step : steps_) {
    if (step.sums != nullptr) lines = std::max(lines, 2 + 4 * terms_of(step.own.radix));
  }
  return lines * cache_line;
}

// For each block.
dim_t Columns::by_lane_reals(const Step& step) const {
  if (step.twiddles < Twiddles::by_lane) return 0;
  const dim_t ks = step.twiddles == Twiddles::product ? 1 : step.own.done;
  return ks * 2 * (step.own.radix - 1) * width();
}

dim_t Columns::shared_reals(const Step& step) const {
  const bool shares = step.twiddles == Twiddles::shared || step.twiddles == Twiddles::product;
  return shares ? step.own.done * 2 * (step.own.radix - 1) : 0;
}

dim_t Columns::factor_reals(const Step& step) const {
  const dim_t side = terms_of(step.own.radix) + 1;
  return step.sums != nullptr ? 2 * side * side : 0;
}

dim_t Columns::table_bytes() const {
  const dim_t blocks = ceil_div(base_, width());
  dim_t bytes = 0;
  for (const Step& step : steps_) {
    const dim_t reals = blocks * by_lane_reals(step) + shared_reals(step) + factor_reals(step);
    bytes += reals * unit_of(options_.type) + rows_ / step.own.radix * dim_t{sizeof(Butterfly)};
  }
  return bytes;
}

Columns::PassTables Columns::make_tables(const Step& step, const fourier::Roots& roots) const {
  const auto [radix, done, rest] = step.own;
  const dim_t lanes = width(), blocks = ceil_div(base_, lanes);
  PassTables tables{{},
                    {options_.type, blocks * by_lane_reals(step)},
                    {options_.type, shared_reals(step)},
                    {options_.type, factor_reals(step)}};
  for (dim_t k = 0; k < done; ++k) {
    for (dim_t j = 0, row = reversed(k); j < rest; ++j) {
      const dim_t place = place_of_row(row + j), twiddles = k * 2 * (radix - 1);
      tables.list.push_back({reads_block(step) ? place : j, writes_block(step) ? place : k,
                             step.twiddles == Twiddles::by_lane ? twiddles * lanes : 0, twiddles});
    }
  }
  for (dim_t i = 0; i < shared_reals(step) / 2; ++i) {
    const dim_t k = i / (radix - 1), p = i % (radix - 1) + 1;
    tables.shared.set(2 * i, 1, roots(p * step.whole.rest * k * base_));
  }
  const dim_t each = by_lane_reals(step) / (2 * lanes);
  for (dim_t i = 0; i < blocks * each; ++i) {
    const dim_t k = i % each / (radix - 1), p = i % (radix - 1) + 1;
    for (dim_t lane = 0; lane < lanes; ++lane) {
      const dim_t column = std::min(i / each * lanes + lane, base_ - 1);
      tables.by_lane.set(2 * i * lanes + lane, lanes,
                         roots(p * step.whole.rest * (column + k * base_)));
    }
  }
  if (step.sums == nullptr) return tables;
  std::vector<fourier::Root> turns(as_size(radix));
  for (dim_t i = 0; i < radix; ++i)
    turns[as_size(i)] = roots(i * step.whole.rest * step.whole.done);
  for (dim_t q = 0, side = terms_of(radix) + 1; q < side; ++q) {
    for (dim_t p = 0, turn = 0; p < side; ++p, turn += turn + q < radix ? q : q - radix) {
      const bool exists = std::max(p, q) <= radix / 2;
      tables.factors.set(2 * (q * side + p), 1,
                         exists ? turns[as_size(turn)] : fourier::Root{0, 0});
    }
  }
  return tables;
}

Columns::Tables Columns::make_tables(const fourier::Roots& roots) const {
  Tables tables;
  for (const Step& step : steps_) tables.push_back(make_tables(step, roots));
  return tables;
}

void Columns::list_routines(std::vector<const Routine*>& routines) const {
  for (const Step& step : steps_) {
    routines.push_back(step.routine);
    if (step.sums != nullptr) routines.insert(routines.end(), {step.sums, step.narrow_sums});
  }
}

std::array<Place, 2> Columns::ahead_of(const Step& step, const Job& job, const PassWords& words,
                                       Worker& worker) const {
  const dim_t unit = unit_of(options_.type);
  if (step.fetch >= Fetch::like_source) {
    const bool is_source = step.fetch == Fetch::like_source;
    // The next butterfly's numbers.
    const dim_t next = !is_source ? words.to.unit : options_.first > 0 ? width() : words.from.unit;
    const Lines soon = (is_source ? job.from : job.to).moved(next * unit);
    return {soon.re, soon.im};
  }
  std::array<Place, 2> places{};
  for (std::size_t i = 0; i < static_cast<std::size_t>(step.fetch); ++i) {
    auto& [next, end] = worker.ahead[i];
    places[i] = next < end ? next : job.block.re;
    next += job.lines * rows_ * width() * unit;
  }
  return places;
}

void Columns::run(const Tables& tables, const Job& job, Worker& worker) const {
  const dim_t unit = unit_of(options_.type);
  const PassTables* own = tables.data();
  for (const Step& step : steps_) {
    const auto [radix, done, rest] = step.own;
    const Lines& from = done == 1 ? job.from : job.block;
    const Lines& to = writes_block(step) ? job.block : job.to;
    const dim_t leg = done == 1 ? leg_pitch_ : rest * width();
    using Side = PassWords::Side;
    PassWords words{
        std::ssize(own->list),
        reads_block(step) ? Side{1, leg, from.pitch}
                          : Side{from.step, from.step * rest, from.pitch},
        writes_block(step) ? Side{1, leg, to.pitch} : Side{to.step, to.step * done, to.pitch},
        width(), worker.scale};
    const Place by_lane = own->by_lane.place() + job.number * by_lane_reals(step) * unit;
    const PassBuffers buffers{from.re,
                              from.im,
                              to.re,
                              to.im,
                              place_of(own->list.data()),
                              by_lane,
                              by_lane + width() * unit,
                              own->shared.place(),
                              ahead_of(step, job, words, worker)};
    if (step.sums != nullptr) {
      run_prime(step, *own, words, buffers, job, worker);
    } else {
      dim_t rows = job.lines;
      // With a row for each butterfly, it takes all its lanes before the next one starts.
      if (rows == 1 && width() * unit > cache_line) {
        rows = std::exchange(words.count, 1);
        words.list_row = 1;
        words.from.row = words.to.row = 0;
      }
      run_pass(*step.routine, worker.executor, words, buffers, rows, job.lanes);
    }
    ++own;
  }
}

void Columns::run_prime(const Step& step, const PassTables& tables, const PassWords& words,
                        const PassBuffers& buffers, const Job& job, const Worker& worker) const {
  const dim_t prime = step.own.radix, unit = unit_of(options_.type), most = lanes_of(options_.type);
  const Place first = worker.scratch, terms = first + 2 * cache_line;
  std::memset(bytes_at(terms + prime / 2 * 4 * cache_line), 0,
              as_size((terms_of(prime) - prime / 2) * 4 * cache_line));
  const PassWords legs{prime, words.from, words.to, width()};
  const auto run_one = [&](const Butterfly& each, dim_t line, dim_t lane) {
    const dim_t lanes = std::min(most, job.lanes - lane);
    const dim_t from = (line * words.from.row + each.from * words.from.unit + lane) * unit;
    const dim_t to = (line * words.to.row + each.to * words.to.unit + lane) * unit;
    const dim_t by_lane = (each.by_lane + lane) * unit;
    std::memcpy(bytes_at(first), bytes_at(buffers.from_re + from), as_size(lanes * unit));
    std::memcpy(bytes_at(first + cache_line), bytes_at(buffers.from_im + from),
                as_size(lanes * unit));
    run_pass(*step.routine, worker.executor, legs,
             {.from_re = buffers.from_re + from,
              .from_im = buffers.from_im + from,
              .to_re = terms,
              .by_lane_re = buffers.by_lane_re + by_lane,
              .by_lane_im = buffers.by_lane_im + by_lane,
              .shared = buffers.shared + each.shared * unit},
             prime / 2, lanes);
    const PassBuffers sums{.from_re = first,
                           .from_im = terms,
                           .to_re = buffers.to_re + to,
                           .to_im = buffers.to_im + to,
                           .shared = tables.factors.place()};
    const bool is_narrow = 2 * lanes <= most;
    run_pass(*step.sums, worker.executor, legs, sums, is_narrow ? 1 : prime / 2 + 1, lanes);
    if (is_narrow) run_pass(*step.narrow_sums, worker.executor, legs, sums, lanes, prime / 2);
  };
  for (dim_t line = 0; line < job.lines; ++line) {
    for (const Butterfly& each : tables.list) {
      for (dim_t lane = 0; lane < job.lanes; lane += most) run_one(each, line, lane);
    }
  }
}

}  // namespace ingot::cpu::transforms
