#include "runtime/plan/explain.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "ingot/settings.hpp"
#include "jit/support/float_mode.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/evaluate.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/windows.hpp"

namespace ingot {
namespace plan {
namespace {

class Describer {
 public:
  Describer(const Schedule& schedule, const std::vector<Entry>& entries)
      : schedule_(schedule), entries_(entries), producer_(entries.size() + 1) {}

  Plan run() {
    for (const Stage& stage : schedule_.stages) {
      cached_.clear();
      if (stage.steps[0].streams) add_demanded(stage.steps[0]);
      for (const Step& step : stage.steps) add_kernel(step, &step != stage.steps.data());
    }
    plan_.peak_bytes = peak_bytes(schedule_);
    return std::move(plan_);
  }

 private:
  // The steps that `reader` has run on demand, each after those that it needs.
  void add_demanded(const Step& reader) {
    const Needs needs = needs_of(reader, schedule_);
    for (const Step* step : needs.steps | std::views::reverse) add_kernel(*step, false);
  }

  // The bytes of one operand's distinct elements.
  static dim_t footprint(const Pass& pass, std::size_t operand, DType dtype) {
    const Affine walk = walk_of(pass, operand);
    const Extents extents = extents_of(pass);
    dim_t elements = 1;
    for (std::size_t i = 0; i < extents.size(); ++i)
      elements *= walk.strides[i] != 0 ? extents[i] : 1;
    return elements * size_of(dtype);
  }

  // Shifted reads of one buffer, as in a stencil, meet in the cache and count once.
  void count_traffic(const Step& step, Plan::Kernel& kernel) {
    std::map<std::size_t, dim_t> read;
    for (const Pass& pass : step.passes) {
      const dim_t elements = elements_of(pass);
      for (const std::size_t table : pass.tables)
        read[table] += elements * size_of(entries_[table].dtype);
      for (std::size_t i = 0; i < pass.kernel->first_store(); ++i) {
        const auto buffer = pass.operands[i].buffer;
        if (buffer && buffer != schedule_.spare)
          read[*buffer] += footprint(pass, i, entries_[*buffer].dtype);
      }
    }
    for (const auto& [buffer, bytes] : read) {
      if (producer_[buffer]) kernel.after.push_back(*producer_[buffer]);
      if (std::ranges::count(cached_, buffer) == 0)
        kernel.bytes_read += std::min(bytes, entries_[buffer].bytes());
      cached_.push_back(buffer);
    }
  }

  void add_output(const Step& step, const Output& output, Plan::Kernel& kernel) {
    const bool spare = output.buffer == schedule_.spare;
    const Entry& entry = entries_[spare ? step.outputs[0].buffer : output.buffer];
    const dim_t fresh = output.reuses ? 0 : output.bytes * (output.tiled ? threads() : 1);
    kernel.outputs.push_back(
        {spare ? entry.view.shape : entry.shape, entry.dtype, fresh, output.reason});
    if (spare) kernel.bytes_read += output.bytes;
    const bool in_part = output.reuses && step.kind != Kind::elementwise;
    if (!output.tiled)
      kernel.bytes_written += in_part ? step.elements * size_of(entry.dtype) : output.bytes;
    if (output.reuses && producer_[*output.reuses])
      kernel.after.push_back(*producer_[*output.reuses]);
    producer_[output.buffer] = std::ssize(plan_.kernels);
    cached_.push_back(output.buffer);
  }

  void add_kernel(const Step& step, bool shares_rows) {
    Plan::Kernel kernel{.name = *step.name, .elements = step.elements, .shares_rows = shares_rows};
    count_traffic(step, kernel);
    for (const Output& output : step.outputs) add_output(step, output, kernel);
    std::ranges::sort(kernel.after);
    kernel.after.erase(std::ranges::unique(kernel.after).begin(), kernel.after.end());
    plan_.bytes_moved += kernel.bytes_read + kernel.bytes_written;
    plan_.kernels.push_back(std::move(kernel));
  }

  const Schedule& schedule_;
  const std::vector<Entry>& entries_;
  Plan plan_;
  std::vector<std::optional<dim_t>> producer_;
  std::vector<std::size_t> cached_;  // what the present stage has touched
};

}  // namespace

Plan describe(const Schedule& schedule, const std::vector<Entry>& entries) {
  return Describer(schedule, entries).run();
}

}  // namespace plan

Plan explain(std::span<const Array> arrays) {
  const DefaultFloatMode mode;
  Plan all;
  for (const auto& roots : plan::roots_by_device(arrays)) {
    const Device device = roots[0]->device;
    const auto conditions = plan::conditions_for(device, plan::Purpose::exist);
    const graph::Snapshot snapshot(roots, plan::salt_of(conditions, backend_of(device)));
    Plan part = describe(*plan::fit_to_memory(snapshot, conditions, backend_of(device), 0).schedule,
                         snapshot.entries());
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
