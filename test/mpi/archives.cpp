// Ranks read archives, and write those that are not compressed.
#include "test/mpi/ranks.hpp"

namespace ingot::test {
namespace {

std::vector<Array> statistics(const Array& x) { return {sum(x), var(x, 0), max(x, 1)}; }

template <class Save, class Open>
void check_written_together(const std::string& name, Save save, Open open) {
  const Host host = cancelling_data(f32, {301, 70}, 1);
  const Array whole = to_array(host), parts = in_uneven_parts(host);
  const std::string path = common_path(name);
  const auto arrays_of = [&](const Array& a) {
    return NamedArrays{{"a", a},
                       {"g/sum", sum(a)},
                       {"columns", sum(a, 0)},
                       {"none", zeros({0})},
                       {"turned", transpose(a)},
                       {"stored", whole}};
  };
  team().together([&] { save(path, arrays_of(parts)); });
  const Archive archive = open(path);
  for (const auto& [member, expected] : arrays_of(whole))
    BOOST_TEST(same_bits(archive[member], expected), name << ": " << member);
  check_bits(statistics, archive["a"], host);
  MPI_Barrier(MPI_COMM_WORLD);
  if (team().rank() == 0) std::filesystem::remove(path);
}

template <class Save, class Open>
void check_compressed(const std::string& name, Save save, Open open) {
  const Host host = cancelling_data(f32, {1201, 700}, 1);
  const std::string path = common_path(name);
  const auto save_compressed = [&] { save(path, {{"a", to_array(host)}}, {.compress = true}, {}); };
  if (is_alone()) {
    team().together(save_compressed);
  } else {
    CHECK_REJECTS(team().together(save_compressed), "compressed file together");
    if (team().rank() == 0) save_compressed();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  check_bits(statistics, open(path)["a"], host);
  MPI_Barrier(MPI_COMM_WORLD);
  if (team().rank() == 0) std::filesystem::remove(path);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(archives)

BOOST_AUTO_TEST_CASE(written_together) {
  using Path = const std::string&;
  check_written_together(
      "a.npz", [](Path path, const NamedArrays& all) { save_npz(path, all); }, open_npz);
  check_written_together(
      "a.h5", [](Path path, const NamedArrays& all) { save_hdf5(path, all); }, open_hdf5);
  check_written_together(
      "a.safetensors", [](Path path, const NamedArrays& all) { save_safetensors(path, all); },
      open_safetensors);
}

BOOST_AUTO_TEST_CASE(compressed) {
  check_compressed("z.npz", save_npz, open_npz);
  check_compressed("z.h5", save_hdf5, open_hdf5);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
