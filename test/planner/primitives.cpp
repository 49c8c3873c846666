// A kind of kernel that the planner has never heard of.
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

constexpr WholeLines whole_lines;

Array running_sums_of_lines(const Array& a) {
  const Array model = cumsum(a, 1);
  graph::Recipe recipe = graph::node_of(model).recipe;
  recipe.primitive = &whole_lines;
  return graph::make({"lines", recipe, a.shape(), a.dtype()}, std::span(&a, 1));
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

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
