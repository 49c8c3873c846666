#include "runtime/evaluator/storing.hpp"

#include <algorithm>
#include <vector>

#include "ingot/eval.hpp"
#include "ingot/inspect.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/evaluator/holders.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/subgraph.hpp"
#include "runtime/graph/trace.hpp"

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

bool is_large_and_fusable(const graph::Node& node) {
  using graph::Kind;
  const Kind kind = node.kind();
  return (kind == Kind::elementwise || kind == Kind::view || kind == Kind::gather) &&
         node.bytes() > plan::small_bytes;
}

}  // namespace

bool too_large_to_store(const Shape& shape, DType dtype, Device device) {
  return plan::is_large(graph::volume(shape) * size_of(dtype),
                        options_for(device, plan::Goal::store).capacity);
}

Array for_one_pass(const Array& a) {
  graph::Node* const root = &graph::node_of(a);
  if (graph::is_traced(a) || !is_large_and_fusable(*root)) return a;
  const graph::Subgraph nodes(std::span(&root, 1));
  dim_t input_bytes = 0;
  for (std::size_t id = 0; id < nodes.stored(); ++id) {
    const graph::Node& input = nodes.node(id);
    if (!input.buffer.is_external()) input_bytes = std::max(input_bytes, input.bytes());
  }
  if (!is_only_generated(root->bytes(), input_bytes)) return a;
  std::vector<Array> copies(nodes.size());
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    graph::Node& node = nodes.node(id);
    if (!is_large_and_fusable(node)) {
      copies[id] = graph::handle_to(node);
      continue;
    }
    std::vector<Array> operands;
    for (const graph::Node* operand : node.operands())
      operands.push_back(copies[nodes.id_of(*operand)]);
    copies[id] = graph::make(
        {{}, node.recipe, node.shape, node.dtype, node.word, node.view ? &*node.view : nullptr},
        operands);
  }
  return copies[nodes.id_of(*root)];
}

void eval_summaries(const Array& a, std::initializer_list<Array> summaries) {
  std::vector<Array> wanted(summaries);
  if (is_worth_storing(a)) wanted.push_back(a);
  eval(wanted);
}

}  // namespace ingot::evaluator
