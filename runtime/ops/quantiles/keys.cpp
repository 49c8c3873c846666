#include "runtime/ops/quantiles/keys.hpp"

#include "ingot/elementwise.hpp"
#include "jit/math/formats.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot::quantiles {
namespace {

using graph::Emission;
using graph::NanBits;
using ir::Value;

dim_t greatest(DType key) { return static_cast<dim_t>(ops::limits_of(key).greatest); }

// Turns a sign and a magnitude into two's complement, less one if negative, and back.
Value reflected(Value bits, DType key) {
  return bits ^ ((bits >> (ir::bit_width(bits.type()) - 1)) & greatest(key));
}

Value emit_key(const Emission& e) {
  const DType element = e.in_dtypes[0];
  if (!is_floating(element)) return e[0] ^ ~greatest(e.dtype);
  const Value bits =
      math::is_half(element) ? math::narrow(i16, math::encode(element, e[0])) : to_bits(e[0]);
  return select(math::is_nan(e[0]), greatest(e.dtype), reflected(bits, e.dtype));
}

Value emit_element(const Emission& e) {
  const DType key = e.in_dtypes[0];
  if (!is_floating(e.dtype)) return e[0] ^ ~greatest(key);
  const Value bits = reflected(e[0], key);
  return math::is_half(e.dtype) ? math::decode(e.dtype, math::narrow(u16, bits))
                                : bitcast(bits, math::compute_type(e.dtype));
}

constexpr graph::Operation to_key{
    .name = "order_key", .emit = emit_key, .cost = 4, .nan_bits = NanBits::moves};
constexpr graph::Operation from_key{
    .name = "element_of_key", .emit = emit_element, .cost = 3, .nan_bits = NanBits::moves};

bool is_own_key(DType element) { return !is_floating(element) && element != u32 && element != u64; }

}  // namespace

DType key_type(DType element) {
  if (is_own_key(element)) return element == boolean ? u8 : element;
  if (math::is_half(element)) return i16;
  return size_of(element) == size_of(i32) ? i32 : i64;
}

dim_t least_key(DType key) { return static_cast<dim_t>(ops::limits_of(key).least); }

Array keys_of(const Array& values, const std::optional<Array>& mask) {
  const DType key = key_type(values.dtype());
  const Array keys =
      is_own_key(values.dtype()) ? values.astype(key) : nodes::elementwise(to_key, key, {values});
  return mask ? where(*mask, keys, greatest(key)) : keys;
}

Array elements_of(const Array& keys, DType element) {
  return is_own_key(element) ? keys.astype(element) : nodes::elementwise(from_key, element, {keys});
}

}  // namespace ingot::quantiles
