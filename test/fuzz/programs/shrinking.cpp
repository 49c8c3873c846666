// The fuzzer finds planted faults, and shrinks the programs that show them.
#define BOOST_TEST_MODULE shrinking
#include <boost/test/unit_test.hpp>

#include "ingot/ingot.hpp"
#include "test/support/programs/program.hpp"

namespace ingot::test::programs {
namespace {

constexpr Style style{.size = 100, .length = 25};

/// Makes the last element wrong in each result of the operation that has at least `least`.
Route with_fault(std::string_view operation, dim_t least) {
  return {.watch = [=](std::string_view name, Array result) {
    if (name != operation || result.size() < least) return result;
    put(result, -1, take(result, -1) == 0);
    return result;
  }};
}

dim_t operations_in(const Program& program) {
  dim_t count = 0;
  failure_of(program, {.watch = [&](std::string_view, Array result) {
               ++count;
               return result;
             }});
  return count;
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_planted_fault_is_found_and_shrunk) {
  for (const std::string_view operation : {"multiply", "cumsum", "flip", "take", "pad", "tanh"}) {
    const auto fails = [&](const Program& program) {
      return failure_of(program, with_fault(operation, 5)).has_value();
    };
    Program program;
    for (std::uint64_t seed = 1; operations_in(program) < 30 || !fails(program); ++seed) {
      BOOST_REQUIRE(seed < 1000);
      program = random_program(style, seed);
    }
    const Program small = shrunk(program, fails);
    BOOST_TEST_CONTEXT(code_of(small)) {
      BOOST_TEST(fails(small));
      BOOST_TEST(!failure_of(small));
      BOOST_TEST(code_of(small).find(operation) != std::string::npos);
      BOOST_TEST(operations_in(small) <= 6);
      BOOST_TEST(!failure_of(small, with_fault(operation, 13)), "its arrays are small");
    }
  }
}

BOOST_AUTO_TEST_CASE(recorded_choices_replay_as_the_same_program) {
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    const Program program = random_program(style, seed);
    BOOST_TEST(code_of(replayed_program(style, program.choices)) == code_of(program));
  }
}

}  // namespace ingot::test::programs
