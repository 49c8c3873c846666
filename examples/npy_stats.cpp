// Prints the shape, type, first and last elements and statistics of a file of any size.
//
// Usage: npy_stats FILE [AXIS], where AXIS 0 gives the statistics of each column.
#include <charconv>
#include <ingot/ingot.hpp>
#include <iostream>

#include "any_file.hpp"
#include "watched.hpp"

namespace ig = ingot;

namespace {

void describe(const ig::Array& a, const ig::ReduceOptions& over) {
  std::cout << "shape   " << a.shape() << "\ntype    " << a.dtype() << '\n' << a << '\n';
  if (a.size() == 0) return;

  // Sums of halves are wanted in a type that holds them. NaNs are counted and otherwise skipped.
  const auto x = a.dtype() == ig::f16 || a.dtype() == ig::bf16 ? a.astype(ig::f32) : a;
  const auto nans = ig::count_nonzero(ig::isnan(x), over);
  const auto sum = ig::nansum(x, over), mean = ig::nanmean(x, over), stddev = ig::nanstd(x, over);
  const auto min = ig::nanmin(a, over), max = ig::nanmax(a, over);
  ig::eval({nans, sum, mean, stddev, min, max}, watched());  // together, so that they share a pass

  std::cout << "count   " << a.size() / sum.size() << "\nnans    " << nans << "\nsum     " << sum
            << "\nmean    " << mean << "\nstddev  " << stddev << "\nmin     " << min << "\nmax     "
            << max << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view axis_text = argc == 3 ? argv[2] : "0";
  ig::dim_t axis = 0;
  const auto [end, error] = std::from_chars(axis_text.begin(), axis_text.end(), axis);
  if (argc < 2 || argc > 3 || argv[1] == std::string_view("--help") || error != std::errc() ||
      end != axis_text.end()) {
    std::cerr << "usage: npy_stats FILE [AXIS]\n" << file_help;
    return 2;
  }
  return run_example([&] {
    describe(open_any(argv[1]), argc == 3 ? ig::ReduceOptions{.axis = axis} : ig::ReduceOptions{});
    return true;
  });
}
