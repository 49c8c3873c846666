// Measures each function's largest error, prints them as a table, and fails if one is too large.
#include <fmt/core.h>
#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "ingot/settings.hpp"
#include "test/accuracy/complex.hpp"
#include "test/accuracy/sweep.hpp"

namespace ingot::test {
namespace {

constexpr const char* usage = R"(usage: ./dev accuracy [OPTIONS] [FUNCTION...]

  --type TYPE    measure only f16, bf16, f32, f64, c64 or c128; may be repeated
  --stride N     sweep every N-th f32 (default 1: all 2^32)
  --samples N    arguments drawn for f64 and for functions of two (default 1000000);
                 complex functions take a tenth as many
  --seed N       the seed of those draws (default 1)
)";

struct Options {
  std::vector<const MathFunction*> functions;
  std::vector<DType> types;
  std::vector<const ComplexFunction*> complex_functions;
  std::vector<DType> complex_types;
  dim_t stride = 1;
  dim_t samples = 1'000'000;
  dim_t seed = 1;
};

bool read_count(std::string_view text, dim_t& count) {
  return std::from_chars(text.begin(), text.end(), count).ptr == text.end() && !text.empty() &&
         count >= 1 && count <= 100'000'000;
}

bool read_option(std::string_view name, std::string_view value, Options& options) {
  if (name == "--stride") return read_count(value, options.stride);
  if (name == "--samples") return read_count(value, options.samples);
  if (name == "--seed") return read_count(value, options.seed);
  constexpr std::array inexact_types{f16, bf16, f32, f64, c64, c128};
  const auto* type = std::ranges::find(inexact_types, value, name_of);
  if (name != "--type" || type == inexact_types.end()) return false;
  (is_complex(*type) ? options.complex_types : options.types).push_back(*type);
  return true;
}

/// Adds the function of that name, or all of them for no name, and says whether there was any.
template <class Function>
bool choose(std::span<const Function> all, std::optional<std::string_view> name,
            std::vector<const Function*>& chosen) {
  const std::size_t before = chosen.size();
  for (const Function& function : all) {
    if (!name || function.name == *name) chosen.push_back(&function);
  }
  return chosen.size() > before;
}

bool choose(std::optional<std::string_view> name, Options& options) {
  const bool has_real = choose(math_functions(), name, options.functions);
  return choose(complex_functions(), name, options.complex_functions) || has_real;
}

std::optional<Options> parse(const std::vector<std::string_view>& words) {
  Options options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string_view name = *word;
    if (choose(name, options)) continue;
    if (++word == words.end() || !read_option(name, *word, options)) return std::nullopt;
  }
  if (options.types.empty() && options.complex_types.empty()) {
    options.types = {f32, f64, f16, bf16};
    options.complex_types = {c64, c128};
  }
  if (options.functions.empty() && options.complex_functions.empty()) choose(std::nullopt, options);
  if (options.types.empty()) options.functions.clear();
  if (options.complex_types.empty()) options.complex_functions.clear();
  if (options.functions.empty() && options.complex_functions.empty()) return std::nullopt;
  return options;
}

MathErrors measure(const MathFunction& function, DType dtype, const Options& options) {
  if (function.arity == 1 && dtype == f32) return sweep_f32(function, options.stride);
  if (function.arity == 1 && dtype != f64) return sweep_half(function, dtype);
  const MathSample sample =
      math_sample(function, dtype, options.samples, static_cast<std::uint64_t>(options.seed));
  const Array results = function.compute(to_array(sample.x), to_array(sample.y));
  return errors_of(function, sample, to_host(results));
}

/// One function's errors in each chosen type.
struct Row {
  const MathFunction* function;
  std::vector<MathErrors> errors;
  bool within_bounds = true;
};

void fill(Row& row, const Options& options) {
  const MathFunction& function = *row.function;
  for (const DType dtype : options.types) {
    const MathErrors& errors = row.errors.emplace_back(measure(function, dtype, options));
    const bool within = errors.within(function, dtype);
    row.within_bounds = row.within_bounds && within;
    for (const WorstError& worst : {errors.relative, errors.absolute}) {
      if (worst.ulps == 0) continue;
      fmt::print(stderr, "{:<5}{}{}\n", name_of(dtype), describe(function, worst),
                 within ? "" : "  OVER THE BOUND");
    }
  }
}

void print_line(const Row& row, std::string_view note, double bound,
                WorstError MathErrors::* kind) {
  fmt::print("| `{}`{} | {} |", row.function->name, note, bound);
  for (const MathErrors& errors : row.errors) {
    fmt::print(" {:.3f} |", std::ceil((errors.*kind).ulps * 1000) / 1000);
  }
  fmt::print("\n");
}

void print_table(const std::vector<Row>& rows, const Options& options) {
  std::string rule = "|---|---|";
  fmt::print("| Function | Bound |");
  for (const DType dtype : options.types) {
    fmt::print(" `{}` |", name_of(dtype));
    rule += "---|";
  }
  fmt::print("\n{}\n", rule);
  for (const Row& row : rows) {
    const Absolute absolute = row.function->absolute;
    if (absolute != Absolute::everywhere) {
      print_line(row, "", row.function->bound, &MathErrors::relative);
    }
    if (absolute != Absolute::nowhere) {
      print_line(row, absolute == Absolute::everywhere ? " \\*" : ", x < 0 \\*", absolute_bound,
                 &MathErrors::absolute);
    }
  }
}

bool report_real(const Options& options) {
  std::vector<Row> rows;
  rows.reserve(options.functions.size());
  for (const MathFunction* function : options.functions) rows.push_back({function, {}});
  tbb::parallel_for_each(rows, [&](Row& row) { fill(row, options); });
  print_table(rows, options);
  fmt::print("\n");
  return std::ranges::all_of(rows, &Row::within_bounds);
}

bool run(const Options& options) {
  // The references take most of the time, so the threads share out functions and not elements.
  tbb::task_arena arena(threads());
  set_threads(1);
  return arena.execute([&] {
    const bool reals_hold = options.functions.empty() || report_real(options);
    return (options.complex_functions.empty() ||
            report_complex(options.complex_functions, options.complex_types,
                           (options.samples + 9) / 10, static_cast<std::uint64_t>(options.seed))) &&
           reals_hold;
  });
}

}  // namespace
}  // namespace ingot::test

int main(int argc, char** argv) {
  const auto options = ingot::test::parse({argv + 1, argv + argc});
  if (!options) {
    fmt::print(stderr, "{}", ingot::test::usage);
    return 2;
  }
  return ingot::test::run(*options) ? 0 : 1;
}
