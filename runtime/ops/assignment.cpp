// Slice, compound and masked assignment. Each builds the variable's whole new value and only then
// replaces the old one, so a failure changes nothing.
#include <limits>

#include "ingot/elementwise.hpp"
#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "ingot/scan.hpp"
#include "ingot/select.hpp"
#include "ingot/views.hpp"
#include "runtime/graph/node.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/checks.hpp"
#include "runtime/ops/choice.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/ops/promotion.hpp"

namespace ingot {
namespace {

// As in NumPy, the right side may have extra leading axes of extent 1.
Array with_rank_at_most(const Array& x, dim_t rank) {
  const Shape& given = graph::node_of(x).shape;
  const dim_t* first = given.begin();
  while (given.end() - first > rank && *first == 1) ++first;
  return reshape(x, Shape(std::span(first, given.end())));
}

Array conformed(std::string_view operation, const Operand& x, const Array& target,
                const Shape& shape) {
  if (ops::scalar_of(x)) return ops::conform(operation, x, target.dtype(), shape, target.device());
  Array value = ops::array_of(x);
  if (graph::node_of(value).shape == shape && value.dtype() == target.dtype()) return value;
  return ops::conform(operation, with_rank_at_most(value, shape.size()), target.dtype(), shape,
                      target.device());
}

Array compound(std::string_view operation, const Array& target, const Array& result) {
  if (result.shape() != target.shape()) {
    reject(operation, "cannot store a result of shape {} in a target of shape {}", result.shape(),
           target.shape());
  }
  if (ops::kind_rank(result.dtype()) > ops::kind_rank(target.dtype())) {
    reject(operation,
           "cannot store a result of type {} in a target of type {}; convert with astype",
           result.dtype(), target.dtype());
  }
  return result.astype(target.dtype());
}

bool names_rows(const Array& mask) { return mask.dtype() != boolean; }

// A mask covers the leading axes of the array.
Array spread(const Array& mask, const Array& a) {
  const Shape shape = a.shape();
  Shape padded = mask.shape();
  if (mask.dtype() != boolean)
    reject("mask", "expected a boolean array, got {}; for indices use take or put", mask.dtype());
  if (padded.size() > shape.size() || !std::equal(padded.begin(), padded.end(), shape.begin())) {
    reject("mask", "expected the leading axes of shape {}, got {}", shape, padded);
  }
  while (padded.size() < shape.size()) padded.push_back(1);
  return broadcast_to(reshape(mask, padded), shape);
}

// The shape of a(mask), if that chooses so many.
Shape chosen_shape(dim_t count, const Array& mask, const Array& a) {
  Shape chosen{count};
  for (dim_t axis = mask.ndim(); axis < a.ndim(); ++axis) chosen.push_back(a.dim(axis));
  return chosen;
}

// The shape of a(mask). This evaluates the mask.
Shape chosen_shape(const Array& mask, const Array& a) {
  const graph::OwnReads reads(
      "a(mask)",
      "the result's shape depends on the mask; keep all the elements, as in "
      "a(mask) = f(a) or sum(where(mask, a, 0))");
  return chosen_shape(count_nonzero(mask).item<dim_t>(), mask, a);
}

// Values that were to be one for each chosen element.
struct Mismatch {
  std::string_view operation;
  Shape given;
  // What else they could have been.
  std::string alternative{};

