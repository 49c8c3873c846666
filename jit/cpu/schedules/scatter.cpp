// Scatter.
#include "jit/cpu/schedules/chunks.hpp"
#include "jit/cpu/schedules/schedules.hpp"

namespace ingot::cpu {
namespace {

using Chunk = Chunks::Chunk;

class ScatterLaunch final : public jit::Launch {
 public:
  ScatterLaunch(KernelPtr kernel, const jit::Geometry& geometry)
      : kernel_(std::move(kernel)), chunks_(*kernel_, geometry) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    chunks_.routine().prepare(run.executor, chunks_.elements());
    const Cursor origin(*kernel_, arguments);
    void* const out = std::bit_cast<void*>(origin[kernel_->first_output()]);
    by_size(kernel_->outputs[0], [&]<class Stored, class Fed>(Stored, Fed) {
      scatter<Fed>(run, origin, static_cast<Stored*>(out));
    });
    return chunks_.routine().executor_name(run.executor);
  }

 private:
  // One thread, so that the last duplicate wins.
  template <class Fed, class Stored>
  void scatter(const RunArguments& run, const Cursor& origin, Stored* out) const {
    chunks_.for_each(run, origin, 1, [out](const Chunk& chunk) {
      const auto* at = chunk.feed<dim_t>(0);
      const auto* values = chunk.feed<Fed>(1);
      const dim_t count = chunk.count;
      for (dim_t i = 0; i < count; ++i) out[at[i]] = static_cast<Stored>(values[i]);
    });
  }

  KernelPtr kernel_;
  Chunks chunks_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_scatter(const KernelPtr& kernel,
                                              const jit::Geometry& geometry) {
  return std::make_unique<ScatterLaunch>(kernel, geometry);
}

}  // namespace ingot::cpu
