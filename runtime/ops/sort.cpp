// Sorting. The primitives work along the last axis, and views move any other there and back.
#include "ingot/sort.hpp"

#include "ingot/views.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/math/formats.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/complex_order.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/primitives/sort.hpp"

namespace ingot::functions {
namespace {

// The element whose stored bits are the low ones of an i64.
constexpr graph::Operation from_bits{
    .name = "from_bits",
    .emit =
        [](const graph::Emission& x) {
          const ir::Type stored = loaded_type(math::storage_of(x.dtype));
          const ir::Value bits = bit_width(stored) == 64 ? x[0] : convert(x[0], ir::Type::i32);
          return math::decode(x.dtype, is_real(stored) ? bitcast(bits, stored) : bits);
        },
    .nan_bits = graph::NanBits::moves};

// `a` with its axis last.
Array lines_of(std::string_view operation, const Array& a, dim_t axis) {
  return moveaxis(a, ops::checked_axis(operation, axis, a.ndim()), -1);
}

Array positions_in(const Array& lines) {
  return broadcast_to(nodes::added(graph::positions({lines.dim(-1)}, lines.device())),
                      lines.shape());
}

}  // namespace

Array sort(const Array& a, const SortOptions& options) {
  const Array lines = lines_of("sort", a, options.axis);
  const Array sorted = is_complex(a.dtype())
                           ? ops::complex_sort(lines, options.descending)
                           : nodes::added(primitives::sorted(lines, options.descending));
  return moveaxis(sorted, -1, options.axis);
}

Array argsort(const Array& a, const SortOptions& options) {
  const Array lines = lines_of("argsort", a, options.axis);
  const Array order = is_complex(a.dtype()) ? ops::complex_argsort(lines, options.descending)
                                            : nodes::added(primitives::sorted_positions(
                                                  lines, positions_in(lines), options.descending));
  return moveaxis(order, -1, options.axis);
}

TopK top_k(const Array& a, dim_t k, const TopKOptions& options) {
  const Array lines = lines_of("top_k", a, options.axis);
  if (k < 0 || k > lines.dim(-1)) {
    reject("top_k", "expected k from 0 to {}, the extent of axis {} of shape {}, got {}",
           lines.dim(-1), options.axis, a.shape(), k);
  }
  if (is_complex(a.dtype())) {
    const TopK best = ops::complex_top_k(lines, k, !options.smallest);
    return {moveaxis(best.values, -1, options.axis), moveaxis(best.indices, -1, options.axis)};
  }
  // One array holds both results, so reading them one after the other takes one pass too.
  const Array records =
      nodes::added(primitives::best_records(lines, positions_in(lines), k, !options.smallest));
  const auto word = [&](dim_t which) {
    graph::Strided words = graph::Strided::whole(records.shape());
    words.shape[-1] = k;
    words.strides[-1] = primitives::record_words;
    words.offset = which;
    return moveaxis(nodes::view(records, words), -1, options.axis);
  };
  return {nodes::elementwise(from_bits, a.dtype(), {word(0)}), word(1)};
}

}  // namespace ingot::functions
