// Holds random loops to the guarantee: three times the eager run's work and memory, and its bits.
//
// Usage: ingot_costs FIRST_SEED COUNT
#include <fmt/core.h>

#include <cstdio>

#include "ingot/ingot.hpp"
#include "test/fuzz/costs/loop.hpp"
#include "test/support/process.hpp"

namespace ingot::test::costs {
namespace {

constexpr double most_ratio = 3;
// Far less than the guarantee allows, so that a leak shows on grids that are quick to compute.
constexpr double spare_bytes = 4 << 20;
// A limit leaves room for the smallest tiles.
constexpr dim_t tile_bytes = 256 << 10;
constexpr dim_t most_failures = 10;

struct Ratios {
  double work = 0;
  double memory = 0;
};

// What is wrong with the loop at this length, or nothing.
std::string fault_of(const Loop& loop, dim_t steps, Ratios& worst) {
  const Outcome eager = run(loop, steps, true);
  Outcome lazy;
  try {
    const ScopedMemoryLimit limit(loop.limit > 0 ? loop.limit * eager.peak_bytes + tile_bytes
                                                 : memory_limit());
    lazy = run(loop, steps, false);
  } catch (const ResourceError& error) {
    return fmt::format("{} steps: {}", steps, error.what());
  }
  const Ratios ratios{lazy.work / eager.work, (static_cast<double>(lazy.peak_bytes) - spare_bytes) /
                                                  static_cast<double>(eager.peak_bytes)};
  worst = {std::max(worst.work, ratios.work), std::max(worst.memory, ratios.memory)};
  if (lazy.hash != eager.hash) return fmt::format("{} steps: the results differ", steps);
  if (ratios.work <= most_ratio && ratios.memory <= most_ratio) return {};
  return fmt::format("{} steps: {:.1f} times the work, and {} bytes for {}", steps, ratios.work,
                     lazy.peak_bytes, eager.peak_bytes);
}

std::string fault_of(const Loop& loop, Ratios& worst) {
  const std::string fault = fault_of(loop, 12, worst);
  return fault.empty() ? fault_of(loop, 120, worst) : fault;
}

void report_shrunk(Loop loop, std::string fault) {
  Ratios ignored;
  for (std::size_t line = loop.body.size(); line-- > 0;) {
    Loop shorter = loop;
    shorter.body.erase(shorter.body.begin() + static_cast<std::ptrdiff_t>(line));
    if (std::string found = fault_of(shorter, ignored); !found.empty()) {
      loop = std::move(shorter);
      fault = std::move(found);
    }
  }
  fmt::print("{}\n{}", fault, text_of(loop));
}

bool fuzz(std::uint64_t first, std::uint64_t count) {
  Ratios worst;
  dim_t failures = 0;
  std::uint64_t seed = first;
  for (; seed < first + count && failures < most_failures; ++seed) {
    if (seed % 1000 == 0) fmt::print("at seed {}\n", seed);
    const Loop loop = random_loop(seed);
    const std::string fault = fault_of(loop, worst);
    if (fault.empty()) continue;
    ++failures;
    fmt::print("seed {} fails at ", seed);
    report_shrunk(loop, fault);
  }
  fmt::print("{} loops, {} failed; at worst {:.2f} times the work and {:.2f} times the memory\n",
             seed - first, failures, worst.work, worst.memory);
  return failures == 0;
}

}  // namespace
}  // namespace ingot::test::costs

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: ./dev fuzz-costs FIRST_SEED COUNT");
  (void)std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  return ingot::test::costs::fuzz(std::stoull(arguments[1]), std::stoull(arguments[2])) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
