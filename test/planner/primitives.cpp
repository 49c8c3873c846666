// Kinds of kernel that the planner has never heard of.
#include "runtime/graph/build.hpp"
#include "runtime/primitives/accumulating.hpp"
#include "test/planner/planned.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(new_primitives)

namespace {

using primitives::Dependence;

// Like a sort, it needs whole lines and says nothing of tiles. Its kernel is that of a scan.
class WholeLines final : public primitives::Accumulating {
 public:
  constexpr WholeLines()
      : Accumulating({.name = "lines",
                      .reason = "new",
                      .pattern = jit::Pattern::scan,
                      .dependence = Dependence::whole_inner}) {}
};

// Applies a subgraph at each position.
class Apply final : public primitives::Primitive {
 public:
  constexpr Apply()
      : Primitive({.name = "apply",
                   .reason = "new",
                   .pattern = jit::Pattern::map,
                   .dependence = Dependence::pointwise,
                   .shares_pass = true}) {}

  void lower(primitives::Lowering& lowering, const graph::Function& function,
             std::size_t id) const override {
    const graph::Value& value = function[id];
    std::vector<std::size_t> terms;
    terms.reserve(value.operands.size());
    for (const std::size_t operand : value.operands) terms.push_back(lowering.trace(operand));
    const std::size_t result = lowering.call(*value.body, terms).at(value.recipe.result);
    lowering.formula.stores.push_back(result);
  }
};

constexpr WholeLines whole_lines;
constexpr Apply apply;

Array running_sums_of_lines(const Array& a) {
  const Array model = cumsum(a, 1);
  graph::Recipe recipe = graph::node_of(model).recipe;
  recipe.primitive = &whole_lines;
  return graph::make({"lines", recipe, a.shape(), a.dtype()}, std::span(&a, 1));
}

Array applied(const graph::Function& body, std::uint8_t result, std::span<const Array> operands) {
  const graph::Recipe recipe{.primitive = &apply, .kind = graph::Kind::primitive, .result = result};
  const auto shared = std::make_shared<const graph::Function>(body);
  return graph::make({"apply", recipe, operands[0].shape(), f32, 0, nullptr, &shared}, operands);
}

}  // namespace

BOOST_AUTO_TEST_CASE(one_that_needs_whole_lines_is_fused_and_tiled) {
  const Array a = reshape(arange(600 * 3000), {600, 3000}) % 7;
  const auto expected = sum(cumsum(a, 1), 0).to_vector<dim_t>();
  for (const dim_t limit : {0, 1 << 20}) {
    const Array totals = sum(running_sums_of_lines(a), 0);
    const Stats before = stats();
    reset_peak_bytes();
    eval(totals, {.memory_limit = limit});
    BOOST_TEST((stats().peak_bytes - before.live_bytes <= 1 << 20) == (limit != 0));
    BOOST_TEST(totals.to_vector<dim_t>() == expected);
  }
}

BOOST_AUTO_TEST_CASE(the_results_of_a_subgraph_come_from_one_kernel) {
  const Array p = stored({}), q = stored({});
  const graph::Function body = function_of({p + q, p * q - p});
  const std::array operands{array({1.0F, 2.0F}), array({5.0F, 7.0F}) + 1};
  const Array first = applied(body, 0, operands), second = applied(body, 1, operands);
  const auto steps = steps_of(plan_of({first, second}));
  BOOST_TEST_REQUIRE(steps.size() == 1U);
  BOOST_TEST(steps[0].outputs.size() == 2U);
  eval({first, second});
  BOOST_TEST((first.to_vector<float>() == std::vector<float>{7, 10}));
  BOOST_TEST((second.to_vector<float>() == std::vector<float>{5, 14}));
}

BOOST_AUTO_TEST_CASE(another_subgraph_gets_another_plan) {
  const Array p = stored({}), q = stored({});
  const std::array operands{array({3.0F}), array({5.0F})};
  BOOST_TEST(applied(function_of({p + q}), 0, operands).item<float>() == 8);
  BOOST_TEST(applied(function_of({p * q}), 0, operands).item<float>() == 15);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
