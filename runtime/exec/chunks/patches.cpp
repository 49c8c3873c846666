#include "runtime/exec/chunks/patches.hpp"

#include <algorithm>
#include <cstring>

#include "jit/cpu/threads.hpp"
#include "runtime/regions/lattice.hpp"

namespace ingot::exec {
namespace {

using regions::Lattice;
using storage::ChunkGrid;

// A batch takes about 1 MiB, which no budget counts.
constexpr std::size_t most_patches = 8192;

class Batches {
 public:
  using Visit = std::function<void(std::span<const Patches>)>;

  Batches(const ChunkGrid& grid, const Visit& visit)
      : grid_(grid),
        units_(regions::packed(regions::Box::whole(grid.chunk)).strides),
        visit_(visit) {}

  // Extends a patch of the axes before this one in every way.
  void add(const Lattice& lattice, std::size_t axis, const Patch& outer) {
    if (axis == grid_.rank()) {
      if (patches_.size() == most_patches) flush();
      patches_.push_back(outer);
      if (outer.axes.empty()) patches_.back().axes.push_back({1, 1, 1});
      return;
    }
    const auto [first, count, step, tile_stride] = lattice.axes[axis];
    const dim_t extent = grid_.chunk[axis];
    for (dim_t done = 0; done < count;) {
      const dim_t at = first + done * step;
      const Patch::Axis along{std::min(ceil_div(extent - at % extent, step), count - done),
                              step * units_[axis], tile_stride};
      Patch patch{outer.number * grid_.count(axis) + at / extent,
                  outer.in_chunk + at % extent * units_[axis], outer.in_tile + done * tile_stride,
                  outer.axes};
      if (along.count > 1) append(patch, along);
      add(lattice, axis + 1, patch);
      done += along.count;
    }
  }

  void flush() {
    if (!std::ranges::is_sorted(patches_, {}, &Patch::number))
      std::ranges::sort(patches_, {}, &Patch::number);
    std::vector<Patches> groups;
    for (auto first = patches_.begin(), next = first; first != patches_.end(); first = next) {
      while (next != patches_.end() && next->number == first->number) ++next;
      groups.emplace_back(first, next);
    }
    visit_(groups);
    patches_.clear();
  }

 private:
  static void append(Patch& patch, Patch::Axis axis) {
    if (!patch.axes.empty() && patch.axes.back().chunk_stride == axis.count * axis.chunk_stride &&
        patch.axes.back().tile_stride == axis.count * axis.tile_stride) {
      axis.count *= patch.axes.back().count;
      patch.axes.pop_back();
    }
    patch.axes.push_back(axis);
  }

  const ChunkGrid& grid_;
  const regions::Extents units_;
  const Visit& visit_;
  std::vector<Patch> patches_;
};

struct Copy {
  dim_t Patch::Axis::* from_stride;
  dim_t Patch::Axis::* to_stride;
  dim_t element_bytes;

  template <dim_t bytes>
  static void spaced(dim_t count, const std::byte* from, dim_t from_step, std::byte* to,
                     dim_t to_step) {
    for (dim_t i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, bytes);
  }

  void run(std::span<const Patch::Axis> axes, const std::byte* from, std::byte* to) const {
    const dim_t count = axes[0].count;
    const dim_t from_step = axes[0].*from_stride * element_bytes;
    const dim_t to_step = axes[0].*to_stride * element_bytes;
    if (axes.size() > 1) {
      for (dim_t i = 0; i < count; ++i)
        run(axes.subspan(1), from + i * from_step, to + i * to_step);
      return;
    }
    if (from_step == element_bytes && to_step == element_bytes) {
      std::memcpy(to, from, as_size(count * element_bytes));
      return;
    }
    switch (element_bytes) {
      case 1: return spaced<1>(count, from, from_step, to, to_step);
      case 2: return spaced<2>(count, from, from_step, to, to_step);
      case 4: return spaced<4>(count, from, from_step, to, to_step);
      case 8: return spaced<8>(count, from, from_step, to, to_step);
      default: return spaced<16>(count, from, from_step, to, to_step);
    }
  }
};

}  // namespace

dim_t Patch::size() const {
  dim_t elements = 1;
  for (const Axis& axis : axes) elements *= axis.count;
  return elements;
}

dim_t Patch::last_in_chunk() const {
  dim_t last = in_chunk;
  for (const Axis& axis : axes) last += (axis.count - 1) * axis.chunk_stride;
  return last;
}

bool Patch::is_whole(const ChunkGrid& grid) const {
  return axes[0].tile_stride == 1 && axes[0].count * grid.element_bytes == grid.chunk_bytes();
}

void each_batch(const storage::Footprint& footprint, const ChunkGrid& grid,
                const Batches::Visit& visit) {
  Batches batches(grid, visit);
  regions::each_lattice(footprint, grid.extents, [&](const Lattice& lattice) {
    batches.add(lattice, 0, {.in_tile = lattice.packed_offset});
    return true;
  });
  batches.flush();
}

void copy_to_tile(const Patch& patch, const std::byte* chunk, std::byte* tile,
                  dim_t element_bytes) {
  Copy{&Patch::Axis::chunk_stride, &Patch::Axis::tile_stride, element_bytes}.run(
      patch.axes, chunk + patch.in_chunk * element_bytes, tile + patch.in_tile * element_bytes);
}

void copy_to_chunk(const Patch& patch, const std::byte* tile, std::byte* chunk,
                   dim_t element_bytes) {
  Copy{&Patch::Axis::tile_stride, &Patch::Axis::chunk_stride, element_bytes}.run(
      patch.axes, tile + patch.in_tile * element_bytes, chunk + patch.in_chunk * element_bytes);
}

dim_t elements_in(const ChunkGrid& grid, dim_t number) {
  dim_t elements = 1;
  for (std::size_t axis = grid.rank(); axis-- > 0; number /= grid.count(axis)) {
    const dim_t first = number % grid.count(axis) * grid.chunk[axis];
    elements *= std::min(grid.chunk[axis], grid.extents[axis] - first);
  }
  return elements;
}

int coders_for(dim_t bytes) {
  constexpr double work_per_byte = 16;
  return cpu::workers_for(static_cast<double>(bytes) * work_per_byte);
}

}  // namespace ingot::exec
