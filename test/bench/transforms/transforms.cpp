#include "test/bench/transforms/transforms.hpp"

#include <fmt/core.h>

#include <cmath>
#include <list>
#include <memory>
#include <stdexcept>

#include "ingot/ingot.hpp"
#include "jit/support/integers.hpp"
#include "test/bench/peers.hpp"

namespace ingot::bench {
namespace {

Array transformed(const std::string& function, const Array& x) {
  if (function == "fft") return eval(fft::fft(x));
  return eval(function == "rfft" ? fft::rfft(x) : fft::rfftn(x));
}

// The peers get a complex array as its parts in turn.
Grid input_of(const Transform& transform, DType dtype) {
  Shape shape = transform.shape;
  if (transform.function == "fft") shape[-1] *= 2;
  return Grid::uniform(shape, dtype, 1);
}

Array stored(const Transform& transform, const Grid& input) {
  if (transform.function != "fft") return input.array();
  const Array parts = flatten(input.array());
  return eval(reshape(complex(parts({0, end, 2}), parts({1, end, 2})), transform.shape));
}

// Compares a sample of the parts. A wrong one is off by about the root of the length.
void require_agreement(Peer& peer, const Array& result) {
  const Array parts = flatten(stack({real(result), imag(result)}, -1));
  const Array positions = random::Generator(2).integers(0, parts.size(), {1000});
  const std::vector<double> ours = take(parts, positions).to_vector<double>();
  const std::vector<double> theirs = peer.sample(positions.to_vector<dim_t>());
  const double tolerance = parts.dtype() == f32 ? 1e-5 : 1e-13;
  const double bound = tolerance * sqrt(mean(square(parts))).astype(f64).item<double>();
  for (std::size_t k = 0; k < ours.size(); ++k) {
    if (std::abs(ours[k] - theirs.at(k)) <= bound + tolerance * std::abs(ours[k])) continue;
    throw std::runtime_error(
        fmt::format("{} has {}, and Ingot {}", peer.name(), theirs[k], ours[k]));
  }
}

// A call of Ingot's builds the expression, allocates the result and releases it.
Figures time_beside(std::list<Peer>& peers, const Transform& transform, DType dtype) {
  Grids inputs;
  inputs.push_back(input_of(transform, dtype));
  const Array x = stored(transform, inputs[0]);
  const auto call = [&] { return transformed(transform.function, x); };
  // Only routines that have run for a while go to LLVM.
  for (double seconds = 0; seconds < 0.3;) seconds += seconds_of(call);
  wait_for_compiler();
  std::vector contenders{settling(contender("ingot", call))};
  for (Peer& peer : peers) {
    if (!peer.load(transform.function, inputs))
      throw std::runtime_error(peer.name() + " has no " + transform.function);
    require_agreement(peer, call());
    peer.enter(contenders, peer.name());
  }
  Figures figures = take_turns(contenders, long_turns);
  for (Peer& peer : peers) peer.unload();
  return figures;
}

// No other benchmark has these lengths.
Figures time_first_calls() {
  Figures figures;
  for (const dim_t length : {48, 360, 1001, 4099, 8192, 44'100, 65'537, 1 << 19, 1'000'003}) {
    const Array signal = eval(random::Generator(3).uniform({length}, f32));
    for (const std::string function : {"fft", "rfft"}) {
      const Array x = function == "fft" ? eval(complex(signal, signal)) : signal;
      const auto call = [&] { transformed(function, x); };
      const double first = seconds_of(call);
      const double later = take_turns({contender("later", call)}).at("later");
      figures[fmt::format("`{}` of {}", function, length)] = first - later;
      wait_for_compiler();
    }
  }
  return figures;
}

}  // namespace

const std::vector<Transform>& transforms() {
  static const std::vector<Transform> all{
      {"lines_of_256", "fft", {4096, 256}},    {"lines_of_1000", "fft", {4096, 1000}},
      {"lines_of_4096", "fft", {4096, 4096}},  {"long_line", "fft", {1 << 20}},
      {"longer_line", "fft", {1 << 24}},       {"prime", "fft", {1'030'703}},
      {"real_lines", "rfft", {1024, 4096}},    {"real_square", "rfftn", {2048, 2048}},
      {"real_cube", "rfftn", {256, 256, 256}},
  };
  return all;
}

void add_transforms(const std::string& executor, const Python& python) {
  add_figures("transforms/first", [=] {
    set_executor(executor_named(executor));
    return time_first_calls();
  });
  const auto peers = std::make_shared<std::list<Peer>>();  // started on first need
  for (const Transform& transform : transforms()) {
    for (const DType dtype : {f32, f64}) {
      add_figures(fmt::format("transforms/{}/{}", transform.name, name_of(dtype)), [=, &transform] {
        if (!python.empty() && peers->empty()) {
          for (const char* name : {"scipy", "ducc0", "pyfftw"})
            peers->emplace_back(python, name, "transforms");
        }
        set_executor(executor_named(executor));
        return time_beside(*peers, transform, dtype);
      });
    }
  }
}

}  // namespace ingot::bench
