#include "test/support/naive/assemble.hpp"

#include <algorithm>

#include "test/support/arrange.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test::naive {
namespace {

dim_t modulo(dim_t i, dim_t n) { return (i % n + n) % n; }

/// The place that a mode reads for place `i` of an axis of extent `n`, or -1 for the constant.
dim_t continued(std::string_view mode, dim_t i, dim_t n) {
  if (i >= 0 && i < n) return i;
  if (mode == "constant") return -1;
  if (mode == "edge" || n == 1) return std::clamp<dim_t>(i, 0, n - 1);
  if (mode == "wrap") return modulo(i, n);
  const dim_t period = mode == "reflect" ? 2 * n - 2 : 2 * n;
  const dim_t phase = modulo(i, period);
  return phase < n ? phase : period - phase - (mode == "reflect" ? 0 : 1);
}

}  // namespace

Host concat(const std::vector<Host>& parts, dim_t axis) {
  Host result{parts[0].dtype, parts[0].shape, {}};
  result.shape[axis] = 0;
  std::vector<DType> types;
  for (const Host& part : parts) {
    types.push_back(part.dtype);
    result.shape[axis] += part.shape[axis];
  }
  result.dtype = result_type(types);
  dim_t blocks = 1;
  for (dim_t i = 0; i < axis; ++i) blocks *= result.shape[i];
  std::vector<Host> converted;
  converted.reserve(parts.size());
  for (const Host& part : parts) converted.push_back(astype(part, result.dtype));
  for (dim_t block = 0; block < blocks; ++block) {
    for (const Host& part : converted) {
      const dim_t length = part.size() / blocks;
      for (dim_t i = 0; i < length; ++i) result.bits.push_back(part[block * length + i]);
      if (!is_complex(part.dtype)) continue;
      const auto first = part.imag.begin() + block * length;
      result.imag.insert(result.imag.end(), first, first + length);
    }
  }
  return result;
}

Host tile(const Host& a, const Shape& counts) {
  Shape shape = a.shape;
  for (dim_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= counts[axis];
  return gather(a, shape, [&](Shape at) {
    for (dim_t axis = 0; axis < at.size(); ++axis) at[axis] %= a.shape[axis];
    return at;
  });
}

Host repeat(const Host& a, const Host& counts, dim_t axis) {
  Host places{i64, {}, {}};
  for (dim_t i = 0; i < counts.size(); ++i) {
    places.bits.insert(places.bits.end(), counts[i], static_cast<Bits>(i));
  }
  places.shape = {places.size()};
  return take(a, places, axis);
}

Host roll(const Host& a, dim_t shift, dim_t axis) {
  return gather(a, a.shape, [&](Shape at) {
    at[axis] = modulo(at[axis] - shift, a.shape[axis]);
    return at;
  });
}

Host pad(const Host& a, const std::vector<PadWidths::Sides>& widths, std::string_view mode,
         const Host& constant) {
  const Host value = astype(constant, a.dtype);
  if (is_complex(a.dtype)) {
    return by_parts([&](const Host& x, const Host& own) { return pad(x, widths, mode, own); }, a,
                    value);
  }
  Shape shape;
  for (const auto& [before, after] : widths)
    shape.push_back(before + a.shape[shape.size()] + after);
  return tabulate(a.dtype, shape, [&](Shape at) {
    for (dim_t axis = 0; axis < at.size(); ++axis) {
      const dim_t before = widths[static_cast<std::size_t>(axis)].first;
      at[axis] = continued(mode, at[axis] - before, a.shape[axis]);
      if (at[axis] < 0) return value[0];
    }
    return element(a, at);
  });
}

}  // namespace ingot::test::naive
