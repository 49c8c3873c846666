// Random draws: element-wise operations on each element's position.
#include "ingot/random.hpp"

#include <vector>

#include "ingot/elementwise.hpp"
#include "ingot/operators.hpp"
#include "jit/math/formats.hpp"
#include "jit/math/philox.hpp"
#include "jit/support/float_mode.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/generator.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot {
namespace {

using graph::Emission;
using graph::Operation;
using ops::WideInteger;
using random::Generator;

math::PhiloxBlock block_of(const Emission& in) { return math::philox(in[1], in[0] + in[2]); }

// No draw is a NaN and each is already in its type, so their results need no further care.
constexpr Operation uniform_draw{
    "uniform", [](const Emission& in) { return math::uniform(block_of(in), in.dtype); }, 150,
    graph::NanBits::moves};

constexpr Operation normal_draw{
    "normal", [](const Emission& in) { return math::normal(block_of(in), in.dtype); }, 220,
    graph::NanBits::moves};

constexpr Operation integer_draw{"integers",
                                 [](const Emission& in) {
                                   const ir::Value above_low =
                                       math::integer_below(block_of(in), in[4], in[5]);
                                   return convert(in[3] + above_low, math::compute_type(in.dtype));
                                 },
                                 200, graph::NanBits::moves};

// The operands are the position, the seed, the offset and then `parameters`.
Array draw(const Operation& operation, Generator& generator, const Shape& shape, DType dtype,
           Device device, std::initializer_list<std::uint64_t> parameters = {}) {
  const dim_t size = graph::checked_volume(operation.name, shape);
  std::vector<Array> operands{graph::positions(shape, device)};
  const auto pass = [&](Scalar word) {
    operands.push_back(graph::constant(word, shape, i64, device));
  };
  using Inside = detail::GeneratorInternals;
  Inside::require_own(operation.name, generator);
  pass(Inside::seed(generator));
  pass(Inside::offset(generator));
  // Always as i64, so that no value makes a different kernel.
  for (const std::uint64_t word : parameters) pass(static_cast<std::int64_t>(word));
  Array result = nodes::elementwise(operation, dtype, operands);
  generator.skip(static_cast<std::uint64_t>(size));
  return result;
}

Array draw_real(const Operation& operation, Generator& generator, const Shape& shape, DType dtype) {
  if (!is_floating(dtype)) reject(operation.name, "expected a floating type, got {}", dtype);
  return draw(operation, generator, shape, dtype, default_device());
}

Array draw_booleans(std::string_view operation, Generator& generator, double p, const Shape& shape,
                    Device device) {
  const DefaultFloatMode mode;  // comparing a NaN can trap
  const bool is_probability = p >= 0 && p <= 1;
  if (!is_probability) reject(operation, "expected a probability in [0, 1], got {}", p);
  graph::checked_volume(operation, shape);
  return draw(uniform_draw, generator, shape, f32, device) < p;
}

WideInteger integer_bound(Scalar bound) {
  if (is_floating(bound.dtype())) reject("integers", "expected integer bounds, got {}", bound);
  return ops::wide(bound);
}

// `volatile` keeps the arithmetic between the two changes of mode.
double survivor_scale(double p) {
  const DefaultFloatMode mode;
  const volatile double dropped = p;
  const volatile double scale = 1 / (1 - dropped);
  return scale;
}

}  // namespace

std::uint64_t detail::current_trace() {
  const graph::Trace* const trace = graph::Trace::innermost();
  return trace != nullptr ? trace->id() : 0;
}

void detail::pin_symbol(std::uint32_t symbol) {
  graph::note_pinned(Internals::with_symbol(0, symbol));
}

Array Generator::uniform(const Shape& shape, DType dtype) {
  return draw_real(uniform_draw, *this, shape, dtype);
}

Array Generator::normal(const Shape& shape, DType dtype) {
  return draw_real(normal_draw, *this, shape, dtype);
}

Array Generator::integers(Scalar low, Scalar high, const Shape& shape, DType dtype) {
  if (!is_integer(dtype)) reject("integers", "expected an integer type, got {}", dtype);
  const WideInteger first = integer_bound(low);
  const WideInteger past = integer_bound(high);
  if (first >= past) reject("integers", "expected low < high, got [{}, {})", low, high);
  if (const auto [least, greatest] = ops::limits_of(dtype); first < least || past - 1 > greatest) {
    reject("integers", "expected a range that {} holds, got [{}, {})", dtype, low, high);
  }
  const auto range = static_cast<std::uint64_t>(past - first);
  return draw(integer_draw, *this, shape, dtype, default_device(),
              {low.bits(), range, math::reciprocal_of(range)});
}

Array Generator::bernoulli(double p, const Shape& shape) {
  return draw_booleans("bernoulli", *this, p, shape, default_device());
}

Array dropout(const Array& a, double p, Generator& generator) {
  const DType dtype = ops::promote("dropout", ops::Domain::floating, {a});
  // A scale rounded to f16 or bf16 would bias every element the same way.
  const Array wide = a.astype(math::is_half(dtype) ? f32 : dtype);
  const Array dropped = draw_booleans("dropout", generator, p, a.shape(), a.device());
  return where(dropped, 0, (wide * survivor_scale(p)).astype(dtype));
}

}  // namespace ingot