  [[noreturn]] void refuse(const Shape& chosen) const {
    reject(operation,
           "expected a value for each of {} chosen elements, in shape {}{}, got shape {}",
           chosen[0], chosen, alternative, given);
  }
};

std::string or_broadcast_to(const Shape& shape) {
  return fmt::format(", or a shape that broadcasts to {}", shape);
}

// Moves the k-th row of x, which broadcasts to `chosen`, to where the mask is true for the k-th
// time. The result broadcasts to the masked array.
Array at_choices(const Array& x, const Array& mask, const Shape& chosen) {
  if (chosen[0] == 0) return graph::constant(0, {}, x.dtype(), x.device());
  Array rows = with_rank_at_most(x, chosen.size());
  if (rows.ndim() < chosen.size()) return rows;
  if (rows.dim(0) == 1) return rows(0);
  // The running count may be stored for every element of the mask, so it is kept narrow. It is
  // known to be in range, and checking it would store it again.
  const DType counter = chosen[0] <= std::numeric_limits<std::int32_t>::max() ? i32 : i64;
  const Array places = maximum(cumsum(mask, {.dtype = counter}) - 1, 0).astype(i64);
  return ops::take_unchecked("masked assignment", rows, reshape(places, mask.shape()), 0);
}

// The same for a traced mask, which must choose as many as x has rows whenever it is computed.
Array at_traced_choices(const Array& x, const Array& mask, const Array& a,
                        const Mismatch& mismatch) {
  const dim_t rank = a.ndim() - mask.ndim() + 1;
  const Array rows = with_rank_at_most(x, rank);
  const Shape chosen = chosen_shape(rows.ndim() == rank ? rows.dim(0) : 1, mask, a);
  if (!ops::broadcasts_to(rows.shape(), chosen)) {
    reject(mismatch.operation,
           "expected a value of shape {} for each chosen element{}, got shape {}",
           Shape(std::span(chosen.begin() + 1, chosen.end())), mismatch.alternative, x.shape());
  }
  Array placed = at_choices(rows, mask, chosen);
  if (chosen[0] == 1) return placed;
  const auto judge = [mismatch, chosen](std::span<const dim_t> count) {
    Shape found = chosen;
    found[0] = count[0];
    if (found != chosen) mismatch.refuse(found);
  };
  const std::string rule = fmt::format("{}: {} is {}{}", mismatch.operation, mismatch.given, chosen,
                                       mismatch.alternative);
  return ops::checked_later(placed, {count_nonzero(mask)}, rule, judge);
}

// If x would mean something else as a value per chosen element, the selection that it came from.
const ops::Selection* rival_reading(const Array& rows, const Array& mask, const Array& a) {
  if (mask.ndim() < 2 || rows.ndim() != a.ndim() - mask.ndim() + 1 || rows.dim(0) == 1)
    return nullptr;
  return ops::first_axis_selection(rows, mask.size());
}

void write_where(Array& a, const Array& mask, const Array& values) {
  a = ops::written_back(where(spread(mask, a), values, a));
}

}  // namespace

void Slice::operator=(const Operand& x) && {
  Array& parent = parent_.variable();
  if (choice_) {
    parent = choice_->written(parent, conformed("assignment", x, parent, shape()));
    return;
  }
  const graph::Strided region{extents_, strides_, offset_};
  parent = ops::written_back(
      nodes::update(parent, region, conformed("assignment", x, parent, region.shape)));
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it writes to the parent, not to its members.
void Slice::operator=(const Slice& x) && { std::move(*this) = Operand(x); }

Masked::Masked(Array& parent, const Array& mask) : parent_(parent), value_(parent), mask_(mask) {
  // Each of these checks the mask.
  names_rows(mask) ? value_.masked(mask) : spread(mask, parent);
}

// The array x as one that broadcasts to the parent.
Array Masked::right_side(const Operand& x) const {
  if (x.masked_ != nullptr && &graph::node_of(x.masked_->mask_) == &graph::node_of(mask_) &&
      x.masked_->value_.ndim() == value_.ndim()) {
    return x.masked_->value_;
  }
  Array given = ops::array_of(x);
  const Array rows = with_rank_at_most(given, value_.ndim() - mask_.ndim() + 1);
  const bool broadcasts = ops::broadcasts_to(given.shape(), value_.shape());
  const ops::Selection* const rival = rival_reading(rows, mask_, value_);
  if (broadcasts && rival == nullptr)
    return mask_.ndim() == 0 ? with_rank_at_most(given, value_.ndim()) : given;
  if (!broadcasts && graph::is_traced(mask_)) {
    return at_traced_choices(given, mask_, value_,
                             {"masked assignment", given.shape(), or_broadcast_to(value_.shape())});
  }
  const Shape chosen = chosen_shape(mask_, value_);
  if (ops::broadcasts_to(rows.shape(), chosen)) return at_choices(rows, mask_, chosen);
  // All that another mask chose is a list of the wrong length, even if it happens to broadcast.
  // With more axes than a list has, it was shaped to broadcast.
  if (broadcasts && (rival->count != rows.dim(0) || given.ndim() > rows.ndim())) return given;
  Mismatch{"masked assignment", given.shape(), broadcasts ? "" : or_broadcast_to(value_.shape())}
      .refuse(chosen);
}

void Masked::operator=(const Operand& x) && {
  Array& parent = parent_.variable();
  if (names_rows(mask_)) return parent(mask_, ellipsis) = x;
  write_where(parent, mask_,
              conformed("masked assignment", ops::scalar_of(x) ? x : Operand(right_side(x)), parent,
                        parent.shape()));
}

void Masked::operator=(const Masked& x) && { std::move(*this) = Operand(x); }

void functions::place(Array& a, const Array& mask, const Operand& values) {
  spread(mask, a);
  if (ops::scalar_of(values)) return write_where(a, mask, conformed("place", values, a, a.shape()));
  const Array given = ops::array_of(values);
  const Mismatch mismatch{"place", given.shape()};
  const auto placed = [&] {
    if (graph::is_traced(mask)) return at_traced_choices(given, mask, a, mismatch);
    const Shape chosen = chosen_shape(mask, a);
    if (!ops::broadcasts_to(given.shape(), chosen)) mismatch.refuse(chosen);
    return at_choices(given, mask, chosen);
  };
  write_where(a, mask, conformed("place", placed(), a, a.shape()));
}

Array Array::masked(const Array& mask) const {
  if (names_rows(mask)) return (*this)(mask, ellipsis);
  const Array keep = spread(mask, *this);
  const Shape chosen = chosen_shape(mask, *this);
  Array values = reshape(nodes::compact(keep, *this, graph::volume(chosen)), chosen);
  return ops::selected(std::move(values), shape(), mask.size());
}

#define INGOT_DEFINE(op)                                                            \
  Array& Array::operator op##=(const Operand & x)& {                                \
    return *this = compound(#op "=", *this, *this op x);                            \
  }                                                                                 \
  void Slice::operator op##=(const Operand & x)&& {                                 \
    std::move(*this) = compound(#op "=", *this, Operand(*this) op x);               \
  }                                                                                 \
  void Masked::operator op##=(const Operand & x)&& {                                \
    if (names_rows(mask_)) return parent_.variable()(mask_, ellipsis) op## = x;     \
    const Array result = value_ op(ops::scalar_of(x) ? x : Operand(right_side(x))); \
    write_where(parent_.variable(), mask_, compound(#op "=", value_, result));      \
  }
INGOT_COMPOUND_OPERATORS(INGOT_DEFINE)

}  // namespace ingot
