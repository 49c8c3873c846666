// Prints the shape, type, first and last elements and statistics of a .npy file.
#include <ingot/ingot.hpp>
#include <iostream>

namespace ig = ingot;

namespace {

void describe(const ig::Array& a) {
  std::cout << "shape   " << a.shape() << "\ntype    " << a.dtype() << '\n' << a << '\n';
  if (a.size() == 0) return;

  // Sums of f16 are wanted in a type that holds them. NaNs are counted and otherwise skipped.
  const auto x = a.dtype() == ig::f16 ? a.astype(ig::f32) : a;
  const auto nans = ig::count_nonzero(ig::isnan(x));
  const auto sum = ig::nansum(x), mean = ig::nanmean(x), stddev = ig::nanstd(x);
  const auto min = ig::nanmin(a), max = ig::nanmax(a);
  ig::eval({nans, sum, mean, stddev, min, max});  // together, so that they share a pass

  std::cout << "count   " << a.size() << "\nnans    " << nans << "\nsum     " << sum << "\nmean    "
            << mean << "\nstddev  " << stddev << "\nmin     " << min << "\nmax     " << max << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || argv[1] == std::string_view("--help")) {
    std::cerr << "usage: npy_stats FILE\n";
    return 2;
  }
  try {
    describe(ig::load_npy(argv[1]));
  } catch (const ig::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
