#include "runtime/regions/lattice.hpp"

#include <algorithm>

#include "jit/support/integers.hpp"

namespace ingot::regions {
namespace {

// A run of this length is better kept whole than the runs around it.
constexpr dim_t long_run = 16;

struct Move {
  dim_t count;
  dim_t stride;
  dim_t packed_stride;
};

struct Walk {
  dim_t start;
  dim_t packed_offset;
  SmallVector<Move, 4> moves;

  Walk part(std::size_t move, dim_t first, dim_t count) const {
    Walk walk = *this;
    walk.start += first * moves[move].stride;
    walk.packed_offset += first * moves[move].packed_stride;
    walk.moves[move].count = count;
    return walk;
  }
};

// Cuts a walk until each of its moves follows an axis of its own, and never carries into the next.
class Cutter {
 public:
  Cutter(const Extents& extents, const std::function<bool(const Lattice&)>& visit)
      : extents_(extents), units_(packed(Box::whole(extents)).strides), visit_(visit) {}

  bool cut(Walk walk) const {
    std::ranges::sort(walk.moves, {}, &Move::stride);
    Lattice lattice{.packed_offset = walk.packed_offset};
    for (std::size_t axis = 0; axis < extents_.size(); ++axis)
      lattice.axes.push_back({coordinate(walk.start, axis)});
    std::size_t previous = 0;
    for (std::size_t i = 0; i < walk.moves.size(); ++i) {
      const auto [count, stride, packed_stride] = walk.moves[i];
      if (count == 1) continue;
      std::size_t axis = 0;
      while (units_[axis] > stride) ++axis;
      if (stride % units_[axis] != 0) return one_by_one(walk, i);
      Lattice::Axis& along = lattice.axes[axis];
      if (along.count > 1)
        return one_by_one(walk, along.count < std::min(count, long_run) ? previous : i);
      along = {along.first, count, stride / units_[axis], packed_stride};
      if (along.last() >= extents_[axis]) return at_carries(walk, i, axis);
      previous = i;
    }
    return visit_(lattice);
  }

 private:
  dim_t coordinate(dim_t position, std::size_t axis) const {
    return position / units_[axis] % extents_[axis];
  }

  bool one_by_one(const Walk& walk, std::size_t move) const {
    for (dim_t i = 0; i < walk.moves[move].count; ++i) {
      if (!cut(walk.part(move, i, 1))) return false;
    }
    return true;
  }

  bool at_carries(const Walk& walk, std::size_t move, std::size_t axis) const {
    const auto [count, stride, packed_stride] = walk.moves[move];
    const dim_t step = stride / units_[axis], extent = extents_[axis];
    for (dim_t done = 0; done < count;) {
      const dim_t first = coordinate(walk.start + done * stride, axis);
      const dim_t length = std::min(ceil_div(extent - first, step), count - done);
      const dim_t rows = length * step == extent ? (count - done) / length : 1;
      Walk part = walk.part(move, done, length);
      if (rows > 1) part.moves.push_back({rows, length * stride, length * packed_stride});
      if (!cut(std::move(part))) return false;
      done += rows * length;
    }
    return true;
  }

  const Extents& extents_;
  const Extents units_;
  const std::function<bool(const Lattice&)>& visit_;
};

}  // namespace

bool each_lattice(const Footprint& footprint, const Extents& extents,
                  const std::function<bool(const Lattice&)>& visit) {
  Walk walk{footprint.start, 0, {{footprint.run, 1, 1}}};
  dim_t pitch = footprint.run;
  for (std::size_t i = footprint.outer.size(); i-- > 0; pitch *= footprint.outer[i].count)
    walk.moves.push_back({footprint.outer[i].count, footprint.outer[i].stride, pitch});
  return Cutter(extents, visit).cut(std::move(walk));
}

}  // namespace ingot::regions
