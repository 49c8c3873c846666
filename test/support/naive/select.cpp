#include "test/support/naive/select.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "test/support/arrange.hpp"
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
    if (a.value(i) != 0) positions.bits.push_back(static_cast<Bits>(i));
  }
  positions.shape = {positions.size()};
  return positions;
}

bool sorts_before(long double a, long double b) { return !std::isnan(a) && !(a >= b); }

Host searchsorted(const Host& sorted, const Host& values, bool right) {
  auto [table, places] = comparable(sorted, values);
  const DType type = table.dtype;
  for (Bits& bits : places.bits) {
    const long double x = decode(places.dtype, bits);
    const auto place = std::ranges::partition_point(table.bits, [&](Bits entry) {
      return right ? !sorts_before(x, decode(type, entry)) : sorts_before(decode(type, entry), x);
    });
    bits = static_cast<Bits>(place - table.bits.begin());
  }
  places.dtype = i64;
  return places;
}

}  // namespace ingot::test::naive
