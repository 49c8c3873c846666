// Selection from sorted keys, for lines that are too short for their counts.
#include "ingot/assemble.hpp"
#include "ingot/group.hpp"
#include "ingot/operators.hpp"
#include "ingot/scan.hpp"
#include "ingot/sort.hpp"
#include "ingot/views.hpp"
#include "runtime/graph/gather.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/quantiles/keys.hpp"
#include "runtime/ops/quantiles/selection.hpp"
#include "runtime/ops/totals.hpp"

namespace ingot::quantiles {
namespace {

// A reduction for each of more levels would take longer than the sort.
constexpr dim_t most_reduced_levels = 16;

// A matrix with a row for each line.
Array as_rows(const Array& a, const Lines& lines) {
  Shape order;
  for (const bool is_along : {false, true}) {
    for (dim_t axis = 0; axis < a.ndim(); ++axis) {
      if (graph::has_axis(lines.axes, axis) == is_along) order.push_back(axis);
    }
  }
  return reshape(permute_dims(a, order), {-1, lines.length});
}

class SortedRows final : public JointSelection {
 public:
  explicit SortedRows(const Lines& lines)
      : JointSelection(graph::volume(lines.kept)), rows_{as_rows(lines.values, lines)} {
    if (lines.mask) rows_.mask = as_rows(*lines.mask, lines);
  }

  Array numbers() const override { return count_nonzero(rows_.numbers(), {.axis = 1}); }

  Array has_nan() const override {
    return greatest_ ? isnan(elements_of(*greatest_, rows_.values.dtype()))
                     : any(rows_.nans(), {.axis = 1});
  }

  // Unlike a gather, reductions run along with the sort, on the few rows that it has just written.
  // Steps run in the order of their nodes, so nothing else is made between those.
  std::vector<Array> keys_at(const std::vector<Array>& ranks) override {
    const dim_t levels = ranks[0].size() / shape()[0];
    if (levels > most_reduced_levels) return JointSelection::keys_at(ranks);
    std::vector<Array> picks;
    for (const Array& each : ranks) {
      for (const Array& level : unstack(reshape(each, {levels, -1}))) picks.push_back(up_to(level));
    }
    const Array sorted = sorted_keys();
    for (Array& pick : picks)
      pick = max(where(pick, sorted, least_key(sorted.dtype())), {.axis = 1});
    if (!rows_.mask) greatest_ = max(sorted, {.axis = 1});
    std::vector<Array> keys;
    for (auto first = picks.begin(); first != picks.end(); first += levels)
      keys.push_back(reshape(stack(std::vector(first, first + levels)), ranks[0].shape()));
    return keys;
  }

 private:
  Array sorted_keys() const { return sort(keys_of(rows_.values, rows_.mask)); }

  // Whether each place of a row is at most that row's rank.
  Array up_to(const Array& ranks) const {
    const Shape all = rows_.values.shape();
    const DType index = ops::fits(all[1], i32) ? i32 : i64;
    return ops::coordinates(all, 1, ranks.device()).astype(index) <=
           ops::spread(ranks, all, 0).astype(index);
  }

  Array keys_in_columns(const Array& ranks) override {
    return transpose(nodes::added(graph::gather_along(sorted_keys(), transpose(ranks), 1)));
  }

  Sample rows_;
  // Each row's last key, if that shows its NaNs without another pass over the elements.
  std::optional<Array> greatest_;
};

class SortedGroups final : public JointSelection {
 public:
  SortedGroups(const Array& values, const Numbering& lines)
      : JointSelection(lines.count),
        values_(flatten(values)),
        line_(flatten(lines.of_elements)),
        nans_(count(isnan(values_))),
        sizes_(count(graph::constant(true, values_.shape(), boolean, values.device()))) {}

  Array numbers() const override { return sizes_ - nans_; }
  Array has_nan() const override { return nans_ > 0; }

 private:
  Array count(const Array& chosen) const {
    return ops::totals("segment_median", shape(), line_, chosen);
  }

  Array keys_in_columns(const Array& ranks) override {
    const Array places = cumsum(sizes_) - sizes_ + ranks;
    const Array keys = keys_of(values_);
    constexpr dim_t low_bits = 32;
    if (keys.dtype() != i64 && ops::fits(shape()[0], i32)) {
      // One word holds both, and a negative key borrows from its line without passing another's.
      return nodes::gather(sort((line_ << low_bits) + keys), places).astype(keys.dtype());
    }
    const Array by_key = argsort(keys);
    const Array by_line = argsort(nodes::gather(line_, by_key));
    return nodes::gather(keys_of(values_), nodes::gather(by_key, nodes::gather(by_line, places)));
  }

  Array values_;
  Array line_;
  Array nans_;
  Array sizes_;
};

}  // namespace

std::unique_ptr<Selection> by_sorting(const Lines& lines) {
  return std::make_unique<SortedRows>(lines);
}

std::unique_ptr<Selection> by_sorting(const Array& values, const Numbering& lines) {
  return std::make_unique<SortedGroups>(values, lines);
}

}  // namespace ingot::quantiles
