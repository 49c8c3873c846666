// Operands as windows see them, and launches on a box.
#pragma once

#include "jit/kernel/backend.hpp"
#include "runtime/stream/box.hpp"

namespace ingot::stream {

using KernelPtr = std::shared_ptr<const jit::Kernel>;
using MemoryPtr = std::shared_ptr<const jit::Memory>;

/// Where an operand is at each position of some box. The walk starts from the origin of the whole
/// index space, which may lie outside the memory, so it serves any part of that box too. An index
/// has no memory.
struct Place {
  MemoryPtr memory;
  Affine walk;
};

using Places = std::vector<Place>;

Places operator+(Places first, const Places& second);

/// New memory for each field, packed over the box.
Places allocate_over(jit::Backend& backend, std::span<const ir::Storage> fields, const Box& box);

/// The bytes of one element of each field.
dim_t bytes_of(std::span<const ir::Storage> fields);

/// One launch.
struct Call {
  KernelPtr kernel;
  Box box;
  Places operands;
  /// How many of the box's last axes are reduced or scanned.
  std::size_t inner = 0;
  /// As in jit::Geometry, counted from the box.
  Range window{0, -1};
  dim_t pieces = 1;
  /// The scalar that a derived kernel has more than its original.
  dim_t word = 0;
};

/// `scalars` and `tables` are those of the original kernel. Names the executor.
std::string_view launch(jit::Backend& backend, const Call& call, std::vector<std::uint64_t> scalars,
                        std::span<const jit::Memory* const> tables);

/// What one of the functions in jit/kernel/derived.hpp makes of the kernel, from a cache.
KernelPtr derived(const KernelPtr& kernel, jit::Kernel (*derive)(const jit::Kernel&));
KernelPtr derived(const KernelPtr& kernel,
                  jit::Kernel (*derive)(const jit::Kernel&, const ir::Instr&),
                  const ir::Instr& instr);

}  // namespace ingot::stream
