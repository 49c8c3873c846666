#include "runtime/evaluator/storing.hpp"

#include <algorithm>
#include <vector>

#include "ingot/eval.hpp"
#include "ingot/inspect.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/graph/build.hpp"

namespace ingot::evaluator {
namespace {

// One pass that reads no more than it would write is as cheap as reading a stored copy.
bool is_worth_storing(const Array& a) {
  if (graph::reads_external(a) || too_large_to_store(a.shape(), a.dtype(), a.device()))
    return false;
  const Plan plan = explain(a);
  if (plan.kernels.size() != 1) return !plan.kernels.empty();
  const Plan::Kernel& kernel = plan.kernels[0];
  return kernel.elements > a.size() || kernel.bytes_read > 2 * kernel.bytes_written;
}

}  // namespace

bool too_large_to_store(const Shape& shape, DType dtype, Device device) {
  return plan::is_large(graph::volume(shape) * size_of(dtype),
                        options_for(device, plan::Goal::store).capacity);
}

void eval_summaries(const Array& a, std::initializer_list<Array> summaries) {
  std::vector<Array> wanted(summaries);
  if (is_worth_storing(a)) wanted.push_back(a);
  eval(wanted);
}

}  // namespace ingot::evaluator
