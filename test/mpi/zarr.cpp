// One Zarr array that ranks write together, and read.
#include "test/mpi/ranks.hpp"
#include "test/support/numpy.hpp"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

struct Folder {
  Folder() {
    fs::create_directories(path);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  ~Folder() {
    MPI_Barrier(MPI_COMM_WORLD);
    if (team().rank() == 0) fs::remove_all(path);
  }

  fs::path path = common_path("zarr");
};

std::map<fs::path, std::string> contents(const fs::path& folder) {
  std::map<fs::path, std::string> files;
  for (const fs::path& each : fs::recursive_directory_iterator(folder))
    files[each.lexically_relative(folder)] = is_regular_file(each) ? read_file(each) : "";
  return files;
}

BOOST_FIXTURE_TEST_SUITE(zarr, Folder)

BOOST_AUTO_TEST_CASE(ranks_write_the_bytes_of_one_process) {
  const Host host = cancelling_data(f32, {301, 70}, 1);
  const Array parts = in_uneven_parts(host);
  const TempFolder own;
  int number = 0;
  for (const Shape& chunks : {Shape{}, {301, 8}, {40, 70}, {33, 33}}) {
    const std::string name = std::to_string(number++);
    save_zarr(own.path() / name, to_array(host) * 2, {.chunks = chunks});
    team().save_zarr(path / name, parts * 2, {.chunks = chunks});
    BOOST_TEST((contents(path / name) == contents(own.path() / name)), chunks);
  }
  const auto results = [](const Array& x) {
    return std::vector{sum(x), var(x, {.axis = 0}), sum(x, {.axis = 1}), transpose(x) + 1};
  };
  check_bits(results, open_zarr(path / "3"), to_host(to_array(host) * 2));
}

BOOST_AUTO_TEST_CASE(a_failure_on_one_rank_leaves_the_old_array) {
  team().save_zarr(path / "a", arange(10'000), {.chunks = {300}});
  const RunOptions run{.progress = [](Progress now) {
    if (is_last() && now.done > 0) throw IoError("no luck");
  }};
  CHECK_THROWS(IoError, (team().save_zarr(path / "a", arange(10'000) + 1, {.chunks = {700}}, run)),
               "no luck");
  MPI_Barrier(MPI_COMM_WORLD);
  BOOST_TEST(same_bits(open_zarr(path / "a"), arange(10'000)));
  BOOST_TEST(std::distance(fs::directory_iterator(path), {}) == 1);
  team().save_zarr(path / "a", open_zarr(path / "a") + 1, {.chunks = {700}});
  BOOST_TEST(same_bits(open_zarr(path / "a"), arange(10'000) + 1));
}

BOOST_AUTO_TEST_CASE(ranks_notice_different_arrays) {
  if (is_alone()) return;
  const TempFolder own;
  save_zarr(own.path() / "a", arange(100) + team().rank());
  CHECK_REJECTS(team().eval(sum(open_zarr(own.path() / "a"))), "same data");
  CHECK_REJECTS((team().save_zarr(path / "a", arange(9), {.chunks = {team().rank() + 1}})),
                "chunks");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace ingot::test
