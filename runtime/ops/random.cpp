// Random draws: element-wise operations on each element's position.
#include "ingot/random.hpp"

#include <vector>

#include "ingot/elementwise.hpp"
#include "ingot/operators.hpp"
#include "jit/math/formats.hpp"
#include "jit/math/philox.hpp"
#include "jit/math/splitmix.hpp"
#include "jit/support/float_mode.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/generator.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/parts.hpp"

namespace ingot {
namespace {

using graph::Emission;
using graph::Operation;
using ops::WideInteger;
using random::Generator;

math::PhiloxBlock block_of(const Emission& in) { return math::philox(in[1], in[0] + in[2]); }

math::SplitMixElement element_of(const Emission& in) {
  return {.seed = in[1], .offset = in[2], .index = in[0]};
}

ir::Value above_low(const Emission& in, ir::Value step) {
  return convert(in[3] + step, math::compute_type(in.dtype));
}

// No draw is a NaN and each is already in its type, so their results need no further care.
constexpr Operation draw_operation(std::string_view name, int cost,
                                   ir::Value (*emit)(const Emission&)) {
  return {name, emit, cost, graph::NanBits::moves};
}

// What an engine draws. Everything else is made of these.
struct Draws {
  Operation uniform;
  Operation normal;
  Operation integers;
};

constexpr Draws philox_draws{
    draw_operation("uniform", 150,
                   [](const Emission& in) { return math::uniform(block_of(in), in.dtype); }),
    draw_operation("normal", 220,
                   [](const Emission& in) { return math::normal(block_of(in), in.dtype); }),
    draw_operation("integers", 200, [](const Emission& in) {
      return above_low(in, math::integer_below(block_of(in), in[4], in[5]));
    })};

// Their names differ, since ranks compare expressions by names.
constexpr Draws fast_draws{
    draw_operation("fast_uniform", 40,
                   [](const Emission& in) { return math::uniform(element_of(in), in.dtype); }),
    draw_operation("fast_normal", 100,
                   [](const Emission& in) { return math::normal(element_of(in), in.dtype); }),
    draw_operation("fast_integers", 80, [](const Emission& in) {
      return above_low(in, math::integer_below(element_of(in), in[4]));
    })};

const Draws& draws_of(std::string_view operation, const Generator& generator) {
  switch (generator.engine()) {
    case random::Engine::philox: return philox_draws;
    case random::Engine::fast: return fast_draws;
  }
  reject(operation, "expected Engine::philox or Engine::fast, got engine {}",
         static_cast<int>(generator.engine()));
}

// The operands are the position, the seed, the offset and then `parameters`.
Array draw(std::string_view operation, Operation Draws::* which, Generator& generator,
           const Shape& shape, DType dtype, Device device,
           std::initializer_list<std::uint64_t> parameters = {}) {
  const dim_t size = graph::checked_volume(operation, shape);
  std::vector<Array> operands{graph::positions(shape, device)};
  const auto pass = [&](Scalar word) {
    operands.push_back(graph::constant(word, shape, i64, device));
  };
  using Inside = detail::GeneratorInternals;
  Inside::require_own(operation, generator);
  pass(Inside::seed(generator));
  pass(Inside::offset(generator));
  // Always as i64, so that no value makes a different kernel.
  for (const std::uint64_t word : parameters) pass(static_cast<std::int64_t>(word));
  Array result = nodes::elementwise(draws_of(operation, generator).*which, dtype, operands);
  generator.skip(static_cast<std::uint64_t>(size));
  return result;
}

Array draw_real(std::string_view operation, Operation Draws::* which, Generator& generator,
                const Shape& shape, DType dtype) {
  if (is_complex(dtype))
    reject(operation, "expected a real type, got {}; join two draws with complex", dtype);
  if (!is_floating(dtype)) reject(operation, "expected a floating type, got {}", dtype);
  return draw(operation, which, generator, shape, dtype, default_device());
}

Array draw_booleans(std::string_view operation, Generator& generator, double p, const Shape& shape,
                    Device device) {
  const DefaultFloatMode mode;  // comparing a NaN can trap
  const bool is_probability = p >= 0 && p <= 1;
  if (!is_probability) reject(operation, "expected a probability in [0, 1], got {}", p);
  return draw(operation, &Draws::uniform, generator, shape, f32, device) < p;
}

WideInteger integer_bound(Scalar bound) {
  if (is_floating(real_type(bound.dtype())))
    reject("integers", "expected integer bounds, got {}", bound);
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
  return draw_real("uniform", &Draws::uniform, *this, shape, dtype);
}

Array Generator::normal(const Shape& shape, DType dtype) {
  return draw_real("normal", &Draws::normal, *this, shape, dtype);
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
  return draw("integers", &Draws::integers, *this, shape, dtype, default_device(),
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
  const Array scaled =
      ops::part_by_part(wide, [&](const Array& x) { return x * survivor_scale(p); });
  return where(dropped, 0, scaled.astype(dtype));
}

}  // namespace ingot
