// The plan that an evaluation would run now.
#include "runtime/plan/explain.hpp"

#include "jit/support/float_mode.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/exec/lookup.hpp"
#include "runtime/graph/capture.hpp"

namespace ingot {
namespace {

Plan plan_for(evaluator::Roots roots) {
  const Device device = roots[0]->device;
  const plan::Options options = evaluator::options_for(device, plan::Goal::exist);
  std::optional<graph::Capture> capture(std::in_place, roots, std::stop_token(),
                                        graph::Capture::Options{{}, graph::max_elements});
  const exec::Fit fit = exec::look_up(capture->encoding(), options, backend_of(device), 0);
  const graph::Function function(capture->encoding());
  capture.reset();  // other threads need not wait for the prose
  return describe(*fit.executable, function);
}

}  // namespace

Plan explain(std::span<const Array> arrays) {
  const DefaultFloatMode mode;
  Plan all;
  for (const auto& roots : evaluator::roots_by_device(arrays)) {
    Plan part = plan_for(roots);
    const dim_t earlier = std::ssize(all.kernels);
    for (Plan::Kernel& kernel : part.kernels) {
      for (dim_t& other : kernel.after) other += earlier;
      all.kernels.push_back(std::move(kernel));
    }
    all.peak_bytes += part.peak_bytes;
    all.bytes_moved += part.bytes_moved;
  }
  return all;
}

}  // namespace ingot
