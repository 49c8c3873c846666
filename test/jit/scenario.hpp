// The data of one call of a routine, with every value held as its bits.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "jit/ir/program.hpp"

namespace ingot::test {

using Bits = std::uint64_t;
using Random = std::mt19937_64;

inline constexpr std::array number_types{ir::Type::i32, ir::Type::i64, ir::Type::f32,
                                         ir::Type::f64};
inline constexpr std::array storages{ir::Storage::i8,  ir::Storage::u8,  ir::Storage::i16,
                                     ir::Storage::u16, ir::Storage::i32, ir::Storage::i64,
                                     ir::Storage::f32, ir::Storage::f64};

/// A buffer's contents.
struct Elements {
  /// Filled with a pattern that no test computes, so that a missed store shows.
  Elements(ir::Storage kind, dim_t count);
  Elements(ir::Storage kind, const std::vector<Bits>& values);

  dim_t count() const { return std::ssize(bytes) / size_of(storage); }
  /// As a load gives it. Both throw if the element does not exist.
  Bits get(dim_t index) const;
  void set(dim_t index, Bits value);

  ir::Storage storage;
  std::vector<std::byte> bytes;
};

struct Scenario {
  std::vector<Bits> arguments;
  std::vector<Elements> buffers;
  dim_t rows = 1;
  dim_t lanes = 1;
};

/// The values at which an instruction on `type` is most likely to go wrong.
std::vector<Bits> special_values(ir::Type type);
/// A mix of special values, arbitrary bits and numbers of moderate size.
Bits random_value(ir::Type type, Random& random);
Elements random_elements(ir::Storage storage, dim_t count, Random& random);

}  // namespace ingot::test
