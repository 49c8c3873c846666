// What the benchmarks share: how one is registered, and the figures that a run collects.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ingot/settings.hpp"

namespace ingot::bench {

/// The median of each benchmark that ran, by name. Times are in seconds.
using Figures = std::map<std::string, double>;

/// What runs the peers.
struct Python {
  /// Without one, Ingot runs alone.
  std::string program;
  /// Whether each peer is also timed in a second process, as a user would run it.
  bool checks_alone = false;

  bool empty() const { return program.empty(); }
};

/// Registers `take`, which takes one reading and throws if a result is wrong. The figure is the
/// median of `readings` of them. If `unit` is given, they are in that unit, and are not times.
void add_benchmark(const std::string& name, int readings, const std::function<double()>& take,
                   const std::string& unit = "");

/// Registers `take`, which is called once and gives several figures, kept as `name/FIGURE`.
void add_figures(const std::string& name, const std::function<Figures()>& take);

/// Runs what the command line selects. `failed` tells whether any benchmark threw.
Figures run_benchmarks(bool& failed);

double seconds_of(const std::function<void()>& body);

/// From the name that INGOT_EXECUTOR takes.
Executor executor_named(const std::string& name);

/// `WORKLOAD/TYPE/SIZE`. The first executor's figure is `ingot`; the others, and the peers that
/// `python` starts unless it is empty, run only at `f32/full`.
void add_workloads(const std::vector<std::string>& executors, const Python& python);

/// `compiled/small/TYPE`: that workload as a compiled function, beside Eigen.
void add_compiled_small(const std::string& executor);

/// `stencil/NAME/SIZE`, `program/NAME` and `compiled/cavity`: programs beside hand-written loops.
void add_programs();

/// `slices/NAME` and `cliffs/NAME`: programs beside the same lines in NumPy, which checks their
/// results. `loops/NAME`: the same beside Numba. If `python` is empty, Ingot runs alone.
void add_comparisons(const std::string& executor, const Python& python);

/// `products/NAME/TYPE`: matrix products on the first executor, on asmjit if it is among the
/// others, and on a peer, unless its Python is empty. Each also has a figure `CONTENDER_error`.
void add_products(const std::vector<std::string>& executors, const Python& openblas_python,
                  const Python& torch_python);

/// `products/gpt2/prompt` and `products/gpt2/decode`: a language model beside PyTorch, which checks
/// its logits. If `python` is empty, Ingot runs alone.
void add_decoder(const std::string& executor, const Python& python);

/// `cliffs/two_threads`: the same loop on one thread, and on each of two.
void add_two_threads(const std::string& executor);

/// `length/NAME` and `planning/NAME`: the time per element or node, at growing sizes.
void add_scaling();

/// `complex_triad/TYPE`: a complex `a * b + c` beside the speed of memory.
void add_complex_triad();

/// `exact_sum/DATA`: that function beside `sum`.
void add_exact_sums();

/// `first_result/auto` and `first_result/llvm`: expressions that have never been compiled.
void add_first_results();

/// `startup/*`, `second_process/*`, `resident/*` and `ranks/*`, which each start fresh processes.
void add_process_benchmarks();
/// What this program does when it is started as one of those. It prints one figure.
int run_as_child(const std::string& task);

/// Prints the ratios between the figures, as Markdown tables.
void print_report(const Figures& figures);

}  // namespace ingot::bench
