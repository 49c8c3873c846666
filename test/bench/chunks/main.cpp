// Ingot's side of chunk_bench.py: prints the column statistics of a Zarr array or of an HDF5 file's
// "table", and then its own most resident memory in KiB.
#include <fmt/ranges.h>

#include <fstream>
#include <ingot/ingot.hpp>

namespace ig = ingot;

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: ingot_chunk_bench PATH");
  const std::filesystem::path path = argv[1];
  ig::set_memory_limit(ig::dim_t{512} << 20);
  const ig::Array t = is_directory(path) ? ig::open_zarr(path) : ig::open_hdf5(path)["table"];
  const std::vector results{ig::mean(t, {.axis = 0}), ig::stddev(t, {.axis = 0}),
                            ig::min(t, {.axis = 0}), ig::max(t, {.axis = 0})};
  ig::eval(results);
  for (const ig::Array& each : results) fmt::print("{}\n", fmt::join(each.to_vector<float>(), " "));
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  status >> word;
  fmt::print("{}\n", word);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
