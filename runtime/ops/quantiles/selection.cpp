#include "runtime/ops/quantiles/selection.hpp"

#include "ingot/operators.hpp"
#include "ingot/views.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/positions.hpp"

namespace ingot::quantiles {

Array Sample::nans() const { return mask ? *mask & isnan(values) : isnan(values); }

Array Sample::numbers() const {
  const Array is_number = logical_not(isnan(values));
  return mask ? *mask & is_number : is_number;
}

Lines::Lines(Sample sample, std::uint32_t along)
    : Sample(std::move(sample)), axes(along), with_ones(values.shape()) {
  for (dim_t axis = 0; axis < values.ndim(); ++axis) {
    if (graph::has_axis(axes, axis)) {
      length *= std::exchange(with_ones[axis], 1);
    } else {
      kept.push_back(values.dim(axis));
    }
  }
}

std::vector<Array> JointSelection::keys_at(const std::vector<Array>& ranks) {
  const Shape one = ranks[0].shape();
  const auto keys_like = [&](const Array& all) {
    return reshape(keys_in_columns(reshape(all, {-1, lines_})), all.shape());
  };
  if (ranks.size() == 1) return {keys_like(ranks[0])};
  Shape two{2};
  for (const dim_t extent : one) two.push_back(extent);
  const Array keys =
      keys_like(where(ops::coordinates(two, 0, ranks[0].device()) == 0, ranks[0], ranks[1]));
  return {keys(0), keys(1)};
}

}  // namespace ingot::quantiles
