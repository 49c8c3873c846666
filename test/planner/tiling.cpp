// The region analysis, and the three uses of it: row tiles, tiles on demand and ranks' shares.
#include <set>

#include "runtime/plan/access.hpp"
#include "runtime/plan/lower.hpp"
#include "test/planner/planned.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(tiling)

using plan::Residence;

BOOST_AUTO_TEST_CASE(the_writers_of_a_box_are_those_that_a_search_finds) {
  // Position (i, j) writes row 7 - 2i and column 1 + 3j.
  Array a = stored({9, 11});
  a({7, 0, -2}, {1, end, 3}) = stored({4, 4});
  const graph::Function function = function_of({a});
  const plan::Dispatch dispatch =
      lower_by_axis(function, plan::fuse(function, roomy), 0).dispatches.at(0);
  for (dim_t corner = 0; corner < 99; ++corner) {
    const dim_t top = corner / 11, left = corner % 11;
    const regions::Box target{{top, left},
                              {std::min(1 + left % 4, 9 - top), std::min(1 + top, 11 - left)}};
    std::set<std::array<dim_t, 3>> expected, found;
    const auto writers = plan::Writing(dispatch, {9, 11}).writers_of(target, packed(target));
    for (dim_t position = 0; position < 16; ++position) {
      const dim_t i = position / 4, j = position % 4, row = 7 - 2 * i, column = 1 + 3 * j;
      if (target.contains({{row, column}, {1, 1}}))
        expected.insert({i, j, (row - top) * target.count[1] + column - left});
      if (const regions::Box point{{i, j}, {1, 1}}; writers && writers->box.contains(point))
        found.insert({i, j, offset_at(writers->walk, point)});
    }
    BOOST_TEST((found == expected), "corner " << corner);
  }
}

BOOST_AUTO_TEST_CASE(steps_that_agree_on_their_rows_share_a_stage) {
  const Array a = stored({2048, 1024});
  const Array by_rows = sum(cumsum(a, 1), 1);
  const plan::Executable executable = plan_of({by_rows});
  BOOST_TEST_REQUIRE(executable.stages.size() == 1U);
  const plan::Stage& stage = executable.stages[0];
  BOOST_TEST(stage.rows == 2048);
  BOOST_TEST((stage.steps.at(0).outputs[0].residence == Residence::row_tile));
  BOOST_TEST(stage.tile_bytes == stage.tile_rows * 1024 * 4);
  BOOST_TEST(stage.tile_rows < 256);

  const Array across = sum(cumsum(a, 1), 0);
  BOOST_TEST(plan_of({across}).stages.size() == 2U);
}

BOOST_AUTO_TEST_CASE(under_a_limit_a_stencils_steps_are_computed_on_demand_and_shared) {
  const Array start = stored({1 << 16});
  Array u = start;
  for (int step = 0; step < 2; ++step) u({1, -1}) = u({0, -2}) + u({2, end});
  const Array total = sum(std::exchange(u, {}));
  const plan::Executable executable =
      plan_of({total}, {plan::Goal::store, 1 << 16, true, false, true});
  BOOST_TEST_REQUIRE(executable.on_demand.size() == 2U);
  BOOST_TEST(executable.stages.size() == 1U);
  BOOST_TEST(peak_bytes(executable) == 4);
  BOOST_TEST(executable.stages[0].steps[0].shares_tiles);
}

BOOST_AUTO_TEST_CASE(ranks_each_hold_a_part_of_a_large_intermediate_and_all_of_a_total) {
  const Array total = sum(cumsum(stored({1 << 16})));
  const auto steps =
      steps_of(plan_of({total}, {plan::Goal::store, roomy.capacity, true, true, false, 4}));
  BOOST_TEST_REQUIRE(steps.size() == 2U);
  BOOST_TEST(steps[0].is_distributed());
  BOOST_TEST(steps[0].outputs[0].bytes == (1 << 16) / 4 * 4);
  BOOST_TEST((steps[1].outputs[0].residence == Residence::committed));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
