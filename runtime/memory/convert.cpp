#include "runtime/memory/convert.hpp"

#include <fmt/core.h>

#include <bit>

#include "ingot/error.hpp"
#include "jit/interpreter/interpreter.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/check.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/lru_cache.hpp"

namespace ingot {
namespace {

static_assert(std::endian::native == std::endian::little,
              "words hold elements in their first bytes");

std::unique_ptr<cpu::Code> make_converter(DType from, DType to) {
  ir::Builder b;
  const auto buffer = [&](int number, DType dtype) {
    return ir::Address{number, math::storage_of(dtype), b.index(0), b.index(1)};
  };
  const ir::Value value = math::cast(math::decode(from, b.load(buffer(0, from))), from, to);
  b.store(buffer(1, to), math::encode(to, from == to ? value : math::canonical(value)));
  return interpreter::compile(b.finish());
}

}  // namespace

void require_convertible(std::string_view operation, DType from, DType to) {
  if (!is_complex(from) || is_complex(to) || to == boolean) return;
  throw UsageError(fmt::format(
      "{}: converting {} to {} would drop the imaginary part; take real, imag or abs first",
      operation, name_of(from), name_of(to)));
}

void convert_elements(const void* from, DType from_dtype, void* to, DType to_dtype, dim_t count) {
  static auto* const converters = new LruCache<cpu::Code>(256);
  const DefaultFloatMode mode;
  const std::string key{static_cast<char>(from_dtype), static_cast<char>(to_dtype)};
  const std::array buffers{const_cast<void*>(from), to};
  converters->get(key, [&] { return make_converter(from_dtype, to_dtype); })
      ->run({nullptr, buffers.data(), 1, count});
}

std::uint64_t convert_word(Scalar value, DType dtype) {
  return convert_word(value.bits(), value.dtype(), dtype);
}

std::uint64_t convert_word(std::uint64_t word, DType from_dtype, DType dtype) {
  require_convertible("a number", from_dtype, dtype);
  check(!is_complex(from_dtype) && !is_complex(dtype), "a word holds no complex number");
  alignas(8) const auto from = std::bit_cast<std::array<std::byte, 8>>(word);
  alignas(8) std::array<std::byte, 8> to{};
  convert_elements(from.data(), from_dtype, to.data(), dtype, 1);
  return std::bit_cast<std::uint64_t>(to);
}

double as_double(Scalar value) { return std::bit_cast<double>(convert_word(value, f64)); }

}  // namespace ingot
