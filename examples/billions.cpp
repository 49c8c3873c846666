// Sum, count, max, argmax and norm of billions of f32 elements: first of an array that is never
// stored, then of one in memory. Each answer is checked, and shown beside a plain float loop's.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <fstream>
#include <ingot/ingot.hpp>
#include <string>

#include "watched.hpp"

namespace ig = ingot;
using ig::dim_t;

namespace {

constexpr dim_t default_count = 5'000'000'000;  // past 2^32
constexpr dim_t most_stored = 2'200'000'000;    // past 2^31
constexpr dim_t longest_plain_loop = 100'000'000;
constexpr float peak = 9;

// 0, 1, 2, 3 over and over, with one peak in the last whole round.
dim_t peak_position(dim_t count) { return count / 4 * 4 - 4; }

ig::Array make_data(dim_t count) {
  const auto i = ig::arange(count);
  const auto pattern = i.astype(ig::i32) & 3;  // wraps; narrow integers convert faster
  return ig::where(i == peak_position(count), peak, pattern.astype(ig::f32));
}

struct Answers {
  double sum = 0, count = 0, max = 0, argmax = 0, norm = 0;
};

// From arithmetic on the pattern, rounded to f32 where the result is one.
Answers exact_answers(dim_t count) {
  const auto occurrences = [&](dim_t value) {
    const dim_t times = (count + 3 - value) / 4;
    return static_cast<double>(times);
  };
  const double ones = occurrences(1), twos = occurrences(2), threes = occurrences(3);
  return {.sum = static_cast<float>(ones + 2 * twos + 3 * threes + peak),
          .count = ones + twos + threes + 1,
          .max = peak,
          .argmax = static_cast<double>(peak_position(count)),
          .norm = static_cast<float>(std::sqrt(ones + 4 * twos + 9 * threes + peak * peak))};
}

// What `for (...) total += x[i]` gives in float. Its totals stop growing at 2^26 and 2^28, well
// inside `longest_plain_loop` elements, so the rest are skipped up to the peak.
Answers plain_loop_answers(dim_t count) {
  float sum = 0, squares = 0;
  const dim_t peak_at = peak_position(count);
  for (dim_t i = 0; i < count; ++i) {
    if (i == longest_plain_loop) i = std::max(i, peak_at);
    const float x = i == peak_at ? peak : static_cast<float>(i & 3);
    sum += x;
    squares += x * x;
  }
  return {.sum = sum, .norm = std::sqrt(squares)};
}

bool reduce_and_check(const ig::Array& x) {
  const auto start = std::chrono::steady_clock::now();
  const auto sum = ig::sum(x), count = ig::count_nonzero(x), norm = ig::norm(x);
  const auto max = ig::max(x), argmax = ig::argmax(x);
  ig::eval({sum, count, max, argmax, norm}, watched());
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  fmt::print("  five reductions in {:.2f} s, {:.2f} billion elements/s, on {}\n", time.count(),
             static_cast<double>(x.size()) / time.count() / 1e9, ig::history().back().executor);

  const Answers exact = exact_answers(x.size()), plain = plain_loop_answers(x.size());
  bool all_right = true;
  const auto row = [&](const char* name, const ig::Array& result, double expected, double naive = 0,
                       double tolerance = 0) {
    const double got = result.dtype() == ig::f32 ? double{result.item<float>()}
                                                 : static_cast<double>(result.item<dim_t>());
    const bool right = std::abs(got - expected) <= tolerance;
    all_right = all_right && right;
    fmt::print("  {:<8}{:>14.10g}{:>14.10g}  {:<5}{}\n", name, got, expected,
               right ? "ok" : "WRONG", naive != 0 ? fmt::format("{:>14.10g}", naive) : "");
  };
  const double ulp_of_norm = std::ldexp(0x1p-23, std::ilogb(exact.norm));
  fmt::print("  {:<8}{:>14}{:>14}{:>21}\n", "", "Ingot", "exact", "float loop");
  row("sum", sum, exact.sum, plain.sum);
  row("count", count, exact.count);
  row("max", max, exact.max);
  row("argmax", argmax, exact.argmax);
  row("norm", norm, exact.norm, plain.norm, 2 * ulp_of_norm);
  return all_right;
}

// Two thirds of the memory that is both free on the machine and allowed to this process.
dim_t elements_that_fit() {
  dim_t bytes = ig::memory_limit();
  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    if (dim_t kib = 0; word == "MemAvailable:" && meminfo >> kib)
      bytes = std::min(bytes, kib << 10);
  }
  return bytes / 3 * 2 / ig::size_of(ig::f32);
}

bool run(dim_t count) {
  fmt::print("{} lazy elements, {} threads\n", count, ig::threads());
  const bool lazy_right = reduce_and_check(make_data(count));

  const dim_t stored = std::max<dim_t>(std::min({count, most_stored, elements_that_fit()}), 4);
  fmt::print("\n{} stored elements, {:.3g} GB\n", stored, static_cast<double>(stored) * 4e-9);
  return reduce_and_check(ig::eval(make_data(stored), watched())) && lazy_right;
}

// A whole number from 4 to 10^13, such as 1000000 or 5e9; otherwise 0.
dim_t parse_count(std::string_view text) {
  double count = 0;
  const bool whole_text = std::from_chars(text.begin(), text.end(), count).ptr == text.end();
  return whole_text && count >= 4 && count <= 1e13 && count == std::floor(count)
             ? static_cast<dim_t>(count)
             : 0;
}

}  // namespace

int main(int argc, char** argv) {
  const dim_t count = argc > 1 ? parse_count(argv[1]) : default_count;
  if (argc > 2 || count == 0) {
    fmt::print(stderr, "usage: billions [ELEMENTS], a whole number from 4 to 1e13 (default 5e9)\n");
    return 2;
  }
  return run_example([&] { return run(count); });
}
