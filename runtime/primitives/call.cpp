#include "runtime/primitives/call.hpp"

#include "jit/support/integers.hpp"
#include "jit/support/key.hpp"
#include "jit/support/lru_cache.hpp"
#include "runtime/device/launches.hpp"
#include "runtime/device/work.hpp"

namespace ingot::primitives {
namespace {

template <class Derive, class... Parts>
KernelPtr cached(const KernelPtr& kernel, Derive* derive, const Parts&... parts) {
  struct Derived {
    KernelPtr original;  // keeps the addresses in the key taken
    jit::Kernel kernel;
  };
  static auto* const cache = new LruCache<const Derived>(256);
  Key key;
  key.add(kernel.get(), derive, &parts...);
  const auto found = cache->get(key.bytes(), [&] {
    return std::make_shared<const Derived>(Derived{kernel, derive(*kernel, parts...)});
  });
  return {found, &found->kernel};
}

jit::Geometry geometry_of(const Call& call) {
  jit::Geometry geometry{
      .output_begin = call.written.low, .output_end = call.written.high + 1, .pieces = call.pieces};
  for (std::size_t i = 0; i < call.box.rank(); ++i) {
    jit::Axis axis{call.box.count[i]};
    for (const auto& [memory, walk, sink] : call.operands)
      axis.strides.push_back(i < walk.strides.size() ? walk.strides[i] : 0);
    (i + call.inner < call.box.rank() ? geometry.kept : geometry.inner).push_back(std::move(axis));
  }
  geometry.kept = collapse(geometry.kept);
  geometry.inner = collapse(geometry.inner);
  if (call.inner > 0 && geometry.inner.empty())
    geometry.inner.push_back({1, Extents(call.operands.size())});
  return geometry;
}

}  // namespace

BufferViews operator+(BufferViews first, const BufferViews& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

BufferViews allocate_over(jit::Backend& backend, std::span<const ir::Storage> fields,
                          const Box& box) {
  BufferViews views;
  for (const ir::Storage field : fields)
    views.push_back({backend.allocate(box.volume() * size_of(field)), packed(box)});
  return views;
}

dim_t bytes_of(std::span<const ir::Storage> fields) {
  dim_t bytes = 0;
  for (const ir::Storage field : fields) bytes += size_of(field);
  return bytes;
}

Extents extents_of(const jit::Geometry& geometry) {
  Extents extents;
  extents.reserve(geometry.kept.size() + geometry.inner.size());
  for (const auto* axes : {&geometry.kept, &geometry.inner}) {
    for (const jit::Axis& axis : *axes) extents.push_back(axis.extent);
  }
  return extents;
}

std::string_view launch(jit::Backend& backend, const Call& call, std::vector<std::uint64_t> scalars,
                        std::span<const jit::Memory* const> tables, jit::Watcher* watcher) {
  std::vector<jit::Binding> bindings;
  bindings.reserve(call.operands.size());
  for (const auto& [memory, walk, sink] : call.operands)
    bindings.push_back({memory.get(), offset_at(walk, call.box)});
  scalars.push_back(static_cast<std::uint64_t>(call.word));
  count_work(*call.kernel, call.box.volume());
  return launch_for(backend, call.kernel, geometry_of(call))
      ->run({bindings, tables.first(as_size(call.kernel->tables)),
             std::span(scalars).first(as_size(call.kernel->scalars)), watcher});
}

KernelPtr derived(const KernelPtr& kernel, jit::Kernel (*derive)(const jit::Kernel&)) {
  return cached(kernel, derive);
}

KernelPtr derived(const KernelPtr& kernel,
                  jit::Kernel (*derive)(const jit::Kernel&, const ir::Instr&),
                  const ir::Instr& instr) {
  return cached(kernel, derive, instr);
}

}  // namespace ingot::primitives
