// The entry point of the tests of ranks, and their helpers.
#define BOOST_TEST_MODULE ingot_mpi
#include "test/mpi/ranks.hpp"

namespace ingot::test {

mpi::Team& team() {
  static mpi::Team all;
  return all;
}

std::string common_path(const std::string& name) {
  static const TempFolder own;
  std::string path = own.file(name);
  path.resize(PATH_MAX);
  MPI_Bcast(path.data(), PATH_MAX, MPI_CHAR, 0, MPI_COMM_WORLD);
  return path.substr(0, path.find('\0'));
}

Array in_common_file(const std::string& name, const Host& host) {
  const bool writes = team().rank() == 0;
  const std::string path = common_path(name);
  if (writes) save_npy(path, to_array(host));
  MPI_Barrier(MPI_COMM_WORLD);
  return open_npy(path);
}

Array in_uneven_parts(const Host& host) {
  const auto start = [&](dim_t rank) {
    if (rank == 2 && team().size() > 2) rank = 1;
    return host.shape[0] * rank * (rank + 2) / (dim_t{team().size()} * (team().size() + 2));
  };
  return team().join(to_array(host)({start(team().rank()), start(team().rank() + 1)}));
}

dim_t sum_over_ranks(dim_t own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

void check_bits(const Expressions& build, const Array& input, const Host& same,
                const RunOptions& run) {
  const std::vector<Array> shared = team().together([&] { return build(input); });
  team().eval(shared, run);
  const std::vector<Array> alone = build(to_array(same));
  eval(alone);
  for (std::size_t i = 0; i < alone.size(); ++i) {
    BOOST_TEST_INFO(fmt::format("result {} on rank {}", i, team().rank()));
    BOOST_TEST(same_bits(shared[i], alone[i]));
  }
}

namespace {

struct Started {
  Started() { team(); }
};

}  // namespace

BOOST_TEST_GLOBAL_FIXTURE(Started);

}  // namespace ingot::test
