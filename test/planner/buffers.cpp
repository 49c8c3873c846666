// Where outputs are written, and how long buffers live.
#include "test/planner/planned.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(buffers)

using plan::Allocation;

BOOST_AUTO_TEST_CASE(only_a_donated_parameter_is_overwritten) {
  const Array of_temporary = stored({100}) + 1;
  BOOST_TEST((steps_of(plan_of({of_temporary})).at(0).outputs[0].reuses == 0U));
  const Array held = stored({100});
  BOOST_TEST(!steps_of(plan_of({held + 1})).at(0).outputs[0].reuses);
}

BOOST_AUTO_TEST_CASE(an_assignment_copies_only_as_much_as_its_overlap_demands) {
  const auto assigning = [](dim_t to, dim_t from, dim_t count) {
    Array a = stored({1000});
    a({to, to + count}) = a({from, from + count}) + 1;
    return steps_of(plan_of({a})).at(0);
  };
  const plan::Step apart = assigning(0, 10, 10);
  BOOST_TEST((apart.outputs.at(0).allocation == Allocation::in_place));
  BOOST_TEST(apart.dispatches.size() == 1U);

  const plan::Step small = assigning(0, 9, 10);
  BOOST_TEST((small.outputs.at(0).allocation == Allocation::in_place));
  BOOST_TEST(small.outputs.at(1).bytes == 10 * 4);

  const plan::Step large = assigning(0, 1, 990);
  BOOST_TEST((large.outputs.at(0).allocation == Allocation::base_overlaps));
  BOOST_TEST(elements_of(large.dispatches.at(0)) == 10);
}

BOOST_AUTO_TEST_CASE(stencil_steps_alternate_and_add_one_buffer) {
  Array u = stored({1000});
  for (int step = 0; step < 4; ++step) u({1, -1}) = u({0, -2}) + u({2, end});
  const plan::Executable executable = plan_of({u});
  const auto steps = steps_of(executable);
  BOOST_TEST_REQUIRE(steps.size() == 4U);
  for (const plan::Step& step : std::span(steps).subspan(1)) {
    BOOST_TEST((step.outputs[0].allocation == Allocation::alternating));
    BOOST_TEST(step.dispatches.size() == 1U);
  }
  BOOST_TEST(peak_bytes(executable) == 1000 * 4);
}

BOOST_AUTO_TEST_CASE(a_long_step_that_may_be_stopped_overwrites_nothing_that_it_reads) {
  const Array result = exp(stored({1 << 21}));
  plan::Options watched = roomy;
  watched.interruptible = true;
  BOOST_TEST(steps_of(plan_of({result})).at(0).uninterruptible);
  BOOST_TEST(!steps_of(plan_of({result}, watched)).at(0).outputs[0].reuses);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
