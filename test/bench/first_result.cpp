// Times the first result of an expression that no executor or cache has seen.
#include <array>
#include <stdexcept>

#include "ingot/ingot.hpp"
#include "test/bench/grid.hpp"
#include "test/bench/measure.hpp"

namespace ingot::bench {
namespace {

constexpr int operations = 20;
constexpr dim_t elements = 65536;
constexpr int readings = 21;

// Each three bits of `choices` pick an operator and its right side.
template <class T>
T expression(std::uint64_t choices, const T& x, const T& y) {
  T result = x;
  for (int step = 0; step < operations; ++step, choices >>= 3) {
    const T& operand = (choices & 4) != 0 ? x : y;
    switch (choices & 3) {
      case 0: result = result + operand; break;
      case 1: result = result - operand; break;
      case 2: result = result * operand; break;
      default: result = operand - result;
    }
  }
  return result;
}

double time_first_result(Executor executor) {
  static const std::array grids{Grid::uniform({elements}, f32, 1),
                                Grid::uniform({elements}, f32, 2)};
  static std::uint64_t choices = 0;
  choices += 0x9E3779B97F4A7C15;
  set_executor(executor);
  const Array x = grids[0].array(), y = grids[1].array();
  Array result;
  const dim_t compilations = stats().compilations;
  const double seconds = seconds_of([&] { result = eval(expression(choices, x, y)); });
  if (executor == Executor::llvm && stats().compilations == compilations) {
    throw std::runtime_error("the expression had been seen before");
  }
  const std::vector<float> got = result.to_vector<float>();
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] != expression(choices, grids[0].data<float>()[i], grids[1].data<float>()[i])) {
      throw std::runtime_error("wrong element " + std::to_string(i));
    }
  }
  return seconds;
}

}  // namespace

void add_first_results() {
  for (const std::string name : {"auto", "llvm"}) {
    add_benchmark("first_result/" + name, readings,
                  [name] { return time_first_result(executor_named(name)); });
  }
}

}  // namespace ingot::bench
