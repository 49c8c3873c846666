// Whether threads that share no array get in each other's way.
#include <future>
#include <stdexcept>

#include "ingot/ingot.hpp"
#include "test/bench/turns.hpp"

namespace ingot::bench {
namespace {

constexpr dim_t elements = 256;
constexpr dim_t steps = 20'000;  // beside which starting a thread takes no time

void count_up() {
  Array x = arange(elements, f64);
  for (dim_t step = 0; step < steps; ++step) x = eval(x + 1);
  if (!all(x == arange(steps, steps + elements)).item<bool>()) {
    throw std::runtime_error("a thread has counted wrongly");
  }
}

void count_up_on(int threads) {
  std::vector<std::future<void>> running(static_cast<std::size_t>(threads));
  for (auto& thread : running) thread = std::async(std::launch::async, count_up);
  for (auto& thread : running) thread.get();
}

}  // namespace

void add_two_threads(const std::string& executor) {
  add_figures("cliffs/two_threads", [executor] {
    set_executor(executor_named(executor));
    count_up_on(2);
    wait_for_compiler();
    return take_turns(
        {contender("one", [] { count_up_on(1); }), contender("two", [] { count_up_on(2); })});
  });
}

}  // namespace ingot::bench
