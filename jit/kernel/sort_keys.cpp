#include "jit/kernel/sort_keys.hpp"

#include "jit/ir/arithmetic.hpp"
#include "jit/math/formats.hpp"

namespace ingot::jit {

KeyFormat key_format(DType dtype, bool descending) {
  const std::uint64_t top = std::uint64_t{1} << (8 * size_of(dtype) - 1);
  if (!is_floating(dtype)) {
    const auto bias = static_cast<std::int64_t>(dtype == u32 || dtype == u64 ? top : 0);
    return {.flip = descending ? ~bias : bias, .descending = descending};
  }
  const std::uint64_t least_normal = std::uint64_t{1} << (detail::info_of(dtype).digits - 1);
  return {.sign = static_cast<std::int64_t>(top),
          .infinity = static_cast<std::int64_t>(top - least_normal),
          .nan = static_cast<std::int64_t>(top - least_normal / 2),
          .descending = descending};
}

ir::Value sort_key(ir::Value stored, DType dtype, bool descending) {
  const KeyFormat format = key_format(dtype, descending);
  const ir::Value bits = is_real(stored.type()) ? to_bits(stored) : stored;
  if (!is_floating(dtype)) return bits ^ format.flip;
  const ir::Value magnitude = bits & (format.infinity | (format.infinity - 1));
  const ir::Value is_negative = math::is_half(dtype) ? (bits & format.sign) != 0 : bits < 0;
  const ir::Value key = descending ? select(is_negative, magnitude, -magnitude)
                                   : select(is_negative, -magnitude, magnitude);
  return select(magnitude > format.infinity, sign_mask(bits.type()) - 1, key);
}

}  // namespace ingot::jit
