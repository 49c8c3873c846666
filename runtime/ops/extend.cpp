// `roll` and `pad`: parts of an array that is continued past its ends.
#include <algorithm>
#include <array>
#include <vector>

#include "ingot/assemble.hpp"
#include "ingot/operators.hpp"
#include "ingot/views.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/positions.hpp"

namespace ingot {
namespace {

using graph::Strided;

enum class Mode : std::uint8_t { constant, edge, reflect, symmetric, wrap };
constexpr std::array<std::string_view, 5> mode_names{"constant", "edge", "reflect", "symmetric",
                                                     "wrap"};

// Beyond this many blocks, one gather is cheaper than a launch for each.
constexpr std::size_t max_blocks = 27;

// One axis of the source, continued both ways.
struct Line {
  Mode mode;
  dim_t extent;

  // After this many elements a periodic mode starts again.
  dim_t period() const {
    if (mode == Mode::wrap) return extent;
    return mode == Mode::symmetric ? 2 * extent : 2 * extent - 2;
  }
  // Past the end, a mirrored line reads this less the position.
  dim_t mirror() const { return mode == Mode::symmetric ? period() - 1 : period(); }
  bool is_clamped() const { return mode == Mode::constant || mode == Mode::edge || extent == 1; }
};

// Consecutive positions of a line that read `source`, `source + step`, ...
struct Run {
  dim_t source;
  dim_t step;
  dim_t length;
};

Run run_at(const Line& line, dim_t position) {
  if (line.is_clamped()) {
    if (position < 0) return {0, 0, -position};
    if (position >= line.extent) return {line.extent - 1, 0, graph::max_elements};
    return {position, 1, line.extent - position};
  }
  const dim_t phase = (position % line.period() + line.period()) % line.period();
  if (phase < line.extent) return {phase, 1, line.extent - phase};
  return {line.mirror() - phase, -1, line.period() - phase};
}

// `run_at(...).source` for an array of positions.
Array sources_at(const Line& line, const Array& positions) {
  if (line.is_clamped()) return clip(positions, 0, line.extent - 1);
  const Array phase = positions % line.period();
  return line.mode == Mode::wrap ? phase : minimum(phase, line.mirror() - phase);
}

// The result's element i along each axis is element `i - before` of the line.
struct Extension {
  Mode mode;
  Shape shape;
  Shape before;
};

struct Block {
  Strided from;
  Strided to;
};

// The blocks that the result is copied in, or none if there would be too many.
std::vector<Block> blocks_of(const Shape& source_shape, const Extension& extension) {
  const Shape from = Strided::whole(source_shape).strides;
  const Shape to = Strided::whole(extension.shape).strides;
  std::vector<Block> blocks(1);
  for (dim_t axis = 0; axis < source_shape.size(); ++axis) {
    std::vector<Block> finer;
    for (dim_t start = 0; start < extension.shape[axis];) {
      const Run run = run_at({extension.mode, source_shape[axis]}, start - extension.before[axis]);
      const dim_t length = std::min(run.length, extension.shape[axis] - start);
      for (Block block : blocks) {
        block.from.add_axis(length, run.step * from[axis]);
        block.from.offset += run.source * from[axis];
        block.to.add_axis(length, to[axis]);
        block.to.offset += start * to[axis];
        finer.push_back(block);
      }
      if (finer.size() > max_blocks) return {};
      start += length;
    }
    blocks = std::move(finer);
  }
  return blocks;
}

Array line_positions(const Extension& extension, dim_t axis, Device device) {
  return graph::positions({extension.shape[axis]}, device) - extension.before[axis];
}

Array gather_extension(const Array& a, const Extension& extension) {
  const Shape strides = Strided::whole(a.shape()).strides;
  Array at = graph::constant(0, extension.shape, i64, a.device());
  for (dim_t axis = 0; axis < a.ndim(); ++axis) {
    Array along = line_positions(extension, axis, a.device());
    if (extension.before[axis] != 0 || extension.shape[axis] != a.dim(axis)) {
      along = sources_at({extension.mode, a.dim(axis)}, along);
    }
    at = at + ops::spread(along * strides[axis], extension.shape, axis);
  }
  return nodes::gather(a, at);
}

Array extend(const Array& a, const Extension& extension) {
  const std::vector<Block> blocks = blocks_of(a.shape(), extension);
  if (blocks.size() == 1) return nodes::view(a, blocks[0].from);
  if (blocks.empty()) return gather_extension(a, extension);
  Array result = graph::undefined(extension.shape, a.dtype(), a.device());
  for (const Block& block : blocks) {
    result = nodes::fill_in(result, block.to, nodes::view(a, block.from));
  }
  return result;
}

// Writes each element once: two slabs are peeled off each axis in turn, and `a` is what remains.
Array surround(const Array& a, const Extension& extension, Scalar value) {
  const auto filler = [&](const Shape& shape) {
    return ops::conform("pad", value, a.dtype(), shape, a.device());
  };
  if (a.size() == 0) return filler(extension.shape);
  Array result = graph::undefined(extension.shape, a.dtype(), a.device());
  Strided rest = Strided::whole(extension.shape);
  for (dim_t axis = 0; axis < a.ndim(); ++axis) {
    const auto part = [&](dim_t start, dim_t stop) {
      Strided region = rest;
      region.shape[axis] = stop - start;
      region.offset += start * rest.strides[axis];
      return region;
    };
    const dim_t start = extension.before[axis];
    const dim_t stop = start + a.dim(axis);
    for (const Strided& slab : {part(0, start), part(stop, extension.shape[axis])}) {
      if (slab.shape[axis] != 0) result = nodes::fill_in(result, slab, filler(slab.shape));
    }
    rest = part(start, stop);
  }
  return nodes::fill_in(result, rest, a);
}

Mode checked_mode(std::string_view name) {
  const auto* const found = std::ranges::find(mode_names, name);
  if (found == mode_names.end()) {
    reject("pad", "expected one of the modes {}, got \"{}\"", fmt::join(mode_names, ", "), name);
  }
  return static_cast<Mode>(found - mode_names.begin());
}

}  // namespace

Array roll(const Array& a, const Shape& shifts, const Axes& axis) {
  if (axis.all()) return reshape(roll(flatten(a), shifts, 0), a.shape());
  const Shape& axes = axis.list();
  if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1) {
    reject("roll", "expected a shift for each of the axes {}, got {}", axes, shifts);
  }
  Extension extension{Mode::wrap, a.shape(), std::vector<dim_t>(as_size(a.ndim()))};
  const dim_t count = shifts.size() == 1 ? axes.size() : shifts.size();
  for (dim_t i = 0; i < count; ++i) {
    const dim_t along = ops::checked_axis("roll", axes[axes.size() == 1 ? 0 : i], a.ndim());
    const dim_t extent = std::max<dim_t>(a.dim(along), 1);
    const dim_t shift = shifts[shifts.size() == 1 ? 0 : i] % extent;
    extension.before[along] = (extension.before[along] + shift) % extent;
  }
  return a.size() == 0 ? a : extend(a, extension);
}

