// What the kernel of a gather computes at each element.
#include "jit/cpu/even_gathers.hpp"
#include "jit/ir/arithmetic.hpp"
#include "test/planner/planned.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(gathers)

namespace {

dim_t count_in(const ir::Program& program, ir::Op op) {
  return std::ranges::count(program.code, op, &ir::Instr::op);
}

dim_t divisions_for(const Array& result) {
  dim_t count = 0;
  for (const plan::Step& step : steps_of(plan_of({result})))
    count += count_in(step.dispatches.back().kernel->body, ir::Op::div_u);
  return count;
}

}  // namespace

BOOST_AUTO_TEST_CASE(gathers_along_axes_divide_only_below_a_reshape) {
  const Array image = stored({20, 30, 3});
  const Array rows = copy(arange(10) * 2);
  const Array columns = copy(arange(14) * 2);
  const auto resized = [&](const Array& a) { return take(take(a, rows, 0), columns, 1); };
  BOOST_TEST(divisions_for(resized(image)) == 0);
  BOOST_TEST(divisions_for(resized(flip(image, 1) * stored({30, 1}))) == 0);
  BOOST_TEST(divisions_for(take(transpose(image), columns, 1)) == 0);
  BOOST_TEST(divisions_for(take_along_axis(transpose(image), reshape(rows, {1, 1, 10}))) == 0);
  BOOST_TEST(divisions_for(take(flatten(transpose(image)), rows)) > 0);
}

BOOST_AUTO_TEST_CASE(only_evenly_spaced_lanes_are_loaded) {
  const auto gathers_left = [](auto index) {
    ir::Builder b;
    const ir::Value at = index(b.argument(ir::Type::i64, 0) + b.row(), b.lane());
    b.store({1, ir::Storage::f32, b.row(), b.index(1)}, b.gather(0, ir::Storage::f32, at));
    return count_in(cpu::load_even_gathers(b.finish()), ir::Op::gather);
  };
  using ir::Value;
  BOOST_TEST(gathers_left([](Value start, Value lane) { return start + lane; }) == 0);
  BOOST_TEST(gathers_left([](Value start, Value lane) { return 3 * (lane + start) + lane; }) == 0);
  BOOST_TEST(gathers_left([](Value start, Value lane) { return start + lane * lane; }) == 1);
  BOOST_TEST(gathers_left([](Value start, Value lane) { return ir::min(lane, start); }) == 1);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
