// Radix selection. A pass counts one digit of the keys, which shows that digit of each wanted key.
//
// The counts are a row of *cells* for each *slot*. In the first pass a slot is a line. In a later
// one it holds the elements whose digits so far are those of a wanted key, and ranks with the same
// digits share the slot of the last of them. A short *spare* slot takes all the other elements.
#include <algorithm>
#include <bit>

#include "ingot/operators.hpp"
#include "ingot/scan.hpp"
#include "ingot/select.hpp"
#include "ingot/views.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/support/integers.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/evaluator/storing.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/quantiles/keys.hpp"
#include "runtime/ops/quantiles/selection.hpp"

namespace ingot::quantiles {
namespace {

using ir::Value;

constexpr int least_digit_bits = 8;
// Clearing, merging and adding up a cell costs as much as counting a few elements.
constexpr dim_t elements_per_cell = 8;
// More would take more memory than a file's tiles, and miss the caches.
constexpr dim_t most_cells = dim_t{1} << 20;
// A cell takes some 32 bytes, and all of them at most an eighth of the memory.
constexpr dim_t capacity_per_cell = 256;

// They stay in the first cache, and are enough that additions seldom wait for each other.
constexpr dim_t spare_cells = 64;
// Comparing a key with this many costs about as much as one look-up in a table.
constexpr dim_t most_compared_ranks = 16;

// Bits [shift, shift + bits) of a key.
struct Digit {
  int shift;
  int bits;
};

dim_t affordable_cells(const Array& values) {
  const dim_t cells = std::min(values.size() / elements_per_cell, most_cells);
  // Ranks must build the same graph, and their memories may differ.
  if (graph::is_alike_on_all_ranks()) return cells;
  const dim_t capacity = evaluator::options_for(values.device(), plan::Goal::store).capacity;
  return std::min(cells, capacity / capacity_per_cell);
}

// From the highest digit down.
std::vector<Digit> digits_within(dim_t cells, int key_bits, dim_t lines, dim_t ranks) {
  std::vector<Digit> digits;
  for (int left = key_bits; left > 0; left = digits.back().shift) {
    const dim_t row = cells / (digits.empty() ? lines : ranks);
    const int widest = static_cast<int>(std::bit_width(as_size(row))) - 1;
    const int bits = std::min(std::max(widest, least_digit_bits), left);
    digits.push_back({left - bits, bits});
  }
  return digits;
}

// As few passes as can be afforded, with as few cells as those need.
std::vector<Digit> digits_for(const Array& values, dim_t lines, dim_t ranks) {
  const auto within = [&](dim_t cells) {
    return digits_within(cells, 8 * static_cast<int>(size_of(values.dtype())), lines, ranks);
  };
  dim_t cells = affordable_cells(values);
  while (cells > 1 && within(cells / 2).size() == within(cells).size()) cells /= 2;
  return within(cells);
}

Value as_type_of(Value model, Value x) {
  return x.type() == model.type() ? x : convert(x, model.type());
}

// Takes a slot, the spare one, a key, and the fields of a digit.
Value emit_cell(const graph::Emission& e) {
  const Value slot = e[0], key = e[2] ^ least_key(e.in_dtypes[2]);
  const Value digits = as_type_of(slot, shr_u(key, as_type_of(key, e[3])));
  const Value mask = select(slot == e[1], spare_cells - 1, (1 << e[4]) - 1);
  return (slot << e[4]) | (digits & mask);
}

constexpr graph::Operation cell_operation{.name = "digit_cell", .emit = emit_cell, .cost = 7};

// Takes a key, one with the wanted digits, a shift past the others, and two slots.
constexpr graph::Operation match{.name = "matching_slot",
                                 .emit =
                                     [](const graph::Emission& e) {
                                       const Value shift = as_type_of(e[0], e[2]);
                                       return select((e[0] >> shift) == (e[1] >> shift), e[3],
                                                     e[4]);
                                     },
                                 .cost = 2};

class Counting final : public JointSelection {
 public:
  Counting(Sample sample, Numbering lines, dim_t ranks_per_line)
      : JointSelection(lines.count),
        sample_(std::move(sample)),
        lines_(std::move(lines)),
        ranks_per_line_(ranks_per_line),
        ranks_(lines_.count * ranks_per_line),
        digits_(digits_for(sample_.values, lines_.count, ranks_)),
        first_nan_cell_((lines_.count << digits_[0].bits) + spare_cells),
        index_type_(ops::fits(ranks_ << (least_digit_bits + 1), i32) ? i32 : i64) {
    const Sample own = for_one_pass();
    count(first_cells(own, keys_of(own.values)), first_nan_cell_ + lines_.count);
  }

  Array numbers() const override {
    const Array start = each_line() << digits_[0].bits;
    return passes_[0].before(start + (dim_t{1} << digits_[0].bits)) - passes_[0].before(start);
  }

  Array has_nan() const override { return passes_[0].counts({first_nan_cell_, end}) > 0; }

 private:
  struct Pass {
    Array counts;
    Array running;
    // For each cell, the slot that its elements have in the next pass, if that is looked up.
    Array next_slot{};

    // How many elements lie in earlier cells.
    Array before(const Array& cell) const {
      return nodes::gather(running, cell) - nodes::gather(counts, cell);
    }
  };

  Array each_line() const { return graph::positions(shape(), sample_.values.device()); }

