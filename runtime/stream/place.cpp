#include "runtime/stream/place.hpp"

#include "jit/support/integers.hpp"
#include "jit/support/lru_cache.hpp"
#include "runtime/plan/key.hpp"
#include "runtime/plan/launches.hpp"

namespace ingot::stream {
namespace {

template <class Derive, class... Parts>
KernelPtr cached(const KernelPtr& kernel, Derive* derive, const Parts&... parts) {
  struct Derived {
    KernelPtr original;  // keeps the addresses in the key taken
    jit::Kernel kernel;
  };
  static auto* const cache = new LruCache<const Derived>(256);
  plan::Key key;
  key.add(kernel.get(), derive, &parts...);
  const auto found = cache->get(key.bytes(), [&] {
    return std::make_shared<const Derived>(Derived{kernel, derive(*kernel, parts...)});
  });
  return {found, &found->kernel};
}

jit::Geometry geometry_of(const Call& call) {
  jit::Geometry geometry{
      .window_begin = call.window.low, .window_end = call.window.high + 1, .pieces = call.pieces};
  for (std::size_t i = 0; i < call.box.rank(); ++i) {
    jit::Axis axis{call.box.count[i]};
    for (const auto& [memory, walk] : call.operands)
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

Places operator+(Places first, const Places& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Places allocate_over(jit::Backend& backend, std::span<const ir::Storage> fields, const Box& box) {
  Places places;
  for (const ir::Storage field : fields)
    places.push_back({backend.allocate(box.volume() * size_of(field)), packed(box)});
  return places;
}

dim_t bytes_of(std::span<const ir::Storage> fields) {
  dim_t bytes = 0;
  for (const ir::Storage field : fields) bytes += size_of(field);
  return bytes;
}

std::string_view launch(jit::Backend& backend, const Call& call, std::vector<std::uint64_t> scalars,
                        std::span<const jit::Memory* const> tables) {
  std::vector<jit::Binding> bindings;
  bindings.reserve(call.operands.size());
  for (const auto& [memory, walk] : call.operands)
    bindings.push_back({memory.get(), offset_at(walk, call.box)});
  scalars.push_back(static_cast<std::uint64_t>(call.word));
  return plan::launch_for(backend, call.kernel, geometry_of(call))
      ->run({bindings, tables.first(as_size(call.kernel->tables)),
             std::span(scalars).first(as_size(call.kernel->scalars))});
}

KernelPtr derived(const KernelPtr& kernel, jit::Kernel (*derive)(const jit::Kernel&)) {
  return cached(kernel, derive);
}

KernelPtr derived(const KernelPtr& kernel,
                  jit::Kernel (*derive)(const jit::Kernel&, const ir::Instr&),
                  const ir::Instr& instr) {
  return cached(kernel, derive, instr);
}

}  // namespace ingot::stream
