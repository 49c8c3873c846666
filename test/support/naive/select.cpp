#include "test/support/naive/select.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "test/support/arrange.hpp"
#include "test/support/naive/complex.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test::naive {
namespace {

dim_t resolved(DType dtype, Bits index, dim_t extent) {
  const auto value = static_cast<dim_t>(decode(dtype, index));
  return value < 0 ? value + extent : value;
}

}  // namespace

Host take(const Host& a, const Host& indices, dim_t axis) {
  if (is_complex(a.dtype))
    return by_parts([&](const Host& x) { return take(x, indices, axis); }, a);
  Shape shape;
  dim_t outer = 1;
  dim_t inner = 1;
  for (dim_t i = 0; i < a.shape.size(); ++i) {
    if (i == axis) {
      for (const dim_t extent : indices.shape) shape.push_back(extent);
    } else {
      shape.push_back(a.shape[i]);
      (i < axis ? outer : inner) *= a.shape[i];
    }
  }
  Host result{a.dtype, shape, {}};
  for (dim_t block = 0; block < outer; ++block) {
    for (const Bits index : indices.bits) {
      const dim_t row = block * a.shape[axis] + resolved(indices.dtype, index, a.shape[axis]);
      for (dim_t i = 0; i < inner; ++i) result.bits.push_back(a[row * inner + i]);
    }
  }
  return result;
}

Host take_along_axis(const Host& a, const Host& indices, dim_t axis) {
  Shape lines = a.shape;
  lines[axis] = 1;
  const Host spread = broadcast_to(indices, broadcast_shapes(lines, indices.shape));
  return gather(a, spread.shape, [&](const Shape& at) {
    Shape from = at;
    for (dim_t i = 0; i < from.size(); ++i) from[i] = a.shape[i] == 1 ? 0 : at[i];
    from[axis] = resolved(spread.dtype, element(spread, at), a.shape[axis]);
    return from;
  });
}

Host put(Host a, const Host& indices, const Host& values) {
  const Host converted = astype(values, a.dtype);
  if (is_complex(a.dtype))
    return by_parts([&](const Host& old, const Host& x) { return put(old, indices, x); }, a,
                    converted);
  for (dim_t i = 0; i < indices.size(); ++i) {
    a[resolved(indices.dtype, indices[i], a.size())] = converted[i % converted.size()];
  }
  return a;
}

Host put_along_axis(const Host& a, const Host& indices, const Host& values, dim_t axis) {
  Host positions{i64, a.shape, a.bits};
  std::iota(positions.bits.begin(), positions.bits.end(), 0);
  positions = take_along_axis(positions, indices, axis);
  return put(a, positions, broadcast_to(values, positions.shape));
}

Host flatnonzero(const Host& a) {
  Host positions{i64, {}, {}};
  for (dim_t i = 0; i < a.size(); ++i) {
    if (number_at(a, i) != Number()) positions.bits.push_back(static_cast<Bits>(i));
  }
  positions.shape = {positions.size()};
  return positions;
}

Host searchsorted(const Host& sorted, const Host& values, bool right) {
  const std::pair<Host, Host> both = comparable(sorted, values);
  Host places{i64, values.shape, {}};
  for (dim_t i = 0; i < values.size(); ++i) {
    const Number x = number_at(both.second, i);
    const auto entries = std::views::iota(dim_t{0}, sorted.size());
    const auto place = std::ranges::partition_point(entries, [&](dim_t at) {
      const Number entry = number_at(both.first, at);
      return right ? !sorts_before(x, entry) : sorts_before(entry, x);
    });
    places.bits.push_back(static_cast<Bits>(place - entries.begin()));
  }
  return places;
}

}  // namespace ingot::test::naive