  // A pass has nodes of its own, or the planner would store what the passes share.
  Sample for_one_pass() const {
    Sample own{evaluator::for_one_pass(sample_.values)};
    if (sample_.mask) own.mask = evaluator::for_one_pass(*sample_.mask);
    return own;
  }

  Array keys_in_columns(const Array& ranks) override {
    const DType key = key_type(sample_.values.dtype());
    Array slot = broadcast_to(each_line(), ranks.shape());
    // The rank within the slot, and the least key with the digits so far.
    Array rank = ranks;
    Array found = graph::constant(least_key(key), ranks.shape(), key, ranks.device());
    for (std::size_t i = 0;; ++i) {
      const auto [shift, bits] = digits_[i];
      const Array place = passes_[i].before(slot << bits) + rank;
      const Array cell = searchsorted(passes_[i].running, place, "right");
      found = found + ((cell & ((dim_t{1} << bits) - 1)) << shift).astype(key);
      if (shift == 0) return found;
      rank = place - passes_[i].before(cell);
      const bool compares = lines_.with_ones && ranks_per_line_ <= most_compared_ranks;
      slot = (compares ? count_by_comparing(found) : count_by_table(cell)).astype(i64);
      states_.insert(states_.end(), {found, rank, slot});
    }
  }

  // These two add the next pass, and give each rank's slot in it.

  // NaNs and masked elements may match, but come after every rank.
  Array count_by_comparing(const Array& found) {
    const Digit last = digits_[passes_.size() - 1];
    const auto slot_of = [&](const Array& key, const Array& line, const Shape& with_ones) {
      Array slot = graph::constant(-1, key.shape(), index_type_, key.device());
      for (dim_t i = 0; i < ranks_per_line_; ++i) {
        const Array theirs = reshape(found(i), with_ones);
        slot = ops::apply_typed(match, index_type_,
                                {{key, key.dtype()},
                                 {theirs, key.dtype()},
                                 {last.shift, i32},
                                 {i * lines_.count, index_type_},
                                 {slot, index_type_}});
      }
      return where(slot < 0, ranks_, slot + line.astype(index_type_));
    };
    const Sample own = for_one_pass();
    const Array key = keys_of(own.values, own.mask);
    count_next(slot_of(key, lines_.of_elements, *lines_.with_ones), key);
    return slot_of(found, each_line(), shape());
  }

  Array count_by_table(const Array& cell) {
    const Array table = passes_.back().next_slot = nodes::scatter(
        graph::constant(ranks_, passes_.back().counts.shape(), index_type_, cell.device()), cell,
        graph::positions(cell.shape(), cell.device()).astype(index_type_));
    const Sample own = for_one_pass();
    const Array key = keys_of(own.values);
    Array slot = nodes::gather(passes_[0].next_slot, first_cells(own, key).astype(i64));
    for (std::size_t i = 1; i < passes_.size(); ++i)
      slot =
          nodes::gather(passes_[i].next_slot, cell_of(slot, ranks_, key, digits_[i]).astype(i64));
    count_next(slot, key);
    return nodes::gather(table, cell);
  }

  Array cell_of(const Array& slot, dim_t spare, const Array& key, Digit digit) const {
    return ops::apply_typed(cell_operation, index_type_,
                            {{slot, index_type_},
                             {spare, index_type_},
                             {key, key.dtype()},
                             {digit.shift, i32},
                             {digit.bits, index_type_}});
  }

  Array first_cells(const Sample& sample, const Array& key) const {
    const Array line = lines_.of_elements.astype(index_type_);
    const Array slot = sample.mask ? where(*sample.mask, line, lines_.count) : line;
    const Array cell = cell_of(slot, lines_.count, key, digits_[0]);
    return is_floating(sample.values.dtype()) ? where(sample.nans(), line + first_nan_cell_, cell)
                                              : cell;
  }

  void count_next(const Array& slot, const Array& key) {
    const Digit digit = digits_[passes_.size()];
    count(cell_of(slot, ranks_, key, digit), (ranks_ << digit.bits) + spare_cells);
  }

  void count(const Array& cell, dim_t cells) {
    const Array one = graph::constant(1, cell.shape(), i64, cell.device());
    const Array counts = nodes::bins(cells, std::array{cell.astype(i64), one});
    passes_.push_back({counts, cumsum(counts)});
  }

  Sample sample_;
  Numbering lines_;
  dim_t ranks_per_line_;
  dim_t ranks_;
  std::vector<Digit> digits_;
  // After its slots, the first pass has a cell for the NaNs of each line.
  dim_t first_nan_cell_;
  // Of slots and cells.
  DType index_type_;
  std::vector<Pass> passes_;
  // Without their handles the passes would look like a program's loop, and be evaluated unasked.
  std::vector<Array> states_;
};

}  // namespace

bool counting_pays(dim_t length, dim_t ranks_per_line) {
  return length / ranks_per_line >= elements_per_cell << least_digit_bits;
}

bool counts_are_small(dim_t lines, dim_t ranks_per_line) {
  return lines * ranks_per_line <= most_cells >> least_digit_bits;
}

std::unique_ptr<Selection> by_counting(const Sample& sample, const Numbering& lines,
                                       dim_t ranks_per_line) {
  return std::make_unique<Counting>(sample, lines, ranks_per_line);
}

}  // namespace ingot::quantiles