Array pad(const Array& a, const PadWidths& widths, std::string_view mode, Scalar value) {
  const std::vector<PadWidths::Sides>& sides = widths.sides();
  if (sides.size() != 1 && sides.size() != as_size(a.ndim())) {
    reject("pad", "expected one pair of widths, or one per axis of shape {}, got {} pairs",
           a.shape(), sides.size());
  }
  Extension extension{checked_mode(mode), a.shape(), a.shape()};
  for (dim_t axis = 0; axis < a.ndim(); ++axis) {
    const auto [before, after] = sides[sides.size() == 1 ? 0 : as_size(axis)];
    if (std::min(before, after) < 0 || std::max(before, after) > graph::max_elements) {
      reject("pad", "expected widths from 0 to 2^59, got {} and {}", before, after);
    }
    if (a.dim(axis) == 0 && before + after != 0 && extension.mode != Mode::constant) {
      reject("pad", "mode \"{}\" cannot extend the empty axis {} of shape {}", mode, axis,
             a.shape());
    }
    extension.before[axis] = before;
    extension.shape[axis] += before + after;
  }
  graph::checked_volume("pad", extension.shape);
  if (extension.shape == a.shape()) return a;
  const bool is_constant = extension.mode == Mode::constant || a.size() == 0;
  return is_constant ? surround(a, extension, value) : extend(a, extension);
}

}  // namespace ingot
