// Gives each column of a file of any size a mean of 0 and a standard deviation of 1.
//
// Usage: standardize FILE OUT.npy, where a .npy file may be both.
// NaNs stay, and a constant column becomes 0.
#include <ingot/ingot.hpp>
#include <iostream>

#include "any_file.hpp"
#include "watched.hpp"

namespace ig = ingot;

int main(int argc, char** argv) {
  // An archive would lose all its members to the one array.
  if (argc != 3 || archive_opener(argv[2]) != nullptr) {
    std::cerr << "usage: standardize FILE OUT.npy\n" << file_help;
    return 2;
  }
  return run_example([&] {
    const auto file = open_any(argv[1]);
    const auto t = file.dtype() == ig::bf16 ? file.astype(ig::f32) : file;  // .npy has no bf16
    const auto mean = ig::nanmean(t, {.axis = 0}), stddev = ig::nanstd(t, {.axis = 0});
    ig::eval({mean, stddev}, watched("measuring"));
    std::cout << "mean    " << mean << "\nstddev  " << stddev << '\n';
    ig::save_npy(argv[2], (t - mean) / ig::where(stddev == 0, 1, stddev), watched("writing"));
    std::cout << "wrote " << argv[2] << '\n';
    return true;
  });
}
