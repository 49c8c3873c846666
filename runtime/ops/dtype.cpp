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
static_assert(type_count <= 32, "a set of types is one 32-bit word");
static_assert(std::ranges::all_of(type_table,
                                  [](const TypeInfo& row) { return &info_of(row.type) == &row; }),
              "each row must be at the index of its type");

constexpr std::size_t index_of(DType type) { return static_cast<std::size_t>(type); }

// Whether every value of `narrow` is one of `wide`.
constexpr bool holds(const TypeInfo& wide, const TypeInfo& narrow) {
  return wide.kind >= narrow.kind && wide.digits >= narrow.digits &&
         wide.max_exponent >= narrow.max_exponent;
}

// The order in which promotion tries types: by kind, then by size, and the more precise first.
constexpr auto candidates = [] {
  std::array<DType, type_count> types{};
  std::ranges::transform(type_table, types.begin(), &TypeInfo::type);
  std::ranges::sort(types, {}, [](DType type) {
    const TypeInfo& row = info_of(type);
    return std::tuple(row.kind, row.bytes, -row.digits);
  });
  return types;
}();

// For each type, a set with bit i if candidate i holds it.
constexpr auto holders = [] {
  std::array<std::uint32_t, type_count> sets{};
  for (const TypeInfo& row : type_table) {
    for (std::size_t i = 0; i < type_count; ++i) {
      if (holds(info_of(candidates[i]), row)) sets[index_of(row.type)] |= 1U << i;
    }
  }
  return sets;
}();

// No type holds both i64 and u64, or one of them and a floating type.
constexpr DType first_or_f64(std::uint32_t set) {
  return set == 0 ? f64 : candidates[static_cast<std::size_t>(std::countr_zero(set))];
}

}  // namespace

DType result_type(DType a, DType b) {
  return first_or_f64(holders[index_of(a)] & holders[index_of(b)]);
}

void ops::Promotion::add(DType dtype) {
  holders_ &= holders[index_of(dtype)];
  empty_ = false;
}

DType ops::Promotion::result() const { return first_or_f64(holders_); }

DType ops::common_scalar_type(DType a, DType b) {
  return std::ranges::max(a, b, {}, [](DType type) {
    return std::tuple(is_floating(type), size_of(type), is_unsigned_integer(type));
  });
}

std::ostream& operator<<(std::ostream& out, DType type) { return out << name_of(type); }

}  // namespace ingot
