// Prints the count, mean, deviation, extremes and exact quartiles of each column of a file of any
// size. NaNs are left out.
//
// Usage: describe FILE
#include <fmt/core.h>

#include <ingot/ingot.hpp>
#include <iostream>

#include "any_file.hpp"
#include "watched.hpp"

namespace ig = ingot;

namespace {

void describe(const ig::Array& table) {
  // A mean of halves is wanted with more digits.
  const auto x =
      table.dtype() == ig::f16 || table.dtype() == ig::bf16 ? table.astype(ig::f32) : table;
  const auto count = ig::count_nonzero(ig::logical_not(ig::isnan(x)), 0);
  const auto mean = ig::nanmean(x, 0), stddev = ig::nanstd(x, {.axis = 0, .correction = 1});
  const auto min = ig::nanmin(x, 0), max = ig::nanmax(x, 0);
  const auto quartiles = ig::nanquantile(x, {0.25, 0.5, 0.75}, 0);
  ig::eval({count, mean, stddev, min, max, quartiles}, watched());

  const auto counts = count.to_vector<ig::dim_t>();
  std::vector<std::vector<double>> figures;
  fmt::print("{:>6} {:>12}", "column", "count");
  for (const auto& [name, figure] : {std::pair{"mean", mean},
                                     {"stddev", stddev},
                                     {"min", min},
                                     {"25%", quartiles(0)},
                                     {"50%", quartiles(1)},
                                     {"75%", quartiles(2)},
                                     {"max", max}}) {
    fmt::print(" {:>13}", name);
    figures.push_back(figure.to_vector<double>());
  }
  for (std::size_t column = 0; column < counts.size(); ++column) {
    fmt::print("\n{:>6} {:>12}", column, counts[column]);
    for (const auto& figure : figures) fmt::print(" {:>13.7g}", figure[column]);
  }
  fmt::print("\n");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || argv[1] == std::string_view("--help")) {
    std::cerr << "usage: describe FILE\n" << file_help;
    return 2;
  }
  return run_example([&] {
    const auto file = open_any(argv[1]);
    if (file.ndim() < 1 || file.ndim() > 2 || file.size() == 0) {
      std::cerr << argv[1] << ": expected a column or a table with some elements, got shape "
                << file.shape() << '\n';
      return false;
    }
    describe(ig::reshape(file, {file.dim(0), -1}));
    return true;
  });
}
