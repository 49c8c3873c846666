#include "jit/opencl/patterns/bins/bounds.hpp"

#include <algorithm>
#include <span>

#include "jit/support/integers.hpp"

namespace ingot::opencl::bins {
namespace {

using ir::Op;
using Known = std::optional<Bounds>;

constexpr dim_t most_magnitude = 65535;

Known bounds_of(std::optional<ir::Storage> storage) {
  if (!storage || size_of(*storage) > 2) return std::nullopt;
  const dim_t values = dim_t{1} << (8 * size_of(*storage));
  const bool is_signed = storage == ir::Storage::i8 || storage == ir::Storage::i16;
  return is_signed ? Bounds{-values / 2, values / 2 - 1} : Bounds{0, values - 1};
}

Known bounds_of(const jit::Kernel& kernel, const ir::Instr& instr, std::span<const Known> known) {
  if (!is_integer(instr.type)) return std::nullopt;
  const auto [a, b, c] = instr.in;
  switch (instr.op) {
    case Op::constant: {
      const dim_t value = instr.type == ir::Type::i32 ? static_cast<std::int32_t>(instr.imm)
                                                      : static_cast<dim_t>(instr.imm);
      if (value < -most_magnitude || value > most_magnitude) return std::nullopt;
      return Bounds{std::min<dim_t>(value, 0), std::max<dim_t>(value, 0)};
    }
    case Op::param: return bounds_of(kernel.inputs[instr.imm]);
    case Op::gather: return bounds_of(instr.storage);
    case Op::convert: return known[a];
    case Op::select:
      if (!known[b] || !known[c]) return std::nullopt;
      return Bounds{std::min(known[b]->least, known[c]->least),
                    std::max(known[b]->greatest, known[c]->greatest)};
    case Op::bit_and:
      for (const Known& mask : {known[a], known[b]}) {
        if (mask && mask->least == 0) return mask;
      }
      return std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Bounds> small_bounds(const jit::Kernel& kernel, ir::Id value) {
  std::vector<Known> known;
  for (const ir::Instr& instr : std::span(kernel.body.code).first(value + 1))
    known.push_back(bounds_of(kernel, instr, known));
  return known.back();
}

}  // namespace ingot::opencl::bins
