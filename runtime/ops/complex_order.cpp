// A complex number has two integer keys, so the sorts of integers serve: one for c64, whose keys
// fit a word together, and for c128 one for each, the minor key first.
#include "runtime/ops/complex_order.hpp"

#include <limits>

#include "ingot/complex.hpp"
#include "ingot/elementwise.hpp"
#include "ingot/operators.hpp"
#include "jit/kernel/sort_keys.hpp"
#include "jit/math/complex/number.hpp"
#include "runtime/graph/gather.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/positions.hpp"
#include "runtime/primitives/sort.hpp"

namespace ingot::ops {
namespace {

using ir::Type;
using ir::Value;

// Each is as wide as a part.
struct Keys {
  Value major;
  Value minor;
};

// The greatest key is a NaN's, and no number has the two below it.
Keys keys_of(Value z, bool descending) {
  const auto [re, im] = math::parts(z);
  const DType dtype = re.type() == Type::f32 ? f32 : f64;
  const Value first = jit::sort_key(re, dtype, descending);
  const Value second = jit::sort_key(im, dtype, descending);
  const Value lacks_re = math::is_nan(re), lacks_im = math::is_nan(im);
  const Value without_re = select(lacks_im, first, first - 1);
  const Value with_re = select(lacks_im, second - 2, first);
  return {select(lacks_re, without_re, with_re), select(lacks_im, first, second)};
}

enum class Key : std::uint8_t { major, minor, both };

template <Key which, bool descending>
Value emit_key(const graph::Emission& x) {
  const auto [major, minor] = keys_of(x[0], descending);
  if (which != Key::both) return which == Key::major ? major : minor;
  const Value high = convert(major, Type::i64) << 32;
  return high + convert(minor, Type::i64);
}

// Ranks tell operations apart by their names.
constexpr std::array<std::string_view, 6> key_names{
    "major_key", "falling_major_key", "minor_key", "falling_minor_key", "key", "falling_key"};

template <Key which, bool descending>
constexpr graph::Operation key_operation{
    .name = key_names[2 * static_cast<std::size_t>(which) + (descending ? 1 : 0)],
    .emit = emit_key<which, descending>,
    .cost = 16};

template <Key which>
Array key(const Array& z, bool descending) {
  return nodes::elementwise(descending ? key_operation<which, true> : key_operation<which, false>,
                            i64, {z});
}

Array sorted_by(const Array& keys, const Array& values) {
  return nodes::added(primitives::sorted_by(keys, values));
}

Array picked(const Array& lines, const Array& positions) {
  if (positions.size() == 0) return positions.astype(lines.dtype());
  return nodes::added(graph::gather_along(lines, positions, lines.ndim() - 1));
}

Array first_positions(const Array& lines, dim_t k, bool descending) {
  const auto least = [k](const Array& keys) { return top_k(keys, k, {.smallest = true}); };
  if (lines.dtype() == c64) return least(key<Key::both>(lines, descending)).indices;
  const Array major = key<Key::major>(lines, descending);
  if (k == 0) return least(major).indices;
  // Minor keys decide only among the numbers with the last major key that is taken. None of them is
  // the least i64, and the greatest belongs to numbers that come after all others.
  const Array last = least(major).values(ellipsis, {k - 1, k});
  using Limits = std::numeric_limits<dim_t>;
  const Array rank = where(major == last, key<Key::minor>(lines, descending),
                           where(major < last, Limits::min(), Limits::max()));
  const Array taken = least(rank).indices;
  return picked(taken, complex_argsort(picked(lines, taken), descending));
}

}  // namespace

Value complex_sorts_before(Value a, Value b) {
  const Keys x = keys_of(a, false), y = keys_of(b, false);
  const Value by_major = x.major < y.major, by_minor = x.minor < y.minor;
  return by_major | (by_minor & (x.major == y.major));
}

Array complex_sort(const Array& lines, bool descending) {
  if (lines.dtype() == c64) return sorted_by(key<Key::both>(lines, descending), lines);
  const Array by_minor = sorted_by(key<Key::minor>(lines, descending), lines);
  return sorted_by(key<Key::major>(by_minor, descending), by_minor);
}

Array complex_argsort(const Array& lines, bool descending) {
  if (lines.dtype() == c64) return argsort(key<Key::both>(lines, descending));
  // A c128 carries the major key and the position through the first sort. Gathers would not stream.
  const Array positions = coordinates(lines.shape(), lines.ndim() - 1, lines.device());
  const Array both =
      sorted_by(key<Key::minor>(lines, descending),
                complex(bitcast(key<Key::major>(lines, descending), f64), bitcast(positions, f64)));
  return sorted_by(bitcast(real(both), i64), bitcast(imag(both), i64));
}

TopK complex_top_k(const Array& lines, dim_t k, bool descending) {
  const Array positions = first_positions(lines, k, descending);
  return {picked(lines, positions), positions};
}

}  // namespace ingot::ops
