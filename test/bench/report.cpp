// The closing tables of a run: ratios between its own figures, beside their targets.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "test/bench/comparisons/comparison.hpp"
#include "test/bench/measure.hpp"
#include "test/bench/peers.hpp"
#include "test/bench/products/products.hpp"
#include "test/bench/workloads.hpp"

namespace ingot::bench {
namespace {

using Row = std::vector<std::string>;

// A Markdown table under its title. Rows without a figure, and then empty tables, are left out.
void print_table(const std::string& title, const Row& header, std::vector<Row> rows) {
  std::erase_if(rows, [](const Row& row) {
    return std::all_of(row.begin() + 1, row.end(), [](const auto& cell) { return cell.empty(); });
  });
  if (rows.empty()) return;
  rows.insert(rows.begin(), {header, Row(header.size(), "---")});
  std::vector<std::size_t> widths(header.size());
  for (const Row& row : rows) {
    for (std::size_t k = 0; k < row.size(); ++k) widths[k] = std::max(widths[k], row[k].size());
  }
  fmt::print("\n{}\n\n", title);
  for (Row& row : rows) {
    row.resize(header.size());
    for (std::size_t k = 0; k < row.size(); ++k) row[k].resize(widths[k], ' ');
    fmt::print("| {} |\n", fmt::join(row, " | "));
  }
}

// A figure that was not measured is NaN, and so is all that comes of it.
std::string number(double x) {
  if (std::isnan(x)) return "";
  return fmt::format(fmt::runtime(x >= 100 ? "{:.0f}" : "{:.3g}"), x);
}

std::string ratio(double x, bool missed = false) {
  if (std::isnan(x)) return "";
  return fmt::format("{:.{}f}{}", x, x < 10 ? 2 : 1, missed ? " missed" : "");
}
std::string at_least(double x, double target) { return ratio(x, x < target); }
std::string at_most(double x, double target) { return ratio(x, x > target); }

// For a figure that should not exceed `bound`.
std::string verdict(double x, double bound) {
  if (std::isnan(x) || std::isnan(bound)) return "";
  return x <= bound ? "met" : "MISSED";
}

double geometric_mean(const std::vector<double>& ratios) {
  if (ratios.empty()) return NAN;
  return std::pow(std::reduce(ratios.begin(), ratios.end(), 1.0, std::multiplies{}),
                  1 / static_cast<double>(ratios.size()));
}

class Report {
 public:
  explicit Report(const Figures& figures) : figures_(figures) {}

  void peers() const {
    std::vector<Row> rows;
    std::vector<double> ratios;
    for (const Workload& workload : workloads()) {
      const std::string name = workload.name + "/f32/full";
      const double ours = of(name, "ingot"), theirs = fastest(name, peer_names);
      if (std::isnan(theirs)) continue;
      const char* peer =
          *std::ranges::find(peer_names, theirs, [&](auto p) { return of(name, p); });
      ratios.push_back(theirs / ours);
      rows.push_back({workload.name, number(ours * 1e3), peer, number(theirs * 1e3),
                      at_least(theirs / ours, workload.peer_target), number(workload.peer_target)});
    }
    if (ratios.empty()) return;
    rows.push_back({"geometric mean", "", "", "", at_least(geometric_mean(ratios), 2), "2"});
    print_table("Speed over the fastest peer",
                {"Workload", "Ingot, ms", "Fastest peer", "Its ms", "Ratio", "Aim"}, rows);
  }

  // Each type and size. The target applies from 2^18 elements up.
  void sizes(const std::string& title, const std::vector<const char*>& rivals,
             double target) const {
    Row header{"Workload"};
    std::vector<Row> rows;
    for (const Workload& workload : workloads()) rows.push_back({workload.name});
    const auto add_column = [&](const char* type, const char* size, bool large) {
      header.push_back(fmt::format("{} {}", type, size));
      for (Row& row : rows) {
        const std::string name = fmt::format("{}/{}/{}", row[0], type, size);
        row.push_back(at_least(fastest(name, rivals) / of(name, "ingot"),
                               large && row[0] != "small" ? target : 0));
      }
    };
    for (const char* type : {"f32", "f64"}) {
      for (const auto [size, side] : smaller_sizes) add_column(type, size, side * side >= 1 << 18);
      add_column(type, "full", true);
    }
    print_table(title, header, rows);
  }

