#include "ingot/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <ostream>
#include <tuple>

#include "runtime/ops/promotion.hpp"

namespace ingot {
namespace {

using detail::info_of;
using detail::type_table;
using detail::TypeInfo;

constexpr std::size_t type_count = std::size(type_table);
static_assert(type_count + 2 <= 32, "a set of types is one 32-bit word");
static_assert(std::ranges::all_of(type_table,
                                  [](const TypeInfo& row) { return &info_of(row.type) == &row; }),
              "each row must be at the index of its type");

constexpr std::size_t index_of(DType type) { return static_cast<std::size_t>(type); }

// Whether every value of `narrow` is one of `wide`.
constexpr bool holds(const TypeInfo& wide, const TypeInfo& narrow) {
  return wide.kind >= narrow.kind && wide.digits >= narrow.digits &&
         wide.max_exponent >= narrow.max_exponent;
}

// The order in which promotion tries types: by kind, then by size, and the more precise first. No
// type holds both i64 and u64, or one of them and a floating type, so two last resorts follow.
constexpr auto candidates = [] {
  std::array<DType, type_count + 2> types{};
  std::ranges::transform(type_table, types.begin(), &TypeInfo::type);
  std::ranges::sort(types.begin(), types.begin() + type_count, {}, [](DType type) {
    const TypeInfo& row = info_of(type);
    return std::tuple(row.kind, row.bytes, -row.digits);
  });
  types[type_count] = f64;
  types[type_count + 1] = c128;
  return types;
}();

// For each type, a set with bit i if candidate i will do for it.
constexpr auto holders = [] {
  std::array<std::uint32_t, type_count> sets{};
  for (const TypeInfo& row : type_table) {
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      const TypeInfo& wide = info_of(candidates[i]);
      if (i < type_count ? holds(wide, row) : wide.kind >= row.kind)
        sets[index_of(row.type)] |= 1U << i;
    }
  }
  return sets;
}();

constexpr DType first_of(std::uint32_t set) {
  return candidates[static_cast<std::size_t>(std::countr_zero(set))];
}

}  // namespace

DType result_type(DType a, DType b) {
  return first_of(holders[index_of(a)] & holders[index_of(b)]);
}

void ops::Promotion::add(DType dtype) {
  holders_ &= holders[index_of(dtype)];
  empty_ = false;
}

DType ops::Promotion::result() const { return first_of(holders_); }

DType ops::common_scalar_type(DType a, DType b) {
  if (is_complex(a) || is_complex(b))
    return complex_type(common_scalar_type(real_type(a), real_type(b)));
  return std::ranges::max(a, b, {}, [](DType type) {
    return std::tuple(is_floating(type), size_of(type), is_unsigned_integer(type));
  });
}

std::ostream& operator<<(std::ostream& out, DType type) { return out << name_of(type); }

}  // namespace ingot
