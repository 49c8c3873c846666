// Every draw from the dice is a statement of its own, since C++ leaves the order of arguments open.
#include "test/support/random_expression.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ingot/ingot.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test {
namespace {

std::string code_of(Position position) {
  if (position.origin() == Position::Origin::open) return "{}";
  if (position.origin() == Position::Origin::end)
    return fmt::format("ig::end - {}", -position.value());
  return std::to_string(position.value());
}

std::string code_of(const Index& index) {
  switch (index.kind()) {
    case Index::Kind::newaxis: return "newaxis";
    case Index::Kind::ellipsis: return "ellipsis";
    case Index::Kind::element: return code_of(index.start());
    default:
      return fmt::format("{{{}, {}, {}}}", code_of(index.start()), code_of(index.stop()),
                         index.step());
  }
}

/// The size with empty axes counted as 1, which is what an operand that broadcasts may have.
dim_t bulk_of(const Shape& shape) {
  dim_t bulk = 1;
  for (const dim_t extent : shape) bulk *= std::max<dim_t>(extent, 1);
  return bulk;
}

Shape inserted(const Shape& shape, dim_t axis, dim_t extent) {
  std::vector<dim_t> extents(shape.begin(), shape.end());
  extents.insert(extents.begin() + axis, extent);
  return extents;
}

Twin reshape(const Twin& a, const Shape& shape) {
  if (a.host.shape == shape) return a;
  return {ingot::reshape(a.array, shape), naive::reshape(a.host, shape),
          fmt::format("reshape({}, {})", a.code, test::code_of(shape))};
}

Twin permute(const Twin& a, const Shape& axes) {
  return {permute_dims(a.array, axes), naive::permute_dims(a.host, axes),
          fmt::format("permute_dims({}, {})", a.code, test::code_of(axes))};
}

Twin slice(const Twin& a, const std::vector<Index>& indices) {
  if (indices.empty()) return a;
  return {a.array.slice(indices), naive::slice(a.host, indices),
          fmt::format("Array({}({}))", a.code, test::code_of(indices))};
}

Twin broadcast(const Twin& a, const Shape& shape) {
  return {broadcast_to(a.array, shape), naive::broadcast_to(a.host, shape),
          fmt::format("broadcast_to({}, {})", a.code, test::code_of(shape))};
}

Twin cast(const Twin& a, DType type) {
  return {a.array.astype(type), naive::astype(a.host, type),
          fmt::format("{}.astype({})", a.code, name_of(type))};
}

}  // namespace

std::string code_of(const Shape& shape) { return fmt::format("{{{}}}", fmt::join(shape, ", ")); }

std::string code_of(const std::vector<Index>& indices) {
  std::string code;
  for (const Index& index : indices) code += (code.empty() ? "" : ", ") + code_of(index);
  return code;
}

dim_t RandomExpressions::any_extent(dim_t most) {
  if (dice.one_in(60)) return 0;
  if (dice.one_in(5)) return dice.between(1, std::max<dim_t>(most, 1));
  constexpr std::array awkward{1,  1,  2,  2,  3,  3,  4,   5,   7,    8,    9,    15,   16,
                               17, 31, 33, 63, 64, 65, 129, 257, 1023, 1024, 1025, 2049, 5121};
  while (true) {
    const dim_t extent = dice.pick(awkward);
    if (extent == 1 || extent <= most) return extent;
  }
}

DType RandomExpressions::any_type() { return dice.one_in(5) ? dice.pick(all_types) : usual_type_; }

Shape RandomExpressions::shuffled_axes(dim_t rank) {
  Shape axes;
  for (dim_t axis = 0; axis < rank; ++axis) axes = inserted(axes, dice.below(axis + 1), axis);
  return axes;
}

Shape RandomExpressions::any_shape() {
  Shape shape;
  for (dim_t rank = dice.pick(std::array{0, 1, 1, 2, 2, 2, 2, 3, 3, 4}); rank > 0; --rank) {
    const dim_t room = size_ / bulk_of(shape);
    const dim_t extent =
        rank == 1 && dice.one_in(2) ? dice.between(room / 2, room) : any_extent(room);
    shape = inserted(shape, dice.below(shape.size() + 1), extent);
  }
  return shape;
}

