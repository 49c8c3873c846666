// How the cost per element grows with the length, and the planner's cost per part with the graph.
#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "ingot/ingot.hpp"
#include "test/bench/turns.hpp"
#include "test/bench/workloads.hpp"

namespace ingot::bench {
namespace {

using Call = std::function<void()>;

// Its figures are named by the power of two, and are seconds per unit of size.
void add_series(const std::string& name, const std::vector<int>& powers,
                const std::function<Call(dim_t size)>& prepare) {
  add_figures(name, [=] {
    std::vector<Contender> contenders;
    for (const int power : powers) {
      const Call call = prepare(dim_t{1} << power);
      call();
      contenders.push_back(contender(std::to_string(power), call));
    }
    wait_for_compiler();
    Figures figures = take_turns(contenders);
    for (auto& [power, seconds] : figures) seconds = std::ldexp(seconds, -std::stoi(power));
    return figures;
  });
}

void require(dim_t got, dim_t expected) {
  if (got != expected) throw std::runtime_error(fmt::format("got {}, not {}", got, expected));
}

Array zero_to_three(dim_t length, DType dtype) { return (arange(length) & 3).astype(dtype); }

void add_lengths() {
  const std::vector powers{26, 28, 30, 32};
  add_series("length/lazy_sum", powers, [](dim_t length) -> Call {
    return [=] { require(sum(zero_to_three(length, f32)).item<dim_t>(), length / 2 * 3); };
  });
  add_series("length/stored_sum", powers, [](dim_t length) -> Call {
    return
        [=, x = eval(zero_to_three(length, u8))] { require(sum(x).item<dim_t>(), length / 2 * 3); };
  });
  add_series("length/update", powers, [](dim_t length) -> Call {
    const auto x = std::make_shared<Array>(eval(zero_to_three(length, u8)));
    return [x, last = std::make_shared<dim_t>(3)] {
      eval(*x += 1);
      require((*x)(-1).item<dim_t>(), ++*last & 255);
    };
  });
}

Array leaf(const Shape& shape) { return eval(ones(shape)); }

Array tree(dim_t leaves) { return leaves == 1 ? leaf({8}) : tree(leaves / 2) + tree(leaves / 2); }

void add_graph(const std::string& name, const std::function<Arrays(dim_t parts)>& build) {
  add_series("planning/" + name, {7, 9, 11, 13}, [=](dim_t parts) -> Call {
    return [results = build(parts)] {
      dim_t requested = 0;
      for (const Plan::Kernel& kernel : explain(results).kernels) {
        for (const Plan::Output& output : kernel.outputs)
          requested += output.reason.starts_with("requested");
      }
      require(requested, std::ssize(results));
    };
  });
}

auto results_of(const std::function<Array(dim_t part)>& result) {
  return [=](dim_t parts) {
    Arrays results;
    for (dim_t part = 0; part < parts; ++part) results.push_back(result(part));
    return results;
  };
}

void add_graphs() {
  add_graph("tree", [](dim_t parts) { return Arrays{tree(parts)}; });
  add_graph("maps", results_of([](dim_t) { return leaf({8}) * 2 + 1; }));
  add_graph("sums", results_of([](dim_t) { return sum(square(leaf({8}))); }));
  add_graph("shapes", results_of([](dim_t part) { return sum(sqrt(arange(part + 2, f32))); }));
  add_graph("rows", [](dim_t parts) {
    const Array x = leaf({256, 2048});
    return results_of([&](dim_t part) { return softmax(x + part, {.axis = 1}); })(parts);
  });
  add_graph("updates", results_of([](dim_t) {
              Array u = leaf({8});
              u({1, -1}) = u({0, -2}) + u({2, end});
              u(0) = u(1);
              return u;
            }));
}

}  // namespace

void add_scaling() {
  add_lengths();
  add_graphs();
}

}  // namespace ingot::bench
