#include "runtime/regions/cell_set.hpp"

#include <algorithm>

#include "jit/support/integers.hpp"
#include "runtime/regions/lattice.hpp"

namespace ingot::regions {
namespace {

constexpr std::size_t most_boxes = 64;

std::optional<Box> overlap(const Box& a, const Box& b) {
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (!a.along(axis).meets(b.along(axis))) return std::nullopt;
  }
  Box both = a;
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    both.first[axis] = std::max(a.first[axis], b.first[axis]);
    both.count[axis] = std::min(a.along(axis).high, b.along(axis).high) - both.first[axis] + 1;
  }
  return both;
}

}  // namespace

void CellSet::add(const Box& box) {
  std::vector<Box> fresh{box};
  for (const Box& known : boxes_) {
    for (std::size_t i = fresh.size(); i-- > 0;) {
      const auto both = overlap(fresh[i], known);
      if (!both) continue;
      std::swap(fresh[i], fresh.back());
      const std::vector<Box> rest = around(*both, std::move(fresh.back()));
      fresh.pop_back();
      fresh.insert(fresh.end(), rest.begin(), rest.end());
    }
  }
  boxes_.insert(boxes_.end(), fresh.begin(), fresh.end());
  if (boxes_.size() <= most_boxes) return;
  Box all = box;
  for (const Box& known : boxes_) all = hull(std::move(all), known);
  boxes_ = {all};
  is_exact_ = false;
}

void CellSet::add(const Footprint& footprint, const Extents& extents, const Extents& cell) {
  const auto add_lattice = [&](const Lattice& lattice) {
    Box box = Box::whole(extents);
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const Lattice::Axis& along = lattice.axes[axis];
      box.first[axis] = along.first / cell[axis];
      box.count[axis] = along.last() / cell[axis] - box.first[axis] + 1;
      is_exact_ &= box.count[axis] <= along.count;
    }
    add(box);
    return true;
  };
  std::size_t count = 0;
  if (each_lattice(footprint, extents,
                   [&](const Lattice& each) { return ++count <= most_boxes && add_lattice(each); }))
    return;
  is_exact_ = false;
  each_lattice({footprint.start, footprint.last() - footprint.start + 1}, extents, add_lattice);
}

void CellSet::add_all(const Extents& extents, const Extents& cell) {
  Box all = Box::whole(extents);
  for (std::size_t axis = 0; axis < all.rank(); ++axis)
    all.count[axis] = ceil_div(extents[axis], cell[axis]);
  boxes_ = {all};
  is_exact_ = false;
}

bool CellSet::contains(const Extents& index) const {
  return std::ranges::any_of(boxes_, [&](const Box& box) {
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      if (!box.along(axis).meets({index[axis], index[axis]})) return false;
    }
    return true;
  });
}

dim_t CellSet::count_shared(const CellSet& other) const {
  dim_t count = 0;
  for (const Box& own : boxes_) {
    for (const Box& box : other.boxes_) {
      if (const auto both = overlap(own, box)) count += both->volume();
    }
  }
  return count;
}

}  // namespace ingot::regions
