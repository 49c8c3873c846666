// Runs random programs on every executor against the naive evaluator, and shrinks those that fail.
#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <map>

#include "ingot/ingot.hpp"
#include "test/support/components.hpp"
#include "test/support/opencl.hpp"
#include "test/support/process.hpp"
#include "test/support/programs/program.hpp"

namespace ingot::test::programs {
namespace {

constexpr const char* usage = R"(usage: ./dev fuzz [OPTIONS]

  --seed N      the first program's seed (default 1); the others' follow it
  --count N     how many programs to run (default 1000)
  --length N    their mean number of operations (default 12)
  --size N      about the most elements of an array (default: from 100 to 300,000, by the seed)
  --llvm P      the percentage of programs that also run on LLVM (default 100)
  --opencl P    and on OpenCL (default 0.3)
  --isolate 1   run each program in a child process, so that one that crashes is shrunk too
)";

/// Every operation must have run once this many have.
constexpr dim_t enough_to_cover = 30'000;
constexpr dim_t most_failures = 20;

struct Options {
  double seed = 1;
  double count = 1000;
  double length = 12;
  double size = 0;
  double llvm = 100;
  double opencl = 0.3;
  double isolate = 0;
};

std::optional<Options> options_from(std::span<char*> arguments) {
  Options options;
  const std::map<std::string_view, double*> fields{
      {"--seed", &options.seed},      {"--count", &options.count}, {"--length", &options.length},
      {"--size", &options.size},      {"--llvm", &options.llvm},   {"--opencl", &options.opencl},
      {"--isolate", &options.isolate}};
  for (; arguments.size() >= 2 && fields.contains(arguments[0]); arguments = arguments.subspan(2)) {
    const std::string_view text = arguments[1];
    double& value = *fields.at(arguments[0]);
    const auto [past, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || past != text.end() || !(value >= 0 && value <= 1e15)) return {};
  }
  return arguments.empty() && options.length >= 1 ? std::optional(options) : std::nullopt;
}

struct Target {
  std::string_view name;
  Executor executor;
  double percentage;
  Device device = Device::cpu();
  dim_t programs = 0;

  /// Spreads the share evenly, and in the same way wherever a run starts.
  bool takes(dim_t seed) const {
    const auto due = [&](dim_t n) { return std::floor(static_cast<double>(n) * percentage / 100); };
    return due(seed + 1) > due(seed);
  }
};

std::vector<Target> targets_for(const Options& options) {
  // `auto` comes first, or it would find optimised code in place of its baseline code.
  std::vector<Target> targets{{"auto", Executor::automatic, 100},
                              {"interpreter", Executor::interpreter, 100}};
  if (built_with(Component::asmjit)) targets.push_back({"asmjit", Executor::asmjit, 100});
  if (built_with(Component::llvm)) targets.push_back({"llvm", Executor::llvm, options.llvm});
  if (built_with(Component::opencl)) {
    targets.push_back({"opencl", Executor::automatic, options.opencl, Device::opencl()});
  }
  return targets;
}

/// Most programs are small. A few are large enough for blocks, and fewer for threads and tiles.
Style style_for(const Options& options, dim_t seed) {
  Dice dice(~static_cast<std::uint64_t>(seed));
  const dim_t size = dice.one_in(80) ? 300'000 : dice.one_in(4) ? 6000 : 100;
  return {.size = options.size >= 1 ? static_cast<dim_t>(options.size) : size,
          .length = dice.between(1, static_cast<dim_t>(2 * options.length - 1))};
}

/// Small limits split buffers and launches, and a CPU device may be given a GPU's kernels.
DeviceLimits limits_for(const Style& style, dim_t seed) {
  Dice dice(static_cast<std::uint64_t>(seed) << 32);
  DeviceLimits limits;
  // As on real devices, an array takes a few buffers at most, or it would not fit the arguments.
  if (dice.one_in(3)) limits.buffer_bytes = style.size > 10'000 ? 1 << 20 : 1 << 16;
  if (dice.one_in(3)) limits.argument_bytes = 256;
  if (dice.one_in(3)) limits.launch_elements = 1024;
  limits.cpu_tuning = dice.one_in(2);
  return limits;
}

volatile dim_t current_seed = 0;

void report_crash(int signal_number) {
  std::array<char, 80> line{};
  char* const past = fmt::format_to(line.data(), "seed {} crashed; shrink it with --isolate 1\n",
                                    dim_t{current_seed});
  [[maybe_unused]] const auto written =
      write(STDOUT_FILENO, line.data(), static_cast<std::size_t>(past - line.data()));
  (void)std::signal(signal_number, SIG_DFL);
  (void)std::raise(signal_number);
}

class Fuzzer {
 public:
  explicit Fuzzer(const Options& options) : options_(options), targets_(targets_for(options)) {
    for (const std::string_view name : operation_names()) uses_[name] = 0;
  }

