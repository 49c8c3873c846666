#include "runtime/ops/positions.hpp"

#include <algorithm>
#include <vector>

#include "ingot/eval.hpp"
#include "ingot/inspect.hpp"
#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/plan/evaluate.hpp"

namespace ingot::ops {
namespace {

using graph::Strided;

// One pass that reads no more than it would write is as cheap as reading a stored copy.
bool is_worth_storing(const Array& a) {
  if (graph::reads_source(a) || too_large_to_store(a.shape(), a.dtype(), a.device())) return false;
  const Plan plan = explain(a);
  if (plan.kernels.size() != 1) return !plan.kernels.empty();
  const Plan::Kernel& kernel = plan.kernels[0];
  return kernel.elements > a.size() || kernel.bytes_read > 2 * kernel.bytes_written;
}

}  // namespace

Array mapped_positions(const Strided& map, Device device) {
  dim_t last = map.offset;
  for (dim_t axis = 0; axis < map.shape.size(); ++axis) {
    last += std::max<dim_t>(map.shape[axis] - 1, 0) * std::max<dim_t>(map.strides[axis], 0);
  }
  return graph::view(graph::positions({last + 1}, device), map);
}

Array coordinates(const Shape& shape, dim_t axis, Device device) {
  return spread(graph::positions({shape[axis]}, device), shape, axis);
}

Array spread(const Array& a, const Shape& shape, dim_t first_axis) {
  const Strided own = Strided::whole(a.shape());
  Strided view;
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    const dim_t source = axis - first_axis;
    const bool varies = source >= 0 && source < a.ndim() && own.shape[source] != 1;
    view.add_axis(shape[axis], varies ? own.strides[source] : 0);
  }
  return graph::view(a, view);
}

Strided span_of(const Shape& shape, dim_t axis, dim_t start, dim_t count) {
  Strided span = Strided::whole(shape);
  span.shape[axis] = count;
  span.offset = start * span.strides[axis];
  return span;
}

Array take_unchecked(std::string_view operation, const Array& a, const Array& indices, dim_t axis) {
  const Strided source = Strided::whole(a.shape());
  if (a.ndim() - 1 + indices.ndim() > max_rank) {
    reject(operation, "expected a result of at most {} axes, got shape {} and indices of shape {}",
           max_rank, a.shape(), indices.shape());
  }
  Strided others;
  for (dim_t i = 0; i < a.ndim(); ++i) {
    if (i != axis) {
      others.add_axis(source.shape[i], source.strides[i]);
    } else {
      for (const dim_t extent : indices.shape()) others.add_axis(extent, 0);
    }
  }
  if (graph::checked_volume(operation, others.shape) == 0) {
    return graph::constant(0, others.shape, a.dtype(), a.device());
  }
  if (a.ndim() == 1) return graph::gather(a, indices);
  const Array along = spread(indices, others.shape, axis) * source.strides[axis];
  return graph::gather(a, along + mapped_positions(others, a.device()));
}

bool too_large_to_store(const Shape& shape, DType dtype, Device device) {
  return plan::is_burden(graph::volume(shape) * size_of(dtype),
                         plan::conditions_for(device, plan::Purpose::store).capacity);
}

bool too_large_to_assemble(const Shape& shape, DType dtype, std::span<const Array> parts) {
  return std::ranges::none_of(parts, graph::reads_source) &&
         too_large_to_store(shape, dtype, parts[0].device());
}

void eval_summaries(const Array& a, std::initializer_list<Array> summaries) {
  std::vector<Array> wanted(summaries);
  if (is_worth_storing(a)) wanted.push_back(a);
  eval(wanted);
}

Extremes checked_extremes(std::string_view operation, std::string_view noun, const Array& a,
                          dim_t first, dim_t last) {
  if (a.size() == 0) return {};
  if (!is_integer(a.dtype())) {
    reject(operation, "expected an integer {}, got {}", noun, a.dtype());
  }
  const auto refuse = [&](auto value) {
    if (last < first) reject(operation, "expected no {} for an extent of 0, got {}", noun, value);
    reject(operation, "expected each {} in [{}, {}], got {}", noun, first, last, value);
  };
  const Array least = min(a).astype(i64);
  const Array greatest = max(a).astype(i64);
  eval_summaries(a, {least, greatest});
  const Extremes found{least.item<dim_t>(), greatest.item<dim_t>()};
  if (a.dtype() == u64 && found.greatest < 0) refuse(static_cast<std::uint64_t>(found.greatest));
  if (found.greatest > last) refuse(found.greatest);
  if (found.least < first) refuse(found.least);
  return found;
}

Extremes checked_range(std::string_view operation, std::string_view noun, const Array& a,
                       dim_t first, dim_t last) {
  if (is_integer(a.dtype()) && size_of(a.dtype()) < size_of(i64)) {
    const dim_t values = dim_t{1} << (8 * size_of(a.dtype()));
    const dim_t least = is_signed_integer(a.dtype()) ? -values / 2 : 0;
    if (least >= first && least + values - 1 <= last) return {least, least + values - 1};
  }
  return checked_extremes(operation, noun, a, first, last);
}

}  // namespace ingot::ops
