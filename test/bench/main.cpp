// Runs the benchmarks that the other files of this folder register.
#include <benchmark/benchmark.h>

BENCHMARK_MAIN();
