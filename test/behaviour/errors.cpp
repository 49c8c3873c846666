// Errors are typed, say what went wrong, and leave every array usable.
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(errors)

template <class Axis>
concept ReducesAlong = requires(Array a, Axis axis) { max(a, axis); };
template <class Values>
concept Borrows = requires { borrow<float>(std::declval<Values>(), {1}); };

// Each of these would compile to something other than it seems to say.
static_assert(ReducesAlong<int> && !ReducesAlong<double> && !ReducesAlong<bool> &&
              !ReducesAlong<Array>);
static_assert(std::is_constructible_v<Index, char> && !std::is_constructible_v<Index, bool>);
static_assert(Borrows<std::vector<float>&> && !Borrows<std::vector<float>>);

static_assert(std::derived_from<Error, std::runtime_error>);
static_assert(std::derived_from<UsageError, Error> && std::derived_from<ResourceError, Error>);
static_assert(std::derived_from<IoError, Error> && std::derived_from<Cancelled, Error>);

BOOST_AUTO_TEST_CASE(a_bad_expression_throws_where_it_is_built) {
  const Array a = ones({2, 3});
  const Array b = ones({4, 5});
  const dim_t launches = stats().launches;
  CHECK_REJECTS(a + b, "add", "(2, 3)", "(4, 5)");
  CHECK_REJECTS(a < b, "less", "(2, 3)", "(4, 5)");
  CHECK_REJECTS(where(a > 0, a, b), "where", "(2, 3)", "(4, 5)");
  CHECK_REJECTS(fma(a, 2, b), "fma", "(2, 3)", "(4, 5)");
  CHECK_REJECTS(clip(a, 0, b), "clip", "(2, 3)", "(4, 5)");
  CHECK_REJECTS(zeros({0}) + zeros({2}), "add");
  CHECK_REJECTS(a & a, "bitwise_and", "f32");
  CHECK_REJECTS(ones({1}, i64) | ones({1}, u64), "bitwise_or", "integers", "f64");
  CHECK_REJECTS(bitcast(a, i64), "bitcast", "f32", "i64");
  BOOST_TEST(stats().launches == launches);
}

BOOST_AUTO_TEST_CASE(an_array_that_no_machine_holds_is_a_resource_error) {
  for (const dim_t count : {dim_t{1} << 50, dim_t{1} << 59}) {
    const Array huge = arange(count) * 2;
    const Array small = arange(3) + 1;
    CHECK_THROWS(ResourceError, eval({small, huge}));
    CHECK_THROWS(ResourceError, huge.to_vector<double>());
    BOOST_TEST(holds(small, i64, {1, 2, 3}));
    BOOST_TEST(huge(-1).item<dim_t>() == 2 * count - 2);
  }
}

BOOST_AUTO_TEST_CASE(a_write_that_runs_out_of_memory_is_applied_exactly_once,
                     *skip_if(on_opencl, "the limit is on the CPU's memory")) {
  constexpr dim_t count = 1 << 22;
  Array a = eval(arange(count));
  a({0, 2}) += 10;
  a += flip(a);
  a(0) += 1;
  {
    const ScopedMemoryLimit limit(stats().live_bytes + (1 << 20));
    CHECK_THROWS(ResourceError, eval(a), "INGOT_MEMORY_LIMIT");
    BOOST_TEST(sum(arange(count)).item<dim_t>() == count * (count - 1) / 2);
  }
  BOOST_TEST(holds(a({0, 3}), i64, {count + 10, count + 9, count - 1}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
