// `einsum`: products whose axes are paired by label.
#include <algorithm>
#include <array>

#include "ingot/products.hpp"
#include "ingot/reduce.hpp"
#include "jit/support/integers.hpp"
#include "runtime/ops/contraction.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/promotion.hpp"
#include "runtime/ops/subscripts.hpp"

namespace ingot::functions {
namespace {

using ops::Labels;

struct Labelled {
  Array values;
  Labels labels;

  // It is 1 for a label that it lacks.
  dim_t extent(char label) const {
    const std::size_t axis = labels.find(label);
    return axis == Labels::npos ? 1 : values.dim(static_cast<dim_t>(axis));
  }

  // A repeated label walks a diagonal.
  dim_t step(char label) const {
    const Shape steps = ops::steps_of(values);
    dim_t total = 0;
    for (dim_t axis = 0; axis < steps.size(); ++axis)
      total += labels[as_size(axis)] == label ? steps[axis] : 0;
    return total;
  }
};

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

// Each of them once, where it first occurs.
template <class Wanted>
Labels distinct(const Labels& labels, Wanted is_wanted) {
  Labels found;
  for (const char label : labels) {
    if (is_wanted(label) && !has(found, label)) found += label;
  }
  return found;
}

Labels summed_labels(const Labels& labels, const Labels& kept) {
  return distinct(labels, [&](char label) { return !has(kept, label); });
}

Array sum_of_one(const Labelled& a, const Labels& kept, ops::ProductTypes types) {
  graph::Strided view;
  std::vector<dim_t> summed;
  for (const char label : kept + summed_labels(a.labels, kept)) {
    if (!has(kept, label)) summed.push_back(view.shape.size());
    view.add_axis(a.extent(label), a.step(label));
  }
  const Array terms = nodes::view(a.values, view).astype(types.input);
  if (summed.empty()) return terms.astype(types.result);
  const DType dtype = types.input == types.result ? types.input : types.unrounded();
  return sum(terms, {.axis = summed, .dtype = dtype}).astype(types.result);
}

Array product_of_two(const Labelled& a, const Labelled& b, const Labels& kept,
                     ops::ProductTypes types) {
  const auto axes_of = [&](const Labels& labels) {
    std::vector<ops::ProductAxis> axes;
    for (const char label : labels) {
      const dim_t extent = a.extent(label) == 1 ? b.extent(label) : a.extent(label);
      axes.push_back({extent, a.step(label), b.step(label)});
    }
    return axes;
  };
  return ops::contract("einsum", a.values, b.values,
                       {axes_of(kept), axes_of(summed_labels(a.labels + b.labels, kept))}, types);
}

}  // namespace

Array einsum(std::string_view subscripts, const std::vector<Array>& operands,
             const MatmulOptions& options) {
  const ops::Subscripts parsed = ops::parse_subscripts(subscripts, operands);
  ops::Promotion promotion;
  for (const Array& a : operands) promotion.add(a.dtype());
  const ops::ProductTypes types = ops::product_types("einsum", promotion.result(), options.dtype);
  const auto operand = [&](std::size_t i) {
    return Labelled{operands[i].astype(types.input), parsed.operands[i]};
  };
  if (operands.size() == 1) return sum_of_one(operand(0), parsed.result, types);

  // A label is summed once the last operand that has it is taken in.
  std::array<std::size_t, 128> last_use{};
  for (std::size_t i = 0; i <= operands.size(); ++i) {
    for (const char label : i < operands.size() ? parsed.operands[i] : parsed.result)
      last_use[static_cast<unsigned char>(label)] = i;
  }
  Labelled partial = operand(0);
  const std::size_t last = operands.size() - 1;
  for (std::size_t i = 1; i < last; ++i) {
    const Labels kept = distinct(partial.labels + parsed.operands[i], [&](char label) {
      return last_use[static_cast<unsigned char>(label)] > i;
    });
    partial = {
        product_of_two(partial, operand(i), kept, {partial.values.dtype(), types.unrounded()}),
        kept};
  }
  return product_of_two(partial, operand(last), parsed.result,
                        {partial.values.dtype(), types.result});
}

}  // namespace ingot::functions
