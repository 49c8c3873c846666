// Arrays of which each rank holds some rows.
#include "test/mpi/ranks.hpp"
#include "test/support/programs/program.hpp"

namespace ingot::test {
namespace {

void relax(Array& u) {
  const Index mid{1, -1}, lo{0, -2}, hi{2, end};
  u(mid, mid) = 0.25 * (u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
}

Array divided(const Host& host) {
  return host.shape.empty() ? to_array(host) : in_uneven_parts(host);
}

Host redivided(const Array& a) { return to_host(a.ndim() == 0 ? a : team().distribute(a)); }

}  // namespace

BOOST_AUTO_TEST_SUITE(parts)

// Few kernels, so that a device can run it too.
BOOST_AUTO_TEST_CASE(every_exchange) {
  const Host data = cancelling_data(f32, {9001}, 1);
  check_bits(
      [](const Array& a) {
        return std::vector{sum(a), flip(a), bincount((a > 0).astype(u8), 256)};
      },
      team().distribute(in_uneven_parts(data)), data);
}

BOOST_AUTO_TEST_CASE(reductions_ignore_where_parts_end) {
  for (const Shape& shape : {Shape{2, 3}, Shape{7001, 3}, Shape{11, 2500}}) {
    const Host data = cancelling_data(f32, shape, 2);
    check_bits(
        [](const Array& a) {
          return std::vector{sum(a),
                             exact_sum(a),
                             sum(a, {.axis = 0}),
                             var(a, {.axis = 0}),
                             sum(a, {.axis = 1}),
                             argmax(a),
                             sum(transpose(a))};
        },
        in_uneven_parts(data), data);
  }
}

BOOST_AUTO_TEST_CASE(functions_that_look_at_the_data) {
  const Host data = uniform_data(f64, {6007}, 3);
  check_bits(
      [](const Array& a) {
        const Array ids = (abs(a) * 6000).astype(i64);
        return std::vector{histogram(a, {.bins = 7}),
                           bincount(ids, 6000),
                           take(a, ids),
                           compress(a > 0.5, a),
                           cumsum(a),
                           sum(cumsum(a) * a),
                           roll(a, 1234),
                           concat({a, a({0, 5})}),
                           softmax(a)};
      },
      in_uneven_parts(data), data);
}

BOOST_AUTO_TEST_CASE(a_stencil_fetches_its_halo) {
  // The small plate has fewer rows than there are ranks. The long run is deep enough to be cut.
  for (const auto& [shape, steps, between] :
       {std::tuple{Shape{4, 9}, 3, 1}, {Shape{83, 61}, 6, 1}, {Shape{83, 61}, 30, 30}}) {
    const Host start = uniform_data(f32, shape, 4);
    Array shared = in_uneven_parts(start);
    Array alone = to_array(start);
    for (int step = 1; step <= steps; ++step) {
      relax(shared);
      relax(alone);
      if (step % between == 0) shared = team().distribute(shared);
    }
    BOOST_TEST(same_bits(team().eval(shared), alone));
  }
}

BOOST_AUTO_TEST_CASE(each_rank_keeps_only_its_rows) {
  constexpr dim_t rows = 600;
  constexpr dim_t row_bytes = 4 * 2000;
  const auto field = [&] { return random::Generator(5).uniform({rows, 2000}); };
  const dim_t before = stats().live_bytes;
  Array u = team().distribute(field());
  const dim_t own_bytes = rows / team().size() * row_bytes;
  BOOST_TEST(stats().live_bytes - before <= own_bytes + own_bytes / 8);
  // Not even the steps on the way exist whole, or all at once.
  for (int step = 0; step < 8; ++step) relax(u);
  const dim_t limit = 2 * own_bytes + 900'000;
  BOOST_TEST(peak_bytes_of([&] { u = team().distribute(u, {.memory_limit = limit}); }) <= limit);
  BOOST_TEST(history().back().elements <= rows / team().size() * 2000);

  Array alone = field();
  for (int step = 0; step < 8; ++step) relax(alone);
  const auto [first, values] = team().own_rows(u);
  BOOST_TEST(first == rows * team().rank() / team().size());
  BOOST_TEST(same_bits(values, alone({first, first + rows / team().size()})));
}

BOOST_AUTO_TEST_CASE(work_follows_the_parts) {
  const dim_t own = is_last() ? 50'000 : 0;
  const Array a = team().join(ones({own}));
  const dim_t before = stats().launches;
  BOOST_TEST(team().eval(sum(a)).item<float>() == 50'000);
  BOOST_TEST(stats().launches - before == (is_last() ? 1 : 0));
  BOOST_TEST(team().own_rows(a * 2).values.dim(0) == own);
}

BOOST_AUTO_TEST_CASE(large_tiles_travel) {
  const Array a = team().distribute(arange(700'000));
  const std::string path = common_path("flipped.npy");
  team().save_npy(path, flip(a));
  BOOST_TEST(all(load_npy(path) == 699'999 - arange(700'000)).item<bool>());
}

BOOST_AUTO_TEST_CASE(nothing_at_all) {
  const Array a = team().join(zeros({0, 3}));
  BOOST_TEST(holds(team().eval(sum(a, {.axis = 0})), f32, {0, 0, 0}));
  BOOST_TEST(sum_over_ranks(team().own_rows(zeros({7, 0})).values.dim(0)) == 7);
}

BOOST_AUTO_TEST_CASE(no_rank_evaluates_them_alone) {
  const Array a = team().join(arange(5));
  if (is_last()) {
    CHECK_REJECTS(sum(a).item<dim_t>(), "divided among ranks", "together");
    CHECK_REJECTS(bincount(a, 5), "divided among ranks");
    CHECK_REJECTS(save_npy("/dev/null", a), "divided among ranks");
  }
  BOOST_TEST(team().together([&] { return sum(a).item<dim_t>(); }) == 10 * team().size());
}

BOOST_AUTO_TEST_CASE(random_programs_agree_with_the_naive_evaluator) {
  const dim_t first = environment_number("INGOT_TEST_SEED", 1000 * team().size());
  for (dim_t seed = first; seed < first + environment_number("INGOT_TEST_PROGRAMS", 25); ++seed) {
    const programs::Program program = programs::random_program(
        {.size = environment_number("INGOT_TEST_SIZE", 20'000), .streams = false},
        static_cast<std::uint64_t>(seed));
    team().together([&] {
      const auto failure = failure_of(program, {divided, seed % 2 == 0 ? to_host : redivided});
      BOOST_TEST(!failure, "seed " << seed << "\n" << code_of(program) << failure.value_or(""));
    });
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
