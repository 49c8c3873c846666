// Interval arithmetic. The bounds of reals are those of their values rounded toward zero, leaving
// out NaN: all that a cast to integers needs.
#include "runtime/ops/bounds.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "runtime/graph/node.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::ops {
namespace {

using graph::Kind;
using graph::Node;
using Bounds = IntegerLimits;

// Beyond every integer type, and so what stands for any larger magnitude.
constexpr WideInteger far = WideInteger{1} << 65;
constexpr Bounds unknown{-far, far};
// What lies further below the array counts as unknown, which keeps the recursion shallow.
constexpr int most_depth = 64;
// A node's `greatest` until that is known.
constexpr dim_t no_greatest = std::numeric_limits<dim_t>::min();

Bounds of_type(DType dtype) {
  if (is_floating(dtype)) return unknown;
  return dtype == boolean ? Bounds{0, 1} : limits_of(dtype);
}

// For a function that is monotonic in each operand.
template <class Function>
Bounds at_corners(Bounds a, Bounds b, Function f) {
  const auto [least, greatest] =
      std::minmax<WideInteger>({f(a.least, b.least), f(a.least, b.greatest), f(a.greatest, b.least),
                                f(a.greatest, b.greatest)});
  return {least, greatest};
}

Bounds product(Bounds a, Bounds b) {
  return at_corners(a, b, [](WideInteger x, WideInteger y) {
    WideInteger result = 0;
    return __builtin_mul_overflow(x, y, &result) ? far : result;
  });
}

Bounds lesser(Bounds a, Bounds b) { return at_corners(a, b, std::ranges::min); }
Bounds greater_of(Bounds a, Bounds b) { return at_corners(a, b, std::ranges::max); }

Bounds magnitude(Bounds a) {
  return {std::max<WideInteger>({a.least, -a.greatest, 0}), std::max(-a.least, a.greatest)};
}

// A divisor of 0 gives 0.
Bounds modulo(Bounds a, Bounds b) {
  if (b.least < 0) return unknown;
  const WideInteger most = std::max<WideInteger>(b.greatest - 1, 0);
  return {0, a.least >= 0 ? std::min(a.greatest, most) : most};
}

Bounds quotient(Bounds a, Bounds b) {
  if (b.least <= 0) return unknown;
  return at_corners(a, b, [](WideInteger x, WideInteger y) { return x / y - (x % y < 0 ? 1 : 0); });
}

Bounds common_bits(Bounds a, Bounds b) {
  return {0, std::min(a.least >= 0 ? a.greatest : far, b.least >= 0 ? b.greatest : far)};
}

Bounds any_bits(Bounds a, Bounds b) {
  if (a.least < 0 || b.least < 0) return unknown;
  WideInteger ones = 0;
  while (ones < std::max(a.greatest, b.greatest)) ones = 2 * ones + 1;
  return {0, ones};
}

Bounds power_of_two(Bounds exponent) {
  if (exponent.least < 0) return unknown;
  const auto power = [](WideInteger n) { return WideInteger{1} << std::min<WideInteger>(n, 64); };
  return {power(exponent.least), power(exponent.greatest)};
}

Bounds of_constant(const Node& node) {
  const std::uint64_t word = convert_word(node.word, node.recipe.word_dtype, node.dtype);
  if (node.dtype == u64) return {word, word};
  // That saturates.
  const auto value = static_cast<dim_t>(convert_word(word, node.dtype, i64));
  const Bounds ends = limits_of(i64);
  return value == ends.least || value == ends.greatest ? unknown : Bounds{value, value};
}

class Prover {
 public:
  explicit Prover(const Measure& measure) : measure_(measure) {}

  Bounds of(Node& node) {
    const Bounds type = of_type(node.dtype);
    if (node.dtype == boolean || depth_ == most_depth) return type;
    if (const auto known = known_.find(&node); known != known_.end()) return known->second;
    ++depth_;
    const Bounds exact = node.trace != 0 ? of_traced(node) : of_captured(node);
    --depth_;
    const bool may_wrap = exact.least < type.least || exact.greatest > type.greatest;
    return known_[&node] = may_wrap ? type : exact;
  }

