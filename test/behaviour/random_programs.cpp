// Random programs of views, assignments, reductions and scans against the naive evaluator.
// INGOT_TEST_PROGRAMS sets how many run, INGOT_TEST_SEED the first one's seed, and INGOT_TEST_SIZE
// about how many elements their arrays have.
#include "test/support/files.hpp"
#include "test/support/random_program.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(random_programs)

BOOST_AUTO_TEST_CASE(agree_with_the_naive_evaluator) {
  const std::string executor = executor_under_test();
  // Nearly every kernel is new, so the cost is that of compiling.
  const dim_t usual = executor == "opencl" ? 8 : executor == "llvm" ? 60 : 600;
  const dim_t first = environment_number("INGOT_TEST_SEED", 1);
  const dim_t count = environment_number("INGOT_TEST_PROGRAMS", usual);
  for (dim_t seed = first; seed < first + count; ++seed) {
    // Most are small enough to read. A few are large enough for threads and tiles.
    const dim_t size = seed % 32 == 7 ? 400'000 : seed % 4 == 0 ? 6000 : 100;
    BOOST_TEST(run_random_program(static_cast<std::uint64_t>(seed),
                                  environment_number("INGOT_TEST_SIZE", size)));
  }
}

BOOST_AUTO_TEST_CASE(agree_when_streamed) {
  const std::string executor = executor_under_test();
  const dim_t usual = executor == "opencl" ? 1 : executor == "llvm" ? 10 : 120;
  const dim_t first = environment_number("INGOT_TEST_SEED", 1);
  const dim_t count = environment_number("INGOT_TEST_PROGRAMS", usual);
  for (dim_t seed = first; seed < first + count; ++seed) {
    const dim_t size = environment_number("INGOT_TEST_SIZE", seed % 8 == 7 ? 60'000 : 8000);
    BOOST_TEST(run_random_program(static_cast<std::uint64_t>(seed), size,
                                  {in_file, saved_frugally, "in_file", "saved_frugally"}));
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
