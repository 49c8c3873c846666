#include "runtime/device/launches.hpp"

#include "jit/support/key.hpp"
#include "jit/support/lru_cache.hpp"

namespace ingot {

std::shared_ptr<const jit::Launch> launch_for(jit::Backend& backend,
                                              const std::shared_ptr<const jit::Kernel>& kernel,
                                              const jit::Geometry& geometry) {
  if (kernel->on_host) return kernel->on_host(backend);
  if (backend.prepares_quickly()) return backend.prepare(kernel, geometry);
  struct Prepared {
    std::shared_ptr<const jit::Kernel> kernel;  // keeps its address, which is in the key, taken
    std::unique_ptr<jit::Launch> launch;
  };
  static auto* const cache = new LruCache<Prepared>(1024);
  Key key;
  key.add(&backend, kernel.get(), geometry.kept.size(), geometry.output_begin, geometry.output_end,
          geometry.pieces);
  for (const auto* axes : {&geometry.kept, &geometry.inner}) {
    for (const jit::Axis& axis : *axes) {
      key.add(axis.extent);
      for (const dim_t stride : axis.strides) key.add(stride);
    }
  }
  const auto prepared = cache->get(key.bytes(), [&] {
    return std::make_shared<Prepared>(Prepared{kernel, backend.prepare(kernel, geometry)});
  });
  return {prepared, prepared->launch.get()};
}

}  // namespace ingot
