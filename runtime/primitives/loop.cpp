#include "runtime/primitives/loop.hpp"

#include "jit/kernel/loop_kernels.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/loop_expansion.hpp"
#include "runtime/primitives/primitive.hpp"
#include "runtime/primitives/recurrence_tiles.hpp"

namespace ingot::primitives {
namespace {

using graph::ResultOf;

class KernelBody final : public graph::Body {
 public:
  KernelBody(ScalarStep own, bool is_reversed)
      : Body(own.condition ? "while_loop" : "scan", own.function),
        step(std::move(own)),
        reverse(is_reversed) {
    whole_operands = step.tables;
    first_companion = step.outputs.size();
    facts = {reverse ? 1 : 0, static_cast<dim_t>(step.tables), std::ssize(step.next),
             step.condition ? static_cast<dim_t>(*step.condition) : -1};
    for (const auto* ids : {&step.next, &step.outputs}) {
      for (const std::size_t id : *ids) facts.push_back(static_cast<dim_t>(id));
    }
  }

  double most_work(std::span<const dim_t> sizes,
                   std::span<const std::uint64_t> words) const override {
    const double steps = step.condition ? static_cast<double>(words.back()) : 1;
    const std::vector<std::uint64_t> none(function.size());
    return static_cast<double>(sizes.back()) * steps * graph::most_work(function, none);
  }

  const ScalarStep step;
  const bool reverse;
};

const KernelBody& body_of(const graph::Body& body) { return static_cast<const KernelBody&>(body); }

class LoopPrimitive : public Primitive {
 public:
  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const graph::Value& value = function[id];
    Application application{value.recipe.operation, value.dtype, value.recipe.result};
    if (std::exchange(lowering.formula.body, value.body) == nullptr) {
      for (std::size_t i = 0; i < value.operands.size(); ++i) {
        if (is_table(value, i)) {
          lowering.table_of(value.operands[i]);
        } else {
          application.operands.push_back(lowering.trace(value.operands[i]));
        }
      }
    }
    lowering.formula.applications.push_back(std::move(application));
  }

  ir::Values emit(Expansion& expansion, std::span<const Application> applications) const override {
    return expand_loop(body_of(*expansion.formula().body).step, expansion, applications);
  }

 protected:
  using Primitive::Primitive;
  ~LoopPrimitive() = default;
};

// One kernel has results of both kinds. It then goes by the traits of the first.
class Recur final : public LoopPrimitive {
 public:
  constexpr explicit Recur(bool is_last_state)
      : LoopPrimitive(
            {.name = "scan",
             .reason = is_last_state ? "the last carry of a scan" : "the outputs of a scan",
             .pattern = jit::Pattern::recur,
             .dependence = is_last_state ? Dependence::whole_inner : Dependence::prefix,
             .merge = is_last_state ? Merge::concatenate : Merge::none,
             .removes_inner = is_last_state}) {}

  graph::Strided layout(const graph::Value& value, const Shape& domain) const override {
    graph::Strided written = Primitive::layout(value, domain);
    if (!body_of(*value.body).reverse) return written;
    const int axis = std::countr_zero(value.recipe.axes);
    written.offset = (domain[axis] - 1) * written.strides[axis];
    written.strides[axis] *= -1;
    return written;
  }

  Splitting splitting(const jit::Kernel& kernel, const jit::Geometry&) const override {
    return {.inner_leaf = 16, .summary = state_storage(kernel), .remembers = !removes_inner};
  }

  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    run_recurrence(kernel, box, writes);
  }
};

class Iterate final : public LoopPrimitive {
 public:
  constexpr Iterate()
      : LoopPrimitive({.name = "while_loop",
                       .reason = "the state of a loop",
                       .pattern = jit::Pattern::iterate,
                       .dependence = Dependence::pointwise,
                       .merge = Merge::concatenate,
                       .is_unbounded = true}) {}
};

constexpr Recur the_outputs(false);
constexpr Recur the_last_state(true);
constexpr Iterate the_iterate;

void add_results(std::vector<ResultOf>& results, const Primitive& primitive, const KernelBody& body,
                 std::span<const std::size_t> values, const Shape& shape, std::uint32_t axes) {
  for (const std::size_t id : values) {
    const graph::Recipe recipe{.primitive = &primitive,
                               .operation = static_cast<const graph::Body*>(&body),
                               .axes = axes,
                               .kind = graph::Kind::primitive,
                               .result = static_cast<std::uint8_t>(results.size())};
    results.push_back({recipe, shape, body.function[id].dtype});
  }
}

}  // namespace

std::vector<Array> recur(ScalarStep step, std::span<const Array> operands, dim_t axis,
                         bool reverse) {
  const auto body = graph::interned(std::make_shared<KernelBody>(std::move(step), reverse));
  const KernelBody& own = body_of(*body);
  const Shape domain = operands.back().shape();
  Shape lines;
  for (dim_t i = 0; i < domain.size(); ++i) {
    if (i != axis) lines.push_back(domain[i]);
  }
  std::vector<ResultOf> results;
  add_results(results, the_outputs, own, own.step.outputs, domain, 1U << axis);
  add_results(results, the_last_state, own, own.step.next, lines, 1U << axis);
  return graph::make_loop(body, results, operands);
}

std::vector<Array> iterate(ScalarStep step, std::span<const Array> operands) {
  const auto body = graph::interned(std::make_shared<KernelBody>(std::move(step), false));
  const KernelBody& own = body_of(*body);
  std::vector<ResultOf> results;
  add_results(results, the_iterate, own, own.step.next, operands.back().shape(), 0);
  return graph::make_loop(body, results, operands);
}

}  // namespace ingot::primitives
