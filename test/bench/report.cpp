// The closing tables of a run: ratios between its own figures, beside their targets.
#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "test/bench/measure.hpp"
#include "test/bench/workloads.hpp"

namespace ingot::bench {
namespace {

using Figure = std::optional<double>;

Figure find(const Figures& figures, const std::string& name) {
  const auto found = figures.find(name);
  return found == figures.end() ? Figure() : found->second;
}

// Its title is printed with its first row, so that a filtered run shows no empty tables.
class Table {
 public:
  explicit Table(std::string title) : title_(std::move(title)) {}

  enum class Bound : std::uint8_t { none, at_least, at_most };

  void row(const std::string& name, const std::string& detail, double value, Bound bound,
           double target) {
    if (!title_.empty()) fmt::print("\n{}\n", std::exchange(title_, ""));
    fmt::print("  {:<20}{:<40}{:>7.2f}", name, detail, value);
    if (bound != Bound::none) {
      const bool floor = bound == Bound::at_least;
      fmt::print("   {} {:<5}{}", floor ? ">=" : "<=", target,
                 (floor ? value >= target : value <= target) ? "met" : "MISSED");
    }
    fmt::print("\n");
  }

  // A row for the first time over the second, if both were measured.
  void ratio(const std::string& name, Figure over, Figure under, Bound bound, double target,
             const std::string& note = "") {
    if (!over || !under) return;
    ratios_.push_back(*over / *under);
    row(name, fmt::format("{:>9.4g} /{:>9.4g} ms  {}", *over * 1e3, *under * 1e3, note),
        ratios_.back(), bound, target);
  }

  void geometric_mean(double target) {
    if (ratios_.empty()) return;
    const double product = std::reduce(ratios_.begin(), ratios_.end(), 1.0, std::multiplies{});
    row("geometric mean", fmt::format("{:>9} workloads", ratios_.size()),
        std::pow(product, 1 / static_cast<double>(ratios_.size())), Bound::at_least, target);
  }

 private:
  std::string title_;
  std::vector<double> ratios_;
};

using enum Table::Bound;

void print_against_loops(const Figures& figures, const std::string& executor) {
  Table table(fmt::format("Speed of {} over a hand-written threaded loop, or SLEEF's", executor));
  for (const Workload& workload : workloads()) {
    table.ratio(workload.name, find(figures, workload.name + "/loop"),
                find(figures, workload.name + '/' + executor), at_least, workload.loop_target);
  }
}

void print_against_peers(const Figures& figures, const Figures& peers,
                         const std::string& executor) {
  Table table(fmt::format("Speed of {} over the fastest peer", executor));
  for (const Workload& workload : workloads()) {
    const std::string prefix = workload.name + '/';
    Figure best;
    std::string fastest;
    for (const auto& [name, seconds] : peers) {
      if (!name.starts_with(prefix) || (best && *best <= seconds)) continue;
      best = seconds;
      fastest = name.substr(prefix.size());
    }
    table.ratio(workload.name, best, find(figures, prefix + executor), at_least,
                workload.peer_target, fastest);
  }
  table.geometric_mean(2);
}

void print_tiers(const Figures& figures) {
  Table table("Speed of asmjit over llvm");
  for (const Workload& workload : workloads()) {
    if (workload.peer_target == 0) continue;
    table.ratio(workload.name, find(figures, workload.name + "/llvm"),
                find(figures, workload.name + "/asmjit"), none, 0);
  }
  table.geometric_mean(0.7);
}

void print_processes(const Figures& figures) {
  Table table("Latency and memory");
  table.ratio("first result", find(figures, "first_result/llvm"),
              find(figures, "first_result/auto"), at_least, 10, "llvm / auto");
  const Figure hello = find(figures, "startup/hello");
  table.ratio("hello / empty", hello, find(figures, "startup/empty"), at_most, 5, "libc alone");
  table.ratio("hello / empty", hello, find(figures, "startup/empty_with_library"), at_most, 5,
              "with libstdc++");
  if (const Figure count = find(figures, "second_process/llvm")) {
    table.row("second process", "kernels that llvm compiled again", *count, at_most, 0);
  }
  if (const Figure mebibytes = find(figures, "resident/lazy_sum")) {
    table.row("sum of 5e9 lazy", "peak resident MiB", *mebibytes, at_most, 200);
  }
}

}  // namespace

void print_report(const Figures& figures, const Figures& peers,
                  const std::vector<std::string>& executors) {
  print_against_loops(figures, executors.front());
  print_against_peers(figures, peers, executors.front());
  print_tiers(figures);
  print_processes(figures);
}

}  // namespace ingot::bench
