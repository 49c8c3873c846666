#include "test/support/naive/sort.hpp"

#include <algorithm>
#include <cmath>

namespace ingot::test::naive {
namespace {

struct Entry {
  long double value;
  Bits bits;
  Bits position;
};

Host sorted_field(const Host& a, dim_t axis, bool descending, std::optional<dim_t> count,
                  DType dtype, Bits Entry::* field) {
  const dim_t length = a.shape[axis], kept = count.value_or(length);
  Host result{dtype, a.shape, {}};
  result.shape[axis] = kept;
  result.bits.resize(static_cast<std::size_t>(count_of(result.shape)));
  if (result.size() == 0) return result;
  dim_t pitch = 1;
  for (dim_t later = axis + 1; later < a.shape.size(); ++later) pitch *= a.shape[later];
  for (dim_t line = 0; line < a.size() / length; ++line) {
    const dim_t outer = line / pitch, inner = line % pitch;
    std::vector<Entry> entries;
    for (dim_t i = 0; i < length; ++i) {
      const dim_t at = (outer * length + i) * pitch + inner;
      entries.push_back({a.value(at), a[at], static_cast<Bits>(i)});
    }
    std::ranges::stable_sort(entries, [&](const Entry& x, const Entry& y) {
      if (std::isnan(x.value) || std::isnan(y.value)) return !std::isnan(x.value);
      return descending ? x.value > y.value : x.value < y.value;
    });
    for (dim_t i = 0; i < kept; ++i)
      result[(outer * kept + i) * pitch + inner] = entries[static_cast<std::size_t>(i)].*field;
  }
  return result;
}

}  // namespace

Host argsort(const Host& a, dim_t axis, bool descending, std::optional<dim_t> count) {
  return sorted_field(a, axis, descending, count, i64, &Entry::position);
}

Host sort(const Host& a, dim_t axis, bool descending, std::optional<dim_t> count) {
  return sorted_field(a, axis, descending, count, a.dtype, &Entry::bits);
}

}  // namespace ingot::test::naive