  void memory() const {
    std::vector<Row> rows;
    for (const Workload& workload : workloads()) {
      if (workload.passes == 0) continue;
      const auto arrays = workload.inputs + (workload.result == Workload::Result::each ? 1 : 0);
      const double elements = std::accumulate(workload.shape.begin(), workload.shape.end(),
                                              static_cast<double>(arrays), std::multiplies{});
      Row& row = rows.emplace_back(Row{workload.name});
      for (const int bytes : {4, 8}) {
        const std::string name = fmt::format("{}/f{}/full", workload.name, 8 * bytes);
        const double limit = fastest(name, std::array{"memory", "loop"});
        row.push_back(number(elements * bytes * workload.passes / limit / 1e9));
        row.push_back(at_least(limit / of(name, "ingot"), 0.9));
      }
    }
    print_table("Speed over the limit of memory, to be 0.9",
                {"Workload", "f32 limit, GB/s", "Ratio", "f64 limit, GB/s", "Ratio"}, rows);
  }

  void programs() const {
    std::vector<Row> rows;
    for (const std::string& program : members("program/")) {
      const std::string name = "program/" + program;
      const double ours = of(name, "ingot"), loop = of(name, "loop"), serial = of(name, "serial");
      rows.push_back({program, number(ours * 1e3), number(loop * 1e3),
                      at_least(loop / ours, program == "n_body" ? 0 : 0.8), number(serial * 1e3),
                      ratio(serial / ours)});
    }
    print_table("Speed over hand-written programs, to be 0.8 on grids",
                {"Program", "Ingot, ms", "Threaded, ms", "Ratio", "One thread, ms", "Ratio"}, rows);
  }

  void beside_numpy(const std::string& title, const std::vector<Comparison>& comparisons) const {
    Row header{"Program", "Ingot, ms", "NumPy, ms", "Ratio", "No slower"};
    std::vector<Row> rows;
    bool with_numba = false;
    for (const Comparison& comparison : comparisons) {
      const std::string& name = comparison.name;
      const double ours = of(name, "ingot"), numpy = of(name, "numpy"), numba = of(name, "numba");
      rows.push_back({name, number(ours * 1e3), number(numpy * 1e3), ratio(numpy / ours),
                      verdict(ours, numpy)});
      if (std::isnan(numba)) continue;
      with_numba = true;
      rows.back().insert(rows.back().end(), {number(numba * 1e3), ratio(numba / ours)});
    }
    if (with_numba) header.insert(header.end(), {"Numba, ms", "Ratio"});
    print_table(title, header, rows);
  }

  void loops() const {
    std::vector<Row> rows;
    std::vector<double> ratios, over_best;
    for (const Comparison& program : loop_programs()) {
      const std::string& name = program.name;
      const double ours = of(name, "ingot"), plain = of(name, "numba");
      const double parallel = of(name, "numba_prange"), best = std::fmin(plain, parallel);
      rows.push_back({name, number(ours * 1e3), number(plain * 1e3), at_least(plain / ours, 0.8),
                      number(parallel * 1e3), ratio(best / ours)});
      if (std::isnan(plain)) continue;
      ratios.push_back(plain / ours);
      over_best.push_back(best / ours);
    }
    rows.push_back({fmt::format("geometric mean of {}", ratios.size()), "", "",
                    at_least(geometric_mean(ratios), 1.5), "", ratio(geometric_mean(over_best))});
    print_table(
        "Speed over Numba's loops, to be 0.8 each and 1.5 in the mean",
        {"Program", "Ingot, ms", "Plain, ms", "Ratio", "With `prange`, ms", "Over the faster"},
        rows);
  }

  void compiled() const {
    std::vector<Row> rows;
    const auto add_row = [&](const std::string& name, const std::string& other,
                             const std::string& title, double aim) {
      const double ours = of(name, "ingot"), theirs = of(name, other);
      if (std::isnan(ours)) return;
      rows.push_back({name, number(ours * 1e6), title, number(theirs * 1e6),
                      at_most(ours / theirs, aim), number(aim)});
    };
    add_row("compiled/cavity", "loop", "Hand-written, threaded", 1);
    add_row("compiled/cavity", "serial", "Hand-written, one thread", 1);
    for (const char* name : {"compiled/small/f32", "compiled/small/f64"}) {
      add_row(name, "eigen", "Eigen", 3);
      add_row(name, "uncompiled", "Ingot without `compile`", NAN);
    }
    print_table("Time of compiled functions",
                {"Program", "Ingot, us", "Against", "Its us", "Ratio", "At most"}, rows);
  }

  void alternatives() const {
    std::vector<Row> rows;
    for (const Comparison& cliff : cliffs()) {
      const double ours = of(cliff.name, "ingot"), other = of(cliff.name, "alternative");
      if (std::isnan(other)) continue;
      const double aim = cliff.alternative.aim;
      rows.push_back({cliff.name, number(ours * 1e3), cliff.alternative.name, number(other * 1e3),
                      ratio(ours / other), number(aim), verdict(ours / other, aim)});
    }
    print_table("Time over another way to write it in Ingot",
                {"Program", "Ingot, ms", "Other way", "Its ms", "Ratio", "At most", "Aim"}, rows);
  }

