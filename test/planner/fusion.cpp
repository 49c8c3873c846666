// Which values get a buffer, and which share a kernel.
#include "test/planner/planned.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(fusion)

BOOST_AUTO_TEST_CASE(views_become_the_strides_of_one_kernels_operands) {
  const Array a = stored({6, 10});
  const auto steps = steps_of(plan_of({transpose(a({1, 4}, {2, 6})) * 2}));
  BOOST_TEST_REQUIRE(steps.size() == 1U);
  const plan::Dispatch& dispatch = steps[0].dispatches.at(0);
  BOOST_TEST(dispatch.operands.at(0).offset == 12);
  BOOST_REQUIRE(dispatch.geometry.kept.size() == 2);
  BOOST_TEST(dispatch.geometry.kept[0].extent == 4);
  BOOST_TEST((dispatch.geometry.kept[0].strides == std::vector<dim_t>{1, 3}));
  BOOST_TEST((dispatch.geometry.kept[1].strides == std::vector<dim_t>{10, 1}));
}

BOOST_AUTO_TEST_CASE(equal_views_are_one_input) {
  const Array a = stored({100});
  const auto inputs = [&](dim_t second) {
    return steps_of(plan_of({a({1, 9}) * a({second, second + 8})}))
        .at(0)
        .dispatches[0]
        .kernel->inputs.size();
  };
  BOOST_TEST(inputs(1) == 1U);
  BOOST_TEST(inputs(2) == 2U);
}

BOOST_AUTO_TEST_CASE(reductions_share_a_pass_only_over_the_same_axes) {
  const Array a = stored({20, 30});
  const auto together = steps_of(plan_of({sum(a, 1), max(a, 1), a + 1}));
  BOOST_TEST_REQUIRE(together.size() == 1U);
  BOOST_TEST(together[0].dispatches[0].kernel->outputs.size() == 2U);
  BOOST_TEST(together[0].dispatches[0].kernel->stores.size() == 1U);
  BOOST_TEST(steps_of(plan_of({sum(a, 1), max(a, 0)})).size() == 2U);
}

BOOST_AUTO_TEST_CASE(short_lines_share_a_pass_only_while_they_fit_in_registers) {
  const auto kernels = [](dim_t line) {
    const Array a = stored({(1 << 19) / line, line});
    const auto product = [&] { return sum(a * stored({line}), 1); };
    return steps_of(plan_of({product(), product(), product(), product(), product(), product()}))
        .size();
  };
  BOOST_TEST(kernels(2) == 1U);
  BOOST_TEST(kernels(8) == 2U);
  BOOST_TEST(kernels(64) == 1U);
}

BOOST_AUTO_TEST_CASE(long_reductions_share_a_pass_only_if_they_share_data) {
  const Array a = stored({1 << 19}), b = stored({1 << 19}), c = stored({1 << 19});
  BOOST_TEST(steps_of(plan_of({dot(a, b), dot(a, c)})).size() == 1U);
  BOOST_TEST(steps_of(plan_of({dot(a, b), dot(c, stored({1 << 19}))})).size() == 2U);
  BOOST_TEST(steps_of(plan_of({sum(stored({100})), sum(stored({100}))})).size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_reduction_that_is_read_in_part_keeps_its_kernel_to_itself) {
  const Array a = stored({512, 1024});
  dim_t elements = 0;
  for (const plan::Step& step : steps_of(plan_of({max(exp(a), 1), sqrt(sum(a, 1))(3)})))
    elements += step.elements * std::ssize(step.outputs);
  BOOST_TEST(elements == a.size() + 1);
}

BOOST_AUTO_TEST_CASE(a_broadcast_value_is_stored_only_if_it_is_costly) {
  const Array row = stored({30}), a = stored({20, 30});
  BOOST_TEST(steps_of(plan_of({a + (row + 1)})).size() == 1U);
  const auto steps = steps_of(plan_of({a + exp(row)}));
  BOOST_TEST_REQUIRE(steps.size() == 2U);
  BOOST_TEST(steps[0].outputs.at(0).bytes == 30 * 4);
  BOOST_TEST(std::ranges::count(buffers_read(steps[1].dispatches[0]), steps[0].outputs[0].buffer) ==
             1);
}

BOOST_AUTO_TEST_CASE(a_scan_stores_only_the_part_that_is_read) {
  const Array part = cumsum(stored({1000}))({900, 910}) + 1;
  const plan::Step scan = steps_of(plan_of({part})).at(0);
  BOOST_TEST(scan.dispatches[0].geometry.output_begin == 900);
  BOOST_TEST(scan.dispatches[0].geometry.output_end == 910);
  BOOST_TEST(scan.outputs.at(0).bytes == 10 * 4);
  BOOST_TEST((scan.outputs[0].residence == plan::Residence::temporary));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
