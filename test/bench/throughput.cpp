// Times the workloads, warm, on Ingot and on their yardsticks, and checks what each computes.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "ingot/ingot.hpp"
#include "jit/support/integers.hpp"
#include "test/bench/measure.hpp"
#include "test/bench/workloads.hpp"

namespace ingot::bench {
namespace {

constexpr int readings = 9;
constexpr double loop_tolerance = 1e-5;  // yardsticks are not compensated

// A workload's inputs, which its benchmarks share, and a sample of what its result must be.
class Setup {
 public:
  explicit Setup(const Workload& workload) : workload_(workload) {
    for (const Shape& shape : workload.inputs) {
      grids_.push_back(Grid::uniform(shape, grids_.size() + 1));
      arrays_.push_back(eval(borrow(grids_.back().values(), shape).to(default_device())));
    }
    constexpr dim_t intervals = 23;
    const dim_t last = zeros(workload.result).size() - 1;
    for (dim_t k = 0; k <= intervals; ++k) sample_[last * k / intervals] = 0;
    for (auto& [position, value] : sample_) value = workload.expected(grids_, position);
  }

  const Workload& workload() const { return workload_; }

  // A call builds the expression, allocates the result and releases it.
  double time_ingot(Executor executor) {
    set_executor(executor);
    const auto calls = [&] {
      for (int call = 0; call < workload_.calls; ++call) eval(workload_.build(arrays_));
    };
    if (warm_executor_ != executor) {
      const Array result = eval(workload_.build(arrays_));
      if (result.shape() != workload_.result) throw std::runtime_error("wrong shape");
      check(result.to_vector<float>(), workload_.tolerance);
      wait_for_compiler();
      calls();
      warm_executor_ = executor;
    }
    return seconds_of(calls) / workload_.calls;
  }

  // A shared machine's bandwidth drifts within seconds, so the loop takes turns with Ingot.
  void time_loop_ahead() { loop_times_.push_back(time_loop()); }

  double next_loop_time() {
    if (loop_times_.empty()) return time_loop();
    const double seconds = loop_times_.back();
    loop_times_.pop_back();
    return seconds;
  }

 private:
  double time_loop() {
    const auto call = [&] { workload_.loop(grids_, outputs_); };
    if (outputs_.empty()) {
      outputs_.emplace_back(workload_.result);
      outputs_.emplace_back(workload_.result);
      call();
    }
    const double seconds = seconds_of(call);
    check(outputs_[0].values(), loop_tolerance);
    return seconds;
  }

  void check(std::span<const float> result, double tolerance) const {
    for (const auto& [position, expected] : sample_) {
      const double got = result[as_size(position)];
      if (std::abs(got - expected) <= tolerance * std::max(std::abs(expected), workload_.scale)) {
        continue;
      }
      throw std::runtime_error(fmt::format("element {} is {}, not {}", position, got, expected));
    }
  }

  const Workload& workload_;
  Grids grids_;
  Arrays arrays_;
  std::map<dim_t, double> sample_;
  Grids outputs_;
  std::vector<double> loop_times_;
  std::optional<Executor> warm_executor_;
};

// Only the latest is kept, since each holds up to a gigabyte.
Setup& setup_of(const Workload& workload) {
  static std::optional<Setup> latest;
  if (!latest || &latest->workload() != &workload) latest.emplace(workload);
  return *latest;
}

}  // namespace

void add_workloads(const std::vector<std::string>& executors) {
  for (const Workload& workload : workloads()) {
    for (const std::string& name : executors) {
      const bool paired = workload.loop != nullptr && name == executors.front();
      add_benchmark(workload.name + '/' + name, readings,
                    [&, paired, executor = executor_named(name)] {
                      Setup& setup = setup_of(workload);
                      if (paired) setup.time_loop_ahead();
                      return setup.time_ingot(executor);
                    });
    }
    if (workload.loop != nullptr) {
      add_benchmark(workload.name + "/loop", readings,
                    [&] { return setup_of(workload).next_loop_time(); });
    }
  }
}

}  // namespace ingot::bench
