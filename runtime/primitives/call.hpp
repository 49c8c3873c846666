// Operands as tiles see them, and launches on a box.
#pragma once

#include "runtime/regions/box.hpp"
#include "runtime/storage/buffer.hpp"

namespace ingot::primitives {

using regions::Affine;
using regions::Box;
using regions::Extents;
using regions::Range;
using storage::MemoryPtr;
using KernelPtr = std::shared_ptr<const jit::Kernel>;

/// Where an operand is at each position of some box. The walk starts from the origin of the whole
/// domain, which may lie outside the memory, so it serves any part of that box too. An index has no
/// memory.
struct BufferView {
  MemoryPtr memory;
  Affine walk;
  /// In place of memory, for a result that leaves the device.
  const storage::Buffer* sink = nullptr;
};

using BufferViews = std::vector<BufferView>;

BufferViews operator+(BufferViews first, const BufferViews& second);

/// New memory for each field, packed over the box.
BufferViews allocate_over(jit::Backend& backend, std::span<const ir::Storage> fields,
                          const Box& box);

/// The bytes of one element of each field.
dim_t bytes_of(std::span<const ir::Storage> fields);

/// Those of the kept axes, then those of the inner ones.
Extents extents_of(const jit::Geometry& geometry);

/// One launch.
struct Call {
  KernelPtr kernel;
  Box box;
  BufferViews operands;
  /// How many of the box's last axes are inner.
  std::size_t inner = 0;
  /// From `Geometry::output_begin` up to its end, counted from the box.
  Range written{0, -1};
  dim_t pieces = 1;
  /// The scalar that a derived kernel has more than its original.
  dim_t word = 0;
};

/// All operands are in memory, and `scalars` and `tables` are those of the original kernel. Names
/// the executor.
std::string_view launch(jit::Backend& backend, const Call& call, std::vector<std::uint64_t> scalars,
                        std::span<const jit::Memory* const> tables,
                        jit::Watcher* watcher = nullptr);

/// What one of the functions in jit/kernel/derived.hpp makes of the kernel, from a cache.
KernelPtr derived(const KernelPtr& kernel, jit::Kernel (*derive)(const jit::Kernel&));
KernelPtr derived(const KernelPtr& kernel,
                  jit::Kernel (*derive)(const jit::Kernel&, const ir::Instr&),
                  const ir::Instr& instr);

}  // namespace ingot::primitives
