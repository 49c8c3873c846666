#include "runtime/device/cpu_backend.hpp"

#include <algorithm>
#include <cstring>

#include "ingot/settings.hpp"
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/schedules/transform/transform.hpp"
#include "runtime/memory/pool.hpp"

namespace ingot {
namespace {

class CpuBackend final : public jit::Backend {
 public:
  std::shared_ptr<jit::Memory> allocate(dim_t bytes) override { return memory::allocate(bytes); }
  dim_t capacity() const override { return memory_limit(); }
  dim_t used() const override { return memory::used(); }

  void upload(std::span<const std::byte> from, const jit::Memory& to) override {
    std::ranges::copy(from, to.host());
  }
  void download(const jit::Memory& from, std::span<std::byte> to) override {
    std::memmove(to.data(), from.host(), to.size());  // both may be the caller's memory
  }

  std::unique_ptr<jit::Launch> prepare(const std::shared_ptr<const jit::Kernel>& kernel,
                                       const jit::Geometry& geometry) override {
    if (kernel->pattern == jit::Pattern::transform)
      return cpu::schedule_transform(*kernel, geometry, *this);
    return cpu::schedule(kernel, geometry);
  }
  bool prepares_quickly() const override { return true; }
  void wait() override {}
};

}  // namespace

jit::Backend& cpu_backend() {
  static auto* const backend = new CpuBackend;
  return *backend;
}

}  // namespace ingot
