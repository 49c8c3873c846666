// Extremes by group. Each element becomes an unsigned *key*, which is its distance from the worst
// value of its type, and each slot keeps its greatest key.
#include "ingot/group.hpp"
#include "ingot/views.hpp"
#include "jit/kernel/accumulators/accumulators.hpp"
#include "jit/math/formats.hpp"
#include "runtime/ops/masks.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/parts.hpp"
#include "runtime/ops/segments.hpp"

namespace ingot {
namespace {

using graph::Emission;
using ir::Type;
using ir::Value;
using math::Extreme;

// From a real number's bits to a signed integer in the same order, and back.
Value ordered(Value bits) { return bits ^ shr_u(bits >> (bit_width(bits.type()) - 1), 1); }

// As an integer of `type`. Real numbers are negated to find their least, so that NaN still wins.
Value worst_of(ir::Builder& b, DType dtype, Type type, Extreme which) {
  if (is_floating(dtype))
    return ordered(to_bits(b.real(math::compute_type(dtype), -math::infinity)));
  const Scalar worst = which == Extreme::least ? ops::greatest_of(dtype) : ops::least_of(dtype);
  return b.integer(type, static_cast<std::int64_t>(worst.bits()));
}

template <Extreme which>
Value emit_key(const Emission& e) {
  const DType dtype = e.in_dtypes[0];
  const Value worst = worst_of(e.builder(), dtype, math::compute_type(e.dtype), which);
  if (is_floating(dtype))
    return ordered(to_bits(math::canonical(which == Extreme::least ? -e[0] : e[0]))) - worst;
  const Value x = dtype == boolean ? from_mask(e[0], Type::i32) : e[0];
  return which == Extreme::least ? worst - x : x - worst;
}

template <Extreme which>
Value emit_value(const Emission& e) {
  const Value worst = worst_of(e.builder(), e.dtype, e[0].type(), which);
  if (is_floating(e.dtype)) {
    const Value x = bitcast(ordered(e[0] + worst), math::compute_type(e.dtype));
    return which == Extreme::least ? -x : x;
  }
  const Value x = which == Extreme::least ? worst - e[0] : e[0] + worst;
  return e.dtype == boolean ? x != 0 : x;
}

// Ranks tell operations apart by their names.
template <Extreme which>
constexpr graph::Operation key_of{.name = which == Extreme::least ? "key_of_min" : "key_of_max",
                                  .emit = emit_key<which>,
                                  .cost = 6};
template <Extreme which>
constexpr graph::Operation value_of{.name = which == Extreme::least ? "min_of_key" : "max_of_key",
                                    .emit = emit_value<which>,
                                    .cost = 5};

template <Extreme which>
Array segment_extreme(std::string_view operation, const Array& a, const Integers& ids,
                      std::optional<dim_t> segments) {
  ops::refuse_complex(operation, a.dtype());
  const ops::Segments parts = ops::checked_segments(operation, a, ids, segments);
  const DType key_type = size_of(a.dtype()) > 4 ? u64 : u32;
  const Array keys = nodes::elementwise(key_of<which>, key_type, {a});
  const Array best =
      nodes::added(primitives::greatest_keys(graph::volume(parts.shape), parts.slots, keys));
  return reshape(nodes::elementwise(value_of<which>, a.dtype(), {best.astype(key_type)}),
                 parts.shape);
}

}  // namespace

Array functions::segment_min(const Array& a, const Integers& ids, std::optional<dim_t> segments) {
  return segment_extreme<Extreme::least>("segment_min", a, ids, segments);
}

Array functions::segment_max(const Array& a, const Integers& ids, std::optional<dim_t> segments) {
  return segment_extreme<Extreme::greatest>("segment_max", a, ids, segments);
}

}  // namespace ingot
