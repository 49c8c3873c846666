// The closing tables of a run: ratios between its own figures.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "test/bench/comparisons/comparison.hpp"
#include "test/bench/measure.hpp"
#include "test/bench/peers.hpp"
#include "test/bench/products/products.hpp"
#include "test/bench/transforms/transforms.hpp"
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

std::string ratio(double x) {
  return std::isnan(x) ? "" : fmt::format("{:.{}f}", x, x < 10 ? 2 : 1);
}

// As Markdown code, and without its group.
std::string short_name(const std::string& name) {
  return '`' + name.substr(name.find('/') + 1) + '`';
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
      const double loop = of(name, "loop"), theirs = fastest(name, peer_names);
      if (std::isnan(theirs)) continue;
      const auto add_row = [&](const std::string& title, double ours) {
        rows.push_back({title, number(ours * 1e3), who_took(theirs, name, peer_names),
                        number(theirs * 1e3), ratio(theirs / ours), ratio(loop / ours)});
      };
      ratios.push_back(theirs / of(name, "ingot"));
      add_row(short_name(workload.name), of(name, "ingot"));
      if (workload.variant.build != nullptr)
        add_row(fmt::format("({})", workload.variant.name), of(name, "variant"));
    }
    rows.push_back({"Geometric mean", "", "", "", ratio(geometric_mean(ratios))});
    print_table("Workloads over the fastest peer",
                {"Workload", "Ingot, ms", "Fastest peer", "Its ms", "Ratio", "Over a C++ loop"},
                rows);
  }

  void whole_programs() const {
    constexpr std::array rivals{"numpy", "numba", "numba_prange"};
    std::vector<Row> rows;
    std::vector<double> ratios;
    for (const auto* group : {&slice_programs(), &loop_programs()}) {
      for (const Comparison& program : *group) {
        const std::string& name = program.name;
        const double ours = of(name, "ingot"), best = fastest(name, rivals);
        if (std::isnan(best)) continue;
        ratios.push_back(best / ours);
        rows.push_back({short_name(name), number(ours * 1e3), who_took(best, name, rivals),
                        number(best * 1e3), ratio(best / ours), ratio(of(name, "numpy") / ours)});
      }
    }
    rows.push_back({"Geometric mean", "", "", "", ratio(geometric_mean(ratios))});
    print_table("Whole programs over the fastest peer",
                {"Program", "Ingot, ms", "Fastest peer", "Its ms", "Ratio", "Over NumPy"}, rows);
  }

  void peers_alone() const {
    constexpr std::string_view suffix = "_alone";
    std::vector<Row> rows;
    for (const auto& [figure, alone] : figures_) {
      if (!figure.ends_with(suffix)) continue;
      const std::string name = figure.substr(0, figure.size() - suffix.size());
      const double in_turns = figures_.at(name);
      // Medians of a few readings on a shared machine can differ by that much.
      rows.push_back({name, number(in_turns * 1e3), number(alone * 1e3), ratio(in_turns / alone),
                      in_turns > alone * 1.25 ? "SLOWER IN TURNS" : ""});
    }
    print_table("Time of each peer in turns, over its time alone",
                {"Peer", "In turns, ms", "Alone, ms", "Ratio", ""}, rows);
  }

  void sizes(const std::string& title, const std::vector<const char*>& rivals) const {
    for (const char* type : {"f32", "f64"}) {
      Row header{"Workload"};
      std::vector<Row> rows;
      for (const Workload& workload : workloads()) rows.push_back({short_name(workload.name)});
      const auto add_column = [&](const char* size) {
        header.emplace_back(size);
        for (std::size_t k = 0; k < rows.size(); ++k) {
          const std::string name = fmt::format("{}/{}/{}", workloads()[k].name, type, size);
          rows[k].push_back(ratio(fastest(name, rivals) / of(name, "ingot")));
        }
      };
      for (const Size& size : smaller_sizes) add_column(size.name);
      add_column("full");
      print_table(fmt::format("{}, in {}", title, type), header, rows);
    }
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
        row.push_back(ratio(limit / of(name, "ingot")));
      }
    }
    print_table("Speed over the limit of memory",
                {"Workload", "f32 limit, GB/s", "Ratio", "f64 limit, GB/s", "Ratio"}, rows);
  }

  void stencils() const {
    std::vector<Row> rows;
    for (const std::string& stencil : members("stencil/")) {
      const std::string name = "stencil/" + stencil;
      const double ours = of(name, "ingot"), loop = fastest(name, std::array{"loop", "past_cache"});
      const std::size_t slash = stencil.find('/');
      rows.push_back({short_name(stencil.substr(0, slash)), stencil.substr(slash + 1),
                      number(ours * 1e3), number(loop * 1e3), ratio(loop / ours)});
    }
    std::ranges::sort(rows, {},
                      [](const Row& row) { return std::pair(row[0], std::stoi(row[1])); });
    print_table("Stencils over hand-written sweeps",
                {"Stencil", "Grid", "Ingot, ms", "Sweep, ms", "Ratio"}, rows);
  }

  void ranks() const {
    const auto time = [&](const char* figure) { return of("ranks/mpi_heat", figure); };
    const auto row = [](const char* title, double one, double two) {
      return Row{title, number(one * 1e3), number(two * 1e3), ratio(one / two)};
    };
    print_table("Two ranks over one", {"`mpi_heat`", "One rank, ms", "Two ranks, ms", "Ratio"},
                {row("The whole job", time("1"), time("2")),
                 row("Its steps", time("1") - time("idle_1"), time("2") - time("idle_2"))});
  }

  void programs() const {
    std::vector<Row> rows;
    const auto add_row = [&](const std::string& title, const std::string& name, const char* rival,
                             double theirs) {
      const double ours = of(name, "ingot");
      if (std::isnan(ours)) return;
      rows.push_back(
          {title, number(ours * 1e6), rival, number(theirs * 1e6), ratio(theirs / ours)});
    };
    for (const std::string name : {"program/n_body", "program/cavity", "compiled/cavity"}) {
      add_row(short_name(name) + (name.starts_with("compiled") ? ", compiled" : ""), name, "Loops",
              fastest(name, std::array{"loop", "serial"}));
    }
    for (const std::string type : {"f32", "f64"}) {
      const std::string name = "compiled/small/" + type;
      add_row(fmt::format("`small` in `{}`, compiled", type), name, "Eigen", of(name, "eigen"));
    }
    print_table("Small programs over C++", {"Program", "Ingot, us", "Against", "Its us", "Ratio"},
                rows);
  }

  void over_numpy(const std::string& title, const std::vector<Comparison>& programs,
                  const std::string& alternative) const {
    std::vector<Row> rows;
    for (const Comparison& program : programs) {
      const double ours = of(program.name, "ingot"),
                   numpy = fastest(program.name, std::array{"numpy", "numpy_avx2"});
      if (std::isnan(ours)) continue;
      rows.push_back({short_name(program.name), number(ours * 1e3), number(numpy * 1e3),
                      ratio(numpy / ours), program.alternative.name,
                      number(of(program.name, "alternative") * 1e3)});
    }
    print_table(title, {"Program", "Ingot, ms", "NumPy, ms", "Ratio", alternative, "Its ms"}, rows);
  }

  void product_speeds(const std::string& title, bool are_complex) const {
    std::vector<Row> rows;
    std::vector<double> ratios, over_blas, tiers;
    for (const Product& product : products()) {
      if (product.is_complex != are_complex) continue;
      for (const char* type : {"f32", "f64"}) {
        const std::string name = fmt::format("products/{}/{}", product.name, type);
        const double ours = of(name, "ingot"), theirs = of(name, "peer");
        if (std::isnan(ours)) continue;
        const double tier = ours / of(name, "asmjit");
        const dim_t parts = product.is_complex ? 2 : 1;
        const dim_t n = product.result[-parts], m = product.results() / parts / n;
        const auto operations = static_cast<double>(2 * parts * parts * m * product.terms * n);
        const bool disturbed = is_disturbed(name, "peer");
        if (!std::isnan(theirs) && !disturbed) {
          ratios.push_back(theirs / ours);
          if (product.result.size() == 1 + parts) over_blas.push_back(theirs / ours);
        }
        if (!std::isnan(tier)) tiers.push_back(tier);
        rows.push_back({fmt::format("{} {}", product.name, type),
                        fmt::format("{}, {}, {}", m, product.terms, n), number(ours * 1e3),
                        number(operations / ours / 1e9), number(theirs * 1e3),
                        disturbed ? "disturbed" : ratio(theirs / ours), ratio(tier)});
      }
    }
    if (rows.empty()) return;
    rows.push_back({fmt::format("geometric mean of {}", ratios.size()), "", "", "", "",
                    ratio(geometric_mean(ratios)), ratio(geometric_mean(tiers))});
    if (over_blas.size() < ratios.size()) {
      rows.push_back(
          {"without batches and conv2d", "", "", "", "", ratio(geometric_mean(over_blas))});
    }
    print_table(
        title,
        {"Product", "m, k, n", "Ingot, ms", "GFLOP/s", "Peer, ms", "Ratio", "asmjit over LLVM"},
        rows);
  }

  void product_errors() const {
    std::vector<Row> rows;
    for (const Product& product : products()) {
      if (product.is_complex) continue;
      Row& row = rows.emplace_back(Row{product.name});
      for (const char* type : {"f32", "f64"}) {
        const std::string name = fmt::format("products/{}/{}", product.name, type);
        const double ours = of(name, "ingot_error"), theirs = of(name, "peer_error");
        row.insert(row.end(), {ratio(ours), ratio(theirs)});
      }
    }
    print_table("Errors of products in units of rounding",
                {"Product", "Ingot, f32", "Peer", "Ingot, f64", "Peer"}, rows);
  }

  void decoder() const {
    const std::string prompt = "products/gpt2/prompt", decode = "products/gpt2/decode";
    std::vector<Row> rows;
    const auto add_row = [&](const std::string& name, const std::string& other,
                             const std::string& title) {
      const double ours = of(name, "ingot"), theirs = of(name, other), speed = theirs / ours;
      if (std::isnan(speed)) return;
      rows.push_back({name == prompt ? "A prompt of 64 tokens" : "Decoding a token",
                      number(ours * 1e3), title, number(theirs * 1e3),
                      is_disturbed(name, other) ? "disturbed" : ratio(speed)});
    };
    for (const std::string& name : {prompt, decode}) {
      for (const std::string way : {"eager", "packed"}) add_row(name, way, "PyTorch, " + way);
    }
    const std::string rate = number(of(decode, "bytes") / of(decode, "memory") / 1e9);
    add_row(decode, "memory", fmt::format("Reading the weights, at {} GB/s", rate));
    print_table("Speed of a decoder of GPT-2's size",
                {"Work", "Ingot, ms", "Against", "Its ms", "Ratio"}, rows);
  }

  void transform_speeds() const {
    std::vector<Row> rows;
    std::vector<double> over_scipy, over_best;
    for (const Transform& transform : transforms()) {
      for (const char* type : {"f32", "f64"}) {
        const std::string name = fmt::format("transforms/{}/{}", transform.name, type);
        const double ours = of(name, "ingot"), scipy = of(name, "scipy"),
                     best = fastest(name, std::array{"pyfftw", "ducc0"});
        if (std::isnan(ours)) continue;
        over_scipy.push_back(scipy / ours);
        over_best.push_back(best / ours);
        rows.push_back(
            {fmt::format("`{}` of {}", transform.function, fmt::join(transform.shape, " x ")), type,
             number(ours * 1e3), number(scipy * 1e3), number(of(name, "pyfftw") * 1e3),
             number(of(name, "ducc0") * 1e3), ratio(scipy / ours), ratio(best / ours)});
      }
    }
    rows.push_back({"Geometric mean", "", "", "", "", "", ratio(geometric_mean(over_scipy)),
                    ratio(geometric_mean(over_best))});
    print_table("Transforms over their peers",
                {"Transform", "Parts", "Ingot, ms", "SciPy", "FFTW", "ducc0", "Over SciPy",
                 "Over the faster of FFTW and ducc0"},
                rows);
  }

  void first_transforms() const {
    constexpr std::string_view prefix = "transforms/first/";
    std::multimap<double, std::string> delays;
    for (const auto& [name, seconds] : figures_) {
      if (name.starts_with(prefix)) delays.emplace(seconds * 1e3, name.substr(prefix.size()));
    }
    if (delays.empty()) return;
    const auto row = [](const char* title, const auto& delay) {
      return Row{title, delay->second, number(delay->first)};
    };
    print_table("Delay of the first transform of a length",
                {fmt::format("Of {} new transforms", delays.size()), "Which", "Extra ms"},
                {row("The median", std::next(delays.begin(), std::ssize(delays) / 2)),
                 row("The worst", delays.rbegin())});
  }

  void two_threads() const {
    const double one = of("cliffs/two_threads", "one"), two = of("cliffs/two_threads", "two");
    print_table(
        "Work of two threads over one", {"Program", "One, ms", "Each of two, ms", "Ratio"},
        {{"cliffs/two_threads", number(one * 1e3), number(two * 1e3), ratio(2 * one / two)}});
  }

  void series(const std::string& title, const std::string& prefix, double unit) const {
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
      row.push_back(ratio(costs.back() / costs.front()));
    }
    print_table(title, header, rows);
  }

  void complex_triad() const {
    std::vector<Row> rows;
    for (const std::string& type : members("complex_triad/")) {
      const std::string name = "complex_triad/" + type;
      const double ingot = of(name, "ingot"), memory = of(name, "memory");
      rows.push_back({type, number(1e3 * ingot), number(1e3 * memory), ratio(memory / ingot)});
    }
    print_table("A complex `a * b + c`",
                {"Type", "Ingot, ms", "Memory, ms", "Share of memory speed"}, rows);
  }

  void exact_sums() const {
    std::vector<Row> rows;
    for (const std::string& data : members("exact_sum/")) {
      const double exact = of("exact_sum/" + data, "exact"), sum = of("exact_sum/" + data, "sum");
      rows.push_back({data, number(exact * 1e3), number(sum * 1e3), ratio(exact / sum)});
    }
    print_table("Time of `exact_sum` over `sum`", {"Data", "Exact, ms", "Sum, ms", "Ratio"}, rows);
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
         {"The same with LLVM alone, ms", number(of("first_result", "llvm") * 1e3)},
         {"Speed of asmjit's code over LLVM's", ratio(geometric_mean(tiers))},
         {"Kernels that a second process compiles again", number(of("second_process", "llvm"))},
         {"The whole process of `hello`, ms", number(hello * 1e3)},
         {"An empty program, ms", number(of("startup", "empty") * 1e3)},
         {"One that loads libstdc++, ms", number(of("startup", "empty_with_library") * 1e3)},
         {"Resident MiB for a sum of 5e9 lazy elements", number(of("resident", "lazy_sum"))}});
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

  std::string who_took(double seconds, const std::string& benchmark, const auto& peers) const {
    static const std::map<std::string, std::string> titles{
        {"numpy", "NumPy"},  {"numexpr", "numexpr"},
        {"numba", "Numba"},  {"numba_prange", "Numba, `prange`"},
        {"jax", "JAX"},      {"torch", "PyTorch"},
        {"drjit", "Dr.Jit"}, {"halide", "Halide"}};
    return titles.at(*std::ranges::find(peers, seconds, [&](auto p) { return of(benchmark, p); }));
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
  report.whole_programs();
  report.stencils();
  report.ranks();
  report.sizes("Speed over the faster of Eigen and xtensor", {"eigen", "xtensor"});
  report.sizes("Speed over hand-written loops", {"loop"});
  report.memory();
  report.programs();
  report.over_numpy("Short programs over NumPy", cliffs(), "Another way in Ingot");
  report.over_numpy("Sorting and selecting over NumPy", order_programs(), "Beside it in Ingot");
  report.transform_speeds();
  report.first_transforms();
  report.two_threads();
  report.product_speeds("Speed of products over OpenBLAS, and of `conv2d` over PyTorch", false);
  report.product_speeds("Speed of complex products over OpenBLAS", true);
  report.product_errors();
  report.decoder();
  report.series("Picoseconds per element", "length/", 1e-12);
  report.series("Microseconds of planning per part of a graph", "planning/", 1e-6);
  report.exact_sums();
  report.complex_triad();
  report.latency();
  report.peers_alone();
}

}  // namespace ingot::bench
