// Expressions over files, ranges and draws, which every rank can read all of.
#include "test/mpi/ranks.hpp"
#include "test/support/counted.hpp"

namespace ingot::test {
namespace {

std::vector<Array> statistics(const Array& a) {
  return {sum(a), mean(a), stddev(a), min(a), argmax(a), norm(a), exact_sum(a)};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(global)

BOOST_AUTO_TEST_CASE(sums_keep_their_order) {
  // With fewer blocks than ranks, some shares are empty.
  for (const dim_t length : {1, 1025, 3 * 1024, 37 * 1024 + 5}) {
    BOOST_TEST_INFO_SCOPE(length);
    const Host data = cancelling_data(f32, {length}, 1);
    check_bits(statistics, in_common_file("sums.npy", data), data);
  }
}

BOOST_AUTO_TEST_CASE(means_do_not_overflow) {
  // The first overflows in every block, and the second only where the ranks' shares merge.
  for (const double top : {3e38, 2e34}) {
    const Host data = uniform_data(f32, {37 * 1024 + 5}, 1, 0, top);
    const auto build = [](const Array& a) {
      return std::vector{mean(a), rms_norm(a), layer_norm(a)};
    };
    for (const Array& result : build(to_array(data)))
      BOOST_TEST(all(isfinite(result)).item<bool>());
    check_bits(build, in_common_file("huge.npy", data), data);
  }
}

BOOST_AUTO_TEST_CASE(the_data_shows_a_wrong_order) {
  const Array a = to_array(cancelling_data(f32, {37 * 1024 + 5}, 1));
  BOOST_TEST(!same_bits(sum(a({0, 16 * 1024})) + sum(a({16 * 1024, end})), sum(a)));
}

BOOST_AUTO_TEST_CASE(any_axes) {
  const Host data = cancelling_data(f64, {3, 7, 2100}, 2);
  check_bits(
      [](const Array& a) {
        const Array columns = transpose(reshape(a, {21, 2100}));
        return std::vector{sum(a, {.axis = 2}),
                           sum(a, {.axis = 0}),
                           sum(a, {.axis = {0, 2}}),
                           var(a, {.axis = {1, 2}}),
                           argmin(columns, {.axis = 0}),
                           sum(columns),
                           sum(a - mean(a, {.axis = 2, .keepdims = true}))};
      },
      in_common_file("axes.npy", data), data);
}

BOOST_AUTO_TEST_CASE(draws_and_groups) {
  const Host data = cancelling_data(f32, {20001}, 3);
  check_bits(
      [](const Array& a) {
        random::Generator rng(7);
        const Array x = rng.normal({20001});
        const Array ids = rng.integers(0, 5, {20001});
        return std::vector{sum(x * a), histogram(x, {.bins = 9}), bincount(ids, 5),
                           segment_sum(a, ids, 5), x + a};
      },
      to_array(data), data);
}

std::vector<Array> summaries_by_group(const Array& a) {
  const Array groups = floor_divide(arange(a.size()), 3001);
  const Array large = a > 1;
  return {segment_mean(a, groups, 8),
          segment_var(a, groups, 8),
          segment_min(a, groups, 8),
          segment_max(a.astype(f64), groups, 8),
          histogram2d(a, groups, {.bins = 4, .lo = -1, .hi = 7}),
          mean(a, {.where = large}),
          var(a, {.where = large}),
          argmin(a, {.where = large})};
}

BOOST_AUTO_TEST_CASE(groups_masks_and_sets) {
  const Host data = cancelling_data(f32, {20001}, 5);
  const Array a = in_common_file("groups.npy", data);
  check_bits(summaries_by_group, a, data);
  const auto sets = [](const Array& x) {
    const UniqueAll reals = unique_all(floor(clip(x, -9, 9)));
    return std::vector{reals.values,
                       reals.indices,
                       reals.counts,
                       reals.inverse_indices,
                       unique_all(x.astype(i8)).indices,
                       isin(x, x({0, 50}))};
  };
  check_bits(sets, a, data);
  const Array parts = in_uneven_parts(data);
  const std::vector<Array> shared = team().together([&] {
    std::vector<Array> results = sets(parts);
    for (Array& each : results) each = array(each.to_vector<double>());
    return results;
  });
  const std::vector<Array> alone = sets(to_array(data));
  for (std::size_t i = 0; i < alone.size(); ++i)
    BOOST_TEST(same_bits(shared[i], alone[i].astype(f64)));
}

BOOST_AUTO_TEST_CASE(results_longer_than_one_message) {
  constexpr dim_t length = 1'200'007;
  const Array squares = team().eval(arange(length) * arange(length));
  BOOST_TEST(all(squares == arange(length) * arange(length)).item<bool>());
  const Array counts = team().eval(bincount(arange(2 * length) % length, length));
  BOOST_TEST(all(counts == 2).item<bool>());
}

BOOST_AUTO_TEST_CASE(each_rank_reads_computes_and_writes_only_its_share) {
  constexpr dim_t length = 300'000;
  const Array a = in_common_file("share.npy", uniform_data(f32, {length}, 4));
  const std::string path = common_path("doubled.npy");
  // Compiling reads and writes files too.
  const Executor usual = executor();
  set_executor(Executor::interpreter);
  const auto check_share = [](dim_t elements, dim_t slack) {
    BOOST_TEST(std::abs(elements - length / team().size()) <= slack);
  };
  dim_t before = bytes_passed("rchar:");
  team().eval(sum(a));
  check_share((bytes_passed("rchar:") - before) / 4, 4096);
  check_share(history().back().elements, 1024);
  BOOST_TEST(sum_over_ranks(history().back().elements) == length);

  before = bytes_passed("wchar:");
  team().save_npy(path, a * 2);
  check_share((bytes_passed("wchar:") - before) / 4, 1024);
  check_share(history().back().elements, 1);

  team().eval(histogram(a, {.bins = 4, .lo = -1, .hi = 1}));
  const auto launches = history();
  check_share(std::ranges::find_if(
                  launches.rbegin(), launches.rend(),
                  [](const LaunchRecord& launch) { return launch.name.starts_with("bins"); })
                  ->elements,
              1);
  set_executor(usual);
}

BOOST_AUTO_TEST_CASE(a_save_may_replace_its_input) {
  for (const Shape& shape : {Shape{1001, 7}, Shape{2, 1}, Shape{0, 3}}) {
    const Host data = uniform_data(f32, shape, 5);
    const auto standardized = [](const Array& a) {
      return transpose((a - mean(a, {.axis = 0})) / stddev(a, {.axis = 0}));
    };
    const std::string path = common_path("same.npy");
    team().save_npy(path, standardized(in_common_file("same.npy", data)));
    BOOST_TEST(same_bits(load_npy(path), standardized(to_array(data))));
  }
}

BOOST_AUTO_TEST_CASE(ranks_may_differ_in_their_means) {
  const Host data = cancelling_data(f32, {40, 5000}, 6);
  const Array a = in_common_file("means.npy", data);
  const ScopedThreads threads(team().rank() % 3 + 1);
  // Alone, this rank would not store the scan, and the others would.
  const RunOptions run{
      .stop = team().rank() == 0 ? std::stop_source().get_token() : std::stop_token(),
      .memory_limit = is_last() ? 500'000 : 0};
  check_bits(
      [](const Array& x) {
        return std::vector{sum(cumsum(x, {.axis = 1}) * x), sum(x, {.axis = 0})};
      },
      a, data, run);
}

BOOST_AUTO_TEST_CASE(a_loop_is_cut_alike_when_one_rank_keeps_its_states) {
  Array u = zeros({1000});
  std::vector<Array> frames;
  for (int round = 0; round < 100; ++round) {
    u = u * 0.5 + 1;
    if (team().rank() == 0 && round % 5 == 0) frames.push_back(u);
  }
  const Array total = sum(u);
  team().eval({total});
  BOOST_TEST(total.item<float>() == 2000);
}

BOOST_AUTO_TEST_CASE(ranks_may_hold_different_handles) {
  Array a = eval(arange(9000));
  const Array before = is_last() ? a : Array();
  a({0, 10}) = -1;
  BOOST_TEST(team().eval(sum(a)).item<dim_t>() == 9000 * 8999 / 2 - 55);
  if (is_last()) BOOST_TEST(before(3).item<dim_t>() == 3);
}

BOOST_AUTO_TEST_CASE(progress_covers_the_whole_team) {
  constexpr dim_t length = 40'000'000;
  std::vector<Progress> reports;
  team().eval(sum(arange(length) % 7), {.progress = [&](Progress now) { reports.push_back(now); }});
  BOOST_TEST(std::ranges::is_sorted(reports, {}, &Progress::done));
  BOOST_TEST(reports.back().done == reports.back().total);
  BOOST_TEST(reports.back().total == length);
  // The last tile of its own share ends the work, as far as a rank can tell.
  BOOST_TEST(reports[reports.size() - 2].done == length);
}

BOOST_AUTO_TEST_CASE(a_team_keeps_to_its_communicator) {
  MPI_Comm half = MPI_COMM_NULL;
  const int parity = team().rank() % 2;
  MPI_Comm_split(MPI_COMM_WORLD, parity, 0, &half);
  int stray = 0;
  MPI_Request listening = MPI_REQUEST_NULL;
  MPI_Irecv(&stray, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &listening);
  {
    mpi::Team some(half);
    BOOST_TEST(some.size() == (team().size() + 1 - parity) / 2);
    const Array ones = some.join(full({3000}, parity + 1, i32));
    BOOST_TEST(some.eval(sum(ones)).item<dim_t>() == 3000 * (parity + 1) * some.size());
    CHECK_REJECTS(team().eval(sum(ones)), "another team");
  }
  int heard = 0;
  MPI_Test(&listening, &heard, MPI_STATUS_IGNORE);
  BOOST_TEST(heard == 0);
  MPI_Cancel(&listening);
  MPI_Wait(&listening, MPI_STATUS_IGNORE);
  MPI_Comm_free(&half);
  CHECK_REJECTS(mpi::Team{MPI_COMM_NULL}, "MPI_COMM_NULL");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