  void product_speeds() const {
    std::vector<Row> rows;
    std::vector<double> ratios, over_blas, tiers;
    for (const Product& product : products()) {
      for (const char* type : {"f32", "f64"}) {
        const std::string name = fmt::format("products/{}/{}", product.name, type);
        const double ours = of(name, "ingot"), theirs = of(name, "peer");
        if (std::isnan(ours)) continue;
        const double tier = ours / of(name, "asmjit");
        const dim_t n = product.result[-1], m = product.results() / n;
        const auto operations = static_cast<double>(2 * m * product.terms * n);
        const bool disturbed = is_disturbed(name, "peer");
        if (!std::isnan(theirs) && !disturbed) {
          ratios.push_back(theirs / ours);
          if (product.result.size() == 2) over_blas.push_back(theirs / ours);
        }
        if (!std::isnan(tier)) tiers.push_back(tier);
        rows.push_back({fmt::format("{} {}", product.name, type),
                        fmt::format("{}, {}, {}", m, product.terms, n), number(ours * 1e3),
                        number(operations / ours / 1e9), number(theirs * 1e3),
                        disturbed ? "disturbed" : at_least(theirs / ours, product.aim),
                        number(product.aim), at_least(tier, 0.6)});
      }
    }
    if (rows.empty()) return;
    rows.push_back({fmt::format("geometric mean of {}", ratios.size()), "", "", "", "",
                    at_least(geometric_mean(ratios), 1.1), "1.1",
                    at_least(geometric_mean(tiers), 0.6)});
    if (over_blas.size() < ratios.size()) {
      rows.push_back({"without batches and conv2d", "", "", "", "",
                      at_least(geometric_mean(over_blas), 1.1), "1.1"});
    }
    print_table("Speed of products over OpenBLAS, and of `conv2d` over PyTorch",
                {"Product", "m, k, n", "Ingot, ms", "GFLOP/s", "Peer, ms", "Ratio", "Aim",
                 "asmjit over LLVM, to be 0.6"},
                rows);
  }

  void product_errors() const {
    std::vector<Row> rows;
    for (const Product& product : products()) {
      Row& row = rows.emplace_back(Row{product.name});
      for (const char* type : {"f32", "f64"}) {
        const std::string name = fmt::format("products/{}/{}", product.name, type);
        const double ours = of(name, "ingot_error"), theirs = of(name, "peer_error");
        row.insert(row.end(), {at_most(ours, theirs), ratio(theirs)});
      }
    }
    print_table("Errors of products in units of rounding, to be no larger than the peer's",
                {"Product", "Ingot, f32", "Peer", "Ingot, f64", "Peer"}, rows);
  }

  // Decoding has met its aim if it beats both ways of PyTorch, or comes near the plain read.
  void decoder() const {
    const std::string prompt = "products/gpt2/prompt", decode = "products/gpt2/decode";
    constexpr std::array ways{"eager", "packed"};
    std::vector<Row> rows;
    const auto add_row = [&](const std::string& name, const std::string& other,
                             const std::string& title, double aim, bool is_needed) {
      const double ours = of(name, "ingot"), theirs = of(name, other), speed = theirs / ours;
      if (std::isnan(speed)) return;
      rows.push_back(
          {name == prompt ? "A prompt of 64 tokens" : "Decoding a token", number(ours * 1e3), title,
           number(theirs * 1e3),
           is_disturbed(name, other) ? "disturbed" : at_least(speed, is_needed ? aim : 0),
           number(aim)});
    };
    const double token = of(decode, "ingot"), read = of(decode, "memory");
    const bool is_at_limit = read / token >= 0.9, is_ahead = fastest(decode, ways) / token >= 1.5;
    for (const std::string way : ways) add_row(prompt, way, "PyTorch, " + way, 1, true);
    for (const std::string way : ways) add_row(decode, way, "PyTorch, " + way, 1.5, !is_at_limit);
    const std::string rate = number(of(decode, "bytes") / read / 1e9);
    add_row(decode, "memory", fmt::format("Reading the weights, at {} GB/s", rate), 0.9, !is_ahead);
    print_table("Speed of a decoder of GPT-2's size",
                {"Work", "Ingot, ms", "Against", "Its ms", "Ratio", "Aim"}, rows);
  }