 private:
  // Another thread may be evaluating it, so its operands are out of reach.
  Bounds of_captured(Node& node) const {
    if (node.recipe.kind == Kind::constant) return of_constant(node);
    if (node.recipe.kind == Kind::positions) return {0, node.size - 1};
    if (!measure_ || is_floating(node.dtype)) return unknown;
    return measure_(handle_to(node)).value_or(unknown);
  }

  Bounds of_traced(const Node& node) {
    switch (node.recipe.kind) {
      case Kind::placeholder:
        return node.greatest != no_greatest ? Bounds{node.least.load(), node.greatest.load()}
                                            : unknown;
      case Kind::view:
      case Kind::gather: return of(*node.operands()[0]);
      case Kind::elementwise: return of_elementwise(node);
      case Kind::primitive: return is_integer(node.dtype) ? of_reduction(node) : unknown;
      default: return unknown;
    }
  }

  Bounds of_elementwise(const Node& node) {
    const std::string_view name = static_cast<const graph::Operation*>(node.recipe.operation)->name;
    const auto x = [&](std::size_t i) { return of(*node.operands()[i]); };
    if (name == "copy" || name == "checked") return x(0);
    if (name == "where") return hull(x(1), x(2));
    if (name == "minimum") return lesser(x(0), x(1));
    if (name == "maximum") return greater_of(x(0), x(1));
    if (name == "clip") return lesser(greater_of(x(0), x(1)), x(2));
    if (is_floating(node.dtype)) return unknown;
    if (name == "astype") {
      if (!is_floating(node.operands()[0]->dtype)) return x(0);
      // It saturates, and NaN gives 0.
      const auto [low, high] = of_type(node.dtype);
      return hull(lesser(greater_of(x(0), {low, low}), {high, high}), {0, 0});
    }
    if (name == "add") return at_corners(x(0), x(1), std::plus{});
    if (name == "subtract") return at_corners(x(0), x(1), std::minus{});
    if (name == "multiply") return product(x(0), x(1));
    if (name == "negative") return product(x(0), {-1, -1});
    if (name == "abs") return magnitude(x(0));
    if (name == "remainder") return modulo(x(0), x(1));
    if (name == "floor_divide") return quotient(x(0), x(1));
    if (name == "bitwise_and") return common_bits(x(0), x(1));
    if (name == "bitwise_or" || name == "bitwise_xor") return any_bits(x(0), x(1));
    if (name == "bitwise_left_shift") return product(x(0), power_of_two(x(1)));
    if (name == "bitwise_right_shift") return quotient(x(0), power_of_two(x(1)));
    if (name == "searchsorted" || name == "searchsorted_right")
      return {0, node.operands().back()->size};
    // After the three operands of every draw come the lowest value and the number of values.
    if (name == "integers" && x(4).least > 0)
      return {x(3).least, x(3).greatest + x(4).greatest - 1};
    return unknown;
  }

  Bounds of_reduction(const Node& node) {
    const std::string_view name = node.recipe.primitive->name_of(node.recipe.operation);
    Node& operand = *node.operands()[0];
    const dim_t count = operand.size / node.size;
    if (name == "argmin" || name == "argmax") return {0, count - 1};
    if (name == "argsort") return {0, node.shape[-1] - 1};
    if (name == "sort" || name == "min" || name == "max") return of(operand);
    if (name == "sum" || name == "count_nonzero") return product(of(operand), {count, count});
    return unknown;
  }

  const Measure& measure_;
  std::unordered_map<const Node*, Bounds> known_;
  int depth_ = 0;
};

}  // namespace

IntegerLimits hull(IntegerLimits a, IntegerLimits b) {
  return {std::min(a.least, b.least), std::max(a.greatest, b.greatest)};
}

void assume_bounds(const Array& placeholder, IntegerLimits limits) {
  Node& node = graph::node_of(placeholder);
  const bool is_held = hull(limits, limits_of(i64)) == limits_of(i64);
  node.least = is_held ? static_cast<dim_t>(limits.least) : 0;
  node.greatest = is_held ? static_cast<dim_t>(limits.greatest) : no_greatest;
}

IntegerLimits proven_bounds(const Array& a, const Measure& measure) {
  return Prover(measure).of(graph::node_of(a));
}

}  // namespace ingot::ops
