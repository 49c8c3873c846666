// Distinct values. Integers that lie close together are counted in bins. Anything else is sorted:
// whole if many values are distinct, and else in pieces, so that memory follows the result.
#include <algorithm>
#include <optional>
#include <vector>

#include "ingot/assemble.hpp"
#include "ingot/error.hpp"
#include "ingot/eval.hpp"
#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "ingot/scan.hpp"
#include "ingot/select.hpp"
#include "ingot/sets.hpp"
#include "ingot/sort.hpp"
#include "ingot/views.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/totals.hpp"

namespace ingot {
namespace {

// Long enough to repay its evaluations.
constexpr dim_t usual_piece = dim_t{1} << 20;
constexpr dim_t least_piece = 1024;
// More would leave the caches.
constexpr dim_t most_bins = dim_t{1} << 21;
// A bound on what sorting a real element takes, with its position and count.
constexpr dim_t working_bytes = 32;
// A piece is this many times longer than what it is merged with, so that merging is a small part.
constexpr dim_t piece_ratio = 8;

struct Wanted {
  bool counts = false;
  bool indices = false;
  bool inverse = false;
};

// Parts that are not wanted are empty.
using Distinct = UniqueAll;

// How many elements can be sorted at once. Ranks must agree on it, and their memories may differ.
dim_t affordable(const Array& a) {
  if (evaluator::is_delegated()) return usual_piece;
  const jit::Backend& backend = backend_of(a.device());
  const dim_t each = working_bytes + (is_complex(a.dtype()) ? 2 * size_of(a.dtype()) : 0);
  return std::max((backend.capacity() - backend.used()) / 2 / each, least_piece);
}

Array positions_of(const Array& a) { return graph::positions(a.shape(), a.device()); }
Array number(dim_t value, const Shape& shape, const Array& beside) {
  return graph::constant(value, shape, i64, beside.device());
}

Distinct evaluated(Distinct found) {
  eval({found.values, found.counts, found.indices});
  return found;
}

// The runs of equal elements in a sorted vector.
struct Runs {
  explicit Runs(const Array& elements)
      : sorted(eval(elements)),
        begins(concat({graph::constant(true, {1}, boolean, sorted.device()),
                       sorted({1, end}) != sorted({0, -1})})),
        count(count_nonzero(begins).item<dim_t>()) {}

  // Of an array like `sorted`, the element at the start of each run.
  Array heads(const Array& along) const { return nodes::compact(begins, along, count); }
  // Each run's sum, from the sum of all and of those before each element.
  Array sums(const Array& before, dim_t total) const {
    const Array starts = eval(heads(before));
    return concat({starts({1, end}), number(total, {1}, starts)}) - starts;
  }

