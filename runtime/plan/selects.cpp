#include "runtime/plan/selects.hpp"

#include <algorithm>
#include <optional>

#include "jit/ir/arithmetic.hpp"
#include "jit/support/integers.hpp"
#include "runtime/plan/assemblies.hpp"

namespace ingot::plan {
namespace {

using graph::Emission;
using graph::Operation;
using primitives::Term;

// They share a name, which is all that a plan shows of them.
constexpr std::string_view name = "select_part";

constexpr Operation quotient{.name = name,
                             .emit = [](const Emission& e) { return div_u(e[0], e[1]); }};

// Takes a sum, a coordinate and its stride.
constexpr Operation step{.name = name,
                         .emit = [](const Emission& e) { return e[0] + e[1] * e[2]; }};

constexpr Operation unit_step{.name = name, .emit = [](const Emission& e) { return e[0] + e[1]; }};

// Takes two values, a coordinate and a bound.
constexpr Operation if_below{
    .name = name,
    .emit = [](const Emission& e) { return select(e[2] < e[3], e[0], e[1]); },
    .nan_bits = graph::NanBits::moves};

// The walk's position at the assembly's origin. It may wrap around, as the kernel's sum does.
dim_t origin_of(const PartSource::Part& part) {
  auto origin = static_cast<std::uint64_t>(part.walk.offset);
  for (std::size_t axis = 0; axis < part.region.size(); ++axis) {
    origin -= static_cast<std::uint64_t>(part.region[axis].low) *
              static_cast<std::uint64_t>(part.walk.strides[axis]);
  }
  return static_cast<dim_t>(origin);
}

}  // namespace

std::vector<PartSource> sources_of(const Function& function, const Fusion& fusion,
                                   std::size_t assembly) {
  std::vector<PartSource> sources;
  for (std::size_t link = assembly; function[link].recipe.assembles;
       link = function[link].operands[0]) {
    const std::size_t id = function[link].operands[1];
    const Value& part = function[id];
    const bool is_fused_view = part.kind() == Kind::view && !fusion.placements[id].group;
    const std::size_t value = is_fused_view ? part.operands[0] : id;
    auto source = std::ranges::find(sources, value, &PartSource::value);
    if (source == sources.end()) source = sources.insert(source, {value});
    source->parts.push_back(
        {region_of(function[link]),
         regions::affine_of(is_fused_view ? part.view : graph::Strided::whole(part.shape))});
  }
  return sources;
}

Selects::Point Selects::point_at(std::size_t position, const Shape& shape) {
  Point point{shape, std::vector<std::size_t>(as_size(shape.size()))};
  for (dim_t axis = shape.size() - 1; axis > 0; --axis) {
    const std::size_t above = apply(quotient, {position, number(shape[axis])});
    point.coordinates[as_size(axis)] = apply(step, {position, above, number(-shape[axis])});
    position = above;
  }
  point.coordinates[0] = position;
  return point;
}

std::size_t Selects::position_in(const PartSource& source, dim_t size, const Point& point) {
  std::optional<std::size_t> chosen;
  for (const PartSource::Part& part : source.parts) {
    std::size_t sum = number(origin_of(part));
    for (std::size_t axis = 0; axis < part.region.size(); ++axis) {
      const dim_t stride = part.walk.strides[axis];
      if (stride == 1) {
        sum = apply(unit_step, {sum, point.coordinates[axis]});
      } else if (stride != 0) {
        sum = apply(step, {sum, point.coordinates[axis], number(stride)});
      }
    }
    chosen = chosen ? choose(part, point, sum, *chosen) : sum;
  }
  return add({.kind = Term::Kind::clamp, .dtype = i64, .operands = {*chosen, number(size - 1)}});
}

std::size_t Selects::choose(const PartSource::Part& part, const Point& point, std::size_t inside,
                            std::size_t outside) {
  for (dim_t axis = 0; axis < point.shape.size(); ++axis) {
    const auto [low, high] = part.region[as_size(axis)];
    const std::size_t at = point.coordinates[as_size(axis)];
    if (low > 0) inside = apply(if_below, {outside, inside, at, number(low)});
    if (high + 1 < point.shape[axis])
      inside = apply(if_below, {inside, outside, at, number(high + 1)});
  }
  return inside;
}

std::size_t Selects::number(dim_t value) {
  const auto [found, is_new] = numbers_.try_emplace(value);
  if (is_new) found->second = add({Term::Kind::scalar, i64, i64, add_scalar_(value)});
  return found->second;
}

// The result has the type of the first operand.
std::size_t Selects::apply(const Operation& operation, std::vector<std::size_t> operands) {
  const DType dtype = formula_.terms[operands[0]].dtype;
  return add({.kind = Term::Kind::operation,
              .dtype = dtype,
              .operation = &operation,
              .operands = std::move(operands)});
}

std::size_t Selects::add(Term term) {
  formula_.terms.push_back(std::move(term));
  return formula_.terms.size() - 1;
}

}  // namespace ingot::plan
