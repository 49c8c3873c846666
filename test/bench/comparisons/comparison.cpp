// Checks that a comparison's contenders agree in every element, and times them in turns.
#include "test/bench/comparisons/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <stdexcept>

#include "ingot/eval.hpp"
#include "test/bench/peers.hpp"
#include "test/bench/turns.hpp"

namespace ingot::bench {
namespace {

void require_same(const std::string& what, const Array& ours, const Values& theirs,
                  double tolerance) {
  if (ours.shape() != theirs.shape) {
    throw std::runtime_error(fmt::format("{} has shape ({}), and Ingot's ({})", what,
                                         fmt::join(theirs.shape, ", "),
                                         fmt::join(ours.shape(), ", ")));
  }
  const std::vector<double> got = ours.to_vector<double>();
  double largest = 0;
  for (const double value : theirs.elements) largest = std::max(largest, std::abs(value));
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double error = std::abs(got[i] - theirs.elements[i]);
    if (std::isfinite(error) && error <= tolerance * largest) continue;
    throw std::runtime_error(
        fmt::format("{} has {} at {}, and Ingot's {}", what, theirs.elements[i], i, got[i]));
  }
}

void require_same(const std::string& name, const Arrays& ours, const std::vector<Values>& theirs,
                  double tolerance) {
  if (ours.size() != theirs.size()) {
    throw std::runtime_error(
        fmt::format("{} has {} results, and Ingot {}", name, theirs.size(), ours.size()));
  }
  for (std::size_t k = 0; k < ours.size(); ++k) {
    require_same(fmt::format("result {} of {}", k, name), ours[k], theirs[k], tolerance);
  }
}

std::vector<Values> values_of(const Arrays& arrays) {
  std::vector<Values> values;
  for (const Array& a : arrays) values.push_back({a.shape(), a.to_vector<double>()});
  return values;
}

// Holds for a scope. 0 changes nothing.
class MemoryLimit {
 public:
  explicit MemoryLimit(dim_t bytes) : before_(bytes > 0 ? memory_limit() : 0) {
    if (bytes > 0) set_memory_limit(bytes);
  }
  MemoryLimit(const MemoryLimit&) = delete;
  MemoryLimit& operator=(const MemoryLimit&) = delete;
  ~MemoryLimit() {
    if (before_ > 0) set_memory_limit(before_);
  }

 private:
  dim_t before_;
};

Arrays results_of(Comparison::Program program, const Arrays& inputs) {
  Arrays results = program(inputs);
  eval(results);
  return results;
}

// The results are those of the code that is timed.
Arrays warm_results_of(Comparison::Program program, const Arrays& inputs) {
  results_of(program, inputs);
  wait_for_compiler();
  return results_of(program, inputs);
}

Figures compare(const Comparison& comparison, std::list<Peer>& peers) {
  const Arrays inputs = comparison.inputs();
  eval(inputs);
  const MemoryLimit limit(comparison.memory_limit);
  Arrays ours = warm_results_of(comparison.program, inputs);
  std::vector contenders{contender("ingot", [&] { results_of(comparison.program, inputs); })};
  if (const Comparison::Program other = comparison.alternative.program) {
    const Arrays others = warm_results_of(other, inputs);
    if (comparison.alternative.agrees)
      require_same(comparison.alternative.name, ours, values_of(others), comparison.tolerance);
    contenders.push_back(contender("alternative", [&, other] { results_of(other, inputs); }));
  }
  for (Peer& peer : peers) {
    if (!peer.load(comparison.name, inputs)) continue;
    require_same(peer.name(), ours, peer.results(), comparison.tolerance);
    peer.enter(contenders, peer.name());
  }
  ours.clear();  // they would count against the limit
  Figures figures = take_turns(contenders);
  std::ranges::for_each(peers, &Peer::unload);
  return figures;
}

}  // namespace

void add_comparisons(const std::string& executor, const Python& python) {
  const auto peers = std::make_shared<std::list<Peer>>();  // started on first need
  for (const auto* group : {&slice_programs(), &loop_programs(), &cliffs(), &order_programs()}) {
    const bool needs_numpy = !python.empty() && group != &loop_programs();
    for (const Comparison& comparison : *group) {
      add_figures(comparison.name, [=, &comparison] {
        if (!python.empty() && peers->empty()) {
          for (const char* name : {"numpy", "numpy_avx2", "numba", "numba_prange"}) {
            peers->emplace_back(python, name, "comparisons");
          }
        }
        set_executor(executor_named(executor));
        Figures figures = compare(comparison, *peers);
        if (!needs_numpy || figures.contains("numpy")) return figures;
        throw std::runtime_error("there is no NumPy program to check it against");
      });
    }
  }
}

}  // namespace ingot::bench
