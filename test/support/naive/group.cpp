#include "test/support/naive/group.hpp"

#include <algorithm>
#include <map>

#include "test/support/arrange.hpp"
#include "test/support/exact.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test::naive {

Host bins_of(const Host& data, const Host& edges) {
  const auto value = [&](Bits edge) { return decode(edges.dtype, edge); };
  Host bins = comparable(data, edges).first;
  for (Bits& bits : bins.bits) {
    const long double x = decode(bins.dtype, bits);
    const auto above =
        std::ranges::upper_bound(edges.bits.begin(), edges.bits.end() - 1, x, {}, value);
    const bool inside = x >= value(edges.bits.front()) && x <= value(edges.bits.back());
    bits = static_cast<Bits>(inside ? above - edges.bits.begin() - 1 : -1);
  }
  bins.dtype = i64;
  return bins;
}

Host totals(const Host& values, const Host& slots, dim_t count) {
  DType type = values.dtype;
  if (is_complex(type))
    return by_parts([&](const Host& x) { return totals(x, slots, count); }, values);
  if (!is_floating(type)) type = is_unsigned_integer(type) ? u64 : i64;
  const Host terms = broadcast_to(astype(values, type), slots.shape);
  Host result{type, {count}, std::vector<Bits>(static_cast<std::size_t>(count))};
  std::map<dim_t, Exact> sums;
  for (dim_t i = 0; i < terms.size(); ++i) {
    const auto slot = static_cast<dim_t>(slots.value(i));
    if (slot < 0) continue;
    if (is_floating(type)) {
      sums[slot] += Exact(terms.value(i), 64);
    } else {
      result[slot] += terms[i];
    }
  }
  for (const auto& [slot, sum] : sums) result[slot] = sum.rounded(type);
  return result;
}

Host exact_sum(const Host& rows) {
  const auto row = [](const Shape& at) { return static_cast<Bits>(at[0]); };
  return totals(rows, tabulate(i64, rows.shape, row), rows.shape[0]);
}

Host segment_slots(const Host& ids, const Shape& shape) {
  Host slots{i64, shape, {}};
  const dim_t width = count_of(shape) / std::max<dim_t>(ids.size(), 1);
  for (dim_t i = 0; i < count_of(shape); ++i)
    slots.bits.push_back(
        static_cast<Bits>(static_cast<dim_t>(ids.value(i / width)) * width + i % width));
  return slots;
}

Host extremes(std::string_view name, const Host& values, const Host& slots, dim_t count) {
  std::vector<std::vector<Bits>> members(static_cast<std::size_t>(count));
  for (dim_t i = 0; i < values.size(); ++i) members[slots[i]].push_back(values[i]);
  Host result{values.dtype, {count}, {}};
  for (const std::vector<Bits>& own : members) {
    const Host counts{boolean, {}, {own.empty() ? 0U : 1U}};
    const Host row{values.dtype,
                   {std::max<dim_t>(std::ssize(own), 1)},
                   own.empty() ? std::vector<Bits>(1) : own};
    result.bits.push_back(reduction(name).under(counts, row)[0]);
  }
  return result;
}

}  // namespace ingot::test::naive