  void two_threads() const {
    const double one = of("cliffs/two_threads", "one"), two = of("cliffs/two_threads", "two");
    const double work = 2 * one / two;
    print_table("Work of two threads over one, to be 1.7",
                {"Program", "One, ms", "Each of two, ms", "Ratio", "Aim"},
                {{"cliffs/two_threads", number(one * 1e3), number(two * 1e3), ratio(work),
                  verdict(1.7, work)}});
  }

  void series(const std::string& title, const std::string& prefix, double unit,
              double bound) const {
    Row header{"Case"};
    std::vector<Row> rows;
    for (const std::string& name : members(prefix)) {
      header.resize(1);
      Row& row = rows.emplace_back(Row{name});
      std::vector<double> costs;
      for (int power = 0; power < 64; ++power) {
        const double cost = of(prefix + name, std::to_string(power));
        if (std::isnan(cost)) continue;
        header.push_back(fmt::format("2^{}", power));
        row.push_back(number(cost / unit));
        costs.push_back(cost);
      }
      header.emplace_back("Last over first");
      row.push_back(at_most(costs.back() / costs.front(), bound));
    }
    print_table(fmt::format("{}, to grow at most {} times", title, bound), header, rows);
  }

  void exact_sums() const {
    std::vector<Row> rows;
    for (const std::string& data : members("exact_sum/")) {
      const double exact = of("exact_sum/" + data, "exact"), sum = of("exact_sum/" + data, "sum");
      rows.push_back({data, number(exact * 1e3), number(sum * 1e3), at_most(exact / sum, 4)});
    }
    print_table("Time of `exact_sum` over `sum`, to be at most 4",
                {"Data", "Exact, ms", "Sum, ms", "Ratio"}, rows);
  }

  void latency() const {
    std::vector<double> tiers;
    for (const Workload& workload : workloads()) {
      const std::string name = workload.name + "/f32/full";
      const double speed = of(name, "llvm") / of(name, "asmjit");
      if (!std::isnan(speed)) tiers.push_back(speed);
    }
    const double first = of("first_result", "auto"), hello = of("startup", "hello");
    print_table(
        "Latency and memory", {"Measure", "Figure"},
        {{"First result of an unseen expression, ms", number(first * 1e3)},
         {"LLVM alone over that, to be 10", at_least(of("first_result", "llvm") / first, 10)},
         {"Speed of asmjit's code over LLVM's, to be 0.7", at_least(geometric_mean(tiers), 0.7)},
         {"Routines that a second process compiles, to be 0",
          at_most(of("second_process", "llvm"), 0)},
         {"The whole process of `hello`, ms", number(hello * 1e3)},
         {"That over an empty program, to be at most 5",
          at_most(hello / of("startup", "empty"), 5)},
         {"That over one that loads libstdc++", ratio(hello / of("startup", "empty_with_library"))},
         {"Resident MiB for a lazy sum of 5e9, to be at most 200",
          at_most(of("resident", "lazy_sum"), 200)}});
  }

 private:
  double of(const std::string& benchmark, const std::string& figure) const {
    const auto found = figures_.find(benchmark + '/' + figure);
    return found == figures_.end() ? NAN : found->second;
  }

  // A peer's threads spin for each other, so one that waits for a core can cost it a hundredfold.
  bool is_disturbed(const std::string& benchmark, const std::string& peer) const {
    return of(benchmark, peer + "_waited") > 0.1;
  }

  double fastest(const std::string& benchmark, const auto& contenders) const {
    double best = NAN;
    for (const char* name : contenders) best = std::fmin(best, of(benchmark, name));
    return best;
  }

  // The NAME of each figure `prefix`NAME/FIGURE.
  std::set<std::string> members(const std::string& prefix) const {
    std::set<std::string> names;
    for (const auto& [name, value] : figures_) {
      if (!name.starts_with(prefix)) continue;
      names.insert(name.substr(prefix.size(), name.rfind('/') - prefix.size()));
    }
    return names;
  }

  const Figures& figures_;
};

}  // namespace

void print_report(const Figures& figures) {
  const Report report(figures);
  report.peers();
  report.sizes("Speed over the faster of Eigen and xtensor, to be 1 from 256K up",
               {"eigen", "xtensor"}, 1);
  report.sizes("Speed over hand-written loops", {"loop"}, 0);
  report.memory();
  report.programs();
  report.beside_numpy("Speed over NumPy in loops of slices", slice_programs());
  report.beside_numpy("Speed over NumPy in short programs", cliffs());
  report.alternatives();
  report.two_threads();
  report.loops();
  report.compiled();
  report.product_speeds();
  report.product_errors();
  report.decoder();
  report.series("Picoseconds per element", "length/", 1e-12, 1.25);
  report.series("Microseconds of planning per part of a graph", "planning/", 1e-6, 2);
  report.exact_sums();
  report.latency();
}

}  // namespace ingot::bench