Shape RandomExpressions::broadcastable(const Shape& shape) {
  if (!dice.one_in(3)) return shape;
  Shape smaller;
  for (dim_t axis = dice.one_in(2) ? 0 : dice.below(shape.size() + 1); axis < shape.size();
       ++axis) {
    smaller.push_back(dice.one_in(2) ? 1 : shape[axis]);
  }
  return smaller;
}

Index RandomExpressions::range_within(dim_t length, dim_t extent) {
  if (length == 0) return {extent, 0};
  const dim_t widest = length == 1 ? 3 : std::min<dim_t>(3, (extent - 1) / (length - 1));
  const dim_t step = dice.one_in(2) ? 1 : dice.between(1, widest);
  const dim_t span = (length - 1) * step;
  const dim_t first = dice.below(extent - span);
  if (dice.one_in(5)) return {first + span - extent, first == 0 ? Position{} : first - 1, -step};
  return {first, ingot::end - (extent - first - span - 1), step};
}

std::vector<Index> RandomExpressions::any_slice(const Shape& shape) {
  std::vector<Index> indices;
  const dim_t first_axis = shape.empty() || dice.one_in(6) ? dice.below(shape.size() + 1) : -1;
  if (first_axis >= 0) indices.push_back(ellipsis);
  for (dim_t axis = std::max<dim_t>(first_axis, 0); axis < shape.size(); ++axis) {
    const dim_t extent = shape[axis];
    if (dice.one_in(20)) indices.push_back(newaxis);
    if (extent == 0 || dice.one_in(4)) {
      indices.emplace_back();
    } else if (dice.one_in(4)) {
      indices.emplace_back(dice.between(-extent, extent - 1));
    } else {
      const dim_t least = dice.one_in(2) ? std::max<dim_t>(extent - 2, 1) : 0;
      indices.push_back(range_within(dice.between(least, extent), extent));
    }
  }
  return indices;
}

Twin RandomExpressions::fresh(const Shape& shape) {
  const DType type = any_type();
  const std::string arguments = fmt::format("{}, {}", name_of(type), code_of(shape));
  const auto seed = static_cast<std::uint64_t>(dice.below(1000));
  const auto stored = [&](const Host& host, const std::string& code) {
    return Twin{route.in(host), host, fmt::format("{}({})", route.in_name, code)};
  };
  const dim_t kind = dice.below(12);
  if (kind == 0) {
    const Host one = host_of(type, {}, {1});
    return {ones(shape, type), naive::broadcast_to(one, shape),
            fmt::format("ones({}, {})", code_of(shape), name_of(type))};
  }
  if (kind <= 2) {
    Twin line{arange(count_of(shape)),
              {i64, {count_of(shape)}, {}},
              fmt::format("arange({})", count_of(shape))};
    for (dim_t i = 0; i < count_of(shape); ++i) line.host.bits.push_back(static_cast<Bits>(i));
    return cast(reshape(line, shape), type);
  }
  if (kind == 3) {
    return stored(random_bits(type, shape, seed),
                  fmt::format("random_bits({}, {})", arguments, seed));
  }
  if (kind <= 6 && is_floating(type)) {
    return stored(cancelling_data(type, shape, seed),
                  fmt::format("cancelling_data({}, {})", arguments, seed));
  }
  return stored(uniform_data(type, shape, seed, -9, 30),
                fmt::format("uniform_data({}, {}, -9, 30)", arguments, seed));
}

