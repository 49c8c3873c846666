// Slice, compound and masked assignment. Each builds the variable's whole new value and only then
// replaces the old one, so a failure changes nothing.
#include "ingot/elementwise.hpp"
#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "ingot/scan.hpp"
#include "ingot/select.hpp"
#include "ingot/views.hpp"
#include "runtime/graph/node.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"

namespace ingot {
namespace {

// As in NumPy, the right side may have extra leading axes of extent 1.
Array right_side(std::string_view operation, const Operand& x, const Array& target,
                 const Shape& shape) {
  if (ops::scalar_of(x)) return ops::conform(operation, x, target.dtype(), shape, target.device());
  Array value = ops::array_of(x);
  const Shape& given = graph::node_of(value).shape;
  if (given == shape && value.dtype() == target.dtype()) return value;
  const dim_t* first = given.begin();
  while (given.end() - first > shape.size() && *first == 1) ++first;
  return ops::conform(operation, reshape(value, Shape(std::span(first, given.end()))),
                      target.dtype(), shape, target.device());
}

int kind_rank(DType dtype) {
  if (is_floating(dtype)) return 3;
  if (is_signed_integer(dtype)) return 2;
  return is_unsigned_integer(dtype) ? 1 : 0;
}

Array compound(std::string_view operation, const Array& target, const Array& result) {
  if (result.shape() != target.shape()) {
    reject(operation, "cannot store a result of shape {} in a target of shape {}", result.shape(),
           target.shape());
  }
  if (kind_rank(result.dtype()) > kind_rank(target.dtype())) {
    reject(operation,
           "cannot store a result of type {} in a target of type {}; convert with astype",
           result.dtype(), target.dtype());
  }
  return result.astype(target.dtype());
}

// A mask covers the leading axes of the array.
Array spread(const Array& mask, const Array& a) {
  const Shape shape = a.shape();
  Shape padded = mask.shape();
  if (mask.dtype() != boolean)
    reject("mask", "expected a boolean array, got {}; for indices use take", mask.dtype());
  if (padded.size() > shape.size() || !std::equal(padded.begin(), padded.end(), shape.begin())) {
    reject("mask", "expected the leading axes of shape {}, got {}", shape, padded);
  }
  while (padded.size() < shape.size()) padded.push_back(1);
  return broadcast_to(reshape(mask, padded), shape);
}

// Whether x is like a(mask), and would mean something else if it were broadcast to a.
bool has_value_per_choice(const Array& x, const Array& mask, const Array& a) {
  if (x.ndim() != a.ndim() - mask.ndim() + 1 || x.dim(0) == 1) return false;
  if (mask.ndim() == 1 && x.dim(0) == mask.size()) return false;
  return x.dim(0) == 0 || graph::node_of(x).chosen_from == mask.size();
}

// Moves the k-th value to where the mask is true for the k-th time.
Array at_choices(const Array& x, const Array& mask) {
  const auto count = count_nonzero(mask).item<dim_t>();
  if (x.dim(0) != count) {
    reject("masked assignment", "expected a value for each of {} chosen elements, got shape {}",
           count, x.shape());
  }
  if (count == 0) return graph::constant(0, {}, x.dtype(), x.device());
  return take(x, reshape(maximum(cumsum(mask) - 1, 0), mask.shape()), 0);
}

}  // namespace

void Slice::operator=(const Operand& x) && {
  Array& parent = parent_.variable();
  const graph::Strided region{extents_, strides_, offset_};
  parent = graph::update(parent, region, right_side("assignment", x, parent, region.shape));
}

void Slice::operator=(const Slice& x) && { std::move(*this) = Operand(x); }

Masked::Masked(Array& parent, const Array& mask) : parent_(parent), value_(parent), mask_(mask) {
  spread(mask, parent);
}

Operand Masked::whole(const Operand& x, Array& holder) const {
  if (ops::scalar_of(x)) return x;
  if (x.masked_ != nullptr && &graph::node_of(x.masked_->mask_) == &graph::node_of(mask_) &&
      x.masked_->value_.ndim() == value_.ndim()) {
    return x.masked_->value_;
  }
  const Array given = ops::array_of(x);
  // Constructed in place: assigning would mark the value as a loop's variable.
  std::construct_at(&holder,
                    has_value_per_choice(given, mask_, value_) ? at_choices(given, mask_) : given);
  return holder;
}

void Masked::operator=(const Operand& x) && {
  Array& parent = parent_.variable();
  Array holder;
  // NumPy would take any list of one value per chosen element, so the message says what is meant.
  const Array values = right_side("masked assignment, which is where(mask, x, a)", whole(x, holder),
                                  parent, parent.shape());
  parent = where(spread(mask_, parent), values, parent);
}

void Masked::operator=(const Masked& x) && { std::move(*this) = Operand(x); }

Array Array::masked(const Array& mask) const {
  const Array keep = spread(mask, *this);
  Shape chosen{count_nonzero(mask).item<dim_t>()};
  for (dim_t axis = mask.ndim(); axis < ndim(); ++axis) chosen.push_back(dim(axis));
  Array values = reshape(graph::compact(keep, *this, graph::volume(chosen)), chosen);
  graph::node_of(values).chosen_from = mask.size();
  return values;
}

#define INGOT_DEFINE(op)                                                      \
  Array& Array::operator op##=(const Operand & x)& {                          \
    return *this = compound(#op "=", *this, *this op x);                      \
  }                                                                           \
  void Slice::operator op##=(const Operand & x)&& {                           \
    std::move(*this) = compound(#op "=", *this, Operand(*this) op x);         \
  }                                                                           \
  void Masked::operator op##=(const Operand & x)&& {                          \
    Array holder;                                                             \
    std::move(*this) = compound(#op "=", value_, value_ op whole(x, holder)); \
  }
INGOT_COMPOUND_OPERATORS(INGOT_DEFINE)

}  // namespace ingot
