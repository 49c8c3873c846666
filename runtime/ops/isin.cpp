// Membership of a set. Only the set is stored, so the elements stream.
#include <algorithm>
#include <optional>

#include "ingot/eval.hpp"
#include "ingot/operators.hpp"
#include "ingot/select.hpp"
#include "ingot/sets.hpp"
#include "ingot/sort.hpp"
#include "ingot/views.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/evaluator/storing.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/extremes.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot {
namespace {

// Comparing with each of so many is as fast as one gather.
constexpr dim_t most_compared = 12;
// A flag takes a byte. So many for each integer take no more than sorting those would.
constexpr dim_t flags_per_integer = 16;
constexpr dim_t usual_flags = dim_t{1} << 24;

Array by_comparing(const Operand& elements, const Array& set) {
  Array found = elements == set(0);
  for (dim_t i = 1; i < set.size(); ++i) found = found | (elements == set(i));
  return found;
}

// For integers that lie close together: a flag for each in their range, and a last for all others.
std::optional<Array> by_flags(const Operand& operand, const Array& set) {
  if (ops::scalar_of(operand) || !is_integer(ops::dtype_of_operand(operand)) ||
      !is_integer(set.dtype()) || graph::is_traced(set) || evaluator::is_delegated())
    return std::nullopt;
  const Array elements = ops::array_of(operand);
  const std::optional<ops::IntegerLimits> limits = ops::measured_limits(set);
  // Beyond this, a bit pattern stands for different numbers in i64 and u64.
  if (!limits || limits->greatest > ops::limits_of(i64).greatest) return std::nullopt;
  const ops::WideInteger most = std::max(ops::WideInteger{flags_per_integer} * set.size(),
                                         std::min<ops::WideInteger>(elements.size(), usual_flags));
  if (limits->greatest - limits->least >= most) return std::nullopt;
  const auto least = static_cast<dim_t>(limits->least);
  const auto greatest = static_cast<dim_t>(limits->greatest);
  const dim_t others = greatest - least + 1;
  if (evaluator::too_large_to_store({others}, boolean, set.device())) return std::nullopt;
  const Array flags = nodes::scatter(graph::constant(false, {others + 1}, boolean, set.device()),
                                     set.astype(i64) - least,
                                     graph::constant(true, set.shape(), boolean, set.device()));
  // Evaluated at once, since a borrowed set could leave the measured range later.
  const graph::OwnReads reads("isin", "their range must be measured");
  eval(flags);
  const Array inside = (elements >= least) & (elements <= greatest);
  return nodes::gather(flags, where(inside, elements.astype(i64) - least, others));
}

Array by_searching(const Operand& elements, const Array& set) {
  // Repeats would only lengthen the search, but a trace cannot know how many there are.
  const Array table = graph::is_traced(set) ? sort(set) : unique_values(set);
  return nodes::gather(table, minimum(searchsorted(table, elements), table.size() - 1)) == elements;
}

Array found_in(const Operand& elements, const Operand& given) {
  if (ops::scalar_of(given)) return elements == given;
  const Array set = flatten(ops::array_of(given));
  if (set.size() == 0) {
    const Shape shape = ops::scalar_of(elements) ? Shape() : ops::array_of(elements).shape();
    return graph::constant(false, shape, boolean, set.device());
  }
  if (set.size() <= most_compared) return by_comparing(elements, set);
  std::optional<Array> found = by_flags(elements, set);
  return found ? *found : by_searching(elements, set);
}

}  // namespace

Array functions::isin(const Operand& elements, const Operand& set, const IsinOptions& options) {
  // A selection is made once, however often it is read.
  const Array found =
      ops::scalar_of(elements) ? found_in(elements, set) : found_in(ops::array_of(elements), set);
  return options.invert ? logical_not(found) : found;
}

}  // namespace ingot