  bool run() {
    const auto first = static_cast<dim_t>(options_.seed);
    const dim_t past = first + static_cast<dim_t>(options_.count);
    for (dim_t seed = first; seed < past && failures_ < most_failures; ++seed) {
      current_seed = seed;
      try_seed(seed);
      if (seed + 1 == past || seed % 500 == 0 || failures_ == most_failures) report(first, seed);
    }
    return covers_every_operation() && failures_ == 0;
  }

 private:
  std::optional<std::string> failure_on(const Target& target, const Program& program, dim_t seed,
                                        const Route& route = {}) const {
    const auto attempt = [&] {
      const DeviceScope scope(target.device);
      std::optional<ScopedDeviceLimits> limits;
      if (!target.device.is_cpu()) limits.emplace(limits_for(style_for(options_, seed), seed));
      set_executor(target.executor);
      std::optional<std::string> failure = failure_of(program, route);
      // The naive evaluator's inexact functions run there.
      set_executor(Executor::interpreter);
      return failure;
    };
    if (options_.isolate == 0) return attempt();
    if (true_in_child([&] { return !attempt(); })) return std::nullopt;
    return "it fails, crashes or hangs in a child process";
  }

  void try_seed(dim_t seed) {
    const Program program =
        random_program(style_for(options_, seed), static_cast<std::uint64_t>(seed));
    Route route{.watch = [&](std::string_view name, Array result) {
      ++uses_.at(name);
      return result;
    }};
    for (Target& target : targets_) {
      if (!target.takes(seed)) continue;
      ++target.programs;
      if (const auto failure = failure_on(target, program, seed, std::exchange(route, {}))) {
        ++failures_;
        fmt::print("\nseed {} fails on {}\n", seed, target.name);
        const Program small = shrunk(program, [&](const Program& candidate) {
          return failure_on(target, candidate, seed).has_value();
        });
        fmt::print("{}{}\n\n", code_of(small), failure_on(target, small, seed).value_or(*failure));
        return;
      }
    }
  }

  void report(dim_t first, dim_t last) const {
    fmt::print("seeds {} to {}:", first, last);
    for (const Target& target : targets_) fmt::print(" {} on {},", target.programs, target.name);
    fmt::print(" {} failed, {} launches, {} LLVM routines, {} s of CPU\n", failures_,
               stats().launches, stats().llvm_compilations, std::clock() / CLOCKS_PER_SEC);
  }

  bool covers_every_operation() const {
    dim_t total = 0;
    std::string unused;
    auto rarest = uses_.begin();
    for (auto use = uses_.begin(); use != uses_.end(); ++use) {
      total += use->second;
      if (use->second == 0) unused += fmt::format(" {}", use->first);
      if (use->second < rarest->second) rarest = use;
    }
    if (unused.empty()) {
      fmt::print("{} uses of all {} operations; the rarest, {}, had {}\n", total, uses_.size(),
                 rarest->first, rarest->second);
    } else {
      fmt::print("{} uses of operations, but none of{}\n", total, unused);
    }
    return unused.empty() || total < enough_to_cover;
  }

  Options options_;
  std::vector<Target> targets_;
  std::map<std::string_view, dim_t> uses_;
  dim_t failures_ = 0;
};

}  // namespace
}  // namespace ingot::test::programs

int main(int count, char** arguments) {
  using namespace ingot::test::programs;
  const std::span given(arguments + 1, arguments + count);
  const std::optional<Options> options = options_from(given);
  if (!options) {
    const bool asked = given.size() == 1 && std::string_view(given[0]) == "--help";
    fmt::print(asked ? stdout : stderr, "{}", usage);
    return asked ? 0 : 2;
  }
  (void)std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    (void)std::signal(number, report_crash);
  }
  ingot::set_default_device(ingot::Device::cpu());
  ingot::set_executor(ingot::Executor::interpreter);
  return Fuzzer(*options).run() ? 0 : 1;
}
