// The benchmark program's command line.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "test/bench/measure.hpp"
#include "test/bench/transforms/transforms.hpp"

namespace ingot::bench {
namespace {

void print_usage() {
  fmt::print(R"(usage: ./dev bench [OPTIONS]

  --alone            also time each peer in a second process with its default allocator
  --filter=REGEX     only the benchmarks whose name matches, as in '^(sum|heat)/f32/' or '^stencil'
  --executors=LIST   default auto,llvm,asmjit; the first is held against the loops and peers
  --files            first: only large files, as `--files [FOLDER [GIGABYTES...]]`; default 3 10 30
  --chunks           first: only Zarr and HDF5, as `--chunks [GIGABYTES...]`; default 1 10
  --opencl           first: only triad and sum on an OpenCL device, against hand-written kernels
  --sweep            first: only single operations against NumPy; `--sweep --help` says more
  --openblas=PROGRAM the Python whose NumPy the products are held against; `./dev` gives one
  --page             first: only what docs/performance.md shows, with the peers
  --peers            also time the peers, installing them if need be
  --python=PROGRAM   the same with the peers that this Python has

Google Benchmark's options apply too, such as --benchmark_list_tests and --benchmark_out=FILE.
)");
}

std::vector<std::string> split_list(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream in(list);
  for (std::string item; std::getline(in, item, ',');) items.push_back(item);
  if (items.empty()) throw std::invalid_argument("--executors: the list is empty");
  return items;
}

// An empty kernel cache for this run and its children, so that no earlier run helps it.
class FreshCache {
 public:
  FreshCache() {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
    setenv("INGOT_CACHE_DIR", folder_.c_str(), 1);
  }
  FreshCache(const FreshCache&) = delete;
  FreshCache& operator=(const FreshCache&) = delete;
  ~FreshCache() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "ingot-bench-XXXXXX";
};

void print_machine() {
  std::map<std::string, std::string> cpu;
  std::ifstream info("/proc/cpuinfo");
  for (std::string name, value; std::getline(info, name, ':') && std::getline(info, value);) {
    name.erase(name.find_last_not_of(" \t") + 1);
    cpu.try_emplace(name, value.empty() ? value : value.substr(1));
  }
  const auto& caches = benchmark::CPUInfo::Get().caches;
  fmt::print("Machine: {} cores of {} (family {}, model {}) with {} MiB of last-level cache\n",
             std::thread::hardware_concurrency(), cpu["model name"], cpu["cpu family"],
             cpu["model"], caches.empty() ? 0 : caches.back().size >> 20);
}

int run(const std::vector<std::string>& arguments) {
  std::vector<std::string> executors{"auto", "llvm", "asmjit"};
  Python python, openblas_python;
  for (const std::string& argument : arguments) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--child=")) return run_as_child(value);
    if (argument.starts_with("--filter=")) {
      benchmark::SetBenchmarkFilter(value);
    } else if (argument.starts_with("--executors=")) {
      executors = split_list(value);
    } else if (argument.starts_with("--python=")) {
      python.program = value;
    } else if (argument.starts_with("--openblas=")) {
      openblas_python.program = value;
    } else if (argument == "--alone") {
      python.checks_alone = openblas_python.checks_alone = true;
    } else {
      throw std::invalid_argument("unknown option " + argument + "; try --help");
    }
  }
  const FreshCache cache;
  print_machine();
  add_process_benchmarks();
  add_first_results();
  add_workloads(executors, python);
  add_compiled_small(executors.front());
  add_programs();
  add_comparisons(executors.front(), python);
  add_products(executors, openblas_python, python);
  add_decoder(executors.front(), python);
  add_transforms(executors.front(), python);
  add_two_threads(executors.front());
  add_scaling();
  add_exact_sums();
  add_complex_triad();
  bool failed = false;
  print_report(run_benchmarks(failed));
  return failed ? 1 : 0;
}

}  // namespace
}  // namespace ingot::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, ingot::bench::print_usage);
  try {
    return ingot::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
