#include "runtime/ops/extremes.hpp"

#include "ingot/reduce.hpp"
#include "runtime/evaluator/storing.hpp"
#include "runtime/ops/arguments.hpp"

namespace ingot::ops {

Extremes checked_extremes(std::string_view operation, std::string_view noun, const Array& a,
                          dim_t first, dim_t last) {
  if (a.size() == 0) return {};
  if (!is_integer(a.dtype())) {
    reject(operation, "expected an integer {}, got {}", noun, a.dtype());
  }
  const auto refuse = [&](auto value) {
    if (last < first) reject(operation, "expected no {} for an extent of 0, got {}", noun, value);
    reject(operation, "expected each {} in [{}, {}], got {}", noun, first, last, value);
  };
  const Array least = min(a).astype(i64);
  const Array greatest = max(a).astype(i64);
  evaluator::eval_summaries(a, {least, greatest});
  const Extremes found{least.item<dim_t>(), greatest.item<dim_t>()};
  if (a.dtype() == u64 && found.greatest < 0) refuse(static_cast<std::uint64_t>(found.greatest));
  if (found.greatest > last) refuse(found.greatest);
  if (found.least < first) refuse(found.least);
  return found;
}

Extremes checked_range(std::string_view operation, std::string_view noun, const Array& a,
                       dim_t first, dim_t last) {
  if (is_integer(a.dtype()) && size_of(a.dtype()) < size_of(i64)) {
    const auto [least, greatest] = limits_of(a.dtype());
    if (least >= first && greatest <= last)
      return {static_cast<dim_t>(least), static_cast<dim_t>(greatest)};
  }
  return checked_extremes(operation, noun, a, first, last);
}

}  // namespace ingot::ops
