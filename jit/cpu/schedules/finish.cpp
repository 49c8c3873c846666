#include "jit/cpu/schedules/finish.hpp"

namespace ingot::cpu {
namespace {

// Ports: the summaries, the count, and the kernel's outputs.
Sweep build_finish(const jit::Kernel& kernel, bool contiguous, const Ports& outputs) {
  const Fields summary = kernel.reducer.merge.result_types();
  SweepBuilder b(kernel.scalars);
  const int summaries = b.add(summary, contiguous ? std::optional<dim_t>(1) : std::nullopt);
  ir::Values arguments = b.read_all(summaries, summary.size());
  arguments.push_back(b.origin(b.add(Port{})));
  const ir::Values results = b.call(kernel.reducer.finish, arguments);
  for (std::size_t i = 0; i < results.size(); ++i) b.write(b.add(outputs[i]), results[i]);
  return b.build("finish");
}

}  // namespace

Finisher::Finisher(const jit::Kernel& kernel, const jit::Axis& items, bool contiguous, dim_t length)
    : first_output_(kernel.first_output()), length_(length) {
  Ports outputs;
  for (std::size_t i = first_output_; i < kernel.operands(); ++i) {
    // A lone result has no stride, and must not look like a store that every lane shares.
    strides_.push_back(items.extent == 1 ? 1 : items.strides[i]);
    outputs.emplace_back(storage_of(kernel, i), if_common(strides_.back()));
  }
  sweep_ = &memoised(kernel, build_finish, contiguous, outputs);
}

void Finisher::run(const RunArguments& run, const Grid& totals, const Cursor& cursor,
                   dim_t items) const {
  Invocation call(*sweep_, run);
  totals.states.bind(call, totals.origin, {.lane = totals.item_stride});
  call.bind(length_);
  for (std::size_t i = 0; i < strides_.size(); ++i) {
    call.bind(cursor[first_output_ + i], {.lane = strides_[i]});
  }
  call.run(1, items);
}

}  // namespace ingot::cpu
