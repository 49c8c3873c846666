// What Ingot would do, and what it has done.
#pragma once

#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "ingot/array.hpp"

namespace ingot {

/// How a set of arrays would be evaluated now.
struct Plan {
  /// An array that a kernel writes.
  struct Output {
    /// Those of the array.
    Shape shape;
    DType dtype{};
    /// The memory it newly takes: 0 if written in place, a tile's worth if kept in cache.
    dim_t bytes = 0;
    /// Why it is stored.
    std::string reason;
  };

  /// An array that is not stored, and whose elements are computed more than once on average.
  struct Repeat {
    /// The operation that gives it, and its shape and type.
    std::string name;
    Shape shape;
    DType dtype{};
    /// The elements that this kernel computes, and that all do, as multiples of the array's size.
    double times = 0;
    double total_times = 0;
    /// The other kernels that compute it.
    std::vector<dim_t> also_in;
  };

  /// One pass over an index space.
  struct Kernel {
    /// Its kind and the operations fused into it.
    std::string name;
    /// The size of its index space, and its traffic.
    dim_t elements = 0;
    dim_t bytes_read = 0;
    dim_t bytes_written = 0;
    /// What it stores.
    std::vector<Output> outputs;
    /// The earlier kernels whose outputs it reads.
    std::vector<dim_t> after;
    /// Whether it runs with the previous kernel, a few rows at a time.
    bool shares_rows = false;
    /// The work that it repeats, or that other kernels do too.
    std::vector<Repeat> repeats;
  };

  /// In the order in which they would run.
  std::vector<Kernel> kernels;
  /// The most memory that its results and temporaries add at once. Tiles of files, which adapt
  /// to the memory limit, are not counted.
  dim_t peak_bytes = 0;
  /// The bytes that all kernels read and write outside the cache.
  dim_t bytes_moved = 0;

  /// The kernels and their dependencies in the DOT language.
  [[nodiscard]] INGOT_API std::string graphviz() const;
};

/// Plans the evaluation of the arrays, and runs nothing.
[[nodiscard]] INGOT_API Plan explain(std::span<const Array> arrays);
[[nodiscard]] inline Plan explain(std::initializer_list<Array> arrays) {
  return explain(std::span(arrays.begin(), arrays.size()));
}
[[nodiscard]] inline Plan explain(const Array& a) { return explain(std::span(&a, 1)); }

/// A few lines per kernel.
INGOT_API std::ostream& operator<<(std::ostream& out, const Plan& plan);

/// Totals for the process.
struct Stats {
  /// Kernels run.
  dim_t launches = 0;
  /// Routines translated by any executor. A reduction or scan has a few.
  dim_t compilations = 0;
  /// Those of them that LLVM made.
  dim_t llvm_compilations = 0;
  /// Routines whose code came from the disk cache, and not from LLVM or an OpenCL compiler.
  dim_t cache_hits = 0;
  /// The memory that Ingot's arrays take now, and the most since `reset_peak_bytes`.
  dim_t live_bytes = 0;
  dim_t peak_bytes = 0;
  /// Expressions that were planned. One that differs from an earlier one only in its sizes and
  /// slices is not planned again.
  dim_t plans = 0;
  /// Roughly the instructions that kernels have run, with loads and stores, summed over elements.
  double work = 0;
};

/// The totals so far.
[[nodiscard]] INGOT_API Stats stats();
/// Lowers `peak_bytes` to `live_bytes`.
INGOT_API void reset_peak_bytes();

/// One run of a kernel.
struct LaunchRecord {
  /// As in `Plan::Kernel`.
  std::string name;
  /// "interpreter", "asmjit", "llvm" or "opencl": what ran its main loop last. It is "host" for a
  /// check, and for a replayed loop that took no step.
  std::string executor;
  /// The size of its index space.
  dim_t elements = 0;
  /// When it began, counted from the first launch, and how long it took, with any compilation. A
  /// compiled call of under about a microsecond is not timed, and has 0 seconds.
  double start_seconds = 0;
  double seconds = 0;
  /// How long its kernels ran on an OpenCL device, by that device's clock. It is 0 on the CPU, and
  /// without `set_device_timing(true)`.
  double device_seconds = 0;
};

/// The latest 256 launches, newest last.
[[nodiscard]] INGOT_API std::vector<LaunchRecord> history();

}  // namespace ingot