/// Part of `source`, which has at least as many elements as `shape`.
Twin RandomExpressions::window(const Twin& source, const Shape& shape) {
  const Shape& extents = source.host.shape;
  const bool turns = dice.one_in(4);
  Twin a = turns ? permute(source, shuffled_axes(extents.size())) : source;
  if (a.host.shape == shape && !dice.one_in(6)) return a;
  std::vector<Index> indices;
  dim_t matched = 0;
  for (dim_t axis = 0; axis < extents.size(); ++axis) {
    const dim_t extent = a.host.shape[axis];
    if (matched < shape.size() && shape[matched] <= extent) {
      indices.push_back(range_within(shape[matched++], extent));
    } else if (extent > 0) {
      indices.emplace_back(dice.below(extent));
    }
  }
  if (matched == shape.size() && std::ssize(indices) == extents.size()) return slice(a, indices);
  const Twin flat = reshape(a, {a.host.size()});
  return reshape(slice(flat, {range_within(count_of(shape), a.host.size())}), shape);
}

Twin RandomExpressions::leaf(const Shape& shape) {
  for (int attempt = 0; attempt < 3 && !variables.empty() && !dice.one_in(6); ++attempt) {
    const Twin variable = dice.pick(variables);
    if (variable.host.size() >= count_of(shape)) return window(variable, shape);
  }
  return fresh(shape);
}

Twin RandomExpressions::unary(const Twin& a) {
  while (true) {
    const naive::Unary function = dice.pick(naive::unary_functions());
    const std::optional<Host> host = function.model(a.host);
    // Booleans forget most of what could show a fault.
    if (!host || (host->dtype == boolean && !dice.one_in(4))) continue;
    return {function.function(a.array), *host, fmt::format("{}({})", function.name, a.code)};
  }
}

Twin RandomExpressions::binary(const Twin& a, const Twin& b) {
  while (true) {
    const auto all = naive::binary_functions();
    const naive::Binary function = dice.pick(dice.one_in(4) ? all : all.first(3));
    const std::optional<Host> host = function.model(a.host, b.host);
    if (!host) continue;
    return {function.function(a.array, b.array), *host,
            fmt::format("{}({}, {})", function.name, a.code, b.code)};
  }
}

Twin RandomExpressions::with_number(const Twin& a) {
  const naive::Binary function = dice.pick(naive::binary_functions().first(9));
  const dim_t number = dice.below(4);
  const Host weak =
      host_of(a.host.dtype == boolean ? i64 : a.host.dtype, {}, {static_cast<long double>(number)});
  return {function.function(a.array, number), naive::apply(function.name, a.host, weak),
          fmt::format("{}({}, {})", function.name, a.code, number)};
}

Twin RandomExpressions::selection(const Shape& shape, int depth) {
  const Twin a = expression(shape, depth);
  const Twin b = expression(broadcastable(shape), depth);
  const Twin c = leaf(broadcastable(shape));
  return {where(c.array < a.array, a.array, b.array),
          naive::where(naive::apply("less", c.host, a.host), a.host, b.host),
          fmt::format("[](Array a, Array b, Array c) {{ return where(c < a, a, b); }}({}, {}, {})",
                      a.code, b.code, c.code)};
}

Twin RandomExpressions::permuted(const Shape& shape, int depth) {
  const Shape axes = shuffled_axes(shape.size());
  Shape source = shape;
  for (dim_t axis = 0; axis < shape.size(); ++axis) source[axes[axis]] = shape[axis];
  return permute(expression(source, depth), axes);
}

Twin RandomExpressions::reshaped(const Shape& shape, int depth) {
  Shape source;
  dim_t rest = count_of(shape);
  for (dim_t more = dice.below(3); more > 0; --more) {
    dim_t factor = dice.between(1, 40);
    while (rest % factor != 0) --factor;
    source.push_back(factor);
    rest /= factor;
  }
  return reshape(expression(inserted(source, dice.below(source.size() + 1), rest), depth), shape);
}

Twin RandomExpressions::sliced(const Shape& shape, int depth) {
  Shape source = shape;
  for (dim_t axis = 0; axis < shape.size(); ++axis) {
    if (bulk_of(source) <= size_) source[axis] += dice.one_in(3) ? shape[axis] : dice.below(3);
  }
  const Twin a = expression(source, depth);
  const Twin first = window(a, shape);
  return dice.one_in(2) ? first : binary(first, window(a, shape));
}

