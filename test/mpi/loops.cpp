// Loops and compiled functions over arrays that the ranks share.
#include "test/support/loops.hpp"

#include "test/mpi/ranks.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(loops)

BOOST_AUTO_TEST_CASE(a_scan_runs_across_the_parts_or_within_them) {
  const Host data = uniform_data(f32, {301, 7}, 1);
  const auto step = [](const Array& c, const Array& x) { return std::pair{x - c, c * 0.5 + x}; };
  for (const dim_t axis : {0, 1}) {
    for (const bool reverse : {false, true}) {
      BOOST_TEST_INFO_SCOPE("axis " << axis << (reverse ? ", reversed" : ""));
      const auto results = [&](const Array& a) {
        const auto [last, ys] = scan(step, ones({}), a, {axis, reverse});
        return Arrays{last, ys, sum(ys, 0)};
      };
      check_bits(results, in_uneven_parts(data), data);
      check_bits(results, in_common_file("lines.npy", data), data);
    }
  }
}

BOOST_AUTO_TEST_CASE(elements_stop_by_themselves_on_each_rank) {
  const Host data = uniform_data(i32, {3001}, 2, 0, 5000);
  check_bits(
      [](const Array& a) {
        return while_loop([](const Arrays& s) { return s[0] != 0; },
                          [](const Arrays& s) { return Arrays{s[0] >> 1, s[1] + 1}; },
                          Arrays{a, zeros({}, i32)}, 99);
      },
      in_uneven_parts(data), data);
}

BOOST_AUTO_TEST_CASE(replayed_steps_see_whole_arrays) {
  const Host data = uniform_data(f32, {31, 7}, 3);
  check_bits(
      [](const Array& a) {
        const auto step = [](const Array& c, const Array& x) { return std::pair{flip(c) + x, c}; };
        const Array ys = scan(step, a(0), a).second;
        return Arrays{ys, while_loop([](const Array& s) { return max(s) > 0.01; },
                                     [&](const Array& s) { return roll(s, 1, 0) * a; }, ys, 99)};
      },
      in_uneven_parts(data), data);
}

BOOST_AUTO_TEST_CASE(a_compiled_function_takes_shared_arrays) {
  const Host data = uniform_data(f32, {301, 7}, 4);
  const auto g = compile([](const Array& a, Operand k) { return (a - mean(a, 0)) * k; });
  check_bits([&](const Array& a) { return Arrays{g(g(a, 0.5), 3.0)}; }, in_uneven_parts(data),
             data);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
