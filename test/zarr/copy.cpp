// Copies between Zarr and .npy. Each line of input is "FROM TO", or to write Zarr "FROM TO CODEC
// EXTENT...", and is answered by a line that holds the error, if there was one.
#include <ingot/ingot.hpp>
#include <iostream>
#include <sstream>

namespace ig = ingot;

int main() {
  for (std::string line; std::getline(std::cin, line); std::cout << '\n' << std::flush) {
    std::istringstream words(line);
    std::filesystem::path from, to;
    ig::ZarrOptions options;
    try {
      if (words >> from >> to >> options.codec) {
        for (ig::dim_t extent = 0; words >> extent;) options.chunks.push_back(extent);
        ig::save_zarr(to, ig::open_npy(from), options);
      } else {
        ig::save_npy(to, ig::open_zarr(from));
      }
    } catch (const std::exception& error) {
      std::cout << error.what();
    }
  }
}