Twin RandomExpressions::diagonal_of(const Shape& shape, int depth) {
  if (shape.empty()) return leaf(shape);
  const dim_t last = shape.size() - 1;
  const dim_t offset = dice.between(-2, 2);
  const dim_t axis = dice.below(shape.size());
  Shape source = inserted(shape, axis, shape[last] + std::max<dim_t>(-offset, 0));
  source[last + 1] += std::max<dim_t>(offset, 0);
  if (bulk_of(source) > 2 * size_) return leaf(shape);
  const Twin a = expression(source, depth);
  return {diagonal(a.array, offset, axis, last + 1),
          naive::diagonal(a.host, offset, axis, last + 1),
          fmt::format("diagonal({}, {}, {}, {})", a.code, offset, axis, last + 1)};
}

Twin RandomExpressions::reduce(const Twin& a, const Shape& axes, bool keepdims) {
  const Axes list = std::vector(axes.begin(), axes.end());
  naive::Reduction reduction = dice.pick(naive::reductions());
  if (dice.one_in(2) || (reduction.needs_elements && a.host.size() == 0)) {
    reduction = naive::reduction("sum");
  }
  return {reduction.function(a.array, {.axis = list, .keepdims = keepdims}),
          reduction(a.host, list, keepdims),
          fmt::format("{}({}, {{.axis = {}, .keepdims = {}}})", reduction.name, a.code,
                      code_of(axes), keepdims)};
}

Twin RandomExpressions::reduced(const Shape& shape, int depth) {
  Shape source = shape;
  Shape axes;
  for (dim_t more = dice.one_in(3) ? 2 : 1, from = 0; more > 0; --more) {
    const dim_t axis = dice.between(from, source.size());
    source = inserted(source, axis, any_extent(2 * size_ / bulk_of(source)));
    axes.push_back(axis);
    from = axis + 1;
  }
  return reduce(expression(source, depth), axes, false);
}

/// Combines `a` with a reduction of itself, as a softmax or a standardisation does.
Twin RandomExpressions::normalised(const Twin& a) {
  const dim_t rank = a.host.shape.size();
  if (rank == 0) return a;
  Shape axes{dice.one_in(2) ? rank - 1 : dice.below(rank)};
  if (axes[0] > 0 && dice.one_in(4)) axes.push_back(dice.below(axes[0]));
  return binary(a, reduce(a, axes, true));
}

Twin RandomExpressions::scanned(const Twin& a) {
  if (a.host.shape.empty()) return a;
  const naive::Scan scan = dice.one_in(2) ? naive::scan("cumsum") : dice.pick(naive::scans());
  const dim_t axis = dice.below(a.host.shape.size());
  return {scan.function(a.array, {.axis = axis}), scan(a.host, axis),
          fmt::format("{}({}, {{.axis = {}}})", scan.name, a.code, axis)};
}

Twin RandomExpressions::expression(const Shape& shape, int depth) {
  if (depth-- == 0 || shape.size() > 6) return leaf(shape);
  switch (dice.below(20)) {
    case 0: return leaf(shape);
    case 1: return unary(expression(shape, depth));
    case 2: return with_number(expression(shape, depth));
    case 3: return selection(shape, depth);
    case 4: return permuted(shape, depth);
    case 5:
    case 6: return reshaped(shape, depth);
    case 7:
    case 8: return sliced(shape, depth);
    case 9: return diagonal_of(shape, depth);
    case 10: return broadcast(expression(broadcastable(shape), depth), shape);
    case 11:
    case 12: return reduced(shape, depth);
    case 13:
    case 14: return normalised(expression(shape, depth));
    case 15: return scanned(expression(shape, depth));
    case 16: {
      const DType type = any_type();
      return cast(expression(shape, depth), type);
    }
    default: {
      const Twin a = expression(shape, depth);
      const Twin b = expression(broadcastable(shape), depth);
      return dice.one_in(2) ? binary(a, b) : binary(b, a);
    }
  }
}

}  // namespace ingot::test