  Array sorted;
  Array begins;
  dim_t count;
};

// Of a vector whose first element has the position `first`.
Distinct by_sorting(const Array& elements, dim_t first, Wanted wanted) {
  const bool needs_order = wanted.indices || wanted.inverse;
  const Array order = needs_order ? eval(argsort(eval(elements))) : Array();
  const Runs runs(needs_order ? nodes::gather(elements, order) : sort(elements));
  Distinct found{.values = runs.heads(runs.sorted)};
  if (wanted.counts) found.counts = runs.sums(positions_of(elements), elements.size());
  if (wanted.indices) found.indices = runs.heads(order + first);
  if (wanted.inverse) {
    const Array places = cumsum(runs.begins) - 1;
    found.inverse_indices = eval(nodes::scatter(number(0, order.shape(), order), order, places));
  }
  return evaluated(found);
}

// The sort is stable, so of two equal values the earlier is kept. They count `total` elements.
Distinct merged(const Distinct& earlier, const Distinct& later, dim_t total, Wanted wanted) {
  const Array both = concat({earlier.values, later.values});
  if (!wanted.counts && !wanted.indices) return by_sorting(both, 0, {});
  const Array order = eval(argsort(both));
  const auto in_order = [&](Array Distinct::* part) {
    return nodes::gather(eval(concat({earlier.*part, later.*part})), order);
  };
  const Runs runs(in_order(&Distinct::values));
  Distinct found{.values = runs.heads(runs.sorted)};
  if (wanted.counts) {
    const Array counts = in_order(&Distinct::counts);
    found.counts = runs.sums(cumsum(counts) - counts, total);
  }
  if (wanted.indices) found.indices = runs.heads(in_order(&Distinct::indices));
  return evaluated(found);
}

// Up to `length` elements from the row-major position `first`. They form a box, so that a view of a
// file is read in runs.
Array piece_of(Array a, dim_t first, dim_t length) {
  while (a.ndim() > 0) {
    const dim_t row = a.size() / a.dim(0);
    if (first % row == 0 && length >= row) return flatten(a({first / row, (first + length) / row}));
    a = Array(a(first / row));
    first %= row;
  }
  return flatten(a);
}

// Each element's place among the distinct values. The NaNs are the last of those: real ones in
// their order, and complex ones as they sort.
Array places_among(const Array& values, const Array& a) {
  Array places = searchsorted(values, a);
  if (!is_floating(real_type(a.dtype())) || !isnan(values(-1)).item<bool>()) return places;
  const Array earlier = reshape(cumsum(isnan(a)), a.shape()) - 1;
  if (!is_complex(a.dtype())) return where(isnan(a), places + earlier, places);
  const Array ranks = eval(argsort(argsort(compress(isnan(a), a))));
  return where(isnan(a), values.size() - ranks.size() + nodes::gather(ranks, earlier), places);
}

Distinct in_pieces(const Array& a, Wanted wanted) {
  const dim_t most = affordable(a);
  const Wanted of_piece{wanted.counts, wanted.indices};
  Distinct found;
  for (dim_t done = 0; done < a.size();) {
    const dim_t known = found.values.size();
    if (a.size() <= most && (a.size() <= usual_piece || known * piece_ratio > done)) {
      found = {};
      found = by_sorting(flatten(a), 0, wanted);
      if (wanted.inverse) found.inverse_indices = reshape(found.inverse_indices, a.shape());
      return found;
    }
    const dim_t length =
        std::max(std::min(std::max(usual_piece, known * piece_ratio), most), known / 2);
    const Array piece = piece_of(a, done, length);
    const Distinct more = by_sorting(piece, done, of_piece);
    done += piece.size();
    found = known == 0 ? more : merged(found, more, done, of_piece);
  }
  if (wanted.inverse) found.inverse_indices = places_among(found.values, a);
  return found;
}

// A bin for each integer in a range.
struct Binned {
  // The first bin's value, as i64.
  dim_t least;
  dim_t bins;
};

std::optional<Binned> binned(const Array& a) {
  if (is_floating(real_type(a.dtype()))) return std::nullopt;
  const dim_t most = std::min({most_bins, affordable(a), std::max(a.size(), least_piece)});
  ops::IntegerLimits limits = ops::limits_of(a.dtype());
  if (limits.greatest - limits.least >= most) {
    const Array least = min(a), greatest = max(a);
    eval({least, greatest});
    const auto read = [](const Array& x) -> ops::WideInteger {
      if (x.dtype() == u64) return x.item<std::uint64_t>();
      return x.item<dim_t>();
    };
    limits = {read(least), read(greatest)};
  }
  if (limits.greatest - limits.least >= most) return std::nullopt;
  return Binned{static_cast<dim_t>(limits.least),
                static_cast<dim_t>(limits.greatest - limits.least + 1)};
}

Distinct by_counting(std::string_view operation, const Array& a, Binned range, Wanted wanted) {
  const Array slots = a.astype(i64) - range.least;
  const Array counts = eval(ops::totals(operation, {range.bins}, slots, number(1, a.shape(), a)));
  const Array occurs = counts != 0;
  const Array used = flatnonzero(occurs);
  Distinct found{.values = (used + range.least).astype(a.dtype())};
  if (wanted.counts) found.counts = nodes::gather(counts, used);
  if (wanted.indices) {
    // The first position is the furthest from the end.
    const Array keys = (a.size() - positions_of(a)).astype(u64);
    const Array furthest = nodes::added(primitives::greatest_keys(range.bins, slots, keys));
    found.indices = a.size() - nodes::gather(furthest, used);
  }
  if (wanted.inverse) found.inverse_indices = nodes::gather(eval(cumsum(occurs) - 1), slots);
  return evaluated(found);
}

Distinct distinct(std::string_view operation, const Array& a, Wanted wanted) {
  const graph::OwnReads reads(
      operation, "the result's shape depends on them; count with bincount, or use sort");
  graph::require_readable(operation, graph::node_of(a));
  if (a.size() == 0)
    return {flatten(a), number(0, {0}, a), number(0, a.shape(), a), number(0, {0}, a)};
  try {
    const std::optional<Binned> range = binned(a);
    return range ? by_counting(operation, a, *range, wanted) : in_pieces(a, wanted);
  } catch (const ResourceError& error) {
    throw ResourceError(fmt::format(
        "{}: the distinct values, each NaN among them, must fit in memory and be sorted there; {}",
        operation, error.what()));
  }
}

}  // namespace

Array functions::unique_values(const Array& a) { return distinct("unique_values", a, {}).values; }

UniqueCounts functions::unique_counts(const Array& a) {
  const Distinct found = distinct("unique_counts", a, {.counts = true});
  return {found.values, found.counts};
}

UniqueInverse functions::unique_inverse(const Array& a) {
  const Distinct found = distinct("unique_inverse", a, {.inverse = true});
  return {found.values, found.inverse_indices};
}

UniqueAll functions::unique_all(const Array& a) {
  return distinct("unique_all", a, {.counts = true, .indices = true, .inverse = true});
}

}  // namespace ingot
