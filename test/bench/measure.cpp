#include "test/bench/measure.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <chrono>
#include <stdexcept>

namespace ingot::bench {
namespace {

constexpr const char* several = "(seconds each)";

// Shows and keeps each benchmark's median, and shows its first error.
class MedianReporter : public benchmark::ConsoleReporter {
 public:
  MedianReporter() : ConsoleReporter(OO_None) {}

  bool ReportContext(const Context& context) override {
    const bool go_on = ConsoleReporter::ReportContext(context);
    name_field_width_ = 36;  // it was measured with suffixes that are left out below
    return go_on;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (Run run : runs) {
      if (!run.error_occurred && run.aggregate_name != "median" && run.repetitions > 1) continue;
      const std::string name = run.run_name.function_name;
      run.run_name = {.function_name = name};
      ConsoleReporter::ReportRuns({run});
      if (run.error_occurred) {
        failed = true;
        return;
      }
      if (run.report_label == several) {
        for (const auto& [figure, counter] : run.counters) {
          figures[fmt::format("{}/{}", name, figure)] = counter.value;
        }
      } else {
        figures[name] = run.counters.empty() ? run.GetAdjustedRealTime() / 1e6
                                             : run.counters.begin()->second.value;
      }
    }
  }

  Figures figures;
  bool failed = false;
};

}  // namespace

void add_benchmark(const std::string& name, int readings, const std::function<double()>& take,
                   const std::string& unit) {
  const auto read = [take, unit](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        const double reading = take();
        if (unit.empty()) {
          state.SetIterationTime(reading);
        } else {
          state.counters[unit] = reading;
        }
      } catch (const std::exception& error) {
        state.SkipWithError(error.what());
      }
    }
  };
  auto* entry = benchmark::RegisterBenchmark(name.c_str(), read);
  entry->Iterations(1)->Repetitions(readings)->Unit(benchmark::kMicrosecond);
  if (unit.empty()) entry->UseManualTime();
}

void add_figures(const std::string& name, const std::function<Figures()>& take) {
  const auto read = [take](benchmark::State& state) {
    state.SetLabel(several);
    while (state.KeepRunning()) {
      try {
        for (const auto& [figure, value] : take()) state.counters[figure] = value;
      } catch (const std::exception& error) {
        state.SkipWithError(error.what());
      }
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), read)->Iterations(1)->Unit(benchmark::kSecond);
}

Figures run_benchmarks(bool& failed) {
  MedianReporter reporter;
  failed = benchmark::RunSpecifiedBenchmarks(&reporter) == 0 || reporter.failed;
  return reporter.figures;
}

double seconds_of(const std::function<void()>& body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Executor executor_named(const std::string& name) {
  if (name == "auto") return Executor::automatic;
  if (name == "interpreter") return Executor::interpreter;
  if (name == "asmjit") return Executor::asmjit;
  if (name == "llvm") return Executor::llvm;
  throw std::invalid_argument("expected auto, interpreter, asmjit or llvm, got '" + name + "'");
}

}  // namespace ingot::bench
