#include "test/support/naive/sort.hpp"

#include <algorithm>

#include "test/support/naive/complex.hpp"
#include "test/support/naive/select.hpp"

namespace ingot::test::naive {

Host argsort(const Host& a, dim_t axis, bool descending, std::optional<dim_t> count) {
  const dim_t length = a.shape[axis], kept = count.value_or(length);
  Host result{i64, a.shape, {}};
  result.shape[axis] = kept;
  result.bits.resize(static_cast<std::size_t>(count_of(result.shape)));
  if (result.size() == 0) return result;
  dim_t pitch = 1;
  for (dim_t later = axis + 1; later < a.shape.size(); ++later) pitch *= a.shape[later];
  for (dim_t line = 0; line < a.size() / length; ++line) {
    const dim_t outer = line / pitch, inner = line % pitch;
    std::vector<std::pair<Number, Bits>> entries;
    entries.reserve(static_cast<std::size_t>(length));
    for (dim_t i = 0; i < length; ++i)
      entries.emplace_back(number_at(a, (outer * length + i) * pitch + inner), i);
    std::ranges::stable_sort(entries, [&](const auto& x, const auto& y) {
      return sorts_before(x.first, y.first, descending);
    });
    for (dim_t i = 0; i < kept; ++i)
      result[(outer * kept + i) * pitch + inner] = entries[static_cast<std::size_t>(i)].second;
  }
  return result;
}

Host sort(const Host& a, dim_t axis, bool descending, std::optional<dim_t> count) {
  return take_along_axis(a, argsort(a, axis, descending, count), axis);
}

}  // namespace ingot::test::naive
