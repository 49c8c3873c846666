#include "test/accuracy/complex.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <cmath>

namespace ingot::test {
namespace {

/// One function's errors in each chosen type.
struct Row {
  const ComplexFunction* function;
  std::vector<ComplexErrors> errors;
};

ComplexErrors measure(const ComplexFunction& function, const ComplexSample& sample) {
  const ComplexErrors errors =
      errors_of(function, sample, function.compute(sample.z(), sample.w()));
  fmt::print(stderr, "{:<5}{}; in a part, {}{}\n", name_of(sample.dtype),
             describe(function, errors.of_modulus), describe(function, errors.of_part),
             errors.within_bound() ? "" : "  OVER THE BOUND");
  return errors;
}

void print_line(const Row& row) {
  const auto rounded_up = [](double ulps) { return std::ceil(ulps * 100) / 100; };
  const AccurateParts accurate = row.function->accurate;
  fmt::print("| `{}`{} |", row.function->name, row.function->allowance != nullptr ? " \\*" : "");
  for (const ComplexErrors& errors : row.errors)
    fmt::print(" {:.2f} |", rounded_up(errors.of_modulus.ulps));
  for (const ComplexErrors& errors : row.errors) {
    if (accurate != AccurateParts::neither) fmt::print(" {:.2f}", rounded_up(errors.of_part.ulps));
    fmt::print("{} |", accurate == AccurateParts::imaginary ? " †" : "");
  }
  fmt::print("\n");
}

}  // namespace

bool report_complex(std::span<const ComplexFunction* const> functions, std::span<const DType> types,
                    dim_t count, std::uint64_t seed) {
  std::vector<Row> rows;
  rows.reserve(functions.size());
  for (const ComplexFunction* function : functions) rows.push_back({function, {}});
  tbb::parallel_for_each(rows, [&](Row& row) {
    for (const DType dtype : types) {
      row.errors.push_back(
          measure(*row.function, complex_sample(*row.function, dtype, count, seed)));
    }
  });
  std::string rule = "|---|";
  fmt::print("| Function |");
  for (const char* kind : {"", "A part of "}) {
    for (const DType dtype : types) {
      fmt::print(" {}`{}` |", kind, name_of(dtype));
      rule += "---|";
    }
  }
  fmt::print("\n{}\n", rule);
  for (const Row& row : rows) print_line(row);
  return std::ranges::all_of(rows, [](const Row& row) {
    return std::ranges::all_of(row.errors, &ComplexErrors::within_bound);
  });
}

}  // namespace ingot::test
