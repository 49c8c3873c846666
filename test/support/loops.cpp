#include "test/support/loops.hpp"

#include <algorithm>

#include "ingot/ingot.hpp"
#include "test/support/data.hpp"
#include "test/support/naive/assemble.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test {
namespace {

Array slice_along(const Array& a, dim_t axis, dim_t position) {
  return moveaxis(a, axis, 0)(position);
}

Array stacked(std::vector<Host> slices, const Shape& shape, dim_t axis) {
  std::vector<dim_t> extents(shape.begin(), shape.end());
  if (axis < 0) axis += shape.size() + 1;
  extents.insert(extents.begin() + axis, 1);
  for (Host& slice : slices) slice = naive::reshape(naive::broadcast_to(slice, shape), extents);
  return to_array(naive::concat(slices, axis));
}

Scanned plain_scan(const ScanStep& step, Arrays carry, const Arrays& xs,
                   const LoopOptions& options) {
  const dim_t length = xs[0].dim(options.axis);
  std::vector<std::vector<Host>> outputs;
  for (dim_t i = 0; i < length; ++i) {
    Arrays x;
    for (const Array& a : xs)
      x.push_back(slice_along(a, options.axis, options.reverse ? length - 1 - i : i));
    const Scanned next = step(carry, x);
    eval(next.all());
    carry = next.carry;
    outputs.resize(next.ys.size());
    for (std::size_t k = 0; k < outputs.size(); ++k) outputs[k].push_back(to_host(next.ys[k]));
  }
  Scanned result{carry, {}};
  for (std::vector<Host>& slices : outputs) {
    const Shape shape = slices.back().shape;
    if (options.reverse) std::ranges::reverse(slices);
    result.ys.push_back(stacked(slices, shape, options.axis));
  }
  return result;
}

Arrays plain_while(const Condition& condition, const Transform& step, Arrays state,
                   dim_t max_steps) {
  for (dim_t i = 0; i < max_steps; ++i) {
    const Array goes_on = condition(state);
    if (!any(goes_on).item<bool>()) break;
    const Arrays next = step(state);
    for (std::size_t k = 0; k < state.size(); ++k) state[k] = where(goes_on, next[k], state[k]);
    eval(state);
  }
  return state;
}

struct OnInterpreter {
  OnInterpreter() { set_executor(Executor::interpreter); }
  OnInterpreter(const OnInterpreter&) = delete;
  OnInterpreter& operator=(const OnInterpreter&) = delete;
  ~OnInterpreter() { set_executor(previous); }

  Executor previous = executor();
  DeviceScope device{Device::cpu()};
};

}  // namespace

Arrays Scanned::all() const {
  Arrays both = carry;
  both.insert(both.end(), ys.begin(), ys.end());
  return both;
}

Scanned Loops::scan(const ScanStep& step, const Arrays& init, const Arrays& xs,
                    const LoopOptions& options) const {
  if (is_plain_) return plain_scan(step, init, xs, options);
  const auto as_pair = [&](const Arrays& carry, const Arrays& x) {
    const Scanned next = step(carry, x);
    return std::pair{next.carry, next.ys};
  };
  const auto [carry, ys] = ingot::scan(as_pair, init, xs, options);
  return {carry, ys};
}

Arrays Loops::while_loop(const Condition& condition, const Transform& step, const Arrays& init,
                         dim_t max_steps) const {
  return is_plain_ ? plain_while(condition, step, init, max_steps)
                   : ingot::while_loop(condition, step, init, max_steps);
}

Transform Loops::compile(const Transform& function) const {
  return is_plain_ ? function : ingot::compile(function);
}

std::vector<Host> plain_results(const LoopProgram& program) {
  const OnInterpreter scope;
  std::vector<Host> hosts;
  for (const Array& result : program(Loops(true))) hosts.push_back(to_host(result));
  return hosts;
}

Verdict same_bits(const Arrays& got, const std::vector<Host>& expected) {
  if (got.size() != expected.size()) return false;
  Batch batch;
  for (std::size_t i = 0; i < got.size(); ++i)
    batch.expect("result " + std::to_string(i), got[i], expected[i]);
  return batch.check();
}

Verdict matches_plain_loops(const LoopProgram& program) {
  const std::vector<Host> expected = plain_results(program);
  return same_bits(program(Loops(false)), expected);
}

bool is_replayed(const Arrays& results) {
  return std::ranges::any_of(explain(results).kernels, [](const Plan::Kernel& kernel) {
    return kernel.name.find("replayed") != std::string::npos;
  });
}

Array noise(const Shape& shape, std::uint64_t seed, DType dtype) {
  return to_array(uniform_data(dtype, shape, seed));
}

}  // namespace ingot::test
