#include "jit/cpu/stager.hpp"

#include <algorithm>

#include "jit/cpu/transpose.hpp"
#include "jit/kernel/derived.hpp"

namespace ingot::cpu {
namespace {

using jit::Axis;
using jit::Kernel;

// Rows that are a multiple of this many bytes apart share too few of the cache's sets.
constexpr dim_t crowded_pitch = 512;
constexpr dim_t transposed_rows_ahead = 8;

jit::Axes staging_axes(const Kernel& kernel, const Axis& items, jit::Axes axes, dim_t item_stride,
                       dim_t position_stride) {
  const auto lay_out = [&](Axis& axis, dim_t stride) {
    axis.strides.resize(kernel.first_output());
    axis.strides.resize(kernel.first_store() + kernel.body.results.size(), stride);
  };
  for (std::size_t i = axes.size(); i-- > 0;) {
    lay_out(axes[i], position_stride);
    position_stride *= axes[i].extent;
  }
  lay_out(*axes.insert(axes.begin(), items), item_stride);
  return axes;
}

// The size of the input's elements, if staging rows of the last two axes only transposes them.
dim_t transposed_unit(const Kernel& kernel, const jit::Axes& axes, dim_t position_stride) {
  const ir::Program& body = kernel.body;
  if (axes.size() < 2 || position_stride != 1 || kernel.first_output() != 1 ||
      body.results.size() != 1 || body.code[body.results[0]].op != ir::Op::param) {
    return 0;
  }
  const ir::Storage storage = natural_storage(body.params[0]);
  const bool crosses = axes[axes.size() - 2].strides[0] == 1 && !if_common(axes.back().strides[0]);
  const bool spreads = axes.back().extent * size_of(storage) % crowded_pitch != 0;
  return kernel.inputs[0] == storage && crosses && spreads ? size_of(storage) : 0;
}

dim_t widest_bytes(std::span<const ir::Type> feeds) {
  return std::ranges::count(feeds, ir::Type::f64x2) != 0 ? 16 : 8;
}

}  // namespace

Stager::Stager(const Kernel& kernel, const Axis& items, const jit::Axes& axes, dim_t item_stride,
               dim_t position_stride, dim_t capacity)
    : first_feed_(kernel.first_output()),
      feeds_(memoised(kernel, jit::feed_types)),
      position_stride_(position_stride),
      feed_bytes_(round_up(capacity * widest_bytes(feeds_), 64) + 64),
      mapper_(memoised(kernel, jit::staging),
              staging_axes(kernel, items, axes, item_stride, position_stride), false),
      transposed_unit_(transposed_unit(kernel, axes, position_stride)) {}

void Stager::stage(const RunArguments& run, const Cursor& origin, dim_t items, dim_t first,
                   dim_t count, std::byte* scratch) const {
  const jit::Axes& axes = mapper_.axes();
  SmallBuffer<dim_t, 16> extents(axes.size());
  extents[0] = items;
  // The range is covered by boxes, each as large as its start's alignment and the range allow.
  for (dim_t done = 0; done < count;) {
    Cursor cursor(origin, first_feed_, first_feed_ + feeds_.size());
    for (std::size_t i = 0; i < feeds_.size(); ++i) cursor.set(first_feed_ + i, 0, 0);
    dim_t position = first + done;
    dim_t box = 1;
    bool growing = true;
    for (std::size_t i = axes.size(); i-- > 1;) {
      const dim_t at = position % axes[i].extent;
      position /= axes[i].extent;
      cursor.advance(axes[i], at);
      extents[i] = growing ? std::clamp<dim_t>((count - done) / box, 1, axes[i].extent - at) : 1;
      growing = growing && extents[i] == axes[i].extent;
      box *= extents[i];
    }
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      const dim_t unit = size_of(natural_storage(feeds_[i]));
      cursor.set(first_feed_ + i, place_of(feed(scratch, i) + done * position_stride_ * unit),
                 unit);
    }
    const dim_t columns = extents[axes.size() - 1];
    if (transposed_unit_ != 0 && items == 1 && box == columns * extents[axes.size() - 2]) {
      const Matrix from{std::bit_cast<std::byte*>(cursor[0]),
                        axes.back().strides[0] * transposed_unit_};
      transpose({std::bit_cast<std::byte*>(cursor[1]), columns * transposed_unit_}, from, columns,
                box / columns, transposed_unit_, transposed_rows_ahead * from.pitch);
    } else {
      const dim_t tiles = mapper_.tiles(extents.span());
      for (dim_t tile = 0; tile < tiles; ++tile)
        mapper_.run_tile(run, cursor, extents.span(), tile);
    }
    done += box;
  }
}

}  // namespace ingot::cpu
